"""The variance of a difference of two AUCs on the same rows (DeLong and others, 1988)."""

import math
from typing import NamedTuple

import numpy as np

from fastroc._engine.buckets import SINGLE_BUCKET_ROWS
from fastroc._engine.counts import Counts
from fastroc._engine.ordered import Ordered
from fastroc._inputs.samples import Samples
from fastroc._kernels.placements import place_rows, squared_gaps
from fastroc._threads import ROWS_PER_THREAD, map_parts, part_count, thread_count


class Placements(NamedTuple):
    """DeLong's placement values of one model, doubled so that ties keep them whole."""

    of_rows: np.ndarray  # twice the rows of the other class above each row, a tied one counting 1
    twice_u: int


def placements_of_pair(both: list[Samples]) -> list[Placements]:
    def place(samples: Samples) -> Placements:
        return _placements(Ordered(samples, numbered=True))

    rows = len(both[0].scores)
    # A thread for each model beats sharing out each sort, unless that could use more than two.
    if rows > SINGLE_BUCKET_ROWS and min(part_count(rows), thread_count()) <= 2:
        return map_parts(place, both)
    return list(map(place, both))


def counts_and_placements(samples: Samples) -> tuple[Counts, Placements]:
    """Both from one sort."""
    ordered = Ordered(samples, numbered=True)
    return ordered.counts(), _placements(ordered)


def auc_difference(positive: np.ndarray, a: Placements, b: Placements) -> tuple[float, float]:
    """The AUC of `a` less that of `b`, and its standard error. Each is NaN where undefined."""
    positive = np.ascontiguousarray(positive)
    positives = int(np.count_nonzero(positive))
    negatives = len(positive) - positives
    if not (positives and negatives):
        return math.nan, math.nan
    lead = a.twice_u - b.twice_u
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


def _placements(ordered: Ordered) -> Placements:
    bits, positive, sources = ordered.bits, ordered.positive, ordered.sources
    placed: np.ndarray = np.empty(len(bits), np.uint32 if len(bits) < 2**31 else np.int64)

    def place(index: int) -> int:
        rows = slice(*ordered.edges[index : index + 2])
        return place_rows(bits[rows], positive[rows], sources[rows], *ordered.before[index], placed)

    return Placements(placed, sum(map_parts(place, range(len(ordered.edges) - 1))))
