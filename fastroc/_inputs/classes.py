"""Labels or group keys of any kind, as sorted distinct values and an index for each row."""

from typing import Any

import numpy as np

from fastroc._inputs.arrays import FILL_OR_DROP, as_array, as_column, is_missing
from fastroc._inputs.errors import refuse_first


def encode(values: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """`(distinct, codes)` of one column, with `distinct[codes]` equal to it. None may be missing.

    The codes are integers of any width, and may share memory with `values`.
    """
    column = as_column(as_array(values, name), name)
    if column.dtype.kind == "O":
        missing = np.array([is_missing(value) for value in column], dtype=bool)
    else:
        missing = column != column
    if missing.any():
        refuse_first(name, column, missing, "a missing value ({})", FILL_OR_DROP)
    try:
        return np.unique(column, return_inverse=True)
    except TypeError as error:
        raise ValueError(f"{name} mixes kinds of value, such as text and numbers.") from error


def encode_labels(values: Any, name: str = "y_true") -> tuple[np.ndarray, np.ndarray]:
    """`encode` for class labels, which may not be fractions."""
    classes, codes = encode(values, name)
    if classes.dtype.kind == "f":
        soft = ~np.isfinite(classes) | (classes != np.floor(classes))
        if soft.any():
            remedy = "Labels name classes: check the order of the arguments, or apply a threshold."
            refuse_first(name, classes[codes], soft[codes], "a continuous value ({})", remedy)
    return classes, codes
