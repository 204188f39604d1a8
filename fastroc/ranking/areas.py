"""Areas under the ROC and precision-recall curves, as drop-ins for scikit-learn's."""

import functools
import reprlib
from collections.abc import Callable
from typing import Any, overload

import numpy as np

from fastroc._engine import binary, device, many
from fastroc._inputs.arrays import as_array
from fastroc._inputs.columns import Columns, check_columns, is_matrix, row_shape
from fastroc._inputs.errors import check_choice
from fastroc._inputs.lazy import compute_together
from fastroc._inputs.positives import greater_of_two, named_of_two
from fastroc._inputs.samples import Samples, check_samples, plain_samples
from fastroc._inputs.tracing import untraced
from fastroc._types import ArrayLike, Average, FloatArray, MultiClass
from fastroc._warnings import warn
from fastroc.ranking.multiclass import (
    AVERAGES,
    average_areas,
    check_multiclass_options,
    check_probabilities,
    one_vs_one,
    one_vs_rest,
)
from fastroc.ranking.partial import check_max_fpr, partial_auc

ONE_CLASS = "Only one class is present in y_true, so its AUC is undefined."
NO_POSITIVES = "No positive class is found in y_true, so its average precision is set to 0."


@overload
def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: Average = ...,
    sample_weight: ArrayLike | None = ...,
    max_fpr: float | None = ...,
    multi_class: MultiClass = ...,
    labels: ArrayLike | None = ...,
    pos_label: object = ...,
) -> float: ...
@overload
def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: None,
    sample_weight: ArrayLike | None = ...,
    max_fpr: float | None = ...,
    multi_class: MultiClass = ...,
    labels: ArrayLike | None = ...,
    pos_label: object = ...,
) -> FloatArray | Any: ...  # Binary labels still give a float.
@untraced
def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: Average | None = "macro",
    sample_weight: ArrayLike | None = None,
    max_fpr: float | None = None,
    multi_class: MultiClass = "raise",
    labels: ArrayLike | None = None,
    pos_label: object = None,
) -> float | FloatArray:
    """The exact area under the ROC curve: how often a positive outscores a negative.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        Binary or multiclass labels, or a multilabel matrix of 0 and 1.
    y_score : array-like of shape (n,) or (n, k)
        Scores, higher for the positive class. Multiclass rows are probabilities that sum to 1.
    average : {"macro", "weighted", "micro", "samples"} or None
        Over a matrix: the plain mean, the mean by positives, all cells pooled, or the mean over
        rows (multilabel only). None gives a value for each column.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    max_fpr : float, optional
        Give the standardised area up to this false positive rate. Not for multiclass.
    multi_class : {"raise", "ovr", "ovo"}
        Multiclass labels need "ovr" (one against the rest) or "ovo" (each pair).
    labels : array-like, optional
        The sorted classes of a multiclass `y_score`, if `y_true` lacks some.
    pos_label : label, optional
        The positive one of two labels. By default the greater.

    Returns
    -------
    float or ndarray of shape (k,)
        An array for a score matrix with `average=None`. With one class the area is NaN, and an
        `UndefinedMetricWarning` says so.

    Examples
    --------
    >>> roc_auc_score([0, 1, 0, 1], [0.2, 0.9, 0.6, 0.5])
    0.75
    """
    if average not in AVERAGES or multi_class not in ("raise", "ovr", "ovo"):
        check_choice("average", average, AVERAGES)
        check_choice("multi_class", multi_class, ("raise", "ovr", "ovo"))
    of_one = binary.roc_auc if max_fpr is None else _partial_measure(max_fpr)
    if samples := plain_samples(y_true, y_score, sample_weight, pos_label, True):
        area = of_one(samples)
    elif is_matrix(y_score) and _has_many_problems(y_true, y_score):
        if pos_label is not None:
            raise ValueError("pos_label is for binary labels. Leave it out for a score matrix.")
        columns, scheme = _checked_matrix(
            y_true, y_score, sample_weight, average, max_fpr, multi_class, labels
        )
        return _auc_of_columns(columns, scheme, average, of_one)
    else:
        given = y_true, y_score, sample_weight, pos_label
        on_gpu = device.attempt(device.roc_auc, *given) if max_fpr is None else None
        if on_gpu is None:
            area = of_one(check_samples(*given, drop_in_rule=greater_of_two, sort_next=True))
        else:
            area = on_gpu
    if area != area:
        warn(ONE_CLASS)
    return area


