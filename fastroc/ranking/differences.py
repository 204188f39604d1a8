"""Normal tests of a difference of two AUCs, and the variance over independent units."""

import math
from dataclasses import dataclass

import numpy as np

from fastroc._warnings import warn
from fastroc.ranking.interval import Interval, critical_value, interval_columns
from fastroc.ranking.tables import as_columns


@dataclass(frozen=True, repr=False)
class PairedTest:
    """A test of two AUCs. Made by DeLong's tests, `compare` and `GroupAUCs.test`.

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


def paired_test(difference: float, error: float, level: float, method: str) -> PairedTest:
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
    return PairedTest(z, p_value, Interval(difference, low, high, error, float(level), method))


def warn_if_infinite(test: PairedTest, a: str, b: str) -> None:
    if math.isinf(test.z):
        warn(
            f"The AUCs of {a} and {b} differ with no variance, as when one is perfect and the "
            "other constant. z is infinite, and the p-value of 0 overstates the evidence."
        )


def variance_over_units(influences: np.ndarray) -> float:
    """Of an estimate, from the influence of each of two or more independent units on it."""
    units = len(influences)
    return units / (units - 1) * float(np.square(influences).sum())  # BLAS rounds by thread count.
