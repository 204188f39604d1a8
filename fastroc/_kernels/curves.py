"""Passes over cumulative counts, highest threshold first."""

import numpy as np

from fastroc._kernels.intrinsics import float_of_count, greater, lesser
from fastroc._kernels.jit import kernel
from fastroc._kernels.signatures import Count, In, Key, Out

Rates = Out[np.float64]


@kernel
def mark_bends(tps: In[Count], fps: In[Count], keep: Out[np.bool_]) -> None:
    """Mark the inner points whose steps in and out differ. `keep[0]` is for point 1."""
    for i in range(len(keep)):
        keep[i] = (tps[i + 1] - tps[i] != tps[i + 2] - tps[i + 1]) | (
            fps[i + 1] - fps[i] != fps[i + 2] - fps[i + 1]
        )


@kernel
def compress(
    keep: In[np.bool_],
    bits: In[Key],
    tps: In[Count],
    fps: In[Count],
    kept_bits: Out[Key],
    kept_tps: Out[Count],
    kept_fps: Out[Count],
) -> None:
    """`column[keep]` of all three. Writing every row, and stepping on if kept, needs no branch."""
    row = place = np.uint64(0)
    while place < np.uint64(len(kept_bits)):
        kept_bits[place], kept_tps[place], kept_fps[place] = bits[row], tps[row], fps[row]
        place += np.uint64(keep[row])
        row += np.uint64(1)


@kernel
def roc_rates(
    tps: In[Count], fps: In[Count], positives: float, negatives: float, fpr: Rates, tpr: Rates
) -> None:
    for i in range(len(tps)):
        fpr[i], tpr[i] = float_of_count(fps[i]) / negatives, float_of_count(tps[i]) / positives


# The next two reverse the order themselves, as a loop over a reversed view does not vectorise.
# An unsigned index spares the test for a negative one.


@kernel
def det_rates(
    tps: In[Count], fps: In[Count], positives: float, negatives: float, fpr: Rates, fnr: Rates
) -> None:
    for i in range(len(tps)):
        point = np.uint64(len(tps) - 1 - i)
        tp, fp = float_of_count(tps[point]), float_of_count(fps[point])
        fpr[i], fnr[i] = fp / negatives, (positives - tp) / positives


@kernel
def precision_recall_rates(
    tps: In[Count],
    fps: In[Count],
    positives: float,
    negatives: float,
    precision: Rates,
    recall: Rates,
) -> None:
    for i in range(len(tps)):
        point = np.uint64(len(tps) - 1 - i)
        tp, called = float_of_count(tps[point]), float_of_count(tps[point] + fps[point])
        precision[i], recall[i] = tp / called, tp / positives


@kernel
def split_strip(xs: In[Count], ys: In[Count], low: float, high: float) -> tuple[float, float]:
    """The areas under and over the curve from (0, 0) to (1, 1), for x from `low` to `high`."""
    under = over = left = bottom = 0.0
    for i in range(len(xs)):
        right, top = xs[i] / xs[-1], ys[i] / ys[-1]
        start, stop = lesser(greater(low, left), right), greater(lesser(high, right), left)
        # How far along the segment the middle of its part in the strip lies.
        middle = ((start - left) + (stop - left)) / greater(2 * (right - left), 1e-300)
        height = bottom + (top - bottom) * middle
        under += (stop - start) * height
        over += (stop - start) * (1 - height)
        if right >= high:
            break
        left, bottom = right, top
    return under, over


@kernel
def placement_squares(tps: In[np.int64], fps: In[np.int64], auc: float) -> tuple[float, float]:
    """Summed squared distances from `auc` of the positives' and the negatives' placements.

    A row's placement is the share of its pairs that are in the right order, ties counting half.
    """
    twice_positives, twice_negatives = 2.0 * tps[-1], 2.0 * fps[-1]
    of_positives = of_negatives = 0.0
    tp = fp = 0
    for i in range(len(tps)):
        positive_gap = fps[i] + fp - (1 - auc) * twice_negatives
        negative_gap = tps[i] + tp - auc * twice_positives
        of_positives += (tps[i] - tp) * (positive_gap * positive_gap)
        of_negatives += (fps[i] - fp) * (negative_gap * negative_gap)
        tp, fp = tps[i], fps[i]
    return (
        of_positives / (twice_negatives * twice_negatives),
        of_negatives / (twice_positives * twice_positives),
    )