@overload
def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: Average = ...,
    pos_label: object = ...,
    sample_weight: ArrayLike | None = ...,
) -> float: ...
@overload
def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: None,
    pos_label: object = ...,
    sample_weight: ArrayLike | None = ...,
) -> FloatArray | Any: ...  # Binary labels still give a float.
@untraced
def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: Average | None = "macro",
    pos_label: object = 1,
    sample_weight: ArrayLike | None = None,
) -> float | FloatArray:
    """The precision at each positive's score, averaged: the step sum under the curve.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        Binary or multiclass labels, or a multilabel matrix of 0 and 1.
    y_score : array-like of shape (n,) or (n, k)
        Scores, higher for the positive class. Columns are in the classes' sorted order.
    average : {"macro", "weighted", "micro", "samples"} or None
        Over a matrix: the plain mean, the mean by positives, all cells pooled, or the mean over
        rows (multilabel only). None gives a value for each column.
    pos_label : label
        The positive one of two labels.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.

    Returns
    -------
    float or ndarray of shape (k,)
        An array for a score matrix with `average=None`. Without positives the result is 0, with a
        warning.

    Examples
    --------
    >>> average_precision_score([0, 1, 0, 1], [0.2, 0.9, 0.6, 0.1])
    0.75
    """
    if average not in AVERAGES:
        check_choice("average", average, AVERAGES)
    if is_matrix(y_score) and _has_many_problems(y_true, y_score):
        if pos_label != 1:
            raise ValueError("pos_label is for binary labels. Leave it at 1 for a score matrix.")
        y_true, y_score, sample_weight = compute_together(y_true, y_score, sample_weight)
        columns = check_columns(y_true, y_score, sample_weight, average)
        areas, weights = one_vs_rest(
            columns, average, binary.average_precision, many.column_average_precisions
        )
        if np.isnan(areas).any():
            message = (
                f"No positive class is found in {_undefined_part(areas, average)}, "
                "so average precision is set to 0 there."
            )
            warn(NO_POSITIVES if average == "micro" else message, UserWarning)
        return average_areas(np.nan_to_num(areas), weights, average)
    area = device.attempt(device.average_precision, y_true, y_score, sample_weight, pos_label)
    if area is None:
        area = binary.average_precision(
            check_samples(
                y_true, y_score, sample_weight, pos_label, drop_in_rule=named_of_two, sort_next=True
            )
        )
    if area != area:
        warn(NO_POSITIVES, UserWarning)
        return 0.0
    return area


def _checked_matrix(
    y_true: Any,
    y_score: Any,
    sample_weight: Any,
    average: str | None,
    max_fpr: float | None,
    multi_class: str,
    labels: Any,
) -> tuple[Columns, str]:
    """The columns of `roc_auc_score`, and whether they go "ovr" or "ovo"."""
    y_true, y_score, sample_weight = compute_together(y_true, y_score, sample_weight)
    if is_matrix(y_true):
        return check_columns(y_true, y_score, sample_weight, average), "ovr"
    # The columns first: naming a multi_class is no remedy where they are not classes.
    columns = check_columns(y_true, y_score, sample_weight, average, labels)
    check_multiclass_options(multi_class, average, max_fpr, sample_weight)
    every_row = columns.scores if sample_weight is None else as_array(y_score, "y_score")
    check_probabilities(every_row, y_score)
    return columns, multi_class


def _has_many_problems(y_true: ArrayLike, y_score: ArrayLike) -> bool:
    """Two columns beside one label a row are a binary `predict_proba`, which is refused."""
    return is_matrix(y_true) or row_shape(y_score) != (2,)


def _auc_of_columns(
    columns: Columns, multi_class: str, average: str | None, of_one: Callable[[Samples], float]
) -> float | FloatArray:
    of_each: Callable[[Columns], many.Areas] = many.column_aucs
    if of_one is not binary.roc_auc:
        of_each = functools.partial(many.column_by_column, measure=of_one)
    areas, weights = (
        one_vs_one(columns)
        if multi_class == "ovo"
        else one_vs_rest(columns, average, of_one, of_each)
    )
    if np.isnan(areas).any():
        message = (
            f"There are no positives or no negatives in {_undefined_part(areas, average)}, so the "
            "AUC is undefined there."
        )
        if average == "macro":
            message += " For the AUCs of the others, pass average=None."
        warn(ONE_CLASS if multi_class == "ovo" or average == "micro" else message)
    return average_areas(areas, weights, average)


def _undefined_part(areas: np.ndarray, average: str | None) -> str:
    undefined = np.flatnonzero(np.isnan(areas)).tolist()
    if average == "samples":
        return f"{len(undefined):,} of the rows of y_true"
    return f"y_true for the columns {reprlib.repr(undefined)} of y_score"


def _partial_measure(max_fpr: float) -> Callable[[Samples], float]:
    check_max_fpr(max_fpr)

    def standardized_area(samples: Samples) -> float:
        return partial_auc(binary.threshold_counts(samples), fpr=(0, max_fpr), standardized=True)

    return binary.roc_auc if max_fpr == 1 else standardized_area
