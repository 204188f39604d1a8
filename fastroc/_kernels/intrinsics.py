"""Machine operations that Numba has no spelling for. LLVM lowers them on any processor."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from fastroc._kernels.lowering import Members, choose_integer, item_pointer

BATCH = 8  # Rows scattered at once.
LANES = 16  # Values summed or sorted at once.
BURST = 32  # Values copied at once. Arrays for any of these need this much slack at their end.
CACHE_LINE = 64  # bytes
STACK_ROWS = 1024

intrinsic: Any = extending.intrinsic  # Callers leave out the typing context.

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


def vector_at(context: Any, builder: Any, kind: Any, array: Any, start: Any, lanes: int) -> Any:
    """A pointer to `array[start:start + lanes]` as one vector."""
    view = Members(context, builder, kind, array)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, builder.add(start, _INT64(lanes - 1)), view.nitems)
    vector = ir.VectorType(context.get_data_type(kind.dtype), lanes)
    return builder.bitcast(builder.gep(view.data, [start]), vector.as_pointer())


def shuffle(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    """Those lanes of the two vectors laid end to end."""
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(lanes))(list(lanes)))


def repeat(builder: Any, value: Any, lanes: int) -> Any:
    lone = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, _INT32(0))
    return shuffle(builder, lone, lone, [0] * lanes)


def _prefetch(builder: Any, pointer: Any, bytes_ahead: Any) -> None:
    address = builder.gep(builder.bitcast(pointer, cgutils.voidptr_t), [bytes_ahead])
    function_type = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
    function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], function_type)
    for_writing, keep_close, is_data = _INT32(0), _INT32(3), _INT32(1)
    builder.call(function, [address, for_writing, keep_close, is_data])


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start loading the cache line of `array[index]`. Any index is harmless."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        _prefetch(builder, item_pointer(context, builder, array, args[0], args[1:]), _INT64(0))

    return types.void(array, types.int64), generate


@intrinsic
def prefetch_rows(typing_context: Any, array: Any, start: Any, rows: Any) -> Any:
    """`prefetch` a row in each cache line's worth of `array[start:][:rows]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        first = item_pointer(context, builder, array, args[0], [args[1]])
        stride = _INT64(context.get_abi_sizeof(context.get_data_type(array.dtype)))
        if array.layout != "C":
            stride = builder.extract_value(Members(context, builder, array, args[0]).strides, 0)
        reach, gap = (
            builder.mul(args[2], stride),
            choose_integer(builder, ">", stride, builder.neg(stride)),
        )
        low, high = (choose_integer(builder, test, reach, _INT64(0)) for test in "<>")
        step = choose_integer(builder, ">", gap, _INT64(CACHE_LINE))
        with cgutils.for_range_slice(builder, low, high, step) as (offset, _):
            _prefetch(builder, first, offset)

    return types.void(array, types.int64, types.int64), generate


@intrinsic
def never_inline(typing_context: Any) -> Any:
    """Compile the function that calls this once, not at each of its uses."""
    return types.void(), lambda _, builder, *__: builder.function.attributes.add("noinline")


@intrinsic
def always_inline(typing_context: Any) -> Any:
    """Copy the function that calls this into each use. A loop with a call cannot vectorise."""
    return types.void(), lambda _, builder, *__: builder.function.attributes.add("alwaysinline")


@intrinsic
def stack_array(typing_context: Any, dtype: Any) -> Any:
    """`np.empty(STACK_ROWS, dtype)` on the stack. It lasts until the caller returns."""
    kind = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = context.get_data_type(kind.dtype)
        data = cgutils.alloca_once(builder, element, STACK_ROWS)
        data.align = CACHE_LINE
        rows, size = _INT64(STACK_ROWS), _INT64(context.get_abi_sizeof(element))
        shape, strides = (cgutils.pack_array(builder, [each]) for each in (rows, size))
        empty = Members(context, builder, kind)
        return empty.replace(data=data, nitems=rows, itemsize=size, shape=shape, strides=strides)

    return kind(dtype), generate


