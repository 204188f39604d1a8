"""Scores as integer keys, which rise as the scores fall.

Kernels see a score's bits as a signed integer of 32 or 64 bits, beside a `flip` mask:
0 for floats, all ones for signed integers, and all but the top bit for unsigned ones.
"""

from typing import Any

import numpy as np

from fastroc._kernels.intrinsics import (
    bit_length,
    bits_of_float,
    greater,
    item_size,
    never_inline,
    type_max,
)
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.signatures import In, Key, Out

_HALF, _ONE = 0x3FE0000000000000 >> 1, 0x3FF0000000000000 >> 1  # The bits of 0.5 and of 1.


@inner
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


@inner
def are_finite(magnitude: int, flip: int, width: int) -> bool:
    """Whether scores of `width` bytes are, given the largest of their bits without the sign."""
    infinity = 0x7F800000 if width == 4 else 0x7FF0000000000000
    return flip != 0 or magnitude < infinity


@kernel
def make_keys(bits: Out[Key], flip: int) -> bool:
    """Turn scores into keys in place, and tell whether all were finite."""
    largest = bits.dtype.type(0)
    for row in range(len(bits)):
        largest = greater(largest, bits[row] & type_max(largest))
        bits[row] = key_of(bits[row], flip)
    return are_finite(np.int64(largest), flip, bits.itemsize)


@inner
def copy_keys(bits: np.ndarray, flip: int, keys: np.ndarray) -> None:
    for row in range(len(bits)):
        keys[row] = key_of(bits[row], 0)
    for row in range(len(bits) if flip else 0):  # A choice within one loop would vectorise badly.
        keys[row] = key_of(bits[row], flip)


@inner
def copy_bits(keys: np.ndarray, flip: int, bits: np.ndarray) -> None:
    """The inverse of `copy_keys`."""
    for row in range(len(keys)):
        bits[row] = bits_of(keys[row], 0)
    for row in range(len(keys) if flip else 0):
        bits[row] = bits_of(keys[row], flip)


@inner
def are_of_finite_scores(keys: np.ndarray, flip: int) -> bool:
    never_inline()
    row = 0
    while row < len(keys) and are_finite(abs(np.int64(keys[row])), flip, item_size(keys)):
        row += 1
    return row == len(keys)


@inner
def _bounded_key(score: float) -> int:
    """In the order of the scores, and the same for a value in any dtype.

    A float's bits grow finer toward 0. Probabilities crowd toward 1 too, so from 0.5 to 1 the
    key follows the exact `1 - score`. Dropping the last bit makes room for that range.
    """
    key = bits_of_float(abs(score)) >> 1
    if score > 1:
        return key + 2 * _HALF - _ONE
    if score > 0.5:
        return 2 * _HALF - (bits_of_float(1 - score) >> 1)
    return ~key if score < 0 else key


@kernel
def differing_bits(first: In[np.float64], second: In[np.float64], bits: Out[np.uint8]) -> None:
    """For each pair of scores, the least shift at which bounded counts have both in one bin."""
    for row in range(len(bits)):
        bits[row] = bit_length(_bounded_key(first[row]) ^ _bounded_key(second[row]))
