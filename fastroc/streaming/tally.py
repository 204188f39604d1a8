"""The checked rows of one binary problem, in whichever form takes less memory."""

import math
from typing import Any, Literal

import numpy as np

from fastroc._engine import binary
from fastroc._engine.bins import Bins, merge_bins
from fastroc._engine.counts import Counts
from fastroc._inputs.batches import common_negative, common_score_type
from fastroc._inputs.samples import MAX_ROWS, Samples
from fastroc.results.evaluation import Evaluation

Area = Literal["roc_auc", "average_precision"]

_FEWEST_ROWS_TO_COUNT = 1 << 15
_MOST_ROWS_HELD = MAX_ROWS // 2
_SAMPLE_STEP = 17  # A prime, so that it falls in step with no usual batch size.


class Column:
    """An array that grows in place. A bytearray appends fast and keeps at most an eighth spare."""

    def __init__(self, values: np.ndarray) -> None:
        self.dtype = values.dtype
        self._bytes = bytearray(np.ascontiguousarray(values).data)

    def write(self, start: int, values: np.ndarray) -> None:
        """Put `values` at `start`, over anything that an interrupted update left there."""
        offset = start * self.dtype.itemsize
        try:
            if len(self._bytes) > offset:
                del self._bytes[offset:]
            self._bytes.extend(np.ascontiguousarray(values, self.dtype))
        except BufferError:  # A view is still alive, as in a traceback. It keeps the old bytes.
            self._bytes = self._bytes[:offset]
            self.write(start, values)

    def first(self, rows: int) -> np.ndarray:
        return np.frombuffer(self._bytes, self.dtype, rows)


