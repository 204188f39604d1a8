"""The arguments of a binary metric, checked once."""

from typing import Any, NamedTuple

import numpy as np

from fastroc._inputs.arrays import (
    KERNEL_DTYPES,
    as_array,
    as_array_or_coded,
    as_column,
    check_length,
    check_not_empty,
    is_bfloat16,
)
from fastroc._inputs.errors import BadValueError
from fastroc._inputs.numbering import Coded
from fastroc._inputs.numbers import all_weigh, check_scores, check_weights
from fastroc._inputs.positives import NEGATIVE_OF_FLAGS, Rule, find_positives, named_of_two
from fastroc._kernels.checks import SAW_ZERO, all_finite, mark_ones
from fastroc._threads import ROWS_PER_THREAD

# Row numbers then fit 32 bits, and twice the number of pairs fits a signed 64.
MAX_ROWS = 2**32 - 1

_BOOL, _FLOATS = np.dtype(bool), {np.dtype(np.float32), np.dtype(np.float64)}
_ndarray, _empty, _new_tuple = np.ndarray, np.empty, tuple.__new__  # Looked up once.


class Samples(NamedTuple):
    """Flat arrays of one length, with any stride. They may be views of the user's data."""

    positive: np.ndarray  # bool
    scores: np.ndarray  # finite bools, integers or floats of at most 64 bits
    weights: np.ndarray | None = None  # float32 or float64, all above zero
    kept: np.ndarray | None = None  # the input rows that remain, if any had zero weight
    negative_label: Any = None  # None if no row has it
    bfloat16: bool = False  # the float32 scores were widened from bfloat16


def check_samples(
    y_true: Any,
    y_score: Any,
    sample_weight: Any = None,
    pos_label: Any = None,
    *,
    drop_in_rule: Rule | None = None,
    flatten: bool = False,
    allow_empty: bool = False,
    score_name: str = "y_score",
    sort_next: bool = False,
) -> Samples:
    """Check every value, and leave out the rows of zero weight.

    A drop-in gives the rule by which scikit-learn picks its positive class. Its zero-weight rows
    are then checked too, and define classes. `flatten` admits labels and scores of any one shape.
    `sort_next` promises that the engine comes next. It finds NaN and infinity at no cost, so they
    are left to it where it can tell their position.
    """
    if plain := _plain_samples(y_true, y_score, sample_weight, pos_label, sort_next):
        return plain
    labels, scores = as_array_or_coded(y_true, "y_true"), as_array(y_score, score_name)
    names = None
    if isinstance(labels, Coded):
        names, labels = labels
    shape = labels.shape
    if len(shape) != 1 or scores.shape != shape:
        labels, scores, shape = _flat_pair(labels, scores, score_name, flatten)
    if not 0 < len(labels) <= MAX_ROWS:
        check_row_count(len(labels), allow_empty)
    weights = kept = checked_rows = None
    try:
        if sample_weight is not None:
            weights = _flat_weights(as_array(sample_weight, "sample_weight"), shape)
            weights, kept = check_weights(weights, allow_all_zero=allow_empty)
            if kept is not None:
                weights = weights[kept]
                if drop_in_rule is None:
                    labels, scores, checked_rows = labels[kept], scores[kept], kept
        positive, negative_label = find_positives(
            labels if names is None else Coded(names, labels),
            pos_label,
            drop_in_rule or named_of_two,
        )
        if not (sort_next and kept is None and len(shape) == 1 and scores.dtype in _FLOATS):
            scores = check_scores(scores, score_name)
    except BadValueError as error:
        among_all = error if checked_rows is None else error.among(checked_rows)
        raise among_all.in_shape(shape) from None
    if kept is not checked_rows:
        positive, scores = positive[kept], scores[kept]
    return Samples(positive, scores, weights, kept, negative_label, is_bfloat16(y_score))


def _plain_samples(
    labels: Any, scores: Any, weights: Any, pos_label: Any, sort_next: bool
) -> Samples | None:
    """The usual short input, on which each Python call saved counts. None for any other."""
    if not (
        type(labels) is type(scores) is _ndarray
        and labels.ndim == scores.ndim == 1
        and 0 < (rows := len(labels)) == len(scores) < ROWS_PER_THREAD
        and (pos_label is None or pos_label == 1)
        and (dtype := labels.dtype) in KERNEL_DTYPES
        and scores.dtype in _FLOATS
        and (sort_next or all_finite(scores))
        and (weights is None or _plain_weights(weights, rows))
    ):
        return None
    positive, flags = labels, SAW_ZERO
    if dtype is not _BOOL:
        positive = _empty(rows, _BOOL)
        flags = mark_ones(labels, positive)
    if flags not in NEGATIVE_OF_FLAGS:
        return None
    return _new_tuple(Samples, (positive, scores, weights, None, NEGATIVE_OF_FLAGS[flags], False))


def _plain_weights(weights: Any, rows: int) -> bool:
    is_column = type(weights) is _ndarray and weights.shape == (rows,)
    return is_column and weights.dtype in _FLOATS and all_weigh(weights)


def _flat_pair(
    labels: np.ndarray, scores: np.ndarray, score_name: str, flatten: bool
) -> tuple[np.ndarray, np.ndarray, tuple[int, ...]]:
    one_label_a_row = labels.shape[1:] in ((), (1,))
    if flatten and not one_label_a_row:
        if labels.shape != scores.shape:
            raise ValueError(
                f"y_true has shape {labels.shape} but {score_name} has shape {scores.shape}. "
                "Their shapes must be equal."
            )
        return labels.reshape(-1), scores.reshape(-1), labels.shape
    if one_label_a_row and scores.shape[1:] == (2,):
        raise ValueError(
            f"{score_name} has shape {scores.shape}, but binary labels take one score a row. "
            f"Pass the positive class's column of predict_proba, usually {score_name}[:, 1]."
        )
    labels, scores = as_column(labels, "y_true"), as_column(scores, score_name)
    check_length(scores, score_name, len(labels))
    return labels, scores, labels.shape


def _flat_weights(weights: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if len(shape) == 1:
        weights = as_column(weights, "sample_weight")
        check_length(weights, "sample_weight", shape[0])
    elif weights.shape != shape:
        raise ValueError(
            f"y_true has shape {shape} but sample_weight has shape {weights.shape}. "
            "Give one weight for each label, with np.broadcast_to if they repeat."
        )
    return weights.reshape(-1)


def check_row_count(rows: int, allow_empty: bool = False) -> None:
    if rows > MAX_ROWS:
        raise ValueError(
            f"y_true has {rows:,} rows, and one call takes at most {MAX_ROWS:,}. "
            "Use an Accumulator with max_bins, or fastroc.integrations.dask."
        )
    if not allow_empty:
        check_not_empty(rows)
