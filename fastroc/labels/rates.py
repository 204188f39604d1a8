"""Every rate of a two-by-two table: for one threshold, all thresholds or all classes.

Counts are numbers or arrays, and a rate is NaN where it is undefined. Each formula divides once,
so that equal rates of whole counts are equal floats and ties stay ties.
"""

import math
import numbers
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np

from fastroc._inputs.errors import check_choice

Count = Any  # a number, or an array of int64 or float64
Rate = Any  # a float, or an array of float64

# The rates that are hits out of trials, and so have a Wilson interval.
PROPORTIONS: dict[str, Callable[[Count, Count, Count, Count], tuple[Count, Count]]] = {
    "precision": lambda tp, fp, tn, fn: (tp, tp + fp),
    "recall": lambda tp, fp, tn, fn: (tp, tp + fn),
    "specificity": lambda tp, fp, tn, fn: (tn, tn + fp),
    "fpr": lambda tp, fp, tn, fn: (fp, tn + fp),
    "fnr": lambda tp, fp, tn, fn: (fn, tp + fn),
    "npv": lambda tp, fp, tn, fn: (tn, tn + fn),
    "accuracy": lambda tp, fp, tn, fn: (tp + tn, (tp + tn) + (fp + fn)),
    "flag_rate": lambda tp, fp, tn, fn: (tp + fp, (tp + fp) + (tn + fn)),
    "jaccard": lambda tp, fp, tn, fn: (tp, tp + fp + fn),
}


def _proportion(name: str) -> Callable[[Count, Count, Count, Count], Rate]:
    hits_and_trials = PROPORTIONS[name]
    return lambda tp, fp, tn, fn: _divide(*hits_and_trials(tp, fp, tn, fn))


precision = _proportion("precision")
recall = _proportion("recall")
specificity = _proportion("specificity")
fpr = _proportion("fpr")
fnr = _proportion("fnr")
npv = _proportion("npv")
accuracy = _proportion("accuracy")
flag_rate = _proportion("flag_rate")
jaccard = _proportion("jaccard")


def f1(tp: Count, fp: Count, tn: Count, fn: Count) -> Rate:
    twice = 2 * tp
    return _divide(twice, twice + fp + fn)


def fbeta(tp: Count, fp: Count, tn: Count, fn: Count, beta: float) -> Rate:
    """Recall counts `beta` times as much as precision: 0 gives precision, and infinity recall."""
    fn_cost, fp_cost = float(beta) * float(beta), 1.0
    if fn_cost == math.inf:
        return recall(tp, fp, tn, fn)
    if fn_cost > 1:  # Costs of at most 1 cannot overflow, and a power of two rounds nothing.
        fn_cost, exponent = math.frexp(fn_cost)
        fp_cost = math.ldexp(1.0, -exponent)
    hits = (fn_cost + fp_cost) * tp
    return _divide(hits, hits + fn_cost * fn + fp_cost * fp)


def balanced_accuracy(tp: Count, fp: Count, tn: Count, fn: Count) -> Rate:
    (tp, fn), (tn, fp) = _multipliable(tp, fn), _multipliable(tn, fp)
    positives, negatives = tp + fn, tn + fp
    return _divide(tp * negatives + tn * positives, 2 * positives * negatives)


def youden(tp: Count, fp: Count, tn: Count, fn: Count) -> Rate:
    return _divide(*_youden_fraction(tp, fp, tn, fn))


def mcc(tp: Count, fp: Count, tn: Count, fn: Count) -> Rate:
    """The geometric mean of Youden's index of the table and that of its transpose."""
    top, bottom = _youden_fraction(tp, fp, tn, fn)
    transposed_top, transposed_bottom = _youden_fraction(tp, fn, tn, fp)
    square = _divide(abs(top * transposed_top), bottom * transposed_bottom)
    root = np.copysign(np.sqrt(square), top)
    return root if root.ndim else float(root)


def lift(tp: Count, fp: Count, tn: Count, fn: Count) -> Rate:
    return _ratio_of_shares(tp, fp, tp + fn, tn + fp)


def lr_positive(tp: Count, fp: Count, tn: Count, fn: Count) -> Rate:
    return _ratio_of_shares(tp, fn, fp, tn)


def lr_negative(tp: Count, fp: Count, tn: Count, fn: Count) -> Rate:
    return _ratio_of_shares(fn, tp, tn, fp)


class RateSpec(NamedTuple):
    """What searches, limits and plots need to know of a rate.

    With the classes' totals fixed, a formula must be monotone in `tp` and in `fp`, either way:
    the search for the best threshold prunes by that.
    """

    formula: Callable[[Count, Count, Count, Count], Rate]
    sign: int = 1  # -1 if less is better
    least: float = 0
    most: float = 1


