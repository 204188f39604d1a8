"""The variance of a difference of two AUCs on the same rows (DeLong and others, 1988)."""

import math
from typing import NamedTuple

import numpy as np

from fastroc._engine.binary import ranked_counts, sums_before
from fastroc._engine.buckets import SINGLE_BUCKET_ROWS, by_score
from fastroc._engine.counts import Counts
from fastroc._inputs.samples import Samples
from fastroc._kernels.placements import place_ranked, sort_and_place, squared_gaps
from fastroc._threads import ROWS_PER_THREAD, map_parts, part_count, row_slices, thread_count


class Placements(NamedTuple):
    """One model's standing on unweighted rows."""

    of_rows: np.ndarray  # twice the rows of the other class above each row, a tied one counting 1
    twice_won: int


def placements_of_pair(both: list[Samples]) -> list[Placements]:
    rows = len(both[0].scores)
    # A thread for each model beats sharing out each sort, unless that could use more than two.
    if rows > SINGLE_BUCKET_ROWS and min(part_count(rows), thread_count()) <= 2:
        return map_parts(_placements, both)
    return [_placements(samples) for samples in both]


def _placements(samples: Samples) -> Placements:
    rows = np.arange(len(samples.scores), dtype=np.uint32)
    buckets = by_score(samples, rows)
    before, placed, sums = sums_before(buckets.sizes()), _room_for_placements(rows), []

    def place(part: slice, bounds: np.ndarray, largest: int) -> None:
        sums.append(
            sort_and_place(buckets.keys, bounds, largest, buckets.cargo, before[part], placed)
        )

    buckets.in_stretches(place)
    return Placements(placed, sum(sums))


def counts_and_placements(samples: Samples) -> tuple[Counts, Placements]:
    """Both from one sort."""
    counts, ranks = ranked_counts(samples)
    positive, placed = samples.positive, _room_for_placements(ranks)
    sums = map_parts(
        lambda part: place_ranked(
            positive[part], ranks[part], counts.tps, counts.fps, placed[part]
        ),
        row_slices(len(ranks)),
    )
    return counts, Placements(placed, sum(sums))


def _room_for_placements(spent: np.ndarray) -> np.ndarray:
    """A uint32 array that has served its purpose, unless twice the rows would overflow it."""
    return spent if len(spent) < 2**31 else np.empty(len(spent), np.int64)


def auc_difference(positive: np.ndarray, a: Placements, b: Placements) -> tuple[float, float]:
    """The AUC of `a` less that of `b`, and its standard error. Each is NaN where undefined."""
    positives = int(np.count_nonzero(positive))
    negatives = len(positive) - positives
    if not (positives and negatives):
        return math.nan, math.nan
    lead = a.twice_won - b.twice_won
    difference = lead / (2 * positives * negatives)
    if min(positives, negatives) < 2:
        return difference, math.nan
    # Differences row by row, as two variances less twice a covariance would cancel for close
    # models. The blocks are fixed, so that the sums do not depend on the number of threads.
    means = -lead / positives, lead / negatives
    sums = map_parts(
        lambda part: squared_gaps(positive[part], a.of_rows[part], b.of_rows[part], *means),
        [slice(row, row + ROWS_PER_THREAD) for row in range(0, len(positive), ROWS_PER_THREAD)],
    )
    over_positives, over_negatives = map(math.fsum, zip(*sums, strict=True))
    variance = over_positives / ((2 * negatives) ** 2 * positives * (positives - 1))
    variance += over_negatives / ((2 * positives) ** 2 * negatives * (negatives - 1))
    return difference, math.sqrt(variance)
