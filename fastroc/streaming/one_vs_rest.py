"""The accumulator of one binary problem for each class."""

from typing import Any, Self

import numpy as np

from fastroc._inputs.batches import check_has_rows, check_max_bins
from fastroc._inputs.matrices import MatrixSamples, check_class_count, check_matrix_batch
from fastroc._inputs.samples import Samples
from fastroc.streaming.base import Stream
from fastroc.streaming.per_class import OneVsRestEvaluation
from fastroc.streaming.tally import Tally

# Small batches wait until they reach this many rows, so that an update does not loop over the
# classes. Large ones are cut to it, so that their columns are read from the cache.
_BLOCK_ROWS = 2048


class OneVsRestAccumulator(Stream):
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
    _tallies: list[Tally]
    _waiting: list[MatrixSamples]
    _score_types: set[np.dtype]
    _rows: int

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

    def compute(self) -> OneVsRestEvaluation:
        """The `Evaluation` of each class on all rows so far, with their averages."""
        tallies = self.tallies()
        check_has_rows(self._rows)
        return OneVsRestEvaluation([tally.bins() for tally in tallies], self.max_bins)

    def _add(self, y_true: Any, y_score: Any, sample_weight: Any, ignore_index: int | None) -> None:
        batch = check_matrix_batch(y_true, y_score, sample_weight, self.from_logits, ignore_index)
        if batch is None:
            return
        rows, classes = batch.scores.shape
        check_class_count(len(self._tallies) or classes, classes)
        # Floats mix freely and integers do not, so a tally might refuse this batch.
        types = self._score_types | {batch.scores.dtype}
        in_doubt = len(types) > 1 and any(dtype.kind != "f" for dtype in types)
        if in_doubt:
            for tally, scores in zip(self._columns(), batch.scores.T, strict=True):
                tally.score_type_with(scores)
        self._tallies = self._tallies or [Tally(self.max_bins) for _ in range(classes)]
        if in_doubt or rows >= _BLOCK_ROWS:
            self._columns()
            self._deal_out(batch)
        else:
            self._hold_back(batch)
        self._score_types = types
        self._rows += rows

    def _hold_back(self, batch: MatrixSamples) -> None:
        if self._waiting and _form(batch) != _form(self._waiting[0]):
            self._columns()
        self._waiting.append(
            MatrixSamples._make(x.copy() if isinstance(x, np.ndarray) else x for x in batch)
        )
        self._waiting_rows += len(batch.scores)
        if self._waiting_rows >= _BLOCK_ROWS:
            self._columns()

    def _columns(self) -> list[Tally]:
        """The tally of each class, with no batch left waiting."""
        waiting, self._waiting, self._waiting_rows = self._waiting, [], 0
        if waiting:
            fields = zip(*waiting, strict=True)
            joined = (np.concatenate(x) if isinstance(x[0], np.ndarray) else x[0] for x in fields)
            self._deal_out(MatrixSamples._make(joined))
        return self._tallies

    def _deal_out(self, batch: MatrixSamples) -> None:
        positive, scores, weights, counted, bfloat16 = batch
        for start in range(0, len(scores), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            for column, tally in enumerate(self._tallies):
                rows = block if counted is None else start + np.flatnonzero(counted[block, column])
                own_weights = None if weights is None else weights[rows]
                cells = positive[rows, column], scores[rows, column]
                tally.add(Samples(*cells, own_weights, bfloat16=bfloat16))

    def _clear(self) -> None:
        self._tallies, self._waiting = [], []
        self._score_types = set()
        self._rows = self._waiting_rows = 0

    def _row_count(self) -> int:
        return self._rows

    def _absorb(self, other: Self) -> None:
        if theirs := other._columns():
            own = self._columns() or [Tally(self.max_bins) for _ in theirs]
            check_class_count(len(own), len(theirs))
            for tally, peer in zip(own, theirs, strict=True):
                tally.score_type_with(*peer.score_arrays())
            for tally, peer in zip(own, theirs, strict=True):
                tally.merge(peer)
            self._tallies = own
            self._score_types |= other._score_types
            self._rows += other._rows

    def _state(self) -> dict[str, Any]:
        state = {"rows": self._rows, "classes": len(self._tallies)}
        for column, tally in enumerate(self._columns()):
            state |= {f"{column}.{key}": value for key, value in tally.state().items()}
        return state

    def _load(self, state: dict[str, Any]) -> None:
        columns: dict[str, dict[str, Any]] = {}
        for name, value in state.items():
            column, _, key = name.partition(".")
            columns.setdefault(column, {})[key] = value
        self._rows = state["rows"]
        self._tallies = [Tally(self.max_bins) for _ in range(state["classes"])]
        for index, tally in enumerate(self._tallies):
            tally.load(columns[str(index)])
            self._score_types |= {scores.dtype for scores in tally.score_arrays()}


def _form(batch: MatrixSamples) -> tuple[bool, bool, bool]:
    """Batches of one form can be joined."""
    return batch.weights is None, batch.counted is None, batch.bfloat16