RATES = {
    "precision": RateSpec(precision),
    "recall": RateSpec(recall),
    "specificity": RateSpec(specificity),
    "fpr": RateSpec(fpr, sign=-1),
    "fnr": RateSpec(fnr, sign=-1),
    "npv": RateSpec(npv),
    "f1": RateSpec(f1),
    "accuracy": RateSpec(accuracy),
    "balanced_accuracy": RateSpec(balanced_accuracy),
    "mcc": RateSpec(mcc, least=-1),
    "youden": RateSpec(youden, least=-1),
    "jaccard": RateSpec(jaccard),
    "flag_rate": RateSpec(flag_rate, sign=-1),
    "lift": RateSpec(lift, most=math.inf),
    "lr_positive": RateSpec(lr_positive, most=math.inf),
    "lr_negative": RateSpec(lr_negative, sign=-1, most=math.inf),
}
COUNTS = {
    "tp": RateSpec(lambda tp, fp, tn, fn: tp, most=math.inf),
    "fp": RateSpec(lambda tp, fp, tn, fn: fp, sign=-1, most=math.inf),
    "tn": RateSpec(lambda tp, fp, tn, fn: tn, most=math.inf),
    "fn": RateSpec(lambda tp, fp, tn, fn: fn, sign=-1, most=math.inf),
    "flagged": RateSpec(lambda tp, fp, tn, fn: tp + fp, sign=-1, most=math.inf),
}
ALIASES = {"sensitivity": "recall", "tpr": "recall", "ppv": "precision"}
# Every name that a metric or a limit may have.
NAMED = RATES | COUNTS | {alias: RATES[name] for alias, name in ALIASES.items()}


def check_name(argument: str, name: object, known: Collection[str] = (*RATES, *COUNTS)) -> str:
    """The name among `known` that was given, perhaps by an alias."""
    aliases = [alias for alias, meant in ALIASES.items() if meant in known]
    given: str = check_choice(argument, name, [*known, *aliases])
    return ALIASES.get(given, given)


def multiclass_mcc(tp: np.ndarray, fp: np.ndarray, tn: np.ndarray, fn: np.ndarray) -> float:
    """One correlation from the tables of all classes, each against the rest."""
    if len(tp) <= 2:
        return mcc(tp.item(0), fp.item(0), tn.item(0), fn.item(0))
    exponent = -math.frexp((tp + fn).sum())[1]
    tp, fp, tn, fn = np.ldexp(np.array([tp, fp, tn, fn], np.float64), exponent)
    covariance = (tp * tn - fp * fn).sum()
    of_true = _divide(covariance, ((tp + fn) * (tn + fp)).sum())
    of_pred = _divide(covariance, ((tp + fp) * (tn + fn)).sum())
    return math.copysign(math.sqrt(of_true * of_pred), covariance)


def check_beta(beta: object) -> None:
    if not (isinstance(beta, numbers.Real) and float(beta) >= 0):
        raise ValueError(f"beta must be a number, 0 or more; got {beta!r}.")


def _youden_fraction(tp: Count, fp: Count, tn: Count, fn: Count) -> tuple[Count, Count]:
    (tp, fn), (tn, fp) = _multipliable(tp, fn), _multipliable(tn, fp)
    return tp * tn - fp * fn, (tp + fn) * (tn + fp)


def _ratio_of_shares(hits: Count, misses: Count, base_hits: Count, base_misses: Count) -> Rate:
    """Infinite where only the second share is 0, so that a floor on the ratio admits it."""
    hits, misses = _multipliable(hits, misses)
    base_hits, base_misses = _multipliable(base_hits, base_misses)
    with np.errstate(all="ignore"):
        ratio = np.divide(hits * (base_hits + base_misses), base_hits * (hits + misses))
    return ratio if ratio.ndim else float(ratio)


def _multipliable(first: Count, second: Count) -> tuple[Count, Count]:
    """Floats in the same exact ratio, whose products neither overflow nor vanish."""
    if np.result_type(first, second).kind != "f":
        return first * 1.0, second * 1.0
    exponent = -np.frexp(first + second)[1]
    return np.ldexp(first, exponent), np.ldexp(second, exponent)


def _divide(top: Count, bottom: Count) -> Rate:
    if not isinstance(bottom, np.ndarray):
        return float(top / bottom) if bottom else math.nan
    with np.errstate(invalid="ignore"):
        return top / bottom
