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
    bit_length,
    copy,
    count_cells,
    fill_cells,
    grid_over,
    place,
)
from fastroc._kernels.intrinsics import WINDOW, window_rank
from fastroc._kernels.jit import inner, kernel

# Up to this many keys are compared one window after another.
_CROWDED = 8 * WINDOW


@inner
def _rank_among(keys: np.ndarray, start: int, stop: int, key: int) -> int:
    """2 for each of `keys[start:stop]` below `key`, and 1 for each equal to it."""
    rank = window_rank(keys, start, stop, key)
    while start + WINDOW < stop:
        start += WINDOW
        rank += window_rank(keys, start, stop, key)
    return rank


@kernel
def count_pairs(keys: np.ndarray, bounds: np.ndarray, largest: int, twice_won: np.ndarray) -> None:
    """For each bucket, 2 for a pair that its positive wins and 1 for a tie. Reorders the keys."""
    placed = np.empty(largest + WINDOW, keys.dtype)
    cells = np.empty(largest, np.uint16)
    edges = np.empty(min(4 * largest, 1 << MAX_CELL_BITS) + 2, np.uint32)
    few_edges = np.empty((1 << COARSE_BITS) + 2, np.uint32)
    # Runs still to do. None is empty, and a cut adds at most 2**COARSE_BITS for each bit it uses.
    runs = np.empty(4 * min(largest, 64 << COARSE_BITS), np.uint32)

    for bucket in range(len(twice_won)):
        start, middle, stop = bounds[2 * bucket], bounds[2 * bucket + 1], bounds[2 * bucket + 2]
        fewer_positives = stop - middle <= middle - start
        few_start, few_stop = (middle, stop) if fewer_positives else (start, middle)
        many_start, many_stop = (start, middle) if fewer_positives else (middle, stop)
        total = waiting = 0  # `total` counts pairs whose key from `few` is the lower.
        while few_start < few_stop:
            few, many = keys[few_start:few_stop], keys[many_start:many_stop]
            if len(few) <= _CROWDED and (len(few) <= 2 * WINDOW or len(many) <= 4 * _CROWDED):
                for row in range(len(many)):
                    total += _rank_among(keys, few_start, few_stop, many[row])
            else:
                bits = min(bit_length(len(few) + len(many) // 8), MAX_CELL_BITS)
                grid, cell_count = grid_over(few, many, bits)
                shift = grid[-1]
                if cell_count == 1:
                    total += len(few) * len(many)
                elif shift == 0:  # Each cell is one value, so its size is all that matters.
                    count_cells(few, grid, cell_count, cells, edges)
                    fill_cells(many, grid, cells)
                    for row in range(len(many)):
                        total += np.int64(edges[cells[row] + 1]) + edges[cells[row] + 2]
                elif (
                    len(few) <= CACHED_ROWS
                    and count_cells(few, grid, cell_count, cells, edges) <= _CROWDED
                ):
                    place(few, cells, edges, placed, None, None)
                    fill_cells(many, grid, cells)
                    for row in range(len(many)):
                        first, end = np.int64(edges[cells[row]]), np.int64(edges[cells[row] + 1])
                        total += 2 * first + _rank_among(placed, first, end, many[row])
                else:
                    coarser = max(bits - COARSE_BITS, 2)
                    grid = (grid[0], grid[1], grid[2], grid[3], shift + coarser)
                    cell_count = ((cell_count - 1) >> coarser) + 1
                    for side, side_edges in ((few, few_edges), (many, edges)):
                        count_cells(side, grid, cell_count, cells, side_edges)
                        place(side, cells, side_edges, placed, None, None)
                        copy(placed[: len(side)], side)
                    for cell in range(cell_count):
                        total += (
                            2 * np.int64(few_edges[cell]) * np.int64(edges[cell + 1] - edges[cell])
                        )
                        if few_edges[cell] < few_edges[cell + 1] and edges[cell] < edges[cell + 1]:
                            runs[waiting] = few_start + few_edges[cell]
                            runs[waiting + 1] = few_start + few_edges[cell + 1]
                            runs[waiting + 2] = many_start + edges[cell]
                            runs[waiting + 3] = many_start + edges[cell + 1]
                            waiting += 4
            if waiting == 0:
                break
            waiting -= 4
            few_start, few_stop = runs[waiting], runs[waiting + 1]
            many_start, many_stop = runs[waiting + 2], runs[waiting + 3]
        pairs = (middle - start) * (stop - middle)
        twice_won[bucket] = total if fewer_positives else 2 * pairs - total
