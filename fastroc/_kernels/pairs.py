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
    Grid,
    copy,
    count_cells,
    fill_cells,
    grid_over,
    place,
    regrid,
)
from fastroc._kernels.intrinsics import (
    BURST,
    WINDOW,
    bit_length,
    greater,
    lesser,
    take_ticket,
    type_max,
    window_rank,
)
from fastroc._kernels.jit import inner, lean_kernel
from fastroc._kernels.partition import gather

Workspace = tuple[np.ndarray, ...]

# Up to this many keys are compared one window after another.
CROWDED = 32 * WINDOW
_FEW_ROWS = 8 * WINDOW
_SPARSE_BITS = 3  # Up to this sparse, a cell for every value beats comparing within cells.
_ROWS_PER_CUT_BITS = 7
_MAX_BEND = MAX_CELL_BITS - 6  # Its cells, over the 64 doublings of a key, are half of the most.
_MAX_FINE_CELLS, _COARSE_EDGES = 1 << MAX_CELL_BITS, MAX_COARSE_CELLS + BURST
_UINT16, _UINT32 = np.dtype(np.uint16), np.dtype(np.uint32)


def pair_workspace(keys: np.ndarray, rows: int) -> Workspace:
    """For buckets of up to `rows` rows. Only crowded ones touch much of it."""
    edges = _MAX_FINE_CELLS if rows >= _MAX_FINE_CELLS >> _SPARSE_BITS else rows << _SPARSE_BITS
    # Waiting runs: none is empty, and each cut that adds some uses up a bit of the keys.
    runs = rows if rows < 64 * MAX_COARSE_CELLS else 64 * MAX_COARSE_CELLS
    return (
        np.empty(2 * (rows + BURST), keys.dtype),
        np.empty(rows, _UINT16),
        np.empty(edges + 2 * _COARSE_EDGES, _UINT32),
        np.empty(4 * runs, _UINT32),
    )


@inner
def compare_all(keys: np.ndarray, start: int, stop: int, other_start: int, other_stop: int) -> int:
    """Over all pairs from two runs: 2 where the first run's key is the lower, 1 for a tie."""
    total = 0
    while start < stop:
        for row in range(other_start, other_stop):
            total += window_rank(keys, start, stop, keys[np.uint64(row)])
        start += WINDOW
    return total


@inner
def _compare_in_cells(
    placed: np.ndarray, edges: np.ndarray, fullest: int, many: np.ndarray, cells: np.ndarray
) -> int:
    total = 0
    for row in range(len(many)):
        start = np.int64(edges[cells[row]])
        # Later cells and the padding hold only greater keys, so a window may run on into them.
        total += 2 * start + window_rank(placed, start, start + WINDOW, many[row])
        # The compiler makes a copy of the loop without this part.
        while fullest > WINDOW and (start := start + WINDOW) < edges[cells[row] + 1]:
            total += window_rank(placed, start, start + WINDOW, many[row])
    return total


@inner
def fine_grid(few: np.ndarray, many: np.ndarray) -> tuple[Grid, int]:
    """A cell for each value if that is not too sparse, or else for a key or two of `few`."""
    bits = lesser(bit_length(len(few) * 3 // 4 + len(many) // 16), MAX_CELL_BITS)
    grid, cell_count = grid_over(few, many, bits, np.int64(0))
    shift = grid[4]
    if cell_count << lesser(shift, 32) <= lesser(len(few) << _SPARSE_BITS, _MAX_FINE_CELLS):
        return regrid(grid, few[0], np.int64(0), np.int64(0))
    crowd, near = 0, type(few[0])(grid[0] + (np.int64(1) << shift) - 1)
    for row in range(len(few)):
        crowd += few[row] <= near
    if crowd > 4 * WINDOW and shift < 63 and bits < MAX_CELL_BITS:  # The highest scores saturate.
        return regrid(grid, few[0], shift + 1, lesser(greater(bits - 4, 1), _MAX_BEND))
    return grid, cell_count


@lean_kernel
def count_pairs(
    all_keys: np.ndarray,
    pieces: np.ndarray,
    tickets: np.ndarray,
    share: int,
    workspace: Workspace,
    twice_won: np.ndarray,
) -> None:
    """For each bucket, 2 for a pair that its positive wins and 1 for a tie.

    Threads draw from `tickets`, a counter from 0, and each ticket stands for `share` buckets.
    """
    keys, cells, few_edges, runs = workspace
    placed, edges = keys[len(keys) >> 1 :], few_edges[_COARSE_EDGES:]
    own = next_share = 0
    for bucket in range(len(twice_won)):
        if bucket == next_share:
            own = take_ticket(tickets) * share
            next_share = own + share
        if bucket < own:
            continue
        middle, stop = gather(all_keys, pieces, bucket, keys)
        fewer_positives = stop - middle <= middle
        few_start, few_stop = (middle, stop) if fewer_positives else (0, middle)
        many_start, many_stop = (0, middle) if fewer_positives else (middle, stop)
        total = waiting = np.int64(0)  # `total` is as `compare_all` of few and many.
        while few_start < few_stop:
            few, many = keys[few_start:few_stop], keys[many_start:many_stop]
            if len(few) <= WINDOW or len(many) <= _FEW_ROWS:
                total += compare_all(keys, few_start, few_stop, many_start, many_stop)
            else:
                grid, cell_count = fine_grid(few, many)
                one_value_each, fullest = grid[4] == 0, CROWDED + 1
                # The greatest key is needed as padding.
                can_place = len(few) <= CACHED_ROWS and grid[1] < type_max(few[0])
                if cell_count > 1 and (one_value_each or can_place):
                    fullest = count_cells(few, grid, cell_count, cells, edges)
                if cell_count == 1:
                    total += len(few) * len(many)
                elif one_value_each:
                    fill_cells(many, grid, cells)
                    for row in range(len(many)):
                        total += np.int64(edges[cells[row] + 1]) + edges[cells[row] + 2]
                elif fullest <= CROWDED:
                    place(few, cells, edges, placed, None, None)
                    for row in range(len(few), len(few) + WINDOW):
                        placed[row] = type_max(few[0])
                    fill_cells(many, grid, cells)
                    total += _compare_in_cells(placed, edges, fullest, many, cells)
                else:
                    bits = bit_length((len(few) + len(many)) >> _ROWS_PER_CUT_BITS) + 1
                    bits = lesser(bits, COARSE_BITS)
                    grid, cell_count = grid_over(few, many, bits, np.int64(1))
                    for side, side_edges in ((few, few_edges), (many, edges)):
                        count_cells(side, grid, cell_count, cells, side_edges)
                        place(side, cells, side_edges, placed, None, None)
                        copy(placed[: len(side)], side)
                    for cell in range(cell_count):
                        earlier, through = np.int64(few_edges[cell]), np.int64(few_edges[cell + 1])
                        begin, end = np.int64(edges[cell]), np.int64(edges[cell + 1])
                        total += 2 * earlier * (end - begin)
                        if earlier < through and begin < end:
                            runs[waiting] = few_start + earlier
                            runs[waiting + 1] = few_start + through
                            runs[waiting + 2] = many_start + begin
                            runs[waiting + 3] = many_start + end
                            waiting += 4
            if waiting == 0:
                break
            waiting -= 4
            few_start, few_stop = np.int64(runs[waiting]), np.int64(runs[waiting + 1])
            many_start, many_stop = np.int64(runs[waiting + 2]), np.int64(runs[waiting + 3])
        pairs = middle * (stop - middle)
        twice_won[bucket] = total if fewer_positives else 2 * pairs - total
