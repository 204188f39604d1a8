"""The accumulator of one binary problem."""

from typing import Any, Self

from fastroc._inputs.tensors import any_on_device
from fastroc._inputs.tracing import call_untraced, is_traced, untraced
from fastroc.ranking.evaluation import Evaluation
from fastroc.streaming.base import Stream
from fastroc.streaming.batches import check_batch, check_has_rows, check_max_bins, is_large
from fastroc.streaming.scores import ScoreStore


class Accumulator(Stream[ScoreStore]):
    """Collects batches of labels and scores, and evaluates all their rows together.

    The result is exact, and the same for any split or merge order. `max_bins` bounds memory
    instead: past that many distinct scores, neighbours share a bin and areas come with bounds.
    Labels are bool, {0, 1} or {-1, 1}, or two values of which `pos_label` names one.

    >>> acc = Accumulator()
    >>> acc.update([0, 1], [0.1, 0.35])
    >>> acc.update([0, 1], [0.4, 0.8])
    >>> acc.compute().roc_auc
    0.75
    """

    _SETTINGS = ("pos_label", "max_bins")

    def __init__(self, pos_label: Any = None, max_bins: int | None = None) -> None:
        self.pos_label, self.max_bins = pos_label, check_max_bins(max_bins)
        self.reset()

    def update(
        self,
        y_true: Any,
        y_score: Any,
        sample_weight: Any = None,
        *,
        ignore_index: int | None = None,
    ) -> None:
        """Copy in a batch: labels, scores and weights of any one shape, one-class or empty too.

        Rows labelled `ignore_index` are left out. A bad batch raises ValueError and adds nothing.
        CUDA tensors are not waited for, so a bad batch of those is reported by `compute`.
        """
        if is_traced():
            return call_untraced(self._submit, y_true, y_score, sample_weight, ignore_index)
        in_chunks = self.max_bins is not None and is_large(y_score)
        if in_chunks or any_on_device((y_true, y_score, sample_weight)):
            self._submit(y_true, y_score, sample_weight, ignore_index)
        else:  # The general steps would take longer than copying a thousand rows.
            self._updates += 1
            samples = check_batch(y_true, y_score, sample_weight, self.pos_label, ignore_index)
            self._contents.add(samples)

    @untraced
    def compute(self) -> Evaluation:
        """What `evaluate` gives on all rows so far. The accumulator can be used further."""
        self._settle()
        check_has_rows(self._contents.rows)
        return Evaluation(*self._contents.bins())

    def _empty(self) -> ScoreStore:
        return ScoreStore(self.max_bins)

    def _with_batch(
        self,
        tally: ScoreStore,
        y_true: Any,
        y_score: Any,
        sample_weight: Any,
        ignore_index: int | None,
    ) -> ScoreStore:
        samples = check_batch(y_true, y_score, sample_weight, self.pos_label, ignore_index)
        return tally.with_rows(samples)

    def _joined(self, other: Self) -> ScoreStore:
        return self._contents.with_tally(other._contents)

    def _columns(self) -> list[ScoreStore]:
        return [self._contents]

    def _state(self) -> dict[str, Any]:
        return self._contents.state()

    def _from_state(self, state: dict[str, Any]) -> ScoreStore:
        return ScoreStore.from_state(self.max_bins, state)
