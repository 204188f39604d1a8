"""Unweighted average precision without finishing a sort.

Each class is ordered by cell, as in `pairs`. The rows of a class at or above a positive are then
those of the earlier cells, and those that one vector comparison finds within its own.
"""

import numpy as np

from fastroc._kernels.areas import precision_digits
from fastroc._kernels.cells import CACHED_ROWS, count_cells, place
from fastroc._kernels.intrinsics import WINDOW, type_max, window_count
from fastroc._kernels.jit import kernel
from fastroc._kernels.pairs import CROWDED, Workspace, fine_grid
from fastroc._kernels.partition import gather


@kernel
def probe_precisions(
    all_keys: np.ndarray,
    pieces: np.ndarray,
    first: int,
    workspace: Workspace,
    before: np.ndarray,
    sums: np.ndarray,
) -> bool:
    """`sweep.precision_sums` of the buckets from `first` on, or False if one is too crowded."""
    keys, cells, edges, _ = workspace
    placed, reached = keys[len(keys) >> 1 :], np.empty((2, len(cells)), np.uint32)
    for bucket in range(len(sums)):
        middle, stop = gather(all_keys, pieces, first + bucket, keys)
        sums[bucket, 0] = sums[bucket, 1] = 0
        if middle == stop:
            continue
        negatives, positives, probes = keys[:middle], keys[middle:stop], cells[middle:stop]
        more, fewer = (negatives, positives) if 2 * middle > stop else (positives, negatives)
        grid, cell_count = fine_grid(more, fewer)
        for positive in range(1, -1, -1):  # The positives come first, and fill `probes`.
            run, own = (positives, probes) if positive else (negatives, cells)
            fullest, counts = count_cells(run, grid, cell_count, own, edges), reached[positive]
            if grid[4] == 0:  # Each cell is one value.
                for row in range(len(probes)):
                    counts[row] = edges[probes[row] + 2]
                continue
            if fullest > CROWDED or len(run) > CACHED_ROWS or grid[1] == type_max(keys[0]):
                return False
            place(run, own, edges, placed, None, None)
            for row in range(len(run), len(run) + WINDOW):
                placed[row] = type_max(keys[0])
            for row in range(len(probes)):
                start = np.int64(edges[probes[row]])
                count = start + window_count(placed, start, start + WINDOW, positives[row])
                while fullest > WINDOW and (start := start + WINDOW) < edges[probes[row] + 1]:
                    count += window_count(placed, start, start + WINDOW, positives[row])
                counts[row] = count
        fp, tp, high_sum, low_sum = before[bucket, 0], before[bucket, 1], 0, 0
        for row in range(len(probes)):
            high, low = precision_digits(tp + reached[1, row], fp + reached[0, row])
            high_sum, low_sum = high_sum + high, low_sum + low
        sums[bucket, 0], sums[bucket, 1] = high_sum, low_sum
    return True
