"""One step of a radix sort: cut a range of keys into cells, and order keys by cell.

A grid is `(low, high, gap, base, shift, bend)`, and its cells are `2**shift` keys wide. Two
features of real scores would crowd a few such cells:

- Floats of both signs leave a huge empty stretch of keys around zero. Keys therefore move `gap`
  toward zero before the range is cut.
- Saturated probabilities grow ever denser toward the highest score. If `bend` is not 0, each
  doubling of the distance from there adds `2**(bend - 1)` more cells.
"""

from typing import Any

import numpy as np

from fastroc._kernels.intrinsics import (
    LANES,
    accumulate_lanes,
    bit_length,
    greater,
    lesser,
    never_inline,
    shift_down,
    type_max,
)
from fastroc._kernels.jit import inner, lean_kernel

Grid = tuple[int, int, int, int, int, int]

MAX_CELL_BITS = 16  # Cell numbers are stored as uint16.
# Larger runs of keys leave the cache, and are first cut into few enough cells to write quickly.
CACHED_ROWS = 1 << 16
COARSE_BITS = 9
MAX_COARSE_CELLS = (1 << COARSE_BITS) + 65  # A bend of 1 adds a cell for each bit of the keys.

_FLOAT32_ONE = 0x3F800000


@inner
def cell_of(key: Any, grid: Grid) -> Any:
    """Never falls as the key rises. Keys outside the grid go to its first or last cell."""
    narrow = type(key)
    low, high, gap, base, shift, bend = grid
    key = lesser(greater(key, low), high)
    distance = narrow(key - lesser(greater(key, -gap), gap) - base)
    cell = np.uint32(shift_down(distance, shift))
    if bend:  # The leading bits of a float are its logarithm.
        logarithm = np.float32(np.float32(shift_down(distance, 0)) + np.float32(1)).view(np.int32)
        cell = np.uint32(cell + shift_down(np.int32(logarithm - _FLOAT32_ONE), 24 - bend))
    return cell


@lean_kernel
def grid_over(keys: np.ndarray, more_keys: np.ndarray, bits: int, bend: int) -> tuple[Grid, int]:
    """The finest grid over both arrays with at most `2**bits` even cells, and its cell count.

    One cell means that all keys are equal, and a shift of 0 that those within each cell are.
    """
    never_inline()
    low = high = keys[0]
    gap = largest = type_max(low)
    for array in (keys, more_keys):
        for row in range(len(array)):
            key = array[row]
            low, high = lesser(low, key), greater(high, key)
            gap = lesser(gap, (abs(key) - 1) & largest)  # The mask leaves zero out.
    base = low - lesser(greater(low, -gap), gap)
    span = high - lesser(greater(high, -gap), gap) - base  # May wrap; it is right as unsigned.
    shift = bit_length(span) - bits
    grid = np.int64(low), np.int64(high), np.int64(gap), base, np.int64(0), np.int64(0)
    return regrid(grid, high, greater(shift, 0), bend)


@inner
def regrid(grid: Grid, any_key: Any, shift: int, bend: int) -> tuple[Grid, int]:
    """Other cells over the same keys, and their count."""
    grid = grid[0], grid[1], grid[2], grid[3], shift, bend
    return grid, np.int64(cell_of(type(any_key)(grid[1]), grid)) + 1


@inner
def fill_cells(keys: np.ndarray, grid: Grid, cells: np.ndarray) -> None:
    never_inline()
    # A loop of its own vectorises; inside the loops that use the cells it would not.
    for row in range(len(keys)):
        cells[row] = cell_of(keys[row], grid)


@inner
def accumulate(sizes: np.ndarray, count: int) -> int:
    """Turn the first `count` sizes into running sums, and return the largest size."""
    fullest, total = sizes[0], np.uint32(0)
    for cell in range(count):
        fullest = greater(fullest, sizes[cell])
    for start in range(0, count, LANES):
        total = accumulate_lanes(sizes, start, total)
    return fullest


@inner
def count_cells(
    keys: np.ndarray, grid: Grid, cell_count: int, cells: np.ndarray, edges: np.ndarray
) -> int:
    """Fill `cells`, put the start of cell c in `edges[c + 1]`, and return the fullest's size."""
    never_inline()
    fill_cells(keys, grid, cells)
    for cell in range(cell_count + 2):
        edges[cell] = 0
    sizes = edges[2:]
    for row in range(len(keys)):
        sizes[cells[row]] += 1
    return accumulate(sizes, cell_count)


@inner
def place(
    keys: np.ndarray,
    cells: np.ndarray,
    edges: np.ndarray,
    placed: np.ndarray,
    tags: Any,
    moved: Any,
) -> None:
    """After `count_cells`, copy cell c's keys to `placed[edges[c]:edges[c + 1]]`, stably.

    `tags`, unless None, go to the same places in `moved`.
    """
    never_inline()
    cursors = edges[1:]
    for row in range(len(keys)):
        cell = cells[row]
        target = cursors[cell]
        cursors[cell] = target + 1
        placed[target] = keys[row]
        if tags is not None:
            moved[target] = tags[row]


@inner
def copy(source: np.ndarray, target: np.ndarray) -> None:
    # Numba's slice assignment takes seconds to compile.
    for row in range(len(source)):
        target[row] = source[row]
