"""The arguments of a metric over a matrix of scores, checked once."""

import reprlib
from typing import Any, NamedTuple

import numpy as np

from fastroc._inputs.arrays import as_array, as_column, check_length, is_bfloat16
from fastroc._inputs.classes import encode_labels
from fastroc._inputs.errors import BadValueError, position_in, refuse_first
from fastroc._inputs.numbers import check_scores, check_weights
from fastroc._inputs.positives import find_positives, named_of_two
from fastroc._inputs.samples import Samples, check_row_count
from fastroc._threads import map_parts, row_slices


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

    def rows(self) -> "Columns":
        """One unweighted problem a row."""
        return Columns(self.labels.T, self.wanted.T, self.scores.T)

    def pooled(self) -> Samples:
        """One problem of all the cells."""
        check_row_count(self.scores.size)
        weights = None if self.weights is None else self.weights.repeat(self.scores.shape[1])
        return Samples((self.labels == self.wanted).ravel(), self.scores.ravel(), weights)


def row_shape(values: Any) -> tuple[int, ...]:
    """The shape of one row. Converts nothing."""
    if isinstance(values, list | tuple):
        return np.shape(values[0]) if values else ()
    return tuple(getattr(values, "shape", ())[1:])


def is_matrix(values: Any) -> bool:
    """Whether there is more than one value a row."""
    if type(values) is np.ndarray and values.ndim == 1:
        return False
    return row_shape(values) not in ((), (1,))


def check_columns(y_true: Any, y_score: Any, sample_weight: Any, labels: Any = None) -> Columns:
    """Class labels of shape (n,), or a matrix of 0 and 1, against scores of shape (n, k).

    `labels` names the class of each column; the default is the sorted classes of `y_true`.
    """
    scores = as_array(y_score, "y_score")
    if scores.ndim != 2:
        raise ValueError(f"y_score must have shape (n,) or (n, classes); got {scores.shape}.")
    check_row_count(len(scores))
    if is_matrix(y_true):
        marks = check_indicators(as_array(y_true, "y_true"), scores.shape)
        wanted = np.ones(1, np.bool_)
    else:
        marks = _column_of_each_row(y_true, labels, scores.shape)[:, None]
        wanted = np.arange(scores.shape[1], dtype=marks.dtype)
    scores = check_scores(scores)
    weights, kept = check_row_weights(sample_weight, len(scores))
    if kept is not None:
        marks, scores = marks[kept], scores[kept]
    shape = scores.shape
    return Columns(np.broadcast_to(marks, shape), np.broadcast_to(wanted, shape), scores, weights)


def check_row_weights(
    sample_weight: Any, rows: int, *, allow_all_zero: bool = False
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """The weights above zero, and their rows (None when that is all of them)."""
    if sample_weight is None:
        return None, None
    weights = as_column(as_array(sample_weight, "sample_weight"), "sample_weight")
    check_length(weights, "sample_weight", rows)
    weights, kept = check_weights(weights, allow_all_zero=allow_all_zero)
    return weights if kept is None else weights[kept], kept


def check_probabilities(scores: np.ndarray, y_score: Any) -> None:
    """Refuse rows that do not sum to 1, within the precision of `y_score`, their source."""
    tolerance = 1.001e-5
    if is_bfloat16(y_score):
        tolerance += 2.0**-7
    elif scores.dtype.kind == "f":
        precision = np.finfo(scores.dtype)
        tolerance += float(precision.eps) + scores.shape[1] * float(precision.smallest_subnormal)
    dtype = np.result_type(scores.dtype, np.float32)
    parts = [
        slice(part.start // scores.shape[1], part.stop // scores.shape[1])
        for part in row_slices(scores.size)
    ]
    sums = np.concatenate(
        map_parts(lambda part: np.einsum("ij->i", scores[part], dtype=dtype), parts)
    )
    wrong = np.abs(sums - 1) > tolerance
    if wrong.any():
        remedy = "Multiclass AUC takes probabilities that sum to 1: apply a softmax to logits."
        refuse_first("y_score", sums, wrong, "a row that sums to {}", remedy)


def check_indicators(marks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if marks.shape != shape:
        raise ValueError(
            f"y_true has shape {marks.shape} but y_score has shape {shape}. "
            "A matrix of labels needs one score for each label."
        )
    if marks.dtype.kind in "iuf" and marks.flags.f_contiguous:
        try:
            return find_positives(marks.T.ravel(), None, named_of_two)[0].reshape(shape[::-1]).T
        except ValueError:
            pass  # Reported below, by rows.
    try:
        return find_positives(marks.ravel(), None, named_of_two)[0].reshape(shape)
    except BadValueError as error:
        position = position_in(shape, int(error.position))  # type: ignore[arg-type]
        raise BadValueError("y_true", error.problem, position, "Use 0 and 1.") from None
    except ValueError:
        raise ValueError("A matrix of labels in y_true must hold 0 and 1.") from None


def _column_of_each_row(y_true: Any, labels: Any, shape: tuple[int, ...]) -> np.ndarray:
    classes, codes = encode_labels(y_true)
    if len(codes) != shape[0]:
        check_length(np.broadcast_to(0, shape[0]), "y_score", len(codes))
    named = classes
    if labels is not None:
        named, order = encode_labels(labels, "labels")
        if not np.array_equal(order, np.arange(len(order))):
            raise ValueError("labels must be sorted and unique, as the columns of y_score are.")
        column_of = {label: index for index, label in enumerate(named.tolist())}
        places = np.array([column_of.get(label, -1) for label in classes.tolist()])
        if places.min() < 0:
            unknown = (places < 0)[codes]
            refuse_first("y_true", classes[codes], unknown, "the label {}", "Add it to labels.")
        codes = places[codes]
    if len(named) != shape[1]:
        source = "y_true" if labels is None else "labels"
        raise ValueError(
            f"y_score has {shape[1]} columns but {source} has {len(named)} classes, "
            f"{reprlib.repr(named.tolist())}. Each class needs one column."
        )
    return codes.astype(np.int32)
