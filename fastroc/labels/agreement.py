"""How far predicted labels agree with the true ones, over all classes at once."""

import math
from typing import Any

import numpy as np

from fastroc._inputs.arrays import as_array
from fastroc._inputs.errors import check_choice, check_flag
from fastroc._inputs.tracing import untraced
from fastroc._warnings import warn
from fastroc.labels import checks, counting, rates
from fastroc.labels.counting import ConfusionCounts

_NORMALIZING_AXIS = {"true": 1, "pred": 0, "all": None}


@untraced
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
    predictions = checks.check_predictions(y_true, y_pred, sample_weight, allow_multilabel=False)
    labels = None if labels is None else checks.check_labels(labels)
    if sample_weight is None or sample_weight.dtype.kind not in "biu":
        cells = counting.confusion_cells(predictions, labels)
    else:
        whole = sample_weight.reshape(-1).astype(np.int64, copy=False)
        cells = counting.confusion_cells(predictions._replace(weights=whole), labels)
        if sample_weight.sum(dtype=np.float64) > 2**62:
            checks.check_no_overflow(cells, counting.confusion_cells(predictions, labels))
    if len(cells) == 1:
        warn("A single label was found. Pass labels to get a row for every class.", UserWarning)
    if normalize is None:
        return cells
    totals = cells.sum(axis=_NORMALIZING_AXIS[normalize], dtype=np.float64, keepdims=True)
    return cells / np.where(totals, totals, 1)


@untraced
def accuracy_score(
    y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None
) -> float:
    """The share of rows that are right, or with `normalize=False` their number or weight.

    Labels have shape (n,). A row of an indicator matrix, (n, classes), must be right throughout.

    >>> accuracy_score([0, 1, 2, 2], [0, 1, 2, 1])
    0.75
    """
    check_flag("normalize", normalize)
    right, wrong = counting.right_and_wrong(checks.check_predictions(y_true, y_pred, sample_weight))
    return float(right / (right + wrong) if normalize else right)


@untraced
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


@untraced
def matthews_corrcoef(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The correlation of true and predicted labels, shape (n,). It is 0 if either is constant.

    >>> matthews_corrcoef([0, 0, 1, 1], [1, 1, 0, 0])
    -1.0
    """
    correlation = rates.multiclass_mcc(*_class_table(y_true, y_pred, sample_weight))
    return 0.0 if math.isnan(correlation) else correlation


def _class_table(y_true: Any, y_pred: Any, sample_weight: Any) -> ConfusionCounts:
    predictions = checks.check_predictions(y_true, y_pred, sample_weight, allow_multilabel=False)
    classes, table = counting.class_table(predictions)
    if len(classes) == 1:
        warn("A single label was found in y_true and y_pred.", UserWarning)
    return table
