"""The accumulator of one binary problem for each class."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from fastroc._inputs.samples import Samples
from fastroc._inputs.tracing import untraced
from fastroc.streaming.base import Stream
from fastroc.streaming.batches import (
    MatrixSamples,
    check_class_count,
    check_has_rows,
    check_matrix_batch,
    check_max_bins,
    common_negative,
)
from fastroc.streaming.per_class import OneVsRestEvaluation
from fastroc.streaming.scores import ScoreStore

# Small batches wait until they reach this many rows, so that an update does not loop over the
# classes. Large ones are cut to it, so that their columns are read from the cache.
_BLOCK_ROWS = 2048


class _Contents(NamedTuple):
    stores: tuple[ScoreStore, ...] = ()  # one a class, from the first row on
    waiting: tuple[MatrixSamples, ...] = ()  # copies of batches that the stores lack so far
    waiting_rows: int = 0
    rows: int = 0
    score_types: frozenset[np.dtype] = frozenset()
    negative_label: int | None = None

    def flushed(self) -> _Contents:
        """The same rows, with no batch left waiting."""
        if not self.waiting:
            return self
        fields = zip(*self.waiting, strict=True)
        joined = (np.concatenate(x) if isinstance(x[0], np.ndarray) else x[0] for x in fields)
        stores = _with_columns(self.stores, MatrixSamples._make(joined))
        return self._replace(stores=stores, waiting=(), waiting_rows=0)


class OneVsRestAccumulator(Stream[_Contents]):
    """An `Accumulator` for each column of multiclass or multilabel scores.

    Parameters
    ----------
    max_bins : int, optional
        Bounds the memory of each class, as in `Accumulator`.
    from_logits : bool or None, default False
        True turns each row of multiclass logits into probabilities, by a softmax in float64.
        False ranks scores as they come. None does too, but refuses any outside [0, 1].

    Examples
    --------
    >>> acc = OneVsRestAccumulator()
    >>> acc.update([0, 1], [[0.7, 0.2, 0.1], [0.3, 0.3, 0.4]])
    >>> acc.update([2, 1], [[0.2, 0.4, 0.4], [0.1, 0.8, 0.1]])
    >>> acc.compute().roc_auc(average=None).round(2).tolist()
    [1.0, 0.75, 0.83]
    """

    _SETTINGS = ("max_bins", "from_logits")
    _SCORE_MATRIX = True

    def __init__(self, *, max_bins: int | None = None, from_logits: bool | None = False) -> None:
        self.max_bins = check_max_bins(max_bins)
        self.from_logits = None if from_logits is None else bool(from_logits)
        self.reset()

    def update(
        self,
        y_true: ArrayLike,
        y_score: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        ignore_index: int | None = None,
    ) -> None:
        """Copy in a batch, in which any class may be absent.

        A bad batch is treated as in `Accumulator.update`.

        Parameters
        ----------
        y_true : array-like of shape (rows,) or (rows, classes)
            Each row's class id, from 0 to classes - 1, or a matrix of 0 and 1.
        y_score : array-like of shape (rows, classes)
            Finite scores, with a column for each class.
        sample_weight : array-like of shape (rows,), optional
            Weights, 0 or more.
        ignore_index : int, optional
            The rows, or a label matrix's cells, that have this label are left out.

        Examples
        --------
        >>> acc = OneVsRestAccumulator()
        >>> acc.update([[1, 0], [0, 1], [1, 1]], [[0.9, 0.2], [0.3, 0.6], [0.7, 0.8]])
        >>> acc.compute().roc_auc()
        1.0
        """
        self._submit(y_true, y_score, sample_weight, ignore_index)

    @untraced
    def compute(self) -> OneVsRestEvaluation:
        """The `Evaluation` of each class on all rows so far, with their averages."""
        stores = self.stores()
        check_has_rows(self._contents.rows)
        return OneVsRestEvaluation([store.evaluation() for store in stores], self.max_bins)

    def _empty(self) -> _Contents:
        return _Contents()

    def _with_batch(
        self,
        contents: _Contents,
        y_true: Any,
        y_score: Any,
        sample_weight: Any,
        ignore_index: int | None,
    ) -> _Contents:
        batch = check_matrix_batch(y_true, y_score, sample_weight, self.from_logits, ignore_index)
        if batch is None:
            return contents
        rows, classes = batch.scores.shape
        negative_label = common_negative(contents.negative_label, batch.negative_label)
        # A store may refuse to mix integer scores with another dtype, and must do so in this call.
        types = contents.score_types
        if batch.scores.dtype not in types:
            types |= {batch.scores.dtype}
        may_be_refused = len(types) > 1 and any(dtype.kind != "f" for dtype in types)
        can_wait = rows < _BLOCK_ROWS and not may_be_refused
        if contents.waiting and not (can_wait and _form(batch) == _form(contents.waiting[0])):
            contents = contents.flushed()
        stores = contents.stores
        if len(stores) != classes:
            stores = self._stores_for(contents, classes)
        waiting, waiting_rows = contents.waiting, contents.waiting_rows
        if can_wait:
            waiting, waiting_rows = (*waiting, batch.copy()), waiting_rows + rows
        else:
            stores = _with_columns(stores, batch)
        rows += contents.rows
        grown = _Contents(stores, waiting, waiting_rows, rows, types, negative_label)
        return grown if waiting_rows < _BLOCK_ROWS else grown.flushed()

    def _joined(self, other: Self) -> _Contents:
        own, theirs = self._flush(), other._flush()
        if not theirs.stores:
            return own
        negative_label = common_negative(own.negative_label, theirs.negative_label)
        pairs = zip(self._stores_for(own, len(theirs.stores)), theirs.stores, strict=True)
        return _Contents(
            tuple(store.with_store(peer) for store, peer in pairs),
            rows=own.rows + theirs.rows,
            score_types=own.score_types | theirs.score_types,
            negative_label=negative_label,
        )

    def _stores_for(self, contents: _Contents, classes: int) -> tuple[ScoreStore, ...]:
        check_class_count(len(contents.stores) or classes, classes)
        return contents.stores or tuple(ScoreStore(self.max_bins) for _ in range(classes))

    def _flush(self) -> _Contents:
        self._contents = self._contents.flushed()
        return self._contents

    def _stores(self) -> list[ScoreStore]:
        return list(self._flush().stores)

    def _row_count(self) -> int:
        return self._contents.rows

    def _state(self) -> dict[str, Any]:
        own = self._flush()
        state = {"rows": own.rows, "classes": len(own.stores)}
        for column, store in enumerate(own.stores):
            state |= {f"{column}.{key}": value for key, value in store.state().items()}
        return state | {"negative_label": own.negative_label}

    def _from_state(self, state: dict[str, Any]) -> _Contents:
        columns: dict[str, dict[str, Any]] = {}
        for name, value in state.items():
            column, _, key = name.partition(".")
            columns.setdefault(column, {})[key] = value
        stores = [
            ScoreStore.from_state(self.max_bins, columns[str(k)]) for k in range(state["classes"])
        ]
        return _Contents(
            tuple(stores),
            rows=state["rows"],
            score_types=frozenset(x.dtype for store in stores for x in store.score_arrays()),
            negative_label=state.get("negative_label"),
        )


def _with_columns(stores: tuple[ScoreStore, ...], batch: MatrixSamples) -> tuple[ScoreStore, ...]:
    """Stores that each have their column of the batch too."""
    grown, weights, included = list(stores), batch.weights, batch.included
    for start in range(0, len(batch.scores), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        for column, store in enumerate(grown):
            rows = block if included is None else start + np.flatnonzero(included[block, column])
            own_weights = None if weights is None else weights[rows]
            positive, scores = batch.positive[rows, column], batch.scores[rows, column]
            samples = Samples(positive, scores, own_weights, bfloat16=batch.bfloat16)
            grown[column] = store.with_rows(samples)
    return tuple(grown)


def _form(batch: MatrixSamples) -> tuple[bool, bool, bool]:
    """Batches can be concatenated if these are equal."""
    return batch.weights is None, batch.included is None, batch.bfloat16
