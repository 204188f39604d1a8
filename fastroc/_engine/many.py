"""Many areas at once: one for each group, column or pair of classes. NaN where undefined."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastroc._engine import binary, within
from fastroc._engine.buckets import Buckets, by_column
from fastroc._engine.counts import precision_of_words
from fastroc._inputs.columns import Columns
from fastroc._inputs.samples import Samples
from fastroc._threads import ROWS_PER_THREAD, map_parts, thread_count

# Columns read together: a cache line of a C-ordered float32 row.
_COLUMNS_PER_PART = 16
# A longer column is worth all the threads to itself.
_LONG_COLUMN = 1 << 20
# On a shorter one the time is mostly Python, and threads would only queue for the GIL.
_SHORT_COLUMN = 1 << 13


class Areas(NamedTuple):
    area: np.ndarray
    positives: np.ndarray
    negatives: np.ndarray


def bucket_aucs(buckets: Buckets) -> Areas:
    if buckets.payload is not None:
        negatives, positives, aucs = within.weighted_aucs(buckets).T.copy()
        return Areas(aucs, positives, negatives)
    negatives, positives = buckets.sizes().T
    with np.errstate(invalid="ignore"):
        aucs = within.twice_u_of_each(buckets) / (2 * positives * negatives)
    return Areas(aucs, positives, negatives)


def bucket_average_precisions(buckets: Buckets) -> Areas:
    negatives, positives = within.class_totals(buckets).T
    first, second = within.precision_sums(buckets, None).T
    with np.errstate(invalid="ignore"):
        if buckets.payload is None:
            return Areas(precision_of_words(first, second, positives), positives, negatives)
        return Areas(first / (first + second), positives, negatives)


def column_aucs(columns: Columns) -> Areas:
    return _each_column(columns, bucket_aucs, binary.roc_auc)


def column_average_precisions(columns: Columns) -> Areas:
    return _each_column(columns, bucket_average_precisions, binary.average_precision)


def column_by_column(columns: Columns, measure: Callable[[Samples], float]) -> Areas:
    def run(index: int) -> tuple[float, float, float]:
        samples = columns.column(index)
        positive, weights = samples.positive, samples.weights
        if weights is None:
            positives = int(np.count_nonzero(positive))
            return measure(samples), positives, len(positive) - positives
        negative_weight, positive_weight = np.bincount(positive, weights, 2)
        return measure(samples), positive_weight, negative_weight

    return Areas(*map(np.array, zip(*map(run, range(columns.scores.shape[1])), strict=True)))


def each_of(columns: list[Samples], measure: Callable[[Samples], float]) -> np.ndarray:
    """For columns of one length that lie in arrays of their own."""
    threaded = _SHORT_COLUMN <= len(columns[0].scores) < _LONG_COLUMN
    return np.array(map_parts(measure, columns) if threaded else list(map(measure, columns)))


def one_vs_one_aucs(columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    """`aucs[a, b]` of class a against class b by a's scores, and the rows of each class.

    Classes without rows are left out. One sort of a column serves all its pairs.
    """
    classes = columns.labels[:, 0].astype(np.intp)
    sizes = np.bincount(classes)
    present = np.flatnonzero(sizes).tolist()

    def twice_u(index: int) -> np.ndarray:
        counts, ranks = binary.ranked_counts(columns.column(index))
        beaten_by = counts.tps + np.append(0, counts.tps[:-1])
        return np.bincount(classes, beaten_by[ranks])[present]

    threaded = columns.scores.size >= ROWS_PER_THREAD and len(classes) < _LONG_COLUMN
    won = map_parts(twice_u, present) if threaded else list(map(twice_u, present))
    sizes = sizes[present]
    return np.array(won) / (2.0 * sizes[:, None] * sizes), sizes


def _each_column(
    columns: Columns, of_buckets: Callable[[Buckets], Areas], of_one: Callable[[Samples], float]
) -> Areas:
    rows, count = columns.scores.shape
    if rows * count <= ROWS_PER_THREAD:
        return of_buckets(by_column(columns, slice(None)))
    if rows >= _LONG_COLUMN:
        return column_by_column(columns, of_one)
    width = max(min(_COLUMNS_PER_PART, count // (2 * thread_count())), -(-ROWS_PER_THREAD // rows))
    parts = [slice(start, start + width) for start in range(0, count, width)]
    areas = map_parts(lambda part: of_buckets(by_column(columns, part)), parts)
    return Areas(*map(np.concatenate, zip(*areas, strict=True)))
