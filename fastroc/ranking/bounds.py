"""What the areas can be when the order of the rows inside some bins is unknown.

`mixed` marks the bins that hold more than one distinct score. The others are exact ties.
"""

import math

import numpy as np

from fastroc._engine.counts import Counts, roc_auc_of


def roc_auc_bounds(counts: Counts, mixed: np.ndarray) -> tuple[float, float]:
    """The pairs inside a mixed bin count half in the curve's area, and may all go either way."""
    if not (counts.positives and counts.negatives):
        return math.nan, math.nan
    positives = np.diff(counts.tps, prepend=0) / counts.positives
    negatives = np.diff(counts.fps, prepend=0) / counts.negatives
    middle, reach = roc_auc_of(counts), float((positives * negatives)[mixed].sum()) / 2
    return _allow_for_rounding(middle - reach, middle + reach, counts)


def average_precision_bounds(counts: Counts, mixed: np.ndarray) -> tuple[float, float]:
    """At best a bin's positives tie ahead of its negatives. At worst they follow, one by one."""
    if not counts.positives:
        return math.nan, math.nan
    gained = np.diff(counts.tps, prepend=0)
    bins = np.flatnonzero(gained)
    tps, fps, gained, mixed = counts.tps[bins], counts.fps[bins], gained[bins], mixed[bins]
    earlier_tps, earlier_fps = np.append(0, counts.tps)[bins], np.append(0, counts.fps)[bins]
    tied = tps / (tps + fps)
    best = tps / (tps + earlier_fps)
    # Precision is concave in the positives passed, so its integral is at most its sum. Whole rows
    # may start half a row in; weights can be split without end.
    ahead = earlier_tps + fps + (0 if counts.weighted else 0.5)
    with np.errstate(all="ignore"):
        growth = gained / ahead
        worst = 1 - fps / ahead * np.where(growth > 0, np.log1p(growth) / growth, 1)
    worst = np.where(np.isfinite(growth), worst, 1)  # Nothing is ahead, or next to nothing.
    shares = gained / counts.positives
    low, high = (float((shares * np.where(mixed, end, tied)).sum()) for end in (worst, best))
    return _allow_for_rounding(low, high, counts)


def _allow_for_rounding(low: float, high: float, counts: Counts) -> tuple[float, float]:
    # Integer counts are exact, so only the sums over bins round. Sums of weights came rounded: by
    # 2**-53 an addition at worst, which this covers for chains of two billion additions.
    margin = 1e-6 if counts.weighted else 1e-12 + len(counts.tps) * 2.0**-52
    return max(low - margin, 0.0), min(high + margin, 1.0)
