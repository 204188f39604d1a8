"""An estimate with its confidence interval."""

from collections.abc import Collection
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from fastroc._inputs.questions import check_level
from fastroc.results.tables import as_columns, format_table, format_value

_ENDS_AND_ERROR = ("low", "high", "standard_error")


@dataclass(frozen=True, repr=False)
class Interval:
    """An `estimate`, the `low` and `high` ends of its interval, and its `standard_error`.

    The four are floats, or arrays for the rates of many thresholds. `level` is the confidence
    level, and `method` says how the interval was found.

    >>> Interval(0.9, 0.85, 0.95, 0.0255, 0.95, "delong")
    Interval(0.9, 95% from 0.85 to 0.95, standard error 0.0255, delong)
    """

    estimate: Any
    low: Any
    high: Any
    standard_error: Any
    level: float
    method: str

    def to_dict(self) -> dict[str, np.ndarray]:
        """Columns for `pandas.DataFrame` or `polars.DataFrame`."""
        return as_columns(self, ("estimate", *_ENDS_AND_ERROR))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Interval):
            return NotImplemented
        pairs = zip(self.to_dict().values(), other.to_dict().values(), strict=True)
        same = all(np.array_equal(*pair, equal_nan=True) for pair in pairs)
        return same and (self.level, self.method) == (other.level, other.method)

    def __repr__(self) -> str:
        level = f"{100 * self.level:.10g}%"
        if np.ndim(self.estimate):
            return f"Interval({level}, {self.method})\n{format_table(self.to_dict())}"
        estimate, low, high = (format_value("", x) for x in (self.estimate, self.low, self.high))
        return (
            f"Interval({estimate}, {level} from {low} to {high}, "
            f"standard error {self.standard_error:.3g}, {self.method})"
        )


def interval_columns(name: str, intervals: Collection[Interval]) -> dict[str, np.ndarray]:
    """A row for each interval, with the estimates under `name`."""
    columns = {key: np.array([getattr(each, key) for each in intervals]) for key in _ENDS_AND_ERROR}
    return {name: np.array([each.estimate for each in intervals]), **columns}


def critical_value(level: float) -> float:
    """How many standard errors a normal interval reaches to each side. Checks `level`."""
    return -NormalDist().inv_cdf((1 - check_level(level)) / 2)


def wilson_interval(hits: Any, trials: Any, level: float) -> Interval:
    """The Wilson score interval of a proportion. NaN where there are no trials."""
    z = critical_value(level)
    hits, trials = np.asarray(hits, np.float64), np.asarray(trials, np.float64)
    with np.errstate(invalid="ignore", divide="ignore"):
        rate = hits / trials
        spread = hits * (trials - hits) / trials
        centre, reach = hits + z * z / 2, z * np.sqrt(spread + z * z / 4)
        # Rounding must not move an end past the rate, or off 0 or 1.
        low = np.clip((centre - reach) / (trials + z * z), 0, rate)
        high = np.clip((centre + reach) / (trials + z * z), rate, 1)
        parts = rate, low, high, np.sqrt(spread) / trials
    estimate, low, high, error = parts if hits.ndim else map(float, parts)
    return Interval(estimate, low, high, error, float(level), "wilson")
