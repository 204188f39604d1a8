"""Rows as they came, in arrays that grow in place.

Whoever holds a buffer keeps its own count of the rows. So a write past that count changes nothing
for the holder, and is overwritten by the next one if its batch is never accepted.
"""

from typing import NamedTuple

import numpy as np

from fastroc._inputs.samples import Samples

_contiguous = np.ascontiguousarray  # Looked up once.


class GrowingArray:
    """A bytearray appends fast and keeps at most an eighth spare."""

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
    positive: GrowingArray
    scores: GrowingArray
    weights: GrowingArray | None = None  # until a batch has them

    @classmethod
    def empty(cls, dtype: np.dtype | type = bool) -> "ScoreBuffer":
        return cls(GrowingArray(np.empty(0, bool)), GrowingArray(np.empty(0, dtype)))

    def first(self, rows: int, bfloat16: bool) -> Samples:
        weights = None if self.weights is None else self.weights.first(rows)
        positive, scores = self.positive.first(rows), self.scores.first(rows)
        return Samples(positive, scores, weights, bfloat16=bfloat16)

    def widened(self, rows: int, dtype: np.dtype) -> "ScoreBuffer":
        if dtype == self.scores.dtype:
            return self
        return self._replace(scores=GrowingArray(self.scores.first(rows).astype(dtype)))

    def extended(self, rows: int, batch: Samples) -> "ScoreBuffer":
        """The buffer that holds the first `rows` rows of this one, and then the batch."""
        positive, scores, weights = self
        positive.write(rows, batch.positive)
        scores.write(rows, batch.scores)
        if weights is not None:
            given = batch.weights
            weights.write(rows, np.ones(len(batch.scores)) if given is None else given)
        elif batch.weights is not None:
            weights = GrowingArray(np.ones(rows))
            weights.write(rows, batch.weights)
            return self._replace(weights=weights)
        return self
