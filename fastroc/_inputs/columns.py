"""The arguments of a metric over a matrix of scores, checked once."""

import functools
import reprlib
from typing import Any, NamedTuple

import numpy as np

from fastroc._inputs.arrays import (
    KERNEL_DTYPES,
    as_array,
    as_scores,
    check_length,
    is_tensor,
)
from fastroc._inputs.classes import encode_labels, places_among
from fastroc._inputs.errors import BadValueError, refuse_first
from fastroc._inputs.frames import list_shape
from fastroc._inputs.numbers import check_scores, check_weights
from fastroc._inputs.positives import find_positives, mark_all_ones, named_of_two
from fastroc._inputs.samples import Samples, check_samples
from fastroc._inputs.shapes import (
    check_class_order,
    check_row_count,
    check_same_order,
    flat_weights,
)
from fastroc._kernels.checks import SAW_MINUS_ONE, SAW_ZERO


class Columns(NamedTuple):
    """One binary problem a column. Its positives are where `labels == wanted`.

    All three have the shape (rows, columns). Class ids are broadcast, so they take no memory.
    """

    labels: np.ndarray
    wanted: np.ndarray
    scores: np.ndarray
    weights: np.ndarray | None = None  # one a row, all above zero

    def column(self, index: int) -> Samples:
        positive = self.labels[:, index] == self.wanted[:, index]
        return Samples(positive, self.scores[:, index], self.weights)

    def positive(self, part: slice) -> np.ndarray:
        """Whether each cell of these columns is positive."""
        if self.labels.dtype.kind == "b":
            return self.labels[:, part]
        return np.equal(self.labels[:, part], self.wanted[:, part], order="F")

    def rows(self) -> Columns:
        """One unweighted problem a row."""
        return Columns(self.labels.T, self.wanted.T, self.scores.T)

    def pooled(self) -> Samples:
        """One problem of all the cells."""
        weights = None if self.weights is None else self.weights.repeat(self.scores.shape[1])
        return Samples((self.labels == self.wanted).ravel(), self.scores.ravel(), weights)


def row_shape(values: Any) -> tuple[int, ...]:
    """The shape of one row. Converts nothing."""
    if isinstance(values, (list, tuple)):
        return np.shape(values[0]) if values else ()
    shape = tuple(getattr(values, "shape", ())[1:])
    return (list_shape(values) or shape) if shape in ((), (1,)) else shape


def is_matrix(values: Any) -> bool:
    """Whether there is more than one value a row."""
    if type(values) is np.ndarray and values.ndim == 1:
        return False
    return row_shape(values) not in ((), (1,))


def check_columns(
    y_true: Any, y_score: Any, sample_weight: Any, average: str | None, labels: Any = None
) -> Columns:
    """Class labels of shape (n,), or a matrix of 0 and 1, against scores of shape (n, k).

    `labels` names the class of each column; the default is the sorted classes of `y_true`.
    `average` tells which cells are ranked together, and so how many there may be.
    """
    if is_tensor(y_score):  # Converting an expanded one may copy every cell.
        _check_problem_size(y_score.shape, average)
    scores = as_scores(y_score, "y_score")
    if scores.ndim != 2 or scores.shape[1] == 0:
        raise ValueError(f"y_score must have shape (n,) or (n, classes); got {scores.shape}.")
    _check_problem_size(scores.shape, average)
    if is_matrix(y_true):
        marks = as_array(y_true, "y_true")
        if marks.shape != scores.shape:
            raise ValueError(
                f"y_true has shape {marks.shape} but y_score has shape {scores.shape}. "
                "A matrix of labels needs one score for each label."
            )
        check_same_order(y_true, y_score, "y_score")
        marks, wanted = positive_cells(marks), np.ones(scores.shape[1], np.bool_)
    else:
        marks = column_of_each_row(y_true, y_score, labels, scores.shape)
        wanted = np.arange(scores.shape[1], dtype=marks.dtype)
    scores = check_scores(scores)
    weights = None
    if sample_weight is not None:
        marks, scores, weights, _ = weighted_rows(marks, scores, sample_weight)
    if marks.ndim == 1:
        marks = _as_rows(marks, scores.shape[1]).T
    return Columns(marks, _as_rows(wanted, len(scores)), scores, weights)


def check_shared_labels(y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any) -> Columns:
    """Binary labels of shape (n,) against each column of scores of shape (n, k)."""
    if is_tensor(y_score):
        _check_problem_size(y_score.shape, None)
    scores = as_scores(y_score, "y_score")
    if scores.ndim != 2 or scores.shape[1] == 0:
        raise ValueError(
            f"y_score must have shape (n, columns); got {scores.shape}. "
            "For a single column, use roc_auc_score."
        )
    stand_in = _as_rows(np.zeros(1, np.uint8), len(scores))[:, 0]
    rows = check_samples(y_true, stand_in, sample_weight, pos_label)
    try:
        scores = check_scores(scores if rows.kept is None else scores[rows.kept])
    except BadValueError as error:
        raise (error if rows.kept is None else error.among(rows.kept)) from None
    labels = _as_rows(np.ascontiguousarray(rows.positive), scores.shape[1]).T
    wanted = _as_rows(np.ones(scores.shape[1], np.bool_), len(scores))
    return Columns(labels, wanted, scores, rows.weights)


