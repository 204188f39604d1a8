"""Matrices that mark each row's labels, as bools: from dense ones, sparse ones or class ids."""

import functools
import sys
from typing import Any

import numpy as np

from fastroc._inputs.arrays import KERNEL_DTYPES
from fastroc._inputs.classes import encode_labels
from fastroc._inputs.errors import BadValueError, refuse_first
from fastroc._inputs.positives import find_positives, mark_all_ones, named_of_two
from fastroc._kernels.checks import SAW_MINUS_ONE, SAW_ZERO


def is_sparse(values: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(values)


def one_hot(ids: np.ndarray, classes: int) -> np.ndarray:
    """Shape (n, classes), from numbers of shape (n,)."""
    marks = (_class_ids(classes) == ids).T
    if np.count_nonzero(marks) != len(ids):
        remedy = f"A class id is a column of y_score: a whole number from 0 to {classes - 1}."
        refuse_first("y_true", ids, ~marks.any(axis=1), "an unknown class ({})", remedy)
    return marks


def positive_cells(matrix: np.ndarray) -> np.ndarray:
    """The positive cells of a label matrix, which holds 1 and either 0 or -1."""
    if (ones := _ones_among(matrix, (SAW_ZERO, SAW_MINUS_ONE))) is not None:
        return ones
    try:
        return find_positives(matrix.ravel(), None, named_of_two)[0].reshape(matrix.shape)
    except BadValueError as error:
        position = error.in_shape(matrix.shape).position
        raise BadValueError("y_true", error.problem, position, "Use 0 and 1.") from None
    except ValueError:
        raise ValueError("A matrix of labels in y_true must hold 0 and 1.") from None


def marked_cells(matrix: Any, name: str, keep_values: bool) -> Any:
    """The cells that a true or predicted label matrix marks. A sparse one comes back in CSR form.

    One whole number beside 0 marks a label. With `keep_values`, for rows that are only compared,
    any two will do, and are not turned into bools.
    """
    if not is_sparse(matrix):
        if (ones := _ones_among(matrix, (SAW_ZERO,))) is not None:
            return ones
        try:
            _check_two_values(matrix.ravel(), name, keep_values)
        except BadValueError as error:
            raise error.in_shape(matrix.shape) from None
    else:
        matrix = matrix.tocsr(copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        if _ones_among(matrix.data, ()) is not None:
            return matrix.astype(bool, copy=False)
        try:
            _check_two_values(matrix.data, name, any_two=False)
        except BadValueError as error:
            cells = matrix.tocoo()
            raise error.at(
                (cells.row.item(error.position), cells.col.item(error.position))
            ) from None
    return matrix if keep_values else matrix.astype(bool)


@functools.lru_cache(maxsize=8)
def _class_ids(classes: int) -> np.ndarray:
    """As a column. Building it takes as long as comparing a small batch with it."""
    return np.arange(classes, dtype=np.min_scalar_type(classes))[:, None]


def _ones_among(matrix: np.ndarray, others: tuple[int, ...]) -> np.ndarray | None:
    """`matrix == 1` in one pass, if the remaining cells are all of one kind in `others`."""
    if matrix.dtype.kind == "b":
        return matrix
    if matrix.dtype not in KERNEL_DTYPES:
        return None
    ones = np.empty_like(matrix, np.bool_, order="A")  # Fortran order is read with no copy too.
    return ones if mark_all_ones(matrix.ravel("A"), ones.ravel("A")) in (0, *others) else None


def _check_two_values(values: np.ndarray, name: str, any_two: bool) -> None:
    distinct, codes = encode_labels(values, name)
    if distinct.dtype.kind not in "biuf":
        raise ValueError(f"{name} is a matrix, so it must hold 0 and 1; got dtype {values.dtype}.")
    if len(distinct) > 2 or (np.count_nonzero(distinct) == 2 and not any_two):
        bad = ((distinct != 0) & (distinct != 1))[codes]
        remedy = "A matrix marks its labels with 1 and the rest with 0."
        refuse_first(name, values, bad, "the value {}", remedy)
