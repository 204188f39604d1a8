"""One pass over rows by falling score, which gives the cumulative TP and FP counts.

`bits` are the scores' bits, and `weights` may be None. `bounds` are those of a range of buckets,
and `tps` and `fps` have room for the largest.
"""

from typing import Any

import numpy as np

from fastroc._kernels.areas import precision_word_sums, weighted_auc, weighted_precision_sums
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.signatures import Count, Float, In, In2D, Key, Out, Out2D, counts_suit_weights


@inner
def count_row(positive: np.ndarray, weights: Any, row: int, tp: Any, fp: Any) -> tuple[Any, Any]:
    weight = 1 if weights is None else weights[row]
    gain = weight * np.int64(positive[row])
    return tp + gain, fp + (weight - gain)


@kernel(where=counts_suit_weights)
def count_thresholds(
    bits: In[Key],
    positive: In[np.uint8],
    weights: In[np.float64] | None,
    rows: tuple[int, int],
    tp: Count,
    fp: Count,
    thresholds: Out[Key],
    tps: Out[Count],
    fps: Out[Count],
) -> int:
    """`sweep`, and on to the end of the last row's tie."""
    start, stop = rows
    while stop < len(bits) and bits[stop] == bits[rows[1] - 1]:
        stop += 1
    return sweep(bits, positive, weights, (start, stop), tp, fp, thresholds, tps, fps)


@inner
def sweep(
    bits: np.ndarray,
    positive: np.ndarray,
    weights: Any,
    rows: tuple[int, int],
    tp: Any,
    fp: Any,
    thresholds: Any,
    tps: np.ndarray,
    fps: np.ndarray,
) -> int:
    """Count `range(*rows)` on from `tp` and `fp`, and return how many distinct scores they have.

    Those go to `thresholds`, unless it is None.
    """
    point, previous = np.uint64(0), bits[rows[0]]
    for row in range(np.uint64(rows[0]), np.uint64(rows[1])):
        tp, fp = count_row(positive, weights, row, tp, fp)
        # A tie overwrites its own point, which needs no branch.
        point += np.uint64(bits[row] != previous)
        previous = bits[row]
        tps[point], fps[point] = tp, fp
        if thresholds is not None:
            thresholds[point] = previous
    return np.int64(point) + 1


@kernel
def add_weights(
    positive: In[np.uint8], weights: In[np.float64], tp: float, fp: float
) -> tuple[Any, Any]:
    """The `tp` and `fp` that `sweep` would reach, rounded in the same way."""
    for row in range(len(positive)):
        tp, fp = count_row(positive, weights, row, tp, fp)
    return tp, fp


@kernel
def sum_slots(
    weights: In[Float], pieces: In2D[np.uint32], first: int, totals: Out[np.float64]
) -> None:
    """The unsorted weights of the slots from `first` on, each summed in the order of its rows."""
    for slot in range(first, first + len(totals)):
        total = 0.0
        for chunk in range(len(pieces)):
            for row in range(pieces[chunk, slot], pieces[chunk, slot + 1]):
                total += weights[row]
        totals[slot - first] = total


@inner
def _rows_of(bounds: np.ndarray, bucket: int) -> tuple[int, int]:
    return np.int64(bounds[2 * bucket] - bounds[0]), np.int64(bounds[2 * bucket + 2] - bounds[0])


@kernel
def weighted_aucs(
    bits: In[Key],
    positive: In[np.uint8],
    weights: In[np.float64],
    bounds: In[np.uint32],
    tps: Out[np.float64],
    fps: Out[np.float64],
    results: Out2D[np.float64],
) -> None:
    """`results[bucket]`: its weight of negatives, its weight of positives and its own AUC."""
    for bucket in range(len(results)):
        rows, points = _rows_of(bounds, bucket), 1
        tps[0] = fps[0] = 0
        if rows[0] < rows[1]:
            points = sweep(bits, positive, weights, rows, 0.0, 0.0, None, tps, fps)
        results[bucket, 0], results[bucket, 1] = fps[points - 1], tps[points - 1]
        results[bucket, 2] = weighted_auc(tps[:points], fps[:points])


@kernel(where=counts_suit_weights)
def precision_sums(
    bits: In[Key],
    positive: In[np.uint8],
    weights: In[np.float64] | None,
    bounds: In[np.uint32],
    tps: Out[Count],
    fps: Out[Count],
    before: In2D[Count],
    sums: Out2D[Count],
) -> None:
    """`sums[bucket]`: its two terms of average precision, below `before[bucket]`, or (fp, tp)."""
    for bucket in range(len(sums)):
        if bounds[2 * bucket + 1] == bounds[2 * bucket + 2]:
            sums[bucket, 0] = sums[bucket, 1] = 0
            continue
        fp, tp = before[bucket, 0], before[bucket, 1]
        points = sweep(bits, positive, weights, _rows_of(bounds, bucket), tp, fp, None, tps, fps)
        curve = tps[:points], fps[:points], tp
        if weights is None:
            sums[bucket, 0], sums[bucket, 1] = precision_word_sums(*curve)
        else:
            sums[bucket, 0], sums[bucket, 1] = weighted_precision_sums(*curve)


@kernel
def fill_ranks(bits: In[Key], rows: In[np.uint32], rank: int, ranks: Out[np.uint32]) -> None:
    """`ranks[rows]`: the index of each row's score among the distinct ones, from `rank` on."""
    previous = bits[0]
    for row in range(len(bits)):
        rank += bits[row] != previous
        previous, ranks[rows[row]] = bits[row], rank
