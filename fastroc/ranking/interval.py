"""Confidence intervals: of a rate, a ratio of rates, and the AUC of unweighted counts."""

import math
import numbers
from collections.abc import Collection
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from fastroc._engine.counts import Counts
from fastroc._inputs.errors import check_choice
from fastroc._kernels.curves import placement_squares
from fastroc._warnings import warn
from fastroc.ranking.tables import as_columns, format_table, format_value

_ENDS_AND_ERROR = ("low", "high", "standard_error")

Rows = float | np.ndarray

METHODS = ("delong", "logit")


@dataclass(frozen=True, repr=False)
class Interval[Value = Any]:
    """An estimate with its confidence interval.

    Attributes
    ----------
    estimate : float or ndarray
        The value on the given rows. An array holds the rates of many thresholds.
    low, high : float or ndarray
        The ends of the interval.
    standard_error : float or ndarray
        The standard error of the estimate.
    level : float
        The confidence level, such as 0.95.
    method : str
        How the interval was found, such as "delong", "wilson" or "bootstrap".

    Examples
    --------
    >>> Interval(0.9, 0.85, 0.95, 0.0255, 0.95, "delong")
    Interval(0.9, 95% from 0.85 to 0.95, standard error 0.0255, delong)
    """

    estimate: Value
    low: Value
    high: Value
    standard_error: Value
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
        if np.asarray(self.estimate).ndim:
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


def wilson_interval(hits: Rows, trials: Rows, level: float) -> Interval:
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


def ratio_interval(
    ratio: Rows, hits: Rows, misses: Rows, base_hits: Rows, base_misses: Rows, level: float
) -> Interval:
    """The interval of a ratio of two proportions, by the log method. NaN if either has no hits."""
    z = critical_value(level)
    a, b, c, d = (np.asarray(count, np.float64) for count in (hits, misses, base_hits, base_misses))
    with np.errstate(invalid="ignore", divide="ignore"):
        log_error = np.where(a * c > 0, np.sqrt(b / (a * (a + b)) + d / (c * (c + d))), np.nan)
    reach = np.exp(z * log_error)
    parts = ratio, ratio / reach, ratio * reach, ratio * log_error
    estimate, low, high, error = parts if a.ndim else map(float, parts)
    return Interval(estimate, low, high, error, float(level), "log")


def check_unweighted(counts: object, method: str) -> None:
    if np.asarray(counts).dtype.kind == "f":
        raise ValueError(
            f"{method} counts rows, and these are sums of weights. "
            "Use fastroc.bootstrap, which takes sample_weight."
        )


def auc_variance(counts: Counts, auc: float) -> float:
    """The variance of `auc`, the AUC of these counts. NaN unless each class has two rows."""
    if counts.weighted:
        raise ValueError(
            "This interval is for unweighted rows. Pass the rows and their sample_weight to "
            "fastroc.delong_interval or fastroc.bootstrap."
        )
    positives, negatives = counts.positives, counts.negatives
    if min(positives, negatives) < 2:
        return math.nan
    of_positives, of_negatives = placement_squares(counts.tps, counts.fps, auc)
    return of_positives / (positives * (positives - 1)) + of_negatives / (
        negatives * (negatives - 1)
    )


def auc_interval(
    auc: float, variance: float, level: float, method: str = "delong"
) -> Interval[float]:
    """A normal interval around the AUC, cut to [0, 1], or around its logit.

    Warns if it is undefined or has no width.
    """
    check_choice("method", method, METHODS)
    error = math.sqrt(variance)
    reach = critical_value(level) * error
    if math.isnan(error):
        warn("DeLong's interval needs two rows of each class, so it is undefined.")
        low = high = math.nan
    elif error == 0:
        warn(
            "DeLong's interval has no width, as the classes are fully separated or all scores "
            "are tied. That does not make the AUC certain."
        )
        low = high = auc
    elif method == "logit" and 0 < auc < 1:
        odds_ratio = math.exp(-reach / (auc * (1 - auc)))
        low = auc * odds_ratio / (auc * odds_ratio + (1 - auc))
        high = auc / (auc + (1 - auc) * odds_ratio)
    else:
        low, high = max(auc - reach, 0.0), min(auc + reach, 1.0)
    return Interval(auc, low, high, error, float(level), method)


def check_level(level: object) -> float:
    if not (isinstance(level, numbers.Real) and 0 < float(level) < 1):
        raise ValueError(f"level must lie between 0 and 1, such as 0.95; got {level!r}.")
    return float(level)
