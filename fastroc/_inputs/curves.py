"""What only the curve functions check."""

from typing import Any

import numpy as np

from fastroc._inputs.arrays import as_array, as_column
from fastroc._inputs.classes import encode_labels
from fastroc._inputs.numbers import check_scores
from fastroc._inputs.positives import TooManyClassesError, one_against_rest


def one_against_another(classes: list[Any], pos_label: Any) -> Any:
    """The rule of `det_curve`, which takes no third class."""
    if len(classes) > 2:
        raise TooManyClassesError
    return one_against_rest(classes, pos_label)


def check_two_classes(y_true: Any) -> None:
    if len(encode_labels(y_true)[0]) < 2:
        raise ValueError("Only one class is present in y_true. A DET curve needs rows of both.")


def check_points(x: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The steps between the `x`, which go one way, made positive; and the flat `y`."""
    xs, ys = _coordinates(x, "x"), _coordinates(y, "y")
    if len(xs) != len(ys):
        raise ValueError(
            f"x has {len(xs)} points but y has {len(ys)}. Their lengths must be equal."
        )
    if len(xs) < 2:
        raise ValueError(f"An area needs at least 2 points; got {len(xs)}.")
    steps = np.diff(xs)
    if not (steps < 0).any():
        return steps, ys
    if not (steps <= 0).all():
        turn = max(np.argmax(steps < 0), np.argmax(~(steps <= 0))) + 1
        raise ValueError(
            f"x is neither increasing nor decreasing: it turns at position {turn}. Sort the points "
            "by x. For labels and scores, use roc_auc_score."
        )
    return -steps, ys


def _coordinates(values: Any, name: str) -> np.ndarray:
    column = as_column(as_array(values, name), name)
    if column.dtype.kind not in "fiub":
        column = check_scores(column, name)
    return column.astype(np.float64, copy=False)
