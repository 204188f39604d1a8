"""Ranks from one word for each bin, so that a probe is a single load and the rest vectorises.

A key's fingerprint is its leading 8 bits within its bin. Fingerprints that differ order as the keys
do. A bin's word has a 9-bit field for each of up to five keys, and above those the bin's start.
A field holds 255 less a fingerprint, so adding a higher one carries into its ninth bit.
"""

from typing import Any

import numpy as np

from fastroc._kernels.intrinsics import (
    greater,
    lesser,
    never_inline,
    prefetch,
    shift_down,
    shift_up,
    stack_array,
)
from fastroc._kernels.jit import inner
from fastroc._kernels.radix import RadixBins, past_base

BLOCK_ROWS = 64  # A bit for each fits a word.

_BITS, _FIELDS = 8, 5
_FIELD_BITS, _FULL = _BITS + 1, (1 << _BITS) - 1
_ONES = sum(1 << _FIELD_BITS * field for field in range(_FIELDS))
_CARRIES, _START_SHIFT = _ONES << _BITS, _FIELD_BITS * _FIELDS
_OVERFULL = -1


@inner
def _fingerprint(key: Any, bins: RadixBins) -> Any:
    """Never `_FULL`, which would tie with an empty field."""
    leading = shift_down(past_base(key, bins), greater(bins.shift - _BITS, 0))
    return lesser(np.int64(leading) & (1 << lesser(bins.shift, _BITS)) - 1, _FULL - 1)


@inner
def pack_bins(
    keys: np.ndarray, bins: RadixBins, numbers: np.ndarray, edges: np.ndarray, packed: np.ndarray
) -> None:
    """Make each bin's word, after `radix.place`. There may be `CACHED_ROWS` keys at most."""
    never_inline()
    for number in range(bins.size):
        packed[number] = 0
    for row in range(len(keys)):
        field = _FULL - _fingerprint(keys[row], bins)
        packed[numbers[row]] = packed[numbers[row]] << _FIELD_BITS | field
    for number in range(bins.size):
        start = np.int64(edges[number])
        fits = edges[number + 1] - start <= _FIELDS
        packed[number] = packed[number] | start << _START_SHIFT if fits else _OVERFULL


@inner
def rank_block(
    keys: np.ndarray,
    bins: RadixBins,
    numbers: np.ndarray,
    packed: np.ndarray,
    ranks: np.ndarray,
    ahead: int,
) -> int:
    """Put twice the count of lower keys in `ranks`, and prefetch the keys that lie `ahead`.

    There may be `BLOCK_ROWS` keys at most. Returns a bit for each that is left unranked, as its
    fingerprint ties or its bin is overfull.
    """
    never_inline()
    words, unranked = stack_array(np.int64), np.uint64(0)
    for row in range(len(keys)):
        words[row] = packed[numbers[row]]
        prefetch(keys, row + ahead)  # This also keeps LLVM from a gather, which is slower.
    for row in range(len(keys)):
        sums = words[row] + _fingerprint(keys[row], bins) * _ONES
        ties = (sums ^ (sums + _ONES)) & _CARRIES
        added = np.uint64(sums & _CARRIES) * np.uint64(_ONES)  # The last carry's place has all.
        lower = np.int64(shift_down(added, _START_SHIFT - 1)) & 7
        ranks[row] = 2 * ((words[row] >> _START_SHIFT) + lower)
        unranked |= shift_up(shift_down(words[row] | -ties, 63), row)
    return np.int64(unranked)
