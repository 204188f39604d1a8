"""Scores and weights: real, finite, and in a type that the kernels take."""

import numbers
import sys
from collections.abc import Callable
from decimal import Decimal

import numpy as np

from fastroc._inputs.arrays import FILL_OR_DROP, is_missing
from fastroc._inputs.errors import refuse_first
from fastroc._kernels.checks import all_between, all_finite
from fastroc._threads import map_contiguous

_REAL = numbers.Real | Decimal | np.bool_
_BYTES_WORTH_THREADS = 1 << 22  # A scan of fewer is over before a thread has woken.
_TOO_HEAVY = "sample_weight sums to more than 1e300. Divide it by a constant."


def check_scores(scores: np.ndarray, name: str = "y_score") -> np.ndarray:
    """Finite bools, integers or floats of at most 64 bits, in any shape. Nothing is rounded."""
    dtype = scores.dtype
    if dtype.kind == "b":  # Keys are made of the bytes, and any byte but 0 can stand for True.
        return scores.view(np.uint8) != 0
    if dtype.kind not in "fiub" or dtype.itemsize > 8:
        scores = _as_64_bits(scores, name)
    if scores.dtype.kind == "f" and not _is_finite(scores):
        _refuse_not_finite(scores, name)
    return scores


def check_weights(
    weights: np.ndarray, *, allow_all_zero: bool = False
) -> tuple[np.ndarray, np.ndarray | None]:
    """Flat weights as float32 or float64, and the rows above zero (None when all are)."""
    name = "sample_weight"
    if weights.dtype.char not in "fd":
        if weights.dtype.kind not in "fiub":
            _check_real(weights, name)
        try:
            weights = weights.astype(np.float64)
        except OverflowError:
            raise ValueError(_TOO_HEAVY) from None
    if len(weights) == 0 or all_positive_weights(weights):
        return weights, None
    lightest, heaviest = float(weights.min()), float(weights.max())
    if not (lightest >= 0 and heaviest < np.inf):
        if not _is_finite(weights):
            _refuse_not_finite(weights, name)
        refuse_first(name, weights, weights < 0, "a negative weight ({})", "Use 0 or more.")
    if heaviest == 0 and not allow_all_zero:
        raise ValueError(f"{name} is all zero. At least one weight must be non-zero.")
    if heaviest * len(weights) > 1e300 and (weights / 1e300).sum(dtype=np.float64) > 1:
        raise ValueError(_TOO_HEAVY)
    return weights, None if lightest > 0 else np.flatnonzero(weights)


def all_positive_weights(weights: np.ndarray) -> bool:
    """Whether these floats are all above zero, and too light for their sum to overflow."""
    return _holds_for_all(all_between, weights, 0.0, 1e300 / len(weights))


def _is_finite(values: np.ndarray) -> bool:
    if values.itemsize == 2:  # Numba has no float16. Its exponent is all ones when not finite.
        return bool((values.view(np.uint16) & 0x7FFF).max(initial=0) < 0x7C00)
    if values.ndim > 1:
        values = values.ravel(order="K")
    return _holds_for_all(all_finite, values)


def _holds_for_all(check: Callable[..., bool], values: np.ndarray, *limits: float) -> bool:
    if values.nbytes < _BYTES_WORTH_THREADS:
        return check(np.ascontiguousarray(values), *limits)
    return all(map_contiguous(lambda _, own: check(own, *limits), (values, values.dtype)))


def _refuse_not_finite(values: np.ndarray, name: str) -> None:
    bad = ~np.isfinite(values)
    if np.isnan(values.flat[np.argmax(bad)]):
        refuse_first(name, values, bad, "NaN (a missing value)", FILL_OR_DROP)
    refuse_first(
        name, values, bad, "an infinite value ({})", "Use finite values or drop such rows."
    )


def _check_real(values: np.ndarray, name: str) -> None:
    if values.dtype.kind != "O":
        raise ValueError(f"{name} must hold real numbers; got dtype {values.dtype}.")
    if not all(issubclass(kind, _REAL) for kind in set(map(type, values.flat))):
        bad = np.array([not isinstance(value, _REAL) for value in values.flat])
        if is_missing(values.flat[np.argmax(bad)]):
            refuse_first(name, values, bad, "a missing value ({})", FILL_OR_DROP)
        refuse_first(name, values, bad, "{}, which is not a real number,", "Convert it to one.")


def _as_64_bits(scores: np.ndarray, name: str) -> np.ndarray:
    """Python objects or long doubles, in the first 64-bit type that holds them all exactly."""
    if scores.dtype.kind == "O" and set(map(type, scores.flat)) <= {float, np.float64}:
        return scores.astype(np.float64)
    if scores.dtype.kind != "f":
        _check_real(scores, name)
        # NumPy's own scalars would compare with a float after rounding.
        exact = [value.item() if isinstance(value, np.generic) else value for value in scores.flat]
        scores = np.array(exact, dtype=object).reshape(scores.shape)
    whole = scores.dtype.kind == "O" and all(isinstance(value, int) for value in scores.flat)
    rounded = None
    for dtype in (np.int64, np.uint64, np.float64) if whole else (np.float64, np.int64, np.uint64):
        try:
            with np.errstate(all="ignore"):
                narrow = scores.astype(dtype)
        except OverflowError, ValueError:
            continue
        changed = (narrow != scores) & (scores == scores)  # NaN is reported as NaN.
        if not changed.any() and (dtype is np.float64 or (scores == scores).all()):
            return narrow
        if dtype is np.float64:
            rounded = changed
    if rounded is None:  # Some are beyond the range of float64.
        rounded = np.abs(scores) > sys.float_info.max
    remedy = "Convert the scores to float64 yourself if rounding them is acceptable."
    refuse_first(name, scores, rounded, "{}, which no 64-bit type holds exactly,", remedy)
