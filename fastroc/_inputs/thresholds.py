"""The user's thresholds, in a form that compares exactly with the scores."""

import numbers
from typing import Any

import numpy as np

from fastroc._inputs.arrays import as_array, as_column, is_tensor
from fastroc._inputs.errors import refuse_first

_NAME = "threshold"
_PYTHON_NUMBERS = frozenset((int, float))


def is_single(thresholds: Any) -> bool:
    return not isinstance(thresholds, list | tuple) and np.ndim(thresholds) == 0


def check_thresholds(given: Any, dtype: np.dtype, bfloat16: bool) -> tuple[np.ndarray, np.ndarray]:
    """Flat thresholds as they were given, and as they are to be compared with such scores."""
    if is_single(given):
        given = given.reshape(1) if is_tensor(given) or isinstance(given, np.ndarray) else [given]
    shown = as_column(as_array(given, _NAME), _NAME).copy()
    if shown.dtype.kind not in "fiub":
        shown = _as_python_numbers(shown)
    if (shown != shown).any():
        refuse_first(_NAME, shown, shown != shown, "NaN", "No score can be compared with it.")
    if dtype.kind != "f" or not isinstance(given, list | tuple):
        return shown, shown
    # NumPy and PyTorch round a Python number to the array's type, so `at` agrees with `>=`.
    plain = np.fromiter(map(_PYTHON_NUMBERS.__contains__, map(type, given)), bool, len(given))
    if not plain.any():
        return shown, shown
    rounded = _nearest(shown, dtype)
    if bfloat16:
        rounded = _nearest_bfloat16(rounded)
    return shown, rounded if plain.all() else np.where(plain, rounded, shown.astype(object))


def round_up(values: np.ndarray, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """The least number of `dtype` at or above each value, and where the type has none.

    A score reaches that number exactly when it reaches the value.
    """
    beyond = np.zeros(len(values), dtype=bool)
    if values.dtype == dtype:
        return values, beyond
    if values.dtype.kind != "O":
        wide = values.astype(np.promote_types(values.dtype, np.float64))
        # Past 2**53 only Python compares an integer with a float exactly.
        large = (np.abs(wide) >= 2.0**53) & np.isfinite(wide)
        values = values.astype(object) if large.any() else wide
    if dtype.kind == "f":
        near = _nearest(values, dtype)
        with np.errstate(over="ignore"):
            above = np.nextafter(near, dtype.type(np.inf))
        return np.where(near.astype(values.dtype) < values, above, near), beyond
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    beyond = (values > most) | (values == np.inf)
    inside = np.where(beyond, 0, np.maximum(values, least))
    return (-(-inside // 1)).astype(dtype), beyond


def _as_python_numbers(values: np.ndarray) -> np.ndarray:
    plain = [value.item() if isinstance(value, np.generic) else value for value in values.tolist()]
    bad = np.array([not isinstance(value, numbers.Real) for value in plain], dtype=bool)
    if bad.any():
        refuse_first(_NAME, values, bad, "{}, which is not a real number,", "Convert it to one.")
    return np.array(plain, dtype=object)


def _nearest(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if values.dtype.kind == "O":  # A Python integer may be too large for any float.
        most = np.finfo(np.float64).max.item()
        values = np.where(values > most, np.inf, np.where(values < -most, -np.inf, values))
    with np.errstate(over="ignore", under="ignore"):
        return values.astype(dtype)


def _nearest_bfloat16(values: np.ndarray) -> np.ndarray:
    """A bfloat16 is the top half of a float32. Adding its last bit sends a tie to the even one."""
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + 0x7FFF + ((bits >> 16) & 1)) & 0xFFFF0000).view(np.float32)
