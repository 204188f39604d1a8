"""The accumulator of one binary problem."""

from typing import Any, Self

from numpy import ndarray
from numpy.typing import ArrayLike

from fastroc._inputs.tensors import host_views
from fastroc._inputs.tracing import call_untraced, is_traced, untraced
from fastroc.ranking.evaluation import Evaluation
from fastroc.streaming.base import Stream
from fastroc.streaming.batches import check_batch, check_has_rows, check_max_bins, is_large
from fastroc.streaming.scores import ScoreStore


class Accumulator(Stream[ScoreStore]):
    """Collects batches of labels and scores, and evaluates all their rows together.

    The result is exact, and the same for any split or merge order.

    Parameters
    ----------
    pos_label : int, float, bool or str, optional
        The positive one of two labels. Needed unless they are bool, {0, 1} or {-1, 1}.
    max_bins : int, optional
        Bounds memory: past this many distinct scores, neighbours share a bin and areas come
        with bounds. By default no scores are merged.

    Examples
    --------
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
        y_true: ArrayLike,
        y_score: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        ignore_index: int | None = None,
    ) -> None:
        """Copy in a batch, which may have one class or no rows.

        A bad batch raises ValueError and adds nothing. CUDA tensors are not waited for, so a bad
        batch of those is reported by `compute`.

        Parameters
        ----------
        y_true : array-like of any shape
            Binary labels. Each element is a row.
        y_score : array-like of the same shape
            Finite scores, higher for the positive class.
        sample_weight : array-like of the same shape, optional
            Weights, 0 or more.
        ignore_index : int, optional
            Rows with this label are left out.

        Examples
        --------
        >>> acc = Accumulator()
        >>> acc.update([0, 1, -100], [0.1, 0.8, 0.5], ignore_index=-100)
        >>> acc.rows
        2
        """
        if is_traced():
            return call_untraced(self._submit, y_true, y_score, sample_weight, ignore_index)
        if not (sample_weight is None and type(y_true) is type(y_score) is ndarray):
            if (views := host_views((y_true, y_score, sample_weight))) is None:
                return self._submit(y_true, y_score, sample_weight, ignore_index)
            y_true, y_score, sample_weight = views
        if self.max_bins is not None and is_large(y_score, self.max_bins):
            return self._submit(y_true, y_score, sample_weight, ignore_index)
        # The steps of `_submit` would take longer than copying a thousand rows.
        self._updates += 1
        samples = check_batch(y_true, y_score, sample_weight, self.pos_label, ignore_index)
        self._contents.add(samples)

    @untraced
    def compute(self) -> Evaluation:
        """What `evaluate` gives on all rows so far. The accumulator can be used further."""
        self._settle()
        check_has_rows(self._contents.rows)
        return self._contents.evaluation()

    def _empty(self) -> ScoreStore:
        return ScoreStore(self.max_bins)

    def _with_batch(
        self,
        store: ScoreStore,
        y_true: Any,
        y_score: Any,
        sample_weight: Any,
        ignore_index: int | None,
    ) -> ScoreStore:
        samples = check_batch(y_true, y_score, sample_weight, self.pos_label, ignore_index)
        return store.with_rows(samples)

    def _joined(self, other: Self) -> ScoreStore:
        return self._contents.with_store(other._contents)

    def _stores(self) -> list[ScoreStore]:
        return [self._contents]

    def _state(self) -> dict[str, Any]:
        return self._contents.state()

    def _from_state(self, state: dict[str, Any]) -> ScoreStore:
        return ScoreStore.from_state(self.max_bins, state)
