"""The area under part of the ROC curve."""

import math
from typing import Any

from fastroc._engine.counts import Counts
from fastroc._inputs.questions import check_span
from fastroc._kernels.curves import split_strip


def partial_auc(
    counts: Counts, fpr: Any = None, tpr: Any = None, standardized: bool = False
) -> float:
    """The area of recall over a range of `fpr`, or of specificity over a range of `tpr`.

    McClish's standardisation maps chance to 0.5 and a perfect model to 1. The result is NaN for
    one class, and where standardising would give less than 0.
    """
    low, high = check_span(fpr, tpr)
    if not (counts.positives and counts.negatives):
        return math.nan
    if tpr is None:
        won, lost = split_strip(counts.fps, counts.tps, low, high)
        lost_by_chance = ((1 - low) + (1 - high)) / 2
    else:
        lost, won = split_strip(counts.tps, counts.fps, low, high)
        lost_by_chance = (low + high) / 2
    if not standardized:
        return (high - low) * (won / (won + lost))
    area = 1 - lost / (won + lost) / lost_by_chance / 2
    return area if area >= 0 else math.nan
