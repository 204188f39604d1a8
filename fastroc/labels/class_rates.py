"""Precision, recall, specificity and the false positive rate of predicted labels."""

from typing import Unpack, overload

from fastroc._inputs.tracing import untraced
from fastroc._types import ArrayLike, FloatArray, RateAverage, ZeroDivision
from fastroc.labels import rates
from fastroc.labels.averaging import RateOptions, count_for_average


@overload
def precision_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, average: RateAverage = ..., **kw: Unpack[RateOptions]
) -> float: ...
@overload
def precision_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, average: None, **kw: Unpack[RateOptions]
) -> FloatArray: ...
@untraced
def precision_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: object = 1,
    average: RateAverage | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | FloatArray:
    """The share of predicted positives that are positive: TP / (TP + FP).

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        True labels, or a dense or sparse matrix of 0 and 1.
    y_pred : array-like
        Predicted labels, in the shape of `y_true`.
    labels : array-like, optional
        The classes to score, in this order. By default all, sorted.
    pos_label : label
        The class that `average="binary"` scores.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None
        How classes are combined: see `precision_recall_fscore_support`.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    zero_division : {"warn", 0, 1, nan}
        The value where the denominator is 0. "warn" gives 0 with a warning.

    Returns
    -------
    float or ndarray of shape (k,)
        One value, or with `average=None` one for each class.

    Examples
    --------
    >>> precision_score([0, 0, 1, 1], [1, 0, 1, 0])
    0.5
    """
    counted = count_for_average(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )
    return counted.rate(rates.precision, "precision")


@overload
def recall_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, average: RateAverage = ..., **kw: Unpack[RateOptions]
) -> float: ...
@overload
def recall_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, average: None, **kw: Unpack[RateOptions]
) -> FloatArray: ...
@untraced
def recall_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: object = 1,
    average: RateAverage | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | FloatArray:
    """The share of positives that are found: TP / (TP + FN).

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        True labels, or a dense or sparse matrix of 0 and 1.
    y_pred : array-like
        Predicted labels, in the shape of `y_true`.
    labels : array-like, optional
        The classes to score, in this order. By default all, sorted.
    pos_label : label
        The class that `average="binary"` scores.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None
        How classes are combined: see `precision_recall_fscore_support`.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    zero_division : {"warn", 0, 1, nan}
        The value where the denominator is 0. "warn" gives 0 with a warning.

    Returns
    -------
    float or ndarray of shape (k,)
        One value, or with `average=None` one for each class.

    Examples
    --------
    >>> recall_score([0, 1, 2, 2], [0, 2, 2, 1], average=None)
    array([1. , 0. , 0.5])
    """
    counted = count_for_average(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )
    return counted.rate(rates.recall, "recall")


@overload
def specificity_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, average: RateAverage = ..., **kw: Unpack[RateOptions]
) -> float: ...
@overload
def specificity_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, average: None, **kw: Unpack[RateOptions]
) -> FloatArray: ...
@untraced
def specificity_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: object = 1,
    average: RateAverage | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | FloatArray:
    """The share of negatives that are predicted negative: TN / (TN + FP).

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        True labels, or a dense or sparse matrix of 0 and 1.
    y_pred : array-like
        Predicted labels, in the shape of `y_true`.
    labels : array-like, optional
        The classes to score, in this order. By default all, sorted.
    pos_label : label
        The class that `average="binary"` scores.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None
        How classes are combined: see `precision_recall_fscore_support`.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    zero_division : {"warn", 0, 1, nan}
        The value where the denominator is 0. "warn" gives 0 with a warning.

    Returns
    -------
    float or ndarray of shape (k,)
        One value, or with `average=None` one for each class.

    Examples
    --------
    >>> specificity_score([0, 0, 0, 0, 1], [0, 0, 0, 1, 1])
    0.75
    """
    counted = count_for_average(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, needs_tn=True
    )
    return counted.rate(rates.specificity, "specificity")


@overload
def false_positive_rate(
    y_true: ArrayLike, y_pred: ArrayLike, *, average: RateAverage = ..., **kw: Unpack[RateOptions]
) -> float: ...
@overload
def false_positive_rate(
    y_true: ArrayLike, y_pred: ArrayLike, *, average: None, **kw: Unpack[RateOptions]
) -> FloatArray: ...
@untraced
def false_positive_rate(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: object = 1,
    average: RateAverage | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | FloatArray:
    """The share of negatives that are predicted positive: FP / (FP + TN).

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        True labels, or a dense or sparse matrix of 0 and 1.
    y_pred : array-like
        Predicted labels, in the shape of `y_true`.
    labels : array-like, optional
        The classes to score, in this order. By default all, sorted.
    pos_label : label
        The class that `average="binary"` scores.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None
        How classes are combined: see `precision_recall_fscore_support`.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    zero_division : {"warn", 0, 1, nan}
        The value where the denominator is 0. "warn" gives 0 with a warning.

    Returns
    -------
    float or ndarray of shape (k,)
        One value, or with `average=None` one for each class.

    Examples
    --------
    >>> false_positive_rate([0, 0, 0, 0, 1], [0, 0, 0, 1, 1])
    0.25
    """
    counted = count_for_average(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, needs_tn=True
    )
    return counted.rate(rates.fpr, "false positive rate")
