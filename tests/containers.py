"""One set of rows with known answers, and every container to pass them in."""

import array
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics as sk

from tests.references import searched_auc

ROWS = 600  # Enough for the compiled routes.
_rng = np.random.default_rng(1)
Y, PRED = _rng.integers(0, 2, (2, ROWS))
S, W = _rng.integers(0, 100, ROWS) / 1.0, _rng.integers(0, 4, ROWS) / 1.0  # Exact in any dtype.
AUC, F1 = searched_auc(Y, S), sk.f1_score(Y, PRED)
WEIGHTED_AUC = sk.roc_auc_score(Y, S, sample_weight=W)
WORDS = np.array(["no", "yes"])


class OnlyDLPack:
    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()


def read_only(values):
    return np.frombuffer(values.tobytes(), values.dtype)


def unaligned(values):
    return np.frombuffer(bytearray(b"\0" + values.tobytes()), values.dtype, offset=1)


def packed_field(values):
    records = np.zeros(len(values), [("pad", "u1"), ("value", values.dtype)])
    records["value"] = values
    return records["value"]


def chunked(values, convert=pa.array):
    return pa.chunked_array([convert(part) for part in (values[:7], values[7:7], values[7:])])


def categorical(values):
    """With an unused category, and in falling order."""
    distinct = sorted(set(values.tolist()) - {None})
    return pd.Categorical(values, categories=[distinct[-1] * 3, *distinct[::-1]])


CONTAINERS = {
    "list": np.ndarray.tolist,
    "tuple of scalars": tuple,
    "nested list": lambda x: x[:, None].tolist(),
    "column": lambda x: x[:, None],
    "objects": lambda x: x.astype(object),
    "reversed": lambda x: x[::-1].copy()[::-1],
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "read-only": read_only,
    "unaligned": unaligned,
    "packed field": packed_field,
    "nothing masked": lambda x: np.ma.array(x, mask=False),
    "pandas": lambda x: pd.Series(x, index=np.arange(len(x))[::-1]),
    "pandas index": pd.Index,
    "pandas frame": pd.DataFrame,
    "pandas nullable": lambda x: pd.Series(pd.array(x)),
    "pandas arrow": lambda x: pd.Series(pd.arrays.ArrowExtensionArray(chunked(x))),
    "pandas categorical": lambda x: pd.Series(categorical(x)),
    "polars": pl.Series,
    "polars chunks": lambda x: pl.concat([pl.Series(x[:7]), pl.Series(x[7:])], rechunk=False),
    "polars frame": lambda x: pl.DataFrame({"x": x}),
    "arrow": pa.array,
    "arrow slice": lambda x: pa.array(np.append(x[:1], x))[1:],
    "arrow chunks": chunked,
    "arrow table": lambda x: pa.table({"x": x}),
    "arrow dictionaries": lambda x: chunked(x, lambda part: pa.array(part).dictionary_encode()),
}
NUMBERS_ONLY = {
    "dlpack": OnlyDLPack,
    "array module": lambda x: array.array(x.dtype.char, x),
    "pandas sparse": pd.arrays.SparseArray,
    "decimals": lambda x: list(map(Decimal, x.tolist())),
    "fractions": lambda x: list(map(Fraction, x.tolist())),
    "polars decimal": lambda x: pl.Series(x).cast(pl.Decimal(10, 2)),
    "polars int128": lambda x: pl.Series(x).cast(pl.Int128),
    "arrow float16": lambda x: pa.array(x.astype(np.float16)),
    **{code: lambda x, code=code: x.astype(code) for code in ["i1", "u2", "u8", "e", "f4", "g"]},
}
# These also take an array of objects with None in it.
TEXT_ONLY = {
    "pandas str": lambda x: pd.Series(x, dtype="str"),
    "pandas python string": lambda x: pd.Series(x, dtype="string[python]"),
    "pandas categories": categorical,
    "polars string": lambda x: pl.Series(x.tolist()),
    "polars categorical": lambda x: pl.Series(x.tolist(), dtype=pl.Categorical),
    "polars enum": lambda x: pl.Series(
        x.tolist(), dtype=pl.Enum(["unused", *sorted(set(x.tolist()) - {None}, reverse=True)])
    ),
    "arrow string": lambda x: chunked(x, lambda part: pa.array(part.tolist(), pa.string())),
    "arrow large string": lambda x: pa.array(x.tolist(), pa.large_string()),
    "arrow string view": lambda x: pa.array(x.tolist(), pa.string_view()),
    "arrow null category": lambda x: pa.array(x.tolist()).dictionary_encode("encode"),
    "numpy variable width": lambda x: np.array(x.tolist(), np.dtypes.StringDType(na_object=None)),
}


def each(containers):
    return pytest.mark.parametrize("wrap", containers.values(), ids=containers)
