"""How far predicted labels agree with the true ones, over all classes at once."""

import math
from typing import Literal

import numpy as np

from fastroc._inputs.arrays import as_array
from fastroc._inputs.errors import check_choice, check_flag
from fastroc._inputs.tracing import untraced
from fastroc._types import ArrayLike
from fastroc._warnings import warn
from fastroc.labels import checks, counting, rates
from fastroc.labels.counting import ConfusionCounts

_NORMALIZING_AXIS = {"true": 1, "pred": 0, "all": None}


@untraced
def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    normalize: Literal["true", "pred", "all"] | None = None,
) -> np.ndarray:
    """Count the rows of each true class (down) by their predicted class (across).

    Parameters
    ----------
    y_true : array-like of shape (n,)
        True labels.
    y_pred : array-like
        Predicted labels, in the shape of `y_true`.
    labels : array-like, optional
        The classes to keep, in this order. By default all, sorted.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    normalize : {"true", "pred", "all"}, optional
        Make each row, each column or the whole matrix sum to 1.

    Returns
    -------
    ndarray of shape (k, k)
        Integers, or floats with `normalize` or float weights.

    Examples
    --------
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
        matrix = counting.count_matrix(predictions, labels)
    else:
        whole = sample_weight.reshape(-1).astype(np.int64, copy=False)
        matrix = counting.count_matrix(predictions._replace(weights=whole), labels)
        if sample_weight.sum(dtype=np.float64) > 2**62:
            checks.check_no_overflow(matrix, counting.count_matrix(predictions, labels))
    if len(matrix) == 1:
        warn("A single label was found. Pass labels to get a row for every class.", UserWarning)
    if normalize is None:
        return matrix
    totals = matrix.sum(axis=_NORMALIZING_AXIS[normalize], dtype=np.float64, keepdims=True)
    return matrix / np.where(totals, totals, 1)


@untraced
def accuracy_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The share of rows that are predicted correctly.

    A row of an indicator matrix must be right in every column.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        True labels, or a dense or sparse matrix of 0 and 1.
    y_pred : array-like
        Predicted labels, in the shape of `y_true`.
    normalize : bool
        If false, do not divide by the total.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.

    Returns
    -------
    float
        The share, or the number or weight of those rows.

    Examples
    --------
    >>> accuracy_score([0, 1, 2, 2], [0, 1, 2, 1])
    0.75
    """
    check_flag("normalize", normalize)
    right, wrong = counting.right_and_wrong(checks.check_predictions(y_true, y_pred, sample_weight))
    return float(right / (right + wrong) if normalize else right)


@untraced
def balanced_accuracy_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    adjusted: bool = False,
) -> float:
    """The mean recall of the classes in `y_true`.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        True labels.
    y_pred : array-like
        Predicted labels, in the shape of `y_true`.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    adjusted : bool
        Rescale so that chance is 0.

    Returns
    -------
    float
        1 for perfect predictions. Chance is 1 / k for k classes, unless `adjusted`.

    Examples
    --------
    >>> balanced_accuracy_score([0, 0, 0, 1], [0, 0, 0, 0])
    0.5
    """
    check_flag("adjusted", adjusted)
    recalls = rates.recall(*_checked_counts(y_true, y_pred, sample_weight))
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
def matthews_corrcoef(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Matthews' correlation of true and predicted labels.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        True labels.
    y_pred : array-like
        Predicted labels, in the shape of `y_true`.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.

    Returns
    -------
    float
        From -1 to 1. It is 0 if either column is constant.

    Examples
    --------
    >>> matthews_corrcoef([0, 0, 1, 1], [1, 1, 0, 0])
    -1.0
    """
    correlation = rates.multiclass_mcc(*_checked_counts(y_true, y_pred, sample_weight))
    return 0.0 if math.isnan(correlation) else correlation


def _checked_counts(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None
) -> ConfusionCounts:
    predictions = checks.check_predictions(y_true, y_pred, sample_weight, allow_multilabel=False)
    classes, counts = counting.class_counts(predictions)
    if len(classes) == 1:
        warn("A single label was found in y_true and y_pred.", UserWarning)
    return counts
