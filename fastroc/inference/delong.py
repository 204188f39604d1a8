"""Paired tests of AUCs, by DeLong's method."""

import itertools
import math
from typing import Any

from fastroc._engine.placements import auc_difference, counts_and_placements, placements_of_pair
from fastroc._inputs.inference import check_models, check_unweighted_columns
from fastroc._inputs.questions import check_level
from fastroc._inputs.tracing import untraced
from fastroc._warnings import warn
from fastroc.results.comparison import Comparison
from fastroc.results.evaluation import Evaluation
from fastroc.results.paired import PairedTest, paired_test


@untraced
def delong_test(
    y_true: Any,
    score_a: Any,
    score_b: Any,
    *,
    level: float = 0.95,
    pos_label: Any = None,
    sample_weight: None = None,
) -> PairedTest:
    """Whether two models' AUCs on the same independent rows differ by more than chance.

    The three arrays have shape (n,). The difference is a - b, so `z` is positive where `score_a`
    is better, and the p-value is two-sided. The method is unweighted and refuses `sample_weight`:
    `bootstrap_difference` takes weights and clusters.

    >>> test = delong_test([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6], [1, 4, 5, 2, 3, 6])
    >>> round(test.difference.estimate, 4), round(test.z, 4), round(test.p_value, 4)
    (0.3333, 1.2247, 0.2207)
    """
    level, columns = check_level(level), {"score_a": score_a, "score_b": score_b}
    both = check_unweighted_columns(y_true, columns, sample_weight, pos_label)
    a, b = placements_of_pair(both)
    test = paired_test(*auc_difference(both[0].positive, a, b), level)
    if math.isnan(test.z):
        warn("DeLong's test needs two rows of each class, so it is undefined.")
    _warn_if_infinite(test, *columns)
    return test


@untraced
def compare(
    y_true: Any,
    models: Any,
    *,
    level: float = 0.95,
    pos_label: Any = None,
    sample_weight: None = None,
) -> Comparison:
    """Rank models by AUC, with DeLong intervals and Holm-adjusted paired p-values.

    `models` maps each name to scores of shape (n,), or is a data frame with a column for each
    model. Each is sorted once. As in `delong_test`, rows are independent and unweighted.

    >>> y = [0, 0, 0, 1, 1, 1]
    >>> comparison = compare(y, {"old": [1, 4, 5, 2, 3, 6], "new": [1, 2, 4, 3, 5, 6]})
    >>> comparison.models, round(comparison.p_value("new", "old"), 4)
    (['new', 'old'], 0.2207)
    >>> comparison.evaluations["new"].best("f1").threshold
    3
    """
    level, models = check_level(level), check_models(models)
    columns = {f"models[{name!r}]": scores for name, scores in models.items()}
    checked = check_unweighted_columns(y_true, columns, sample_weight, pos_label)
    counts, placements = {}, {}
    for name, samples in zip(models, checked, strict=True):
        counts[name], placements[name] = counts_and_placements(samples)
    ranked = sorted(models, key=lambda name: -placements[name].twice_won)
    evaluations = {name: Evaluation(counts[name]) for name in ranked}
    intervals = {name: evaluations[name].roc_auc_interval(level) for name in ranked}
    for name, interval in intervals.items():
        if interval.high < 0.5:
            warn(
                f"The AUC interval of {name!r} lies below 0.5, so its scores probably point the "
                "other way. Higher must mean positive: negate them, or check pos_label.",
                UserWarning,
            )
    tests = {}
    for a, b in itertools.combinations(ranked, 2):
        difference, error = auc_difference(checked[0].positive, placements[a], placements[b])
        tests[a, b] = paired_test(difference, error, level)
        _warn_if_infinite(tests[a, b], repr(a), repr(b))
    return Comparison(evaluations, intervals, tests, level)


def _warn_if_infinite(test: PairedTest, a: str, b: str) -> None:
    if math.isinf(test.z):
        warn(
            f"The AUCs of {a} and {b} differ with no variance, as when one is perfect and the "
            "other constant. z is infinite, and the p-value of 0 overstates the evidence."
        )
