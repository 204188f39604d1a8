"""The type between those that count (sorting, streams, the GPU, Dask) and those that read."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastroc._threads import row_slices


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

    def read_only(self) -> "Counts":
        thresholds, tps, fps, bfloat16 = self
        return Counts(read_only(thresholds), read_only(tps), read_only(fps), bfloat16)

    def stretches(self, span: slice = slice(None)) -> "Stretches":
        thresholds, tps, fps = self.thresholds[span], self.tps[span], self.fps[span]
        edges = [0, *(part.stop for part in row_slices(len(tps)))]

        def read(index: int) -> Counts:
            points = slice(max(edges[index] - 1, 0), edges[index + 1] + 1)
            return Counts(thresholds[points], tps[points], fps[points])

        return Stretches(edges, read, self.positives, self.negatives, self.thresholds.dtype)


class Stretches(NamedTuple):
    """Counts that come a stretch at a time, so that they need never leave the cache.

    `read(index)` gives the points `edges[index]:edges[index + 1]`, and the neighbour on each side
    if there is one. The threshold of the earlier neighbour is undefined.
    """

    edges: list[int]
    read: Callable[[int], Counts]
    positives: float
    negatives: float
    dtype: np.dtype  # of the thresholds


def read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.setflags(write=False)
    return view
