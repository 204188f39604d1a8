"""What the engine can tell of one column of scores. Areas are NaN where undefined."""

from collections.abc import Callable

import numpy as np

from fastroc._engine import areas
from fastroc._engine.buckets import SINGLE_BUCKET_ROWS, Buckets, Stretch, by_score
from fastroc._engine.counts import Counts, Stretches
from fastroc._engine.ordered import Ordered, room_for_rows, sort_stretch
from fastroc._engine.shortcuts import FEW_ROWS, auc_if_sorted, auc_of_few, quick_counts
from fastroc._inputs.samples import Samples
from fastroc._kernels import pairs, sweep
from fastroc._kernels.precisions import probe_precisions
from fastroc._threads import map_parts, part_count


def roc_auc(samples: Samples) -> float:
    positive, scores, weights, _, _, _ = samples
    rows = len(scores)
    if weights is None:
        if rows <= FEW_ROWS:
            return auc_of_few(positive, scores)
        if (area := auc_if_sorted(positive, scores)) is not None:
            return area
    if counts := quick_counts(samples):
        return areas.roc_auc_of(counts)
    if weights is not None:
        ranges = weighted_aucs(by_score(samples, weights))
        return ranges.item(2) if len(ranges) == 1 else areas.weighted_auc_of_ranges(*ranges.T[::-1])
    buckets = by_score(samples)
    won = twice_pairs_won(buckets)
    if len(won) == 1:
        negatives = buckets.bounds.item(1)
        return areas.auc_of_pairs(won.item(), rows - negatives, negatives)
    return areas.auc_of_ranges(won, *buckets.sizes().T[::-1])


def average_precision(samples: Samples) -> float:
    if counts := quick_counts(samples):
        return areas.average_precision_of(counts)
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
    return quick_counts(samples) or Ordered(samples).counts()


def count_stretches(samples: Samples) -> Stretches:
    return (quick_counts(samples) or Ordered(samples)).stretches()


def ranked_counts(samples: Samples) -> tuple[Counts, np.ndarray]:
    """The counts, and for each row the uint32 index of its score among their thresholds."""
    ordered = Ordered(samples, numbered=True)
    return ordered.counts(), ordered.ranks()


def twice_pairs_won(buckets: Buckets) -> np.ndarray:
    """Within each bucket."""
    keys, _, pieces, bounds, _ = buckets
    won, rows = np.empty(len(bounds) // 2, np.int64), bounds.item(-1)
    if rows <= SINGLE_BUCKET_ROWS:
        pairs.count_pairs(
            keys, pieces, np.zeros(1, np.int64), 1, pairs.pair_workspace(keys, rows), won
        )
        return won
    largest, parts = int((bounds[2::2] - bounds[:-1:2]).max()), part_count(rows)
    tickets, share = np.zeros(1, np.int64), len(won) // (16 * parts) + 1

    def count(_: int) -> None:
        if tickets.item() * share < len(won):
            pairs.count_pairs(
                keys, pieces, tickets, share, pairs.pair_workspace(keys, largest), won
            )

    map_parts(count, range(parts))
    return won


def weighted_aucs(buckets: Buckets) -> np.ndarray:
    """(negatives, positives, AUC) of each bucket, whose cargo is the weights."""
    results = np.empty((len(buckets.bounds) // 2, 3))
    buckets.in_stretches(
        lambda stretch: _sort_and_sweep(buckets, stretch, sweep.weighted_aucs, results)
    )
    return results


def class_totals(buckets: Buckets) -> np.ndarray:
    """(negatives, positives) of each bucket, whose cargo is the weights or None."""
    if (weights := buckets.cargo) is None:
        return buckets.sizes()
    totals = np.empty(len(buckets.bounds) - 1)
    buckets.in_stretches(
        lambda own: sweep.sum_slots(
            weights, buckets.pieces, 2 * own.first, totals[2 * own.first : 2 * own.end]
        )
    )
    return totals.reshape(-1, 2)


def precision_sums(buckets: Buckets, before: np.ndarray | None) -> np.ndarray:
    """Each bucket's two terms of average precision. The cargo is the weights or None.

    `before` has the class totals above each bucket; without it each bucket stands alone.
    """
    if before is None:
        dtype = np.int64 if buckets.cargo is None else np.float64
        before = np.zeros((len(buckets.bounds) // 2, 2), dtype)
    sums = np.empty(before.shape, before.dtype)
    keys, _, pieces, _, weights = buckets

    def add_up(stretch: Stretch) -> None:
        first, end, _, largest = stretch
        if weights is None:
            workspace = pairs.pair_workspace(keys, largest)
            if probe_precisions(keys, pieces, first, workspace, before[first:end], sums[first:end]):
                return
        _sort_and_sweep(buckets, stretch, sweep.precision_sums, before, sums)

    buckets.in_stretches(add_up)
    return sums


def _sort_and_sweep(
    buckets: Buckets, stretch: Stretch, kernel: Callable[..., None], *tables: np.ndarray
) -> None:
    """`kernel` gets the sorted rows, and the stretch's part of each table."""
    first, end, bounds, largest = stretch
    rows = room_for_rows(buckets, bounds.item(-1) - bounds.item(0))
    sort_stretch(buckets, stretch, rows)
    kernel(*rows, bounds, largest, *[table[first:end] for table in tables])


def sums_before(totals: np.ndarray) -> np.ndarray:
    """For each bucket, the sum over the earlier ones."""
    before = np.zeros(totals.shape, totals.dtype)
    if len(totals) > 1:
        totals[:-1].cumsum(axis=0, out=before[1:])
    return before