def check_row_weights(
    sample_weight: Any, rows: int, *, allow_all_zero: bool = False
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """A weight for each row, and the rows above zero (None when all are)."""
    if sample_weight is None:
        return None, None
    weights = flat_weights(as_array(sample_weight, "sample_weight"), (rows,))
    return check_weights(weights, allow_all_zero=allow_all_zero)


def weighted_rows(
    labels: np.ndarray, scores: np.ndarray, sample_weight: Any, *, allow_all_zero: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None, np.ndarray | None]:
    """Labels, scores and weights of the rows above zero weight, and those rows (None for all)."""
    weights, kept = check_row_weights(sample_weight, len(scores), allow_all_zero=allow_all_zero)
    if weights is None or kept is None:
        return labels, scores, weights, None
    return labels[kept], scores[kept], weights[kept], kept


def one_hot(ids: np.ndarray, classes: int) -> np.ndarray:
    """Shape (n, classes), from numbers of shape (n,)."""
    marks = (_class_ids(classes) == ids).T
    if np.count_nonzero(marks) != len(ids):
        remedy = f"A class id is a column of y_score: a whole number from 0 to {classes - 1}."
        refuse_first("y_true", ids, ~marks.any(axis=1), "an unknown class ({})", remedy)
    return marks


def positive_cells(matrix: np.ndarray) -> np.ndarray:
    """The positive cells of a label matrix, which holds 1 and either 0 or -1."""
    if (ones := ones_among(matrix, (SAW_ZERO, SAW_MINUS_ONE))) is not None:
        return ones
    try:
        return find_positives(matrix.ravel(), None, named_of_two)[0].reshape(matrix.shape)
    except BadValueError as error:
        position = error.in_shape(matrix.shape).position
        raise BadValueError("y_true", error.problem, position, "Use 0 and 1.") from None
    except ValueError:
        raise ValueError("A matrix of labels in y_true must hold 0 and 1.") from None


def ones_among(matrix: np.ndarray, others: tuple[int, ...]) -> np.ndarray | None:
    """`matrix == 1` in one pass, if the remaining cells are all of one kind in `others`."""
    if matrix.dtype.kind == "b":
        return matrix
    if matrix.dtype not in KERNEL_DTYPES:
        return None
    ones = np.empty_like(matrix, np.bool_, order="A")  # Fortran order is read with no copy too.
    return ones if mark_all_ones(matrix.ravel("A"), ones.ravel("A")) in (0, *others) else None


@functools.lru_cache(maxsize=8)
def _class_ids(classes: int) -> np.ndarray:
    """As a column. Building it takes as long as comparing a small batch with it."""
    return np.arange(classes, dtype=np.min_scalar_type(classes))[:, None]


def _as_rows(values: np.ndarray, rows: int) -> np.ndarray:
    """`np.broadcast_to` for a contiguous array, without its microseconds of checks."""
    return np.ndarray((rows, len(values)), values.dtype, values, 0, (0, values.itemsize))


def _check_problem_size(shape: tuple[int, ...], average: str | None) -> None:
    if len(shape) == 2:
        rows, columns = shape
        check_row_count(rows)
        if average in ("micro", "samples"):
            check_row_count(rows * columns if average == "micro" else columns, allow_empty=True)


def column_of_each_row(
    y_true: Any, y_score: Any, labels: Any, shape: tuple[int, ...], name: str = "y_score"
) -> np.ndarray:
    """The place of each row's class among `labels`, or among the sorted classes."""
    classes, codes = encode_labels(y_true)
    check_length(range(shape[0]), name, len(codes))
    named = classes
    if labels is not None:
        named, order = encode_labels(labels, "labels")
        if not np.array_equal(order, np.arange(len(order))):
            raise ValueError(f"labels must be sorted and unique, as the columns of {name} are.")
        places = places_among(named.tolist(), classes.tolist())
        if (unknown := places == len(named)).any():
            remedy = "Add it to labels."
            refuse_first("y_true", classes[codes], unknown[codes], "the label {}", remedy)
        codes = places[codes]
    if len(named) != shape[1]:
        source = "y_true" if labels is None else "labels"
        raise ValueError(
            f"{name} has {shape[1]} columns but {source} has {len(named)} classes, "
            f"{reprlib.repr(named.tolist())}. Each class needs one column."
            + (
                _advice_on_spare_columns(len(named))
                if labels is None and len(named) < shape[1]
                else ""
            )
        )
    check_class_order(y_score, named.tolist(), name)
    return codes.astype(np.int32)


def _advice_on_spare_columns(classes: int) -> str:
    absent = (
        " If y_true lacks some classes, name them all in labels. A metric without that "
        "argument takes y_true as a one-hot matrix."
    )
    binary = " If each column scores the same binary labels, use roc_auc_by_column."
    return binary + absent if classes <= 2 else absent
