"""Samples as buckets of keys: ranges of the scores that fit the cache, groups or columns."""

import itertools
from collections.abc import Callable
from typing import NamedTuple, NoReturn, TypeVar

import numpy as np

from fastroc._inputs.columns import Columns
from fastroc._inputs.numbers import check_scores
from fastroc._inputs.samples import Samples
from fastroc._kernels import partition
from fastroc._kernels.cells import Grid, grid_over
from fastroc._kernels.intrinsics import BURST
from fastroc._kernels.keys import make_keys
from fastroc._threads import map_parts, part_count, thread_count

Result = TypeVar("Result")

SINGLE_BUCKET_ROWS = 1 << 15
CHUNK_ROWS = 1 << 16
_ROWS_PER_BUCKET_BITS = 11
_BYTES_PER_BUCKET_BITS = 16
_USUAL_BUCKET_BITS, _MAX_BUCKET_BITS = 10, 13

# Where to sample the scores. Multiples of the golden ratio fall in step with no period.
_SAMPLE_POINTS = np.arange(1024) * (5**0.5 - 1) / 2 % 1
_SAMPLE_OUTLIERS = 3
_UINT32 = np.dtype(np.uint32)


def _bits_and_flip(dtype: np.dtype) -> tuple[np.dtype, int]:
    bits = np.dtype(f"i{dtype.itemsize}")
    return bits, {"f": 0, "u": np.iinfo(bits).max}.get(dtype.kind, -1)


# How the kernels read each type of score; `_kernels.keys` explains the flip.
KEY_FORMATS = {char: _bits_and_flip(np.dtype(char)) for char in "?bBhHiIlLqQefd"}


class Stretch(NamedTuple):
    """Neighbouring buckets that one thread works on."""

    first: int
    end: int
    bounds: np.ndarray  # theirs alone
    largest: int  # the most rows in one


