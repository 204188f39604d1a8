"""One key against a window of up to `WINDOW` others, from `keys[start]` on, in one comparison."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from fastroc._kernels.intrinsics import intrinsic, repeat, shuffle, vector_at

WINDOW = 8
RANKED_BYTES = 32  # A rank that is spread over two registers is slow to read.

_INT64 = ir.IntType(64)


def _compare(
    context: Any, builder: Any, kind: Any, args: Any, *tests: str, lanes: int = WINDOW
) -> list[Any]:
    """For each test, the lanes in which it holds. `args` begin with keys, start and key."""
    window = builder.load(vector_at(context, builder, kind, args[0], args[1], lanes), align=1)
    return [builder.icmp_signed(test, window, repeat(builder, args[2], lanes)) for test in tests]


def _mask(builder: Any, lanes: Any) -> Any:
    return builder.zext(builder.bitcast(lanes, ir.IntType(lanes.type.count)), _INT64)


@intrinsic
def tally_window(typing_context: Any, keys: Any, start: Any, key: Any, lanes: Any) -> Any:
    """Add 1 to the lane of each lower key, and take 1 from that of each higher. Returns `WINDOW`.

    The lanes' sum and the returned value add up to the rank: 2 for each lower key, and 1 for each
    equal one.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = vector_at(context, builder, lanes, args[3], _INT64(0), WINDOW)
        sums = builder.load(pointer, align=1)
        lower, higher = _compare(context, builder, keys, args, "<", ">")
        gain = builder.sub(builder.sext(higher, sums.type), builder.sext(lower, sums.type))
        builder.store(builder.add(sums, gain), pointer, align=1)
        return _INT64(WINDOW)

    return types.int64(keys, types.int64, keys.dtype, lanes), generate


@intrinsic
def tally_lower_and_equal(typing_context: Any, keys: Any, start: Any, key: Any, lanes: Any) -> Any:
    """Add 1 to the lane of each lower key, and to that in `lanes[WINDOW:]` of each equal one."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for place, test in enumerate(_compare(context, builder, keys, args, "<", "==")):
            pointer = vector_at(context, builder, lanes, args[3], _INT64(place * WINDOW), WINDOW)
            sums = builder.load(pointer, align=1)
            builder.store(builder.sub(sums, builder.sext(test, sums.type)), pointer, align=1)

    return types.void(keys, types.int64, keys.dtype, lanes), generate


@intrinsic
def drain_lanes(typing_context: Any, lanes: Any, count: Any) -> Any:
    """The sum of `lanes[:WINDOW][:count]`. All are then 0."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = vector_at(context, builder, lanes, args[0], _INT64(0), WINDOW)
        sums, wide = builder.load(pointer, align=1), ir.VectorType(_INT64, WINDOW)
        builder.store(sums.type(None), pointer, align=1)
        wanted = builder.icmp_signed("<", wide([*range(WINDOW)]), repeat(builder, args[1], WINDOW))
        sums = builder.select(wanted, builder.sext(sums, wide), wide(None))
        name = f"llvm.vector.reduce.add.v{WINDOW}i64"
        add = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_INT64, [wide]), name)
        return builder.call(add, [sums])

    return types.int64(lanes, types.int64), generate


@intrinsic
def count_through(typing_context: Any, keys: Any, start: Any, key: Any, _: Any) -> Any:
    """The keys that are lower or equal. `probe` also passes lanes, which this does not need."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        [higher] = _compare(context, builder, keys, args, ">")
        return builder.sub(_INT64(WINDOW), builder.ctpop(_mask(builder, higher)))

    return types.int64(keys, types.int64, keys.dtype, _), generate


@intrinsic
def half_ranks(typing_context: Any, keys: Any, start: Any, key: Any) -> Any:
    """2 for each lower key and 1 for each equal one, in a window of `RANKED_BYTES`."""
    words = RANKED_BYTES // 4

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = RANKED_BYTES * 8 // keys.dtype.bitwidth
        lower, higher = _compare(context, builder, keys, args, "<", ">", lanes=lanes)
        if lanes == words:
            both, of_higher = shuffle(builder, lower, higher, range(2 * lanes)), 0xFF00
        else:  # Half of a wide lane from each test, so that one instruction reads both.
            wide, narrow = ir.VectorType(_INT64, lanes), ir.VectorType(ir.IntType(32), words)
            even, odd = (builder.bitcast(builder.sext(t, wide), narrow) for t in (lower, higher))
            mixed = shuffle(builder, even, odd, [word + word % 2 * words for word in range(words)])
            both, of_higher = builder.icmp_signed("<", mixed, narrow(None)), 0b10101010
        return builder.ctpop(builder.xor(_mask(builder, both), _INT64(of_higher)))

    return types.int64(keys, types.int64, keys.dtype), generate
