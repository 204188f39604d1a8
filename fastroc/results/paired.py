"""The test of a difference between two AUCs on the same rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastroc.results.interval import Interval, critical_value, interval_columns
from fastroc.results.tables import as_columns


@dataclass(frozen=True, repr=False)
class PairedTest:
    """The `difference` of two AUCs, a - b, with its `z` score and two-sided `p_value`."""

    z: float
    p_value: float
    difference: Interval

    def to_dict(self) -> dict[str, np.ndarray]:
        """Columns of one row for `pandas.DataFrame` or `polars.DataFrame`."""
        difference = interval_columns("difference", [self.difference])
        return difference | as_columns(self, ("z", "p_value"))

    def __repr__(self) -> str:
        return (
            f"PairedTest(z={self.z:.6g}, p_value={self.p_value:.6g}, difference={self.difference})"
        )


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
