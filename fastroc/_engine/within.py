"""The sums within each bucket, from which its area and that of all buckets follow."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fastroc._engine.buckets import BucketRange, Buckets
from fastroc._engine.ordered import room_for_rows, sort_range
from fastroc._kernels import pairs, sweep
from fastroc._kernels.areas import precision_word_sums, weighted_precision_sums
from fastroc._kernels.precisions import precision_workspace, probe_precisions
from fastroc._kernels.weighted_pairs import MUST_SORT, weigh_pairs, weight_workspace


def twice_u_of_each(buckets: Buckets) -> np.ndarray:
    """Twice the Mann-Whitney U of each bucket."""
    keys, pieces, rows = buckets.keys, buckets.pieces, buckets.bounds.item(-1)
    twice_u = np.zeros(buckets.size, np.int64)
    if buckets.is_single:
        pairs.count_pairs(keys, pieces, 0, *pairs.pair_workspace(keys, rows), twice_u)
        return twice_u

    def count(own: BucketRange) -> None:
        if own.is_tie:
            twice_u[own.first] = math.prod(np.diff(own.bounds).tolist())
        else:
            work = pairs.pair_workspace(keys, own.largest)
            pairs.count_pairs(keys, pieces, own.first, *work, twice_u[own.first : own.end])

    # Nothing is kept of a bucket, so a range need not fit the cache.
    buckets.map_ranges(count, range_rows=None)
    return twice_u


def weighted_aucs(buckets: Buckets) -> np.ndarray:
    """(negatives, positives, AUC) of each bucket, whose payload is the weights."""
    keys, weights, results = buckets.keys, buckets.payload, np.zeros((buckets.size, 3))
    assert weights is not None

    def measure(own: BucketRange) -> None:
        found = results[own.first : own.end]
        if own.is_tie:
            found[0] = *_range_weights(buckets, own), 0.5
            return
        work = weight_workspace(keys, weights, own.largest)
        weigh_pairs(keys, weights, buckets.pieces, own.first, own.bounds, *work, found)

    def sort_the_rest(own: BucketRange) -> None:
        found = results[own.first : own.end]
        # Only these are replaced. A result must not depend on its range, and so on the threads.
        if np.count_nonzero(left := found[:, 2] == MUST_SORT):
            swept = np.empty_like(found)
            _sort_and_sweep(buckets, own, sweep.weighted_aucs, swept)
            found[left] = swept[left]

    buckets.map_ranges(measure, range_rows=None)
    if np.count_nonzero(results[:, 2] == MUST_SORT):
        buckets.map_ranges(sort_the_rest)
    return results


def class_totals(buckets: Buckets) -> np.ndarray:
    """(negatives, positives) of each bucket, whose payload is the weights or None."""
    if buckets.payload is None:
        return buckets.sizes()
    totals = np.zeros(2 * buckets.size)

    def add_up(own: BucketRange) -> None:
        totals[2 * own.first : 2 * own.end] = _range_weights(buckets, own)

    buckets.map_ranges(add_up)
    return totals.reshape(-1, 2)


def precision_sums(buckets: Buckets, totals: np.ndarray | None) -> np.ndarray:
    """Each bucket's two terms of average precision. The payload is the weights or None.

    With their `class_totals` the buckets are one ranking; without, each stands alone.
    """
    keys, weighted = buckets.keys, buckets.payload is not None
    before: np.ndarray = np.zeros((buckets.size, 2), "f8" if weighted else "i8")
    sums = np.zeros(before.shape, before.dtype)
    if totals is not None:
        totals[:-1].cumsum(axis=0, out=before[1:])

    def add_up(own: BucketRange) -> None:
        if own.is_tie and totals is not None:
            fps, tps = (before[own.first] + totals[own.first])[:, None]
            of_curve: Any = weighted_precision_sums if weighted else precision_word_sums
            sums[own.first] = of_curve(tps, fps, before.item(own.first, 1))
            return
        rest = slice(own.first, own.end)
        if not weighted:
            work = precision_workspace(keys, own.largest)
            if probe_precisions(keys, buckets.pieces, own.first, work, before[rest], sums[rest]):
                return
        _sort_and_sweep(buckets, own, sweep.precision_sums, before[rest], sums[rest])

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
    """`kernel` gets the sorted rows, room for a bucket's counts, and the tables."""
    rows = room_for_rows(buckets, own.bounds.item(-1) - own.bounds.item(0))
    sort_range(buckets, own, rows)
    tps, fps = np.empty(own.largest, tables[0].dtype), np.empty(own.largest, tables[0].dtype)
    kernel(*rows, own.bounds, tps, fps, *tables)
