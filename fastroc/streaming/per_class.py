"""The result of a `OneVsRestAccumulator`."""

import math
import reprlib
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, Self, get_args, overload

import numpy as np

from fastroc._engine.merge import BinnedCounts, merge_bins
from fastroc._inputs.errors import check_choice
from fastroc._warnings import warn
from fastroc.ranking.evaluation import Evaluation
from fastroc.ranking.multiclass import average_areas
from fastroc.streaming.scores import AreaName, area_bounds

Average = Literal["macro", "weighted", "micro"]
AVERAGES = (*get_args(Average), None)
_Bounds = tuple[float | np.ndarray, float | np.ndarray]


class OneVsRestEvaluation(Sequence[Evaluation]):
    """The `Evaluation` of each class against the rest, by index, and their averages.

    Made by `OneVsRestAccumulator.compute`. A class whose value is undefined is NaN in an array,
    and is left out of the means, with a warning.

    Parameters
    ----------
    classes : sequence of Evaluation
        The evaluation of each class against the rest.
    max_bins : int or None
        The most bins that `micro` keeps, if any class is not exact.

    Examples
    --------
    >>> from fastroc import OneVsRestAccumulator
    >>> acc = OneVsRestAccumulator()
    >>> acc.update([0, 1], [[0.6, 0.4], [0.6, 0.7]])
    >>> result = acc.compute()
    >>> result[0].roc_auc, result[1].roc_auc, result.roc_auc()
    (0.5, 1.0, 0.75)
    """

    def __init__(self, classes: Sequence[Evaluation], max_bins: int | None) -> None:
        # Stored pickles of 0.1.0 set these two attributes by name.
        self._classes, self._max_bins = tuple(classes), max_bins

    def __reduce__(self) -> tuple[type[Self], tuple[tuple[Evaluation, ...], int | None]]:
        return type(self), (self._classes, self._max_bins)

    def __len__(self) -> int:
        return len(self._classes)

    @overload
    def __getitem__(self, index: int) -> Evaluation: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Evaluation, ...]: ...
    def __getitem__(self, index: int | slice) -> Evaluation | tuple[Evaluation, ...]:
        return self._classes[index]

    @cached_property
    def micro(self) -> Evaluation:
        """The cells of all classes, as one binary problem."""
        seen = [own for own in self._classes if own.positives or own.negatives]
        parts = [BinnedCounts(own.counts, own.bin_maxima) for own in seen or self._classes]
        pooled = merge_bins(parts, None if self.exact else self._max_bins)
        return Evaluation(pooled.counts, pooled.maxima)

    @property
    def exact(self) -> bool:
        """False if any class merged scores into bins. If true, every average is exact too."""
        return all(own.exact for own in self._classes)

    @overload
    def roc_auc(self, average: Average = ...) -> float: ...
    @overload
    def roc_auc(self, average: None) -> np.ndarray: ...
    def roc_auc(self, average: Average | None = "macro") -> float | np.ndarray:
        """The AUC, or the midpoint of its bounds if not `exact`.

        Parameters
        ----------
        average : {"macro", "weighted", "micro"} or None, default "macro"
            The plain mean, the mean weighted by positives, or all cells as one binary problem.
            None gives an array.

        Returns
        -------
        float or ndarray of shape (classes,)
            The average, or each class's value.

        Examples
        --------
        >>> from fastroc import OneVsRestAccumulator
        >>> acc = OneVsRestAccumulator()
        >>> acc.update([0, 1], [[0.6, 0.4], [0.6, 0.7]])
        >>> acc.compute().roc_auc()
        0.75
        """
        low, high = self._bounds("roc_auc", average)
        return (low + high) / 2

    @overload
    def average_precision(self, average: Average = ...) -> float: ...
    @overload
    def average_precision(self, average: None) -> np.ndarray: ...
    def average_precision(self, average: Average | None = "macro") -> float | np.ndarray:
        """The average precision, or the midpoint of its bounds if not `exact`.

        Parameters
        ----------
        average : {"macro", "weighted", "micro"} or None, default "macro"
            The plain mean, the mean weighted by positives, or all cells as one binary problem.
            None gives an array.

        Returns
        -------
        float or ndarray of shape (classes,)
            The average, or each class's value.

        Examples
        --------
        >>> from fastroc import OneVsRestAccumulator
        >>> acc = OneVsRestAccumulator()
        >>> acc.update([0, 1], [[0.6, 0.4], [0.6, 0.7]])
        >>> acc.compute().average_precision(average=None)
        array([0.5, 1. ])
        """
        low, high = self._bounds("average_precision", average)
        return (low + high) / 2

    @overload
    def roc_auc_bounds(self, average: Average = ...) -> tuple[float, float]: ...
    @overload
    def roc_auc_bounds(self, average: None) -> tuple[np.ndarray, np.ndarray]: ...
    def roc_auc_bounds(self, average: Average | None = "macro") -> _Bounds:
        """The least and the greatest AUC that the bins allow.

        Parameters
        ----------
        average : {"macro", "weighted", "micro"} or None, default "macro"
            The plain mean, the mean weighted by positives, or all cells as one binary problem.
            None gives an array.

        Returns
        -------
        low, high : float or ndarray of shape (classes,)
            Equal if `exact`.

        Examples
        --------
        >>> from fastroc import OneVsRestAccumulator
        >>> acc = OneVsRestAccumulator()
        >>> acc.update([0, 1], [[0.6, 0.4], [0.6, 0.7]])
        >>> acc.compute().roc_auc_bounds()
        (0.75, 0.75)
        """
        return self._bounds("roc_auc", average)

    @overload
    def average_precision_bounds(self, average: Average = ...) -> tuple[float, float]: ...
    @overload
    def average_precision_bounds(self, average: None) -> tuple[np.ndarray, np.ndarray]: ...
    def average_precision_bounds(self, average: Average | None = "macro") -> _Bounds:
        """The least and the greatest average precision that the bins allow.

        Parameters
        ----------
        average : {"macro", "weighted", "micro"} or None, default "macro"
            The plain mean, the mean weighted by positives, or all cells as one binary problem.
            None gives an array.

        Returns
        -------
        low, high : float or ndarray of shape (classes,)
            Equal if `exact`.

        Examples
        --------
        >>> from fastroc import OneVsRestAccumulator
        >>> acc = OneVsRestAccumulator()
        >>> acc.update([0, 1], [[0.6, 0.4], [0.6, 0.7]])
        >>> acc.compute().average_precision_bounds()
        (0.75, 0.75)
        """
        return self._bounds("average_precision", average)

    def to_dict(self) -> dict[str, np.ndarray]:
        """A table with a row for each class. If not `exact`, it has the bounds too."""
        table = {"class": np.arange(len(self))}
        for name in get_args(AreaName):
            low, high = map(np.asarray, self._bounds(name, None))
            table[name] = (low + high) / 2
            if not self.exact:
                table |= {f"{name}_low": low, f"{name}_high": high}
        for name in ("positives", "negatives"):
            table[name] = np.array([getattr(own, name) for own in self._classes])
        return table

    def _bounds(self, name: AreaName, average: Average | None) -> _Bounds:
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


def mean_of_defined(
    areas: np.ndarray, positives: np.ndarray, average: str | None
) -> float | np.ndarray:
    """`average_areas` over the classes whose area is not NaN."""
    if average is None:
        return areas
    defined = ~np.isnan(areas)
    return average_areas(areas[defined], positives[defined], average) if defined.any() else math.nan
