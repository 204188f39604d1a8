"""Probing 64-bit keys by their leading 31 bits within a bucket, for as long as those never tie.

A window of such short keys is one register, not two. Short keys that differ order as the keys do,
so a block without a tie is exact. The caller probes the other rows with whole keys.
"""

import numpy as np

from fastroc._kernels.intrinsics import bit_length, greater, never_inline, shift_down, stack_array
from fastroc._kernels.jit import inner
from fastroc._kernels.radix import RadixBins
from fastroc._kernels.windows import WINDOW, drain_lanes, tally_lower_and_equal

_BITS = 31
_BLOCK_ROWS = 256  # Scores that repeat waste the work on one block.


@inner
def compare_untied(
    placed: np.ndarray, edges: np.ndarray, many: np.ndarray, bins: RadixBins, short: np.ndarray
) -> tuple[int, int]:
    """The pair sum (see `pairs.py`) for the first rows of `many`, and how many those are.

    The bins must cover both classes, and none may hold more than a window of `placed`. No row is
    done if they are unevenly spaced, or `many` is short.
    """
    dropped = greater(bit_length(bins.high - bins.low) - _BITS, 0)
    if bins.gap | bins.log_bits | (len(many) < 2 * _BLOCK_ROWS):
        return 0, 0
    _shorten(placed, bins.low, dropped, short)
    block, lanes, total = stack_array(np.uint32), stack_array(np.uint32), 0
    for lane in range(WINDOW):
        short[len(placed) + lane], lanes[lane], lanes[WINDOW + lane] = (1 << _BITS) - 1, 0, 0
    for start in range(0, len(many), _BLOCK_ROWS):
        own, earlier = many[start : start + _BLOCK_ROWS], 0
        _shorten(own, bins.low, dropped, block)
        for row in range(len(own)):
            first = np.int64(edges[shift_down(block[row], bins.shift - dropped)])
            tally_lower_and_equal(short, first, block[row], lanes)
            earlier += first
        if drain_lanes(lanes[WINDOW:], WINDOW):
            return total, start
        total += 2 * (earlier + drain_lanes(lanes, WINDOW))
    return total, len(many)


@inner
def _shorten(keys: np.ndarray, low: int, dropped: int, short: np.ndarray) -> None:
    never_inline()
    for row in range(len(keys)):
        short[row] = shift_down(keys[row] - low, dropped)
