"""The part of an `Evaluation` that sums its curves up in single numbers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, overload

import numpy as np

from fastroc._engine.counts import Counts, average_precision_of, read_only, roc_auc_of
from fastroc._inputs.direction import oriented
from fastroc._inputs.errors import NoAnswerError
from fastroc._types import ArrayLike, Direction, FloatArray, Number
from fastroc._warnings import warn
from fastroc.ranking import bounds, partial, points, probabilities
from fastroc.ranking.interval import Interval, auc_interval, auc_variance
from fastroc.ranking.probabilities import Calibration, Strategy
from fastroc.ranking.questions import check_budgets, is_single

MORE_BINS = "Raise max_bins, or leave it out."
SUMMARY_COLUMNS = (
    *("positives", "negatives", "roc_auc", "gini", "average_precision", "ks"),
    *("log_loss", "brier_score", "normalized_entropy"),
)


@dataclass(frozen=True, repr=False, eq=False)
class CurveSummary:
    """Threshold counts with their areas and statistics. `Evaluation` adds curves and points."""

    counts: Counts
    bin_maxima: np.ndarray | None = None
    direction: Direction = "higher"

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
        """The distinct scores, from the most positive: highest first, unless under "lower"."""
        return self._user_counts.thresholds

    @cached_property
    def exact(self) -> bool:
        """False if distinct scores were merged into bins."""
        return self.bin_maxima is None or not self._mixed_bins.any()

    @property
    def roc_auc(self) -> float:
        """The area under the ROC curve, or the midpoint of its bounds if not `exact`."""
        return sum(self.roc_auc_bounds) / 2

    @property
    def gini(self) -> float:
        """The Gini coefficient, or accuracy ratio: `2 * roc_auc - 1`."""
        return 2 * self.roc_auc - 1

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

    @property
    def log_loss(self) -> float:
        """The mean cross-entropy in nats, of scores in [0, 1] clipped as scikit-learn's are."""
        return self._checked_losses("log loss")[0]

    @property
    def brier_score(self) -> float:
        """The mean squared gap between labels and scores in [0, 1]."""
        return self._checked_losses("Brier score")[1]

    @property
    def normalized_entropy(self) -> float:
        """The log loss, over that of always predicting the share of positives."""
        loss = self._checked_losses("normalized entropy", needs_both_classes=True)[0]
        return loss / probabilities.base_entropy(self.counts)

    def calibration(self, bins: int = 10, strategy: Strategy = "quantile") -> Calibration:
        """The mean score and the rate of positives in bins of scores, lowest first.

        Parameters
        ----------
        bins : int
            The most bins to make. A tie is never split, and empty bins are left out.
        strategy : {"quantile", "uniform"}
            Bins with equal shares of the rows, for any scores; or of equal width in [0, 1].

        Returns
        -------
        Calibration
            The table, with its `expected_error`.

        Examples
        --------
        >>> from fastroc import evaluate
        >>> table = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8]).calibration(bins=2)
        >>> table.mean_score, table.positive_rate
        (array([0.25, 0.7 ]), array([0.5, 0.5]))
        """
        probabilities.check_bins(bins, strategy)
        if strategy == "uniform":
            self._check_probabilities('strategy="uniform"')
            cuts = probabilities.uniform_cuts(self.counts, bins, self.direction)
        else:
            cuts = probabilities.quantile_cuts(self.counts, bins)
        self._warn_of_bins("calibration")
        scores = self._mean_scores, self._far_ends
        return probabilities.calibration(
            self._user_counts, *scores, cuts, self.direction, self._has_probabilities
        )

    def to_dict(self) -> dict[str, np.ndarray]:
        """One row of summary numbers for a `DataFrame`. Losses of scores outside [0, 1] are NaN."""
        self._warn_of_bins("summary")
        self._is_defined("AUC")
        return summary_columns([self])

    @overload
    def tpr_at(self, fpr: Number, *, interpolate: bool = ...) -> float: ...
    @overload
    def tpr_at(self, fpr: ArrayLike, *, interpolate: bool = ...) -> FloatArray: ...
    def tpr_at(self, fpr: Number | ArrayLike, *, interpolate: bool = False) -> float | FloatArray:
        """The highest true positive rate of any threshold whose false positive rate is <= `fpr`.

        Parameters
        ----------
        fpr : float or array-like
            The highest rate to allow. It allows for rounding, so `1 - 0.9` serves as 0.1.
        interpolate : bool
            Read the line between ROC points instead.

        Returns
        -------
        float or ndarray
            An array if `fpr` has several values.

        Examples
        --------
        >>> from fastroc import evaluate
        >>> ev = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
        >>> ev.tpr_at(0.1)
        0.5
        """
        budgets, slack = check_budgets(fpr, "fpr")
        if self._can_read("true positive rate at a given fpr"):
            rates = points.tpr_at(self.counts, budgets, slack, interpolate)
        else:
            rates = np.full(len(budgets), np.nan)
        return rates.item() if is_single(fpr) else rates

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
            raise NoAnswerError(f"DeLong's method needs exact ranks, and bins merged. {MORE_BINS}")
        auc = self._roc_auc_bounds[0]
        return auc_interval(auc, auc_variance(self.counts, auc), level, method)

    @cached_property
    def _user_counts(self) -> Counts:
        """With thresholds in the user's units, which may rise: to copy from, not to search."""
        if self.direction == "higher":
            return self.counts
        return self.counts._replace(thresholds=read_only(oriented(self.counts.thresholds, "lower")))

    @property
    def _far_ends(self) -> np.ndarray:
        """The most positive score that each threshold stands for."""
        maxima = self.bin_maxima
        return self.thresholds if maxima is None else oriented(maxima, self.direction)

    @property
    def _mean_scores(self) -> np.ndarray:
        """The thresholds, or the middles of merged bins."""
        return self.thresholds if self.exact else self.thresholds / 2 + self._far_ends / 2

    @property
    def _score_range(self) -> list[float]:
        return sorted((self._far_ends.item(0), self.thresholds.item(-1)))

    @property
    def _has_probabilities(self) -> bool:
        lowest, highest = self._score_range
        return lowest >= 0 and highest <= 1

    @cached_property
    def _losses(self) -> tuple[float, float]:
        if not self._has_probabilities:
            return math.nan, math.nan
        return probabilities.mean_losses(self.counts, self._mean_scores, self.direction)

    def _checked_losses(self, name: str, needs_both_classes: bool = False) -> tuple[float, float]:
        self._check_probabilities(f"The {name}")
        self._warn_of_bins(name)
        if needs_both_classes or not (self.positives or self.negatives):
            self._is_defined(name)
        return self._losses

    def _check_probabilities(self, subject: str) -> None:
        if not self._has_probabilities:
            lowest, highest = self._score_range
            raise NoAnswerError(
                f"{subject} needs probabilities in [0, 1], but the scores run from {lowest} to "
                f"{highest}. If they are logits, apply the sigmoid first."
            )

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
        self._warn_of_bins(name)
        return self._is_defined(name)

    def _warn_of_bins(self, name: str) -> None:
        if not self.exact:
            message = f"Scores were merged into bins, so the {name} is approximate. {MORE_BINS}"
            warn(message, UserWarning)

    def _summary_row(self) -> tuple[float, ...]:
        """The values of `SUMMARY_COLUMNS`."""
        counts, (log_loss, brier_score) = self.counts, self._losses
        positives, negatives = counts.positives, counts.negatives
        auc, precision = sum(self._roc_auc_bounds) / 2, sum(self._average_precision_bounds) / 2
        ks = points.largest_gap(counts) if positives and negatives else math.nan
        entropy = log_loss / probabilities.base_entropy(counts)
        return positives, negatives, auc, 2 * auc - 1, precision, ks, log_loss, brier_score, entropy


def summary_columns(evaluations: Iterable[CurveSummary]) -> dict[str, np.ndarray]:
    """A row for each. What is undefined is NaN, and any warning is left to the caller."""
    rows = [evaluation._summary_row() for evaluation in evaluations]
    return {name: np.array([row[at] for row in rows]) for at, name in enumerate(SUMMARY_COLUMNS)}