@intrinsic
def without_gaps(typing_context: Any, values: Any, spare: Any) -> Any:
    """Values of any stride as a contiguous array: they themselves, or a copy in `spare`."""
    kind = values.copy(layout="C", readonly=True)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source = Members(context, builder, values, args[0])
        target = Members(context, builder, spare, args[1])
        stride = builder.extract_value(source.strides, 0)
        has_gaps = builder.icmp_signed("!=", stride, source.itemsize)
        # One of two columns is the usual case, and a known stride vectorises.
        is_every_other = builder.icmp_signed("==", stride, _INT64(values.dtype.bitwidth // 4))
        with builder.if_then(has_gaps), builder.if_else(is_every_other) as (every_other, any_other):
            with every_other, cgutils.for_range(builder, source.nitems) as loop:
                pointer = builder.gep(source.data, [builder.mul(loop.index, _INT64(2))], True)
                builder.store(builder.load(pointer), builder.gep(target.data, [loop.index]))
            with any_other, cgutils.for_range(builder, source.nitems) as loop:
                pointer = item_pointer(context, builder, values, args[0], [loop.index])
                builder.store(builder.load(pointer), builder.gep(target.data, [loop.index]))
        data = builder.select(has_gaps, target.data, source.data)
        return target.replace(data=data, shape=source.shape, nitems=source.nitems)

    return kind(values, spare), generate


@intrinsic
def float_of_bits(typing_context: Any, bits: Any) -> Any:
    """`bits.view(np.float64)`, which is slow to compile."""
    return types.float64(types.int64), lambda _, code, __, args: code.bitcast(
        *args, ir.DoubleType()
    )


@intrinsic
def bits_of_float(typing_context: Any, value: Any) -> Any:
    """The bits of a float, as a signed integer of the same width."""
    kind, word = types.Integer.from_bitwidth(value.bitwidth), ir.IntType(value.bitwidth)
    return kind(value), lambda _, builder, __, args: builder.bitcast(*args, word)


@intrinsic
def float_of_count(typing_context: Any, count: Any) -> Any:
    """`float(count)`, of 0 or more. Without AVX-512, only unsigned integers convert in vectors."""
    kind = types.uint64 if isinstance(count, types.Integer) else count
    return types.float64(kind), lambda context, code, _, args: context.cast(
        code, *args, kind, types.float64
    )


@intrinsic
def add_to_sum(typing_context: Any, total: Any, term: Any) -> Any:
    """`total + term`. A loop of these may keep a sum in each lane, and so vectorise."""
    signature = types.float64(types.float64, types.float64)
    return signature, lambda _, builder, __, args: builder.fadd(*args, flags=["reassoc"])


@intrinsic
def wrapping_sub(typing_context: Any, first: Any, second: Any) -> Any:
    """`first - second` modulo 2**64. Numba leaves a signed overflow undefined."""
    return types.int64(types.int64, types.int64), lambda _, code, __, args: code.sub(*args)


def _chooser(test: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = signature.return_type
        if isinstance(kind, types.Float):
            return builder.select(builder.fcmp_ordered(test, *args), *args)
        return choose_integer(builder, test, args[0], args[1], kind.signed)

    return intrinsic(lambda _, a, b: ((kind := types.unliteral(a))(kind, kind), generate))


# `min` and `max` of two numbers, in the first one's type. The built-ins are slow to compile.
lesser, greater = _chooser("<"), _chooser(">")


@intrinsic
def type_max(typing_context: Any, value: Any) -> Any:
    """`np.iinfo(value).max`, which would take a tenth of a second to compile."""
    return value(value), lambda context, *_: context.get_constant(value, value.maxval)


@intrinsic
def item_size(typing_context: Any, array: Any) -> Any:
    """`array.itemsize` as a constant, which Numba's is not."""
    return types.int64(array), lambda *_: _INT64(array.dtype.bitwidth // 8)


@intrinsic
def bit_length(typing_context: Any, value: Any) -> Any:
    """`int.bit_length` of the 64 bits read as unsigned."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(_INT64(64), builder.ctlz(args[0], cgutils.false_bit))

    return types.int64(types.int64), generate


def _shifter(operation: str) -> Any:
    def declare(typing_context: Any, value: Any, places: Any) -> Any:
        unsigned = types.Integer.from_bitwidth(value.bitwidth, signed=False)
        return unsigned(value, unsigned), lambda _, code, __, args: getattr(code, operation)(*args)

    return intrinsic(declare)


# `>>` and `<<`, read as unsigned. Numba would first widen the value, and halve the vectors.
shift_down, shift_up = _shifter("lshr"), _shifter("shl")


@intrinsic
def copy_burst(typing_context: Any, source: Any, start: Any, target: Any, place: Any) -> Any:
    """`target[place:][:BURST] = source[start:][:BURST]`, and a prefetch of what follows."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer, size = (
            vector_at(context, builder, source, args[0], args[1], BURST),
            source.dtype.bitwidth,
        )
        for offset in range(0, BURST * size // 8, CACHE_LINE):
            _prefetch(builder, pointer, _INT64(2 * BURST * size // 8 + offset))
        values = builder.load(pointer, align=1)
        builder.store(values, vector_at(context, builder, target, args[2], args[3], BURST), align=1)

    return types.void(source, types.int64, target, types.int64), generate


@intrinsic
def accumulate_lanes(typing_context: Any, values: Any, start: Any, total: Any) -> Any:
    """Turn `values[start:][:LANES]` into running sums that go on from `total`. Returns the last."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = vector_at(context, builder, values, args[0], args[1], LANES)
        sums = builder.load(pointer, align=1)
        for doubling in range(LANES.bit_length() - 1):
            earlier = range(LANES - (1 << doubling), 2 * LANES - (1 << doubling))
            sums = builder.add(sums, shuffle(builder, sums.type(None), sums, earlier))
        builder.store(builder.add(sums, repeat(builder, args[2], LANES)), pointer, align=1)
        return builder.add(args[2], builder.extract_element(sums, _INT32(LANES - 1)))

    return values.dtype(values, types.int64, values.dtype), generate


@intrinsic
def scatter_batch(
    typing_context: Any, cursors: Any, numbers: Any, row: Any, keys: Any, payload: Any, far: Any
) -> Any:
    """Copy `BATCH` rows to where the cursors of their numbers point, and advance those.

    `keys` and `payload` are each (source or None, its first row, target). All cursors move before
    any row does, so that reading one need not wait for the address of the row before. If the
    targets are `far`, beyond the L1 cache, the line after each is prefetched.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def at(kind: Any, array: Any, index: Any) -> Any:
            indices = [builder.zext(index, _INT64)]
            return item_pointer(context, builder, kind, array, indices, context.enable_boundscheck)

        places, written = [], []
        lanes = [builder.add(args[2], _INT64(lane)) for lane in range(BATCH)]
        for number in [builder.load(at(numbers, args[1], lane)) for lane in lanes]:
            cursor = at(cursors, args[0], number)
            places.append(builder.load(cursor))
            builder.store(builder.add(places[-1], places[-1].type(1)), cursor)
        for (source, _, target), move in zip((keys, payload), args[3:5], strict=True):
            if source != types.none:
                values, start, room = cgutils.unpack_tuple(builder, move)
                for lane, place in zip(lanes, places, strict=True):
                    value = builder.load(at(source, values, builder.add(start, lane)))
                    builder.store(value, pointer := at(target, room, place))
                    written.append(pointer)
        with builder.if_then(args[5]):
            for pointer in written:
                _prefetch(builder, pointer, _INT64(CACHE_LINE))

    return types.void(cursors, numbers, types.int64, keys, payload, types.boolean), generate
