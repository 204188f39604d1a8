"""What only the curve functions check."""

from typing import Any

import numpy as np

from fastroc._inputs.arrays import as_array, as_column
from fastroc._inputs.classes import encode_labels
from fastroc._inputs.lazy import compute_together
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
    x, y = compute_together(x, y)
    xs, ys = _coordinates(x, "x"), _coordinates(y, "y")
    if len(xs) != len(ys):
        raise ValueError(
            f"x has {len(xs)} points but y has {len(ys)}. Their lengths must be equal."
        )
    if len(xs) < 2:
        raise ValueError(f"An area needs at least 2 points; got {len(xs)}.")
    ahead, behind = xs[1:], xs[:-1]
    if (falls := ahead < behind).any():
        if not (holds := ahead <= behind).all():
            turn = max(np.argmax(falls), np.argmin(holds)) + 1
            raise ValueError(
                f"x is neither increasing nor decreasing: it turns at position {turn}. Sort the "
                "points by x. For labels and scores, use roc_auc_score."
            )
        ahead, behind = behind, ahead
    if xs.dtype.kind == "f":
        return _as_floats(ahead) - _as_floats(behind), _as_floats(ys)
    # Unsigned differences are exact, where floats would round large integers such as timestamps.
    return _as_floats(ahead.astype(np.uint64) - behind.astype(np.uint64)), _as_floats(ys)


def _coordinates(values: Any, name: str) -> np.ndarray:
    column = as_column(as_array(values, name), name)
    return column if column.dtype.kind in "fiub" else check_scores(column, name)


def _as_floats(values: np.ndarray) -> np.ndarray:
    """Float32 stays, as in scikit-learn. Integers and float16 could overflow."""
    return values if values.dtype.char in "fdg" else values.astype(np.float64)
