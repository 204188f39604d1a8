"""What the rates of predicted labels share: the counts that each `average` needs, and the mean."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypedDict

import numpy as np

from fastroc._inputs.positives import DEFAULT_POS_LABELS
from fastroc._types import ArrayLike, FloatArray, ZeroDivision
from fastroc._warnings import warn
from fastroc.labels import checks, counting, rates
from fastroc.labels.counting import ConfusionCounts

_UNDEFINED_WITHOUT = {
    "precision": "predicted positives",
    "recall": "actual positives",
    "f-score": "actual or predicted positives",
    "specificity": "actual negatives",
    "false positive rate": "actual negatives",
}


class RateOptions(TypedDict, total=False):
    """The arguments that do not change a rate's return type, for its overloads."""

    labels: ArrayLike | None
    pos_label: object
    sample_weight: ArrayLike | None
    zero_division: ZeroDivision


class ClassCounts(NamedTuple):
    """Confusion counts, and how to turn their rates into one result."""

    counts: ConfusionCounts
    average: str | None
    undefined: float | None  # replaces an undefined rate; None means 0 with a warning
    mean_weights: np.ndarray | None = None

    def fbeta(self, beta: float, warns: bool) -> float | FloatArray:
        # The two limits are precision and recall, and scikit-learn warns only under those names.
        warns = warns and 0 < beta < math.inf
        return self.rate(lambda *counts: rates.fbeta(*counts, beta=beta), "f-score", warns)  # type: ignore[misc]

    def rate(
        self, formula: Callable[..., Any], name: str, warns: bool = True
    ) -> float | FloatArray:
        """The rate, with undefined values replaced and then averaged."""
        values = formula(*self.counts)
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
        return values if single or self.average is None else _mean(values, self.mean_weights)


def count_for_average(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    labels: ArrayLike | None,
    pos_label: object,
    average: str | None,
    sample_weight: ArrayLike | None,
    zero_division: object,
    needs_tn: bool = False,
) -> ClassCounts:
    undefined = checks.check_zero_division(zero_division)
    predictions = checks.check_predictions(y_true, y_pred, sample_weight)
    checks.check_average(average, predictions.multilabel)
    if average == "binary":
        return ClassCounts(_binary_counts(predictions, pos_label), average, undefined)
    if pos_label not in DEFAULT_POS_LABELS:
        warn(
            f"pos_label={pos_label!r} is ignored with average={average!r}. "
            "To score one class, pass labels=[pos_label].",
            UserWarning,
        )
    if predictions.multilabel:
        counts = _multilabel_counts(predictions, labels, by_row=average == "samples")
    elif average == "micro" and labels is None and not needs_tn:
        # A wrong row is one class's false positive and another's false negative.
        right, wrong = map(float, counting.right_and_wrong(predictions))
        return ClassCounts(ConfusionCounts(right, wrong, math.nan, wrong), average, undefined)
    else:
        counts = _multiclass_counts(predictions, labels)
    mean_weights = None
    if average == "micro":
        counts = ConfusionCounts(*(each.sum().item() for each in counts))
    elif average == "weighted":
        mean_weights = counts.tp + counts.fn
    elif average == "samples":
        mean_weights = predictions.weights
    return ClassCounts(counts, average, undefined, mean_weights)


def _binary_counts(predictions: checks.Predictions, pos_label: object) -> ConfusionCounts:
    if pos_label == 1 and (ones := counting.zero_one_counts(predictions)):
        return ones
    classes, counts = counting.class_counts(predictions)
    place = checks.check_pos_label(classes.tolist(), pos_label)
    if place == len(classes):
        counts = counting.with_absent_class(counts)
    return ConfusionCounts(*(each.item(place) for each in counts))


def _multiclass_counts(
    predictions: checks.Predictions, labels: ArrayLike | None
) -> ConfusionCounts:
    classes, counts = counting.class_counts(predictions)
    if not counts.tp.any():  # The support of scikit-learn is float64 when no row is right.
        counts = ConfusionCounts(*(each.astype(np.float64) for each in counts))
    if labels is None:
        return counts
    places = checks.places_of_labels(classes.tolist(), checks.check_labels(labels))
    return ConfusionCounts(*(each[places] for each in counting.with_absent_class(counts)))


def _multilabel_counts(
    predictions: checks.Predictions, labels: ArrayLike | None, by_row: bool
) -> ConfusionCounts:
    (true, pred), weights = checks.check_indicators(predictions), predictions.weights
    if labels is not None:
        columns = checks.check_column_numbers(labels, true.shape[1])
        true, pred = true[:, columns], pred[:, columns]
    if not by_row:
        return counting.indicator_counts(true, pred, weights, axis=0)
    counts = counting.indicator_counts(true, pred, None, axis=1)
    # A weight cancels from its own row's rates, unless it is zero and leaves them undefined.
    return (
        counts if weights is None else ConfusionCounts(*(each * (weights > 0) for each in counts))
    )


def _mean(values: np.ndarray, weights: np.ndarray | None) -> float:
    """Over the values that are not NaN; a plain mean if their weights are all zero."""
    defined = ~np.isnan(values)
    values = values[defined]
    if weights is not None and (weights := weights[defined].astype(np.float64)).any():
        return float((values * weights).sum() / weights.sum())
    return float(values.sum() / len(values)) if len(values) else math.nan
