"""Machine operations that Numba has no spelling for. LLVM lowers them on any processor."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

# Keys compared at once. An array read through a window needs this much slack at its end.
WINDOW = 8

intrinsic: Any = extending.intrinsic  # Callers leave out the typing context.

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` for a later write. Any index is harmless."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *args), cgutils.voidptr_t)
        function_type = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], function_type)
        for_writing, keep_close, is_data = _INT32(1), _INT32(3), _INT32(1)
        builder.call(function, [address, for_writing, keep_close, is_data])

    return types.void(array, types.int64), generate


@intrinsic
def type_max(typing_context: Any, value: Any) -> Any:
    """`np.iinfo(value).max`, which would take a tenth of a second to compile."""
    return value(value), lambda context, *_: context.get_constant(value, value.maxval)


@intrinsic
def bit_length(typing_context: Any, value: Any) -> Any:
    """`int.bit_length` of the 64 bits read as unsigned."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(_INT64(64), builder.ctlz(args[0], cgutils.false_bit))

    return types.int64(types.int64), generate


@intrinsic
def window_rank(typing_context: Any, keys: Any, start: Any, stop: Any, key: Any) -> Any:
    """2 for each of `keys[start:stop][:WINDOW]` below `key`, and 1 for each equal to it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, first, end, value = args
        if context.enable_boundscheck:
            size = context.make_array(keys)(context, builder, array).nitems
            cgutils.do_boundscheck(context, builder, builder.add(first, _INT64(WINDOW - 1)), size)
        vector = ir.VectorType(value.type, WINDOW)
        address = _address(context, builder, keys, array, first)
        window = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
        lone = builder.insert_element(vector(None), value, _INT32(0))
        repeated = builder.shuffle_vector(lone, lone, ir.VectorType(_INT32, WINDOW)(None))
        length = builder.sub(end, first)
        is_short = builder.icmp_signed("<", length, _INT64(WINDOW))
        length = builder.select(is_short, length, _INT64(WINDOW))
        wanted = builder.sub(builder.shl(_INT64(1), length), _INT64(1))
        wanted = builder.or_(wanted, builder.shl(wanted, _INT64(WINDOW)))
        below, not_above = (builder.icmp_signed(test, window, repeated) for test in ("<", "<="))
        lanes = ir.VectorType(_INT32, 2 * WINDOW)(list(range(2 * WINDOW)))
        both = builder.shuffle_vector(below, not_above, lanes)
        bits = builder.zext(builder.bitcast(both, ir.IntType(2 * WINDOW)), _INT64)
        return builder.ctpop(builder.and_(bits, wanted))

    return types.int64(keys, types.int64, types.int64, keys.dtype), generate
