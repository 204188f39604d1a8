"""The Mann-Whitney U of each bucket, without finishing a sort.

The keys of the larger class (`many`) probe those of the smaller (`few`). Where bins are crowded,
both classes are cut into shorter runs, each of which gets finer bins. Every cut uses up bits of the
keys, so the time is linear in the rows.

Sums here add 2 for each pair in which the key from `few` is the lower, and 1 for a tie.
"""

from typing import Any

import numpy as np

from fastroc._kernels.intrinsics import (
    LANES,
    bit_length,
    greater,
    lesser,
    never_inline,
    prefetch,
    stack_array,
)
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.partition import gather
from fastroc._kernels.probes import (
    COARSE_EDGES,
    CROWDED,
    ProbeArrays,
    ProbeWorkspace,
    can_probe,
    fine_bins,
    place_padded,
    probe,
    probe_workspace,
)
from fastroc._kernels.radix import (
    COARSE_BITS,
    MAX_COARSE_BINS,
    RadixBins,
    bins_over,
    count_bins,
    number_bins,
    radix_cut,
)
from fastroc._kernels.short_keys import TIED, compare_untied, shorten_placed
from fastroc._kernels.signatures import In, In2D, Key, Out
from fastroc._kernels.windows import WINDOW, drain_lanes, tally_window

_FEW_PROBES = 8 * WINDOW
_ROWS_PER_CUT_BITS = 7
_MAX_WAITING = 64 * MAX_COARSE_BINS  # Each cut that adds runs uses up a bit of the keys.
_TOO_CROWDED = -1
_TALLIED_ROWS = 1 << 12  # No lane can overflow.
_BLOCK_ROWS = 512  # Scores that repeat waste the short keys' work on one block.
_UINT32 = np.dtype(np.uint32)


def pair_workspace(keys: np.ndarray, rows: int) -> tuple[ProbeArrays[Any], np.ndarray | None]:
    """The first part's words stack the waiting runs, none empty: each class's start and stop.

    The second part is room for `short_keys`, if the keys are long.
    """
    arrays = probe_workspace(keys, rows, 4 * (rows if rows < _MAX_WAITING else _MAX_WAITING))
    return arrays, np.empty(rows + WINDOW, _UINT32) if keys.itemsize == 8 else None


@kernel(where=lambda choice: choice[None] == (choice[Key] is np.int32))
def count_pairs(
    all_keys: In[Key],
    pieces: In2D[np.uint32],
    first: int,
    arrays: ProbeArrays[Key],
    short: Out[np.uint32] | None,
    twice_u: Out[np.int64],
) -> None:
    """Twice the U of the buckets from `first` on: 2 for a pair its positive wins, 1 for a tie."""
    work = ProbeWorkspace(*arrays)
    keys, runs = work.keys, work.words
    for bucket in range(len(twice_u)):
        middle, stop = gather(all_keys, pieces, first + bucket, keys)
        fewer_positives = stop - middle <= middle
        few_start, few_stop = (middle, stop) if fewer_positives else (0, middle)
        many_start, many_stop = (0, middle) if fewer_positives else (middle, stop)
        total = waiting = 0
        while True:
            few, many = keys[few_start:few_stop], keys[many_start:many_stop]
            if len(few) <= WINDOW or len(many) <= _FEW_PROBES:
                found = compare_all(keys, few_start, few_stop, many_start, many_stop)
            else:
                found = _compare_by_bin(
                    few, many, work, short, all_keys, pieces, first + bucket + 1
                )
            if found == _TOO_CROWDED:
                found, waiting = _cut_runs(few, few_start, many, many_start, work, waiting)
            total += found
            if waiting == 0:
                break
            waiting -= 4
            few_start, few_stop = np.int64(runs[waiting]), np.int64(runs[waiting + 1])
            many_start, many_stop = np.int64(runs[waiting + 2]), np.int64(runs[waiting + 3])
        twice_u[bucket] = total if fewer_positives else 2 * middle * (stop - middle) - total


@inner
def compare_all(
    keys: np.ndarray, few_start: int, few_stop: int, many_start: int, many_stop: int
) -> int:
    total, lanes = 0, stack_array(keys.dtype)
    drain_lanes(lanes, 0)
    while many_start < many_stop:
        start, end = few_start, lesser(many_stop, many_start + _TALLIED_ROWS)
        while start < few_stop:
            for row in range(many_start, end):
                tally_window(keys, start, keys[np.uint64(row)], lanes)
            total += drain_lanes(lanes, few_stop - start)
            start += WINDOW
        total, many_start = total + (few_stop - few_start) * (end - many_start), end
    return total


