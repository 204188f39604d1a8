"""Predicted labels, counted against the true ones.

Counts are int64, or float64 with weights. Weights are summed in row order on one thread.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastroc._inputs.predictions import Predictions, encode_together
from fastroc._kernels.tallies import tally_cells, tally_classes, tally_ones
from fastroc._threads import map_parts, row_slices

# A look at this many rows spares most other labels a pass that expects 0 and 1.
_FIRST_LOOK = 256
# Up to here a confusion matrix stays in cache, and takes one addition a row.
_MATRIX_CLASSES = 64


class Table(NamedTuple):
    """Each class against the rest: arrays with a place for each class, or numbers for one."""

    tp: Any
    fp: Any
    tn: Any
    fn: Any


def zero_one_table(predictions: Predictions) -> Table | None:
    """The numbers of class 1 in one pass, if rows have no weights and all labels are 0 or 1."""
    true, pred, weights, multilabel = predictions
    if weights is not None or multilabel or not (_is_plain(true) and _is_plain(pred)):
        return None
    rows = len(true)
    if rows > 16 * _FIRST_LOOK and not tally_ones(true[:_FIRST_LOOK], pred[:_FIRST_LOOK])[-1]:
        return None
    parts = map_parts(lambda part: tally_ones(true[part], pred[part]), row_slices(rows))
    true_ones, pred_ones, tp, valid_parts = map(sum, zip(*parts, strict=True))
    if valid_parts < len(parts):
        return None
    return Table(tp, pred_ones - tp, rows - true_ones - pred_ones + tp, true_ones - tp)


def zero_one_classes(table: Table) -> list[int]:
    errors = table.fp + table.fn
    return [label for label, hits in enumerate((table.tn, table.tp)) if hits + errors]


def class_table(predictions: Predictions) -> tuple[list[Any], Table]:
    """The sorted classes and their counts, with one last place for a class that no row has."""
    if ones := zero_one_table(predictions):
        tp, fp, tn, fn = ones
        classes = zero_one_classes(ones)
        both, absent = ((tn, fn, tp, fp), ones), (0, 0, sum(ones), 0)
        return classes, Table(*np.array([*(both[label] for label in classes), absent]).T)
    classes, true, pred = encode_together(predictions)
    size, weights = len(classes) + 1, predictions.weights
    if size <= _MATRIX_CLASSES:
        errors = confusion_cells(true, pred, weights, size)
        tp = errors.diagonal().copy()
        np.fill_diagonal(errors, 0)
        fp, fn = errors.sum(axis=0), errors.sum(axis=1)
    else:
        fn, tp, fp = _tally(tally_classes, true, pred, weights, (size, 3)).T
    # Both are the true negatives. That of the smaller numbers has the smaller rounding error.
    negatives, rejected = _sum_of_others(tp + fn), _sum_of_others(tp + fp)
    tn = np.where(negatives < rejected, negatives - fp, rejected - fn)
    return classes, Table(tp, fp, np.maximum(tn, 0), fn)


def confusion_cells(
    true: np.ndarray, pred: np.ndarray, weights: np.ndarray | None, size: int
) -> np.ndarray:
    """The confusion matrix of codes below `size`. Integer weights give integer cells."""
    return _tally(tally_cells, true, pred, weights, (size, size))


def indicator_table(true: Any, pred: Any, weights: np.ndarray | None, axis: int) -> Table:
    """Bool matrices, dense or sparse, summed along `axis`. Weights go with axis 0."""
    hits = true & pred if isinstance(true, np.ndarray) else true.multiply(pred)
    tp, fp, fn = (_sums(marks, weights, axis) for marks in (hits, pred > true, true > pred))
    if weights is None:
        return Table(tp, fp, true.shape[axis] - tp - fp - fn, fn)
    if isinstance(true, np.ndarray):
        return Table(tp, fp, _sums(~(true | pred), weights, axis), fn)
    # Summed in the order of a column's own sum, so that a full column leaves exactly nothing.
    negatives = weights.cumsum(dtype=np.float64)[-1] - _sums(true, weights, axis)
    return Table(tp, fp, np.maximum(negatives - fp, 0), fn)


def equal_rows(true: Any, pred: Any) -> np.ndarray:
    return _sums(true != pred, None, axis=1) == 0


def _is_plain(column: Any) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.char in "?bBhHiIlLqQfd"


def _tally(
    fill: Callable[..., None],
    true: np.ndarray,
    pred: np.ndarray,
    weights: np.ndarray | None,
    shape: tuple[int, int],
) -> np.ndarray:
    def tally(part: slice) -> np.ndarray:
        whole = weights is None or weights.dtype.kind == "i"
        counts = np.zeros(shape, np.int64 if whole else np.float64)
        fill(true[part], pred[part], weights, counts)
        return counts

    if weights is None:
        parts = row_slices(len(true))
        if len(parts) > 1 and 8 * len(parts) * shape[0] * shape[1] < len(true):
            return np.sum(map_parts(tally, parts), axis=0)
    return tally(slice(None))


def _sum_of_others(values: np.ndarray) -> np.ndarray:
    """For each place, the sum of the rest. Taking it from the total could cancel every digit."""
    others = np.zeros_like(values)
    others[1:] = values[:-1].cumsum()
    others[:-1] += values[:0:-1].cumsum()[::-1]
    return others


def _sums(marks: Any, weights: np.ndarray | None, axis: int) -> np.ndarray:
    if weights is None:
        return np.asarray(marks.sum(axis=axis, dtype=np.int64)).reshape(-1)
    weights = weights.astype(np.float64, copy=False)
    if isinstance(marks, np.ndarray):
        return np.einsum("i,ij->j", weights, marks)  # Unlike @, this copies nothing to floats.
    return marks.T @ weights
