"""The checked rows of one binary problem, in whichever form takes less memory."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from fastroc._engine import binary
from fastroc._engine.counts import Counts, estimate_distinct
from fastroc._engine.merge import BinnedCounts, common_score_type, merge_bins
from fastroc._inputs.samples import MAX_ROWS, Samples
from fastroc.ranking.evaluation import Evaluation
from fastroc.streaming.batches import common_negative, is_large, split_samples

AreaName = Literal["roc_auc", "average_precision"]

_FEWEST_ROWS_TO_COUNT = 1 << 15
_MOST_ROWS_HELD = MAX_ROWS // 2
_SAMPLE_STEP = 17  # A prime, so that it shares no factor with a usual batch size.


_contiguous = np.ascontiguousarray  # Spares each write an attribute lookup.


class GrowingArray:
    """An array on a bytearray, which appends fast and keeps at most an eighth spare.

    Its holder keeps the count of the rows. So a write past that count changes nothing for the
    holder, and is overwritten by the next one if its batch is never accepted.
    """

    def __init__(self, values: np.ndarray) -> None:
        self.dtype, self._itemsize = values.dtype, values.itemsize
        self._bytes = bytearray(_contiguous(values).data)

    def write(self, start: int, values: np.ndarray) -> None:
        """Put `values` at `start`, in place of all that follows."""
        offset = start * self._itemsize
        try:
            if len(self._bytes) > offset:
                del self._bytes[offset:]
            self._bytes.extend(_contiguous(values, self.dtype))
        except BufferError:  # A view is still alive, as in a traceback. It keeps the old bytes.
            self._bytes = self._bytes[:offset]
            self.write(start, values)

    def first(self, rows: int) -> np.ndarray:
        return np.frombuffer(self._bytes, self.dtype, rows)


class ScoreBuffer(NamedTuple):
    """Rows as they came."""

    positive: GrowingArray
    scores: GrowingArray
    weights: GrowingArray | None = None  # until a batch has them

    @classmethod
    def empty(cls, dtype: np.dtype | type = bool) -> ScoreBuffer:
        return cls(GrowingArray(np.empty(0, bool)), GrowingArray(np.empty(0, dtype)))

    def first(self, rows: int, bfloat16: bool) -> Samples:
        weights = None if self.weights is None else self.weights.first(rows)
        positive, scores = self.positive.first(rows), self.scores.first(rows)
        return Samples(positive, scores, weights, bfloat16=bfloat16)

    def widened(self, rows: int, dtype: np.dtype) -> ScoreBuffer:
        if dtype == self.scores.dtype:
            return self
        return self._replace(scores=GrowingArray(self.scores.first(rows).astype(dtype)))

    def extended(self, rows: int, batch: Samples) -> ScoreBuffer:
        """The buffer that holds the first `rows` rows of this one, and then the batch."""
        self.positive.write(rows, batch.positive)
        self.scores.write(rows, batch.scores)
        if (weights := self.weights) is not None:
            given = batch.weights
            weights.write(rows, np.ones(len(batch.scores)) if given is None else given)
        elif batch.weights is not None:
            weights = GrowingArray(np.ones(rows))
            weights.write(rows, batch.weights)
            return self._replace(weights=weights)
        return self


@dataclass(eq=False)
class ScoreStore:
    """Recent rows as they came, and earlier ones as threshold counts once that pays.

    `with_rows` and `with_store` leave a store as it was, however they end. Their result shares its
    buffer, so only one of the two may grow further. `add` and `merge` work in place, and take
    effect in their last step.
    """

    max_bins: int | None
    counted: int = 0  # the rows in the runs
    negative_label: Any = None  # until a row has it
    bfloat16: bool = False
    # The counted rows. Each run is longer than all later ones together.
    runs: tuple[BinnedCounts, ...] = ()
    # The recent rows, in a dtype that holds the scores of the runs too.
    buffer: ScoreBuffer = field(default_factory=ScoreBuffer.empty)
    held: int = 0  # the rows in the buffer
    next_review: int = 0  # at this many held rows, `_reviewed` decides whether to count them

    @classmethod
    def from_state(cls, max_bins: int | None, state: dict[str, Any]) -> ScoreStore:
        bfloat16, held = state["bfloat16"], len(state.get("scores", ()))
        store = cls(max_bins, state["rows"] - held, state.get("negative_label"), bfloat16)
        if "thresholds" in state:
            counts = Counts(state["thresholds"], state["tps"], state["fps"], bfloat16)
            runs = (BinnedCounts(counts, state.get("bin_maxima")),)
            store = replace(store, runs=runs, buffer=ScoreBuffer.empty(counts.thresholds.dtype))
        if "scores" in state:
            recent = Samples(state["positive"], state["scores"], state.get("weights"))
            buffer = ScoreBuffer.empty(recent.scores.dtype).extended(0, recent)
            store = replace(store, buffer=buffer, held=held)
        return store

    @property
    def rows(self) -> int:
        return self.counted + self.held

    def add(self, samples: Samples) -> None:
        """`with_rows` in place. The usual batch, like those before it, makes no new object."""
        scores, weights, buffer, held = samples.scores, samples.weights, self.buffer, self.held
        if (
            (grown := held + len(scores)) < self.next_review
            and scores.dtype == buffer.scores.dtype
            and samples.negative_label in (self.negative_label, None)
            and samples.bfloat16 is self.bfloat16
            and (weights is None) is (buffer.weights is None)
        ):
            buffer.positive.write(held, samples.positive)
            buffer.scores.write(held, scores)
            if weights is not None and buffer.weights is not None:
                buffer.weights.write(held, weights)
            self.held = grown
        else:
            self._become(self.with_rows(samples))

    def merge(self, other: ScoreStore) -> None:
        """`with_store` in place."""
        self._become(self.with_store(other))

    def with_rows(self, samples: Samples) -> ScoreStore:
        """A store that has a copy of these rows too."""
        added = len(samples.scores)
        if added == 0:
            return self
        if self.max_bins is not None and is_large(samples.scores, self.max_bins):
            return functools.reduce(
                ScoreStore.with_rows, split_samples(samples, self.max_bins), self
            )
        negative_label = common_negative(self.negative_label, samples.negative_label)
        buffer = self.buffer
        if samples.scores.dtype != buffer.scores.dtype:
            buffer = buffer.widened(self.held, self.score_type_with(samples.scores))
        grown = ScoreStore(  # `replace` would take longer than the copy.
            self.max_bins,
            self.counted,
            negative_label,
            samples.bfloat16 and (self.bfloat16 or self.rows == 0),
            self.runs,
            buffer.extended(self.held, samples),
            self.held + added,
            self.next_review,
        )
        return grown if grown.held < grown.next_review else grown._reviewed()

    def with_store(self, other: ScoreStore) -> ScoreStore:
        """A store that has the other's rows too."""
        negative_label = common_negative(self.negative_label, other.negative_label)
        joined = replace(self, negative_label=negative_label)
        if other.runs:
            joined = replace(
                joined,
                counted=self.counted + other.counted,
                bfloat16=other.bfloat16 and (self.bfloat16 or self.rows == 0),
                buffer=self.buffer.widened(self.held, self.score_type_with(*other.score_arrays())),
                runs=_compacted(self.runs + other.runs, self.max_bins),
            )
        return joined.with_rows(other.recent())

    def score_type_with(self, *batches: np.ndarray) -> np.dtype:
        """The type that would hold these scores too. Raises if none does."""
        return common_score_type([*self.score_arrays(), *batches])

    def score_arrays(self) -> list[np.ndarray]:
        arrays = [self.buffer.scores.first(self.held)] if self.rows else []
        for counts, maxima in self.runs:
            arrays += [counts.thresholds] if maxima is None else [counts.thresholds, maxima]
        return arrays

    def recent(self) -> Samples:
        """Views of the rows that are not counted yet."""
        return self.buffer.first(self.held, self.bfloat16)

    @property
    def exact(self) -> bool:
        return self.max_bins is None or self.evaluation().exact

    def area(self, name: AreaName) -> float:
        """The area, or the midpoint of its bounds. NaN where undefined, with no warning."""
        if self.rows == 0:
            return math.nan
        if not self.runs and self.max_bins is None:  # The fused sweep builds no counts.
            return getattr(binary, name)(self.recent())
        return sum(area_bounds(self.evaluation(), name)) / 2

    def positives(self) -> float:
        recent = self.recent()
        positive, weights = recent.positive, recent.weights
        held = np.count_nonzero(positive) if weights is None else weights[positive].sum()
        return held + sum(run.counts.positives for run in self.runs)

    def bins(self) -> BinnedCounts:
        """The counts of all rows. Without any, as when `ignore_index` took them, one empty bin."""
        if self.rows == 0:
            return BinnedCounts(Counts(np.zeros(1), np.zeros(1, np.int64), np.zeros(1, np.int64)))
        if not self.held:
            return _union(self.runs, self.max_bins)
        return self._bins_with(binary.threshold_counts(self.recent()))

    def evaluation(self) -> Evaluation:
        bins = self.bins()
        return Evaluation(bins.counts, bins.maxima)

    def state(self) -> dict[str, Any]:
        """Copies of the arrays. A bounded store gives only its bins."""
        state: dict[str, Any] = {"rows": self.rows, "bfloat16": self.bfloat16}
        state["negative_label"] = self.negative_label
        bounded = self.max_bins is not None
        if self.held and not bounded:
            rows = self.recent()
            state.update(positive=rows.positive, scores=rows.scores, weights=rows.weights)
        if self.runs or (bounded and self.rows):
            bins = self.bins() if bounded else _union(self.runs, None)
            state.update(
                thresholds=bins.counts.thresholds, tps=bins.counts.tps, fps=bins.counts.fps
            )
            state["bin_maxima"] = bins.maxima
        return {key: x.copy() if isinstance(x, np.ndarray) else x for key, x in state.items()}

    def _become(self, other: ScoreStore) -> None:
        self.__dict__ = {**vars(other)}  # One assignment, which Ctrl-C cannot split.

    def _reviewed(self) -> ScoreStore:
        """With the recent rows counted if memory is bounded, or if counts are the smaller form."""
        # Waiting for more rows than there are counts keeps the cost of merging small for each row.
        distinct = self.max_bins or sum(map(_length, self.runs))
        enough = min(max(_FEWEST_ROWS_TO_COUNT, 4 * distinct), _MOST_ROWS_HELD)
        if self.held < enough:
            return replace(self, next_review=enough)
        recent = self.recent()
        must = self.max_bins is not None or self.held >= _MOST_ROWS_HELD
        if must or _mostly_repeats(recent):
            counts = binary.threshold_counts(recent)
            if must or _size(counts) < _size(recent):
                runs, buffer = (self._bins_with(counts),), ScoreBuffer.empty(recent.scores.dtype)
                return ScoreStore(
                    self.max_bins, self.rows, self.negative_label, self.bfloat16, runs, buffer
                )
        return replace(self, next_review=min(2 * self.held, _MOST_ROWS_HELD))

    def _bins_with(self, counts: Counts) -> BinnedCounts:
        # Binning the new counts first leaves less to merge.
        more = merge_bins([BinnedCounts(counts)], self.max_bins)
        return _union([*self.runs, more], self.max_bins)


