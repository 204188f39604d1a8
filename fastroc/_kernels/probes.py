"""Ranks without a finished sort: keys are ordered by bin, a key or two in each, and then probed.

A probe comes after all the keys of earlier bins, and one vector comparison ranks it within its own.
"""

from typing import Any, NamedTuple

import numpy as np

from fastroc._kernels.intrinsics import (
    BURST,
    always_inline,
    bit_length,
    greater,
    lesser,
    never_inline,
    type_max,
    wrapping_sub,
)
from fastroc._kernels.jit import inner
from fastroc._kernels.radix import (
    CACHED_ROWS,
    MAX_BIN_BITS,
    MAX_COARSE_BINS,
    RadixBins,
    bins_over,
    place,
    respaced,
)
from fastroc._kernels.signatures import Key, Out
from fastroc._kernels.windows import WINDOW

CROWDED = 32 * WINDOW  # Up to this many keys are compared one window after another.
COARSE_EDGES = MAX_COARSE_BINS + BURST

SPARSE_BITS = 3  # Up to this sparse, a bin for every value beats comparing within bins.
_MAX_LOG_BITS = MAX_BIN_BITS - 6  # Over the 64 doublings of a key, that is half of the most bins.
MAX_FINE_BINS = 1 << MAX_BIN_BITS
_UINT16, _UINT32 = np.dtype(np.uint16), np.dtype(np.uint32)


class ProbeWorkspace(NamedTuple):
    keys: np.ndarray  # A gathered bucket in the first half, and keys by bin in the second.
    numbers: np.ndarray  # of the keys' bins
    edges: np.ndarray
    words: np.ndarray  # for the kernel's own use


# The same, as Python passes it. A named tuple would add a microsecond to each call.
ProbeArrays = tuple[Out[Key], Out[np.uint16], Out[np.uint32], Out[np.uint32]]


def probe_workspace(keys: np.ndarray, rows: int, words: int) -> ProbeArrays[Any]:
    """For buckets of up to `rows` rows. Only crowded ones touch much of it."""
    edges = MAX_FINE_BINS if rows >= MAX_FINE_BINS >> SPARSE_BITS else rows << SPARSE_BITS
    return (
        np.empty(2 * (rows + BURST), keys.dtype),
        np.empty(rows, _UINT16),
        np.empty(edges + 2 * COARSE_EDGES, _UINT32),
        np.empty(words, _UINT32),
    )


@inner
def fine_bins(keys: np.ndarray, probes: np.ndarray) -> RadixBins:
    """A bin for each value if that is not too sparse, or else about one for each of the `keys`."""
    never_inline()
    bits = lesser(bit_length(len(keys) * 3 // 4 + len(probes) // 16), MAX_BIN_BITS)
    bins = bins_over(keys, probes, bits, 0)
    if bins.size << lesser(bins.shift, 32) <= lesser(len(keys) << SPARSE_BITS, MAX_FINE_BINS):
        return respaced(bins, keys[0], 0, 0)
    crowd, near = np.int32(0), type(keys[0])(wrapping_sub(bins.low, (-1 << bins.shift) + 1))
    for row in range(len(keys)):
        crowd = np.int32(crowd + (keys[row] <= near))
    # The highest scores saturate. So many keys take five bits or more, so the shift may grow.
    if crowd > 4 * WINDOW and bits < MAX_BIN_BITS:
        return respaced(bins, keys[0], bins.shift + 1, lesser(greater(bits - 4, 1), _MAX_LOG_BITS))
    # Keys that reach zero span many exponents, and most lie in the highest few.
    if bins.gap and bins.shift > 1 and bits < MAX_BIN_BITS:
        return respaced(bins, keys[0], bins.shift - 1, 0)
    return bins


@inner
def can_probe(keys: np.ndarray, bins: RadixBins) -> bool:
    """Whether they fit the cache, and leave the greatest key free to be the padding."""
    return len(keys) <= CACHED_ROWS and bins.high < type_max(keys.dtype.type(0))


@inner
def place_padded(
    keys: np.ndarray, numbers: np.ndarray, edges: np.ndarray, placed: np.ndarray
) -> None:
    place(keys, numbers, edges, placed, None, 0, None, far=False)
    for row in range(len(keys), len(keys) + WINDOW):
        placed[row] = type_max(keys.dtype.type(0))


@inner
def probe(
    count_window: Any,
    placed: np.ndarray,
    edges: np.ndarray,
    fullest: int,
    number: Any,
    key: Any,
    lanes: Any,
) -> tuple[int, int]:
    """The keys in bins before the key's own, and the sum of `count_window` over its own bin."""
    always_inline()
    start = earlier = np.int64(edges[number])
    # Later bins and the padding hold only greater keys, so a window may run on into them.
    within = count_window(placed, start, key, lanes)
    # The compiler makes a copy of the caller's loop without this part.
    while fullest > WINDOW and (start := start + WINDOW) < edges[number + 1]:
        within += count_window(placed, start, key, lanes)
    return earlier, within
