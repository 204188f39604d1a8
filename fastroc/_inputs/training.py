"""The settings of a training metric, and what a gradient booster hands it each round."""

import numpy as np

from fastroc._inputs.errors import refuse_first
from fastroc._inputs.indicators import one_hot, positive_cells


def check_one_number(average: str | None) -> None:
    if average is None:
        raise ValueError("A training metric is one number, so average cannot be None. Use 'macro'.")


def check_round(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bools and scores of one shape. A label matrix admits raw margins, which do not sum to 1."""
    if scores.ndim == 1:
        if labels.max(initial=0) > 1:
            remedy = (
                "One score a row needs the labels 0 and 1. For more classes use an objective that "
                "gives a score for each, such as multi:softprob in place of multi:softmax. "
                "For graded relevance, pass labels > 0."
            )
            refuse_first("y_true", labels, labels > 1, "the label {}", remedy)
        return positive_cells(labels), scores
    if labels.size == scores.size:  # XGBoost flattens a label matrix.
        return positive_cells(labels.reshape(scores.shape)), scores
    marks = one_hot(labels, scores.shape[1])
    return (marks[:, 1], scores[:, 1]) if scores.shape[1] == 2 else (marks, scores)


def check_some_defined(defined: np.ndarray) -> None:
    """Labels are the same in every round, and early stopping on NaN would keep the first."""
    if not defined.any():
        raise ValueError(
            "The metric is undefined in every round, as the evaluation rows lack positives or "
            "negatives. Use an evaluation set with both, such as a stratified split. XGBRanker "
            "scores each query alone and can leave none out: drop such queries, or pass the metric "
            "to xgboost.train as custom_metric, which leaves them out."
        )
