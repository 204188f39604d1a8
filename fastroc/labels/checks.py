"""Checks of the arguments of metrics of predicted labels."""

import numbers
import reprlib
import sys
from typing import Any, NamedTuple

import numpy as np

from fastroc._inputs.arrays import (
    as_array,
    as_array_or_encoded,
    as_column,
    check_length,
    check_not_empty,
)
from fastroc._inputs.classes import encode, encode_labels, places_among
from fastroc._inputs.columns import check_row_weights, ones_among
from fastroc._inputs.errors import BadValueError, check_choice, refuse_first
from fastroc._inputs.factorize import DictionaryEncoded, look_up
from fastroc._inputs.lazy import compute_together
from fastroc._inputs.positives import named_of_predicted
from fastroc._inputs.shapes import check_same_order
from fastroc._kernels.checks import SAW_ZERO
from fastroc._types import ArrayLike

_AVERAGES = ("binary", "micro", "macro", "weighted", "samples", None)


class Predictions(NamedTuple):
    """Columns of one length, whose values are yet to be checked, or matrices of one shape."""

    true: Any  # an array, a DictionaryEncoded column or a sparse matrix
    pred: Any
    weights: np.ndarray | None  # float32 or float64, and zero is allowed
    multilabel: bool


def check_predictions(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    sample_weight: ArrayLike | None,
    *,
    allow_multilabel: bool = True,
) -> Predictions:
    y_true, y_pred, sample_weight = compute_together(y_true, y_pred, sample_weight)
    (true, true_rows), (pred, pred_rows) = (
        _read_labels(y_true, "y_true"),
        _read_labels(y_pred, "y_pred"),
    )
    multilabel = true_rows.ndim == 2
    if true_rows.shape != pred_rows.shape:
        if multilabel or pred_rows.ndim == 2:
            raise ValueError(
                f"y_true has shape {true_rows.shape} but y_pred has shape {pred_rows.shape}. "
                "Pass one label a row in both, or indicator matrices of one shape. "
                "To turn a matrix of scores into labels, take its argmax(axis=1)."
            )
        check_length(pred_rows, "y_pred", len(true_rows))
    if multilabel and not allow_multilabel:
        raise ValueError(
            f"This metric takes one label a row, and y_true has shape {true.shape}. "
            "Take argmax(axis=1) of one-hot labels, or pass one column at a time."
        )
    if multilabel:
        check_same_order(y_true, y_pred, "y_pred")
    rows = true_rows.shape[0]
    check_not_empty(rows)
    return Predictions(true, pred, check_row_weights(sample_weight, rows)[0], multilabel)


def check_no_overflow(matrix: np.ndarray, rounded: np.ndarray) -> None:
    """Integer sums that wrapped around lie 2**64 or more from the same sums in floats."""
    if (np.abs(rounded - matrix) > 2**62).any():
        raise ValueError("sample_weight sums to more than int64 holds. Convert it to floats.")


