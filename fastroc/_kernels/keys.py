"""Scores as integer keys, which rise as the scores fall.

Kernels see a score's bits as a signed integer of the same width, beside a `flip` mask:
0 for floats, all ones for signed integers, and all but the top bit for unsigned ones.
"""

from typing import Any

from fastroc._kernels.intrinsics import type_max
from fastroc._kernels.jit import inner, lean_kernel


@lean_kernel
def key_of(bits: Any, flip: int) -> Any:
    narrow = type(bits)  # Numba widens every result to 64 bits, which would halve the vectors.
    if flip:
        return narrow(bits ^ flip)
    # A float is a sign and a magnitude, and magnitudes order as integers. Both zeros give 0.
    return narrow(-bits) if bits >= 0 else narrow(bits & type_max(bits))


@inner
def bits_of(key: Any, flip: int) -> Any:
    """The inverse of `key_of`."""
    if flip:
        return key ^ flip
    return -key if key <= 0 else key | ~type_max(key)
