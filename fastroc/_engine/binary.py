"""What the engine can tell of one column of scores. Areas are NaN where undefined."""

import numpy as np

from fastroc._engine import areas
from fastroc._engine.buckets import KEY_FORMATS, Buckets, by_score, split_classes
from fastroc._engine.counts import Counts
from fastroc._inputs.samples import Samples
from fastroc._kernels import pairs, sweep


def roc_auc(samples: Samples) -> float:
    positive, scores, weights = samples[:3]
    rows = len(scores)
    if weights is not None:
        ranges = weighted_aucs(by_score(samples, weights))
        return ranges.item(2) if len(ranges) == 1 else areas.weighted_auc_of_ranges(*ranges.T[::-1])
    if rows <= 2 * pairs.CROWDED:
        keys, negatives = split_classes(positive, scores)
        twice_won = pairs.compare_all(keys, negatives, rows, 0, negatives)
        return areas.auc_of_pairs(twice_won, rows - negatives, negatives)
    dtype, flip = KEY_FORMATS[scores.dtype.char]
    twice_won, positives = pairs.count_sorted_pairs(scores.view(dtype), flip, positive)
    if twice_won >= 0:
        return areas.auc_of_pairs(twice_won, positives, rows - positives)
    buckets = by_score(samples)
    won = twice_pairs_won(buckets)
    if len(won) == 1:
        negatives = buckets.bounds.item(1)
        return areas.auc_of_pairs(won.item(), rows - negatives, negatives)
    return areas.auc_of_ranges(won, *buckets.sizes().T[::-1])


def average_precision(samples: Samples) -> float:
    buckets = by_score(samples, samples.weights)
    if len(buckets.bounds) == 3:
        first, second = precision_sums(buckets, None).tolist()[0]
        positives = len(samples.scores) - buckets.bounds.item(1)
    else:
        totals = class_totals(buckets)
        first, second = precision_sums(buckets, sums_before(totals)).sum(axis=0).tolist()
        positives = totals[:, 1].sum().item()
    if samples.weights is None:
        return areas.precision_of_digits(first, second, positives)
    return areas.precision_of_areas(first, second)


def threshold_counts(samples: Samples) -> Counts:
    buckets = by_score(samples, samples.weights)
    return _counts(samples, buckets, buckets.cargo, None)


def ranked_counts(samples: Samples) -> tuple[Counts, np.ndarray]:
    """The counts, and for each row the uint32 index of its score among their thresholds."""
    ranks = np.arange(len(samples.scores), dtype=np.uint32)
    buckets = by_score(samples, ranks)
    weights = None if samples.weights is None else samples.weights[buckets.cargo]
    return _counts(samples, buckets, weights, ranks), ranks


def twice_pairs_won(buckets: Buckets) -> np.ndarray:
    """Within each bucket."""
    keys, won = buckets.keys, np.empty(len(buckets.bounds) // 2, np.int64)
    buckets.in_stretches(
        lambda part, bounds, largest: pairs.count_pairs(
            keys, bounds, pairs.pair_workspace(keys, largest), won[part]
        )
    )
    return won


def weighted_aucs(buckets: Buckets) -> np.ndarray:
    """(negatives, positives, AUC) of each bucket, whose cargo is the weights."""
    keys, bounds, weights = buckets
    results = np.empty((len(bounds) // 2, 3))
    buckets.in_stretches(
        lambda part, bounds, largest: sweep.weighted_aucs(
            keys, bounds, largest, weights, results[part]
        )
    )
    return results


def class_totals(buckets: Buckets) -> np.ndarray:
    """(negatives, positives) of each bucket, whose cargo is the weights or None."""
    if (weights := buckets.cargo) is None:
        return buckets.sizes()
    totals = np.empty((len(buckets.bounds) // 2, 2))
    buckets.in_stretches(
        lambda part, bounds, _: sweep.sum_weights(weights, bounds, totals[part].reshape(-1))
    )
    return totals


def precision_sums(buckets: Buckets, before: np.ndarray | None) -> np.ndarray:
    """Each bucket's two terms of average precision. The cargo is the weights or None.

    `before` has the class totals above each bucket; without it each bucket stands alone.
    """
    keys, bounds, weights = buckets
    if before is None:
        before = np.zeros((len(bounds) // 2, 2), np.int64 if weights is None else np.float64)
    sums = np.empty(before.shape, before.dtype)
    buckets.in_stretches(
        lambda part, bounds, largest: sweep.precision_sums(
            keys, bounds, largest, weights, before[part], sums[part]
        )
    )
    return sums


def _counts(
    samples: Samples, buckets: Buckets, weights: np.ndarray | None, ranks: np.ndarray | None
) -> Counts:
    keys, bounds, cargo = buckets
    order, points = np.empty(len(keys), np.uint32), np.empty(len(bounds) // 2, np.int64)
    buckets.in_stretches(
        lambda part, bounds, largest: sweep.sort_buckets(keys, bounds, largest, order, points[part])
    )
    firsts = sums_before(points)
    size = firsts.item(-1) + points.item(-1)
    # With a spare place each, a curve and its end point can later be written over the counts.
    block = np.empty((2, size + 1), np.int64 if weights is None else np.float64)
    thresholds, tps, fps = np.empty(size, keys.dtype), block[0, :size], block[1, :size]
    flip, rows = KEY_FORMATS[samples.scores.dtype.char][1], None if ranks is None else cargo

    def fill(bounds: np.ndarray, first: int, fp: float, tp: float) -> None:
        counts = thresholds, tps, fps
        sweep.fill_counts(keys, bounds, weights, order, first, tp, fp, flip, counts, rows, ranks)

    if weights is None:
        before = sums_before(buckets.sizes())
        buckets.in_stretches(
            lambda part, bounds, _: fill(
                bounds, firsts.item(part.start), *before[part.start].tolist()
            )
        )
    else:  # One running sum rounds as scikit-learn's does, which decides what points curves drop.
        fill(bounds, 0, 0.0, 0.0)
    return Counts(thresholds.view(samples.scores.dtype), tps, fps, samples.bfloat16)


def sums_before(totals: np.ndarray) -> np.ndarray:
    """For each bucket, the sum over the earlier ones."""
    before = np.zeros(totals.shape, totals.dtype)
    if len(totals) > 1:
        totals[:-1].cumsum(axis=0, out=before[1:])
    return before
