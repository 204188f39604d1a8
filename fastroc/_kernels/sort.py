"""A stable sort of one bucket, in time linear in its rows.

Radix steps bring every key within a few places of its own. Then each key counts the neighbours
that are on its wrong side, which vectorises, and moves by that many places.
"""

import numpy as np

from fastroc._kernels.cells import (
    CACHED_ROWS,
    COARSE_BITS,
    MAX_CELL_BITS,
    copy,
    count_cells,
    grid_over,
    place,
)
from fastroc._kernels.intrinsics import bit_length, type_max
from fastroc._kernels.jit import inner, lean_kernel

Workspace = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]

_MAX_REACH = 30  # Neighbours looked at on each side. A fuller cell gets a radix step of its own.
_STRIDE = 6  # Neighbours looked at in one pass, which is enough for evenly spread keys.


@inner
def sort_workspace(keys: np.ndarray, rows: int) -> Workspace:
    return (
        np.empty(rows + 2 * _MAX_REACH, keys.dtype),
        np.empty(rows, np.uint32),
        np.empty(rows, np.uint16),
        np.empty(min(2 * rows, 1 << MAX_CELL_BITS) + 2, np.uint32),
        np.empty(2 * (rows // _MAX_REACH + 1), np.uint32),
    )


@lean_kernel
def sort_keys(keys: np.ndarray, order: np.ndarray, workspace: Workspace) -> None:
    """Sort `keys` in place, and note in `order` where each came from."""
    padded, tags, cells, edges, runs = workspace
    rows = len(keys)
    rough = padded[_MAX_REACH:]
    for row in range(rows):
        order[row] = row
    # A waiting run lies in `keys` and `order`, and its radix step moves it to `rough` and `tags`.
    runs[0], runs[1] = 0, rows
    waiting, reach = 2 * (rows > 0), 0
    while waiting:
        waiting -= 2
        start, stop = np.int64(runs[waiting]), np.int64(runs[waiting + 1])
        run, run_order = keys[start:stop], order[start:stop]
        cached = len(run) <= CACHED_ROWS
        bits = min(bit_length(len(run)), MAX_CELL_BITS) if cached else COARSE_BITS
        grid, cell_count = grid_over(run, run[:0], bits, np.int64(not cached))
        if cell_count == 1:
            copy(run, rough[start:])
            copy(run_order, tags[start:])
            continue
        fullest = np.int64(count_cells(run, grid, cell_count, cells, edges))
        place(run, cells, edges, rough[start:], run_order, tags[start:])
        if grid[4] == 0:  # Each cell is one value.
            continue
        if fullest <= _MAX_REACH:
            reach = max(reach, fullest - 1)
            continue
        for cell in range(cell_count):
            first, end = start + edges[cell], start + edges[cell + 1]
            if end - first > _MAX_REACH:
                copy(rough[first:end], keys[first:])
                copy(tags[first:end], order[first:])
                runs[waiting], runs[waiting + 1] = first, end
                waiting += 2
            else:
                reach = max(reach, end - first - 1)
    _finish(padded, tags, reach, cells, keys, order)


@inner
def _finish(
    padded: np.ndarray,
    tags: np.ndarray,
    reach: int,
    moves: np.ndarray,
    keys: np.ndarray,
    order: np.ndarray,
) -> None:
    """Put in place keys that are out of order only with neighbours within `reach`."""
    rows, largest = len(keys), type_max(padded[0])
    for offset in range(_MAX_REACH):
        padded[offset], padded[_MAX_REACH + rows + offset] = ~largest, largest
    for row in range(rows):
        moves[row] = _MAX_REACH  # Biased, to stay unsigned.
    rough = padded[_MAX_REACH:]
    for seen in range(0, reach, _STRIDE):
        ahead, behind = padded[_MAX_REACH + seen + 1 :], padded[_MAX_REACH - seen - _STRIDE :]
        for row in range(rows):
            move = 0
            for offset in range(_STRIDE):
                move += (ahead[row + offset] < rough[row]) - (behind[row + offset] > rough[row])
            moves[row] += move
    for row in range(rows):
        target = np.uint64(row + moves[row] - _MAX_REACH)
        keys[target], order[target] = rough[row], tags[row]
