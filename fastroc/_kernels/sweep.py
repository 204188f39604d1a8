"""Sort each bucket, and sweep its cumulative TP and FP counts.

`bounds` covers a stretch of buckets, and `largest` is the most rows in one. `weights` lie beside
the unsorted keys, or are None. `before[bucket]` is the weight of the (negatives, positives) in
all higher buckets, and its dtype is that of the counts.
"""

from typing import Any

import numpy as np

from fastroc._kernels.areas import precision_digit_sums, weighted_auc, weighted_precision_sums
from fastroc._kernels.jit import inner, kernel, lean_kernel
from fastroc._kernels.keys import bits_of
from fastroc._kernels.sort import sort_keys, sort_workspace


@inner
def _sweep(
    keys: np.ndarray,
    order: np.ndarray,
    start: int,
    middle: int,
    weights: Any,
    tp: float,
    fp: float,
    tps: np.ndarray,
    fps: np.ndarray,
    distinct: Any,
) -> int:
    """Count one sorted bucket on from `tp` and `fp`, and return how many distinct keys it has.

    Those go to `distinct`, unless it is None.
    """
    point, previous = 0, keys[0]
    for row in range(len(keys)):
        source = start + order[row]
        weight = 1 if weights is None else weights[np.uint64(source)]
        gain = weight * (source >= middle)
        tp += gain
        fp += weight - gain
        # A tie overwrites its own point, which needs no branch.
        point += keys[row] != previous
        previous = keys[row]
        tps[np.uint64(point)], fps[np.uint64(point)] = tp, fp
        if distinct is not None:
            distinct[np.uint64(point)] = previous
    return point + 1


@lean_kernel
def sum_weights(weights: np.ndarray, bounds: np.ndarray, totals: np.ndarray) -> None:
    """`totals[slot]`, in float64."""
    for slot in range(len(totals)):
        total = 0.0
        for weight in weights[bounds[slot] : bounds[slot + 1]]:
            total += weight
        totals[slot] = total


@kernel
def weighted_aucs(
    keys: np.ndarray, bounds: np.ndarray, largest: int, weights: Any, results: np.ndarray
) -> None:
    """`results[bucket]`: its weight of negatives, its weight of positives and its own AUC."""
    workspace, order = sort_workspace(keys, largest), np.empty(largest, np.uint32)
    tps, fps = np.empty(largest), np.empty(largest)
    for bucket in range(len(results)):
        start, middle, stop = bounds[2 * bucket], bounds[2 * bucket + 1], bounds[2 * bucket + 2]
        tps[0] = fps[0] = 0
        points = 1
        if start < stop:
            sort_keys(keys[start:stop], order, workspace)
            points = _sweep(
                keys[start:stop], order, start, middle, weights, 0.0, 0.0, tps, fps, None
            )
        results[bucket, 0], results[bucket, 1] = fps[points - 1], tps[points - 1]
        results[bucket, 2] = weighted_auc(tps[:points], fps[:points])


@kernel
def precision_sums(
    keys: np.ndarray,
    bounds: np.ndarray,
    largest: int,
    weights: Any,
    before: np.ndarray,
    sums: np.ndarray,
) -> None:
    """`sums[bucket]`: the bucket's two terms of average precision."""
    workspace, order = sort_workspace(keys, largest), np.empty(largest, np.uint32)
    tps, fps = np.empty(largest, before.dtype), np.empty(largest, before.dtype)
    for bucket in range(len(sums)):
        start, middle, stop = bounds[2 * bucket], bounds[2 * bucket + 1], bounds[2 * bucket + 2]
        if middle == stop:
            sums[bucket, 0] = sums[bucket, 1] = 0
            continue
        sort_keys(keys[start:stop], order, workspace)
        fp, tp = before[bucket, 0], before[bucket, 1]
        points = _sweep(keys[start:stop], order, start, middle, weights, tp, fp, tps, fps, None)
        curve = tps[:points], fps[:points], tp
        if weights is None:
            sums[bucket, 0], sums[bucket, 1] = precision_digit_sums(*curve)
        else:
            sums[bucket, 0], sums[bucket, 1] = weighted_precision_sums(*curve)


@kernel
def sort_buckets(
    keys: np.ndarray, bounds: np.ndarray, largest: int, order: np.ndarray, points: np.ndarray
) -> None:
    """Sort for `fill_counts`, and count each bucket's distinct keys."""
    workspace = sort_workspace(keys, largest)
    for bucket in range(len(points)):
        start, stop = bounds[2 * bucket], bounds[2 * bucket + 2]
        run = keys[start:stop]
        sort_keys(run, order[start:stop], workspace)
        distinct = min(len(run), 1)
        for row in range(len(run) - 1):
            distinct += run[row] != run[row + 1]
        points[bucket] = distinct


@lean_kernel
def fill_counts(
    keys: np.ndarray,
    bounds: np.ndarray,
    weights: Any,
    order: np.ndarray,
    first: int,
    tp: float,
    fp: float,
    flip: int,
    counts: tuple[np.ndarray, np.ndarray, np.ndarray],
    rows: Any,
    ranks: Any,
) -> None:
    """Write sorted buckets' (threshold bits, tps, fps), going on from `first`, `tp` and `fp`.

    Unless they are None, `ranks` gets that index for each of `rows`, which lie as `weights` do.
    """
    thresholds, tps, fps = counts
    for bucket in range(len(bounds) // 2):
        start, middle, stop = bounds[2 * bucket], bounds[2 * bucket + 1], bounds[2 * bucket + 2]
        if start == stop:
            continue
        run, run_order, distinct = keys[start:stop], order[start:stop], thresholds[first:]
        points = _sweep(
            run, run_order, start, middle, weights, tp, fp, tps[first:], fps[first:], distinct
        )
        for point in range(points):
            distinct[point] = bits_of(distinct[point], flip)
        if ranks is not None:
            rank, previous = first, run[0]
            for row in range(len(run)):
                rank += run[row] != previous
                previous = run[row]
                ranks[rows[np.uint64(start + run_order[row])]] = rank
        first += points
        tp, fp = tps[first - 1], fps[first - 1]
