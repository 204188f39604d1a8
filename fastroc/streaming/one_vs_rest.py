"""The accumulator of one binary problem for each class."""

from typing import Any, NamedTuple, Self

import numpy as np

from fastroc._inputs.samples import Samples
from fastroc._inputs.tracing import untraced
from fastroc.streaming.base import Stream
from fastroc.streaming.batches import check_has_rows, check_max_bins, common_negative
from fastroc.streaming.matrices import MatrixSamples, check_class_count, check_matrix_batch
from fastroc.streaming.per_class import OneVsRestEvaluation
from fastroc.streaming.scores import ScoreStore

# Small batches wait until they reach this many rows, so that an update does not loop over the
# classes. Large ones are cut to it, so that their columns are read from the cache.
_BLOCK_ROWS = 2048


class _Contents(NamedTuple):
    tallies: tuple[ScoreStore, ...] = ()  # one a class, from the first row on
    waiting: tuple[MatrixSamples, ...] = ()  # copies of batches that the tallies lack so far
    waiting_rows: int = 0
    rows: int = 0
    score_types: frozenset[np.dtype] = frozenset()
    negative_label: int | None = None

    def flushed(self) -> "_Contents":
        """The same rows, with no batch left waiting."""
        if not self.waiting:
            return self
        fields = zip(*self.waiting, strict=True)
        joined = (np.concatenate(x) if isinstance(x[0], np.ndarray) else x[0] for x in fields)
        tallies = _dealt_out(self.tallies, MatrixSamples._make(joined))
        return self._replace(tallies=tallies, waiting=(), waiting_rows=0)


class OneVsRestAccumulator(Stream[_Contents]):
    """An `Accumulator` for each column of multiclass or multilabel scores.

    `max_bins` bounds the memory of each class. Columns are ranked as they come; `from_logits`
    first turns each row of raw multiclass outputs into probabilities, by a softmax in float64.
    None ranks them as they come too, but refuses scores outside [0, 1] as probable logits.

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
        y_true: Any,
        y_score: Any,
        sample_weight: Any = None,
        *,
        ignore_index: int | None = None,
    ) -> None:
        """Copy in a batch: scores of shape (rows, classes), and weights of shape (rows,).

        `y_true` holds each row's class id, from 0 to classes - 1, or is a label matrix of the
        scores' shape. `ignore_index` leaves out the rows, or a matrix's cells, that have this
        label. A bad batch is treated as in `Accumulator.update`.
        """
        self._submit(y_true, y_score, sample_weight, ignore_index)

    @untraced
    def compute(self) -> OneVsRestEvaluation:
        """The `Evaluation` of each class on all rows so far, with their averages."""
        tallies = self.tallies()
        check_has_rows(self._contents.rows)
        return OneVsRestEvaluation([tally.bins() for tally in tallies], self.max_bins)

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
        # Floats mix freely and integers do not, so a tally might refuse this batch.
        types = contents.score_types | {batch.scores.dtype}
        in_doubt = len(types) > 1 and any(dtype.kind != "f" for dtype in types)
        can_wait = rows < _BLOCK_ROWS and not in_doubt
        if contents.waiting and not (can_wait and _form(batch) == _form(contents.waiting[0])):
            contents = contents.flushed()
        tallies = self._tallies_for(contents, classes)
        waiting, waiting_rows = contents.waiting, contents.waiting_rows
        if can_wait:
            copy = MatrixSamples._make(x.copy() if isinstance(x, np.ndarray) else x for x in batch)
            waiting, waiting_rows = (*waiting, copy), waiting_rows + rows
        else:
            tallies = _dealt_out(tallies, batch)
        rows += contents.rows
        grown = _Contents(tallies, waiting, waiting_rows, rows, types, negative_label)
        return grown if waiting_rows < _BLOCK_ROWS else grown.flushed()

    def _joined(self, other: Self) -> _Contents:
        own, theirs = self._flush(), other._flush()
        if not theirs.tallies:
            return own
        negative_label = common_negative(own.negative_label, theirs.negative_label)
        pairs = zip(self._tallies_for(own, len(theirs.tallies)), theirs.tallies, strict=True)
        return _Contents(
            tuple(tally.with_tally(peer) for tally, peer in pairs),
            rows=own.rows + theirs.rows,
            score_types=own.score_types | theirs.score_types,
            negative_label=negative_label,
        )

    def _tallies_for(self, contents: _Contents, classes: int) -> tuple[ScoreStore, ...]:
        check_class_count(len(contents.tallies) or classes, classes)
        return contents.tallies or tuple(ScoreStore(self.max_bins) for _ in range(classes))

    def _flush(self) -> _Contents:
        self._contents = self._contents.flushed()
        return self._contents

    def _columns(self) -> list[ScoreStore]:
        return list(self._flush().tallies)

    def _row_count(self) -> int:
        return self._contents.rows

    def _state(self) -> dict[str, Any]:
        own = self._flush()
        state = {"rows": own.rows, "classes": len(own.tallies)}
        for column, tally in enumerate(own.tallies):
            state |= {f"{column}.{key}": value for key, value in tally.state().items()}
        return state | {"negative_label": own.negative_label}

    def _from_state(self, state: dict[str, Any]) -> _Contents:
        columns: dict[str, dict[str, Any]] = {}
        for name, value in state.items():
            column, _, key = name.partition(".")
            columns.setdefault(column, {})[key] = value
        tallies = [
            ScoreStore.from_state(self.max_bins, columns[str(k)]) for k in range(state["classes"])
        ]
        return _Contents(
            tuple(tallies),
            rows=state["rows"],
            score_types=frozenset(x.dtype for tally in tallies for x in tally.score_arrays()),
            negative_label=state.get("negative_label"),
        )


def _dealt_out(tallies: tuple[ScoreStore, ...], batch: MatrixSamples) -> tuple[ScoreStore, ...]:
    """Tallies that each have their column of the batch too."""
    grown, weights, counted = list(tallies), batch.weights, batch.counted
    for start in range(0, len(batch.scores), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        for column, tally in enumerate(grown):
            rows = block if counted is None else start + np.flatnonzero(counted[block, column])
            own_weights = None if weights is None else weights[rows]
            cells = batch.positive[rows, column], batch.scores[rows, column]
            grown[column] = tally.with_rows(Samples(*cells, own_weights, bfloat16=batch.bfloat16))
    return tuple(grown)


def _form(batch: MatrixSamples) -> tuple[bool, bool, bool]:
    """Batches of one form can be joined."""
    return batch.weights is None, batch.counted is None, batch.bfloat16
