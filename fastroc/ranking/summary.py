"""The part of an `Evaluation` that sums its curves up in single numbers."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from fastroc._engine.counts import Counts, average_precision_of, read_only, roc_auc_of
from fastroc._types import ArrayLike
from fastroc._warnings import warn
from fastroc.ranking import bounds, partial, points
from fastroc.ranking.interval import Interval, auc_interval, auc_variance

MORE_BINS = "Raise max_bins, or leave it out."


@dataclass(frozen=True, repr=False, eq=False)
class CurveSummary:
    """Threshold counts with their areas and statistics. `Evaluation` adds curves and points."""

    counts: Counts
    bin_maxima: np.ndarray | None = None

    def __post_init__(self) -> None:
        # The accumulator that made this result, and its other results, may hold the same arrays.
        object.__setattr__(self, "counts", self.counts.read_only())
        if self.bin_maxima is not None:
            object.__setattr__(self, "bin_maxima", read_only(self.bin_maxima))

    @property
    def positives(self) -> float:
        """The number of positive rows, or their weight."""
        return self.counts.positives

    @property
    def negatives(self) -> float:
        """The number of negative rows, or their weight."""
        return self.counts.negatives

    @property
    def thresholds(self) -> np.ndarray:
        """The distinct scores, highest first."""
        return self.counts.thresholds

    @cached_property
    def exact(self) -> bool:
        """False if distinct scores were merged into bins."""
        return self.bin_maxima is None or not self._mixed_bins.any()

    @property
    def roc_auc(self) -> float:
        """The area under the ROC curve, or the midpoint of its bounds if not `exact`."""
        return sum(self.roc_auc_bounds) / 2

    @property
    def average_precision(self) -> float:
        """The step sum under the precision-recall curve, or the midpoint of its bounds."""
        return sum(self.average_precision_bounds) / 2

    @property
    def roc_auc_bounds(self) -> tuple[float, float]:
        """`(low, high)`, certain to hold the AUC of these rows. They are equal if `exact`."""
        self._is_defined("AUC")
        return self._roc_auc_bounds

    @property
    def average_precision_bounds(self) -> tuple[float, float]:
        """`(low, high)`, certain to hold the average precision. They are equal if `exact`."""
        self._is_defined("average precision", needs_negatives=False)
        return self._average_precision_bounds

    @property
    def ks(self) -> float:
        """The Kolmogorov-Smirnov statistic: the largest value of `abs(tpr - fpr)`."""
        return points.largest_gap(self.counts) if self._can_read("KS statistic") else math.nan

    @property
    def equal_error_rate(self) -> float:
        """The rate at which `fpr` equals `fnr`, on the line through the ROC points."""
        defined = self._can_read("equal error rate")
        return points.equal_error_rate(self.counts) if defined else math.nan

    def partial_auc(
        self,
        fpr: ArrayLike | None = None,
        tpr: ArrayLike | None = None,
        *,
        standardized: bool = False,
    ) -> float:
        """The area under part of the ROC curve. Give either `fpr` or `tpr`.

        Parameters
        ----------
        fpr : (low, high), optional
            Take the area of recall over this range of false positive rates.
        tpr : (low, high), optional
            Take the area of specificity over this range of true positive rates.
        standardized : bool
            Rescale, after McClish, so that chance is 0.5 and perfection is 1.

        Returns
        -------
        float
            The area. A standardized one that would be below 0 is NaN, with a warning.

        Examples
        --------
        >>> from fastroc import evaluate
        >>> ev = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
        >>> ev.partial_auc(fpr=(0, 0.5))
        0.25
        """
        area = partial.partial_auc(self.counts, fpr, tpr, standardized)
        if self._can_read("partial AUC") and math.isnan(area):
            warn("The curve is so far below chance that its standardized area is undefined.")
        return area

    def roc_auc_interval(
        self, level: float = 0.95, *, method: Literal["delong", "logit"] = "delong"
    ) -> Interval[float]:
        """DeLong's confidence interval of an unweighted AUC, cut to [0, 1].

        Parameters
        ----------
        level : float
            The confidence level, between 0 and 1.
        method : {"delong", "logit"}
            "logit" builds the interval on the logit scale, which covers better on small samples.

        Returns
        -------
        Interval
            The AUC, the ends of its interval and its standard error.

        Examples
        --------
        >>> from fastroc import evaluate
        >>> ev = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
        >>> round(ev.roc_auc_interval().low, 3)
        0.057
        """
        if not self.exact:
            raise ValueError(f"DeLong's method needs exact ranks, and bins merged. {MORE_BINS}")
        auc = self._roc_auc_bounds[0]
        return auc_interval(auc, auc_variance(self.counts, auc), level, method)

    @cached_property
    def _mixed_bins(self) -> np.ndarray:
        return self.counts.thresholds != self.bin_maxima

    @cached_property
    def _roc_auc_bounds(self) -> tuple[float, float]:
        if self.exact:
            return (area := roc_auc_of(self.counts)), area
        return bounds.roc_auc_bounds(self.counts, self._mixed_bins)

    @cached_property
    def _average_precision_bounds(self) -> tuple[float, float]:
        if self.exact:
            return (area := average_precision_of(self.counts)), area
        return bounds.average_precision_bounds(self.counts, self._mixed_bins)

    def _is_defined(self, name: str, needs_negatives: bool = True) -> bool:
        """Whether the classes that `name` needs are present. Warns if not."""
        if self.positives and (self.negatives or not needs_negatives):
            return True
        absent = "negative" if self.positives else "positive"
        warn(f"Only one class is present: with no {absent} row, the {name} is undefined.")
        return False

    def _can_read(self, name: str) -> bool:
        """As `_is_defined`, and warns of merged bins too: for values that come without bounds."""
        if not self.exact:
            warn(
                f"Scores were merged into bins, so the {name} is approximate. {MORE_BINS}",
                UserWarning,
            )
        return self._is_defined(name)
