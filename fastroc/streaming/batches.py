"""One batch of a stream, binary or one-vs-rest: its checks, and its cutting into chunks."""

import math
import numbers
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastroc._inputs.arrays import (
    as_array,
    as_column,
    as_scores,
    check_length,
    is_bfloat16,
    is_tensor,
)
from fastroc._inputs.columns import one_hot, positive_cells, weighted_rows
from fastroc._inputs.errors import BadValueError, refuse_first
from fastroc._inputs.lazy import compute_together
from fastroc._inputs.numbers import check_scores
from fastroc._inputs.samples import Samples, check_samples
from fastroc._inputs.shapes import Shape, check_class_order, check_row_count, check_same_order

# A bounded stream checks and sorts a large batch at least this many scores at a time.
CHUNK_SCORES, _CHUNK_SCORES_PER_BIN = 1 << 18, 16
_FRAME_LIBRARIES = ("pandas", "polars", "pyarrow")


class MatrixSamples(NamedTuple):
    """`Samples` with a column for each class. The arrays may be views of the user's data."""

    positive: np.ndarray  # bool, (rows, classes)
    scores: np.ndarray  # (rows, classes)
    weights: np.ndarray | None  # (rows,), all above zero
    included: np.ndarray | None  # bool, (rows, classes); None if every cell counts
    bfloat16: bool
    negative_label: int | None  # of a label matrix: 0 or -1, if any cell has it

    def copy(self) -> MatrixSamples:
        return MatrixSamples(
            self.positive.copy(),
            self.scores.copy(),
            None if self.weights is None else self.weights.copy(),
            None if self.included is None else self.included.copy(),
            self.bfloat16,
            self.negative_label,
        )


def check_batch(
    y_true: Any,
    y_score: Any,
    sample_weight: Any,
    pos_label: Any,
    ignore_index: int | None,
    *,
    allow_one_hot: bool = False,
) -> Samples:
    """Rows labelled `ignore_index` are absent, like those of zero weight."""
    if ignore_index is None:
        return check_samples(
            y_true,
            y_score,
            sample_weight,
            pos_label,
            flatten=True,
            allow_empty=True,
            allow_one_hot=allow_one_hot,
        )
    y_true, y_score, sample_weight = compute_together(y_true, y_score, sample_weight)
    weights = zero_ignored(as_array(y_true, "y_true"), sample_weight, ignore_index)
    samples = check_batch(y_true, y_score, weights, pos_label, None, allow_one_hot=allow_one_hot)
    return samples._replace(weights=None) if sample_weight is None else samples


def check_matrix_batch(
    y_true: Any,
    y_score: Any,
    sample_weight: Any,
    from_logits: bool | None,
    ignore_index: int | None,
) -> MatrixSamples | None:
    """Class ids or a label matrix, against a column of scores a class. None if no row counts."""
    labels, scores = as_array(y_true, "y_true"), as_scores(y_score, "y_score")
    converted = scores is not y_score  # Only then can it have named columns, or be bfloat16.
    check_length(scores, "y_score", len(labels))
    if len(labels) == 0:
        return None
    labels, weights = _check_matrix_shapes(labels, scores), sample_weight
    if converted and labels.ndim == 1:
        check_class_order(y_score, range(scores.shape[1]))
    elif converted:
        check_same_order(y_true, y_score, "y_score")
    if ignore_index is not None and labels.ndim == 1:
        weights = zero_ignored(labels, sample_weight, ignore_index)
    kept = included = None
    if weights is not None:
        labels, scores, weights, kept = weighted_rows(labels, scores, weights, allow_all_zero=True)
    if ignore_index is not None and labels.ndim == 2:
        included = labels != check_ignore_index(ignore_index)
        # A softmax reads the whole row. 1 is the label that goes with both 0 and -1.
        read = included.any(axis=1, keepdims=True) if from_logits else included
        labels, scores = np.where(included, labels, True), np.where(read, scores, False)
    if len(labels) == 0 or (included is not None and not included.any()):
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
            _check_one_class_a_row(positive, included)
        scores = _softmax(scores)
    weights = None if sample_weight is None else weights
    bfloat16 = converted and not from_logits and is_bfloat16(y_score)
    negative_label = _negative_label(labels, positive) if labels.ndim == 2 else None
    return MatrixSamples(positive, scores, weights, included, bfloat16, negative_label)


def check_ignore_index(ignore_index: object) -> int | None:
    if ignore_index is None or isinstance(ignore_index, int | np.integer):
        return ignore_index  # type: ignore[return-value]
    raise ValueError(f"ignore_index must be None or an integer; got {ignore_index!r}.")


def zero_ignored(labels: np.ndarray, sample_weight: Any, ignore_index: int) -> np.ndarray:
    """Weights that are zero where the label is `ignore_index`."""
    check_row_count(labels.size, allow_empty=True)
    included = labels != check_ignore_index(ignore_index)
    if sample_weight is None:
        return included
    weights = as_array(sample_weight, "sample_weight")
    if weights.size != included.size:
        return weights  # The check of the weights reports this.
    return np.where(included.reshape(weights.shape), weights, 0)


def check_max_bins(max_bins: object) -> int | None:
    if max_bins is None:
        return None
    if not isinstance(max_bins, numbers.Integral) or int(max_bins) < 2:
        raise ValueError(f"max_bins must be None or a whole number, 2 or more; got {max_bins!r}.")
    return int(max_bins)


