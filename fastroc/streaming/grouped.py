"""The stream behind the torchmetrics `GroupedAUROC`: every row, with its group's id."""

import sys
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from fastroc._engine.counts import read_only
from fastroc._inputs.samples import Samples
from fastroc.streaming.base import Stream
from fastroc.streaming.batches import check_batch, check_group_ids
from fastroc.streaming.scores import GrowingArray, ScoreStore

_NEVER = sys.maxsize  # Counts would lose each row's group, so the store keeps its rows.


class _Contents(NamedTuple):
    store: ScoreStore
    groups: GrowingArray  # What lies past the store's rows is not read.

    def group_ids(self) -> np.ndarray:
        return self.groups.first(self.store.rows)


class GroupedRows(Stream[_Contents]):
    _SETTINGS = ()

    def __init__(self) -> None:
        self.reset()

    def update(
        self,
        y_true: Any,
        y_score: Any,
        groups: Any,
        sample_weight: Any = None,
        ignore_index: int | None = None,
    ) -> None:
        self._submit(y_true, y_score, groups, sample_weight, ignore_index)

    def compute(self) -> tuple[Samples, np.ndarray]:
        """Read-only views of all rows and of their groups."""
        self._settle()
        rows = self._contents.store.recent()
        views = Samples._make(read_only(x) if isinstance(x, np.ndarray) else x for x in rows)
        return views, read_only(self._contents.group_ids())

    def _empty(self) -> _Contents:
        return _Contents(ScoreStore(None, next_review=_NEVER), GrowingArray(np.empty(0, np.int64)))

    def _with_batch(
        self,
        contents: _Contents,
        y_true: Any,
        y_score: Any,
        groups: Any,
        sample_weight: Any,
        ignore_index: int | None,
    ) -> _Contents:
        # A row of one positive and one negative is a query with two candidates.
        samples = check_batch(
            y_true, y_score, sample_weight, None, ignore_index, allow_one_hot=True
        )
        if len(samples.scores) == 0:
            return contents
        ids, store = check_group_ids(groups, y_true), contents.store
        contents.groups.write(store.rows, ids if samples.kept is None else ids[samples.kept])
        return _Contents(store.with_rows(samples), contents.groups)

    def _joined(self, other: Self) -> _Contents:
        store, groups = self._contents.store, self._contents.groups
        groups.write(store.rows, other._contents.group_ids())
        return _Contents(store.with_store(other._contents.store), groups)

    def _stores(self) -> list[ScoreStore]:
        return [self._contents.store]

    def _state(self) -> dict[str, Any]:
        return {"groups": self._contents.group_ids().copy()} | self._contents.store.state()

    def _from_state(self, state: dict[str, Any]) -> _Contents:
        store = replace(ScoreStore.from_state(None, state), next_review=_NEVER)
        return _Contents(store, GrowingArray(state["groups"]))
