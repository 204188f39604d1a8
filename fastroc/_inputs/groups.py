"""The keys of groups and clusters: one column, or several that make one compound key."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fastroc._inputs.arrays import as_array, as_array_or_encoded, as_column, check_length
from fastroc._inputs.classes import encode
from fastroc._inputs.errors import BadValueError
from fastroc._inputs.factorize import DictionaryEncoded
from fastroc._inputs.lazy import compute_together
from fastroc._inputs.samples import Samples
from fastroc._inputs.shapes import named_columns
from fastroc._threads import map_contiguous

UNNAMED = ("group",)


class Groups(NamedTuple):
    keys: np.ndarray  # sorted and distinct; records with a field for each column, if several
    codes: np.ndarray  # an index into them for each row of the samples
    names: tuple[str, ...]  # of the columns


def compute_with_keys(keys: Any, *others: Any) -> tuple[Any, ...]:
    """`compute_together`, which here reaches into a mapping of key columns."""
    if not isinstance(keys, Mapping):
        return compute_together(keys, *others)
    computed = compute_together(*keys.values(), *others)
    return dict(zip(keys, computed, strict=False)), *computed[len(keys) :]


def check_groups(groups: Any, name: str, samples: Samples, sample_weight: Any) -> Groups:
    """Of one column, or of a frame or a mapping of columns."""
    kept, rows = samples.kept, len(samples.scores)
    if kept is not None:
        rows = as_array(sample_weight, "sample_weight").size
    if (columns := named_columns(groups)) is None:
        return Groups(*_encode_kept(groups, name, rows, kept), UNNAMED)
    names = tuple(str(own) for own, _ in columns)
    if len(names) != 1 and len(set(names) - {""}) < max(len(names), 1):
        raise ValueError(f"{name} needs columns, each with a name of its own; got {list(names)}.")
    encoded = [_encode_kept(column, f"{name}[{own!r}]", rows, kept) for own, column in columns]
    (first, codes), *others = encoded
    if not others:
        return Groups(first, codes, names)
    fields = [first]
    for distinct, own in others:  # Encoding at each step keeps the codes below 2**32.
        pairs, codes = encode(_pair_codes(codes, len(fields[0]), own, len(distinct)), name)
        earlier, last = np.divmod(pairs, len(distinct))
        fields = [*(field[earlier] for field in fields), distinct[last]]
    keys = np.empty(len(fields[0]), [(x, f.dtype) for x, f in zip(names, fields, strict=True)])
    for title, field in zip(names, fields, strict=True):
        keys[title] = field
    return Groups(keys, codes, names)


def _encode_kept(
    values: Any, name: str, rows: int, kept: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    column = as_array_or_encoded(values, name)
    keys = as_column(column.codes if isinstance(column, DictionaryEncoded) else column, name)
    check_length(keys, name, rows)
    if kept is None:
        return encode(column, name)
    keys = keys[kept]
    own = DictionaryEncoded(column.values, keys) if isinstance(column, DictionaryEncoded) else keys
    try:
        return encode(own, name)
    except BadValueError as error:
        raise error.among(kept) from None


def _pair_codes(first: np.ndarray, firsts: int, second: np.ndarray, seconds: int) -> np.ndarray:
    """One number for each pair of codes, which sorts as the pair does."""
    dtype = np.int32 if firsts * seconds < 2**31 else np.uint64
    pairs: np.ndarray = np.empty(len(first), dtype)
    map_contiguous(
        lambda rows, high, low: np.add(high * dtype(seconds), low, out=pairs[rows]),
        (first, dtype),
        (second, dtype),
    )
    return pairs
