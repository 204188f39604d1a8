"""Scores of any type as the 32 or 64 bits that kernels read, and back. See `_kernels.keys`."""

from typing import NoReturn

import numpy as np

from fastroc._inputs.numbers import check_scores

_INT32, _INT64 = np.dtype(np.int32), np.dtype(np.int64)
# Sign-extended and masked, a float16 is again a sign and a magnitude, and its keys stay dense.
_FLOAT16_MASK = np.int32(-(2**31) | 0x7FFF)


def _key_format(dtype: np.dtype) -> tuple[np.dtype, int]:
    bits = _INT64 if dtype.itemsize == 8 else _INT32
    is_unsigned = dtype.kind == "u" and dtype.itemsize == bits.itemsize
    return bits, 0 if dtype.kind == "f" else np.iinfo(bits).max if is_unsigned else -1


# For each type of score, the type of its bits and keys, and its flip.
KEY_FORMATS = {char: _key_format(np.dtype(char)) for char in "?bBhHiIlLqQefd"}


def score_bits(scores: np.ndarray) -> tuple[np.ndarray, int]:
    """The bits and their flip. They are a view, unless the scores `are_narrow`."""
    dtype, flip = KEY_FORMATS[scores.dtype.char]
    if scores.itemsize >= 4:
        return scores.view(dtype), flip
    if flip:
        return scores.astype(dtype), flip
    bits = scores.view(np.int16).astype(dtype)
    bits &= _FLOAT16_MASK
    return bits, flip


def are_narrow(scores: np.ndarray) -> bool:
    return scores.itemsize < 4


def scores_of(bits: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The inverse of `score_bits`."""
    if dtype.itemsize >= 4:
        return bits.view(dtype)
    if dtype.kind != "f":
        return bits.astype(dtype)
    return (bits | bits >> 16).astype(np.int16).view(dtype)


def refuse_scores(scores: np.ndarray) -> NoReturn:
    """For when a kernel met a score that is not finite."""
    check_scores(scores)
    raise RuntimeError("y_score changed while it was being read.")
