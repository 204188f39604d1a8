"""Dask collections as arguments of the functions that work in memory."""

import functools
import sys
from typing import Any


def compute_together(*arguments: Any) -> tuple[Any, ...]:
    """The arguments, with the Dask collections among them computed in one run of their graphs."""
    dask = sys.modules.get("dask")
    if dask is None or not _may_be_lazy(*map(type, arguments)):
        return arguments
    return dask.compute(*arguments, traverse=False)


@functools.lru_cache
def _may_be_lazy(*kinds: type) -> bool:
    return any(hasattr(kind, "__dask_graph__") for kind in kinds)
