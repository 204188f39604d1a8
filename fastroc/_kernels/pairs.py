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
from fastroc._kernels.keys import are_finite, key_of
from fastroc._kernels.partition import gather, split_classes

Workspace = tuple[np.ndarray, ...]

# Up to this many keys are compared one window after another.
CROWDED = 32 * WINDOW
_FEW_ROWS = 8 * WINDOW
_CELLS_PER_ROW_BITS = 3  # Up to this sparse, a cell for every value beats comparing within cells.
_ROWS_PER_CUT_BITS = 7


def pair_workspace(keys: np.ndarray, rows: int) -> Workspace:
    """For buckets of up to `rows` rows. Only crowded ones touch much of it."""
    return (
        np.empty(rows + BURST, keys.dtype),
        np.empty(rows + BURST, keys.dtype),
        np.empty(rows, np.uint16),
        np.empty(
            min(rows << _CELLS_PER_ROW_BITS, 1 << MAX_CELL_BITS) + BURST + MAX_COARSE_CELLS,
            np.uint32,
        ),
        np.empty(MAX_COARSE_CELLS + BURST, np.uint32),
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
def _compare_all(keys: np.ndarray, start: int, stop: int, other_start: int, other_stop: int) -> int:
    """Over all pairs from two runs: 2 where the first run's key is the lower, 1 for a tie."""
    total = 0
    for row in range(other_start, other_stop):
        total += _rank_among(keys, start, stop, keys[np.uint64(row)])
    return total


@lean_kernel
def count_every_pair(
    bits: np.ndarray, flip: int, positive: np.ndarray, keys: np.ndarray
) -> tuple[int, int]:
    """`(twice_won, negatives)` of a few rows. The second is -1 if a score is not finite."""
    negatives = split_classes(bits, flip, positive, keys, None, None)
    return _compare_all(keys, greater(negatives, 0), len(bits), np.int64(0), negatives), negatives


@inner
def _compare_in_cells(
    placed: np.ndarray, edges: np.ndarray, fullest: int, many: np.ndarray, cells: np.ndarray
) -> int:
    total = 0
    for row in range(len(many)):
        start = np.int64(edges[cells[row]])
        # Later cells and the padding hold only greater keys, so a window may run on into them.
        total += 2 * start + window_rank(placed, start, start + WINDOW, many[row])
        if fullest > WINDOW:  # Kept out of the usual loop by the compiler.
            total += _rank_among(placed, start + WINDOW, np.int64(edges[cells[row] + 1]), many[row])
    return total


@inner
def _fine_grid(few: np.ndarray, many: np.ndarray) -> tuple[Grid, int]:
    """A cell for each value if that is not too sparse, or else for a key or two of `few`."""
    bits = lesser(bit_length(len(few) * 3 // 4 + len(many) // 16), MAX_CELL_BITS)
    grid, cell_count = grid_over(few, many, bits, np.int64(0))
    shift = grid[4]
    if cell_count << lesser(shift, 32) <= lesser(
        len(few) << _CELLS_PER_ROW_BITS, 1 << MAX_CELL_BITS
    ):
        return regrid(grid, few[0], np.int64(0), np.int64(0))
    crowd, near = 0, type(few[0])(grid[0] + (np.int64(1) << shift) - 1)
    for row in range(len(few)):
        crowd += few[row] <= near
    if crowd > 4 * WINDOW and shift < 63 and bits < MAX_CELL_BITS:  # The highest scores saturate.
        return regrid(grid, few[0], shift + 1, greater(bits - 4, 1))
    return grid, cell_count


@lean_kernel
def count_pairs(
    all_keys: np.ndarray,
    pieces: np.ndarray,
    tickets: np.ndarray,
    workspace: Workspace,
    twice_won: np.ndarray,
) -> None:
    """For each bucket, 2 for a pair that its positive wins and 1 for a tie.

    Threads share out the buckets through `tickets`: a counter from 0, and the buckets for each.
    """
    keys, placed, cells, edges, few_edges, runs = workspace
    bucket = end = 0
    while True:
        if bucket == end:
            bucket = take_ticket(tickets) * tickets[1]
            end = bucket + tickets[1]
        if bucket >= len(twice_won):
            break
        middle, stop = gather(all_keys, pieces, bucket, keys)
        fewer_positives = stop - middle <= middle
        few_start, few_stop = (middle, stop) if fewer_positives else (0, middle)
        many_start, many_stop = (0, middle) if fewer_positives else (middle, stop)
        total = waiting = np.int64(0)  # `total` is as `_compare_all` of few and many.
        while few_start < few_stop:
            few, many = keys[few_start:few_stop], keys[many_start:many_stop]
            if len(few) <= WINDOW or len(many) <= _FEW_ROWS:
                total += _compare_all(keys, few_start, few_stop, many_start, many_stop)
            else:
                grid, cell_count = _fine_grid(few, many)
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
                            run = runs[waiting]
                            run[0], run[1] = few_start + earlier, few_start + through
                            run[2], run[3] = many_start + begin, many_start + end
                            waiting += 1
            if waiting == 0:
                break
            waiting -= 1
            few_start, few_stop = np.int64(runs[waiting, 0]), np.int64(runs[waiting, 1])
            many_start, many_stop = np.int64(runs[waiting, 2]), np.int64(runs[waiting, 3])
        pairs = middle * (stop - middle)
        twice_won[bucket] = total if fewer_positives else 2 * pairs - total
        bucket += 1


@lean_kernel
def sum_sorted_ranks(
    bits: np.ndarray, flip: int, positive: np.ndarray, start: int, stop: int
) -> tuple[int, int, bool]:
    """`(twice the positives' mid-ranks, positives, falling)` of the ties that begin in these rows.

    The positives are -1 as soon as the scores prove not to be finite and sorted one way.
    """
    first, last = key_of(bits[0], flip), key_of(bits[-1], flip)
    if not are_finite(
        greater(bits[0] & type_max(first), bits[-1] & type_max(last)), flip, bits.itemsize
    ):
        return 0, -1, False
    mirror = -1 if first > last else 0  # Inverting the bits reverses the order.
    previous = key_of(bits[greater(start - 1, 0)], flip) ^ mirror
    while 0 < start < stop and key_of(bits[start], flip) ^ mirror == previous:
        start += 1
    while start < stop < len(bits) and key_of(bits[stop], flip) == key_of(bits[stop - 1], flip):
        stop += 1
    total = tp = tie_tp = tie_start = 0
    for row in range(start, stop):
        key = key_of(bits[np.uint64(row)], flip) ^ mirror
        if key < previous:
            return 0, -1, False
        tie, is_positive = -np.int64(key == previous), positive[np.uint64(row)]
        tie_tp, tie_start = tp ^ ((tp ^ tie_tp) & tie), row ^ ((row ^ tie_start) & tie)
        # Twice a positive's mid-rank is row + tie_start, plus 1 for each later row of its tie.
        total += is_positive * (row + tie_start) + (tp - tie_tp)
        tp += is_positive
        previous = key
    return total, tp, not mirror
