"""Checks of the arguments of an `Evaluation`'s methods: thresholds, rates and limits."""

import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fastroc._inputs.arrays import as_array, as_column, is_tensor
from fastroc._inputs.errors import refuse_first
from fastroc._inputs.numbers import check_scores
from fastroc._kernels.summaries import mark_rare_counts
from fastroc._types import Direction
from fastroc.labels import rates
from fastroc.ranking.confusion import Confusion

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


def round_inward(
    values: np.ndarray, dtype: np.dtype, direction: Direction
) -> tuple[np.ndarray, np.ndarray]:
    """The first number of `dtype` at or past each value in `direction`, and where there is none.

    A score reaches that number exactly when it reaches the value.
    """
    if values.dtype == dtype:
        return values, np.zeros(len(values), dtype=bool)
    if values.dtype.kind != "O":
        wide = values.astype(np.promote_types(values.dtype, np.float64))
        # Past 2**53 only Python compares an integer with a float exactly.
        large = (np.abs(wide) >= 2.0**53) & np.isfinite(wide)
        values = values.astype(object) if large.any() else wide
    up = direction == "higher"
    if dtype.kind == "f":
        near = _nearest(values, dtype)
        with np.errstate(over="ignore"):
            further = np.nextafter(near, dtype.type(np.inf if up else -np.inf))
        short = (np.less if up else np.greater)(near.astype(values.dtype), values)
        return np.where(short, further, near), np.zeros(len(values), dtype=bool)
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    below, above = values < least, values > most
    inside = np.where(below | above, 0, values)
    cuts = (-(-inside // 1) if up else inside // 1).astype(dtype)
    cuts[below], cuts[above] = least, most
    return cuts, above if up else below


class Limit(NamedTuple):
    """A floor or a ceiling on a rate or count."""

    name: str
    side: int  # 1 for a floor, -1 for a ceiling
    value: float
    slack: float  # by how much it may be missed
    confidence: float | None = None  # with which a proportion must keep it

    def margin(self, points: Confusion[np.ndarray]) -> np.ndarray:
        """0 or more where the limit is kept, and NaN where the rate is undefined."""
        cells = points.tp, points.fp, points.tn, points.fn
        found = rates.NAMED[self.name].formula(*cells)
        with np.errstate(invalid="ignore"):  # An infinite ratio keeps an infinite limit.
            margin = np.where(found == self.value, 0, self.side * (found - self.value)) + self.slack
        if self.confidence is not None:
            hits, trials = rates.PROPORTIONS[self.name](*cells)
            # A floor on the hits is a ceiling on the misses.
            hits, most = (hits, self.value) if self.side < 0 else (trials - hits, 1 - self.value)
            margin[~_bounded_by(hits, trials, most, self.confidence) & (margin == margin)] = -1
        return margin

    def __str__(self) -> str:
        sure = "" if self.confidence is None else f" with {100 * self.confidence:.10g}% confidence"
        return f"{self.name} {'>=' if self.side > 0 else '<='} {self.value}{sure}"


def _bounded_by(hits: np.ndarray, trials: np.ndarray, most: float, confidence: float) -> np.ndarray:
    """Where Clopper and Pearson's one-sided upper bound on a proportion is at most `most`."""
    kept = np.full(hits.shape, most >= 1)
    if 0 < most < 1:
        mark_rare_counts(hits.ravel(), trials.ravel(), most, 1 - confidence, kept.reshape(-1))
    return kept


def check_rates(values: Any, name: str) -> np.ndarray:
    """One rate or several, as a flat array of their own type."""
    shares = _flat_numbers(values, name)
    outside = (shares < 0) | (shares > 1)
    if outside.any():
        refuse_first(name, shares, outside, "{}", "A rate lies between 0 and 1.")
    return shares


def check_budgets(values: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Flat float64 ceilings on a rate, and by how much each may be missed."""
    shares = check_rates(values, name)
    return shares.astype(np.float64), _rounding_slack(shares)


def check_sizes(values: Any, name: str) -> np.ndarray:
    """One number of rows or several, as a flat array."""
    sizes = _flat_numbers(values, name)
    if (sizes < 0).any():
        refuse_first(name, sizes, sizes < 0, "{}", "Use 0 or more.")
    return sizes


def check_limits(limits: object, name: str, side: int) -> list[Limit]:
    if limits is None:
        return []
    if not isinstance(limits, Mapping):
        raise ValueError(f"{name} must be a dict such as {{'recall': 0.9}}; got {limits!r}.")
    checked = []
    for key, limit in limits.items():
        rate = rates.check_name(f"A key of {name}", key)
        if not isinstance(limit, numbers.Real) or limit != limit:
            raise ValueError(f"{name}[{key!r}] must be a number; got {limit!r}.")
        # As a ceiling, a percentage would limit nothing.
        if float(limit) > (most := rates.NAMED[rate].most):
            raise ValueError(
                f"{name}[{key!r}] is {limit!r}, but this rate is never above {most}. 5% is 0.05."
            )
        slack = _rounding_slack(limit).item() if rate in rates.RATES else 0.0
        checked.append(Limit(rate, side, float(limit), slack))
    return checked


def with_confidence(limits: list[Limit], confidence: object) -> list[Limit]:
    """The limits, of which those on proportions must hold with this confidence."""
    if not (isinstance(confidence, numbers.Real) and 0.5 < float(confidence) < 1):
        raise ValueError(
            f"confidence must lie between 0.5 and 1, such as 0.95; got {confidence!r}."
        )
    if not any(limit.name in rates.PROPORTIONS for limit in limits):
        raise ValueError(
            "confidence needs a limit, in at_least or at_most, on one of the proportions "
            f"{', '.join(rates.PROPORTIONS)}."
        )
    return [
        limit._replace(confidence=float(confidence)) if limit.name in rates.PROPORTIONS else limit
        for limit in limits
    ]


def _flat_numbers(values: Any, name: str) -> np.ndarray:
    array = as_array(values if np.ndim(values) else np.reshape(values, 1), name)
    return check_scores(as_column(array, name), name)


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


def _rounding_slack(shares: Any) -> np.ndarray:
    """How far each rate may lie from the number that was meant. 0 and 1 are exact."""
    size = np.abs(np.asarray(shares, np.float64))
    slack = np.minimum(_ROUNDING, _LARGEST_SHARE_OF_ROUNDING * size)
    if (given := np.asarray(shares)).dtype.char in "ef":  # These round far more on their own.
        slack = slack + np.spacing(np.minimum(np.abs(given), 1)).astype(np.float64) / 2
    return np.where((size == 0) | (size == 1), 0, slack)
