"""One key against a window of others, `keys[start:][:WINDOW]`, in one vector comparison."""

from typing import Any

from llvmlite import ir
from numba import types

from fastroc._kernels.intrinsics import intrinsic, repeat, shuffle, vector_at

WINDOW = 8
TIED = 1 << 32

_INT64 = ir.IntType(64)


def _compare(context: Any, builder: Any, kind: Any, args: Any, *tests: str) -> list[Any]:
    """For each test, the lanes in which it holds. `args` begin with keys, start and key."""
    window = builder.load(vector_at(context, builder, kind, args[0], args[1], WINDOW), align=1)
    return [builder.icmp_signed(test, window, repeat(builder, args[2], WINDOW)) for test in tests]


def _mask(builder: Any, lanes: Any) -> Any:
    return builder.zext(builder.bitcast(lanes, ir.IntType(lanes.type.count)), _INT64)


@intrinsic
def window_rank(typing_context: Any, keys: Any, start: Any, key: Any, stop: Any) -> Any:
    """2 for each lower key before `stop`, and 1 for each equal one."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        length = builder.sub(args[3], args[1])
        is_short = builder.icmp_signed("<", length, _INT64(WINDOW))
        length = builder.select(is_short, length, _INT64(WINDOW))
        wanted = builder.sub(builder.shl(_INT64(1), length), _INT64(1))
        wanted = builder.or_(wanted, builder.shl(wanted, _INT64(WINDOW)))
        both = shuffle(
            builder, *_compare(context, builder, keys, args, "<", "<="), range(2 * WINDOW)
        )
        return builder.ctpop(builder.and_(_mask(builder, both), wanted))

    return types.int64(keys, types.int64, keys.dtype, types.int64), generate


@intrinsic
def tally_window(typing_context: Any, keys: Any, start: Any, key: Any, lanes: Any) -> Any:
    """Add each key's share of `window_rank`, less 1, to a lane of its own. Returns `WINDOW`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = vector_at(context, builder, lanes, args[3], _INT64(0), WINDOW)
        sums = builder.load(pointer, align=1)
        lower, higher = _compare(context, builder, keys, args, "<", ">")
        gain = builder.sub(builder.sext(higher, sums.type), builder.sext(lower, sums.type))
        builder.store(builder.add(sums, gain), pointer, align=1)
        return _INT64(WINDOW)

    return types.int64(keys, types.int64, keys.dtype, lanes), generate


@intrinsic
def count_through(typing_context: Any, keys: Any, start: Any, key: Any, _: Any) -> Any:
    """The keys that are lower or equal."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        [higher] = _compare(context, builder, keys, args, ">")
        return builder.sub(_INT64(WINDOW), builder.ctpop(_mask(builder, higher)))

    return types.int64(keys, types.int64, keys.dtype, _), generate


@intrinsic
def count_lower(typing_context: Any, keys: Any, start: Any, key: Any, _: Any) -> Any:
    """The keys that are lower, plus `TIED` if any is equal."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lower, equal = (
            _mask(builder, x) for x in _compare(context, builder, keys, args, "<", "==")
        )
        is_tied = builder.icmp_unsigned("!=", equal, _INT64(0))
        return builder.add(builder.ctpop(lower), builder.select(is_tied, _INT64(TIED), _INT64(0)))

    return types.int64(keys, types.int64, keys.dtype, _), generate