class Tally:
    """Recent rows as they came, and earlier ones as threshold counts once that pays."""

    _bins: Bins | None
    _positive: Column
    _scores: Column
    _weights: Column | None
    _held: int  # the rows in those columns

    def __init__(self, max_bins: int | None) -> None:
        self.max_bins = max_bins
        self.rows = 0
        self._bfloat16 = False
        self._negative_label: Any = None  # until a row has it
        self._start_over(None, np.dtype(bool))

    def add(self, samples: Samples) -> None:
        """Copy the rows in, or raise and change nothing."""
        positive, scores, weights = samples[:3]
        if len(scores) == 0:
            return
        negative_label = common_negative(self._negative_label, samples.negative_label)
        if scores.dtype != self._scores.dtype:
            self._widen(self.score_type_with(scores))
        held = self._held
        if weights is not None and self._weights is None:
            self._weights = Column(np.ones(held))
        self._positive.write(held, positive)
        self._scores.write(held, scores)
        if self._weights is not None:
            self._weights.write(held, np.ones(len(scores)) if weights is None else weights)
        self._bfloat16 = samples.bfloat16 and (self._bfloat16 or self.rows == 0)
        self._negative_label = negative_label
        self._held += len(scores)
        self.rows += len(scores)
        if self._held >= self._next_review:
            self._review()

    def merge(self, other: "Tally") -> None:
        recent, bins, counted_rows = other.recent(), other._bins, other.rows - other._held
        negative_label = common_negative(self._negative_label, other._negative_label)
        if bins is not None:
            self._widen(self.score_type_with(*other.score_arrays()))
            self._bins = self._bins_with(bins)
            self._bfloat16 = other._bfloat16 and (self._bfloat16 or self.rows == 0)
            self.rows += counted_rows
        self.add(recent)
        self._negative_label = negative_label

    def score_type_with(self, *batches: np.ndarray) -> np.dtype:
        """The type that would hold these scores too. Raises, changing nothing, if none does."""
        return common_score_type([*self.score_arrays(), *batches])

    def score_arrays(self) -> list[np.ndarray]:
        arrays = [self._scores.first(self._held)] if self.rows else []
        if self._bins is not None:
            counts, maxima = self._bins
            arrays += [counts.thresholds] if maxima is None else [counts.thresholds, maxima]
        return arrays

    def recent(self) -> Samples:
        """Views of the rows that are not counted yet."""
        weights = None if self._weights is None else self._weights.first(self._held)
        positive, scores = self._positive.first(self._held), self._scores.first(self._held)
        return Samples(positive, scores, weights, bfloat16=self._bfloat16)

    @property
    def exact(self) -> bool:
        return self.max_bins is None or Evaluation(*self.bins()).exact

    def area(self, name: Area) -> float:
        """The area, or the midpoint of its bounds. NaN where undefined, with no warning."""
        if self.rows == 0:
            return math.nan
        if self._bins is None and self.max_bins is None:  # The fused sweep builds no counts.
            return getattr(binary, name)(self.recent())
        return sum(area_bounds(Evaluation(*self.bins()), name)) / 2

    def positives(self) -> float:
        positive, _, weights = self.recent()[:3]
        recent = np.count_nonzero(positive) if weights is None else weights[positive].sum()
        return recent + (self._bins.counts.positives if self._bins else 0)

    def bins(self) -> Bins:
        """The counts of all rows. Without any, as when `ignore_index` took them, one empty bin."""
        if self.rows == 0:
            return Bins(Counts(np.zeros(1), np.zeros(1, np.int64), np.zeros(1, np.int64)))
        if self._bins and not self._held:
            return self._bins
        return self._bins_with(Bins(binary.threshold_counts(self.recent())))

    def state(self) -> dict[str, Any]:
        """Copies of the arrays. A bounded tally stores only its bins."""
        state: dict[str, Any] = {"rows": self.rows, "bfloat16": self._bfloat16}
        state["negative_label"] = self._negative_label
        bounded = self.max_bins is not None
        if self._held and not bounded:
            state |= zip(("positive", "scores", "weights"), self.recent(), strict=False)
        if bins := (self.bins() if bounded and self.rows else self._bins):
            state |= zip(("thresholds", "tps", "fps"), bins.counts, strict=False)
            state["bin_maxima"] = bins.maxima
        return {key: x.copy() if isinstance(x, np.ndarray) else x for key, x in state.items()}

    def load(self, state: dict[str, Any]) -> None:
        """Fill an empty tally."""
        self._bfloat16 = bfloat16 = state["bfloat16"]
        if "thresholds" in state:
            counts = Counts(state["thresholds"], state["tps"], state["fps"], bfloat16)
            self._start_over(Bins(counts, state.get("bin_maxima")), counts.thresholds.dtype)
        if "scores" in state:
            weights = state.get("weights")
            self.add(Samples(state["positive"], state["scores"], weights, bfloat16=bfloat16))
        self.rows, self._negative_label = state["rows"], state.get("negative_label")

    def _widen(self, dtype: np.dtype) -> None:
        if dtype != self._scores.dtype:
            self._scores = Column(self._scores.first(self._held).astype(dtype))

    def _review(self) -> None:
        """Count the recent rows if memory is bounded, or if their counts are the smaller form."""
        recent = self.recent()
        self._next_review = min(2 * self._held, _MOST_ROWS_HELD)
        must = self.max_bins is not None or self._held >= _MOST_ROWS_HELD
        if must or _mostly_repeats(recent):
            counts = binary.threshold_counts(recent)
            if must or _size(counts) < _size(recent):
                self._start_over(self._bins_with(Bins(counts)), self._scores.dtype)

    def _bins_with(self, more: Bins) -> Bins:
        more = merge_bins([more], self.max_bins)  # Binned first, there is less to merge.
        return merge_bins([self._bins, more], self.max_bins) if self._bins else more

    def _start_over(self, bins: Bins | None, dtype: np.dtype) -> None:
        self._bins, self._held = bins, 0
        self._positive, self._scores = Column(np.empty(0, bool)), Column(np.empty(0, dtype))
        self._weights = None
        # Waiting for more rows than there are counts keeps the cost of merging small for each row.
        distinct = len(bins.counts.thresholds) if bins else 0
        rows = max(_FEWEST_ROWS_TO_COUNT, 4 * (self.max_bins or distinct))
        self._next_review = min(rows, _MOST_ROWS_HELD)


def area_bounds(ev: Evaluation, name: Area) -> tuple[float, float]:
    """NaN where undefined, with no warning, so that a caller can give one for many classes."""
    if ev.positives and (ev.negatives or name == "average_precision"):
        return getattr(ev, f"{name}_bounds")
    return math.nan, math.nan


def _mostly_repeats(samples: Samples) -> bool:
    """A guess from a sample, which spares a stream of distinct scores every sort but its last."""
    times = np.unique(samples.scores[::_SAMPLE_STEP], return_counts=True)[1]
    once, twice = np.bincount(times, minlength=3)[1:3].tolist()
    distinct = len(times) + once**2 / (2 * twice + 1)  # Chao's estimate adds the unseen scores.
    return 4 * distinct < len(samples.scores)


def _size(arrays: Samples | Counts) -> int:
    return sum(array.nbytes for array in arrays if isinstance(array, np.ndarray))
