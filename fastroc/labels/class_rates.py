"""Precision, recall and their kin from predicted labels: for one class, each, or on average."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastroc._inputs.tracing import untraced
from fastroc._warnings import warn
from fastroc.labels import checks, counting, rates
from fastroc.labels.counting import ConfusionCounts
from fastroc.labels.rates import check_beta

_UNDEFINED_WITHOUT = {
    "precision": "predicted positives",
    "recall": "actual positives",
    "f-score": "actual or predicted positives",
    "specificity": "actual negatives",
    "false positive rate": "actual negatives",
}


@untraced
def precision_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: float | str = "warn",
) -> Any:
    """TP / (TP + FP). See `precision_recall_fscore_support` for the parameters.

    >>> precision_score([0, 0, 1, 1], [1, 0, 1, 0])
    0.5
    """
    counted = _count(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return counted.rate(rates.precision, "precision")


@untraced
def recall_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: float | str = "warn",
) -> Any:
    """TP / (TP + FN). See `precision_recall_fscore_support` for the parameters.

    >>> recall_score([0, 1, 2, 2], [0, 2, 2, 1], average=None)
    array([1. , 0. , 0.5])
    """
    counted = _count(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return counted.rate(rates.recall, "recall")


@untraced
def specificity_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: float | str = "warn",
) -> Any:
    """TN / (TN + FP). See `precision_recall_fscore_support` for the parameters.

    >>> specificity_score([0, 0, 0, 0, 1], [0, 0, 0, 1, 1])
    0.75
    """
    counted = _count(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, needs_tn=True
    )
    return counted.rate(rates.specificity, "specificity")


@untraced
def false_positive_rate(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: float | str = "warn",
) -> Any:
    """FP / (FP + TN). See `precision_recall_fscore_support` for the parameters.

    >>> false_positive_rate([0, 0, 0, 0, 1], [0, 0, 0, 1, 1])
    0.25
    """
    counted = _count(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, needs_tn=True
    )
    return counted.rate(rates.fpr, "false positive rate")


@untraced
def f1_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: float | str = "warn",
) -> Any:
    """2 TP / (2 TP + FP + FN). See `precision_recall_fscore_support` for the parameters.

    >>> f1_score([0, 1, 1, 1], [0, 1, 1, 0])
    0.8
    """
    counted = _count(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return counted.rate(rates.f1, "f-score")


@untraced
def fbeta_score(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: float | str = "warn",
) -> Any:
    """The F-score in which recall counts `beta` times as much as precision.

    See `precision_recall_fscore_support` for the parameters.

    >>> fbeta_score([0, 0, 1, 1], [0, 0, 1, 0], beta=3)
    0.5263157894736842
    """
    check_beta(beta)
    counted = _count(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return counted.fbeta(beta, warns=True)


@untraced
def precision_recall_fscore_support(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float = 1.0,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = None,
    warn_for: Any = ("precision", "recall", "f-score"),
    sample_weight: Any = None,
    zero_division: float | str = "warn",
) -> tuple[Any, Any, Any, np.ndarray | None]:
    """Precision, recall, F-beta and each class's weight in `y_true`, from one count.

    `y_true` and `y_pred` are labels of shape (n,), or dense or sparse matrices of 0 and 1 of
    shape (n, classes). `labels` picks and orders the classes; by default all, sorted.

    `average=None` gives arrays of shape (classes,). The others give floats, and None for the
    support: "binary" is the class `pos_label` alone, "micro" pools the counts, "macro" is the
    plain mean, "weighted" the mean by support, and "samples" the mean over a matrix's rows.

    An undefined rate becomes `zero_division`: 0, 1, NaN (which means leave out), or "warn" for
    0 with an `UndefinedMetricWarning` if `warn_for` names the rate.

    >>> precision_recall_fscore_support([0, 1, 1, 1], [0, 1, 0, 0], average="binary")
    (1.0, 0.3333333333333333, 0.5, None)
    """
    check_beta(beta)
    checks.check_warn_for(warn_for)
    counted = _count(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return (
        counted.rate(rates.precision, "precision", "precision" in warn_for),
        counted.rate(rates.recall, "recall", "recall" in warn_for),
        counted.fbeta(beta, "f-score" in warn_for),
        counted.table.tp + counted.table.fn if average is None else None,
    )


class _Counted(NamedTuple):
    table: ConfusionCounts
    average: str | None
    undefined: float | None  # None is 0 with a warning
    shares: np.ndarray | None = None  # of a weighted mean

    def fbeta(self, beta: float, warns: bool) -> Any:
        # The two limits are precision and recall, and scikit-learn warns only under those names.
        warns = warns and 0 < beta < math.inf
        return self.rate(lambda *table: rates.fbeta(*table, beta=beta), "f-score", warns)  # type: ignore[misc]

    def rate(self, formula: Callable[..., Any], name: str, warns: bool = True) -> Any:
        values = formula(*self.table)
        single = isinstance(values, float)
        if math.isnan(values) if single else np.isnan(values).any():
            if self.undefined is None and warns:
                parts = "rows" if self.average == "samples" else "classes"
                warn(
                    f"{name.capitalize()} is ill-defined {'' if single else f'for {parts} '}"
                    f"with no {_UNDEFINED_WITHOUT[name]}, and is set to 0. "
                    "Choose another value with zero_division."
                )
            filler = self.undefined or 0.0
            values = filler if single else np.nan_to_num(values, nan=filler)
        return values if single or self.average is None else _mean(values, self.shares)


def _count(
    y_true: Any,
    y_pred: Any,
    labels: Any,
    pos_label: Any,
    average: str | None,
    sample_weight: Any,
    zero_division: Any,
    needs_tn: bool = False,
) -> _Counted:
    undefined = checks.check_zero_division(zero_division)
    predictions = checks.check_predictions(y_true, y_pred, sample_weight)
    checks.check_average(average, predictions.multilabel)
    if average == "binary":
        return _Counted(_binary_table(predictions, pos_label), average, undefined)
    if pos_label not in (None, 1):
        warn(
            f"pos_label={pos_label!r} is ignored with average={average!r}. "
            "To score one class, pass labels=[pos_label].",
            UserWarning,
        )
    if predictions.multilabel:
        table = _multilabel_table(predictions, labels, by_row=average == "samples")
    elif average == "micro" and labels is None and not needs_tn:
        # A wrong row is one class's false positive and another's false negative.
        right, wrong = map(float, counting.right_and_wrong(predictions))
        return _Counted(ConfusionCounts(right, wrong, math.nan, wrong), average, undefined)
    else:
        table = _multiclass_table(predictions, labels)
    shares = None
    if average == "micro":
        table = ConfusionCounts(*(counts.sum().item() for counts in table))
    elif average == "weighted":
        shares = table.tp + table.fn
    elif average == "samples":
        shares = predictions.weights
    return _Counted(table, average, undefined, shares)


def _binary_table(predictions: checks.Predictions, pos_label: Any) -> ConfusionCounts:
    if pos_label == 1 and (ones := counting.zero_one_table(predictions)):
        return ones
    classes, table = counting.class_table(predictions)
    place = checks.check_pos_label(classes.tolist(), pos_label)
    if place == len(classes):
        table = counting.with_absent_class(table)
    return ConfusionCounts(*(counts.item(place) for counts in table))


def _multiclass_table(predictions: checks.Predictions, labels: Any) -> ConfusionCounts:
    classes, table = counting.class_table(predictions)
    if not table.tp.any():  # The support of scikit-learn is float64 when no row is right.
        table = ConfusionCounts(*(counts.astype(np.float64) for counts in table))
    if labels is None:
        return table
    places = checks.places_of_labels(classes.tolist(), checks.check_labels(labels))
    return ConfusionCounts(*(counts[places] for counts in counting.with_absent_class(table)))


def _multilabel_table(
    predictions: checks.Predictions, labels: Any, by_row: bool
) -> ConfusionCounts:
    (true, pred), weights = checks.check_indicators(predictions), predictions.weights
    if labels is not None:
        columns = checks.check_column_numbers(labels, true.shape[1])
        true, pred = true[:, columns], pred[:, columns]
    if not by_row:
        return counting.indicator_table(true, pred, weights, axis=0)
    table = counting.indicator_table(true, pred, None, axis=1)
    # A weight cancels from its own row's rates, unless it is zero and leaves them undefined.
    return (
        table if weights is None else ConfusionCounts(*(counts * (weights > 0) for counts in table))
    )


def _mean(values: np.ndarray, shares: np.ndarray | None) -> float:
    """Over the values that are not NaN; a plain mean if their shares are all zero."""
    defined = ~np.isnan(values)
    values = values[defined]
    if shares is not None and (shares := shares[defined].astype(np.float64)).any():
        return float((values * shares).sum() / shares.sum())
    return float(values.sum() / len(values)) if len(values) else math.nan
