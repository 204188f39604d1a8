"""One key against a window of others, `keys[start:][:WINDOW]`, in one vector comparison."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from fastroc._kernels.intrinsics import intrinsic, repeat, vector_at

WINDOW = 8

_INT64 = ir.IntType(64)


def _compare(context: Any, builder: Any, kind: Any, args: Any, *tests: str) -> list[Any]:
    """For each test, the lanes in which it holds. `args` begin with keys, start and key."""
    window = builder.load(vector_at(context, builder, kind, args[0], args[1], WINDOW), align=1)
    return [builder.icmp_signed(test, window, repeat(builder, args[2], WINDOW)) for test in tests]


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
def window_rank(typing_context: Any, keys: Any, start: Any, key: Any) -> Any:
    """Twice the keys that are lower, and 1 more if any is equal."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        tests = _compare(context, builder, keys, args, "<", "==")
        lower, equal = (_mask(builder, lanes) for lanes in tests)
        is_tied = builder.zext(builder.icmp_unsigned("!=", equal, _INT64(0)), _INT64)
        return builder.add(builder.shl(builder.ctpop(lower), _INT64(1)), is_tied)

    return types.int64(keys, types.int64, keys.dtype), generate
