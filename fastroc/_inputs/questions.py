"""The arguments of questions put to a result: levels, names, rates and limits."""

import numbers
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from fastroc._inputs.arrays import as_array, as_column
from fastroc._inputs.errors import refuse_first
from fastroc._inputs.numbers import check_scores
from fastroc._inputs.options import check_choice


def check_level(level: Any) -> float:
    if not (isinstance(level, numbers.Real) and 0 < float(level) < 1):
        raise ValueError(f"level must lie between 0 and 1, such as 0.95; got {level!r}.")
    return float(level)


def check_rates(values: Any, name: str) -> np.ndarray:
    """One rate or several, as a flat float64 array."""
    array = as_array(values if np.ndim(values) else np.reshape(values, 1), name)
    rates = check_scores(as_column(array, name), name).astype(np.float64)
    outside = (rates < 0) | (rates > 1)
    if outside.any():
        refuse_first(name, rates, outside, "{}", "A rate lies between 0 and 1.")
    return rates


def check_span(fpr: Any, tpr: Any) -> tuple[float, float]:
    """The ends of whichever range of a partial AUC was given."""
    if (fpr is None) == (tpr is None):
        raise ValueError("Give exactly one of fpr and tpr, such as fpr=(0, 0.1) or tpr=(0.9, 1).")
    name, span = ("fpr", fpr) if tpr is None else ("tpr", tpr)
    match span:
        case (int() | float() as low, int() | float() as high) if 0 <= low < high <= 1:
            return float(low), float(high)
    ends = check_rates(span, name).tolist()
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise ValueError(f"{name} must be a pair (low, high) with low < high; got {span!r}.")
    return ends[0], ends[1]


def check_limits(
    limits: Any, name: str, rates: Collection[str], counts: Collection[str]
) -> dict[str, float]:
    if limits is None:
        return {}
    if not isinstance(limits, Mapping):
        raise ValueError(f"{name} must be a dict such as {{'recall': 0.9}}; got {limits!r}.")
    for key, limit in limits.items():
        check_choice(f"A key of {name}", key, (*rates, *counts))
        if not isinstance(limit, numbers.Real) or limit != limit:
            raise ValueError(f"{name}[{key!r}] must be a number; got {limit!r}.")
        if key in rates and float(limit) > 1:  # As a ceiling, a percentage would limit nothing.
            raise ValueError(f"{name}[{key!r}] is {limit!r}, but no rate is above 1. 5% is 0.05.")
    return {key: float(limit) for key, limit in limits.items()}
