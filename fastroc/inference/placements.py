"""The variance of AUCs on the same rows, and of their differences (DeLong and others, 1988).

With weights or clusters it comes from each row's influence on the AUC, summed within its cluster.
"""

import math
from typing import NamedTuple

import numpy as np

from fastroc._engine.buckets import SINGLE_BUCKET_ROWS
from fastroc._engine.counts import Counts, auc_of_pairs, roc_auc_of
from fastroc._engine.ordered import Ordered
from fastroc._inputs.samples import Samples
from fastroc._kernels.placements import add_influences, place_rows, squared_gaps
from fastroc._threads import ROWS_PER_THREAD, map_contiguous, map_parts, part_count, thread_count
from fastroc.inference.resampling import has_lone_unit
from fastroc.ranking.differences import variance_over_units


class Placements(NamedTuple):
    """DeLong's placement values of one model, doubled so that ties keep them whole."""

    of_rows: np.ndarray  # twice the rows of the other class above each row, a tied one counting 1
    twice_u: int


class Model(NamedTuple):
    """What the tests need of one model's scores."""

    auc: float
    counts: Counts | None  # None unless they were asked for
    placements: Placements | None  # of independent, unweighted rows
    influences: np.ndarray | None  # otherwise of each cluster or row; NaN if they are too few


class _Placer(Ordered):
    def placements(self) -> Placements:
        """With weights they are sums of weight, and `twice_u` means nothing."""
        bits, weights = self.bits, self._weights
        whole = np.uint32 if len(bits) < 2**31 else np.int64
        placed: np.ndarray = np.empty(len(bits), whole if weights is None else np.float64)

        def place(index: int) -> int:
            rows = slice(*self.edges[index : index + 2])
            own = bits[rows], self.positive[rows], None if weights is None else weights[rows]
            return place_rows(*own, self.sources[rows], *self.before[index], placed)

        return Placements(placed, sum(map_parts(place, range(len(self.edges) - 1))))


def place_models(
    columns: list[Samples], clusters: np.ndarray | None, keep_counts: bool = False
) -> list[Model]:
    """One sort for each. `clusters` numbers each row's cluster from 0, leaving no number out."""
    positive, weights = columns[0].positive, columns[0].weights
    rows = len(positive)
    if clusters is None and weights is not None:
        clusters = np.arange(rows, dtype=np.uint32)

    def place(samples: Samples) -> Model:
        ordered = _Placer(samples, numbered=True)
        placements, (positives, negatives) = ordered.placements(), ordered.before[-1]
        counts = ordered.counts() if keep_counts or weights is not None else None
        if counts is not None and counts.weighted:
            auc = roc_auc_of(counts)
        else:
            auc = auc_of_pairs(placements.twice_u, positives, negatives)
        kept = counts if keep_counts else None
        del ordered, counts
        if clusters is None:
            return Model(auc, kept, placements, None)
        totals = np.array([negatives, positives], np.float64)
        return Model(auc, kept, None, _influences(samples, placements, clusters, totals, auc))

    # A thread for each model beats sharing out each sort, unless that could use more than two.
    few_threads = rows > SINGLE_BUCKET_ROWS and min(part_count(rows), thread_count()) <= 2
    if few_threads and len(columns) == 2:
        return map_parts(place, columns)
    return list(map(place, columns))


def auc_difference(positive: np.ndarray, a: Model, b: Model) -> tuple[float, float]:
    """The AUC of `a` less that of `b`, and its standard error. Each is NaN where undefined."""
    if a.placements and b.placements:
        return _plain_difference(np.ascontiguousarray(positive), a.placements, b.placements)
    assert a.influences is not None
    return a.auc - b.auc, math.sqrt(variance_over_units(a.influences - b.influences))


def _influences(
    samples: Samples, placements: Placements, clusters: np.ndarray, totals: np.ndarray, auc: float
) -> np.ndarray:
    positive, weights = samples.positive, samples.weights
    if math.isnan(auc) or has_lone_unit(positive, clusters):
        return np.full(2, np.nan)
    sums = np.zeros(int(clusters.max()) + 1)
    map_contiguous(
        lambda _, labels, placed, own, codes: add_influences(
            labels, placed, own, codes, totals, auc, sums
        ),
        (positive, np.bool_),
        (placements.of_rows, np.float64),
        (np.broadcast_to(1.0, len(positive)) if weights is None else weights, np.float64),
        (clusters, np.uint32),
        in_order=True,
    )
    return sums


def _plain_difference(positive: np.ndarray, a: Placements, b: Placements) -> tuple[float, float]:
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
