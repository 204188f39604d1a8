"""The arguments of questions put to a result: levels, names, rates and limits."""

import numbers
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from fastroc._inputs.arrays import as_array, as_column
from fastroc._inputs.errors import refuse_first
from fastroc._inputs.numbers import check_scores
from fastroc._inputs.options import check_choice

# A rate that comes of a sum or difference, as `1 - 0.9` does, is off by a few units of 2**-53.
_ROUNDING = 2.0**-50
_LARGEST_SHARE_OF_ROUNDING = 1e-6  # A limit near 0, on weighted rows, must still mean what it says.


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


def check_level(level: Any) -> float:
    if not (isinstance(level, numbers.Real) and 0 < float(level) < 1):
        raise ValueError(f"level must lie between 0 and 1, such as 0.95; got {level!r}.")
    return float(level)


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


def check_span(fpr: Any, tpr: Any) -> tuple[float, float]:
    """The ends of whichever range of a partial AUC was given."""
    if (fpr is None) == (tpr is None):
        raise ValueError("Give exactly one of fpr and tpr, such as fpr=(0, 0.1) or tpr=(0.9, 1).")
    name, span = ("fpr", fpr) if tpr is None else ("tpr", tpr)
    match span:
        case (int() | float() as low, int() | float() as high) if 0 <= low < high <= 1:
            return float(low), float(high)
    ends = check_rates(span, name).astype(np.float64).tolist()
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise ValueError(f"{name} must be a pair (low, high) with low < high; got {span!r}.")
    return ends[0], ends[1]


def check_limits(
    limits: Any, name: str, side: int, rates: Collection[str], counts: Collection[str]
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


def _rounding_slack(rates: Any) -> np.ndarray:
    """How far each rate may lie from the number that was meant. 0 and 1 are exact."""
    size = np.abs(np.asarray(rates, np.float64))
    slack = np.minimum(_ROUNDING, _LARGEST_SHARE_OF_ROUNDING * size)
    if (given := np.asarray(rates)).dtype.char in "ef":  # These round far more on their own.
        slack = slack + np.spacing(np.minimum(np.abs(given), 1)).astype(np.float64) / 2
    return np.where((size == 0) | (size == 1), 0, slack)