def common_negative(held: Any, new: Any) -> Any:
    """The negative class of two batches, each of which may have none."""
    if held is None or new is None or held == new:
        return new if held is None else held
    remedy = "Check pos_label. For one class against the rest, pass y_true == label."
    if (held, new) in ((0, -1), (-1, 0)):
        remedy = (
            "If -1 marks a missing label, pass ignore_index=-1 with every batch. "
            "If both are negatives, pass y_true == 1."
        )
    raise ValueError(
        f"y_true has a third class ({new!r}): the negative class of earlier rows is {held!r}. "
        f"{remedy}"
    )


def check_class_count(held: int, new: int) -> None:
    if held != new:
        raise ValueError(f"y_score has {new} columns, but {held} are expected: one for each class.")


def check_has_rows(rows: int) -> None:
    if rows == 0:
        raise ValueError("The accumulator has no rows. Call update with at least one first.")


def check_group_ids(groups: Any, y_true: Any) -> np.ndarray:
    """A flat integer id for each label. One id a row of a 2-D `y_true` serves that whole row."""
    ids, shape = as_array(groups, "groups"), as_array(y_true, "y_true").shape
    if ids.dtype.kind not in "iub":
        raise ValueError(f"groups must hold integer ids; got dtype {ids.dtype}.")
    if ids.shape in (shape[:1], (shape[0], 1)):
        return np.repeat(ids.reshape(-1), math.prod(shape[1:]))
    if ids.shape != shape:
        raise ValueError(
            f"y_true has shape {shape} but groups has shape {ids.shape}. Give an id for each row."
        )
    return ids.reshape(-1)


def chunk_scores(max_bins: int) -> int:
    """Each chunk's bins are merged with those before, which only a far larger chunk repays."""
    return max(CHUNK_SCORES, _CHUNK_SCORES_PER_BIN * max_bins)


def is_large(values: Any, max_bins: int) -> bool:
    """Whether `values` is more than a chunk, in a container that can be cut."""
    size = values.size if type(values) is np.ndarray else math.prod(_batch_shape(values))
    return size > chunk_scores(max_bins)


def split_batch(columns: Sequence[Any], size: int, *, whole_rows: bool) -> Iterator[Sequence[Any]]:
    """Chunks of `size` scores, with as many dimensions as the whole. None stays None.

    Columns that disagree in shape, or that cannot be cut, come back whole for the checks to judge.
    """
    shapes = [_batch_shape(values) for values in columns if values is not None]
    largest = max(map(math.prod, shapes))
    axis = next((axis for axis, length in enumerate(shapes[0]) if length > 1), 0)
    leading = shapes[0][: axis + 1]
    agree = bool(leading) and all(shape[: axis + 1] == leading for shape in shapes)
    if largest <= size or not agree or leading[-1] == 1 or (axis and whole_rows):
        yield columns
        return
    step = max(size * leading[-1] // largest, 1)
    for start in range(0, leading[-1], step):
        part = [None if x is None else _cut(x, axis, slice(start, start + step)) for x in columns]
        yield from split_batch(part, size, whole_rows=whole_rows)


def split_samples(samples: Samples, max_bins: int) -> Iterator[Samples]:
    """Chunks of rows that are checked already."""
    columns = samples.positive, samples.scores, samples.weights
    for positive, scores, weights in split_batch(columns, chunk_scores(max_bins), whole_rows=True):
        yield samples._replace(positive=positive, scores=scores, weights=weights, kept=None)


def _batch_shape(values: Any) -> Shape:
    """The axes along which `_cut` can slice: none for an unknown container."""
    if isinstance(values, np.ndarray):
        return values.shape
    if is_tensor(values):
        return tuple(values.shape) if values.layout == sys.modules["torch"].strided else ()
    if type(values) in (list, tuple):
        return (len(values),)
    library = type(values).__module__.partition(".")[0]
    if library in _FRAME_LIBRARIES and hasattr(values, "__len__"):
        return getattr(values, "shape", (len(values),))
    return ()


def _cut(values: Any, axis: int, span: slice) -> Any:
    by_position = getattr(values, "iloc", values)
    return by_position[(slice(None),) * axis + (span,)] if axis else by_position[span]


def _negative_label(labels: np.ndarray, positive: np.ndarray) -> int | None:
    """All cells of a checked label matrix that are not positive hold the same value."""
    cell = positive.argmin()
    return None if positive.item(cell) else -1 if labels.item(cell) == -1 else 0


def _check_not_logits(scores: np.ndarray) -> None:
    if scores.min() < 0 or scores.max() > 1:
        outside = (scores < 0) | (scores > 1)
        remedy = "Pass from_logits=True for a softmax, or False to rank the scores as they are."
        refuse_first("y_score", scores, outside, "{}, which is no probability,", remedy)


def _check_matrix_shapes(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    if scores.ndim != 2 or scores.shape[1] < 2:
        raise ValueError(
            f"y_score must have shape (rows, classes), with 2 classes or more; got {scores.shape}. "
            "For one score a row, use a binary accumulator or metric."
        )
    if labels.ndim == 1 or labels.shape == scores.shape:
        return labels
    if labels.shape[1:] != (1,):
        raise ValueError(
            f"y_true must hold a class id for each row, or have y_score's shape {scores.shape}; "
            f"got shape {labels.shape}."
        )
    return as_column(labels, "y_true")


def _check_one_class_a_row(positive: np.ndarray, included: np.ndarray | None) -> None:
    """An ignored cell, which `positive` marks, may be its row's class."""
    known = positive if included is None else positive & included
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
