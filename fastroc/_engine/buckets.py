"""Samples as buckets of keys: ranges of the scores that fit the cache, groups or columns."""

import functools
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastroc._engine.keys import KEY_FORMATS, are_narrow, refuse_scores, score_bits
from fastroc._inputs.columns import Columns
from fastroc._inputs.samples import Samples
from fastroc._kernels import partition
from fastroc._kernels.intrinsics import BURST
from fastroc._kernels.keys import make_keys
from fastroc._kernels.radix import RadixBins, bins_around, bins_over, tie_buckets
from fastroc._threads import map_parts, part_count, part_edges, thread_count

SINGLE_BUCKET_ROWS = 1 << 15
CHUNK_ROWS = 1 << 16
_ROWS_PER_BUCKET_BITS = 11
_BYTES_PER_BUCKET_BITS = 17
_ROWS_A_BUCKET_IN_A_CHUNK = 2 * BURST
_USUAL_BUCKET_BITS, _MAX_BUCKET_BITS, _WIDENING_BITS = 10, 13, 2

_SAMPLED_SCORES = 1024
_SAMPLE_OUTLIERS = 3
_SAMPLED_TIE = 32  # A score that is sampled this often gets a bucket to itself.
_HUGE_TIE_SHARE, _NO_HUGE_TIE = 0.6, (-1, 0)
_HUGE_PAGE_BYTES, _FRESH_BYTES = 1 << 21, 1 << 25  # glibc never reuses a block of the second size.
_UINT32 = np.dtype(np.uint32)
_PAYLOAD_BITS: dict[int, np.dtype] = {4: _UINT32, 8: np.dtype(np.uint64)}

_ScoreCuts = tuple[RadixBins, np.ndarray, tuple[int, int]]  # as `split_by_score` takes them


class BucketRange(NamedTuple):
    """Neighbouring buckets that one thread works on."""

    first: int
    end: int
    bounds: np.ndarray  # theirs alone
    largest: int  # the most rows in one
    is_tie: bool = False  # one bucket of one score, which may be far too large for the cache


