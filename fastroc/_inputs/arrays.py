"""Any container as a NumPy array, without a copy where none is needed."""

from __future__ import annotations  # `inspect.signature` would look up what only mypy imports.

import reprlib
import sys
from collections.abc import Sized
from decimal import Decimal
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from fastroc._inputs.errors import refuse_first
from fastroc._inputs.factorize import DictionaryEncoded
from fastroc._inputs.frames import ordered_categories, reader_of
from fastroc._inputs.lists import plain_numbers

if TYPE_CHECKING:
    from torch import Tensor

FILL_OR_DROP = "Fill in or drop such rows."
KERNEL_DTYPES = frozenset(map(np.dtype, "?bBhHiIlLqQfd"))


def is_tensor(values: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(values, torch.Tensor)


def is_bfloat16(values: object) -> bool:
    """Whether `as_array` widens these values from bfloat16, which NumPy lacks, to float32."""
    if isinstance(values, (list, tuple)):
        return bool(values) and all(map(is_bfloat16, values))
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype):
        return dtype.kind == "V" and dtype.name == "bfloat16"
    return dtype is not None and "bfloat16" in str(dtype)


def as_array(values: Any, name: str) -> np.ndarray:
    """An array of one or more dimensions in native byte order, with no value changed."""
    array = as_array_or_encoded(values, name)
    return array.values[array.codes] if isinstance(array, DictionaryEncoded) else array


def as_scores(values: Any, name: str) -> np.ndarray:
    """`as_array` for values to be ranked, which must not declare an order other than their own."""
    array = as_array(values, name)
    if type(values) in (np.ndarray, list):
        return array
    for categories in ordered_categories(values):
        numeric: list[Any] = [value for value in categories if isinstance(value, Real | Decimal)]
        if any(low > high for low, high in pairwise(numeric)):
            raise ValueError(
                f"{name} has ordered categories, {reprlib.repr(categories)}, whose order is not "
                "that of their values. To rank by that order pass their codes, as in "
                f"{name}.cat.codes. To rank by value, cast them to numbers."
            )
    return array


def as_array_or_encoded(values: Any, name: str) -> np.ndarray | DictionaryEncoded:
    """`as_array`, except that a dictionary-encoded column stays so."""
    array = values if type(values) is np.ndarray else _convert(values, name)
    if isinstance(array, DictionaryEncoded):
        return array
    if array.ndim == 0:
        raise ValueError(f"{name} must be an array or a list; got {type(values).__name__}.")
    dtype = array.dtype
    if dtype.isbuiltin != 1:
        if dtype.isbuiltin == 2 and "float" in dtype.name:  # The narrow floats of ml_dtypes.
            return array.astype(np.float32)
        if not dtype.isnative:
            return array.astype(dtype.newbyteorder("="))
    return array


def as_column(array: np.ndarray, name: str) -> np.ndarray:
    """Shape (n,), from (n,) or (n, 1)."""
    if array.ndim == 1:
        return array
    if array.shape[1:] == (1,):
        return array[:, 0]
    raise ValueError(f"{name} must have shape (n,) or (n, 1); got {array.shape}.")


def check_length(array: Sized, name: str, rows: int) -> None:
    if len(array) != rows:
        raise ValueError(
            f"{name} has {len(array)} rows but y_true has {rows}. Their lengths must be equal."
        )


def check_not_empty(rows: int) -> None:
    if rows == 0:
        raise ValueError("y_true is empty. A metric needs at least one row.")


def is_missing(value: object) -> bool:
    """True of None, NaN, NaT and the NA of pandas."""
    try:
        return value is None or bool(value != value)
    except TypeError, ArithmeticError:
        return True
    except ValueError:  # An array, which has no single truth.
        return False


def _convert(values: Any, name: str) -> np.ndarray | DictionaryEncoded:
    if isinstance(values, (list, tuple)):
        return values if isinstance(values, DictionaryEncoded) else _from_sequence(values, name)
    kind: type = type(values)
    if (read := reader_of(kind)) and (column := read(values)) is not None:
        return column
    if is_tensor(values):
        return _from_tensor(values)
    if isinstance(values, np.ndarray):
        if np.ma.is_masked(values):
            mask = np.ma.getmaskarray(values)
            refuse_first(name, np.asarray(values), mask, "a masked value", FILL_OR_DROP)
        return np.asarray(values)
    if hasattr(values, "__dlpack__") and not hasattr(values, "__array__"):
        return _from_dlpack(values)
    try:
        return np.asarray(values)
    except TypeError:  # An array on another device refuses to be copied unasked.
        if hasattr(values, "__dlpack__"):
            return _from_dlpack(values)
        raise


def _from_dlpack(values: Any) -> np.ndarray:
    on_host = values.__dlpack_device__()[0] == 1
    return np.from_dlpack(values) if on_host else np.from_dlpack(values, device="cpu")


def _from_tensor(values: Tensor) -> np.ndarray:
    try:
        return values.numpy(force=True)
    except TypeError:  # NumPy has no sparse layout, bfloat16 or 8-bit floats.
        values = values.detach().cpu().to_dense()
        narrow = values.is_floating_point() and values.element_size() < 4
        return (values.float() if narrow else values).numpy(force=True)
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
    return _from_tensor(copy_to_host(values))


def _from_sequence(values: list[Any] | tuple[Any, ...], name: str) -> np.ndarray:
    first: Any = values[0] if values else None
    if isinstance(first, str):
        return np.fromiter(values, object, len(values))
    if (array := plain_numbers(values)) is not None:
        return array
    if is_tensor(first) and all(
        is_tensor(value) and (value.dtype, value.shape) == (first.dtype, first.shape)
        for value in values
    ):
        return _from_tensor(sys.modules["torch"].stack(values))
    try:
        array = np.asarray(values)
    except TypeError, RuntimeError:  # NumPy cannot read every tensor.
        if not any(map(is_tensor, values)):
            raise
        return _from_sequence([item.tolist() if is_tensor(item) else item for item in values], name)
    except ValueError as error:
        raise ValueError(f"{name} has rows of unequal length.") from error
    if isinstance(first, np.ndarray) and np.ma.MaskedArray in map(type, values):
        return as_array(np.ma.stack(values), name)  # np.asarray drops the masks of rows.
    # NumPy turns numbers beside text into text, and rounds large integers beside floats.
    may_have_changed = array.dtype.kind in "US" or (
        array.dtype == np.float64 and (np.abs(array) >= 2.0**53).any()
    )
    return np.array(values, dtype=object) if may_have_changed else array


def is_out_of_memory(error: RuntimeError) -> bool:
    """PyTorch's allocator raises OutOfMemoryError, but the driver a plain RuntimeError."""
    torch = sys.modules["torch"]
    return isinstance(error, torch.cuda.OutOfMemoryError) or "out of memory" in str(error)


def copy_to_host(values: Tensor) -> Tensor:
    """A copy that takes no memory on the device, where `cpu()` first packs a strided tensor."""
    values = values.detach()
    if values.numel() == 0:
        return values.new_empty(values.shape, device="cpu")
    shape, strides = values.shape, values.stride()
    span = 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    return values.as_strided((span,), (1,)).to("cpu", copy=True).as_strided(shape, strides)
