"""Dask collections, computed so that row i of each is the same row.

Two runs of a shuffle or a join may order their rows differently. Dask also plans one afresh for
each column that it is asked for, so columns computed apart pair labels with the wrong scores.
"""

import functools
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

_REORDERING_TASK = re.compile("(disk|task|simple|p2p)shuffle|hashjoinp2p|broadcastjoin")


def compute_together(*arguments: Any) -> tuple[Any, ...]:
    """The arguments, with the Dask collections among them computed in one run of their graphs."""
    dask = sys.modules.get("dask")
    if dask is None or not _may_be_lazy(*map(type, arguments)):
        return arguments
    places = [at for at, values in enumerate(arguments) if hasattr(type(values), "__len__")]
    columns = [arguments[at] for at in places]
    if (partitions := joint_partitions(columns)) is None:
        check_one_row_order(columns)
        return dask.compute(*arguments, traverse=False)
    concat = sys.modules["dask.dataframe"].dispatch.concat
    pieces = zip(*dask.compute(*partitions), strict=True)
    computed = {at: concat(list(own), uniform=True) for at, own in zip(places, pieces, strict=True)}
    return tuple(computed.get(at, values) for at, values in enumerate(arguments))


def joint_partitions(columns: Sequence[Any]) -> list[Any] | None:
    """A delayed tuple for each partition, if all are series or frames of equally many."""
    if not all(map(_is_frame, columns)) or len({column.npartitions for column in columns}) != 1:
        return None
    with without_tuning():
        # One expression, so that what the columns share is planned and computed once.
        joint = sys.modules["dask.dataframe"].map_partitions(
            pack, *columns, meta=(None, object), align_dataframes=False, enforce_metadata=False
        )
        plans = joint.optimize(fuse=False).expr.dependencies()
        _check_shared([_reorderings_in_plan(plan) for plan in plans])
        return joint.to_delayed()


def check_one_row_order(columns: Sequence[Any]) -> None:
    """For columns that have no joint plan. Only arrays can then share a shuffle's tasks."""
    found = [_reorderings(column) for column in columns]
    if len(set(map(type, columns))) > 1 or any(map(_is_frame, columns)):
        found.append(frozenset())
    _check_shared(found)


def without_tuning() -> AbstractContextManager[object]:
    """Dask's tuning fuses Parquet partitions, by a factor that differs between sources."""
    return sys.modules["dask"].config.set({"optimization.tune.active": False})


def pack(*parts: Any) -> tuple[Any, ...]:
    return parts


@functools.lru_cache
def _may_be_lazy(*kinds: type) -> bool:
    return any(hasattr(kind, "__dask_graph__") for kind in kinds)


def _is_frame(values: Any) -> bool:
    dd = sys.modules.get("dask.dataframe")
    return dd is not None and isinstance(values, dd.Series | dd.DataFrame)


def _check_shared(reorderings: list[frozenset[str]]) -> None:
    if len(set(reorderings)) > 1:
        raise ValueError(
            "A Dask argument comes from a shuffle or a join that the others do not share, so its "
            "rows may come in another order. Pass columns of one frame as series, without .values, "
            "or run frame = frame.persist() and take every argument from that."
        )


def _reorderings(values: Any) -> frozenset[str]:
    if _is_frame(values):
        return _reorderings_in_plan(values.optimize(fuse=False).expr)
    is_lazy = sys.modules["dask"].is_dask_collection(values)
    return _reordering_tasks(values.__dask_graph__() if is_lazy else ())


def _reorderings_in_plan(plan: Any) -> frozenset[str]:
    keys: list[Any] = []
    seen, waiting = set(), [plan]
    while waiting:
        step = waiting.pop()
        if id(step) not in seen:
            seen.add(id(step))
            inputs = step.dependencies()
            # A source may wrap a finished graph, as that of `from_delayed` does.
            keys += step.__dask_keys__()[:1] if inputs else list(step.__dask_graph__())
            waiting += [own for own in inputs if getattr(own, "ndim", 1)]  # A scalar has no order.
    return _reordering_tasks(keys)


def _reordering_tasks(keys: Iterable[Any]) -> frozenset[str]:
    names = {str(key[0] if isinstance(key, tuple) else key) for key in keys}
    return frozenset(filter(_REORDERING_TASK.search, names))
