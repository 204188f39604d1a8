"""The weighted AUC of each bucket, without finishing a sort: the larger class probes the smaller.

A key's rank among the smaller class (`few`) is 2 for each lower key and 1 for each equal one. Each
rank has a credit: the share of the pairs with `few` that the positive wins. The AUC is the mean
credit of the larger class. No sum cancels, and a perfect ranking has an area of exactly 1.
"""

from typing import Any

import numpy as np

from fastroc._kernels.fingerprints import BLOCK_ROWS, pack_bins, rank_block
from fastroc._kernels.intrinsics import (
    BURST,
    LANES,
    always_inline,
    bit_length,
    greater,
    item_size,
    lesser,
    never_inline,
    prefetch_rows,
    type_max,
    wrapping_sub,
)
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.partition import gather_slot
from fastroc._kernels.probes import (
    CROWDED,
    MAX_FINE_BINS,
    ProbeArrays,
    ProbeWorkspace,
    can_probe,
    fine_bins,
    place_padded,
    probe_workspace,
)
from fastroc._kernels.radix import RadixBins, count_bins, number_bins
from fastroc._kernels.signatures import Float, In, In2D, Key, Out, Out2D
from fastroc._kernels.sweep import sum_slots
from fastroc._kernels.windows import RANKED_BYTES, WINDOW, half_ranks

# In place of an AUC: the smaller class is crowded or fails `can_probe`, or the larger is too light.
MUST_SORT = -1.0

_LIGHTEST_CLASS = 1e-280  # Below this, a weight times its credit may lose digits.
_LONG_BIN = 12  # A longer bin of one key is ranked in one step.
_PROBES_TO_PACK = 2  # Fingerprints repay their packing from this many probes for each key of `few`,
_KEYS_PER_TIE = 8  # unless more than about one key in this many ties.


