"""Rows by falling score, from which threshold counts follow in one pass."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from fastroc._engine.buckets import CHUNK_ROWS, BucketRange, Buckets, by_score, sample_keys
from fastroc._engine.counts import ChunkedCounts, Counts
from fastroc._engine.keys import scores_of
from fastroc._inputs.factorize import look_up
from fastroc._inputs.samples import Samples
from fastroc._kernels import sweep
from fastroc._kernels.intrinsics import BURST
from fastroc._kernels.sort import sort_buckets, sort_payload, sort_workspace
from fastroc._threads import map_parts

_UINT8, _UINT32, _FLOAT64 = np.dtype(np.uint8), np.dtype(np.uint32), np.dtype(np.float64)


class SortedRows(NamedTuple):
    bits: np.ndarray  # of the scores
    positive: np.ndarray  # uint8
    payload: Any  # float64 weights, uint32 row numbers, or None

    def after(self, start: int) -> SortedRows:
        payload = None if self.payload is None else self.payload[start:]
        return SortedRows(self.bits[start:], self.positive[start:], payload)


def room_for_rows(buckets: Buckets, rows: int) -> SortedRows:
    payload = buckets.payload
    if payload is not None:
        payload = np.empty(rows, _UINT32 if payload.dtype == _UINT32 else _FLOAT64)
    return SortedRows(np.empty(rows, buckets.keys.dtype), np.empty(rows, _UINT8), payload)


def sort_range(buckets: Buckets, own: BucketRange, rows: SortedRows) -> tuple[int, int]:
    """Fill `rows` from their start. Returns their distinct scores and their positives."""
    if own.is_tie:
        return 1, _copy_tie(buckets, own, rows)
    keys, payload, span = buckets.keys, buckets.payload, (buckets.pieces, own.first, own.end)
    size = own.largest if payload is None else own.bounds.item(-1) - own.bounds.item(0)
    work, order = sort_workspace(keys, own.largest), np.empty(size, _UINT32)
    sums = sort_buckets(keys, *span, buckets.flip, work, rows.bits, rows.positive, order)
    if payload is not None:
        spare = np.empty(own.largest + BURST, payload.dtype)
        sort_payload(payload, *span, order, spare, rows.payload)
    return sums


def _copy_tie(buckets: Buckets, own: BucketRange, rows: SortedRows) -> int:
    """A few chunks at a time, as any part of a tie is in order. Returns its positives."""
    chunks, slots, positives = len(buckets.pieces), slice(2 * own.first, 2 * own.end + 1), 0
    step = max(chunks * CHUNK_ROWS // own.largest, 1)
    for first in range(0, chunks, step):
        pieces = buckets.pieces[first : first + step]
        bounds = pieces[:, slots].sum(axis=0, dtype=np.int64)
        if size := bounds.item(-1) - bounds.item(0):
            part = BucketRange(own.first, own.end, bounds, size)
            positives += sort_range(buckets._replace(pieces=pieces), part, rows)[1]
            rows = rows.after(size)
    return positives


class Ordered:
    """The rows, cut into chunks that are not empty and split no tie.

    If `numbered`, `sources` tells where each row stood in the samples. `sample` spares a second
    call of `sample_keys`.
    """

    def __init__(
        self, samples: Samples, numbered: bool = False, sample: np.ndarray | None = None
    ) -> None:
        sample = sample_keys(samples.scores) if sample is None else sample
        self._dtype, self._bfloat16 = samples.scores.dtype, samples.bfloat16
        rows, weights = len(samples.scores), samples.weights
        buckets = by_score(
            samples, np.arange(rows, dtype=np.uint32) if numbered else weights, sample
        )
        ordered = room_for_rows(buckets, rows)
        self.bits, self.positive, payload = ordered

        def sort(own: BucketRange) -> tuple[int, int, int]:
            start, stop = own.bounds.item(0), own.bounds.item(-1)
            return stop - start, *sort_range(buckets, own, ordered.after(start))

        sums = zip(*buckets.map_ranges(sort), strict=True)
        # The rows, the distinct scores and the positives before each chunk, and last in all.
        self.edges, self.points, tps = ([0, *itertools.accumulate(sizes)] for sizes in sums)
        self.sources = payload
        self.weights = None if numbered else payload
        if numbered and weights is not None:
            self.weights = look_up(weights, payload).astype(_FLOAT64, copy=False)
        self.before: list[tuple[Any, Any]]  # (tp, fp) before each chunk, likewise
        if self.weights is None:
            self.before = [(tp, row - tp) for row, tp in zip(self.edges, tps, strict=True)]
        else:
            # One running sum rounds as scikit-learn's does, which decides what points curves drop.
            self.before = [(0.0, 0.0)]
            for start, stop in itertools.pairwise(self.edges):
                chunk = self.positive[start:stop], self.weights[start:stop]
                self.before.append(sweep.add_weights(*chunk, *self.before[-1]))

    def counts(self) -> Counts:
        thresholds, tps, fps = self._room_for_counts(self.points[-1])

        def fill(index: int) -> None:
            first = self.points[index]
            self._sweep(index, self.edges[index + 1], thresholds[first:], tps[first:], fps[first:])

        map_parts(fill, range(len(self.edges) - 1))
        return Counts(scores_of(thresholds, self._dtype), tps, fps, self._bfloat16)

    def in_chunks(self) -> ChunkedCounts:
        return ChunkedCounts(self.points, self._read, *self.before[-1], self._dtype)

    def ranks(self) -> np.ndarray:
        """For each of the numbered samples, the index of its score among the distinct ones."""
        ranks = np.empty(len(self.bits), np.uint32)

        def fill(index: int) -> None:
            rows = slice(*self.edges[index : index + 2])
            sweep.fill_ranks(self.bits[rows], self.sources[rows], self.points[index], ranks)

        map_parts(fill, range(len(self.edges) - 1))
        return ranks

    def _read(self, index: int) -> Counts:
        """As `ChunkedCounts.read`: the sweep runs on through the next chunk's first tie."""
        size, stop = self.points[index + 1] - self.points[index], self.edges[index + 1]
        if stop < len(self.bits):
            size, stop = size + 1, stop + 1
        thresholds, tps, fps = self._room_for_counts(size + 1)
        tps[0], fps[0] = self.before[index]
        self._sweep(index, stop, thresholds[1:], tps[1:], fps[1:])
        first = int(index == 0)
        return Counts(scores_of(thresholds[first:], self._dtype), tps[first:], fps[first:])

    def _sweep(self, index: int, stop: int, *counts: np.ndarray) -> None:
        rows = self.edges[index], stop
        sweep.count_thresholds(
            self.bits, self.positive, self.weights, rows, *self.before[index], *counts
        )

    def _room_for_counts(self, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        block = np.empty((2, size), np.int64 if self.weights is None else np.float64)
        return np.empty(size, self.bits.dtype), block[0], block[1]
