"""Predicted labels, counted against the true ones.

Counts are int64, or float64 with weights. Weights are summed in row order on one thread.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastroc._inputs.arrays import KERNEL_DTYPES
from fastroc._inputs.classes import places_among
from fastroc._inputs.factorize import extremes, look_up
from fastroc._kernels.confusion import count_cells, count_classes, count_ones
from fastroc._threads import map_contiguous, map_parts, row_slices
from fastroc._types import ArrayLike
from fastroc.labels.checks import (
    Predictions,
    check_indicators,
    check_labels,
    check_some_are_true,
    encode_together,
    places_of_labels,
)

# Checking this many rows first spares labels other than 0 and 1 a wasted pass over all rows.
_PROBE_ROWS = 256
# Counts for this many ids cost little, even if most are unused.
_FEW_IDS = 256
# The type in which `count_ones` reads each type of label. No other value becomes 0 or 1.
_ZERO_ONE_DTYPES = {
    own: np.dtype({"b": "B", "h": "i", "H": "i", "I": "i", "L": "q", "Q": "q"}.get(own.char, own))
    for own in KERNEL_DTYPES
}


class ConfusionCounts(NamedTuple):
    """Each class against the rest: arrays with an element for each class, or numbers for one."""

    tp: Any
    fp: Any
    tn: Any
    fn: Any


def zero_one_counts(predictions: Predictions) -> ConfusionCounts | None:
    """The counts of class 1 in one pass, if rows have no weights and all labels are 0 or 1."""
    true, pred, weights, multilabel = predictions
    if weights is not None or multilabel or not (_is_plain(true) and _is_plain(pred)):
        return None
    rows = len(true)
    if rows > 16 * _PROBE_ROWS:
        *_, valid = _count_ones(true[:_PROBE_ROWS], pred[:_PROBE_ROWS])[0]
        if not valid:
            return None
    parts = _count_ones(true, pred)
    true_ones, pred_ones, tp, valid_parts = map(sum, zip(*parts, strict=True))
    if valid_parts < len(parts):
        return None
    return ConfusionCounts(tp, pred_ones - tp, rows - true_ones - pred_ones + tp, true_ones - tp)


def class_counts(predictions: Predictions) -> tuple[np.ndarray, ConfusionCounts]:
    """The sorted classes of both columns, and their counts."""
    if ones := zero_one_counts(predictions):
        tp, fp, tn, fn = ones
        classes, counts = np.arange(2), np.array([[fp, tn, fn], [fn, tp, fp]])
    else:
        true, pred, weights, _ = predictions
        if ids := _id_count(predictions):
            classes = np.arange(ids)
        else:
            classes, true, pred = encode_together(predictions)
        counts = _count(count_classes, true, pred, weights, (len(classes), 3))
    fn, tp, fp = counts.T
    if (ones or ids) and not (occurs := (fn + tp + fp) > 0).all():
        classes, fn, tp, fp = classes[occurs], fn[occurs], tp[occurs], fp[occurs]
    return classes, ConfusionCounts(tp, fp, _true_negatives(tp, fp, fn), fn)


def with_absent_class(counts: ConfusionCounts) -> ConfusionCounts:
    """One more element, for a label that no row has."""
    absent = (0, 0, (counts.tp + counts.fn).sum(), 0)
    return ConfusionCounts(*map(np.append, counts, absent, strict=True))


def of_labels(
    classes: np.ndarray, counts: ConfusionCounts, labels: ArrayLike | None
) -> ConfusionCounts:
    """The counts of `labels`, or of all classes, in the dtype that scikit-learn gives them."""
    if not counts.tp.any():  # That is float64 when no row is right.
        counts = ConfusionCounts(*(each.astype(np.float64) for each in counts))
    if labels is None:
        return counts
    places = places_of_labels(classes.tolist(), check_labels(labels))
    return ConfusionCounts(*(each[places] for each in with_absent_class(counts)))


def count_matrix(predictions: Predictions, labels: list[Any] | None) -> np.ndarray:
    """The confusion matrix of `labels`, or of all classes. Integer weights give integer cells."""
    true, pred, weights, _ = predictions
    if labels is None:
        ones = zero_one_counts(predictions)
        if ones and (ones.fp or ones.fn or (ones.tp and ones.tn)):  # Both classes occur.
            return np.array([[ones.tn, ones.fp], [ones.fn, ones.tp]])
        if weights is None and 0 < (ids := _id_count(predictions)) <= _FEW_IDS:
            matrix = _count(count_cells, true, pred, weights, (ids, ids))
            occurs = matrix.any(axis=0) | matrix.any(axis=1)
            return matrix if occurs.all() else matrix[np.ix_(occurs, occurs)]
    classes, true, pred = encode_together(predictions)
    if labels is None or labels == classes.tolist():
        return _count(count_cells, true, pred, weights, (len(classes), len(classes)))
    # Rows of other classes fall in one more row and column, which are then cut off.
    places, size = places_among(labels, classes.tolist()), len(labels) + 1
    true, pred = look_up(places, true), look_up(places, pred)
    check_some_are_true(labels, true)
    return _count(count_cells, true, pred, weights, (size, size))[:-1, :-1].copy()


def indicator_counts(
    true: Any, pred: Any, weights: np.ndarray | None, axis: int
) -> ConfusionCounts:
    """Bool matrices, dense or sparse, summed along `axis`. Weights go with axis 0."""
    hits = in_both(true, pred)
    tp, fp, fn = (_sums(marks, weights, axis) for marks in (hits, pred > true, true > pred))
    if weights is None:
        return ConfusionCounts(tp, fp, true.shape[axis] - tp - fp - fn, fn)
    if isinstance(true, np.ndarray):
        return ConfusionCounts(tp, fp, _sums(~(true | pred), weights, axis), fn)
    # Summed in the order of a column's own sum, so that a full column leaves exactly nothing.
    negatives = weights.cumsum(dtype=np.float64)[-1] - _sums(true, weights, axis)
    return ConfusionCounts(tp, fp, np.maximum(negatives - fp, 0), fn)


def in_both(true: Any, pred: Any) -> Any:
    """The cells that two bool matrices, dense or sparse, both mark."""
    return true & pred if isinstance(true, np.ndarray) else true.multiply(pred)


def right_and_wrong(predictions: Predictions) -> tuple[Any, Any]:
    """The weight of the rows whose every label is right, and of the rest."""
    true, pred, weights, multilabel = predictions
    if multilabel:
        true, pred = check_indicators(predictions, keep_values=True)
        totals = np.bincount(_sums(true != pred, None, axis=1) > 0, weights, 2)
        return totals[0], totals[1]
    if weights is None and _are_whole(true, pred):  # Integers need no checks or factorizing.
        parts = row_slices(len(true))
        right = sum(map_parts(lambda part: np.count_nonzero(true[part] == pred[part]), parts))
        return right, len(true) - right
    _, counts = class_counts(predictions)
    return counts.tp.sum(), counts.fn.sum()


def _count_ones(true: np.ndarray, pred: np.ndarray) -> list[tuple[int, int, int, bool]]:
    if pred.dtype.kind == "b":
        of_true, of_pred = _ZERO_ONE_DTYPES[true.dtype], pred.dtype
    else:
        of_true = of_pred = _ZERO_ONE_DTYPES[np.promote_types(true.dtype, pred.dtype)]
    return map_contiguous(lambda _, *own: count_ones(*own), (true, of_true), (pred, of_pred))


def _are_whole(*columns: Any) -> bool:
    return all(_is_plain(column) and column.dtype.kind in "iu" for column in columns)


def _is_plain(column: Any) -> bool:
    return isinstance(column, np.ndarray) and column.dtype in KERNEL_DTYPES


def _id_count(predictions: Predictions) -> int:
    """How many ids there are, if labels are small ones that can index the counts. Otherwise 0."""
    true, pred, weights, _ = predictions
    if not _are_whole(true, pred):
        return 0
    if weights is not None and not weights.min():  # The counts would miss a weightless class.
        return 0
    bounds = (*extremes(true), *extremes(pred))
    return max(bounds) + 1 if min(bounds) >= 0 and max(bounds) < len(true) + _FEW_IDS else 0


def _count(
    fill: Callable[..., None],
    true: np.ndarray,
    pred: np.ndarray,
    weights: np.ndarray | None,
    shape: tuple[int, int],
) -> np.ndarray:
    dtype = np.int64 if weights is None or weights.dtype.kind == "i" else np.float64

    def count(part: slice) -> np.ndarray:
        counts = np.zeros(shape, dtype)
        columns: list[tuple[np.ndarray, type]] = [(true[part], np.int64), (pred[part], np.int64)]
        if weights is None:
            map_contiguous(lambda _, *own: fill(*own, None, counts), *columns, in_order=True)
        else:
            columns.append((weights[part], dtype))
            map_contiguous(lambda _, *own: fill(*own, counts), *columns, in_order=True)
        return counts

    if weights is None:
        parts = row_slices(len(true))
        if len(parts) > 1 and 8 * len(parts) * shape[0] * shape[1] < len(true):
            return np.sum(map_parts(count, parts), axis=0)
    return count(slice(None))


def _true_negatives(tp: np.ndarray, fp: np.ndarray, fn: np.ndarray) -> np.ndarray:
    actual = tp + fn
    if tp.dtype.kind == "i":
        return actual.sum() - actual - fp
    # Of two ways to the same number, that through the smaller sums has the smaller rounding error.
    negatives, rejected = _sum_of_others(actual), _sum_of_others(tp + fp)
    return np.maximum(np.where(negatives < rejected, negatives - fp, rejected - fn), 0)


def _sum_of_others(values: np.ndarray) -> np.ndarray:
    """For each place, the sum of the rest. Taking it from the total could cancel every digit."""
    others = np.zeros_like(values)
    others[1:] = values[:-1].cumsum()
    others[:-1] += values[:0:-1].cumsum()[::-1]
    return others


def _sums(marks: Any, weights: np.ndarray | None, axis: int) -> np.ndarray:
    if weights is None:
        narrow = np.min_scalar_type(marks.shape[axis])  # Narrow sums take fewer instructions.
        return np.asarray(marks.sum(axis=axis, dtype=narrow), np.int64).reshape(-1)
    weights = weights.astype(np.float64, copy=False)
    if isinstance(marks, np.ndarray):
        return np.einsum("i,ij->j", weights, marks)  # Unlike @, this copies nothing to floats.
    return marks.T @ weights
