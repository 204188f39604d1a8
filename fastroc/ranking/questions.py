"""Checks of the arguments of an `Evaluation`'s methods: thresholds, rates and limits."""

import numbers
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from fastroc._inputs.arrays import as_array, as_column, is_tensor
from fastroc._inputs.errors import check_choice, refuse_first
from fastroc._inputs.numbers import check_scores

_NAME = "threshold"
_PYTHON_NUMBERS = frozenset((int, float))

# A rate that comes of a sum or difference, as `1 - 0.9` does, is off by a few units of 2**-53.
_ROUNDING = 2.0**-50
_LARGEST_SHARE_OF_ROUNDING = 1e-6  # A limit near 0, on weighted rows, must still mean what it says.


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


class Limit(NamedTuple):
    """A floor or a ceiling on a rate or count."""

    name: str
    side: int  # 1 for a floor, -1 for a ceiling
    value: float
    slack: float  # by how much it may be missed

    def margin(self, found: np.ndarray) -> np.ndarray:
        """0 or more where the limit is kept."""
        return self.side * (found - self.value) + self.slack

    def __str__(self) -> str:
        return f"{self.name} {'>=' if self.side > 0 else '<='} {self.value}"


def check_rates(values: Any, name: str) -> np.ndarray:
    """One rate or several, as a flat array of their own type."""
    array = as_array(values if np.ndim(values) else np.reshape(values, 1), name)
    rates = check_scores(as_column(array, name), name)
    outside = (rates < 0) | (rates > 1)
    if outside.any():
        refuse_first(name, rates, outside, "{}", "A rate lies between 0 and 1.")
    return rates


def check_budgets(values: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Flat float64 ceilings on a rate, and by how much each may be missed."""
    rates = check_rates(values, name)
    return rates.astype(np.float64), _rounding_slack(rates)


def check_limits(
    limits: object, name: str, side: int, rates: Collection[str], counts: Collection[str]
) -> list[Limit]:
    if limits is None:
        return []
    if not isinstance(limits, Mapping):
        raise ValueError(f"{name} must be a dict such as {{'recall': 0.9}}; got {limits!r}.")
    for key, limit in limits.items():
        check_choice(f"A key of {name}", key, (*rates, *counts))
        if not isinstance(limit, numbers.Real) or limit != limit:
            raise ValueError(f"{name}[{key!r}] must be a number; got {limit!r}.")
        if key in rates and float(limit) > 1:  # As a ceiling, a percentage would limit nothing.
            raise ValueError(f"{name}[{key!r}] is {limit!r}, but no rate is above 1. 5% is 0.05.")
    return [
        Limit(key, side, float(limit), _rounding_slack(limit).item() if key in rates else 0.0)
        for key, limit in limits.items()
    ]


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


def _rounding_slack(rates: Any) -> np.ndarray:
    """How far each rate may lie from the number that was meant. 0 and 1 are exact."""
    size = np.abs(np.asarray(rates, np.float64))
    slack = np.minimum(_ROUNDING, _LARGEST_SHARE_OF_ROUNDING * size)
    if (given := np.asarray(rates)).dtype.char in "ef":  # These round far more on their own.
        slack = slack + np.spacing(np.minimum(np.abs(given), 1)).astype(np.float64) / 2
    return np.where((size == 0) | (size == 1), 0, slack)
