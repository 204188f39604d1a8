"""Columns of pandas, Polars and Arrow. None of the three is imported before the user has."""

import sys
from typing import Any

import numpy as np

from fastroc._inputs.numbering import Coded, number_keys


def read_column(values: Any) -> np.ndarray | Coded | None:
    """Text and categories by their library's own codes, and other columns with nothing rounded.

    None for anything but a column, or a table of one column, of these libraries.
    """
    for library, read in _READERS.items():
        module = sys.modules.get(library)
        if module is not None and (column := read(module, values)) is not None:
            return column
    return None


def _read_pandas(pd: Any, values: Any) -> np.ndarray | Coded | None:
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if isinstance(values, pd.Series | pd.Index):
        if isinstance(values.dtype, np.dtype):
            return np.asarray(values.values)
        values = values.array
    if isinstance(values, pd.Categorical):
        categories, codes = np.asarray(values.categories), values.codes
        if codes.min(initial=0) < 0:
            return Coded(_with_none(categories), np.where(codes < 0, len(categories), codes))
        return Coded(categories, codes)
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        return _read_arrow(sys.modules["pyarrow"], values.__arrow_array__())
    if isinstance(values, pd.api.extensions.ExtensionArray):
        rounds = values.dtype.kind in "iu" and values.isna().any()  # NaN would make them floats.
        return np.asarray(values, dtype=object if rounds else None)
    return None


def _read_polars(pl: Any, values: Any) -> np.ndarray | Coded | None:
    if isinstance(values, pl.DataFrame) and values.width == 1:
        values = values.to_series()
    if not isinstance(values, pl.Series):
        return None
    dtype = values.dtype
    if dtype.is_float():
        return values.to_numpy()
    if dtype.is_integer():
        if values.null_count() or "128" in str(dtype):  # Both would come as floats.
            return np.array(values.to_list(), dtype=object)
    elif len(values) and dtype in (pl.Categorical, pl.Enum):
        keys = values.to_physical()
        rows, codes = number_keys(
            (keys.cast(pl.Int64).fill_null(-1) if keys.null_count() else keys).to_numpy()
        )
        return Coded(values.gather(rows).cast(pl.String).to_numpy(), codes)
    elif len(values) and dtype == pl.String:
        rows, codes = number_keys(values.hash().to_numpy().view(np.int64))
        names = values.gather(rows)
        if names.gather(codes).equals(values):  # Otherwise two strings share a hash.
            return Coded(names.to_numpy(), codes)
    return values.to_numpy()


def _read_arrow(pa: Any, values: Any) -> np.ndarray | Coded | None:
    if isinstance(values, pa.Table | pa.RecordBatch) and values.num_columns == 1:
        values = values.column(0)
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        return None
    if values.type in (pa.string(), pa.large_string(), pa.string_view()):
        values = values.dictionary_encode()
    if isinstance(values, pa.ChunkedArray):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    if pa.types.is_dictionary(values.type):
        names, codes = _arrow_to_numpy(pa, values.dictionary), values.indices
        if codes.null_count:
            names, codes = _with_none(names), codes.cast(pa.int64()).fill_null(len(names))
        return Coded(names, codes.to_numpy())
    return _arrow_to_numpy(pa, values)


def _arrow_to_numpy(pa: Any, values: Any) -> np.ndarray:
    if values.null_count and pa.types.is_integer(values.type):  # They would come as floats.
        return np.array(values.to_pylist(), dtype=object)
    return values.to_numpy(zero_copy_only=False)


def _with_none(names: np.ndarray) -> np.ndarray:
    return np.append(names.astype(object), np.array([None]))


_READERS = {"pandas": _read_pandas, "polars": _read_polars, "pyarrow": _read_arrow}
