"""The result of a `OneVsRestAccumulator`."""

import math
import reprlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from fastroc._engine.bins import Bins, merge_bins
from fastroc._inputs.options import check_choice
from fastroc._warnings import warn
from fastroc.metrics.multiclass import average_areas
from fastroc.results.evaluation import Evaluation

AVERAGES = ("macro", "weighted", "micro", None)


class OneVsRestEvaluation(Sequence[Evaluation]):
    """The `Evaluation` of each class against the rest, by index, and their averages.

    `average` is "macro", "weighted" (by each class's positives), "micro" (all classes as one
    binary problem) or None (an array). A class whose value is undefined is NaN in the array,
    and is left out of the means, with a warning.
    """

    def __init__(self, bins: Sequence[Bins], max_bins: int | None) -> None:
        self._bins, self._max_bins = bins, max_bins
        self._classes = tuple(Evaluation(*own) for own in bins)

    def __len__(self) -> int:
        return len(self._classes)

    def __getitem__(self, index: Any) -> Any:
        return self._classes[index]

    @cached_property
    def micro(self) -> Evaluation:
        """The cells of all classes, as one binary problem."""
        return Evaluation(*merge_bins(self._bins, self._max_bins))

    @property
    def exact(self) -> bool:
        """False if any class merged scores into bins. `micro` has its own `exact`."""
        return all(own.exact for own in self._classes)

    def roc_auc(self, average: str | None = "macro") -> Any:
        """The AUC, or the midpoint of its bounds if not `exact`."""
        return sum(self.roc_auc_bounds(average)) / 2

    def average_precision(self, average: str | None = "macro") -> Any:
        """The average precision, or the midpoint of its bounds if not `exact`."""
        return sum(self.average_precision_bounds(average)) / 2

    def roc_auc_bounds(self, average: str | None = "macro") -> tuple[Any, Any]:
        """`(low, high)`, which are equal if `exact`."""
        return self._bounds("roc_auc_bounds", average)

    def average_precision_bounds(self, average: str | None = "macro") -> tuple[Any, Any]:
        """`(low, high)`, which are equal if `exact`."""
        return self._bounds("average_precision_bounds", average)

    def to_dict(self) -> dict[str, np.ndarray]:
        """A table with a row for each class. If not `exact`, it has the bounds too."""
        table = {"class": np.arange(len(self))}
        for name in ("roc_auc", "average_precision"):
            low, high = self._bounds(f"{name}_bounds", None)
            table[name] = (low + high) / 2
            if not self.exact:
                table |= {f"{name}_low": low, f"{name}_high": high}
        for name in ("positives", "negatives"):
            table[name] = np.array([getattr(own, name) for own in self._classes])
        return table

    def _bounds(self, name: str, average: str | None) -> tuple[Any, Any]:
        check_choice("average", average, AVERAGES)
        if average == "micro":
            return getattr(self.micro, name)
        # The private twin of the property does not warn: one warning names all such classes.
        areas = np.array([getattr(own, f"_{name}") for own in self._classes])
        positives = np.array([own.positives for own in self._classes])
        warn_of_undefined(areas[:, 0])
        low, high = (mean_of_defined(side, positives, average) for side in areas.T)
        return low, high

    def __repr__(self) -> str:
        lines = [f"  {index}: {own!r}" for index, own in enumerate(self._classes[:10])]
        note = "" if self.exact else ", approximate"
        heading = f"OneVsRestEvaluation({len(self)} classes{note})"
        return "\n".join([heading, *lines, *["  ..."] * (len(self) > 10)])


def warn_of_undefined(areas: np.ndarray) -> None:
    if undefined := np.flatnonzero(np.isnan(areas)).tolist():
        warn(
            f"The metric is undefined for the classes {reprlib.repr(undefined)}, which lack "
            "positive or negative rows. Means leave them out."
        )


def mean_of_defined(areas: np.ndarray, positives: np.ndarray, average: str | None) -> Any:
    if average is None:
        return areas
    defined = ~np.isnan(areas)
    return average_areas(areas[defined], positives[defined], average) if defined.any() else math.nan
