"""The four counts at a threshold, and the rates that follow from them."""

from dataclasses import dataclass
from typing import Any, Literal, NoReturn

import numpy as np

from fastroc.labels import rates
from fastroc.labels.rates import check_beta
from fastroc.ranking.interval import Interval, check_unweighted, ratio_interval, wilson_interval
from fastroc.ranking.tables import as_columns, format_table, format_value, shown_rows

Proportion = Literal[
    "precision", "recall", "specificity", "fpr", "fnr", "npv", "accuracy", "flag_rate", "jaccard"
]
WithInterval = Literal[Proportion, "lr_positive", "lr_negative", "sensitivity", "tpr", "ppv"]

COUNTS = ("tp", "fp", "tn", "fn")
RATES = tuple(rates.RATES)
_PRINTED = ("threshold", *COUNTS, "precision", "recall", "specificity", "f1")


@dataclass(frozen=True, repr=False, eq=False)
class Confusion[Value = Any]:  # `float` for one threshold, `np.ndarray` for several
    """The outcome of predicting positive where `score >= threshold`, or `<=` under "lower".

    Every attribute is a number for one threshold, and an array for several. Rates such as `recall`
    are properties, and are NaN where they would be 0 / 0.

    Attributes
    ----------
    threshold : float or ndarray
        The last score that is predicted positive.
    tp, fp, tn, fn : int, float or ndarray
        True and false positives, and true and false negatives: counts, or sums of weights.

    Examples
    --------
    >>> c = Confusion(threshold=0.5, tp=3, fp=2, tn=6, fn=1)
    >>> c.recall, c.fpr
    (0.75, 0.25)
    """

    threshold: Value
    tp: Value
    fp: Value
    tn: Value
    fn: Value

    @property
    def precision(self) -> Value:
        """The share of predicted positives that are positive."""
        return rates.precision(self.tp, self.fp, self.tn, self.fn)

    @property
    def recall(self) -> Value:
        """The share of positives found: sensitivity, true positive rate."""
        return rates.recall(self.tp, self.fp, self.tn, self.fn)

    @property
    def specificity(self) -> Value:
        """The share of negatives predicted negative."""
        return rates.specificity(self.tp, self.fp, self.tn, self.fn)

    @property
    def fpr(self) -> Value:
        """The share of negatives predicted positive."""
        return rates.fpr(self.tp, self.fp, self.tn, self.fn)

    @property
    def fnr(self) -> Value:
        """The share of positives missed."""
        return rates.fnr(self.tp, self.fp, self.tn, self.fn)

    @property
    def npv(self) -> Value:
        """The share of predicted negatives that are negative."""
        return rates.npv(self.tp, self.fp, self.tn, self.fn)

    @property
    def f1(self) -> Value:
        """The harmonic mean of precision and recall."""
        return rates.f1(self.tp, self.fp, self.tn, self.fn)

    @property
    def accuracy(self) -> Value:
        """The share of rows predicted correctly."""
        return rates.accuracy(self.tp, self.fp, self.tn, self.fn)

    @property
    def balanced_accuracy(self) -> Value:
        """The mean of recall and specificity."""
        return rates.balanced_accuracy(self.tp, self.fp, self.tn, self.fn)

    @property
    def mcc(self) -> Value:
        """Matthews' correlation between label and prediction."""
        return rates.mcc(self.tp, self.fp, self.tn, self.fn)

    @property
    def youden(self) -> Value:
        """Youden's J: recall less the false positive rate."""
        return rates.youden(self.tp, self.fp, self.tn, self.fn)

    @property
    def jaccard(self) -> Value:
        """The true positives, as a share of the rows that are positive or predicted so."""
        return rates.jaccard(self.tp, self.fp, self.tn, self.fn)

    @property
    def flagged(self) -> Value:
        """The number of rows predicted positive, or their weight."""
        return rates.COUNTS["flagged"].formula(self.tp, self.fp, self.tn, self.fn)

    @property
    def flag_rate(self) -> Value:
        """The share of rows predicted positive."""
        return rates.flag_rate(self.tp, self.fp, self.tn, self.fn)

    @property
    def lift(self) -> Value:
        """Precision over the share of positives among all rows."""
        return rates.lift(self.tp, self.fp, self.tn, self.fn)

    @property
    def lr_positive(self) -> Value:
        """The likelihood ratio of a positive prediction: recall over the false positive rate."""
        return rates.lr_positive(self.tp, self.fp, self.tn, self.fn)

    @property
    def lr_negative(self) -> Value:
        """The likelihood ratio of a negative prediction: the miss rate over specificity."""
        return rates.lr_negative(self.tp, self.fp, self.tn, self.fn)

    sensitivity = tpr = recall
    ppv = precision

    def fbeta(self, beta: float) -> Value:
        """The F score in which recall matters `beta` times as much as precision.

        Parameters
        ----------
        beta : float
            How many times as much recall counts as precision, 0 or more.

        Returns
        -------
        float or ndarray
            The score at each threshold.

        Examples
        --------
        >>> c = Confusion(threshold=0.5, tp=3, fp=2, tn=6, fn=1)
        >>> round(c.fbeta(2), 3)
        0.714
        """
        check_beta(beta)
        return rates.fbeta(self.tp, self.fp, self.tn, self.fn, beta)

    def interval(self, rate: WithInterval, level: float = 0.95) -> Interval[Value]:
        """The confidence interval of an unweighted proportion or likelihood ratio.

        Parameters
        ----------
        rate : str
            "precision", "recall", "specificity", "fpr", "fnr", "npv", "accuracy", "flag_rate" or
            "jaccard", for Wilson's interval. "lr_positive" or "lr_negative", for the log method.
        level : float
            The confidence level, between 0 and 1.

        Returns
        -------
        Interval
            Of floats or of arrays, as the counts are.

        Examples
        --------
        >>> c = Confusion(threshold=0.5, tp=3, fp=2, tn=6, fn=1)
        >>> interval = c.interval("recall")
        >>> round(interval.low, 2), round(interval.high, 2)
        (0.3, 0.95)
        """
        name = rates.check_name("rate", rate, (*rates.PROPORTIONS, "lr_positive", "lr_negative"))
        _, tp, fp, tn, fn = self._fields()
        if name in rates.PROPORTIONS:
            check_unweighted(tp, "A Wilson interval")
            return wilson_interval(*rates.PROPORTIONS[name](tp, fp, tn, fn), level)
        check_unweighted(tp, "The log method")
        cells = (tp, fn, fp, tn) if name == "lr_positive" else (fn, tp, tn, fp)
        return ratio_interval(getattr(self, name), *cells, level)

    def to_dict(self) -> dict[str, np.ndarray]:
        """The threshold, counts and rates as columns for a pandas or Polars `DataFrame`."""
        return as_columns(self, ("threshold", *COUNTS, *RATES, "flagged"))

    def _fields(self) -> tuple[Any, ...]:
        return self.threshold, self.tp, self.fp, self.tn, self.fn

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Confusion):
            return NotImplemented
        return all(map(np.array_equal, self._fields(), other._fields(), strict=True))

    def __repr__(self) -> str:
        if np.asarray(self.tp).ndim == 0:
            parts = (f"{name}={format_value(name, getattr(self, name))}" for name in _PRINTED)
            return f"Confusion({', '.join(parts)})"
        rows = len(np.asarray(self.tp))
        shown = Confusion(*(np.asarray(field)[shown_rows(rows)] for field in self._fields()))
        return format_table(as_columns(shown, _PRINTED), rows)


