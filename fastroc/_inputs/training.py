"""The settings of a training metric, and what a gradient booster hands it each round."""

import numpy as np

from fastroc._inputs.errors import refuse_first


def check_one_number(average: str | None) -> None:
    if average is None:
        raise ValueError("A training metric is one number, so average cannot be None. Use 'macro'.")


def check_round(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two columns, class ids with a score matrix, or two matrices (multilabel)."""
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
    classes = scores.shape[1]
    unknown = (labels < 0) | (labels >= classes) | (labels != np.floor(labels))
    if unknown.any():
        remedy = f"The model's classes are the whole numbers from 0 to {classes - 1}."
        refuse_first("y_true", labels, unknown, "the label {}", remedy)
    return labels, scores[:, 1] if classes == 2 else scores
