"""DeLong's variance of one AUC, and the interval that follows from it."""

import math

from fastroc._engine.counts import Counts
from fastroc._inputs.options import check_choice
from fastroc._kernels.curves import placement_squares
from fastroc._warnings import warn
from fastroc.results.interval import Interval, critical_value

METHODS = ("delong", "logit")


def auc_variance(counts: Counts, auc: float) -> float:
    """The variance of `auc`, the AUC of these counts. NaN unless each class has two rows."""
    if counts.weighted:
        raise ValueError(
            "DeLong's method is for unweighted rows. Use fastroc.bootstrap with sample_weight."
        )
    positives, negatives = counts.positives, counts.negatives
    if min(positives, negatives) < 2:
        return math.nan
    of_positives, of_negatives = placement_squares(counts.tps, counts.fps, auc)
    return of_positives / (positives * (positives - 1)) + of_negatives / (
        negatives * (negatives - 1)
    )


def auc_interval(auc: float, variance: float, level: float, method: str = "delong") -> Interval:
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
