"""One batch of a one-vs-rest stream, in which any class may be absent."""

from typing import Any, NamedTuple

import numpy as np

from fastroc._inputs.arrays import as_array, as_column, as_scores, check_length, is_bfloat16
from fastroc._inputs.columns import check_row_weights
from fastroc._inputs.errors import BadValueError, refuse_first
from fastroc._inputs.indicators import one_hot, positive_cells
from fastroc._inputs.numbers import check_scores
from fastroc._inputs.shapes import check_class_order, check_same_order
from fastroc.streaming.batches import check_ignore_index, zero_ignored


class MatrixSamples(NamedTuple):
    """`Samples` with a column for each class. The arrays may be views of the user's data."""

    positive: np.ndarray  # bool, (rows, classes)
    scores: np.ndarray  # (rows, classes)
    weights: np.ndarray | None  # (rows,), all above zero
    counted: np.ndarray | None  # bool, (rows, classes); None if every cell counts
    bfloat16: bool
    negative_label: int | None  # of a label matrix: 0 or -1, if any cell has it


def check_matrix_batch(
    y_true: Any,
    y_score: Any,
    sample_weight: Any,
    from_logits: bool | None,
    ignore_index: int | None,
) -> MatrixSamples | None:
    """Class ids or a label matrix, against a column of scores a class. None if no row counts."""
    labels, scores = as_array(y_true, "y_true"), as_scores(y_score, "y_score")
    check_length(scores, "y_score", len(labels))
    if len(labels) == 0:
        return None
    labels, weights = _check_shapes(labels, scores), sample_weight
    if labels.ndim == 1:
        check_class_order(y_score, range(scores.shape[1]))
    else:
        check_same_order(y_true, y_score, "y_score")
    if ignore_index is not None and labels.ndim == 1:
        weights = zero_ignored(labels, sample_weight, ignore_index)
    weights, kept = check_row_weights(weights, len(labels), allow_all_zero=True)
    counted = None
    if kept is not None:
        labels, scores, weights = labels[kept], scores[kept], weights[kept]  # type: ignore[index]
    if ignore_index is not None and labels.ndim == 2:
        counted = labels != check_ignore_index(ignore_index)
        # A softmax reads the whole row. 1 is the label that goes with both 0 and -1.
        read = counted.any(axis=1, keepdims=True) if from_logits else counted
        labels, scores = np.where(counted, labels, True), np.where(read, scores, False)
    if len(labels) == 0 or (counted is not None and not counted.any()):
        return None
    try:
        if labels.ndim == 1:
            positive = one_hot(check_scores(labels, "y_true"), scores.shape[1])
        else:
            positive = positive_cells(labels)
        scores = check_scores(scores)
        if from_logits is None:
            _check_not_logits(scores)
    except BadValueError as error:
        raise error if kept is None else error.among(kept) from None
    if from_logits:
        if labels.ndim == 2:
            _check_one_class_a_row(positive, counted)
        scores = _softmax(scores)
    weights = None if sample_weight is None else weights
    bfloat16 = not from_logits and is_bfloat16(y_score)
    negative_label = _negative_label(labels, positive) if labels.ndim == 2 else None
    return MatrixSamples(positive, scores, weights, counted, bfloat16, negative_label)


def check_class_count(held: int, new: int) -> None:
    if held != new:
        raise ValueError(f"y_score has {new} columns, but {held} are expected: one for each class.")


def _negative_label(labels: np.ndarray, positive: np.ndarray) -> int | None:
    """All cells of a checked label matrix that are not positive hold the same value."""
    cell = positive.argmin()
    return None if positive.flat[cell] else -1 if labels.flat[cell] == -1 else 0


def _check_not_logits(scores: np.ndarray) -> None:
    if scores.min() < 0 or scores.max() > 1:
        outside = (scores < 0) | (scores > 1)
        remedy = "Pass from_logits=True for a softmax, or False to rank the scores as they are."
        refuse_first("y_score", scores, outside, "{}, which is no probability,", remedy)


def _check_shapes(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    if scores.ndim != 2 or scores.shape[1] < 2:
        raise ValueError(
            f"y_score must have shape (rows, classes), with 2 classes or more; got {scores.shape}. "
            "For one score a row, use a binary accumulator or metric."
        )
    if labels.shape[1:] not in ((), (1,), scores.shape[1:]):
        raise ValueError(
            f"y_true must hold a class id for each row, or have y_score's shape {scores.shape}; "
            f"got shape {labels.shape}."
        )
    return labels if labels.shape == scores.shape else as_column(labels, "y_true")


def _check_one_class_a_row(positive: np.ndarray, counted: np.ndarray | None) -> None:
    """An ignored cell, which `positive` marks, may be its row's class."""
    known = positive if counted is None else positive & counted
    if not positive.any(axis=1).all() or known.sum(axis=1).max() > 1:
        raise ValueError(
            "from_logits applies a softmax, which needs one class a row, but y_true has rows with "
            "none or several. Multilabel logits rank as they are: leave from_logits off."
        )


def _softmax(logits: np.ndarray) -> np.ndarray:
    """In float64 and row order, so that a row's result depends on neither its dtype nor batch."""
    shares = logits.astype(np.float64, order="C")
    with np.errstate(over="ignore", under="ignore"):
        shares -= shares.max(axis=1, keepdims=True)
        np.exp(shares, out=shares)
        shares /= shares.sum(axis=1, keepdims=True)
    return shares