class BestConfusion(Confusion[float]):
    """A `Confusion` whose threshold was chosen on the rows that it counts.

    `Evaluation.best` returns it. It differs only in that `interval` raises.

    Attributes
    ----------
    threshold : float
        The last score that is predicted positive.
    tp, fp, tn, fn : int or float
        True and false positives, and true and false negatives: counts, or sums of weights.
    """

    def interval(self, rate: WithInterval, level: float = 0.95) -> NoReturn:
        """Always raises: an interval that ignores the choice covers too seldom.

        Parameters
        ----------
        rate : str
            As for `Confusion.interval`.
        level : float
            The confidence level, between 0 and 1.

        Raises
        ------
        ValueError
            Always. The message says how to get a valid interval.

        Examples
        --------
        >>> BestConfusion(threshold=0.5, tp=3, fp=2, tn=6, fn=1).interval("recall")
        Traceback (most recent call last):
        ValueError: best chose this threshold on these same rows, ...
        """
        raise ValueError(
            "best chose this threshold on these same rows, so a Wilson interval would be too "
            "narrow. Use at on other rows: evaluate(y_test, s_test).at(best.threshold)"
            ".interval(rate). Or resample the choice too, as for recall at a specificity of 0.9: "
            "fastroc.bootstrap(y_true, y_score, lambda ev: ev.tpr_at(0.1))."
        )
