"""Paired tests of AUCs, by DeLong's method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastroc._inputs.lazy import compute_together
from fastroc._inputs.samples import Samples, check_samples
from fastroc._inputs.tracing import untraced
from fastroc._types import ArrayLike
from fastroc._warnings import warn
from fastroc.inference.placements import auc_difference, placements_of_pair
from fastroc.ranking.interval import Interval, check_level, critical_value, interval_columns
from fastroc.ranking.tables import as_columns


@dataclass(frozen=True, repr=False)
class PairedTest:
    """DeLong's test of two AUCs on the same rows. Made by `delong_test` or `compare`.

    Attributes
    ----------
    z : float
        The difference in standard errors, positive where the first model is better.
    p_value : float
        Two-sided.
    difference : Interval
        The first AUC less the second, with its interval.
    """

    z: float
    p_value: float
    difference: Interval[float]

    def to_dict(self) -> dict[str, np.ndarray]:
        """Columns of one row for `pandas.DataFrame` or `polars.DataFrame`."""
        difference = interval_columns("difference", [self.difference])
        return difference | as_columns(self, ("z", "p_value"))

    def __repr__(self) -> str:
        return (
            f"PairedTest(z={self.z:.6g}, p_value={self.p_value:.6g}, difference={self.difference})"
        )


@untraced
def delong_test(
    y_true: ArrayLike,
    score_a: ArrayLike,
    score_b: ArrayLike,
    *,
    level: float = 0.95,
    pos_label: object = None,
    sample_weight: None = None,
) -> PairedTest:
    """Whether two models' AUCs on the same independent rows differ by more than chance.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Binary labels.
    score_a : array-like of shape (n,)
        The first model's scores, higher for the positive class.
    score_b : array-like of shape (n,)
        The second model's scores of the same rows.
    level : float
        The confidence level, between 0 and 1.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.
    sample_weight : None
        Refused, as the method is unweighted. `bootstrap_difference` takes weights and clusters.

    Returns
    -------
    PairedTest
        The difference a - b with its interval, its `z` score and the two-sided `p_value`.

    Examples
    --------
    >>> test = delong_test([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6], [1, 4, 5, 2, 3, 6])
    >>> round(test.difference.estimate, 4), round(test.z, 4), round(test.p_value, 4)
    (0.3333, 1.2247, 0.2207)
    """
    level, columns = check_level(level), {"score_a": score_a, "score_b": score_b}
    both = check_unweighted_columns(y_true, columns, sample_weight, pos_label)
    a, b = placements_of_pair(both)
    test = paired_test(*auc_difference(both[0].positive, a, b), level)
    if math.isnan(test.z):
        warn("DeLong's test needs two rows of each class, so it is undefined.")
    warn_if_infinite(test, *columns)
    return test


def paired_test(difference: float, error: float, level: float) -> PairedTest:
    """The normal test of a difference with this standard error."""
    if error == 0:
        z = math.copysign(math.inf, difference) if difference else 0.0
    else:
        z = difference / error
    reach = critical_value(level) * error
    # With NaN first, max and min return it.
    low, high = max(difference - reach, -1.0), min(difference + reach, 1.0)
    # erfc keeps its digits far into the tail, where 1 - cdf has long been 0.
    p_value = math.erfc(abs(z) / math.sqrt(2))
    return PairedTest(z, p_value, Interval(difference, low, high, error, float(level), "delong"))


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Holm's step-down adjustment, which bounds the chance of any false rejection."""
    raw = np.array(p_values, np.float64)
    order, adjusted = np.argsort(raw), np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1)


def warn_if_infinite(test: PairedTest, a: str, b: str) -> None:
    if math.isinf(test.z):
        warn(
            f"The AUCs of {a} and {b} differ with no variance, as when one is perfect and the "
            "other constant. z is infinite, and the p-value of 0 overstates the evidence."
        )


def check_unweighted_columns(
    y_true: ArrayLike,
    columns: dict[str, ArrayLike],
    sample_weight: ArrayLike | None,
    pos_label: object,
) -> list[Samples]:
    """Samples for each column of scores, keyed by what errors call it. Labels are read once."""
    if sample_weight is not None:
        raise ValueError(
            "DeLong's method is unweighted, so it takes no sample_weight. "
            "Use fastroc.bootstrap and fastroc.bootstrap_difference for weighted rows."
        )
    y_true, *computed = compute_together(y_true, *columns.values())
    checked = []
    for name, scores in zip(columns, computed, strict=True):
        checked.append(check_samples(y_true, scores, None, pos_label, score_name=name))
        y_true, pos_label = checked[0].positive, None
    return checked
