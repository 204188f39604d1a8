"""The four counts at a threshold, and the rates that follow from them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastroc._inputs.errors import check_choice
from fastroc.labels import rates
from fastroc.labels.rates import check_beta
from fastroc.ranking.interval import Interval, wilson_interval
from fastroc.ranking.tables import as_columns, format_table, format_value, shown_rows

COUNTS = ("tp", "fp", "tn", "fn")
RATES = (
    *("precision", "recall", "specificity", "fpr", "fnr", "npv"),
    *("f1", "accuracy", "balanced_accuracy", "mcc", "youden"),
)
_PRINTED = ("threshold", *COUNTS, "precision", "recall", "specificity", "f1")


def _rate(formula: Callable[..., Any], doc: str) -> Any:
    return property(lambda self: formula(self.tp, self.fp, self.tn, self.fn), doc=doc)


@dataclass(frozen=True, repr=False, eq=False)
class Confusion:
    """The outcome of predicting positive where `score >= threshold`.

    Every attribute is a number for one threshold, and an array for several. Counts are integers,
    or sums of weights. A rate is NaN where its denominator is zero.

    >>> c = Confusion(threshold=0.5, tp=3, fp=2, tn=6, fn=1)
    >>> c.recall, c.fpr
    (0.75, 0.25)
    """

    threshold: Any
    tp: Any
    fp: Any
    tn: Any
    fn: Any

    precision = _rate(rates.precision, "The share of predicted positives that are positive.")
    recall = _rate(rates.recall, "The share of positives found: sensitivity, true positive rate.")
    specificity = _rate(rates.specificity, "The share of negatives predicted negative.")
    fpr = _rate(rates.fpr, "The share of negatives predicted positive.")
    fnr = _rate(rates.fnr, "The share of positives missed.")
    npv = _rate(rates.npv, "The share of predicted negatives that are negative.")
    f1 = _rate(rates.f1, "The harmonic mean of precision and recall.")
    accuracy = _rate(rates.accuracy, "The share of rows predicted correctly.")
    balanced_accuracy = _rate(rates.balanced_accuracy, "The mean of recall and specificity.")
    mcc = _rate(rates.mcc, "Matthews' correlation between label and prediction.")
    youden = _rate(rates.youden, "Youden's J: recall less the false positive rate.")

    def fbeta(self, beta: float) -> Any:
        """The F score in which recall matters `beta` times as much as precision."""
        check_beta(beta)
        return rates.fbeta(self.tp, self.fp, self.tn, self.fn, beta)

    def interval(self, rate: str, level: float = 0.95) -> Interval:
        """The Wilson interval of an unweighted rate that is a proportion, such as "recall"."""
        proportion = rates.PROPORTIONS[check_choice("rate", rate, rates.PROPORTIONS)]
        if np.asarray(self.tp).dtype.kind == "f":
            raise ValueError(
                "A Wilson interval counts rows, and these are sums of weights. "
                "Use fastroc.bootstrap, which takes sample_weight."
            )
        hits, trials = proportion(self.tp, self.fp, self.tn, self.fn)
        return wilson_interval(hits, trials, level)

    def to_dict(self) -> dict[str, np.ndarray]:
        """The threshold, counts and rates as columns for a pandas or Polars `DataFrame`."""
        return as_columns(self, ("threshold", *COUNTS, *RATES))

    def _fields(self) -> tuple[Any, ...]:
        return self.threshold, self.tp, self.fp, self.tn, self.fn

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Confusion):
            return NotImplemented
        return all(map(np.array_equal, self._fields(), other._fields()))

    def __repr__(self) -> str:
        if np.ndim(self.tp) == 0:
            parts = (f"{name}={format_value(name, getattr(self, name))}" for name in _PRINTED)
            return f"Confusion({', '.join(parts)})"
        shown = Confusion(
            *(np.asarray(field)[shown_rows(len(self.tp))] for field in self._fields())
        )
        return format_table(as_columns(shown, _PRINTED), len(self.tp))


class BestConfusion(Confusion):
    """A `Confusion` whose threshold was chosen on the rows that it counts."""

    def interval(self, rate: str, level: float = 0.95) -> Interval:
        """Always raises: an interval that ignores the choice covers too seldom."""
        raise ValueError(
            "best chose this threshold on these same rows, so a Wilson interval would be too "
            "narrow. Use at on other rows: evaluate(y_test, s_test).at(best.threshold)"
            ".interval(rate). Or resample the choice too, as for recall at a specificity of 0.9: "
            "fastroc.bootstrap(y_true, y_score, lambda ev: ev.tpr_at(0.1))."
        )
