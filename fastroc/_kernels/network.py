"""Batcher's bitonic sort of uint32 words. It has no branch that depends on them.

Each stage orders every word against the one at `index ^ mask`. Two sorted halves are merged by a
stage that mirrors them (a mask of all ones), and then one stage for each lower bit. The stages
within a block run in vector registers.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import types

from fastroc._kernels.intrinsics import LANES, intrinsic, never_inline, shuffle, vector_at
from fastroc._kernels.jit import inner

_BLOCK_BITS = 7  # A block fills the registers of AVX2.
BLOCK = 1 << _BLOCK_BITS
_LANE_BITS = LANES.bit_length() - 1


def _vectors(lane_bits: Sequence[int]) -> list[list[int]]:
    """A block's indices, as vectors within each of which only these bits differ."""
    offsets = [0]
    for bit in lane_bits:
        offsets += [offset | 1 << bit for offset in offsets]
    return [
        [base | offset for offset in offsets] for base in range(BLOCK) if not base & offsets[-1]
    ]


def _pointers(context: Any, builder: Any, signature: Any, args: Any, which: int) -> list[Any]:
    """To the vectors of the block that starts at `args[which]`."""
    starts = [builder.add(args[which], args[which].type(row)) for row in range(0, BLOCK, LANES)]
    return [vector_at(context, builder, signature.args[0], args[0], at, LANES) for at in starts]


def _in_order(builder: Any, a: Any, b: Any) -> tuple[Any, Any]:
    is_less = builder.icmp_unsigned("<", a, b)
    return builder.select(is_less, a, b), builder.select(is_less, b, a)


def _stages_in_registers(masks: Sequence[int], first_lane_bits: Sequence[int]) -> Any:
    """An intrinsic of `(words, start)` that runs these stages on one block."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        held: dict[int, tuple[Any, int]] = {}  # For each index, a vector and a lane of it.

        def hold(vector: Any, indices: list[int]) -> None:
            held.update((index, (vector, lane)) for lane, index in enumerate(indices))

        def pick(indices: list[int]) -> Any:
            places = [held[index] for index in indices]
            first = places[0][0]
            second = next((vector for vector, _ in places if vector is not first), first)
            lanes = [lane + LANES * (vector is not first) for vector, lane in places]
            return first if lanes == [*range(LANES)] else shuffle(builder, first, second, lanes)

        pointers = _pointers(context, builder, signature, args, 1)
        lane_bits, spare = list(first_lane_bits), 0
        for pointer, indices in zip(pointers, _vectors(lane_bits), strict=True):
            hold(builder.load(pointer, align=1), indices)
        for mask in masks:
            bit = mask.bit_length() - 1
            # Partners must lie in different vectors. The last stage's bit is needed again latest.
            lane_bits, spare = [spare if own == bit else own for own in lane_bits], bit
            pairs = [(v, [i ^ mask for i in v]) for v in _vectors(lane_bits) if not v[0] >> bit & 1]
            for low, high, a, b in [(low, high, pick(low), pick(high)) for low, high in pairs]:
                lesser, greater = _in_order(builder, a, b)
                hold(lesser, low)
                hold(greater, high)
        for pointer, indices in zip(pointers, _vectors(range(_LANE_BITS)), strict=True):
            builder.store(pick(indices), pointer, align=1)

    return intrinsic(
        lambda typing_context, words, start: (types.void(words, types.int64), generate)
    )


def _halvings(bits: int) -> list[int]:
    return [1 << bit for bit in reversed(range(bits))]


# Unsorted words may be numbered in any way. With the high bits in the lanes, few stages shuffle.
_sort_block = _stages_in_registers(
    [mask for bits in range(_BLOCK_BITS) for mask in [(2 << bits) - 1, *_halvings(bits)]],
    range(_BLOCK_BITS - _LANE_BITS, _BLOCK_BITS),
)
_finish_block = _stages_in_registers(_halvings(_BLOCK_BITS), range(_LANE_BITS))


def _stage_across_blocks(mirrored: bool) -> Any:
    """An intrinsic of `(words, low, high)` that orders one block against a later one."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lanes = range(LANES)[:: -1 if mirrored else 1]
        lows, highs = (_pointers(context, builder, signature, args, which) for which in (1, 2))
        for low, high in zip(lows, highs[:: lanes.step], strict=True):
            a, b = builder.load(low, align=1), builder.load(high, align=1)
            a, b = _in_order(builder, a, shuffle(builder, b, b, lanes))
            builder.store(a, low, align=1)
            builder.store(shuffle(builder, b, b, lanes), high, align=1)

    return intrinsic(
        lambda _, words, low, high: (types.void(words, types.int64, types.int64), generate)
    )


_mirror_blocks, _order_blocks = _stage_across_blocks(True), _stage_across_blocks(False)


@inner
def sort_words(words: np.ndarray, count: int) -> None:
    """Sort `words[:count]`. The rest of their last block is overwritten."""
    never_inline()
    end = (count + BLOCK - 1) & -BLOCK
    for row in range(count, end):
        words[np.uint64(row)] = 0xFFFFFFFF
    for start in range(0, end, BLOCK):
        _sort_block(words, start)
    # Blocks past the end would hold only the largest word and never move, so they need not exist.
    half = BLOCK
    while half < end:
        for start in range(0, end, BLOCK):
            if start & half:
                _mirror_blocks(words, start ^ (2 * half - BLOCK), start)
        step = half // 2
        while step >= BLOCK:
            for start in range(0, end, BLOCK):
                if start & step:
                    _order_blocks(words, start ^ step, start)
            step //= 2
        for start in range(0, end, BLOCK):
            _finish_block(words, start)
        half *= 2
