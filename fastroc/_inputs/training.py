"""The settings of a training metric, and what a gradient booster hands it each round."""

import numpy as np

from fastroc._inputs.errors import refuse_first
from fastroc._inputs.indicators import one_hot


def check_one_number(average: str | None) -> None:
    if average is None:
        raise ValueError("A training metric is one number, so average cannot be None. Use 'macro'.")


def check_round(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Labels and scores of one shape. A label matrix admits raw margins, which do not sum to 1."""
    if scores.ndim == 1:
        if labels.max(initial=0) > 1:
            remedy = (
                "One score a row needs the labels 0 and 1. For more classes use an objective that "
                "gives a score for each, such as multi:softprob in place of multi:softmax."
            )
            refuse_first("y_true", labels, labels > 1, "the label {}", remedy)
        return labels, scores
    if labels.size == scores.size:  # XGBoost flattens a label matrix.
        return labels.reshape(scores.shape), scores
    marks = one_hot(labels, scores.shape[1])
    return (marks[:, 1], scores[:, 1]) if scores.shape[1] == 2 else (marks, scores)
