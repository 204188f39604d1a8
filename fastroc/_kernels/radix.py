"""One step of a radix sort: cut a range of keys into bins, and order keys by bin."""

from typing import Any, NamedTuple

import numpy as np

from fastroc._kernels.intrinsics import (
    BATCH,
    LANES,
    accumulate_lanes,
    bit_length,
    bits_of_float,
    greater,
    lesser,
    never_inline,
    prefetch,
    scatter_batch,
    shift_down,
    type_max,
    wrapping_sub,
)
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.signatures import In, Key, Out

MAX_BIN_BITS = 16  # Bin numbers are stored as uint16.
# Larger runs of keys leave the cache, and are first cut into few enough bins to write quickly.
CACHED_ROWS = 1 << 16
COARSE_BITS = 9
MAX_COARSE_BINS = (1 << COARSE_BITS) + 65  # `log_bits=1` adds a bin for each bit of the keys.

_ROWS_AHEAD = 256
_FLOAT32_ONE, _FLOAT32_DIGITS = 0x3F800000, 24


class RadixBins(NamedTuple):
    """Bins over the keys from `low` to `high`, each `2**shift` keys wide.

    Two features of real scores would crowd a few such bins:

    - Floats of both signs leave a huge empty range of keys around zero. Keys therefore move `gap`
      toward zero before the range is cut. It is 0 unless the range holds zero. `base` is where
      `low` then lies.
    - Scores may grow ever denser toward one point, as saturated probabilities do toward 1.
      Unless `log_bits` is 0, each doubling of the distance from there adds `2**(log_bits - 1)`
      log-spaced bins. The point lies `centre` past `base`.
    """

    low: int
    high: int
    gap: int
    base: int
    shift: int
    log_bits: int
    centre: int
    size: int  # 1 means that all keys are equal, and a shift of 0 that those in each bin are.


@inner
def past_base(key: Any, bins: RadixBins) -> Any:
    """How far the key lies into the range, once its gap is closed. It is right as unsigned."""
    narrow = type(key)
    key = lesser(greater(key, bins.low), bins.high)
    if bins.gap:
        key = narrow(key - lesser(greater(key, -bins.gap), bins.gap))
    return narrow(wrapping_sub(key, bins.base))


@inner
def bin_of(key: Any, bins: RadixBins) -> Any:
    """Never falls as the key rises. Keys outside the range go to the first or the last bin."""
    narrow, distance = type(key), past_base(key, bins)
    number = np.uint32(shift_down(distance, bins.shift))
    if bins.log_bits:
        own, centre = shift_down(distance, 0), shift_down(narrow(bins.centre), 0)  # As unsigned.
        before = _log_bin(centre, bins.log_bits)
        beyond = _log_bin(
            shift_down(narrow(greater(own, centre) - lesser(own, centre)), 0), bins.log_bits
        )
        number = np.uint32(number + before + (beyond if own >= centre else -beyond))
    return number


@inner
def _log_bin(distance: Any, log_bits: int) -> Any:
    """The leading bits of a float are its logarithm."""
    logarithm = bits_of_float(np.float32(distance) + np.float32(1)) - _FLOAT32_ONE
    return np.int32(shift_down(np.int32(logarithm), _FLOAT32_DIGITS - log_bits))


@kernel
def bins_over(keys: In[Key], more_keys: In[Key], bits: int, log_bits: int) -> RadixBins:
    """The finest bins over both arrays, of which at most `2**bits`, or 2, are evenly spaced."""
    never_inline()
    low = high = keys[0]
    for array in (keys, more_keys):
        for row in range(len(array)):
            low, high = lesser(low, array[row]), greater(high, array[row])
    gap, largest = type(low)(0), type_max(low)
    if low <= 0 <= high:
        gap = largest
        for array in (keys, more_keys):
            for row in range(len(array)):
                # The mask leaves zero out.
                gap = lesser(gap, wrapping_sub(abs(array[row]), 1) & largest)
    base = low - lesser(greater(low, -gap), gap)
    span = wrapping_sub(high - lesser(greater(high, -gap), gap), base)  # Right as unsigned.
    # With one bit or more, the shift is less than the key's width. A wider one is undefined.
    shift = greater(bit_length(span) - greater(bits, 1), 0)
    bins = RadixBins(np.int64(low), np.int64(high), np.int64(gap), base, 0, 0, 0, 0)
    return respaced(bins, high, shift, log_bits)


