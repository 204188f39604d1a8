"""Rows by falling score, from which threshold counts follow in one pass."""

import itertools
from typing import Any

import numpy as np

from fastroc._engine.buckets import Buckets, Stretch, by_score
from fastroc._engine.counts import Counts, Stretches
from fastroc._inputs.samples import Samples
from fastroc._kernels import sweep
from fastroc._kernels.sort import sort_buckets
from fastroc._threads import map_parts

Rows = tuple[np.ndarray, np.ndarray, Any]  # the scores' bits, 1 for a positive, and the cargo


def room_for_rows(buckets: Buckets, rows: int) -> Rows:
    cargo = None if buckets.cargo is None else np.empty(rows, buckets.cargo.dtype)
    return np.empty(rows, buckets.keys.dtype), np.empty(rows, np.uint8), cargo


def sort_stretch(buckets: Buckets, stretch: Stretch, rows: Rows) -> tuple[int, int]:
    """Fill `rows` from their start. Returns their distinct scores and their positives."""
    keys, flip, pieces, _, cargo = buckets
    return sort_buckets(keys, pieces, cargo, stretch[:2], stretch.largest, flip, *rows)


class Ordered:
    """The rows, cut into stretches that are not empty and split no tie.

    If `numbered`, `sources` tells where each row stood in the samples.
    """

    def __init__(self, samples: Samples, numbered: bool = False) -> None:
        self._dtype, self._bfloat16 = samples.scores.dtype, samples.bfloat16
        rows, weights = len(samples.scores), samples.weights
        buckets = by_score(samples, np.arange(rows, dtype=np.uint32) if numbered else weights)
        self.bits, self.positive, cargo = room_for_rows(buckets, rows)

        def sort(stretch: Stretch) -> tuple[int, int, int]:
            start, stop = stretch.bounds.item(0), stretch.bounds.item(-1)
            moved = None if cargo is None else cargo[start:]
            rest = self.bits[start:], self.positive[start:], moved
            return stop - start, *sort_stretch(buckets, stretch, rest)

        sums = zip(*buckets.in_stretches(sort), strict=True)
        # The rows, the distinct scores and the positives before each stretch, and last in all.
        self.edges, self.points, tps = ([0, *itertools.accumulate(sizes)] for sizes in sums)
        self.sources = cargo
        self._weights = None if weights is None else weights[cargo] if numbered else cargo
        self.before: list[tuple[Any, Any]]  # (tp, fp) before each stretch, likewise
        if self._weights is None:
            self.before = [(tp, row - tp) for row, tp in zip(self.edges, tps, strict=True)]
        else:
            # One running sum rounds as scikit-learn's does, which decides what points curves drop.
            self.before = [(0.0, 0.0)]
            for start, stop in itertools.pairwise(self.edges):
                stretch = self.positive[start:stop], self._weights[start:stop]
                self.before.append(sweep.add_weights(*stretch, *self.before[-1]))

    def counts(self) -> Counts:
        thresholds, tps, fps = self._room_for_counts(self.points[-1])

        def fill(index: int) -> None:
            first = self.points[index]
            self._sweep(index, self.edges[index + 1], thresholds[first:], tps[first:], fps[first:])

        map_parts(fill, range(len(self.edges) - 1))
        return Counts(thresholds.view(self._dtype), tps, fps, self._bfloat16)

    def stretches(self) -> Stretches:
        return Stretches(self.points, self._read, *self.before[-1], self._dtype)

    def ranks(self) -> np.ndarray:
        """For each of the numbered samples, the index of its score among the distinct ones."""
        ranks = np.empty(len(self.bits), np.uint32)

        def fill(index: int) -> None:
            rows = slice(*self.edges[index : index + 2])
            sweep.fill_ranks(self.bits[rows], self.sources[rows], self.points[index], ranks)

        map_parts(fill, range(len(self.edges) - 1))
        return ranks

    def _read(self, index: int) -> Counts:
        """As `Stretches.read`: the sweep runs on through the next stretch's first tie."""
        size, stop = self.points[index + 1] - self.points[index], self.edges[index + 1]
        if stop < len(self.bits):
            rising = self.bits.view(self._dtype)[: stop - 1 : -1]
            size, stop = size + 1, len(self.bits) - int(rising.searchsorted(rising[-1]))
        thresholds, tps, fps = self._room_for_counts(size + 1)
        tps[0], fps[0] = self.before[index]
        self._sweep(index, stop, thresholds[1:], tps[1:], fps[1:])
        first = int(index == 0)
        return Counts(thresholds[first:].view(self._dtype), tps[first:], fps[first:])

    def _sweep(self, index: int, stop: int, *counts: np.ndarray) -> None:
        rows = self.edges[index], stop
        sweep.sweep(self.bits, self.positive, self._weights, rows, *self.before[index], *counts)

    def _room_for_counts(self, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        block = np.empty((2, size), np.int64 if self._weights is None else np.float64)
        return np.empty(size, self.bits.dtype), block[0], block[1]
