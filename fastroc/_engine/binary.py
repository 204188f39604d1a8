"""What the engine can tell of one column of scores. Areas are NaN where undefined."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fastroc._engine.buckets import BucketRange, Buckets, by_score
from fastroc._engine.counts import (
    ChunkedCounts,
    Counts,
    auc_of_pairs,
    auc_of_ranges,
    average_precision_of,
    precision_of_areas,
    precision_of_words,
    roc_auc_of,
    weighted_auc_of_ranges,
)
from fastroc._engine.ordered import Ordered, room_for_rows, sort_range
from fastroc._engine.shortcuts import auc_if_sorted, auc_of_few, quick_counts
from fastroc._inputs.samples import Samples
from fastroc._kernels import pairs, sweep
from fastroc._kernels.areas import precision_word_sums, weighted_precision_sums
from fastroc._kernels.precisions import precision_workspace, probe_precisions
from fastroc._kernels.shortcuts import ALL_PAIRS_ROWS
from fastroc._threads import part_count


def roc_auc(samples: Samples) -> float:
    positive, scores, weights, _, _, _ = samples
    rows = len(scores)
    if weights is None:
        if rows <= ALL_PAIRS_ROWS:
            return auc_of_few(positive, scores)
        if (area := auc_if_sorted(positive, scores)) is not None:
            return area
    if counts := quick_counts(samples):
        return roc_auc_of(counts)
    if weights is not None:
        ranges = weighted_aucs(by_score(samples, weights))
        return ranges.item(2) if len(ranges) == 1 else weighted_auc_of_ranges(*ranges.T[::-1])
    buckets = by_score(samples)
    won = twice_u_within(buckets)
    if len(won) == 1:
        negatives = buckets.bounds.item(1)
        return auc_of_pairs(won.item(), rows - negatives, negatives)
    return auc_of_ranges(won, *buckets.sizes().T[::-1])


def average_precision(samples: Samples) -> float:
    if counts := quick_counts(samples):
        return average_precision_of(counts)
    buckets = by_score(samples, samples.weights)
    if len(buckets.bounds) == 3:
        first, second = precision_sums(buckets, None).tolist()[0]
        positives = len(samples.scores) - buckets.bounds.item(1)
    else:
        totals = class_totals(buckets)
        first, second = precision_sums(buckets, totals).sum(axis=0).tolist()
        positives = totals[:, 1].sum().item()
    if samples.weights is None:
        return precision_of_words(first, second, positives)
    return precision_of_areas(first, second)


def threshold_counts(samples: Samples) -> Counts:
    return quick_counts(samples) or Ordered(samples).counts()


def chunked_counts(samples: Samples) -> ChunkedCounts:
    return (quick_counts(samples) or Ordered(samples)).in_chunks()


def ranked_counts(samples: Samples) -> tuple[Counts, np.ndarray]:
    """The counts, and for each row the uint32 index of its score among their thresholds."""
    ordered = Ordered(samples, numbered=True)
    return ordered.counts(), ordered.ranks()


def twice_u_within(buckets: Buckets) -> np.ndarray:
    """Twice the Mann-Whitney U of each bucket."""
    keys, pieces, rows = buckets.keys, buckets.pieces, buckets.bounds.item(-1)
    twice_u = np.zeros(len(buckets.bounds) // 2, np.int64)
    if len(twice_u) == 1:
        pairs.count_pairs(keys, pieces, 0, pairs.pair_workspace(keys, rows), twice_u)
        return twice_u

    def count(own: BucketRange) -> None:
        if own.is_tie:
            twice_u[own.first] = math.prod(np.diff(own.bounds).tolist())
        else:
            work = pairs.pair_workspace(keys, own.largest)
            pairs.count_pairs(keys, pieces, own.first, work, twice_u[own.first : own.end])

    # Nothing is kept of a bucket, so a range need not fit the cache.
    buckets.map_ranges(count, 2 * part_count(rows) - 1)
    return twice_u


def weighted_aucs(buckets: Buckets) -> np.ndarray:
    """(negatives, positives, AUC) of each bucket, whose payload is the weights."""
    results = np.zeros((len(buckets.bounds) // 2, 3))

    def measure(own: BucketRange) -> None:
        if own.is_tie:
            results[own.first] = *_range_weights(buckets, own), 0.5
        else:
            _sort_and_sweep(buckets, own, sweep.weighted_aucs, results)

    buckets.map_ranges(measure)
    return results


def class_totals(buckets: Buckets) -> np.ndarray:
    """(negatives, positives) of each bucket, whose payload is the weights or None."""
    if buckets.payload is None:
        return buckets.sizes()
    totals = np.zeros(len(buckets.bounds) - 1)

    def add_up(own: BucketRange) -> None:
        totals[2 * own.first : 2 * own.end] = _range_weights(buckets, own)

    buckets.map_ranges(add_up)
    return totals.reshape(-1, 2)


def precision_sums(buckets: Buckets, totals: np.ndarray | None) -> np.ndarray:
    """Each bucket's two terms of average precision. The payload is the weights or None.

    With their `class_totals` the buckets are one ranking; without, each stands alone.
    """
    keys, weighted = buckets.keys, buckets.payload is not None
    before: np.ndarray = np.zeros((len(buckets.bounds) // 2, 2), "f8" if weighted else "i8")
    sums = np.zeros(before.shape, before.dtype)
    if totals is not None:
        totals[:-1].cumsum(axis=0, out=before[1:])

    def add_up(own: BucketRange) -> None:
        if own.is_tie and totals is not None:
            fps, tps = (before[own.first] + totals[own.first])[:, None]
            of_curve: Any = weighted_precision_sums if weighted else precision_word_sums
            sums[own.first] = of_curve(tps, fps, before.item(own.first, 1))
            return
        if not weighted:
            work, rest = precision_workspace(keys, own.largest), slice(own.first, own.end)
            if probe_precisions(keys, buckets.pieces, own.first, work, before[rest], sums[rest]):
                return
        _sort_and_sweep(buckets, own, sweep.precision_sums, before, sums)

    buckets.map_ranges(add_up)
    return sums


def _range_weights(buckets: Buckets, own: BucketRange) -> np.ndarray:
    """The weight in each slot."""
    totals = np.empty(len(own.bounds) - 1)
    assert buckets.payload is not None
    sweep.sum_slots(buckets.payload, buckets.pieces, 2 * own.first, totals)
    return totals


def _sort_and_sweep(
    buckets: Buckets, own: BucketRange, kernel: Callable[..., None], *tables: np.ndarray
) -> None:
    """`kernel` gets the sorted rows, room for a bucket's counts, and its part of each table."""
    rows = room_for_rows(buckets, own.bounds.item(-1) - own.bounds.item(0))
    sort_range(buckets, own, rows)
    tps, fps = np.empty(own.largest, tables[0].dtype), np.empty(own.largest, tables[0].dtype)
    kernel(*rows, own.bounds, tps, fps, *[table[own.first : own.end] for table in tables])
