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
from fastroc.labels.rates import Rate

_UNDEFINED_WITHOUT = {
    "precision": "predicted positives",
    "recall": "actual positives",
    "f-score": "actual or predicted positives",
    "jaccard index": "actual or predicted positives",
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
        parts = "rows" if self.average == "samples" else "classes"
        values = fill_undefined(formula(*self.counts), name, self.undefined, warns, parts)
        if isinstance(values, float) or self.average is None:
            return values
        return mean(values, self.mean_weights)


def fill_undefined(
    values: Rate, name: str, undefined: float | None, warns: bool, parts: str
) -> Rate:
    """With `undefined` in place of NaN. An array has a value for each of its `parts`."""
    single = isinstance(values, float)
    if not (math.isnan(values) if single else np.isnan(values).any()):
        return values
    if undefined is None and warns:
        warn(
            f"{name.capitalize()} is ill-defined {'' if single else f'for {parts} '}"
            f"with no {_UNDEFINED_WITHOUT[name]}, and is set to 0. "
            "Choose another value with zero_division."
        )
    filler = undefined or 0.0
    return filler if single else np.nan_to_num(values, nan=filler)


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
        counts = counting.of_labels(*counting.class_counts(predictions), labels)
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


def _multilabel_counts(
    predictions: checks.Predictions, labels: ArrayLike | None, by_row: bool
) -> ConfusionCounts:
    (true, pred), weights = checks.chosen_indicators(predictions, labels), predictions.weights
    if not by_row:
        return counting.indicator_counts(true, pred, weights, axis=0)
    counts = counting.indicator_counts(true, pred, None, axis=1)
    # A weight cancels from its own row's rates, unless it is zero and leaves them undefined.
    return (
        counts if weights is None else ConfusionCounts(*(each * (weights > 0) for each in counts))
    )


def mean(values: np.ndarray, weights: np.ndarray | None) -> float:
    """Over the values that are not NaN; a plain mean if their weights are all zero."""
    defined = ~np.isnan(values)
    values = values[defined]
    if weights is not None and (weights := weights[defined].astype(np.float64)).any():
        return float((values * weights).sum() / weights.sum())
    return float(values.sum() / len(values)) if len(values) else math.nan
