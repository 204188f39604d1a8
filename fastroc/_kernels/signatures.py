"""A kernel's annotations are its closed set of signatures.

There is one signature for each choice of the type variables and, if some arguments are optional,
one more with all of those None. Callers bring their arrays to one of them.
"""

import itertools
import typing
from collections.abc import Callable, Mapping
from typing import Annotated, Any, NamedTuple, TypeVar

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

Signature = tuple[types.Type, ...]
Choice = Mapping[
    Any, Any
]  # The scalar type of each variable, and under `None` whether none is given.
Element = TypeVar("Element", bound=np.generic)


class _Layout(NamedTuple):
    dimensions: int
    order: str  # "C" is contiguous, and "A" any stride.
    writable: bool


In = Annotated[NDArray[Element], _Layout(1, "C", False)]
Out = Annotated[NDArray[Element], _Layout(1, "C", True)]
Strided = Annotated[NDArray[Element], _Layout(1, "A", False)]
In2D = Annotated[NDArray[Element], _Layout(2, "C", False)]
Out2D = Annotated[NDArray[Element], _Layout(2, "C", True)]
Strided2D = Annotated[NDArray[Element], _Layout(2, "A", False)]

Key = TypeVar("Key", np.int32, np.int64)  # A score's key or its bits.
Float = TypeVar("Float", np.float32, np.float64)
Count = TypeVar("Count", np.int64, np.float64)  # Rows, or their weight.
Payload = TypeVar("Payload", np.uint32, np.uint64)  # The bits of a weight, or a row's number.

_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}


def counts_suit_weights(choice: Choice) -> bool:
    """Whole counts without weights, and floats with them."""
    return choice[None] == (choice[Count] is np.int64)


def declared(
    function: Callable[..., Any], where: Callable[[Choice], bool] | None
) -> list[Signature]:
    """The signatures that the annotations allow, and `where` keeps."""
    hints = typing.get_type_hints(function, include_extras=True)
    del hints["return"]
    variables = list(dict.fromkeys(v for hint in hints.values() for v in _variables(hint)))
    options = itertools.product(
        *(variable.__constraints__ for variable in variables), (True, False)
    )
    choices = (dict(zip([*variables, None], option, strict=True)) for option in options)
    signatures = (
        tuple(_numba_type(hint, choice) for hint in hints.values())
        for choice in choices
        if where is None or where(choice)
    )
    return list(dict.fromkeys(signatures))


def accepts(wanted: types.Type, given: types.Type) -> bool:
    """Whether machine code for the first type reads a value of the second correctly."""
    if isinstance(wanted, types.Array) and isinstance(given, types.Array):
        same = (wanted.dtype, wanted.ndim) == (given.dtype, given.ndim)
        return same and wanted.layout in ("A", given.layout) and given.mutable >= wanted.mutable
    if isinstance(wanted, types.BaseTuple) and isinstance(given, types.BaseTuple):
        return len(wanted) == len(given) and all(map(accepts, wanted, given, strict=True))
    if isinstance(wanted, types.Number) and isinstance(given, types.Integer):
        return wanted == given or given.bitwidth < 64 or given.signed
    return wanted == given


def _variables(hint: Any) -> tuple[Any, ...]:
    return (hint,) if isinstance(hint, TypeVar) else getattr(hint, "__parameters__", ())


def _numba_type(hint: Any, choice: Choice) -> types.Type:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Union:
        return types.none if choice[None] else _numba_type(parts[0], choice)
    if origin is Annotated:
        array, layout = parts
        while not isinstance(array, TypeVar) and typing.get_args(array):
            array = typing.get_args(array)[-1]
        element = _numba_type(array, choice)
        return types.Array(element, layout.dimensions, layout.order, readonly=not layout.writable)
    if origin is tuple:
        return types.BaseTuple.from_types([_numba_type(part, choice) for part in parts])
    if hasattr(hint, "_fields"):
        fields = typing.get_type_hints(hint, include_extras=True).values()
        return types.BaseTuple.from_types([_numba_type(field, choice) for field in fields], hint)
    return _SCALARS.get(hint) or numba.from_dtype(np.dtype(choice.get(hint, hint)))
