"""The result of a `OneVsRestAccumulator`."""

import math
import reprlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, get_args

import numpy as np

from fastroc._engine.merge import BinnedCounts, merge_bins
from fastroc._inputs.errors import check_choice
from fastroc._warnings import warn
from fastroc.ranking.evaluation import Evaluation
from fastroc.ranking.multiclass import average_areas
from fastroc.streaming.scores import Area, area_bounds

AVERAGES = ("macro", "weighted", "micro", None)


class OneVsRestEvaluation(Sequence[Evaluation]):
    """The `Evaluation` of each class against the rest, by index, and their averages.

    `average` is "macro", "weighted" (by each class's positives), "micro" (all classes as one
    binary problem) or None (an array). A class whose value is undefined is NaN in the array,
    and is left out of the means, with a warning.
    """

    def __init__(self, bins: Sequence[BinnedCounts], max_bins: int | None) -> None:
        self._bins, self._max_bins = bins, max_bins
        self._classes = tuple(Evaluation(*own) for own in bins)

    def __len__(self) -> int:
        return len(self._classes)

    def __getitem__(self, index: Any) -> Any:
        return self._classes[index]

    @cached_property
    def micro(self) -> Evaluation:
        """The cells of all classes, as one binary problem."""
        seen = [own for own in self._bins if own.counts.positives or own.counts.negatives]
        return Evaluation(*merge_bins(seen or self._bins, None if self.exact else self._max_bins))

    @property
    def exact(self) -> bool:
        """False if any class merged scores into bins. If true, every average is exact too."""
        return all(own.exact for own in self._classes)

    def roc_auc(self, average: str | None = "macro") -> Any:
        """The AUC, or the midpoint of its bounds if not `exact`."""
        return sum(self.roc_auc_bounds(average)) / 2

    def average_precision(self, average: str | None = "macro") -> Any:
        """The average precision, or the midpoint of its bounds if not `exact`."""
        return sum(self.average_precision_bounds(average)) / 2

    def roc_auc_bounds(self, average: str | None = "macro") -> tuple[Any, Any]:
        """`(low, high)`, which are equal if `exact`."""
        return self._bounds("roc_auc", average)

    def average_precision_bounds(self, average: str | None = "macro") -> tuple[Any, Any]:
        """`(low, high)`, which are equal if `exact`."""
        return self._bounds("average_precision", average)

    def to_dict(self) -> dict[str, np.ndarray]:
        """A table with a row for each class. If not `exact`, it has the bounds too."""
        table = {"class": np.arange(len(self))}
        for name in get_args(Area):
            low, high = self._bounds(name, None)
            table[name] = (low + high) / 2
            if not self.exact:
                table |= {f"{name}_low": low, f"{name}_high": high}
        for name in ("positives", "negatives"):
            table[name] = np.array([getattr(own, name) for own in self._classes])
        return table

    def _bounds(self, name: Area, average: str | None) -> tuple[Any, Any]:
        check_choice("average", average, AVERAGES)
        if average == "micro":
            return getattr(self.micro, f"{name}_bounds")
        areas = np.array([area_bounds(own, name) for own in self._classes])
        positives = np.array([own.positives for own in self._classes])
        if undefined := np.flatnonzero(np.isnan(areas[:, 0])).tolist():
            warn(
                f"The metric is undefined for the classes {reprlib.repr(undefined)}, which lack "
                "positive or negative rows. Means leave them out."
            )
        low, high = (mean_of_defined(side, positives, average) for side in areas.T)
        return low, high

    def __repr__(self) -> str:
        lines = [f"  {index}: {own!r}" for index, own in enumerate(self._classes[:10])]
        note = "" if self.exact else ", approximate"
        heading = f"OneVsRestEvaluation({len(self)} classes{note})"
        return "\n".join([heading, *lines, *["  ..."] * (len(self) > 10)])


def mean_of_defined(areas: np.ndarray, positives: np.ndarray, average: str | None) -> Any:
    if average is None:
        return areas
    defined = ~np.isnan(areas)
    return average_areas(areas[defined], positives[defined], average) if defined.any() else math.nan
