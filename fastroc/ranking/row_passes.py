"""What the drop-ins that need no sort share: their checked rows, and one pass over them."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from fastroc._inputs.arrays import (
    KERNEL_DTYPES,
    as_array_or_encoded,
    as_column,
    as_scores,
    check_length,
    check_not_empty,
    is_bfloat16,
)
from fastroc._inputs.columns import check_row_weights, column_of_each_row
from fastroc._inputs.errors import refuse_first
from fastroc._inputs.factorize import DictionaryEncoded
from fastroc._inputs.lazy import compute_together
from fastroc._inputs.numbers import check_scores
from fastroc._inputs.positives import Rule, find_positives
from fastroc._inputs.shapes import check_same_order, flat_pair
from fastroc._threads import map_parts
from fastroc._types import ArrayLike

BLOCK_CELLS = 1 << 17  # Enough to repay a call, and a copy of them stays in the cache.
_EPSILONS = {np.dtype(char): float(np.finfo(char).eps) for char in "efd"}


class ScoredRows(NamedTuple):
    """Arguments of one length. Labels are yet to be checked, and floats may not be finite."""

    labels: np.ndarray | DictionaryEncoded  # a column, or a matrix of two or more
    scores: np.ndarray  # likewise
    weights: np.ndarray | None  # zero is allowed
    name: str  # of the scores' argument
    source: ArrayLike  # the scores as they were given

    @property
    def has_label_matrix(self) -> bool:
        return isinstance(self.labels, np.ndarray) and self.labels.ndim == 2

    @property
    def classes(self) -> int:
        return 2 if self.scores.ndim == 1 else self.scores.shape[1]

    @property
    def float_type(self) -> type:
        """The type in which kernels read probabilities."""
        narrow = self.scores.dtype.kind == "f" and self.scores.itemsize <= 4
        return np.float32 if narrow else np.float64

    def epsilon(self, of_source: bool = False) -> float:
        """The gap above 1 in the scores' type, or in the one that they were widened from."""
        if of_source and is_bfloat16(self.source):
            return 2.0**-7
        return _EPSILONS.get(self.scores.dtype, sys.float_info.epsilon)

    def positives(self, pos_label: object, rule: Rule) -> np.ndarray:
        """For binary labels and one score a row."""
        if self.has_label_matrix or self.scores.ndim == 2:
            flat_pair(_cells(self.labels), self.scores, self.name, flatten=False)  # It refuses.
        return find_positives(self.labels, pos_label, rule)[0]

    def class_ids(self, labels: ArrayLike | None) -> np.ndarray:
        """The place of each row's class among the sorted `labels`, or among all classes."""
        shape = (len(self.scores), self.classes)
        return column_of_each_row(self.labels, self.source, labels, shape, self.name)

    def refuse_improbable(self) -> NoReturn:
        scores = check_scores(self.scores, self.name)
        remedy = "Probabilities lie from 0 to 1: apply a sigmoid or a softmax to logits."
        refuse_first(self.name, scores, (scores < 0) | (scores > 1), "the value {}", remedy)


def read_rows(
    y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None, name: str
) -> ScoredRows:
    if sample_weight is None and (plain := _plain_rows(y_true, y_score, name)):
        return plain
    y_true, y_score, sample_weight = compute_together(y_true, y_score, sample_weight)
    labels, scores = as_array_or_encoded(y_true, "y_true"), as_scores(y_score, name)
    if isinstance(labels, np.ndarray):
        labels = _column_or_matrix(labels, "y_true")
    scores, rows = _column_or_matrix(scores, name), len(_cells(labels))
    check_length(scores, name, rows)
    check_not_empty(rows)
    check_same_order(y_true, y_score, name)
    if scores.dtype.char not in "efd":  # The pass itself finds NaN and infinity among floats.
        scores = check_scores(scores, name)
    return ScoredRows(labels, scores, check_row_weights(sample_weight, rows)[0], name, y_score)


def map_blocks[Result](
    work: Callable[..., Result],
    *columns: tuple[np.ndarray | None, DTypeLike],
    cells: int = BLOCK_CELLS,
) -> list[Result]:
    """`work(*blocks)` over the rows. A column is an array or None, and its new dtype.

    Unlike the slices of `map_contiguous`, blocks ignore the thread count, so floats may be summed.
    """
    rows, width = 0, 1
    for array, _ in columns:
        if array is not None:
            rows, width = len(array), max(width, array.size // len(array))
    if rows * width <= cells:
        return [work(*[a if a is None else np.ascontiguousarray(a, to) for a, to in columns])]
    step = max(1, cells // width)

    def run(start: int) -> Result:
        own = slice(start, start + step)
        return work(*[a if a is None else np.ascontiguousarray(a[own], to) for a, to in columns])

    return map_parts(run, range(0, rows, step))


def _plain_rows(labels: Any, scores: Any, name: str) -> ScoredRows | None:
    """The usual input, on which the steps of `read_rows` would take longer than a short pass."""
    is_plain = (
        type(labels) is type(scores) is np.ndarray
        and labels.ndim == scores.ndim == 1
        and len(labels) == len(scores) > 0
        and labels.dtype in KERNEL_DTYPES
        and scores.dtype in _EPSILONS
    )
    return ScoredRows(labels, scores, None, name, scores) if is_plain else None


def _cells(labels: np.ndarray | DictionaryEncoded) -> np.ndarray:
    return labels.codes if isinstance(labels, DictionaryEncoded) else labels


def _column_or_matrix(array: np.ndarray, name: str) -> np.ndarray:
    if array.ndim > 2 or array.shape[1:] == (0,):
        raise ValueError(f"{name} must have shape (n,) or (n, classes); got {array.shape}.")
    return array if array.ndim == 2 and array.shape[1] > 1 else as_column(array, name)
