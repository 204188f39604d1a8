"""Dask arrays and series as one list of lazy partitions, with their rows paired by position."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from fastroc._inputs.arrays import as_array, check_length
from fastroc._inputs.lazy import check_one_row_order, joint_partitions, pack, without_tuning
from fastroc._warnings import needs_extra

with needs_extra("dask"):
    import dask
    import dask.array as da
    import dask.dataframe as dd

_NAMES = ("y_true", "y_score", "sample_weight")


def paired_partitions(y_true: Any, y_score: Any, sample_weight: Any) -> list[Any]:
    """For each partition, a delayed `(labels, scores)` or `(labels, scores, weights)`."""
    given = [y_true, y_score] if sample_weight is None else [y_true, y_score, sample_weight]
    columns = [_as_collection(column, name) for column, name in zip(given, _NAMES, strict=False)]
    if (joint := joint_partitions(columns)) is not None:
        return joint
    with without_tuning():
        check_one_row_order(columns)
        blocks = [_blocks(column) for column in columns]
    if not _cut_alike(columns):
        blocks = _cut_at_every_edge(blocks, dask.compute(*map(_lengths, columns, blocks)))
    return [dask.delayed(pack)(*parts) for parts in zip(*blocks, strict=True)]


def _as_collection(column: Any, name: str) -> Any:
    if isinstance(column, dd.Series | dd.DataFrame):
        return column
    if not isinstance(column, da.Array) or column.ndim == 0:
        column = da.from_array(as_array(column, name), chunks=-1, name=False)
    return column.rechunk(dict.fromkeys(range(1, column.ndim), -1))


def _cut_alike(columns: list[Any]) -> bool:
    """Where no lengths are known, equally many partitions are taken to match, and checked later."""
    cuts = {_known_lengths(column) or column.npartitions for column in columns}
    return len(cuts) == 1


def _known_lengths(column: Any) -> tuple[int, ...] | None:
    return (
        column.chunks[0] if isinstance(column, da.Array) and not math.isnan(column.size) else None
    )


def _lengths(column: Any, blocks: list[Any]) -> Any:
    return _known_lengths(column) or [dask.delayed(len)(block) for block in blocks]


def _blocks(column: Any) -> list[Any]:
    if isinstance(column, da.Array):
        # Optimised apart, arrays would each redo the tasks they share.
        return list(column.to_delayed(optimize_graph=False).flat)
    return column.to_delayed()


def _cut_at_every_edge(blocks: list[list[Any]], lengths: tuple[Any, ...]) -> list[list[Any]]:
    """Only slices are taken. Joining blocks could round scores whose dtypes differ."""
    starts = [np.cumsum([0, *column]) for column in lengths]
    for name, column in zip(_NAMES, starts, strict=False):
        check_length(range(column[-1]), name, starts[0][-1])
    edges = list(pairwise(np.unique(np.concatenate(starts)))) or [(0, 0)]

    def cut(column: list[Any], starts: np.ndarray, low: int, high: int) -> Any:
        block = np.searchsorted(starts[:-1], low, "right") - 1
        return dask.delayed(_rows)(column[block], low - starts[block], high - starts[block])

    return [[cut(*pair, *edge) for edge in edges] for pair in zip(blocks, starts, strict=True)]


def _rows(block: Any, start: int, stop: int) -> Any:
    return getattr(block, "iloc", block)[start:stop]
