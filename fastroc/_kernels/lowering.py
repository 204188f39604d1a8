"""Short LLVM IR for what kernels do most: indexing, slicing, `len` and loops over a `range`.

Numba's own passes every array through memory, in up to 140 instructions that are slow to write
and then to optimise away. The meaning is Python's, but for two limits on a `range`: a step of 0
makes it empty, and `start - step` and `stop + step` must fit a signed 64-bit integer.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

_INT64 = ir.IntType(64)
_NO_STOP = 2**63 - 1


class Builder(ir.IRBuilder):
    def extract_value(self, agg: Any, idx: Any, name: str = "") -> Any:
        """No instruction is needed for a member that this function put in."""
        source = agg
        while isinstance(source, ir.InsertValue) and len(source.indices) == 1:
            if source.indices[0] == idx:
                return source.value
            source = source.aggregate
        return super().extract_value(agg, idx, name)


class Members:
    """The members of a Numba struct, by name, which stays in registers."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any = None) -> None:
        self._builder, self._model = builder, context.data_model_manager[kind]
        self._value = self._model.get_value_type()(None) if value is None else value

    def __getattr__(self, name: str) -> Any:
        return self._model.get(self._builder, self._value, name)

    def replace(self, **members: Any) -> Any:
        value = self._value
        for name, member in members.items():
            value = self._model.set(self._builder, value, member, name)
        return value


def implementation(function: Any, signature: Any) -> Callable[..., Any] | None:
    """One that takes Numba's `context, builder, signature, args`, or None to use Numba's own."""
    match function, *signature.args:
        # These two go together: Numba's own could not advance a range that we started.
        case "getiter", types.RangeType(dtype=types.Integer(bitwidth=64)):
            return _start_range
        case "iternext", types.RangeIteratorType(yield_type=types.Integer(bitwidth=64)):
            return _advance_range
        case _, *_ if function is range:
            return _make_range
        case _, _, _ if function is slice:
            return _make_slice
        case _, types.Array() if function is len:
            return _length
        case _, types.Array(ndim=1), types.SliceType(members=2) if function is operator.getitem:
            return _slice_array
        case _, types.Array() as array, index, *value if _picks_one_number(array, index):
            if function is operator.getitem or function is operator.setitem:
                return _set_item if value else _get_item
    return None


def item_pointer(
    context: Any, builder: Any, kind: Any, array: Any, indices: Any, checked: bool = False
) -> Any:
    """Where `array[indices]` lies. Negative indices do not wrap."""
    view = Members(context, builder, kind, array)
    if kind.ndim == 1 and kind.layout == "C" and not checked:
        return builder.gep(view.data, indices)
    shape, strides = (cgutils.unpack_tuple(builder, each) for each in (view.shape, view.strides))
    return cgutils.get_item_pointer2(
        context, builder, view.data, shape, strides, kind.layout, indices, boundscheck=checked
    )


def choose_integer(builder: Any, test: str, first: Any, second: Any, signed: bool = True) -> Any:
    """The lesser of the two if `test` is "<", and the greater if it is ">"."""
    compare = builder.icmp_signed if signed else builder.icmp_unsigned
    return builder.select(compare(test, first, second), first, second)


def _picks_one_number(array: Any, index: Any) -> bool:
    kinds = index if isinstance(index, types.BaseTuple) else [index]
    is_plain = array.aligned and isinstance(array.dtype, types.Number | types.Boolean)
    return is_plain and [isinstance(kind, types.Integer) for kind in kinds] == [True] * array.ndim


def _constant(value: Any) -> int | None:
    return value.constant if isinstance(value, ir.Constant) else None


def _is_natural(value: Any) -> bool:
    return isinstance(_constant(value), int) and value.constant >= 0


def _wrap(builder: Any, index: Any, size: Any) -> Any:
    if _is_natural(index):
        return index
    is_negative = builder.icmp_signed("<", index, _INT64(0))
    return builder.select(is_negative, builder.add(index, size), index)


def _sizes(context: Any, builder: Any, kind: Any, array: Any) -> list[Any]:
    return cgutils.unpack_tuple(builder, Members(context, builder, kind, array).shape)


def _length(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _sizes(context, builder, *signature.args, *args)[0]


def _locate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    (kind, kinds, *_), (array, given, *_) = signature.args, args
    if isinstance(kinds, types.BaseTuple):
        given = cgutils.unpack_tuple(builder, given)
    else:
        kinds, given = [kinds], [given]
    indices = []
    for own, index, size in zip(kinds, given, _sizes(context, builder, kind, array), strict=True):
        index = context.cast(builder, index, own, types.int64 if own.signed else types.uint64)
        indices.append(_wrap(builder, index, size) if own.signed else index)
    return item_pointer(context, builder, kind, array, indices, context.enable_boundscheck)


def _get_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pointer = _locate(context, builder, signature, args)
    return context.unpack_value(builder, signature.args[0].dtype, pointer)


def _set_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    element = signature.args[0].dtype
    value = context.cast(builder, args[2], signature.args[2], element)
    context.pack_value(builder, element, value, _locate(context, builder, signature, args))
    return context.get_dummy_value()


def _make_slice(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    start, stop = (
        _INT64(default) if kind == types.none else value
        for kind, value, default in zip(signature.args, args, (0, _NO_STOP), strict=True)
    )
    empty = Members(context, builder, signature.return_type)
    return empty.replace(start=start, stop=stop, step=_INT64(1))


def _slice_array(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    view, ends = (Members(context, builder, signature.args[i], args[i]) for i in (0, 1))
    [size] = cgutils.unpack_tuple(builder, view.shape)

    def at_least_zero(value: Any) -> Any:
        return choose_integer(builder, ">", value, _INT64(0))

    def clip(end: Any) -> Any:
        if _constant(end) in (0, _NO_STOP):
            return size if end.constant else end
        return at_least_zero(choose_integer(builder, "<", _wrap(builder, end, size), size))

    start, stop = clip(ends.start), clip(ends.stop)
    size = at_least_zero(builder.sub(stop, start, flags=["nsw"]))
    data = item_pointer(context, builder, signature.args[0], args[0], [start])
    return view.replace(data=data, nitems=size, shape=cgutils.pack_array(builder, [size]))


def _make_range(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    number = args[0].type
    start, stop = args[:2] if len(args) > 1 else (number(0), args[0])
    step = args[2] if len(args) > 2 else number(1)
    empty = Members(context, builder, signature.return_type)
    return empty.replace(start=start, stop=stop, step=step)


def _start_range(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """The counter starts a step early, so that LLVM advances it at the loop's end."""
    steps = Members(context, builder, *signature.args, *args)
    before = builder.sub(steps.start, steps.step, flags=["nsw"])
    empty = Members(context, builder, signature.return_type)
    counter = cgutils.alloca_once_value(builder, before)
    return empty.replace(iter=counter, stop=steps.stop, step=steps.step)


def _advance_range(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """The counter's next value, and whether the range has it."""
    steps = Members(context, builder, *signature.args, *args)
    counter, stop, step = steps.iter, steps.stop, steps.step
    value, compare = builder.add(builder.load(counter), step, flags=["nsw"]), builder.icmp_signed
    builder.store(value, counter)
    is_within = compare("<", value, stop)
    if _constant(step) != 1:
        rises, falls = (compare(test, step, step.type(0)) for test in "><")
        is_within = builder.select(rises, is_within, builder.and_(falls, compare(">", value, stop)))
    return Members(context, builder, signature.return_type).replace(first=value, second=is_within)
