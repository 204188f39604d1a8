"""F-scores and the Jaccard index of predicted labels: for one class, each, or on average."""

from typing import Any, Unpack, overload

import numpy as np

from fastroc._inputs.tracing import untraced
from fastroc._types import ArrayLike, FloatArray, RateAverage, ZeroDivision
from fastroc.labels import checks, rates
from fastroc.labels.averaging import RateOptions, count_for_average
from fastroc.labels.rates import check_beta

_Names = tuple[str, ...] | list[str] | set[str]


@overload
def f1_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, average: RateAverage = ..., **kw: Unpack[RateOptions]
) -> float: ...
@overload
def f1_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, average: None, **kw: Unpack[RateOptions]
) -> FloatArray: ...
@untraced
def f1_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: object = 1,
    average: RateAverage | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | FloatArray:
    """The harmonic mean of precision and recall: 2 TP / (2 TP + FP + FN).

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
    >>> f1_score([0, 1, 1, 1], [0, 1, 1, 0])
    0.8
    """
    counted = count_for_average(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )
    return counted.rate(rates.f1, "f-score")


@overload
def fbeta_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float,
    average: RateAverage = ...,
    **kw: Unpack[RateOptions],
) -> float: ...
@overload
def fbeta_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, beta: float, average: None, **kw: Unpack[RateOptions]
) -> FloatArray: ...
@untraced
def fbeta_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float,
    labels: ArrayLike | None = None,
    pos_label: object = 1,
    average: RateAverage | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | FloatArray:
    """The F-score in which recall counts `beta` times as much as precision.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        True labels, or a dense or sparse matrix of 0 and 1.
    y_pred : array-like
        Predicted labels, in the shape of `y_true`.
    beta : float
        How many times as much recall counts as precision, 0 or more.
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
    >>> fbeta_score([0, 0, 1, 1], [0, 0, 1, 0], beta=3)
    0.5263157894736842
    """
    check_beta(beta)
    counted = count_for_average(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )
    return counted.fbeta(beta, warns=True)


@overload
def precision_recall_fscore_support(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float = ...,
    average: None = ...,
    warn_for: _Names = ...,
    **kw: Unpack[RateOptions],
) -> tuple[FloatArray, FloatArray, FloatArray, np.ndarray]: ...
@overload
def precision_recall_fscore_support(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float = ...,
    average: RateAverage,
    warn_for: _Names = ...,
    **kw: Unpack[RateOptions],
) -> tuple[float, float, float, None]: ...
@untraced
def precision_recall_fscore_support(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float = 1.0,
    labels: ArrayLike | None = None,
    pos_label: object = 1,
    average: RateAverage | None = None,
    warn_for: _Names = ("precision", "recall", "f-score"),
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> tuple[Any, Any, Any, np.ndarray | None]:
    """Precision, recall, F-beta and each class's weight in `y_true`, from one count.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        True labels, or a dense or sparse matrix of 0 and 1.
    y_pred : array-like
        Predicted labels, in the shape of `y_true`.
    beta : float
        How many times as much recall counts as precision, 0 or more.
    labels : array-like, optional
        The classes to score, in this order. By default all, sorted.
    pos_label : label
        The class that `average="binary"` scores.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None
        "binary" scores `pos_label` alone and "micro" pools the counts. "macro" is the plain mean
        over classes, "weighted" the mean by support, and "samples" the mean over a matrix's rows.
        None gives a value for each class.
    warn_for : tuple, list or set of str
        Which of "precision", "recall" and "f-score" warn when they are undefined.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    zero_division : {"warn", 0, 1, nan}
        The value of an undefined rate. Means leave NaN out. "warn" gives 0 with an
        `UndefinedMetricWarning`.

    Returns
    -------
    precision, recall, fbeta : float or ndarray of shape (k,)
        Arrays with `average=None`.
    support : ndarray of shape (k,) or None
        The number or weight of each class's rows in `y_true`. None if there is an `average`.

    Examples
    --------
    >>> precision_recall_fscore_support([0, 1, 1, 1], [0, 1, 0, 0], average="binary")
    (1.0, 0.3333333333333333, 0.5, None)
    """
    check_beta(beta)
    checks.check_warn_for(warn_for)
    counted = count_for_average(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )
    return (
        counted.rate(rates.precision, "precision", "precision" in warn_for),
        counted.rate(rates.recall, "recall", "recall" in warn_for),
        counted.fbeta(beta, "f-score" in warn_for),
        counted.counts.tp + counted.counts.fn if average is None else None,
    )


@overload
def jaccard_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, average: RateAverage = ..., **kw: Unpack[RateOptions]
) -> float: ...
@overload
def jaccard_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, average: None, **kw: Unpack[RateOptions]
) -> FloatArray: ...
@untraced
def jaccard_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: object = 1,
    average: RateAverage | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | FloatArray:
    """The intersection over union of actual and predicted positives: TP / (TP + FP + FN).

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
    >>> jaccard_score([0, 1, 1, 1], [0, 1, 1, 0])
    0.6666666666666666
    """
    counted = count_for_average(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )
    return counted.rate(rates.jaccard, "jaccard index")
