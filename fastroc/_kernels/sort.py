"""A stable sort of one bucket, in time linear in its rows.

Radix steps bring every key within a few places of its own. Then each key counts the neighbours
that are on its wrong side, which vectorises, and moves by that many places.
"""

import numpy as np

from fastroc._kernels.cells import (
    CACHED_ROWS,
    COARSE_BITS,
    MAX_CELL_BITS,
    bit_length,
    copy,
    count_cells,
    grid_over,
    place,
)
from fastroc._kernels.jit import inner, kernel

Workspace = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]

_REACH = 8  # Neighbours looked at on each side.


@kernel
def sort_workspace(keys: np.ndarray, rows: int) -> Workspace:
    return (
        np.empty(rows + 2 * _REACH, keys.dtype),
        np.empty(rows, np.uint32),
        np.empty(rows, np.uint16),
        np.empty(min(4 * rows, 1 << MAX_CELL_BITS) + 2, np.uint32),
        np.empty(2 * (rows // _REACH + 1), np.uint32),
    )


@inner
def sort_keys(keys: np.ndarray, order: np.ndarray, workspace: Workspace) -> None:
    """Sort `keys` in place, and note in `order` where each came from."""
    padded, tags, cells, edges, runs = workspace
    rows = len(keys)
    rough = padded[_REACH:]
    copy(keys, rough)
    for row in range(rows):
        tags[row] = row
    runs[0], runs[1] = 0, rows
    waiting = 2 if rows > _REACH + 1 else 0
    while waiting:
        waiting -= 2
        start, stop = np.int64(runs[waiting]), np.int64(runs[waiting + 1])
        run, run_tags = rough[start:stop], tags[start:stop]
        bits = min(bit_length(len(run)), MAX_CELL_BITS) if len(run) <= CACHED_ROWS else COARSE_BITS
        grid, cell_count = grid_over(run, run[:0], bits)
        if cell_count == 1:
            continue
        copy(run, keys)
        copy(run_tags, order)
        fullest = count_cells(run, grid, cell_count, cells, edges)
        place(keys[: len(run)], cells, edges, run, order, run_tags)
        if fullest > _REACH + 1 and grid[-1] > 0:
            for cell in range(cell_count):
                if edges[cell + 1] > edges[cell] + _REACH + 1:
                    runs[waiting], runs[waiting + 1] = start + edges[cell], start + edges[cell + 1]
                    waiting += 2
    _finish(padded, tags, cells, keys, order)


@inner
def _finish(
    padded: np.ndarray, tags: np.ndarray, moves: np.ndarray, keys: np.ndarray, order: np.ndarray
) -> None:
    rows = len(keys)
    for offset in range(_REACH):
        padded[offset] = np.iinfo(keys.dtype).min
        padded[_REACH + rows + offset] = np.iinfo(keys.dtype).max
    for row in range(rows):
        key = padded[row + _REACH]
        move = _REACH  # Biased, to stay unsigned.
        for offset in range(_REACH):
            move += (padded[row + _REACH + 1 + offset] < key) - (padded[row + offset] > key)
        moves[row] = move
    for row in range(rows):
        target = np.uint64(row + moves[row] - _REACH)
        keys[target], order[target] = padded[row + _REACH], tags[row]
