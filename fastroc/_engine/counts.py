"""Threshold counts and their areas, which are NaN where undefined.

`Counts` is the type between those that count (sorting, streams, the GPU, Dask) and those that read.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastroc._inputs.samples import MAX_ROWS
from fastroc._kernels import areas
from fastroc._threads import ROWS_PER_THREAD, map_parts, row_slices


class Counts(NamedTuple):
    """Distinct scores, highest first, with the weight of each class at or above them.

    The arrays are contiguous and not empty. `tps` and `fps` never fall, and are int64 for
    unweighted rows and float64 for weighted ones.
    """

    thresholds: np.ndarray  # in the scores' dtype
    tps: np.ndarray
    fps: np.ndarray
    bfloat16: bool = False  # the float32 thresholds were widened from bfloat16

    @property
    def positives(self) -> float:
        return self.tps.item(-1)

    @property
    def negatives(self) -> float:
        return self.fps.item(-1)

    @property
    def weighted(self) -> bool:
        return self.tps.dtype.kind == "f"

    def read_only(self) -> Counts:
        thresholds, tps, fps, bfloat16 = self
        return Counts(read_only(thresholds), read_only(tps), read_only(fps), bfloat16)

    def in_chunks(self, span: slice = slice(None)) -> ChunkedCounts:
        thresholds, tps, fps = self.thresholds[span], self.tps[span], self.fps[span]
        edges = [0, *(part.stop for part in row_slices(len(tps)))]

        def read(index: int) -> Counts:
            points = slice(max(edges[index] - 1, 0), edges[index + 1] + 1)
            return Counts(thresholds[points], tps[points], fps[points])

        return ChunkedCounts(edges, read, self.positives, self.negatives, self.thresholds.dtype)


class ChunkedCounts(NamedTuple):
    """Counts that come a chunk at a time, so that they need never leave the cache.

    `read(index)` gives the points `edges[index]:edges[index + 1]`, and the neighbour on each side
    if there is one. The threshold of the earlier neighbour is undefined.
    """

    edges: list[int]
    read: Callable[[int], Counts]
    positives: float
    negatives: float
    dtype: np.dtype  # of the thresholds


def estimate_distinct(sample: np.ndarray) -> int:
    """Of the values that a sorted sample was drawn from. Chao's estimate adds the unseen ones."""
    # A value that is seen k times equals the one `gap` places on k - gap times.
    second, third = (int(np.count_nonzero(sample[gap:] == sample[:-gap])) for gap in (1, 2))
    fourth = int(np.count_nonzero(sample[3:] == sample[:-3])) if third else 0
    seen, repeated = len(sample) - second, second - third
    once, twice = seen - repeated, repeated - (third - fourth)
    # Single values with next to no pairs among them may be of any number, as beside one large tie.
    return seen + (once**2 // (2 * twice + 1) if twice > 2 or once < 16 else once**4)


def read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.setflags(write=False)
    return view


def auc_of_pairs(twice_u: int, positives: int, negatives: int) -> float:
    """Unweighted AUC. A tied pair adds 1 to `twice_u`, and a pair in the right order 2."""
    return twice_u / (2 * positives * negatives) if positives and negatives else math.nan


def auc_of_ranges(twice_u: np.ndarray, positives: np.ndarray, negatives: np.ndarray) -> float:
    """Unweighted AUC from the sums of ranges of falling scores.

    Past `MAX_ROWS` rows in all, the arrays must hold Python integers.
    """
    seen = positives.cumsum()
    across = int((seen - positives) @ negatives)
    return auc_of_pairs(int(twice_u.sum()) + 2 * across, int(seen[-1]), int(negatives.sum()))


def weighted_auc_of_ranges(aucs: np.ndarray, positives: np.ndarray, negatives: np.ndarray) -> float:
    """Weighted AUC from the weights and own AUCs of ranges of falling scores."""
    if not (positives.any() and negatives.any()):
        return math.nan
    p, n = positives / positives.sum(), negatives / negatives.sum()
    aucs = np.where(aucs == aucs, aucs, 0)
    won = (p * n * aucs).sum() + (p.cumsum()[:-1] * n[1:]).sum()
    lost = (p * n * (1 - aucs)).sum() + (n.cumsum()[:-1] * p[1:]).sum()
    return float(won / (won + lost))


def precision_of_words(high: Any, low: Any, positives: Any) -> Any:
    """Unweighted average precision from the totals of `precision_word_sums`: numbers or arrays."""
    if isinstance(positives, int) and not positives:
        return math.nan
    return areas.fixed_point_mean.__wrapped__(high, low, positives)  # type: ignore[attr-defined]


def precision_of_areas(under: float, above: float) -> float:
    """Average precision from the totals of `weighted_precision_sums`."""
    return under / (under + above) if under or above else math.nan


def twice_u_of(counts: Counts) -> int:
    """Of unweighted counts."""
    tps, fps = counts.tps, counts.fps
    if 2 * counts.positives * counts.negatives >= 2**63:  # Only Python's integers hold that.
        return np.diff(fps, prepend=0).astype(object) @ (tps + np.append(0, tps[:-1]))
    return sum(_over_parts(areas.twice_u, tps, fps))


def roc_auc_of(counts: Counts) -> float:
    if counts.weighted:
        return areas.weighted_auc(counts.tps, counts.fps)
    return auc_of_pairs(twice_u_of(counts), int(counts.positives), int(counts.negatives))


def average_precision_of(counts: Counts) -> float:
    tps, fps = counts.tps, counts.fps
    positives = tps.item(-1)
    if counts.weighted or positives + fps.item(-1) > MAX_ROWS:
        return precision_of_areas(*areas.weighted_precision_sums(tps, fps, 0.0))
    if len(tps) < ROWS_PER_THREAD:
        return precision_of_words(*areas.precision_word_sums(tps, fps, 0), positives)
    words = _over_parts(lambda tps, fps, tp, _: areas.precision_word_sums(tps, fps, tp), tps, fps)
    high, low = map(sum, zip(*words, strict=True))
    return precision_of_words(high, low, positives)


def _over_parts(add_up: Callable[..., Any], tps: np.ndarray, fps: np.ndarray) -> list[Any]:
    def run(part: slice) -> Any:
        before = (tps[part.start - 1], fps[part.start - 1]) if part.start else (0, 0)
        return add_up(tps[part], fps[part], *before)

    return map_parts(run, row_slices(len(tps)))
