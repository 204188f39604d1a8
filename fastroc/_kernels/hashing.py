"""A hash table of 64-bit keys, for a histogram of scores and for factorizing.

The table is a zeroed uint64 array of shape (a power of two, 2). A row has a key and its value, side
by side in one cache line, and is empty while its value is 0.
"""

import numpy as np

from fastroc._kernels.intrinsics import (
    bit_length,
    prefetch,
    prefetch_rows,
    stack_array,
    without_gaps,
)
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.signatures import In, Key, Out, Out2D, Strided

# 2**64 over the golden ratio: the top bits of a product with it depend on all bits of the key.
SPREAD = np.uint64(0x9E3779B97F4A7C15)
GAVE_UP = -1
# Ordinary keys take a fraction of one extra probe a row, so only crafted ones use these up.
_PROBES_PER_ROW = 4
_BLOCK_ROWS, _ROWS_AHEAD = 512, 64
_SHORT_BLOCK_ROWS, _SHORT_BLOCKS_AHEAD = 128, 8  # Few enough lines to prefetch at once.
_HALF, _ONE, _TWO = np.uint64(32), np.uint64(1), np.uint64(2)


@inner
def stir(word: np.uint64) -> np.uint64:
    return (word ^ (word >> _HALF)) * SPREAD


@inner
def _hash_block(keys: np.ndarray, table: np.ndarray, homes: np.ndarray) -> None:
    """The entry at which each key's search starts. A loop of its own vectorises."""
    shift = np.uint64(65 - bit_length(len(table)))
    for row in range(len(keys)):
        homes[row] = stir(np.uint64(keys[row]) * SPREAD) >> shift


@inner
def _search(table: np.ndarray, entry: np.uint64, key: np.uint64) -> tuple[np.uint64, int]:
    """The key's entry, or the empty one where it belongs, and the steps to there."""
    steps = 0
    while table[entry, 0] != key and table[entry, 1]:
        entry, steps = (entry + _ONE) & np.uint64(len(table) - 1), steps + 1
    return entry, steps


@kernel
def add_to_histogram(
    bits: Strided[Key],
    positive: In[np.bool_],
    table: Out2D[np.uint64],
    halves: Out[np.uint32],
    room: int,
) -> int:
    """Count each score's negatives and positives in the two `halves` of its value.

    `halves` is the table's own memory. Returns the `room` left for new scores, or `GAVE_UP` if that
    ran out or scores keep colliding.
    """
    patience, slots, spare = (
        _PROBES_PER_ROW * len(bits),
        stack_array(np.uint32),
        stack_array(bits.dtype),
    )
    for start in range(0, len(bits), _SHORT_BLOCK_ROWS):
        block = without_gaps(bits[start : start + _SHORT_BLOCK_ROWS], spare)
        labels = positive[start:]
        prefetch_rows(bits, start + _SHORT_BLOCKS_AHEAD * _SHORT_BLOCK_ROWS, _SHORT_BLOCK_ROWS)
        _hash_block(block, table, slots)
        for row in range(len(block)):
            slots[row] = 4 * slots[row] + 2 + labels[row]
        for row in range(len(block)):
            key, slot = np.uint64(block[row]), np.uint64(slots[row])
            if table[slot >> _TWO, 0] != key:
                entry, steps = _search(table, slot >> _TWO, key)
                room, patience = room - (table[entry, 1] == 0), patience - steps
                if room < 0 or patience < 0:
                    return GAVE_UP
                table[entry, 0], slot = key, entry << _TWO | slot & np.uint64(3)
            halves[slot] += 1
    return room


@kernel
def code_by_hash(
    keys: In[Key],
    table: Out2D[np.uint64],
    count: int,
    first_row: int,
    rows: Out[np.int64],
    codes: Out[np.uint32],
) -> tuple[int, int]:
    """Give keys the codes from `count` on as they first appear, and note in `rows` where that was.

    Stops when `rows` is full. Returns the keys done, or `GAVE_UP`, and the new count.
    """
    patience, homes, words = _PROBES_PER_ROW * len(keys), stack_array(np.uint32), table[:, 0]
    for start in range(0, len(keys), _BLOCK_ROWS):
        block = keys[start : start + _BLOCK_ROWS]
        _hash_block(keys[start : start + _BLOCK_ROWS + _ROWS_AHEAD], table, homes)
        for row in range(len(block)):
            prefetch(words, homes[row + _ROWS_AHEAD])
            key = np.uint64(block[row])
            entry, steps = _search(table, np.uint64(homes[row]), key)
            if (patience := patience - steps) < 0:
                return GAVE_UP, count
            if table[entry, 1] == 0:
                if count == len(rows):
                    return start + row, count
                rows[count], count = first_row + start + row, count + 1
                table[entry, 0], table[entry, 1] = key, count
            codes[np.uint64(start + row)] = table[entry, 1] - _ONE
    return len(keys), count