class Buckets(NamedTuple):
    """Laid out as `_kernels.partition` describes."""

    keys: np.ndarray
    flip: int
    pieces: np.ndarray
    bounds: np.ndarray  # the rows before each slot, and last those of all
    payload: np.ndarray | None  # a weight or a number for each row, moved along with its key
    ties: tuple[int, ...] = ()  # the buckets that are known to hold one score

    @property
    def size(self) -> int:
        return len(self.bounds) // 2

    @property
    def is_single(self) -> bool:
        return len(self.bounds) // 2 == 1

    def sizes(self) -> np.ndarray:
        """(negatives, positives) of each bucket. Each column is contiguous."""
        ends, starts = (edges.reshape(-1, 2).T for edges in (self.bounds[1:], self.bounds[:-1]))
        return np.subtract(ends, starts, dtype=np.int64, order="C").T

    def map_ranges[Result](
        self, work: Callable[[BucketRange], Result], range_rows: int | None = CHUNK_ROWS
    ) -> list[Result]:
        """Share `work` among the threads, in ranges that have all the rows and none is empty.

        Unless `range_rows` is None, a range has about that many rows or fewer, or one bucket.
        """
        bounds, rows = self.bounds, self.bounds.item(-1)
        if self.is_single:
            return [work(BucketRange(0, 1, bounds, rows))]
        starts = bounds[::2]
        parts = max(part_count(rows), rows // range_rows if range_rows else 1)
        if parts == 1 and rows and not self.ties:
            largest = np.maximum.reduce(starts[1:] - starts[:-1]).item()
            return [work(BucketRange(0, len(starts) - 1, bounds, largest))]
        edges = np.array(part_edges(rows, parts, even=range_rows is not None)[1:-1], np.uint32)
        holders = (starts.searchsorted(edges, "right") - 1).tolist()
        cuts = sorted({0, *holders, *self.ties, *(tie + 1 for tie in self.ties)})
        largest = np.maximum.reduceat(starts[1:] - starts[:-1], cuts).tolist()
        spans = itertools.pairwise([*cuts, len(starts) - 1])
        ranges = [
            BucketRange(first, end, bounds[2 * first : 2 * end + 1], most, first in self.ties)
            for (first, end), most in zip(spans, largest, strict=True)
            if most
        ]
        return map_parts(work, ranges)


def sample_rows(rows: int, count: int) -> np.ndarray:
    return (_sample_points(count) * rows).astype(np.intp)


@functools.cache
def _sample_points(count: int) -> np.ndarray:
    """Multiples of the golden ratio fall in step with no period."""
    return np.arange(count) * (5**0.5 - 1) / 2 % 1


def sample_keys(scores: np.ndarray) -> np.ndarray | None:
    """The rising keys of a sample of the scores, or None if those make a single bucket."""
    if len(scores) <= SINGLE_BUCKET_ROWS:
        return None
    keys, flip = score_bits(scores[sample_rows(len(scores), _SAMPLED_SCORES)])
    if not make_keys(keys, flip):
        refuse_scores(scores)
    keys.sort()
    return keys


def by_score(
    samples: Samples, payload: np.ndarray | None, sample: np.ndarray | None, *, wide: bool = False
) -> Buckets:
    """Buckets of falling scores. Ties share a bucket, and the threads do not change the layout.

    `wide` ones are fewer and quicker to fill, for work that keeps little of each in the cache.
    """
    scores, rows = samples.scores, len(samples.scores)
    if sample is not None:
        bins, ties = _sample_bins(sample, rows, wide)
        count = bins.size + 2 * len(ties)
        if len(ties) == 0:
            return _partition(samples, payload, count, (bins, ties, _NO_HUGE_TIE))
        numbers, middle = ties.copy(), sample.item(len(sample) // 2)
        tie_buckets(numbers, bins)
        huge = _NO_HUGE_TIE
        if payload is None and np.mean(sample == middle) > _HUGE_TIE_SHARE:
            huge = numbers[ties == middle].item(), middle
        buckets = _partition(samples, payload, count, (bins, ties, huge))
        return buckets._replace(ties=tuple(numbers.tolist()))
    bits, flip = score_bits(scores)
    keys, moved = np.empty(rows + BURST, bits.dtype), room_for(payload, rows)
    negatives = partition.split_classes(
        bits, flip, samples.positive, keys, as_bits(payload), as_bits(moved)
    )
    if negatives < 0:
        refuse_scores(scores)
    bounds = np.zeros(3, _UINT32)
    bounds[1], bounds[2] = negatives, rows
    return Buckets(keys, flip, bounds[None], bounds, moved)


def by_group(
    samples: Samples, payload: np.ndarray | None, groups: np.ndarray, count: int
) -> Buckets:
    """One bucket for each of the codes `range(count)` in `groups`."""
    return _partition(samples, payload, count, groups)


def by_column(columns: Columns, part: slice) -> Buckets:
    """One bucket for each column in `part`, with the weights as payload."""
    bits, flip = score_bits(columns.scores[:, part])
    weights = None if columns.weights is None else columns.weights.astype(np.float64, copy=False)
    keys, moved = np.empty(bits.size + BURST, bits.dtype), room_for(weights, bits.size)
    bounds = np.empty(2 * bits.shape[1] + 1, _UINT32)
    partition.split_columns(bits, flip, columns.positive(part), weights, bounds, keys, moved)
    return Buckets(keys, flip, bounds[None], bounds, moved)


def room_for(payload: np.ndarray | None, rows: int) -> np.ndarray | None:
    return None if payload is None else _room(rows, payload.dtype)


def _room(rows: int, dtype: np.dtype) -> np.ndarray:
    """A large array starts on a huge page. Its two ends would otherwise take 512 small faults."""
    size = rows + BURST
    if size * dtype.itemsize < _FRESH_BYTES:
        return np.empty(size, dtype)
    padded = np.empty(size + _HUGE_PAGE_BYTES // dtype.itemsize, dtype)
    return padded[-padded.ctypes.data % _HUGE_PAGE_BYTES // dtype.itemsize :][:size]


def as_bits(payload: np.ndarray | None) -> Any:
    return None if payload is None else payload.view(_PAYLOAD_BITS[payload.itemsize])


def _sample_bins(keys: np.ndarray, rows: int, wide: bool) -> tuple[RadixBins, np.ndarray]:
    """Bins that suit a sample of the scores, and the rising keys of its large ties.

    A poor sample costs time, never exactness.
    """
    later = keys[_SAMPLED_TIE - 1 :]
    ties = later[later == keys[: len(later)]]
    if len(ties):
        ties = ties[np.append(True, ties[1:] != ties[:-1])]
        others = keys[(keys != ties[:, None]).all(axis=0)]
        rows = max(rows * len(others) // len(keys), SINGLE_BUCKET_ROWS)
        keys = others if len(others) > 2 * _SAMPLE_OUTLIERS else keys
    keys = keys[_SAMPLE_OUTLIERS:-_SAMPLE_OUTLIERS]
    # More than the usual buckets slow the partition, so they come only to keep each in the cache.
    bits = min(rows.bit_length() - _ROWS_PER_BUCKET_BITS, _USUAL_BUCKET_BITS)
    bits = max(bits, (rows * keys.itemsize).bit_length() - _BYTES_PER_BUCKET_BITS)
    bits = min(bits - _WIDENING_BITS * wide, _MAX_BUCKET_BITS)
    bins = bins_over(keys, keys[:0], bits, 0)
    # A tenth of the scores within one bin's width: the highest saturate, or others cluster.
    tenth = max(len(keys) // 10, 1)
    is_crowded = (keys[tenth:] - keys[:-tenth]).view(f"u{keys.itemsize}") < 1 << bins.shift
    if is_crowded[:1].any():
        bins = bins_over(keys, keys[:0], bits - 1, max(bits - 4, 1))
    elif len(starts := np.flatnonzero(is_crowded)):
        centre = starts.item(len(starts) // 2) + tenth // 2
        bins = bins_around(keys, bits - 1, max(bits - 5, 1), centre)
    return bins, ties


def _partition(
    samples: Samples, payload: np.ndarray | None, count: int, by: np.ndarray | _ScoreCuts
) -> Buckets:
    """Into `count` buckets: by each row's group, or by cuts of the scores."""
    scores, rows = samples.scores, len(samples.scores)
    (dtype, flip), parts = KEY_FORMATS[scores.dtype.char], part_count(rows)
    # Each chunk has a piece of every slot, and short pieces are slow to gather.
    chunks = -(-rows // max(CHUNK_ROWS, count * _ROWS_A_BUCKET_IN_A_CHUNK))
    if chunks < parts:
        chunks = max(chunks, min(parts, thread_count(), max(rows // (8 * count), 2)))
    is_copied = are_narrow(scores) or (isinstance(by, np.ndarray) and by.dtype != _UINT32)
    is_copied |= payload is not None and not payload.flags.c_contiguous
    chunk_rows, parts = -(-rows // chunks), chunks if is_copied else min(parts, chunks)
    pieces = np.zeros((chunks, 2 * count + 1), _UINT32)
    keys, moved = _room(rows, dtype), room_for(payload, rows)

    def split(span: tuple[int, int]) -> bool:
        first, end = span
        own = slice(first * chunk_rows, end * chunk_rows)
        source = (
            *score_bits(scores[own]),
            np.ascontiguousarray(samples.positive[own]),
            None if payload is None else as_bits(np.ascontiguousarray(payload[own])),
        )
        target = own.start, pieces[first:end], keys, as_bits(moved)
        if isinstance(by, tuple):
            slots, spare = np.empty(chunk_rows, np.uint16), np.empty(chunk_rows, dtype)
            bins, ties, huge = by
            return partition.split_by_score(*source, bins, ties, huge, slots, spare, *target)
        codes = np.ascontiguousarray(by[own], _UINT32)
        return partition.split_by_group(*source, codes, chunk_rows, *target)

    edges = sorted(set(part_edges(chunks, parts, even=parts == chunks)))
    if not all(map_parts(split, list(itertools.pairwise(edges)))):
        refuse_scores(scores)
    bounds = pieces.sum(axis=0, dtype=_UINT32)  # The sums may wrap; their differences are right.
    return Buckets(keys, flip, pieces, bounds - bounds[0], moved)
