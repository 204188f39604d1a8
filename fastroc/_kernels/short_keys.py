"""Probing 64-bit keys by their leading 31 bits within a bucket, for as long as those never tie.

A window of such short keys is one register, not two. Short keys that differ order as the keys do,
so a block without a tie is exact. The caller probes the other rows with whole keys.
"""

import numpy as np

from fastroc._kernels.intrinsics import (
    bit_length,
    greater,
    never_inline,
    prefetch,
    shift_down,
    stack_array,
    wrapping_sub,
)
from fastroc._kernels.jit import inner
from fastroc._kernels.radix import RadixBins
from fastroc._kernels.windows import WINDOW, drain_lanes, tally_lower_and_equal

TIED = -1
_BITS = 31
_FEWEST_PROBES = 512


@inner
def shorten_placed(placed: np.ndarray, probes: int, bins: RadixBins, short: np.ndarray) -> bool:
    """Fill `short`, unless the bins are unevenly spaced or the probes too few. Tells if it did."""
    if bins.gap | bins.log_bits | (probes < _FEWEST_PROBES):
        return False
    _shorten(placed, bins, short)
    for lane in range(WINDOW):
        short[len(placed) + lane] = (1 << _BITS) - 1
    return True


@inner
def compare_untied(
    short: np.ndarray, edges: np.ndarray, block: np.ndarray, bins: RadixBins, upcoming: np.ndarray
) -> int:
    """`pairs._compare_block` by short keys, or `TIED`.

    The bins must cover both classes, and none may hold more than a window of `short`.
    """
    probes, lanes, earlier = stack_array(np.uint32), stack_array(np.uint32), 0
    for lane in range(2 * WINDOW):
        lanes[lane] = 0
    shift = bins.shift - _shorten(block, bins, probes)
    for row in range(len(block)):
        first = np.int64(edges[shift_down(probes[row], shift)])
        tally_lower_and_equal(short, first, probes[row], lanes)
        earlier += first
        prefetch(upcoming, 2 * row)
    if drain_lanes(lanes[WINDOW:], WINDOW):
        return TIED
    return 2 * (earlier + drain_lanes(lanes, WINDOW))


@inner
def _shorten(keys: np.ndarray, bins: RadixBins, short: np.ndarray) -> int:
    """Returns how many bits were dropped."""
    never_inline()
    dropped = greater(bit_length(wrapping_sub(bins.high, bins.low)) - _BITS, 0)
    for row in range(len(keys)):
        short[row] = shift_down(wrapping_sub(keys[row], bins.low), dropped)
    return dropped
