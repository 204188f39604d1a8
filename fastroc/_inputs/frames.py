"""Columns of pandas, Polars and Arrow. None of the three is imported before the user has.

Text and categories come back dictionary-encoded, and other columns with nothing rounded.
A table of one column is that column, and a column of fixed-size lists is a matrix. A reader gives
None for what `np.asarray` converts correctly.
"""

import functools
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import numpy as np

from fastroc._inputs.factorize import (
    FEW_TO_FACTORIZE,
    DictionaryEncoded,
    Strings,
    factorize_keys,
    factorize_strings,
    sorted_codes,
)
from fastroc._threads import map_parts

_STRING_ROWS = 1 << 16  # Their hashes, or their gathered strings, stay in the cache.
MANY_ARROW_STRINGS = 1 << 14  # Below this, Arrow's own dictionary encoding is the quicker.

Reader = Callable[[Any], np.ndarray | DictionaryEncoded | None]

_ARROW_STRINGS = ("string", "large_string", "string_view")


@functools.lru_cache
def reader_of(kind: type) -> Reader | None:
    library = _library_of(kind)
    return functools.partial(_READERS[library], sys.modules[library]) if library else None


def list_shape(values: Any) -> tuple[int, ...]:
    """The shape of each element in a column of fixed-size lists. () for any other."""
    kind: type = type(values)
    if (library := _library_of(kind)) is None:
        return ()
    if library == "polars":
        pl = sys.modules["polars"]
        if kind is pl.DataFrame and values.width == 1:
            values = values.to_series()
        dtype = getattr(values, "dtype", None)
        return values.dtype.shape if type(dtype) is pl.Array else ()
    columns = _typed_columns(values)
    if len(columns) == 1 and (size := getattr(getattr(columns[0], "type", None), "list_size", 0)):
        return (size,)
    return ()


def ordered_categories(values: Any) -> Iterator[list[Any]]:
    """The categories of each ordered column or chunk, from the lowest that it declares."""
    for column in _typed_columns(values):
        if getattr(column, "ordered", False):
            yield column.categories.tolist()
        elif getattr(getattr(column, "type", None), "ordered", False):
            yield from (part.dictionary.to_pylist() for part in getattr(column, "chunks", [column]))


@functools.lru_cache
def _library_of(kind: type) -> str | None:
    """For a class of one of these libraries, or a subclass."""
    modules = (str(base.__module__).partition(".")[0] for base in kind.__mro__)
    return next((library for library in modules if library in _READERS), None)


def _typed_columns(values: Any) -> list[Any]:
    """The Arrow columns and the extension arrays of pandas in a column or a table."""
    kind: type = type(values)
    library = _library_of(kind)
    if library == "pyarrow":
        return getattr(values, "columns", [values])
    if library != "pandas":
        return []
    pd = sys.modules["pandas"]
    if isinstance(values, pd.DataFrame):
        typed = [at for at, dtype in enumerate(values.dtypes) if not isinstance(dtype, np.dtype)]
        return [column for at in typed for column in _typed_columns(values.iloc[:, at])]
    if isinstance(getattr(values, "dtype", None), np.dtype):
        return []
    array = getattr(values, "array", values)
    return [array.__arrow_array__() if isinstance(array, pd.arrays.ArrowExtensionArray) else array]


def _read_pandas(pd: ModuleType, values: Any) -> np.ndarray | DictionaryEncoded | None:
    if isinstance(values, pd.DataFrame):
        if values.shape[1] != 1:
            return _pandas_table(values)
        values = values.iloc[:, 0]
    if isinstance(values, (pd.Series, pd.Index)):
        if isinstance(values.dtype, np.dtype):
            return np.asarray(values.values)
        values = values.array
    if isinstance(values, pd.Categorical):
        categories, codes = np.asarray(values.categories), values.codes
        if codes.min(initial=0) < 0:
            return DictionaryEncoded(
                _with_none(categories), np.where(codes < 0, len(categories), codes)
            )
        return DictionaryEncoded(categories, codes)
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        return _read_arrow(sys.modules["pyarrow"], values.__arrow_array__())
    if isinstance(values, pd.api.extensions.ExtensionArray):
        rounds = values.dtype.kind in "iu" and values.isna().any()  # NaN would make them floats.
        return np.asarray(values, dtype=object if rounds else None)
    return None


def _pandas_table(table: Any) -> np.ndarray:
    """Nullable columns would come as Python objects, even with nothing missing."""
    dtype, *others = set(table.dtypes) or [None]
    plain = getattr(dtype, "numpy_dtype", np.dtype(object))
    if not others and plain.kind in "biuf" and not table.isna().any(axis=None):
        return table.to_numpy(plain)
    return table.to_numpy()


def _read_polars(pl: ModuleType, values: Any) -> np.ndarray | DictionaryEncoded | None:
    if isinstance(values, pl.DataFrame) and values.width == 1:
        values = values.to_series()
    if not isinstance(values, pl.Series):
        return None
    dtype = values.dtype
    if dtype.is_integer() and (values.null_count() or "128" in str(dtype)):
        return np.array(values.to_list(), dtype=object)  # They would come as floats.
    if len(values) < 4 * FEW_TO_FACTORIZE:  # Each step below is a whole query.
        return values.to_numpy()
    if dtype in (pl.Categorical, pl.Enum):
        keys = values.to_physical()
        rows, codes = factorize_keys(
            (keys.cast(pl.Int64).fill_null(-1) if keys.null_count() else keys).to_numpy()
        )
        return DictionaryEncoded(values.gather(rows).cast(pl.String).to_numpy(), codes)
    if dtype == pl.String:
        return _encode_polars_strings(values) or values.to_numpy()
    return values.to_numpy()


