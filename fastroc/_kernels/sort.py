"""A stable sort of each bucket.

A run of keys gets a grid so fine that few keys share a cell. Each key's cell and index make one
32-bit word, and a sorting network orders the words. Keys that share a cell and are out of order
become a run of their own. A run too long for the network is first cut by a radix step.
"""

from typing import Any

import numpy as np

from fastroc._kernels.cells import (
    COARSE_BITS,
    MAX_COARSE_CELLS,
    cell_of,
    copy,
    count_cells,
    grid_over,
    place,
)
from fastroc._kernels.intrinsics import BURST, CACHE_LINE, bit_length, shift_down, shift_up
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.keys import bits_of
from fastroc._kernels.network import BLOCK, sort_words
from fastroc._kernels.partition import gather

Workspace = tuple[np.ndarray, ...]

_SHORT_RUN = 12
_NETWORK_ROWS = 1 << 14  # More would leave too few bits of a word for the cell.
_ROWS_PER_CUT_BITS = 11


@kernel
def sort_buckets(
    keys: np.ndarray,
    pieces: np.ndarray,
    cargo: Any,
    buckets: tuple[int, int],
    largest: int,
    flip: int,
    bits: np.ndarray,
    positive: np.ndarray,
    moved: Any,
) -> tuple[int, int]:
    """Write the rows of `range(*buckets)` to the last three arrays, each bucket by falling score.

    `largest` is the most rows in one. Returns the sums of their distinct scores and positives.
    """
    run, order = np.empty(largest + BURST, keys.dtype), np.empty(largest, np.uint32)
    words = np.empty(min(largest, _NETWORK_ROWS) + MAX_COARSE_CELLS + BLOCK, np.uint32)
    workspace = (
        np.empty(largest, keys.dtype),
        np.empty(largest, np.uint32),
        words[-np.int64(words.ctypes.data) % CACHE_LINE // 4 :],  # No vector straddles two lines.
        np.empty(largest, np.uint16),
        np.empty(largest + 2, np.uint32),
    )
    if cargo is not None:
        carried = np.empty(largest + BURST, cargo.dtype)
    start = distinct = positives = 0
    for bucket in range(*buckets):
        negatives, rows = gather(keys, pieces, bucket, run)
        _sort(run[:rows], order, workspace)
        own_bits, own_positive = bits[start:], positive[start:]
        for row in range(rows):
            own_bits[row] = bits_of(run[row], flip)
        for row in range(rows):
            own_positive[row] = order[row] >= np.uint32(negatives)
        if cargo is not None:
            gather(cargo, pieces, bucket, carried)
            for row in range(rows):
                moved[np.uint64(start + row)] = carried[order[row]]
        steps = np.uint32(rows > 0)
        for row in range(rows - 1):
            steps = np.uint32(steps + (run[row] != run[row + 1]))
        distinct += steps
        start, positives = start + rows, positives + rows - negatives
    return distinct, positives


@inner
def _sort(keys: np.ndarray, order: np.ndarray, workspace: Workspace) -> None:
    """Sort `keys` in place, and note in `order` where each came from."""
    old_keys, old_order, words, cells, runs = workspace
    for row in range(len(keys)):
        order[row] = row
    runs[0], runs[1], waiting = 0, len(keys), 2  # Waiting runs have two rows or more.
    while waiting:
        waiting -= 2
        start, stop = np.int64(runs[waiting]), np.int64(runs[waiting + 1])
        run, run_order, rows = keys[start:stop], order[start:stop], stop - start
        if rows <= _SHORT_RUN:
            _insertion_sort(run, run_order)
            continue
        index_bits, too_long = bit_length(rows - 1), rows > _NETWORK_ROWS
        bits = min(index_bits - _ROWS_PER_CUT_BITS, COARSE_BITS) if too_long else 32 - index_bits
        grid, cell_count = grid_over(run, run[:0], bits, np.int64(too_long))
        low, high, _, _, shift, _ = grid
        if cell_count == 1:
            continue
        copy(run, old_keys)
        copy(run_order, old_order)
        if too_long:
            count_cells(run, grid, cell_count, cells, words)
            place(old_keys[:rows], cells, words, run, old_order, run_order)
            for cell in range(cell_count):
                if shift and words[cell + 1] - words[cell] > 1:
                    runs[waiting], runs[waiting + 1] = start + words[cell], start + words[cell + 1]
                    waiting += 2
            continue

        mask = np.uint32((1 << index_bits) - 1)
        for row in range(rows):
            words[row] = shift_up(cell_of(run[row], grid), index_bits) + np.uint32(row)
        sort_words(words, rows)
        # These loops are much quicker where they need not look anything up.
        if rows == len(keys):
            for row in range(rows):
                run_order[row] = words[row] & mask
        else:
            for row in range(rows):
                run_order[row] = old_order[words[row] & mask]
        if cell_count - 1 == high - low:
            for row in range(rows):
                run[row] = low + np.int64(shift_down(words[row], index_bits))
            continue
        for row in range(rows):
            run[row] = old_keys[words[row] & mask]

        end = _next_fall(run, 0)
        while end < rows:
            first, cell_word = end - 1, words[end] | mask
            while first > 0 and words[first - 1] | mask == cell_word:
                first -= 1
            while end < rows and words[end] | mask == cell_word:
                end += 1
            runs[waiting], runs[waiting + 1] = start + first, start + end
            waiting += 2
            end = _next_fall(run, end)


@inner
def _next_fall(keys: np.ndarray, start: int) -> int:
    """The first row after `start` whose key is below the one before, or else at least the end."""
    row = np.uint64(start + 1)
    while row < np.uint64(len(keys)) and keys[row] >= keys[row - np.uint64(1)]:
        row += np.uint64(1)
    return np.int64(row)


@inner
def _insertion_sort(keys: np.ndarray, order: np.ndarray) -> None:
    for row in range(1, len(keys)):
        key, source, at = keys[row], order[row], row
        while at > 0 and keys[at - 1] > key:
            keys[at], order[at] = keys[at - 1], order[at - 1]
            at -= 1
        keys[at], order[at] = key, source
