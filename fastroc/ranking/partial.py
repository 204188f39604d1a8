"""The area under part of the ROC curve."""

import math
import numbers
from typing import Any

import numpy as np

from fastroc._engine.counts import Counts
from fastroc._kernels.curves import split_strip
from fastroc._types import ArrayLike
from fastroc.ranking.questions import check_rates


def partial_auc(
    counts: Counts,
    fpr: ArrayLike | None = None,
    tpr: ArrayLike | None = None,
    standardized: bool = False,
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


def check_max_fpr(max_fpr: object) -> None:
    if not (isinstance(max_fpr, float | numbers.Real) and 0 < float(max_fpr) <= 1):
        raise ValueError(f"max_fpr must be above 0 and at most 1; got {max_fpr!r}.")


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
