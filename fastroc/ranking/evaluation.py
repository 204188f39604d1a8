"""Sort once, then ask anything about one model's scores."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fastroc._engine import binary, device
from fastroc._engine.counts import Counts, average_precision_of, read_only, roc_auc_of
from fastroc._inputs.errors import refuse_first
from fastroc._inputs.samples import check_samples
from fastroc._inputs.tracing import untraced
from fastroc._warnings import warn
from fastroc.ranking import bounds, curve_points, partial, points
from fastroc.ranking.confusion import Confusion
from fastroc.ranking.interval import Interval, auc_interval, auc_variance
from fastroc.ranking.questions import check_budgets, check_thresholds, is_single
from fastroc.ranking.tables import format_value

_MORE_BINS = "Raise max_bins, or leave it out."


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """Areas, curves and operating points of one model. Made by `evaluate` or an `Accumulator`.

    It is immutable, with read-only arrays, and can be pickled. A value that needs an absent class
    is NaN, with an `UndefinedMetricWarning`.

    If an accumulator merged scores into bins, `exact` is false. The thresholds are then the bins'
    lowest scores, and `bin_maxima` has their highest. Counts at those thresholds are still exact,
    but curves, and what is read from them, know nothing of the points in between.
    """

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

    def partial_auc(self, fpr: Any = None, tpr: Any = None, *, standardized: bool = False) -> float:
        """The area of recall over `fpr=(low, high)`, or of specificity over `tpr=(low, high)`.

        `standardized` rescales it, after McClish, so that chance is 0.5 and perfection is 1.
        """
        area = partial.partial_auc(self.counts, fpr, tpr, standardized)
        if self._can_read("partial AUC") and math.isnan(area):
            warn("The curve is so far below chance that its standardized area is undefined.")
        return area

    def roc_auc_interval(self, level: float = 0.95, *, method: str = "delong") -> Interval:
        """DeLong's confidence interval of an unweighted AUC, cut to [0, 1].

        `method="logit"` builds it on the logit scale, which covers better on small samples.
        """
        if not self.exact:
            raise ValueError(f"DeLong's method needs exact ranks, and bins merged. {_MORE_BINS}")
        auc = self._roc_auc_bounds[0]
        return auc_interval(auc, auc_variance(self.counts, auc), level, method)

    def roc_curve(self, *, drop_intermediate: bool = True) -> curve_points.RocCurve:
        """`(fpr, tpr, thresholds)`, as `fastroc.roc_curve` gives them."""
        self._is_defined("ROC curve")
        stretches = self.counts.in_chunks()
        return curve_points.roc_curve(stretches, drop_intermediate, self._type_with_infinity())

    def precision_recall_curve(
        self, *, drop_intermediate: bool = False
    ) -> curve_points.PrecisionRecallCurve:
        """`(precision, recall, thresholds)`, as `fastroc.precision_recall_curve` gives them."""
        self._is_defined("recall", needs_negatives=False)
        return curve_points.precision_recall_curve(self.counts.in_chunks(), drop_intermediate)

    def det_curve(self, *, drop_intermediate: bool = False) -> curve_points.DetCurve:
        """`(fpr, fnr, thresholds)`, as `fastroc.det_curve` gives them."""
        self._is_defined("DET curve")
        return curve_points.det_curve(self.counts, drop_intermediate, self._type_with_infinity())

    def at(self, threshold: Any) -> Confusion:
        """The outcome of `score >= threshold`: numbers for one threshold, arrays for several.

        Python numbers are first rounded to the scores' float type, as `>=` on an array does.
        NumPy values are compared exactly.
        """
        counts = self.counts
        if threshold is self.thresholds:
            return points.confusion_everywhere(counts)
        shown, compared = check_thresholds(threshold, counts.thresholds.dtype, counts.bfloat16)
        taken = points.scores_reaching(counts.thresholds, compared)
        if self.bin_maxima is not None:
            inside = points.scores_reaching(self.bin_maxima, compared) != taken
            if inside.any():
                remedy = (
                    f"Its counts are unknown: use one of this result's thresholds. {_MORE_BINS}"
                )
                refuse_first("threshold", shown, inside, "a value inside a bin ({})", remedy)
        tp, fp = points.total_of_first(counts.tps, taken), points.total_of_first(counts.fps, taken)
        if is_single(threshold):
            return points.confusion_of(counts, shown.item(), tp.item(), fp.item())
        return points.confusion_of(counts, shown, tp, fp)

    def best(
        self,
        metric: str | Callable[[Confusion], Any],
        *,
        at_least: Mapping[str, float] | None = None,
        at_most: Mapping[str, float] | None = None,
    ) -> Confusion:
        """The observed score that is the best threshold. The highest one wins a tie.

        `metric` names a rate or count of `Confusion`: errors ("fpr", "fnr", "fp", "fn") are
        minimised and the rest maximised. Or it is a function to maximise, called once with a
        `Confusion` of arrays. `at_least` and `at_most` set limits, such as `{"fpr": 0.01}`.
        Raises `ValueError` if no observed score keeps them. A limit on a rate allows for rounding.

        The result has no `interval`, as its threshold was chosen to suit these rows.
        """
        return points.best_point(self.counts, metric, at_least, at_most)

    def tpr_at(self, fpr: Any, *, interpolate: bool = False) -> Any:
        """The highest true positive rate of any threshold whose false positive rate is <= `fpr`.

        `interpolate=True` reads the line between ROC points instead. A list gives an array.
        `fpr` allows for rounding, so `1 - 0.9` serves as 0.1.
        """
        budgets, slack = check_budgets(fpr, "fpr")
        if self._can_read("true positive rate at a given fpr"):
            rates = points.tpr_at(self.counts, budgets, slack, interpolate)
        else:
            rates = np.full(len(budgets), np.nan)
        return rates.item() if is_single(fpr) else rates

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
        """Warns if not."""
        if self.positives and (self.negatives or not needs_negatives):
            return True
        absent = "negative" if self.positives else "positive"
        warn(f"Only one class is present: with no {absent} row, the {name} is undefined.")
        return False

    def _can_read(self, name: str) -> bool:
        """`_is_defined`, for a bare number that has no bounds to show that bins merged."""
        if not self.exact:
            warn(
                f"Scores were merged into bins, so the {name} is approximate. {_MORE_BINS}",
                UserWarning,
            )
        return self._is_defined(name)

    def _type_with_infinity(self) -> type:
        """Float64, unless it would round integer scores."""
        scores = self.counts.thresholds
        large = scores.dtype.kind in "iu" and max(scores.item(0), -scores.item(-1)) > 2**53
        return object if large else np.float64

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.counts, self.bin_maxima)

    def __repr__(self) -> str:
        parts = [
            f"roc_auc={self._format_area(*self._roc_auc_bounds)}",
            f"average_precision={self._format_area(*self._average_precision_bounds)}",
            f"positives={format_value('positives', self.positives)}",
            f"negatives={format_value('negatives', self.negatives)}",
        ]
        if not self.exact:
            parts.append(f"approximate: {len(self.thresholds)} bins")
        return f"Evaluation({', '.join(parts)})"

    def _format_area(self, low: float, high: float) -> str:
        middle = format_value("area", (low + high) / 2)
        if self.exact or math.isnan(low):
            return middle
        # Rounded outwards, so that the printed bounds are certain too.
        return f"{middle} ({math.floor(low * 1e6) / 1e6:g} to {math.ceil(high * 1e6) / 1e6:g})"


@untraced
def evaluate(
    y_true: Any, y_score: Any, sample_weight: Any = None, pos_label: Any = None
) -> Evaluation:
    """Sort the scores once, for any number of questions about areas, curves and thresholds.

    `y_true`, `y_score` and `sample_weight` have one shape: (n,), or any other such as (N, H, W)
    masks. Labels are bool, {0, 1} or {-1, 1}, or two values of which `pos_label` names one.
    A higher score means positive.

    >>> ev = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
    >>> ev.roc_auc, ev.at(0.5).recall, ev.best("f1").threshold
    (0.75, 0.5, 0.4)
    """
    given = y_true, y_score, sample_weight, pos_label
    counts = device.attempt(device.threshold_counts, *given, flatten=True)
    if counts is None:
        counts = binary.threshold_counts(check_samples(*given, flatten=True, sort_next=True))
    return Evaluation(counts)
