"""Rows into buckets of keys, each with a slot for its negatives and one for its positives.

A row's bucket is its cell in a grid over the scores or, if `groups` is not None, its group. The
rows are ordered by slot one chunk at a time. A chunk fits the cache, and no two threads write near
each other. Slot `2 * bucket + positive` has `keys[pieces[chunk, slot]:pieces[chunk, slot + 1]]`
of each chunk. `cargo`, unless None, goes to the same places in `moved`.
"""

from typing import Any

import numpy as np

from fastroc._kernels.cells import Grid, cell_of
from fastroc._kernels.intrinsics import BURST, CACHE_LINE, copy_burst, lesser, prefetch
from fastroc._kernels.jit import inner, kernel, lean_kernel
from fastroc._kernels.keys import key_of, make_keys

_BLOCK_ROWS = 256
_BAND = 128


@lean_kernel
def split_classes(
    bits: np.ndarray, flip: int, positive: np.ndarray, keys: np.ndarray, cargo: Any, moved: Any
) -> int:
    """Make a single bucket in one pass. Returns its negatives, or -1 if a score is not finite."""
    positives = 0
    for row in range(len(bits)):
        # Writing to both ends avoids a branch; the wrong copy is overwritten later.
        front, back = np.uint64(row - positives), np.uint64(len(bits) - 1 - positives)
        keys[front] = keys[back] = bits[row]
        if cargo is not None:
            moved[front] = moved[back] = cargo[row]
        positives += positive[row]
    return len(bits) - positives if make_keys(keys[: len(bits)], flip) else -1


@lean_kernel
def split_chunks(
    bits: np.ndarray,
    flip: int,
    positive: np.ndarray,
    grid: Grid,
    groups: Any,
    cargo: Any,
    first_row: int,
    slots: np.ndarray,
    pieces: np.ndarray,
    keys: np.ndarray,
    moved: Any,
) -> bool:
    """Fill the zeroed `pieces`, a chunk of `len(slots)` rows each. Tells if all are finite."""
    line, finite = CACHE_LINE // keys.itemsize, True
    for chunk in range(len(pieces)):
        start = first_row + chunk * len(slots)
        rows, cursors = lesser(len(slots), len(bits) - start), pieces[chunk][1:]
        for first in range(0, rows, _BLOCK_ROWS):
            block = slots[first : lesser(first + _BLOCK_ROWS, rows)]
            for row in range(start + first, start + first + _BLOCK_ROWS, line):
                prefetch(bits, row + 2 * _BLOCK_ROWS)
                prefetch(positive, row + 2 * _BLOCK_ROWS)
                prefetch(keys, row)
                if cargo is not None:
                    prefetch(moved, row)
                    prefetch(cargo, row)
            # Slots are worked out a block at a time, which vectorises, and then used one by one.
            for offset in range(len(block)):
                at = np.uint64(start + first + offset)
                if groups is None:
                    block[offset] = 2 * cell_of(key_of(bits[at], flip), grid) + positive[at]
                else:
                    block[offset] = 2 * np.int64(groups[at]) + positive[at]
            for offset in range(len(block)):
                cursors[block[offset]] += 1
        pieces[chunk, 0] = total = start
        for slot in range(len(cursors)):
            cursors[slot], total = total, total + cursors[slot]
        for offset in range(rows):
            slot, at = slots[offset], np.uint64(start + offset)
            target = cursors[slot]
            cursors[slot] = target + 1
            keys[target] = bits[at]
            prefetch(keys, target)  # The processor cannot follow this many streams.
            if cargo is not None:
                moved[target] = cargo[at]
                prefetch(moved, target)
        finite &= make_keys(keys[start : start + rows], flip)
    return finite


@inner
def gather(values: np.ndarray, pieces: np.ndarray, bucket: int, out: np.ndarray) -> tuple[int, int]:
    """Copy a bucket's negatives and then its positives to `out`. Returns where each class ends."""
    negatives = rows = 0
    for slot in range(2 * bucket, 2 * bucket + 2):
        negatives = rows
        for chunk in range(len(pieces)):
            start, stop = np.int64(pieces[chunk, slot]), np.int64(pieces[chunk, slot + 1])
            burst = start
            while burst < stop:
                copy_burst(values, burst, out, rows + burst - start)
                burst += BURST
            rows += stop - start
    return negatives, rows


@kernel
def split_columns(
    bits: np.ndarray,
    flip: int,
    labels: np.ndarray,
    wanted: np.ndarray,
    keys: np.ndarray,
    bounds: np.ndarray,
    cargo: Any,
    moved: Any,
) -> None:
    """Make a bucket of each column, as `split_classes` does. Positives have `labels == wanted`."""
    rows, columns = bits.shape
    backs = np.empty(columns, np.int64)
    for column in range(columns):
        bounds[2 * column] = bounds[2 * column + 1] = column * rows
        backs[column] = (column + 1) * rows - 1
    bounds[-1] = columns * rows
    # A band of rows stays in the cache while each column is read, whatever the matrix's order.
    for start in range(0, rows, _BAND):
        for column in range(columns):
            front, back = np.int64(bounds[2 * column + 1]), backs[column]
            for offset in range(lesser(_BAND, rows - start)):
                row = np.uint64(start + offset)
                keys[np.uint64(front)] = keys[np.uint64(back)] = bits[row, column]
                if cargo is not None:
                    moved[np.uint64(front)] = moved[np.uint64(back)] = cargo[row]
                positive = labels[row, column] == wanted[row, column]
                back -= positive
                front += 1 - positive
            bounds[2 * column + 1], backs[column] = front, back
    make_keys(keys[: columns * rows], flip)
