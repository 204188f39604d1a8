"""Group keys beside checked samples."""

from typing import Any

import numpy as np

from fastroc._inputs.arrays import as_array, as_array_or_coded, as_column, check_length
from fastroc._inputs.classes import encode
from fastroc._inputs.errors import BadValueError
from fastroc._inputs.numbering import Coded
from fastroc._inputs.samples import Samples


def check_groups(
    groups: Any, name: str, samples: Samples, sample_weight: Any
) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct keys, and an index into them for each row of `samples`."""
    column = as_array_or_coded(groups, name)
    keys = as_column(column.codes if isinstance(column, Coded) else column, name)
    if samples.kept is None:
        check_length(keys, name, len(samples.scores))
        return encode(column, name)
    check_length(keys, name, as_array(sample_weight, "sample_weight").size)
    keys = keys[samples.kept]
    try:
        return encode(Coded(column.values, keys) if isinstance(column, Coded) else keys, name)
    except BadValueError as error:
        raise error.among(samples.kept) from None
