"""Rows that need no sort: very few, or in order already."""

import numpy as np

from fastroc._kernels.intrinsics import (
    STACK_ROWS,
    greater,
    lesser,
    stack_array,
    type_max,
    without_gaps,
    wrapping_sub,
)
from fastroc._kernels.jit import kernel
from fastroc._kernels.keys import are_finite, bits_of, key_of, make_keys
from fastroc._kernels.pairs import compare_all
from fastroc._kernels.partition import split_classes
from fastroc._kernels.radix import copy
from fastroc._kernels.signatures import Count, In, Key, Out, Strided, counts_suit_weights
from fastroc._kernels.sweep import sweep

ALL_PAIRS_ROWS = 384  # Up to here, comparing every pair is quickest. They fit a `stack_array`.
_VECTOR_ROWS = 64  # Loops over a multiple of this have no slow remainder.


@kernel
def count_every_pair(bits: Strided[Key], flip: int, positive: Strided[np.bool_]) -> tuple[int, int]:
    """Twice the Mann-Whitney U, and the negatives. Those are -1 if a score is not finite."""
    keys = stack_array(bits.dtype)
    negatives = split_classes(bits, flip, positive, keys, None, None)
    return compare_all(keys, greater(negatives, 0), len(bits), 0, negatives), negatives


@kernel(where=counts_suit_weights)
def count_few(
    bits: Strided[Key],
    flip: int,
    positive: Strided[np.bool_],
    weights: Strided[np.float64] | None,
    thresholds: Out[Key],
    tps: Out[Count],
    fps: Out[Count],
) -> int:
    """Fill the counts and return their length, or -1 if a score is not finite."""
    rows = len(bits)
    padded = (rows + _VECTOR_ROWS - 1) & -_VECTOR_ROWS
    keys, places, taken = stack_array(bits.dtype), stack_array(np.uint32), stack_array(np.uint32)
    for row in range(padded):
        keys[row] = places[row] = taken[row] = 0
    copy(bits, keys)
    if not make_keys(keys[:rows], flip):
        return -1
    for row in range(rows):
        key = keys[row]
        for other in range(padded):
            places[other] += key < keys[other]
    ordered, classes = stack_array(bits.dtype), stack_array(np.uint8)
    moved = None if weights is None else stack_array(np.float64)
    for row in range(rows):
        place = places[row] + taken[places[row]]  # Tied rows keep their order.
        taken[places[row]] += 1
        ordered[place], classes[place] = bits_of(keys[row], flip), positive[row]
        if weights is not None:
            moved[place] = weights[row]  # type: ignore[index]
    zero = tps.dtype.type(0)
    return sweep(ordered, classes, moved, (np.int64(0), rows), zero, zero, thresholds, tps, fps)


@kernel
def sum_sorted_ranks(
    bits: Strided[Key], flip: int, positive: In[np.bool_], start: int, stop: int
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
    spare = stack_array(bits.dtype)
    for block_start in range(start, stop, STACK_ROWS):
        block = without_gaps(bits[block_start : lesser(block_start + STACK_ROWS, stop)], spare)
        labels = positive[block_start:]
        for offset in range(len(block)):
            key, row = key_of(block[offset], flip) ^ mirror, block_start + offset
            if key < previous:
                return 0, -1, False
            tie, is_positive = -np.int64(key == previous), labels[offset]
            tie_tp, tie_start = tp ^ ((tp ^ tie_tp) & tie), row ^ ((row ^ tie_start) & tie)
            # Twice a positive's mid-rank is row + tie_start, plus 1 for each later row of its tie.
            total = wrapping_sub(total, tie_tp - tp - is_positive * (row + tie_start))
            tp += is_positive
            previous = key
    return total, tp, not mirror
