"""Threshold counts of bootstrap resamples, from one sort."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastroc._engine.binary import ranked_counts
from fastroc._engine.counts import Counts
from fastroc._inputs.samples import Samples
from fastroc._kernels.resampling import draw, drop_empty, order_by_rank, recount
from fastroc._threads import map_parts

# A part takes about a millisecond, or one resample. Ctrl-C and progress are seen between parts.
_ROWS_PER_PART = 1 << 20
# With fewer rows a resample is mostly Python, and threads would only queue for the GIL.
_ROWS_FOR_THREADS = 1 << 14


class Units(NamedTuple):
    """What a resample draws: rows within their class, or whole clusters."""

    by_class: tuple[np.ndarray, np.ndarray]  # uint32: the unit of each positive, and each negative
    strata: np.ndarray  # the bounds of the stretches of units that are drawn from separately


def find_units(positive: np.ndarray, clusters: np.ndarray | None) -> Units:
    """`clusters` numbers each row's cluster from 0, leaving no number out."""
    if clusters is not None:
        codes = clusters.astype(np.uint32)
        return Units((codes[positive], codes[~positive]), np.array([0, int(codes.max()) + 1]))
    positives, rows = np.count_nonzero(positive), np.arange(len(positive), dtype=np.uint32)
    return Units((rows[:positives], rows[positives:]), np.array([0, positives, len(rows)]))


class _SortedClass(NamedTuple):
    """The rows of one class, from the highest score down."""

    units: np.ndarray
    weights: np.ndarray | None
    ends: np.ndarray  # how many of them are at or above each threshold


class SortedRows:
    """One model's rows, ready to be counted again for any number of draws of each unit.

    `corners_only` leaves out each threshold inside a run of negatives. That is less to count, and
    changes neither the shape of the ROC curve nor average precision.
    """

    def __init__(self, samples: Samples, units: Units, corners_only: bool) -> None:
        self.counts, ranks = ranked_counts(samples)
        self._thresholds = self.counts.thresholds
        self._classes = [
            self._sort(samples, ranks, samples.positive, units.by_class[0]),
            self._sort(samples, ranks, ~samples.positive, units.by_class[1]),
        ]
        if corners_only:
            has_positive = np.diff(self._classes[0].ends, prepend=0) > 0
            corners = np.flatnonzero(has_positive | np.append(has_positive[1:], True))
            self._thresholds = self._thresholds[corners]
            self._classes = [rows._replace(ends=rows.ends[corners]) for rows in self._classes]

    def _sort(
        self, samples: Samples, ranks: np.ndarray, in_class: np.ndarray, units: np.ndarray
    ) -> _SortedClass:
        rows = np.flatnonzero(in_class)
        ends, order = np.zeros(len(self._thresholds), np.uint32), np.empty(len(rows), np.uint32)
        order_by_rank(ranks[rows], ends, order)
        weights = samples.weights
        if weights is not None:
            weights = weights[rows[order]].astype(np.float64, copy=False)
        return _SortedClass(units[order], weights, ends)

    def scratch(self) -> list[np.ndarray]:
        """The memory that `recounted` works in. Each thread needs its own."""
        longest, size = max(len(rows.units) for rows in self._classes), len(self._thresholds)
        sums = [np.empty(length, self.counts.tps.dtype) for length in (longest + 1, size, size)]
        return [*sums, np.empty(size, np.uint32), np.empty_like(self._thresholds)]

    def recounted(self, times: np.ndarray, scratch: list[np.ndarray]) -> Counts:
        """The counts with each unit's rows repeated `times` over. They are views of `scratch`."""
        running, tps, fps, kept, thresholds = scratch
        recount(times, *self._classes[0], running, tps)
        recount(times, *self._classes[1], running, fps)
        size = drop_empty(tps, fps, kept)
        self._thresholds.take(kept[:size], out=thresholds[:size], mode="clip")
        return Counts(thresholds[:size], tps[:size], fps[:size], self.counts.bfloat16)


def measure_resamples(
    measure: Callable[[list[Counts]], float],
    models: list[SortedRows],
    units: Units,
    resamples: int,
    key: int,
    report: Callable[[int], Any] | None = None,
) -> np.ndarray:
    """`measure` of the models' counts in each resample. `report` is told how many more are done.

    A resample's draws follow from the key and its own number, whichever thread makes them.
    """
    values, rows = np.empty(resamples), sum(map(len, units.by_class))
    step = max(_ROWS_PER_PART // max(rows, _ROWS_FOR_THREADS), 1)
    own, reporting = threading.local(), threading.Lock()

    def run(start: int) -> None:
        if not hasattr(own, "times"):
            own.times = np.empty(units.strata[-1], np.uint8)
            own.work = [(model, model.scratch()) for model in models]
        times, work, part = own.times, own.work, range(start, min(start + step, resamples))
        for resample in part:
            draw(key, resample, units.strata, times)
            values[resample] = measure([model.recounted(times, space) for model, space in work])
        if report is not None:
            with reporting:
                report(len(part))

    starts = range(0, resamples, step)
    if rows < _ROWS_FOR_THREADS:
        for start in starts:
            run(start)
    else:
        map_parts(run, starts)
    return values