def encode_together(predictions: Predictions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sorted classes of both columns, and the index of each true and predicted label."""
    of_true, true = encode_labels(predictions.true, "y_true")
    of_pred, pred = encode_labels(predictions.pred, "y_pred")
    # Python compares numbers of different types exactly, where NumPy may round them.
    dtype = of_true.dtype if of_true.dtype == of_pred.dtype else object
    try:
        classes, places = encode(np.concatenate([of_true, of_pred], dtype=dtype), "labels")
    except ValueError as error:
        raise ValueError(
            f"y_true has the labels {reprlib.repr(of_true.tolist())} and y_pred "
            f"{reprlib.repr(of_pred.tolist())}. Use one kind of label in both."
        ) from error
    if len(of_true) < len(classes):
        true = look_up(places[: len(of_true)], true)
    if len(of_pred) < len(classes):
        pred = look_up(places[len(of_true) :], pred)
    return classes, true, pred


def places_of_labels(classes: list[Any], labels: list[Any]) -> np.ndarray:
    """`places_among`, but as in scikit-learn's rates a number names the text that spells it."""
    if labels and isinstance(labels[0], str) != isinstance(classes[0], str):
        classes, labels = list(map(str, classes)), list(map(str, labels))
    return places_among(classes, labels)


def check_indicators(predictions: Predictions, *, keep_values: bool = False) -> tuple[Any, Any]:
    """Both matrices as bools: dense, or in CSR form if either is sparse."""
    true = marked_cells(predictions.true, "y_true", keep_values)
    pred = marked_cells(predictions.pred, "y_pred", keep_values)
    sparse = next((type(matrix) for matrix in (true, pred) if is_sparse(matrix)), None)
    return (true, pred) if sparse is None else (sparse(true), sparse(pred))


def chosen_indicators(predictions: Predictions, labels: ArrayLike | None) -> tuple[Any, Any]:
    """`check_indicators`, with only the columns that `labels` numbers."""
    true, pred = check_indicators(predictions)
    if labels is None:
        return true, pred
    columns = _check_column_numbers(labels, true.shape[1])
    return true[:, columns], pred[:, columns]


def check_labels(labels: ArrayLike) -> list[Any]:
    return as_column(as_array(labels, "labels"), "labels").tolist()


def _check_column_numbers(labels: ArrayLike, columns: int) -> list[int]:
    chosen = check_labels(labels)
    if not all(label in range(columns) for label in chosen):
        raise ValueError(
            f"For indicator matrices, labels are column numbers from 0 to {columns - 1}; "
            f"got {reprlib.repr(chosen)}."
        )
    return [int(label) for label in chosen]


def check_whole_number(name: str, value: object, least: int) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more; got {value!r}.")
    return int(value)


def check_warn_for(warn_for: object) -> None:
    if not isinstance(warn_for, tuple | list | set):
        raise ValueError(f"warn_for must be a tuple, list or set of names; got {warn_for!r}.")


def check_zero_division(zero_division: object) -> float | None:
    """The value of an undefined rate, or None for 0 with a warning."""
    if isinstance(zero_division, str) and zero_division == "warn":
        return None
    if isinstance(zero_division, numbers.Real):
        value = float(zero_division)
        if value in (0, 1) or value != value:
            return value
    raise ValueError(f"zero_division must be 'warn', 0, 1 or NaN; got {zero_division!r}.")


def check_average(average: str | None, multilabel: bool) -> None:
    check_choice("average", average, _AVERAGES)
    if average == ("binary" if multilabel else "samples"):
        kind = "indicator matrices" if multilabel else "one label a row"
        others = tuple(option for option in _AVERAGES if option != average)
        raise ValueError(f"average={average!r} does not apply to {kind}. Use one of {others}.")


def check_pos_label(classes: list[Any], pos_label: object) -> int:
    """The index of the positive class, or `len(classes)` if no row has it."""
    pos_label = named_of_predicted(classes, pos_label)
    if pos_label in classes:
        return classes.index(pos_label)
    return places_of_labels(classes, [pos_label]).item()


def check_some_are_true(labels: list[Any], places_of_true: np.ndarray) -> None:
    if not (places_of_true < len(labels)).any():
        raise ValueError(
            f"At least one of labels must occur in y_true; got {reprlib.repr(labels)}."
        )


def _read_labels(values: Any, name: str) -> tuple[Any, Any]:
    """A column or a matrix of two or more columns, and an array of the same shape."""
    if type(values) is not np.ndarray and is_sparse(values):
        if values.ndim != 2 or values.shape[1] < 2:
            raise TypeError(f"A sparse {name} needs two or more columns; got {values.shape}.")
        return values, values
    array = as_array_or_encoded(values, name)
    if isinstance(array, DictionaryEncoded):
        return array, array.codes
    if array.ndim != 1 and (array.ndim > 2 or array.shape[1] < 2):
        array = as_column(array, name)
    return array, array


def is_sparse(values: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(values)


def marked_cells(matrix: Any, name: str, keep_values: bool) -> Any:
    """The cells that a true or predicted label matrix marks. A sparse one comes back in CSR form.

    One whole number beside 0 marks a label. With `keep_values`, for rows that are only compared,
    any two will do, and are not turned into bools.
    """
    if not is_sparse(matrix):
        if (ones := ones_among(matrix, (SAW_ZERO,))) is not None:
            return ones
        try:
            _check_two_values(matrix.ravel(), name, keep_values)
        except BadValueError as error:
            raise error.in_shape(matrix.shape) from None
    else:
        matrix = matrix.tocsr(copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        if ones_among(matrix.data, ()) is not None:
            return matrix.astype(bool, copy=False)
        try:
            _check_two_values(matrix.data, name, any_two=False)
        except BadValueError as error:
            cells = matrix.tocoo()
            raise error.at(
                (cells.row.item(error.position), cells.col.item(error.position))
            ) from None
    return matrix if keep_values else matrix.astype(bool)


def _check_two_values(values: np.ndarray, name: str, any_two: bool) -> None:
    distinct, codes = encode_labels(values, name)
    if distinct.dtype.kind not in "biuf":
        raise ValueError(f"{name} is a matrix, so it must hold 0 and 1; got dtype {values.dtype}.")
    if len(distinct) > 2 or (np.count_nonzero(distinct) == 2 and not any_two):
        bad = ((distinct != 0) & (distinct != 1))[codes]
        remedy = "A matrix marks its labels with 1 and the rest with 0."
        refuse_first(name, values, bad, "the value {}", remedy)
