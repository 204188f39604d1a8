"""A stable sort of each bucket.

A run of keys gets bins so fine that few keys share one. Each key's bin and index make one 32-bit
word, and a sorting network orders the words. Keys that share a bin and are out of order become a
run of their own. A run too long for the network is first cut by a radix step.
"""

from typing import Any, NamedTuple, TypeVar

import numpy as np

from fastroc._kernels.intrinsics import (
    BURST,
    CACHE_LINE,
    bit_length,
    lesser,
    shift_down,
    shift_up,
    wrapping_sub,
)
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.keys import copy_bits
from fastroc._kernels.network import BLOCK, sort_words
from fastroc._kernels.partition import gather
from fastroc._kernels.radix import (
    COARSE_BITS,
    MAX_COARSE_BINS,
    RadixBins,
    bin_of,
    bins_over,
    copy,
    radix_cut,
)
from fastroc._kernels.signatures import In, In2D, Key, Out

Carried = TypeVar("Carried", np.uint32, np.float32, np.float64)  # Row numbers, or weights.
Sorted = TypeVar("Sorted", np.uint32, np.float64)

_SHORT_RUN = 12
_NETWORK_ROWS = 1 << 14  # More would leave too few bits of a word for the bin.
_ROWS_PER_CUT_BITS = 11
_SPARE_WORDS = MAX_COARSE_BINS + BLOCK + CACHE_LINE
_UINT16, _UINT32 = np.dtype(np.uint16), np.dtype(np.uint32)


class SortWorkspace(NamedTuple):
    keys: np.ndarray  # A gathered bucket in the first half, and a spare copy in the second.
    numbers: np.ndarray  # of the keys' bins
    words: np.ndarray  # A spare order, the runs that wait, and the network's words.


SortArrays = tuple[Out[Key], Out[np.uint16], Out[np.uint32]]  # The same, as Python passes it.


def sort_workspace(keys: np.ndarray, rows: int) -> SortArrays[Any]:
    """For buckets of up to `rows` rows."""
    return (
        np.empty(2 * (rows + BURST), keys.dtype),
        np.empty(rows, _UINT16),
        np.empty(2 * rows + 2 + min(rows, _NETWORK_ROWS) + _SPARE_WORDS, _UINT32),
    )


@kernel
def sort_buckets(
    keys: In[Key],
    pieces: In2D[np.uint32],
    first: int,
    end: int,
    flip: int,
    arrays: SortArrays[Key],
    bits: Out[Key],
    positive: Out[np.uint8],
    order: Out[np.uint32],
) -> tuple[int, int]:
    """Write the rows of buckets `first` to `end` to the last three arrays, each by falling score.

    `order` tells where in its gathered bucket a row stood. If it only has room for one bucket,
    each overwrites the last. Returns the sums of the buckets' distinct scores and positives.
    """
    work = SortWorkspace(*arrays)
    run, keeps_order = work.keys, len(order) > len(work.numbers)
    start = distinct = positives = 0
    for bucket in range(first, end):
        negatives, rows = gather(keys, pieces, bucket, run)
        own_bits, own_positive, own_order = (
            bits[start:],
            positive[start:],
            order[start * keeps_order :],
        )
        _sort(run[:rows], own_order, work)
        copy_bits(run[:rows], flip, own_bits)
        for row in range(rows):
            own_positive[row] = own_order[row] >= np.uint32(negatives)
        steps = np.uint32(rows > 0)
        for row in range(rows - 1):
            steps = np.uint32(steps + (run[row] != run[row + 1]))
        distinct += steps
        start, positives = start + rows, positives + rows - negatives
    return distinct, positives


@kernel(where=lambda choice: (choice[Carried] is np.uint32) == (choice[Sorted] is np.uint32))
def sort_payload(
    payload: In[Carried],
    pieces: In2D[np.uint32],
    first: int,
    end: int,
    order: In[np.uint32],
    spare: Out[Carried],
    moved: Out[Sorted],
) -> None:
    """Write the payload of these buckets to `moved`, in the `order` that `sort_buckets` found."""
    start = 0
    for bucket in range(first, end):
        rows = gather(payload, pieces, bucket, spare)[1]
        for row in range(np.uint64(start), np.uint64(start + rows)):
            moved[row] = spare[order[row]]
        start += rows


@inner
def _sort(keys: np.ndarray, order: np.ndarray, work: SortWorkspace) -> None:
    """Sort `keys` in place, and note in `order` where each came from."""
    most, old_keys = len(work.numbers), work.keys[len(work.keys) >> 1 :]
    old_order, runs, words = work.words, work.words[most:], work.words[2 * most + 2 :]
    words = words[
        -np.int64(words.ctypes.data) % CACHE_LINE // 4 :
    ]  # No vector straddles two lines.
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
        bits = lesser(index_bits - _ROWS_PER_CUT_BITS, COARSE_BITS) if too_long else 32 - index_bits
        bins = bins_over(run, run[:0], bits, np.int64(too_long))
        if bins.size == 1:
            continue
        if too_long:
            radix_cut(run, bins, work.numbers, words, old_keys, run_order, old_order)
            for number in range(bins.size if bins.shift else 0):
                begin, end = start + words[number], start + words[number + 1]
                if end - begin > 1:
                    runs[waiting], runs[waiting + 1], waiting = begin, end, waiting + 2
            continue
        is_whole = rows == len(keys)
        _sort_by_bin(run, run_order, is_whole, bins, index_bits, words, old_keys, old_order)
        if bins.shift:
            waiting = _note_unsorted(run, start, words, index_bits, runs, waiting)


@inner
def _sort_by_bin(
    keys: np.ndarray,
    order: np.ndarray,
    is_whole: bool,
    bins: RadixBins,
    index_bits: int,
    words: np.ndarray,
    old_keys: np.ndarray,
    old_order: np.ndarray,
) -> None:
    rows, mask = len(keys), np.uint32((1 << index_bits) - 1)
    for row in range(rows):
        words[row] = shift_up(bin_of(keys[row], bins), index_bits) + np.uint32(row)
    sort_words(words, rows)
    # These loops are much quicker where they need not look anything up.
    if is_whole:
        for row in range(rows):
            order[row] = words[row] & mask
    else:
        copy(order, old_order)
        for row in range(rows):
            order[row] = old_order[words[row] & mask]
    if bins.size - 1 == wrapping_sub(bins.high, bins.low):
        for row in range(rows):
            keys[row] = bins.low + np.int64(shift_down(words[row], index_bits))
    else:
        copy(keys, old_keys)
        for row in range(rows):
            keys[row] = old_keys[words[row] & mask]


@inner
def _note_unsorted(
    keys: np.ndarray, start: int, words: np.ndarray, index_bits: int, runs: np.ndarray, waiting: int
) -> int:
    """Add a run for each bin whose keys are out of order. Returns the new `waiting`."""
    mask, end = np.uint32((1 << index_bits) - 1), _next_fall(keys, 0)
    while end < len(keys):
        first, own_bin = end - 1, words[end] | mask
        while first > 0 and words[first - 1] | mask == own_bin:
            first -= 1
        while end < len(keys) and words[end] | mask == own_bin:
            end += 1
        runs[waiting], runs[waiting + 1], waiting = start + first, start + end, waiting + 2
        end = _next_fall(keys, end)
    return waiting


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