def area_bounds(ev: Evaluation, name: AreaName) -> tuple[float, float]:
    """NaN where undefined, with no warning, so that a caller can give one for many classes."""
    if ev.positives and (ev.negatives or name == "average_precision"):
        return getattr(ev, f"{name}_bounds")
    return math.nan, math.nan


def _compacted(runs: Sequence[BinnedCounts], max_bins: int | None) -> tuple[BinnedCounts, ...]:
    """A run is merged only with as many counts as it has, so each is merged O(log n) times."""
    if max_bins is not None:
        return (merge_bins(runs, max_bins),)
    runs = sorted(runs, key=_length, reverse=True)
    later = sum(map(_length, runs))
    for index, run in enumerate(runs):
        later -= _length(run)
        if _length(run) <= later:
            return (*runs[:index], merge_bins(runs[index:], None))
    return tuple(runs)


def _union(runs: Sequence[BinnedCounts], max_bins: int | None) -> BinnedCounts:
    """Of runs that each have at most `max_bins` bins."""
    return runs[0] if len(runs) == 1 else merge_bins(runs, max_bins)


def _length(run: BinnedCounts) -> int:
    return len(run.counts.thresholds)


def _mostly_repeats(samples: Samples) -> bool:
    """A guess from a sample, which spares a stream of distinct scores every sort but its last."""
    return 4 * estimate_distinct(np.sort(samples.scores[::_SAMPLE_STEP])) < len(samples.scores)


def _size(arrays: Samples | Counts) -> int:
    return sum(array.nbytes for array in arrays if isinstance(array, np.ndarray))