@inner
def _compare_by_bin(
    few: np.ndarray,
    many: np.ndarray,
    work: ProbeWorkspace,
    short: Any,
    all_keys: np.ndarray,
    pieces: np.ndarray,
    next_bucket: int,
) -> int:
    """The sum, or `_TOO_CROWDED`. Prefetches the next bucket, so its `gather` need not wait."""
    numbers, edges, placed = work.numbers, work.edges, work.keys[len(work.keys) >> 1 :]
    bins, total, untied = fine_bins(few, many), 0, False
    if bins.size == 1:
        return len(few) * len(many)
    if bins.shift and not can_probe(few, bins):
        return _TOO_CROWDED
    fullest = count_bins(few, bins, numbers, edges)
    if bins.shift:
        if fullest > CROWDED:
            return _TOO_CROWDED
        place_padded(few, numbers, edges, placed)
        if short is not None and fullest <= WINDOW:
            untied = shorten_placed(placed[: len(few)], len(many), bins, short)
    # About one block for each chunk, in whole vectors, so that each has one piece to prefetch.
    whole_vectors = (len(many) // len(pieces) + LANES - 1) & -LANES
    step, chunk = lesser(greater(whole_vectors, 2 * LANES), _BLOCK_ROWS), 0
    for start in range(0, len(many), step):
        block, upcoming = many[start : start + step], all_keys[pieces[chunk, 2 * next_bucket] :]
        chunk = lesser(chunk + 1, len(pieces) - 1)
        found = TIED
        if short is not None and untied:
            found = compare_untied(short, edges, block, bins, upcoming)
        if found == TIED:
            found, untied = _compare_block(block, bins, fullest, work, upcoming), False
        total += found
    return total


@inner
def _compare_block(
    block: np.ndarray, bins: RadixBins, fullest: int, work: ProbeWorkspace, upcoming: np.ndarray
) -> int:
    """The block's sum. Each probe prefetches two rows of `upcoming`, which holds both classes."""
    numbers, edges, placed = work.numbers, work.edges, work.keys[len(work.keys) >> 1 :]
    total, lanes = 0, stack_array(block.dtype)
    number_bins(block, bins, numbers)
    if bins.shift == 0:  # Each bin is one value.
        for row in range(len(block)):
            total += np.int64(edges[numbers[row] + 1]) + edges[numbers[row] + 2]
            prefetch(upcoming, 2 * row)
        return total
    drain_lanes(lanes, 0)
    for row in range(len(block)):
        earlier, within = probe(
            tally_window, placed, edges, fullest, numbers[row], block[row], lanes
        )
        total += 2 * earlier + within
        prefetch(upcoming, 2 * row)
    return total + drain_lanes(lanes, WINDOW)


@inner
def _cut_runs(
    few: np.ndarray,
    few_start: int,
    many: np.ndarray,
    many_start: int,
    work: ProbeWorkspace,
    waiting: int,
) -> tuple[int, int]:
    """Add a run for each coarse bin with both classes. Returns the sum across, and `waiting`."""
    never_inline()
    bits = lesser(bit_length((len(few) + len(many)) >> _ROWS_PER_CUT_BITS) + 1, COARSE_BITS)
    bins, total, runs = bins_over(few, many, bits, 1), 0, work.words
    few_edges, many_edges = work.edges, work.edges[COARSE_EDGES:]
    for keys, edges in ((few, few_edges), (many, many_edges)):
        radix_cut(keys, bins, work.numbers, edges, work.keys[len(work.keys) >> 1 :], None, None)
    for number in range(bins.size):
        earlier, through = np.int64(few_edges[number]), np.int64(few_edges[number + 1])
        begin, end = np.int64(many_edges[number]), np.int64(many_edges[number + 1])
        total += 2 * earlier * (end - begin)
        if earlier < through and begin < end:
            runs[waiting], runs[waiting + 1] = few_start + earlier, few_start + through
            runs[waiting + 2], runs[waiting + 3] = many_start + begin, many_start + end
            waiting += 4
    return total, waiting
