"""Rows into buckets of keys, each holding its negatives and then its positives.

Slot `2 * bucket + positive` ends up at `keys[bounds[slot]:bounds[slot + 1]]`. A row's bucket is
its cell in a grid over the scores or, if `groups` is not None, its group. `cargo`, unless None,
goes to the same places in `moved`.
"""

from typing import Any

import numpy as np

from fastroc._kernels.cells import Grid, cell_of
from fastroc._kernels.intrinsics import prefetch
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.keys import key_of

# Slots are worked out a block at a time, which vectorises, and then used one by one.
_BLOCK = 256
_BAND = 128
_CACHE_LINE = 64


@kernel
def split_classes(
    bits: np.ndarray, flip: int, positive: np.ndarray, keys: np.ndarray, cargo: Any, moved: Any
) -> int:
    """Make a single bucket in one pass, and return its number of negatives."""
    front, back = 0, len(bits) - 1
    for row in range(len(bits)):
        # Writing to both ends avoids a branch; the wrong copy is overwritten later.
        keys[np.uint64(front)] = keys[np.uint64(back)] = bits[row]
        if cargo is not None:
            moved[np.uint64(front)] = moved[np.uint64(back)] = cargo[row]
        back -= positive[row]
        front += 1 - positive[row]
    for row in range(len(bits)):
        keys[row] = key_of(keys[row], flip)
    return front


@inner
def _fill_block(
    bits: np.ndarray,
    flip: int,
    positive: np.ndarray,
    grid: Grid,
    groups: Any,
    start: int,
    keys: np.ndarray,
    slots: np.ndarray,
) -> int:
    size = min(_BLOCK, len(bits) - start)
    for offset in range(size):
        row = np.uint64(start + offset)
        keys[offset] = key = key_of(bits[row], flip)
        bucket = cell_of(key, grid) if groups is None else np.uint64(groups[row])
        slots[offset] = 2 * np.int64(bucket) + positive[row]
    return size


@kernel
def count_slots(
    bits: np.ndarray, flip: int, positive: np.ndarray, grid: Grid, groups: Any, sizes: np.ndarray
) -> None:
    keys, slots = np.empty(_BLOCK, bits.dtype), np.empty(_BLOCK, np.uint32)
    for start in range(0, len(bits), _BLOCK):
        for offset in range(_fill_block(bits, flip, positive, grid, groups, start, keys, slots)):
            sizes[slots[offset]] += 1


@kernel
def lay_out(sizes: np.ndarray, bounds: np.ndarray) -> None:
    """Fill `bounds`, and turn `sizes[part, slot]` into where that part starts writing."""
    total = 0
    for slot in range(sizes.shape[1]):
        bounds[slot] = total
        for part in range(sizes.shape[0]):
            size = sizes[part, slot]
            sizes[part, slot] = total
            total += size
    bounds[-1] = total


@kernel
def scatter(
    bits: np.ndarray,
    flip: int,
    positive: np.ndarray,
    grid: Grid,
    groups: Any,
    cursors: np.ndarray,
    keys: np.ndarray,
    cargo: Any,
    moved: Any,
) -> None:
    block, slots = np.empty(_BLOCK, bits.dtype), np.empty(_BLOCK, np.uint32)
    for start in range(0, len(bits), _BLOCK):
        for offset in range(_fill_block(bits, flip, positive, grid, groups, start, block, slots)):
            slot = slots[offset]
            target = cursors[slot]
            cursors[slot] = target + 1
            keys[target] = block[offset]
            # The processor cannot follow this many streams by itself.
            prefetch(keys, target + _CACHE_LINE // keys.itemsize)
            if cargo is not None:
                moved[target] = cargo[np.uint64(start + offset)]
                prefetch(moved, target + _CACHE_LINE // moved.itemsize)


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
            front, back = bounds[2 * column + 1], backs[column]
            for offset in range(min(_BAND, rows - start)):
                row = np.uint64(start + offset)
                keys[np.uint64(front)] = keys[np.uint64(back)] = bits[row, column]
                if cargo is not None:
                    moved[np.uint64(front)] = moved[np.uint64(back)] = cargo[row]
                positive = labels[row, column] == wanted[row, column]
                back -= positive
                front += 1 - positive
            bounds[2 * column + 1], backs[column] = front, back
    for row in range(columns * rows):
        keys[row] = key_of(keys[row], flip)
