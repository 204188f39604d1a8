"""Samples as buckets of keys: ranges of the scores that fit the cache, groups or columns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastroc._inputs.columns import Columns
from fastroc._inputs.samples import Samples
from fastroc._kernels import partition
from fastroc._kernels.cells import Grid, grid_over
from fastroc._kernels.intrinsics import WINDOW
from fastroc._threads import map_parts, part_count, row_slices

SINGLE_BUCKET_ROWS = 1 << 15
_ROWS_PER_BUCKET_BITS = 12
_MAX_BUCKET_BITS = 11  # More buckets make the scatter slower than they make the rest faster.

# Where to sample the scores. Multiples of the golden ratio fall in step with no period.
_SAMPLE_POINTS = np.arange(512) * (5**0.5 - 1) / 2 % 1
_SAMPLE_OUTLIERS = 3
_ONE_CLASS = np.zeros(len(_SAMPLE_POINTS), np.bool_)
_FIRST = slice(0, 1)


def _bits_and_flip(dtype: np.dtype) -> tuple[np.dtype, int]:
    bits = np.dtype(f"i{dtype.itemsize}")
    return bits, {"f": 0, "u": np.iinfo(bits).max}.get(dtype.kind, -1)


# How the kernels read each type of score; `_kernels.keys` explains the flip.
KEY_FORMATS = {char: _bits_and_flip(np.dtype(char)) for char in "?bBhHiIlLqQefd"}


class Buckets(NamedTuple):
    """Bucket b has its negatives from `bounds[2b]`, and its positives from `bounds[2b + 1]`."""

    keys: np.ndarray
    bounds: np.ndarray
    cargo: np.ndarray | None  # a value for each row, moved along with its key

    def sizes(self) -> np.ndarray:
        """(negatives, positives) of each bucket."""
        return (self.bounds[1:] - self.bounds[:-1]).reshape(-1, 2)

    def in_stretches(self, work: Callable[[slice, np.ndarray, int], None]) -> None:
        """Share `work(buckets, their bounds, rows of the largest)` among the threads."""
        if len(self.bounds) == 3:
            return work(_FIRST, self.bounds, len(self.keys))
        starts = self.bounds[::2]
        rows, parts = int(starts[-1]), part_count(int(starts[-1]))
        sizes = starts[1:] - starts[:-1]
        cuts = starts.searchsorted([rows * part // parts for part in range(1, parts)]).tolist()
        cuts = sorted({0, *cuts, len(sizes)})

        def run(part: int) -> None:
            first, end = cuts[part], cuts[part + 1]
            largest = max(int(sizes[first:end].max()), 1)
            work(slice(first, end), self.bounds[2 * first : 2 * end + 1], largest)

        map_parts(run, range(len(cuts) - 1))


def by_score(samples: Samples, cargo: np.ndarray | None = None) -> Buckets:
    """Buckets of falling scores. Ties share a bucket, and the threads do not change the layout."""
    rows = len(samples.scores)
    if rows > SINGLE_BUCKET_ROWS:
        grid, count = _sample_grid(samples)
        return _partition(samples, cargo, grid, None, count)
    moved = None if cargo is None else np.empty(rows, cargo.dtype)
    keys, negatives = split_classes(samples.positive, samples.scores, cargo, moved)
    return Buckets(keys, np.array((0, negatives, rows)), moved)


def by_group(samples: Samples, cargo: np.ndarray | None, groups: np.ndarray, count: int) -> Buckets:
    """One bucket for each of the codes `range(count)` in `groups`."""
    return _partition(samples, cargo, (0, 0, 0, 0, 0, 0), groups, count)


def by_column(columns: Columns, part: slice) -> Buckets:
    """One bucket for each column in `part`, with the weights as cargo."""
    dtype, flip = KEY_FORMATS[columns.scores.dtype.char]
    bits, weights = columns.scores[:, part].view(dtype), columns.weights
    keys, bounds = np.empty(bits.size + WINDOW, dtype), np.empty(2 * bits.shape[1] + 1, np.int64)
    moved = None if weights is None else np.empty(bits.size, weights.dtype)
    labels, wanted = columns.labels[:, part], columns.wanted[:, part]
    partition.split_columns(bits, flip, labels, wanted, keys, bounds, weights, moved)
    return Buckets(keys, bounds, moved)


def split_classes(
    positive: np.ndarray,
    scores: np.ndarray,
    cargo: np.ndarray | None = None,
    moved: np.ndarray | None = None,
) -> tuple[np.ndarray, int]:
    """The keys of a single bucket, and how many of them are negatives'."""
    dtype, flip = KEY_FORMATS[scores.dtype.char]
    keys = np.empty(len(scores) + WINDOW, dtype)
    return keys, partition.split_classes(scores.view(dtype), flip, positive, keys, cargo, moved)


def _sample_grid(samples: Samples) -> tuple[Grid, int]:
    """A grid that suits a sample of the scores. A poor one costs time, never exactness."""
    rows = len(samples.scores)
    picks = (_SAMPLE_POINTS * rows).astype(np.intp)
    keys = split_classes(_ONE_CLASS, samples.scores[picks])[0][: len(picks)]
    keys.sort()
    keys = keys[_SAMPLE_OUTLIERS:-_SAMPLE_OUTLIERS]
    bits = min(rows.bit_length() - _ROWS_PER_BUCKET_BITS, _MAX_BUCKET_BITS)
    grid, count = grid_over(keys, keys[:0], bits, 0)
    cell_width = 1 << grid[4]
    if int(keys[len(keys) // 10]) - int(keys[0]) < cell_width:  # The highest scores saturate.
        return grid_over(keys, keys[:0], bits - 1, max(bits - 4, 1))
    return grid, count


def _partition(
    samples: Samples, cargo: np.ndarray | None, grid: Grid, groups: np.ndarray | None, count: int
) -> Buckets:
    dtype, flip = KEY_FORMATS[samples.scores.dtype.char]
    bits, rows = samples.scores.view(dtype), len(samples.scores)
    # Each part has its own table of slots, so many buckets allow only few parts.
    parts = row_slices(rows, at_most=max(rows // (8 * count), 2))
    cursors = np.zeros((len(parts), 2 * count), np.uint32)
    jobs = []
    for part, part_cursors in zip(parts, cursors, strict=True):
        block = np.empty(partition.BLOCK_ROWS, dtype), np.empty(partition.BLOCK_ROWS, np.uint32)
        rows_of_part = bits[part], flip, samples.positive[part], grid, _cut(groups, part)
        jobs.append((*rows_of_part, block, part_cursors))
    map_parts(lambda job: partition.count_slots(*job), jobs)
    bounds = np.empty(2 * count + 1, np.int64)
    partition.lay_out(cursors, bounds)
    keys = np.empty(rows + WINDOW, dtype)
    moved = None if cargo is None else np.empty(rows, cargo.dtype)
    map_parts(
        lambda index: partition.scatter(*jobs[index], keys, _cut(cargo, parts[index]), moved),
        range(len(parts)),
    )
    return Buckets(keys, bounds, moved)


def _cut(values: np.ndarray | None, part: slice) -> np.ndarray | None:
    return None if values is None else values[part]
