"""The arguments of a binary metric, checked once."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from fastroc._inputs.arrays import (
    KERNEL_DTYPES,
    as_array,
    as_array_or_encoded,
    as_scores,
    is_bfloat16,
    is_tensor,
)
from fastroc._inputs.errors import BadValueError
from fastroc._inputs.factorize import DictionaryEncoded
from fastroc._inputs.lazy import compute_together
from fastroc._inputs.numbers import all_positive_weights, check_scores, check_weights
from fastroc._inputs.positives import (
    DEFAULT_POS_LABELS,
    LABEL_DTYPES,
    NEGATIVE_OF_FLAGS,
    Rule,
    find_positives,
    named_of_two,
)
from fastroc._inputs.shapes import (
    MAX_ROWS,
    check_not_one_hot,
    check_row_count,
    check_same_order,
    flat_pair,
    flat_weights,
)
from fastroc._kernels.checks import SAW_ZERO, all_finite, mark_ones
from fastroc._threads import ROWS_PER_THREAD

_BOOL, _FLOATS = np.dtype(bool), {np.dtype(np.float32), np.dtype(np.float64)}
# Bound here to spare `_plain_samples` an attribute lookup each.
_ndarray, _empty, _contiguous = np.ndarray, np.empty, np.ascontiguousarray
_new_tuple = tuple.__new__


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
    allow_one_hot: bool = False,
    score_name: str = "y_score",
    sort_next: bool = False,
) -> Samples:
    """Check every value, and leave out the rows of zero weight.

    A metric that mirrors scikit-learn's passes `drop_in_rule`, by which that picks its positive
    class. Rows of zero weight are then checked too, and their labels count as classes.
    `flatten` admits labels and scores of any one shape, but two one-hot columns only with
    `allow_one_hot`. `sort_next` promises that the scores are sorted next. That finds NaN and
    infinity at no cost, so they are not searched for here if the sort can tell their position.
    """
    if plain := _plain_samples(y_true, y_score, sample_weight, pos_label, sort_next):
        return plain
    if is_tensor(y_score):  # Converting an expanded one may copy every cell.
        check_row_count(y_score.numel(), allow_empty=True)
    y_true, y_score, sample_weight = compute_together(y_true, y_score, sample_weight)
    labels, scores = as_array_or_encoded(y_true, "y_true"), as_scores(y_score, score_name)
    names = None
    if isinstance(labels, DictionaryEncoded):
        names, labels = labels.values, labels.codes
    shape, score_shape = labels.shape, scores.shape
    if len(shape) != 1 or score_shape != shape:
        labels, scores, shape = flat_pair(labels, scores, score_name, flatten)
        check_same_order(y_true, y_score, score_name)
    if not 0 < len(labels) <= MAX_ROWS:
        check_row_count(len(labels), allow_empty)
    weights = kept = checked_rows = None
    try:
        if sample_weight is not None:
            weights = flat_weights(as_array(sample_weight, "sample_weight"), shape)
            weights, kept = check_weights(weights, allow_all_zero=allow_empty)
            if kept is not None:
                weights = weights[kept]
                if drop_in_rule is None:
                    labels, scores, checked_rows = labels[kept], scores[kept], kept
        positive, negative_label = find_positives(
            labels if names is None else DictionaryEncoded(names, labels),
            pos_label,
            drop_in_rule or named_of_two,
        )
        if not (sort_next and kept is None and len(shape) == 1 and scores.dtype in _FLOATS):
            scores = check_scores(scores, score_name)
    except BadValueError as error:
        among_all = error if checked_rows is None else error.among(checked_rows)
        in_scores = error.argument == score_name and len(shape) > 1
        raise among_all.in_shape(score_shape if in_scores else shape) from None
    if kept is not checked_rows:
        positive, scores = positive[kept], scores[kept]
    if len(shape) > 1 and not allow_one_hot:
        check_not_one_hot(positive, kept, shape)
    return Samples(positive, scores, weights, kept, negative_label, is_bfloat16(y_score))


def _plain_samples(
    labels: Any, scores: Any, weights: Any, pos_label: Any, sort_next: bool
) -> Samples | None:
    """The usual short input, on which each Python call saved counts. None for any other."""
    if not (
        type(labels) is type(scores) is _ndarray
        and labels.ndim == scores.ndim == 1
        and 0 < (rows := len(labels)) == len(scores) < ROWS_PER_THREAD
        and pos_label in DEFAULT_POS_LABELS
        and (dtype := labels.dtype) in KERNEL_DTYPES
        and scores.dtype in _FLOATS
        and (sort_next or all_finite(_contiguous(scores)))
        and (weights is None or _plain_weights(weights, rows))
    ):
        return None
    positive, flags = labels, SAW_ZERO
    if dtype is not _BOOL:
        positive = _empty(rows, _BOOL)
        flags = mark_ones(_contiguous(labels, LABEL_DTYPES[dtype]), positive)
    if flags not in NEGATIVE_OF_FLAGS:
        return None
    return _new_tuple(Samples, (positive, scores, weights, None, NEGATIVE_OF_FLAGS[flags], False))


def _plain_weights(weights: Any, rows: int) -> bool:
    is_column = type(weights) is _ndarray and weights.shape == (rows,)
    return is_column and weights.dtype in _FLOATS and all_positive_weights(weights)


def check_models(
    y_true: Any, columns: Iterable[tuple[str, Any]], sample_weight: Any, pos_label: Any
) -> list[Samples]:
    """Samples for each (name in errors, scores). They share one array of labels and of weights."""
    checked: list[Samples] = []
    for name, scores in columns:
        own = check_samples(y_true, scores, sample_weight, pos_label, score_name=name)
        checked.append(
            checked[0]._replace(scores=own.scores, bfloat16=own.bfloat16) if checked else own
        )
        if own.kept is None:  # Then labels and weights need no second reading.
            y_true, sample_weight, pos_label = own.positive, None, None
    return checked
