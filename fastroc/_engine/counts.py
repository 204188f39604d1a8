"""The type between those that count (sorting, streams, the GPU, Dask) and those that read."""

from typing import NamedTuple

import numpy as np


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