def _encode_polars_strings(values: Any) -> DictionaryEncoded | None:
    """None if two strings share a hash."""
    hashes = np.empty(len(values), np.uint64)
    parts = [slice(row, row + _STRING_ROWS) for row in range(0, len(values), _STRING_ROWS)]
    map_parts(lambda part: np.copyto(hashes[part], values[part].hash().to_numpy()), parts)
    rows, codes = factorize_keys(hashes.view(np.int64))
    names = values.gather(rows)
    if len(names) >= FEW_TO_FACTORIZE:
        names += ""  # A copy, as they still point all over the column.

    def work(part: slice | None) -> Any:
        if part is None:  # Much of this holds the GIL, so it runs beside the comparisons.
            return _sorted_polars_strings(names, codes)
        return names.gather(codes[part]).equals(values[part])

    encoded, *same = (map_parts if len(parts) > 1 else map)(work, [None, *parts])
    return encoded if all(same) else None


def _sorted_polars_strings(names: Any, codes: np.ndarray) -> DictionaryEncoded:
    if len(names) >= FEW_TO_FACTORIZE and not names.null_count():  # Python would sort them slowly.
        text = np.frombuffer(names.str.join("").item().encode(), np.uint8)
        ends = names.str.len_bytes().to_numpy().cumsum(dtype=np.int64)
        order, codes = sorted_codes(Strings(text, np.append(0, ends)), codes)
        names = names.gather(order)
    return DictionaryEncoded(names.to_numpy(), codes)


def _read_arrow(pa: ModuleType, values: Any) -> np.ndarray | DictionaryEncoded | None:
    if isinstance(values, (pa.Table, pa.RecordBatch)) and values.num_columns == 1:
        values = values.column(0)
    if not isinstance(values, (pa.Array, pa.ChunkedArray)):
        return None
    if len(values) >= FEW_TO_FACTORIZE and str(values.type) in _ARROW_STRINGS:
        values = _one_chunk(pa, values.cast(pa.large_string()))
        if len(values) >= MANY_ARROW_STRINGS and (encoded := _encode_arrow_strings(pa, values)):
            return encoded
        values = values.dictionary_encode()
    if isinstance(values.type, pa.FixedSizeListType):
        return _arrow_matrix(pa, _one_chunk(pa, values))
    if not isinstance(values.type, pa.DictionaryType):
        return _arrow_to_numpy(pa, values)
    if getattr(values, "num_chunks", 1) > 1:  # Their categories together may outgrow the indices.
        values = values.cast(pa.dictionary(pa.int32(), values.type.value_type))
    values = _one_chunk(pa, values)
    names, codes = _arrow_to_numpy(pa, values.dictionary), values.indices
    if codes.null_count:
        names, codes = _with_none(names), codes.cast(pa.int64()).fill_null(len(names))
    return DictionaryEncoded(names, codes.to_numpy())


def _arrow_matrix(pa: ModuleType, lists: Any) -> np.ndarray:
    width = lists.type.list_size
    cells = lists.values.slice(lists.offset * width, len(lists) * width)
    matrix = _arrow_to_numpy(pa, cells).reshape(len(lists), width)
    if lists.null_count:  # The cells under a null row may hold anything.
        matrix = matrix.astype(object)
        matrix[lists.is_null().to_numpy(zero_copy_only=False)] = None
    return matrix


def _one_chunk(pa: ModuleType, values: Any) -> Any:
    if isinstance(values, pa.Array):
        return values
    return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()


def _encode_arrow_strings(pa: ModuleType, values: Any) -> DictionaryEncoded | None:
    """Straight from the buffers, which is quicker than Arrow's own dictionary encoding."""
    if values.null_count:
        return None
    factorized = factorize_strings(
        _arrow_strings(values), lambda rows: _arrow_strings(values.take(rows))
    )
    if factorized is None:
        return None
    rows, codes = factorized
    names = values.take(rows)
    if len(names) >= FEW_TO_FACTORIZE:  # Python would sort them slowly.
        order, codes = sorted_codes(_arrow_strings(names), codes)
        names = names.take(order)
    return DictionaryEncoded(_arrow_to_numpy(pa, names), codes)


def _arrow_strings(values: Any) -> Strings:
    _, offsets, text = values.buffers()
    ends = np.frombuffer(offsets, np.int64, len(values) + 1, 8 * values.offset)
    return Strings(np.frombuffer(text or b"", np.uint8), ends)


def _arrow_to_numpy(pa: ModuleType, values: Any) -> np.ndarray:
    if values.null_count and pa.types.is_integer(values.type):  # They would come as floats.
        return np.array(values.to_pylist(), dtype=object)
    return values.to_numpy(zero_copy_only=False)


def _with_none(names: np.ndarray) -> np.ndarray:
    return np.append(names.astype(object), np.array([None]))


_READERS = {"pandas": _read_pandas, "polars": _read_polars, "pyarrow": _read_arrow}
