"""How far predicted labels agree with the true ones, over all classes at once."""

import math
from typing import Any

import numpy as np

from fastroc._engine import tallies
from fastroc._engine.tallies import Table
from fastroc._inputs import predictions as inputs
from fastroc._inputs.arrays import as_array
from fastroc._inputs.numbering import look_up
from fastroc._inputs.options import check_choice, check_flag
from fastroc._warnings import warn
from fastroc.results import rates

_NORMALIZING_AXIS = {"true": 1, "pred": 0, "all": None}


def confusion_matrix(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    sample_weight: Any = None,
    normalize: str | None = None,
) -> np.ndarray:
    """The rows of each true class (down) that were given each predicted class (across).

    Labels have shape (n,). `labels` picks and orders the classes; by default all, sorted.
    `normalize` makes each row ("true"), each column ("pred") or the whole ("all") sum to 1.

    >>> confusion_matrix([0, 0, 1, 1], [0, 1, 1, 1])
    array([[1, 1],
           [0, 2]])
    """
    check_choice("normalize", normalize, (*_NORMALIZING_AXIS, None))
    if sample_weight is not None:
        sample_weight = as_array(sample_weight, "sample_weight")
    predictions = inputs.check_predictions(y_true, y_pred, sample_weight, allow_multilabel=False)
    if sample_weight is None or sample_weight.dtype.kind not in "biu":
        cells = _cells(predictions, labels)
    else:
        whole = sample_weight.reshape(-1).astype(np.int64, copy=False)
        cells = _cells(predictions._replace(weights=whole), labels)
        if sample_weight.sum(dtype=np.float64) > 2**62:
            inputs.check_no_overflow(cells, _cells(predictions, labels))
    if len(cells) == 1:
        warn("A single label was found. Pass labels to get a row for every class.", UserWarning)
    if normalize is None:
        return cells
    totals = cells.sum(axis=_NORMALIZING_AXIS[normalize], dtype=np.float64, keepdims=True)
    return cells / np.where(totals, totals, 1)


def accuracy_score(
    y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None
) -> float:
    """The share of rows that are right, or with `normalize=False` their number or weight.

    Labels have shape (n,). A row of an indicator matrix, (n, classes), must be right throughout.

    >>> accuracy_score([0, 1, 2, 2], [0, 1, 2, 1])
    0.75
    """
    check_flag("normalize", normalize)
    predictions = inputs.check_predictions(y_true, y_pred, sample_weight)
    if predictions.multilabel:
        equal = tallies.equal_rows(*inputs.check_indicators(predictions, keep_values=True))
        wrong, right = np.bincount(equal, predictions.weights, 2)
    else:
        _, table = tallies.class_table(predictions)
        wrong, right = table.fn.sum(), table.tp.sum()
    return float(right / (right + wrong) if normalize else right)


def balanced_accuracy_score(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, adjusted: bool = False
) -> float:
    """The mean recall of the classes in `y_true`, shape (n,). `adjusted` moves chance to 0.

    >>> balanced_accuracy_score([0, 0, 0, 1], [0, 0, 0, 0])
    0.5
    """
    check_flag("adjusted", adjusted)
    recalls = rates.recall(*_class_table(y_true, y_pred, sample_weight))
    defined = recalls[~np.isnan(recalls)]
    if len(defined) < len(recalls):
        warn("y_pred contains classes not in y_true. They are left out of the mean.", UserWarning)
    score, chance = float(defined.sum() / len(defined)), 1 / len(defined)
    if not adjusted:
        return score
    if chance == 1:
        warn("y_true has one class, so its adjusted balanced accuracy is undefined.")
        return math.nan if score == 1 else -math.inf
    return (score - chance) / (1 - chance)


def matthews_corrcoef(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The correlation of true and predicted labels, shape (n,). It is 0 if either is constant.

    >>> matthews_corrcoef([0, 0, 1, 1], [1, 1, 0, 0])
    -1.0
    """
    correlation = rates.multiclass_mcc(*_class_table(y_true, y_pred, sample_weight))
    return 0.0 if math.isnan(correlation) else correlation


def _class_table(y_true: Any, y_pred: Any, sample_weight: Any) -> Table:
    predictions = inputs.check_predictions(y_true, y_pred, sample_weight, allow_multilabel=False)
    classes, table = tallies.class_table(predictions)
    if len(classes) == 1:
        warn("A single label was found in y_true and y_pred.", UserWarning)
    return table


def _cells(predictions: inputs.Predictions, labels: Any) -> np.ndarray:
    ones = tallies.zero_one_table(predictions) if labels is None else None
    if ones and (ones.fp or ones.fn or (ones.tp and ones.tn)):  # Both classes occur.
        return np.array([[ones.tn, ones.fp], [ones.fn, ones.tp]])
    classes, true, pred = inputs.encode_together(predictions)
    if labels is None or (labels := inputs.check_labels(labels)) == classes.tolist():
        return tallies.confusion_cells(true, pred, predictions.weights, len(classes))
    # Rows of other classes fall in one more row and column, which are then cut off.
    places = inputs.places_among(labels, classes.tolist())
    true, pred = look_up(places, true), look_up(places, pred)
    inputs.check_some_are_true(labels, true)
    cells = tallies.confusion_cells(true, pred, predictions.weights, len(labels) + 1)
    return cells[:-1, :-1].copy()
