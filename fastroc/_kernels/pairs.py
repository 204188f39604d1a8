"""Count the pairs that positives win, without finishing a sort.

The smaller class is ordered by cell, a key or two in each. A key of the other class then comes
after all earlier cells, and one vector comparison ranks it within its own. Where cells are
crowded, both classes are cut into shorter runs, each of which gets a finer grid. Every cut uses
up bits of the keys, so the time is linear in the rows.
"""

import numpy as np

from fastroc._kernels.cells import (
    CACHED_ROWS,
    COARSE_BITS,
    MAX_CELL_BITS,
    MAX_COARSE_CELLS,
    copy,
    count_cells,
    fill_cells,
    grid_over,
    place,
)
from fastroc._kernels.intrinsics import WINDOW, bit_length, type_max, window_rank
from fastroc._kernels.jit import inner, lean_kernel
from fastroc._kernels.keys import key_of

Workspace = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]

# Up to this many keys are compared one window after another.
CROWDED = 16 * WINDOW
_ROWS_PER_CUT_BITS = 7


def pair_workspace(keys: np.ndarray, rows: int) -> Workspace:
    """For buckets of up to `rows` rows. Only crowded ones touch much of it."""
    return (
        np.empty(rows + WINDOW, keys.dtype),
        np.empty(rows, np.uint16),
        np.empty(min(2 * rows, 1 << MAX_CELL_BITS) + MAX_COARSE_CELLS + 2, np.uint32),
        np.empty(MAX_COARSE_CELLS + 2, np.uint32),
        # Waiting runs: none is empty, and each cut that adds some uses up a bit of the keys.
        np.empty((min(rows, 64 * MAX_COARSE_CELLS), 4), np.uint32),
    )


@lean_kernel
def _rank_among(keys: np.ndarray, start: int, stop: int, key: int) -> int:
    rank = 0
    while start < stop:
        rank += window_rank(keys, start, stop, key)
        start += WINDOW
    return rank


@lean_kernel
def compare_all(keys: np.ndarray, start: int, stop: int, other_start: int, other_stop: int) -> int:
    """Over all pairs from two runs: 2 where the first run's key is the lower, 1 for a tie."""
    total = 0
    for row in range(other_start, other_stop):
        total += _rank_among(keys, start, stop, keys[np.uint64(row)])
    return total


@inner
def _compare_in_cells(
    placed: np.ndarray, edges: np.ndarray, many: np.ndarray, cells: np.ndarray
) -> int:
    total = 0
    for row in range(len(many)):
        start, stop = np.int64(edges[cells[row]]), np.int64(edges[cells[row] + 1])
        # Later cells and the padding hold only greater keys, so a window may run on into them.
        total += 2 * start + window_rank(placed, start, start + WINDOW, many[row])
        if stop > start + WINDOW:
            total += _rank_among(placed, start + WINDOW, stop, many[row])
    return total


@lean_kernel
def count_pairs(
    keys: np.ndarray, bounds: np.ndarray, workspace: Workspace, twice_won: np.ndarray
) -> None:
    """For each bucket, 2 for a pair that its positive wins and 1 for a tie. Reorders the keys."""
    placed, cells, edges, few_edges, runs = workspace
    for bucket in range(len(twice_won)):
        start, middle, stop = bounds[2 * bucket], bounds[2 * bucket + 1], bounds[2 * bucket + 2]
        fewer_positives = stop - middle <= middle - start
        few_start, few_stop = (middle, stop) if fewer_positives else (start, middle)
        many_start, many_stop = (start, middle) if fewer_positives else (middle, stop)
        total = waiting = np.int64(0)  # `total` is as `compare_all` of few and many.
        while few_start < few_stop:
            few, many = keys[few_start:few_stop], keys[many_start:many_stop]
            if len(few) <= WINDOW or len(many) <= CROWDED // 2:
                total += compare_all(keys, few_start, few_stop, many_start, many_stop)
            else:
                bits = bit_length(len(few) * 3 // 4 + len(many) // 16)
                bits = bits if bits < MAX_CELL_BITS else MAX_CELL_BITS
                grid, cell_count = grid_over(few, many, bits, np.int64(0))
                if cell_count == 1:
                    total += len(few) * len(many)
                elif grid[4] == 0:  # Each cell is one value, so its size is all that matters.
                    count_cells(few, grid, cell_count, cells, edges)
                    fill_cells(many, grid, cells)
                    for row in range(len(many)):
                        total += np.int64(edges[cells[row] + 1]) + edges[cells[row] + 2]
                elif (
                    len(few) <= CACHED_ROWS
                    and grid[1] < type_max(few[0])  # That key is needed as padding.
                    and count_cells(few, grid, cell_count, cells, edges) <= CROWDED
                ):
                    place(few, cells, edges, placed, None, None)
                    for row in range(len(few), len(few) + WINDOW):
                        placed[row] = type_max(few[0])
                    fill_cells(many, grid, cells)
                    total += _compare_in_cells(placed, edges, many, cells)
                else:
                    bits = bit_length((len(few) + len(many)) >> _ROWS_PER_CUT_BITS) + 1
                    bits = bits if bits < COARSE_BITS else COARSE_BITS
                    grid, cell_count = grid_over(few, many, bits, np.int64(1))
                    for side, side_edges in ((few, few_edges), (many, edges)):
                        count_cells(side, grid, cell_count, cells, side_edges)
                        place(side, cells, side_edges, placed, None, None)
                        copy(placed[: len(side)], side)
                    for cell in range(cell_count):
                        earlier, through = np.int64(few_edges[cell]), np.int64(few_edges[cell + 1])
                        first, end = np.int64(edges[cell]), np.int64(edges[cell + 1])
                        total += 2 * earlier * (end - first)
                        if earlier < through and first < end:
                            run = runs[waiting]
                            run[0], run[1] = few_start + earlier, few_start + through
                            run[2], run[3] = many_start + first, many_start + end
                            waiting += 1
            if waiting == 0:
                break
            waiting -= 1
            few_start, few_stop = np.int64(runs[waiting, 0]), np.int64(runs[waiting, 1])
            many_start, many_stop = np.int64(runs[waiting, 2]), np.int64(runs[waiting, 3])
        pairs = (middle - start) * (stop - middle)
        twice_won[bucket] = total if fewer_positives else 2 * pairs - total


@lean_kernel
def count_sorted_pairs(bits: np.ndarray, flip: int, positive: np.ndarray) -> tuple[int, int]:
    """`(twice_won, positives)` of scores sorted either way, or `(-1, 0)` once they prove not."""
    first = key_of(bits[0], flip)
    mirror = -1 if first > key_of(bits[-1], flip) else 0  # Inverting the bits reverses the order.
    previous = first ^ mirror
    total = tp = tie_tp = tie_start = 0
    for row in range(len(bits)):
        key = key_of(bits[row], flip) ^ mirror
        if key < previous:
            return -1, 0
        tie = -np.int64(key == previous)
        tie_tp, tie_start = tp ^ ((tp ^ tie_tp) & tie), row ^ ((row ^ tie_start) & tie)
        # Twice a positive's mid-rank is row + tie_start, plus 1 for each later row of its tie.
        total += positive[row] * (row + tie_start) + (tp - tie_tp)
        tp += positive[row]
        previous = key
    twice_earlier = total - tp * (tp - 1)
    return (twice_earlier if mirror else 2 * tp * (len(bits) - tp) - twice_earlier), tp