def weight_workspace(
    keys: np.ndarray, weights: np.ndarray, rows: int
) -> tuple[ProbeArrays[Any], np.ndarray, np.ndarray, np.ndarray]:
    """The words are ranks. The rest holds the packed bins and weights of `few`, and the credits."""
    arrays = probe_workspace(keys, rows + LANES, rows + LANES)
    packed = np.empty(len(arrays[2]), np.int64)
    return arrays, packed, np.empty(rows // 2 + BURST, weights.dtype), np.empty(rows + 1 + WINDOW)


@kernel
def weigh_pairs(
    all_keys: In[Key],
    all_weights: In[Float],
    pieces: In2D[np.uint32],
    first: int,
    bounds: In[np.uint32],
    arrays: ProbeArrays[Key],
    packed: Out[np.int64],
    weights: Out[Float],
    credits: Out[np.float64],
    results: Out2D[np.float64],
) -> None:
    """`sweep.weighted_aucs` of the buckets from `first` on. An AUC may be `MUST_SORT`."""
    work = ProbeWorkspace(*arrays)
    placed, ranks = work.keys[len(work.keys) >> 1 :], work.words
    for bucket in range(len(results)):
        start, middle, stop = bounds[2 * bucket], bounds[2 * bucket + 1], bounds[2 * bucket + 2]
        slot, found = 2 * (first + bucket), results[bucket]
        few_class = np.int64(stop - middle <= middle - start)
        few_slot, many_slot = slot + few_class, slot + 1 - few_class
        few = work.keys[: gather_slot(all_keys, pieces, few_slot, work.keys)]
        if len(few) == 0 or _is_one_tie(all_keys, pieces, slot, few[0]):
            sum_slots(all_weights, pieces, slot, found[:2])
            found[2] = 0.5 if len(few) else np.nan
            continue
        found[2] = MUST_SORT
        bins = fine_bins(few, few[:0])
        is_dense = _can_be_dense(few, bins)
        if is_dense:  # A bin for each value, and one for all beyond each end.
            bins = RadixBins(bins.low - 1, bins.high + 1, 0, bins.low - 1, 0, 0, 0, bins.size + 2)
        elif not can_probe(few, bins):
            continue
        fullest = count_bins(few, bins, work.numbers, work.edges)
        place_padded(few, work.numbers, work.edges, placed)
        if fullest > _LONG_BIN and not is_dense and _mark_ties(placed, work.edges, bins) > CROWDED:
            continue
        _find_ranks(few, is_dense, work)
        own_packed, is_spread = packed[:0], bins.shift > 0 and fullest <= _LONG_BIN
        if is_spread and _suit_fingerprints(ranks[: len(few)], stop - start - len(few)):
            own_packed = packed[: bins.size]
            pack_bins(few, bins, work.numbers, work.edges, own_packed)
        gather_slot(all_weights, pieces, few_slot, weights)
        for rank in range(2 * len(few)):
            credits[rank] = 0
        for row in range(len(few)):
            credits[ranks[row]] += weights[row]
        found[few_class] = _make_credits(credits, 2 * len(few), few_class)
        won, total = _add_credits(
            all_keys, all_weights, pieces, many_slot, bins, is_dense, work, own_packed, credits
        )
        if total >= _LIGHTEST_CLASS:
            found[1 - few_class], found[2] = total, won / total


@inner
def _is_one_tie(keys: np.ndarray, pieces: np.ndarray, slot: int, key: Any) -> bool:
    """Whether all rows of this slot and the next have the key."""
    never_inline()
    for chunk in range(len(pieces)):
        for row in range(np.uint64(pieces[chunk, slot]), np.uint64(pieces[chunk, slot + 2])):
            if keys[row] != key:
                return False
    return True


@inner
def _can_be_dense(keys: np.ndarray, bins: RadixBins) -> bool:
    greatest = type_max(keys[0])
    has_room = (bins.low >= -greatest) & (bins.high < greatest) & (bins.size + 2 <= MAX_FINE_BINS)
    return has_room & (wrapping_sub(bins.high, bins.low) == bins.size - 1)


@inner
def _mark_ties(placed: np.ndarray, edges: np.ndarray, bins: RadixBins) -> int:
    """Make a long bin's first key differ from its last, unless all its keys are equal.

    Returns the size of the fullest in which they are not.
    """
    never_inline()
    fullest = np.int64(0)
    for number in range(bins.size):
        first, last = np.int64(edges[number]), np.int64(edges[number + 1]) - 1
        for row in range(first, last if last - first >= _LONG_BIN else first):
            if placed[row] != placed[last]:
                placed[first], placed[row] = placed[row], placed[first]
                fullest = greater(fullest, last - first + 1)
                break
    return fullest


@inner
def _find_ranks(keys: np.ndarray, is_dense: bool, work: ProbeWorkspace) -> None:
    """Put them in `work.words`. `work.numbers` must hold the bins of these keys."""
    always_inline()
    numbers, edges, ranks = work.numbers, work.edges, work.words
    if is_dense:
        for row in range(len(keys)):
            ranks[row] = edges[numbers[row]] + edges[numbers[row] + 1]
        return
    for row in range(len(keys)):
        ranks[row] = _rank(keys[row], numbers[row], work)


@inner
def _rank(key: Any, number: Any, work: ProbeWorkspace) -> int:
    always_inline()
    placed = work.keys[len(work.keys) >> 1 :]
    start, stop = np.int64(work.edges[number]), work.edges[number + 1]
    rank, later = 2 * start + half_ranks(placed, start, key), start
    while (later := later + RANKED_BYTES // item_size(placed)) < stop:
        own = placed[np.uint64(start)]
        if stop - start > _LONG_BIN and own == placed[np.uint64(stop - 1)]:  # `_mark_ties`
            return 2 * start + (stop - start) * ((key > own) + (key >= own))
        rank += half_ranks(placed, later, key)
    return rank


@inner
def _suit_fingerprints(ranks: np.ndarray, probes: int) -> bool:
    """Probes tie with `few` about as often as its own keys do. An even rank shows a tie."""
    if probes < _PROBES_TO_PACK * len(ranks):
        return False
    tied = len(ranks)
    for row in range(len(ranks)):
        tied -= ranks[row] & 1
    return tied * _KEYS_PER_TIE <= len(ranks)


@inner
def _make_credits(by_rank: np.ndarray, top: int, few_class: int) -> float:
    """Turn the weight of each rank up to `top` into its credit. Returns all of that weight."""
    never_inline()
    # Keys rise as scores fall: a positive wins against the negatives of higher rank.
    rank, step, before = (0, 1, 0.0) if few_class else (top, -1, 0.0)
    by_rank[top] = 0
    for _ in range(top // 2):
        near, far = np.uint64(rank), np.uint64(rank + step)
        between, through = before + by_rank[near], before + (by_rank[near] + by_rank[far])
        by_rank[near], by_rank[far] = before + between, between + through  # Twice the midpoints.
        rank, before = rank + 2 * step, through
    by_rank[rank] = 2 * before
    for rank in range(top + 1):
        by_rank[rank] /= 2 * before
    for rank in range(top, top + WINDOW):  # The greatest key is equal to the padding.
        by_rank[rank + 1] = by_rank[rank]
    return before


@inner
def _add_credits(
    keys: np.ndarray,
    weights: np.ndarray,
    pieces: np.ndarray,
    slot: int,
    bins: RadixBins,
    is_dense: bool,
    work: ProbeWorkspace,
    packed: np.ndarray,
    credits: np.ndarray,
) -> tuple[float, float]:
    """The slot's weight times credit, and its weight. Its pieces are read where they lie.

    `packed` is empty unless the bins were packed.
    """
    never_inline()
    won = total = next_won = next_total = 0.0
    for chunk in range(len(pieces)):
        start, stop = np.int64(pieces[chunk, slot]), np.int64(pieces[chunk, slot + 1])
        ahead = np.int64(pieces[lesser(chunk + 1, len(pieces) - 1), slot]) - start
        while start < stop:
            rows = lesser(BLOCK_ROWS, stop - start)
            whole_vectors = keys[start : start + ((rows + LANES - 1) & -LANES)]
            number_bins(whole_vectors, bins, work.numbers)
            if len(packed):
                unranked = rank_block(whole_vectors, bins, work.numbers, packed, work.words, ahead)
                unranked &= ~(-2 << rows - 1)
                while unranked:
                    row = bit_length(unranked) - 1
                    work.words[row] = _rank(whole_vectors[row], work.numbers[row], work)
                    unranked ^= 1 << row
            else:
                prefetch_rows(keys, start + ahead, BLOCK_ROWS)
                _find_ranks(whole_vectors[:rows], is_dense, work)
            prefetch_rows(weights, start + ahead, BLOCK_ROWS)
            # Two sums take turns. Lanes would depend on where pieces end, and so on the threads.
            own_weights = weights[start : start + rows]
            for row in range(len(own_weights)):
                weight = own_weights[row]
                won, next_won = next_won, won + weight * credits[work.words[row]]
                total, next_total = next_total, total + weight
            start += rows
    return won + next_won, total + next_total
