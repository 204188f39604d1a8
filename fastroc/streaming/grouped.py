"""The stream behind the torchmetrics `GroupedAUROC`: every row, with its group's id."""

from typing import Any, Self

import numpy as np

from fastroc._inputs.batches import check_batch, check_group_ids
from fastroc._inputs.samples import Samples
from fastroc.streaming.base import Stream
from fastroc.streaming.tally import Column, Tally


class _UncountedRows(Tally):
    def _review(self) -> None:
        """Counts would lose each row's group."""


class GroupedRows(Stream):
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
        """Views of all rows and of their groups."""
        self._settle()
        return self._tally.recent(), self._groups.first(self._tally.rows)

    def _add(
        self, y_true: Any, y_score: Any, groups: Any, sample_weight: Any, ignore_index: int | None
    ) -> None:
        samples = check_batch(y_true, y_score, sample_weight, None, ignore_index)
        if len(samples.scores):
            ids = check_group_ids(groups, y_true)
            self._groups.write(self._tally.rows, ids if samples.kept is None else ids[samples.kept])
            self._tally.add(samples)  # If it refuses, the ids lie past the rows and are not read.

    def _clear(self) -> None:
        self._tally, self._groups = _UncountedRows(None), Column(np.empty(0, np.int64))

    def _columns(self) -> list[Tally]:
        return [self._tally]

    def _absorb(self, other: Self) -> None:
        self._groups.write(self._tally.rows, other._groups.first(other._tally.rows))
        self._tally.merge(other._tally)

    def _state(self) -> dict[str, Any]:
        return {"groups": self._groups.first(self._tally.rows).copy()} | self._tally.state()

    def _load(self, state: dict[str, Any]) -> None:
        self._groups = Column(state["groups"])
        self._tally.load(state)