class Buckets(NamedTuple):
    """Laid out as `_kernels.partition` describes."""

    keys: np.ndarray
    flip: int
    pieces: np.ndarray
    bounds: np.ndarray  # the rows before each slot, and last those of all
    cargo: np.ndarray | None  # a value for each row, moved along with its key

    def sizes(self) -> np.ndarray:
        """(negatives, positives) of each bucket."""
        return np.subtract(self.bounds[1:], self.bounds[:-1], dtype=np.int64).reshape(-1, 2)

    def in_stretches(self, work: Callable[[Stretch], Result]) -> list[Result]:
        """Share `work` among the threads. A stretch has about `CHUNK_ROWS` rows or fewer."""
        rows = self.bounds.item(-1)
        if len(self.bounds) == 3:
            return [work(Stretch(0, 1, self.bounds, rows))]
        starts = self.bounds[::2]
        parts = max(part_count(rows), rows // CHUNK_ROWS)
        even = np.array([rows * part // parts for part in range(1, parts)], np.uint32)
        # Each stretch starts at the bucket that holds one of those rows, so none is empty.
        holders = (starts.searchsorted(even, "right") - 1).tolist()
        cuts = sorted({0, *(bucket for bucket in holders if starts[bucket])})
        largest = np.maximum.reduceat(starts[1:] - starts[:-1], cuts).tolist()
        spans = itertools.pairwise([*cuts, len(starts) - 1])
        stretches = [
            Stretch(first, end, self.bounds[2 * first : 2 * end + 1], most)
            for (first, end), most in zip(spans, largest, strict=True)
        ]
        return map_parts(work, stretches)


def by_score(samples: Samples, cargo: np.ndarray | None = None) -> Buckets:
    """Buckets of falling scores. Ties share a bucket, and the threads do not change the layout."""
    positive, scores = samples[:2]
    rows = len(scores)
    if rows > SINGLE_BUCKET_ROWS:
        grid, count = _sample_grid(scores)
        return _partition(samples, cargo, grid, None, count)
    dtype, flip = KEY_FORMATS[scores.dtype.char]
    keys, moved = np.empty(rows + BURST, dtype), _room_for(cargo, rows)
    negatives = partition.split_classes(scores.view(dtype), flip, positive, keys, cargo, moved)
    if negatives < 0:
        refuse_scores(scores)
    bounds = np.zeros(3, _UINT32)
    bounds[1], bounds[2] = negatives, rows
    return Buckets(keys, flip, bounds[None], bounds, moved)


def by_group(samples: Samples, cargo: np.ndarray | None, groups: np.ndarray, count: int) -> Buckets:
    """One bucket for each of the codes `range(count)` in `groups`."""
    return _partition(samples, cargo, (0, 0, 0, 0, 0, 0), groups, count)


def by_column(columns: Columns, part: slice) -> Buckets:
    """One bucket for each column in `part`, with the weights as cargo."""
    dtype, flip = KEY_FORMATS[columns.scores.dtype.char]
    bits, weights = columns.scores[:, part].view(dtype), columns.weights
    keys, bounds = np.empty(bits.size + BURST, dtype), np.empty(2 * bits.shape[1] + 1, np.uint32)
    moved = _room_for(weights, bits.size)
    labels, wanted = columns.labels[:, part], columns.wanted[:, part]
    partition.split_columns(bits, flip, labels, wanted, keys, bounds, weights, moved)
    return Buckets(keys, flip, bounds[None], bounds, moved)


def refuse_scores(scores: np.ndarray) -> NoReturn:
    """For when a kernel met a score that is not finite."""
    check_scores(scores)
    raise RuntimeError("y_score changed while it was being read.")


def _room_for(cargo: np.ndarray | None, rows: int) -> np.ndarray | None:
    return None if cargo is None else np.empty(rows + BURST, cargo.dtype)


def _sample_grid(scores: np.ndarray) -> tuple[Grid, int]:
    """A grid that suits a sample of the scores. A poor one costs time, never exactness."""
    dtype, flip = KEY_FORMATS[scores.dtype.char]
    keys = scores[(_SAMPLE_POINTS * len(scores)).astype(np.intp)].view(dtype)
    make_keys(keys, flip)
    keys.sort()
    keys = keys[_SAMPLE_OUTLIERS:-_SAMPLE_OUTLIERS]
    # More than the usual buckets slow the partition, so they come only to keep each in the cache.
    bits = min(len(scores).bit_length() - _ROWS_PER_BUCKET_BITS, _USUAL_BUCKET_BITS)
    bits = min(max(bits, scores.nbytes.bit_length() - _BYTES_PER_BUCKET_BITS), _MAX_BUCKET_BITS)
    grid, count = grid_over(keys, keys[:0], bits, 0)
    cell_width = 1 << grid[4]
    if keys.item(len(keys) // 10) - keys.item(0) < cell_width:  # The highest scores saturate.
        return grid_over(keys, keys[:0], bits - 1, max(bits - 4, 1))
    return grid, count


def _partition(
    samples: Samples, cargo: np.ndarray | None, grid: Grid, groups: np.ndarray | None, count: int
) -> Buckets:
    positive, scores = samples[:2]
    dtype, flip = KEY_FORMATS[scores.dtype.char]
    bits, rows, parts = scores.view(dtype), len(scores), part_count(len(scores))
    # Each chunk has a piece of every slot, and short pieces are slow to gather.
    chunks = -(-rows // max(CHUNK_ROWS, 2 * count * BURST))
    if chunks < parts:
        chunks = max(chunks, min(parts, thread_count(), max(rows // (8 * count), 2)))
    chunk_rows, parts = -(-rows // chunks), min(parts, chunks)
    pieces = np.zeros((chunks, 2 * count + 1), np.uint32)
    keys, moved = np.empty(rows + BURST, dtype), _room_for(cargo, rows)

    def split(part: int) -> bool:
        first, end = chunks * part // parts, chunks * (part + 1) // parts
        slots = np.empty(chunk_rows, "u2" if groups is None else "u4" if count < 2**31 else "u8")
        layout = first * chunk_rows, slots, pieces[first:end], keys, moved
        return partition.split_chunks(bits, flip, positive, grid, groups, cargo, *layout)

    if not all(map_parts(split, range(parts))):
        refuse_scores(scores)
    bounds = pieces.sum(axis=0, dtype=np.uint32)  # The sums may wrap; their differences are right.
    return Buckets(keys, flip, pieces, bounds - bounds[0], moved)