@kernel
def bins_around(keys: In[Key], bits: int, log_bits: int, centre: int) -> RadixBins:
    """`bins_over`, with the log-spaced bins on both sides of `keys[centre]`."""
    even, key = bins_over(keys, keys[:0], bits, 0), keys[centre]
    distance = wrapping_sub(key - lesser(greater(key, -even.gap), even.gap), even.base)
    bins = RadixBins(even.low, even.high, even.gap, even.base, 0, 0, distance, 0)
    return respaced(bins, key, even.shift, log_bits)


@inner
def respaced(bins: RadixBins, any_key: Any, shift: int, log_bits: int) -> RadixBins:
    """Other bins over the same keys."""
    never_inline()
    low, high, gap, base, centre = bins.low, bins.high, bins.gap, bins.base, bins.centre
    last = bin_of(type(any_key)(high), RadixBins(low, high, gap, base, shift, log_bits, centre, 0))
    return RadixBins(low, high, gap, base, shift, log_bits, centre, np.int64(last) + 1)


@kernel
def tie_buckets(ties: Out[Key], bins: RadixBins) -> None:
    """Replace the rising keys by their buckets in `partition.split_by_score`."""
    for index in range(len(ties)):
        ties[index] = bin_of(ties[index], bins) + 2 * index + 1


@inner
def number_bins(keys: np.ndarray, bins: RadixBins, numbers: np.ndarray) -> None:
    never_inline()
    # A loop of its own vectorises; inside the loops that use the numbers it would not.
    for row in range(len(keys)):
        numbers[row] = bin_of(keys[row], bins)


@inner
def count_bins(keys: np.ndarray, bins: RadixBins, numbers: np.ndarray, edges: np.ndarray) -> int:
    """Fill `numbers`, put the start of bin b in `edges[b + 1]`, and return the fullest's size."""
    never_inline()
    number_bins(keys, bins, numbers)
    for number in range(bins.size + 2):
        edges[number] = 0
    sizes = edges[2:]
    for row in range(len(keys)):
        sizes[numbers[row]] += 1
    fullest, total = sizes[0], np.uint32(0)
    for number in range(bins.size):
        fullest = greater(fullest, sizes[number])
    for start in range(0, bins.size, LANES):
        total = accumulate_lanes(sizes, start, total)
    return np.int64(fullest)


@inner
def place(
    keys: np.ndarray,
    numbers: np.ndarray,
    edges: np.ndarray,
    placed: np.ndarray,
    payload: Any,
    start: int,
    moved: Any,
    far: bool,
) -> None:
    """After `count_bins`, copy bin b's keys to `placed[edges[b]:edges[b + 1]]`, stably.

    `payload[start:]`, unless None, goes to the same places in `moved`. `placed` is `far` if it
    lies beyond the L1 cache. It is then prefetched, as is as much again after it.
    """
    never_inline()
    cursors, batched, end = edges[1:], len(keys) & -BATCH, edges[0] + len(keys)
    for row in range(0, batched, BATCH):
        if far:  # Memory would lie idle, so it fetches what the next rows will need.
            prefetch(placed, end + row)
            if payload is not None:
                prefetch(moved, end + row)
                prefetch(payload, start + row + _ROWS_AHEAD)
        scatter_batch(cursors, numbers, row, (keys, 0, placed), (payload, start, moved), far)
    for row in range(batched, len(keys)):
        number = numbers[row]
        target = cursors[number]
        cursors[number] = target + 1
        placed[target] = keys[row]
        if payload is not None:
            moved[target] = payload[start + row]


@inner
def radix_cut(
    keys: np.ndarray,
    bins: RadixBins,
    numbers: np.ndarray,
    edges: np.ndarray,
    spare: np.ndarray,
    payload: Any,
    spare_payload: Any,
) -> None:
    """`count_bins` and `place`, with the result in the keys' and the payload's own memory."""
    count_bins(keys, bins, numbers, edges)
    place(keys, numbers, edges, spare, payload, 0, spare_payload, far=False)
    copy(spare[: len(keys)], keys)
    if payload is not None:
        copy(spare_payload[: len(keys)], payload)


@inner
def copy(source: np.ndarray, target: np.ndarray) -> None:
    # Numba's slice assignment takes seconds to compile.
    never_inline()
    for row in range(len(source)):
        target[row] = source[row]
