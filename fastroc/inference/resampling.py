"""A metric of each bootstrap resample, from one sort."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastroc._engine.binary import ranked_counts
from fastroc._engine.counts import Counts
from fastroc._inputs.samples import Samples
from fastroc._kernels import resampling
from fastroc._threads import map_parts

# Parts are short, as Ctrl-C and the progress bar are served only between them.
_ROWS_PER_PART = 1 << 19
_RESAMPLES_PER_PART_OF_A_FUNCTION = 8
# With fewer rows a function's time is mostly Python, and threads would only queue for the GIL.
_ROWS_TO_THREAD_A_FUNCTION = 1 << 15
_ROWS_THAT_USUALLY_TELL = 1 << 14


class Units(NamedTuple):
    """What a resample draws: rows within their class, or whole clusters."""

    of_rows: np.ndarray  # uint32
    strata: np.ndarray  # the bounds of the ranges of units that are drawn from separately


class Scratch(NamedTuple):
    """One thread's work arrays for one model."""

    running: np.ndarray  # the cumulative weight of one class's drawn rows
    sums: np.ndarray  # tps and fps at each threshold
    kept: np.ndarray  # the indices of the thresholds that a resample still has


def find_units(positive: np.ndarray, clusters: np.ndarray | None) -> Units:
    """`clusters` numbers each row's cluster from 0, leaving no number out."""
    if clusters is not None:
        return Units(clusters.astype(np.uint32), np.array([0, int(clusters.max()) + 1]))
    rows, seen = len(positive), positive.cumsum(dtype=np.uint32)
    # Positives count up from the first unit, and negatives down from the last.
    of_rows = np.where(positive, seen - 1, np.arange(rows, dtype=np.uint32)[::-1] + seen)
    return Units(of_rows, np.array([0, int(seen[-1]), rows]))


def has_lone_unit(positive: np.ndarray, units: np.ndarray) -> bool:
    """Whether all rows of some class are in one unit, which leaves its variance unknown."""

    def is_varied(rows: np.ndarray) -> bool:
        return len(rows) > 0 and rows.min() != rows.max()

    head = slice(_ROWS_THAT_USUALLY_TELL)
    if is_varied(units[head][positive[head]]) and is_varied(units[head][~positive[head]]):
        return False
    return any(len(own) and not is_varied(own) for own in (units[positive], units[~positive]))


class Resampler:
    """One model's sorted rows, and the metric to take of them: a name, or a function of counts."""

    def __init__(
        self, samples: Samples, units: Units, metric: str | Callable[[Counts], np.ndarray]
    ) -> None:
        self.metric = metric
        self.counts, ranks = ranked_counts(samples)
        ends = np.zeros((2, len(self.counts.tps)), np.uint32)
        order, weights = np.empty_like(ranks), samples.weights
        resampling.line_up(samples.positive, ranks, ends, order)
        if weights is not None:
            weights = weights[order].astype(np.float64, copy=False)
        if isinstance(metric, str):
            ends = _corners(ends, metric)
        self._rows = units.of_rows[order], weights, ends

    def scratch(self) -> Scratch:
        """The memory that `measure` works in. Each thread needs its own."""
        (_, weights, ends), dtype = self._rows, self.counts.tps.dtype
        rows = int(ends[:, -1].max())
        # Narrow sums spare the cache. A row is drawn at most 255 times, so these fit.
        running = np.empty(rows + 1, np.uint32 if weights is None and rows <= 1 << 24 else dtype)
        return Scratch(running, np.empty(ends.shape, dtype), np.empty(ends.shape[1], np.int64))

    def measure(self, draws: np.ndarray, scratch: Scratch, values: np.ndarray) -> None:
        """Write the metric for each row of `draws`, unless a class was lost."""
        running, sums, kept = scratch
        if isinstance(self.metric, str):
            code = resampling.NAMED_METRICS.index(self.metric)
            resampling.named_metric(code, draws, *self._rows, running, sums, values)
            return
        tps, fps = sums
        for index, times in enumerate(draws):
            if resampling.recount(times, *self._rows, running, sums):
                size = resampling.drop_empty(tps, fps, kept)
                # Copies, as the function may keep what it is given.
                thresholds, own = self.counts.thresholds.take(kept[:size]), sums[:, :size].copy()
                counts = Counts(thresholds, own[0], own[1], self.counts.bfloat16)
                values[index] = self.metric(counts)


def measure_resamples(
    models: list[Resampler],
    units: Units,
    resamples: int,
    key: int,
    shape: tuple[int, ...],
    report: Callable[[int], object] | None = None,
) -> np.ndarray:
    """Each model's metric, of this `shape`, in each resample. NaN where a class was lost.

    A resample's draws follow from the key and its own number, whichever thread makes them.
    `report` is told how many more resamples are done.
    """
    values, rows = np.full((len(models), resamples, *shape), np.nan), len(units.of_rows)
    in_python = any(callable(model.metric) for model in models)
    most = _RESAMPLES_PER_PART_OF_A_FUNCTION if in_python else resamples
    step = min(max(_ROWS_PER_PART // rows, 1), most)
    own, reporting = threading.local(), threading.Lock()

    def run(start: int) -> None:
        if not hasattr(own, "draws"):  # Large arrays made anew for each part cost page faults.
            own.draws = np.empty((step, units.strata[-1]), np.uint8)
            own.scratch = [model.scratch() for model in models]
        draws = own.draws[: resamples - start]
        resampling.draw(key, start, units.strata, draws)
        for model, scratch, row in zip(models, own.scratch, values, strict=True):
            model.measure(draws, scratch, row[start : start + step])
        if report is not None:
            with reporting:
                report(len(draws))

    starts = range(0, resamples, step)
    if in_python and rows < _ROWS_TO_THREAD_A_FUNCTION:
        for start in starts:
            run(start)
    else:
        map_parts(run, starts)
    return values


def _corners(ends: np.ndarray, metric: str) -> np.ndarray:
    """Drop the thresholds inside a run of one class. Only precision needs those among positives."""
    gains = np.diff(ends, prepend=np.uint32(0)) > 0
    gains[:, :-1] |= gains[:, 1:]  # Each class's rows at this threshold or the next.
    gains[:, -1] = True
    return ends.compress(gains[0] if metric == "average_precision" else gains.all(axis=0), axis=1)
