"""Rows into buckets of keys, each holding its negatives and then its positives.

Slot `2 * bucket + positive` ends up at `keys[bounds[slot]:bounds[slot + 1]]`. A row's bucket is
its cell in a grid over the scores or, if `groups` is not None, its group. `cargo`, unless None,
goes to the same places in `moved`.
"""

from typing import Any

import numpy as np

from fastroc._kernels.cells import Grid, cell_of
from fastroc._kernels.intrinsics import prefetch
from fastroc._kernels.jit import inner, kernel, lean_kernel
from fastroc._kernels.keys import key_of

# Slots are worked out a block at a time, which vectorises, and then used one by one.
BLOCK_ROWS = 256
Block = tuple[np.ndarray, np.ndarray]  # Room for that many keys and uint32 slots.

_BAND = 128
_CACHE_LINE = 64


@lean_kernel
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
    block: Block,
    start: int,
) -> int:
    keys, slots = block
    size = BLOCK_ROWS if start + BLOCK_ROWS < len(bits) else len(bits) - start
    for offset in range(size):
        row = np.uint64(start + offset)
        keys[offset] = key = key_of(bits[row], flip)
        bucket = cell_of(key, grid) if groups is None else np.int64(groups[row])
        slots[offset] = 2 * bucket + positive[row]
    return size


@lean_kernel
def count_slots(
    bits: np.ndarray,
    flip: int,
    positive: np.ndarray,
    grid: Grid,
    groups: Any,
    block: Block,
    sizes: np.ndarray,
) -> None:
    slots = block[1]
    for start in range(0, len(bits), BLOCK_ROWS):
        for offset in range(_fill_block(bits, flip, positive, grid, groups, block, start)):
            sizes[slots[offset]] += 1


@lean_kernel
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


@lean_kernel
def scatter(
    bits: np.ndarray,
    flip: int,
    positive: np.ndarray,
    grid: Grid,
    groups: Any,
    block: Block,
    cursors: np.ndarray,
    keys: np.ndarray,
    cargo: Any,
    moved: Any,
) -> None:
    block_keys, slots = block
    for start in range(0, len(bits), BLOCK_ROWS):
        for offset in range(_fill_block(bits, flip, positive, grid, groups, block, start)):
            slot = slots[offset]
            target = cursors[slot]
            cursors[slot] = target + 1
            keys[target] = block_keys[offset]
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
