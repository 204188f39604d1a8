"""How far predicted labels agree with the true ones, over all classes at once."""

import math
import numbers
from typing import Literal

import numpy as np

from fastroc._inputs.arrays import as_array
from fastroc._inputs.errors import BadValueError, check_choice, check_flag
from fastroc._inputs.lazy import compute_together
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
    predictions, sample_weight = _with_own_weights(y_true, y_pred, sample_weight, multilabel=False)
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
def multilabel_confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    samplewise: bool = False,
) -> np.ndarray:
    """The table `[[TN, FP], [FN, TP]]` of each class against the rest.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        True labels, or a dense or sparse matrix of 0 and 1.
    y_pred : array-like
        Predicted labels, in the shape of `y_true`.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    labels : array-like, optional
        The classes or column numbers to keep, in this order. By default all, sorted.
    samplewise : bool
        Give a table for each row of the matrices instead.

    Returns
    -------
    ndarray of shape (k, 2, 2) or (n, 2, 2)
        Counts, or sums of weights.

    Examples
    --------
    >>> multilabel_confusion_matrix(["a", "b", "c", "c"], ["a", "c", "c", "c"], labels=["c"])
    array([[[1, 1],
            [0, 2]]])
    """
    check_flag("samplewise", samplewise)
    predictions, sample_weight = _with_own_weights(y_true, y_pred, sample_weight, multilabel=True)
    if predictions.multilabel:
        true, pred = checks.chosen_indicators(predictions, labels)
        weights = None if samplewise else predictions.weights
        counts = counting.indicator_counts(true, pred, weights, axis=int(samplewise))
    elif samplewise:
        raise ValueError("samplewise is for indicator matrices, and y_true has one label a row.")
    else:
        counts = counting.of_labels(*counting.class_counts(predictions), labels)
    cells = np.column_stack([counts.tn, counts.fp, counts.fn, counts.tp])
    if samplewise and sample_weight is not None and predictions.weights is not None:
        rounded = cells * predictions.weights[:, None]
        if sample_weight.dtype.kind not in "biu":
            return rounded.reshape(-1, 2, 2)
        cells = cells * sample_weight.reshape(-1, 1)
        checks.check_no_overflow(cells, rounded)
    return cells.reshape(-1, 2, 2)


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


@untraced
def cohen_kappa_score(
    y1: ArrayLike,
    y2: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    weights: Literal["linear", "quadratic"] | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """Cohen's kappa: how much of the disagreement expected by chance two raters avoid.

    Parameters
    ----------
    y1, y2 : array-like of shape (n,)
        The labels that each rater gave.
    labels : array-like, optional
        The classes to keep, in this order. By default all, sorted.
    weights : {"linear", "quadratic"}, optional
        Charge a disagreement by the places between its classes, or their square. By default 1.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    replace_undefined_by : float
        From -1 to 1, or NaN. The result, with a warning, if chance gives no disagreement.

    Returns
    -------
    float
        1 for full agreement, and 0 for that of chance.

    Examples
    --------
    >>> cohen_kappa_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.5
    """
    check_choice("weights", weights, ("linear", "quadratic", None))
    if not isinstance(replace_undefined_by, numbers.Real) or abs(replace_undefined_by) > 1:
        raise ValueError(
            f"replace_undefined_by must be from -1 to 1, or NaN; got {replace_undefined_by!r}."
        )
    try:
        matrix = confusion_matrix(y1, y2, labels=labels, sample_weight=sample_weight)
    except BadValueError as error:
        name = _as_raters(error.argument)
        raise BadValueError(name, error.problem, error.position, error.remedy) from None
    except ValueError as error:
        raise ValueError(_as_raters(str(error))) from None
    # A power of two rounds nothing, and keeps the products of any weights in range.
    seen = np.ldexp(matrix, -math.frexp(matrix.sum(dtype=np.float64))[1])
    places = np.arange(len(seen))
    gaps = np.abs(places[:, None] - places)
    costs = gaps > 0 if weights is None else gaps if weights == "linear" else gaps * gaps
    if not (by_chance := (costs * np.outer(seen.sum(axis=1), seen.sum(axis=0))).sum()):
        warn(
            "Cohen's kappa is undefined, as y1 and y2 have at most one class among labels. "
            f"It is set to {replace_undefined_by}; choose another value with replace_undefined_by."
        )
        return float(replace_undefined_by)
    return float(1 - (costs * seen).sum() * seen.sum() / by_chance)


def _as_raters(message: str) -> str:
    return message.replace("y_true", "y1").replace("y_pred", "y2")


def _with_own_weights(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None, multilabel: bool
) -> tuple[checks.Predictions, np.ndarray | None]:
    """Also the weights in the user's dtype, as whole weights give whole cells."""
    y_true, y_pred, sample_weight = compute_together(y_true, y_pred, sample_weight)
    own = None if sample_weight is None else as_array(sample_weight, "sample_weight")
    return checks.check_predictions(y_true, y_pred, own, allow_multilabel=multilabel), own


def _checked_counts(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None
) -> ConfusionCounts:
    predictions = checks.check_predictions(y_true, y_pred, sample_weight, allow_multilabel=False)
    classes, counts = counting.class_counts(predictions)
    if len(classes) == 1:
        warn("A single label was found in y_true and y_pred.", UserWarning)
    return counts
