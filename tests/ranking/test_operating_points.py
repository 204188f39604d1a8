"""`Evaluation.at`, `Evaluation.best` and `Confusion`."""

import itertools
import math
import pickle
import re
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

import fastroc
from fastroc import Confusion
from fastroc.ranking.confusion import COUNTS, RATES

DTYPES = ["f2", "f4", "f8", "i1", "u1", "i4", "i8", "u8", "?"]


def edges_of(dtype):
    """Values where comparisons between types go wrong."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        info = np.finfo(dtype)
        values = [0, 0.7, -0.7, 1, 127.5, 2049, 2.0**53, 2.0**63, -(2.0**63), 2.0**64]
        values += [float(info.max), float(info.min), float(info.smallest_subnormal)]
        return np.array([value for value in values if abs(value) <= float(info.max)], dtype)
    info = np.iinfo(dtype)
    values = [0, 1, -1, 2049, 2**24 + 1, 2**53, 2**53 + 1, 2**63, info.min, info.max - 1, info.max]
    return np.array([value for value in values if info.min <= value <= info.max], dtype)


def flagged(scores, threshold):
    return fastroc.evaluate(np.ones(len(scores), bool), scores).at(threshold).tp


@pytest.mark.parametrize("dtype", DTYPES)
def test_numpy_thresholds_compare_exactly(dtype):
    scores = edges_of(dtype)
    for cuts in [*map(edges_of, DTYPES), np.array([np.inf, -np.inf])]:
        expected = [sum(score >= cut for score in scores.tolist()) for cut in cuts.tolist()]
        assert flagged(scores, cuts).tolist() == expected
        assert flagged(scores, list(cuts)).tolist() == expected
        assert [flagged(scores, cut) for cut in cuts] == expected


@pytest.mark.parametrize("dtype", ["i1", "i8", "u8", "?"])
def test_python_numbers_compare_exactly_with_integers(dtype):
    scores = edges_of(dtype)
    cuts = [0.5, -0.5, 2**53 + 1, 2.0**63, 2**63 - 1, 2**64 - 1, 10**400, -(10**400), math.inf]
    cuts += [-math.inf, Fraction(1, 2), -1]
    for pair in itertools.combinations(cuts, 2):
        expected = [sum(score >= cut for score in scores.tolist()) for cut in pair]
        assert flagged(scores, list(pair)).tolist() == expected
        assert flagged(scores, pair[0]) == expected[0]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_python_numbers_round_as_in_numpy(dtype):
    scores = edges_of(dtype)
    cuts = [0.7, -0.7, 0.70001, 2049, 1e-60, 1e300, -1e300, math.inf, 2**53 + 1]
    with np.errstate(over="ignore"):
        expected = [(scores >= cut).sum() for cut in cuts]
    assert flagged(scores, cuts).tolist() == expected
    assert [flagged(scores, cut) for cut in cuts] == expected


def test_only_the_python_floats_of_a_list_are_rounded():
    assert flagged(np.float32([0.7]), [0.7, np.float64(0.7)]).tolist() == [1, 0]


def test_python_floats_round_to_bfloat16(rng):
    torch = pytest.importorskip("torch")
    scores = torch.linspace(-2, 2, 3000).bfloat16()
    cuts = [*rng.uniform(-2, 2, 100).tolist(), 1 + 2**-8, 1 + 3 * 2**-8, math.inf, -math.inf]
    assert flagged(scores, cuts).tolist() == [(scores >= cut).sum().item() for cut in cuts]
    assert flagged(scores, scores[2000]) == (scores >= scores[2000]).sum().item()


@pytest.mark.parametrize("bad", [math.nan, [0.5, math.nan], None, "0.5", [0.5, None], [[1, 2]], 1j])
def test_bad_thresholds_are_refused(bad):
    with pytest.raises(ValueError, match="threshold"):
        fastroc.evaluate([0, 1], [0.1, 0.9]).at(bad)


@pytest.mark.parametrize("weighted", [False, True])
def test_rates_agree_with_sklearn(weighted, rng):
    y, s = rng.random(80) < 0.4, rng.random(80)
    w = rng.random(80) if weighted else None
    c, predicted = fastroc.evaluate(y, s, w).at(0.5), s >= 0.5

    def score(function, **options):
        return function(y, predicted, sample_weight=w, **options)

    assert [c.tn, c.fp, c.fn, c.tp] == pytest.approx(score(metrics.confusion_matrix).ravel())
    assert type(c.tp) is (float if weighted else int)
    expected = {
        "precision": score(metrics.precision_score),
        "recall": score(metrics.recall_score),
        "specificity": score(metrics.recall_score, pos_label=False),
        "fpr": 1 - score(metrics.recall_score, pos_label=False),
        "fnr": 1 - score(metrics.recall_score),
        "npv": score(metrics.precision_score, pos_label=False),
        "f1": score(metrics.f1_score),
        "accuracy": score(metrics.accuracy_score),
        "balanced_accuracy": score(metrics.balanced_accuracy_score),
        "mcc": score(metrics.matthews_corrcoef),
        "youden": score(metrics.balanced_accuracy_score, adjusted=True),
        "jaccard": score(metrics.jaccard_score),
        "flag_rate": np.average(predicted, weights=w),
        "lift": score(metrics.precision_score) / np.average(y, weights=w),
        "lr_positive": score(metrics.class_likelihood_ratios)[0],
        "lr_negative": score(metrics.class_likelihood_ratios)[1],
    }
    assert {name: getattr(c, name) for name in RATES} == pytest.approx(expected)
    assert c.fbeta(2) == pytest.approx(score(metrics.fbeta_score, beta=2))


def test_known_rates():
    c = Confusion(0.5, tp=0, fp=2, tn=6, fn=0)
    assert (c.fpr, c.specificity) == (1 / 4, 3 / 4)
    assert math.isnan(c.recall)
    assert Confusion(0.5, 90_000, 10_000, 90_000, 10_000).mcc == pytest.approx(0.8)
    with pytest.raises(ValueError, match="beta"):
        c.fbeta(-1)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i8"])
def test_thresholds_reproduce_their_counts_even_when_printed(dtype, rng):
    y, s = rng.random(300) < 0.5, (30 * rng.normal(size=300)).astype(dtype)
    ev = fastroc.evaluate(y, s)
    everywhere = ev.at(ev.thresholds)
    assert everywhere == ev.at(ev.thresholds.copy()) == ev.at(ev.thresholds.tolist())
    assert everywhere.fp.tolist() == [(s[~y] >= cut).sum() for cut in ev.thresholds]
    best = ev.best("mcc")
    copied = float(re.search(r"threshold=(.*?),", repr(best))[1])
    assert (s[y] >= copied).sum() == best.tp
    assert ev.at(copied) == best
    lines = repr(everywhere).splitlines()
    assert float(lines[1].split()[0]) == s.max()
    assert f"{len(ev.thresholds) - 10} more rows" in lines[6]


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("threshold", [0.5, [0.2, 0.5, math.inf], []])
def test_tables_become_data_frames(library, threshold):
    c = fastroc.evaluate([0, 1, 1], [0.1, 0.4, 0.9]).at(threshold)
    for result in (c, c.interval("recall")):
        assert len(library.DataFrame(result.to_dict())) == np.size(threshold)
        assert repr(result)
    assert list(library.DataFrame(c.to_dict())["threshold"]) == np.ravel(threshold).tolist()


@given(st.integers(0, 40), st.integers(0, 40), st.sampled_from([0.5, 0.95, 0.999]))
def test_wilson_interval_is_scipys(tp, fn, level):
    interval = Confusion(0.5, tp, 0, 0, fn).interval("recall", level)
    if tp + fn == 0:
        assert np.isnan([interval.estimate, interval.low, interval.high]).all()
        return
    expected = stats.binomtest(tp, tp + fn).proportion_ci(level, "wilson")
    assert (interval.low, interval.high) == pytest.approx(expected, abs=1e-14)
    assert (interval.low == 0, interval.high == 1) == (tp == 0, fn == 0)


def test_wilson_interval_is_for_unweighted_proportions():
    with pytest.raises(ValueError, match="weights"):
        fastroc.evaluate([0, 1], [1, 2], [1, 2]).at(2).interval("recall")
    with pytest.raises(ValueError, match="'recall'"):
        fastroc.evaluate([0, 1], [1, 2]).at(2).interval("f1")


def test_best_threshold_is_never_inside_a_tie():
    best = fastroc.evaluate([1, 1, 0, 0], [3, 2, 2, 1]).best("f1")
    assert (best.f1, best.threshold) == (4 / 5, 2)


@pytest.mark.parametrize("metric", ["youden", "balanced_accuracy", "accuracy"])
def test_highest_threshold_wins_a_tie(metric):
    assert fastroc.evaluate([1, 0] * 10, -np.arange(20)).best(metric).threshold == 0


def test_a_budget_that_cannot_be_met():
    with pytest.raises(ValueError, match=r"fpr <= 0\.1"):
        fastroc.evaluate([1, 0], [1, 2]).best("recall", at_most={"fpr": 0.1})


def test_best_by_cost(rng):
    y, s = rng.random(200) < 0.3, rng.integers(0, 50, 200)
    costs = {cut: 5 * (s[y] < cut).sum() + (s[~y] >= cut).sum() for cut in np.unique(s)[::-1]}
    best = fastroc.evaluate(y, s).best(lambda c: -(5 * c.fn + c.fp))
    assert best.threshold == min(costs, key=costs.get)


@pytest.mark.parametrize(
    ("rows", "share", "shift", "weighted"),
    [
        (50, 0.5, 1, False),
        (5000, 0.5, 9, False),
        (5000, 0.5, -1, True),
        (40_000, 0.001, 1, False),
        (40_000, 0.5, 0, False),
        (140_001, 0.3, 1, True),
    ],
)
def test_pruned_search_finds_what_a_full_one_does(rows, share, shift, weighted, rng):
    y = rng.random(rows) < share
    ev = fastroc.evaluate(
        y, rng.normal(size=rows) + shift * y, rng.random(rows) if weighted else None
    )
    table = ev.at(ev.thresholds).to_dict()
    minimised = ("fpr", "fnr", "fp", "fn", "flagged", "flag_rate", "lr_negative")
    limits = [
        ({}, {}),
        ({"recall": 0.95}, {}),
        ({}, {"fpr": 0.01}),
        ({"precision": 0.6, "fn": 3}, {"specificity": 0.9}),
        ({"mcc": 0.05}, {"fp": 700}),
        ({"flag_rate": 0.0101}, {"flagged": 777}),
        ({"lift": 1.1, "lr_positive": 2}, {"lr_negative": 0.9}),
    ]
    for metric, (at_least, at_most) in itertools.product((*RATES, *COUNTS, "flagged"), limits):
        values = table[metric] * (-1.0 if metric in minimised else 1.0)
        for name, limit in at_least.items():
            values[~(table[name] >= limit)] = np.nan
        for name, limit in at_most.items():
            values[~(table[name] <= limit)] = np.nan
        if np.isnan(values).all():
            with pytest.raises(ValueError, match="No observed score"):
                ev.best(metric, at_least=at_least, at_most=at_most)
        else:
            best = ev.best(metric, at_least=at_least, at_most=at_most)
            assert best.threshold == table["threshold"][np.nanargmax(values)]


@pytest.mark.parametrize(
    ("metric", "limits", "cause"),
    [
        ("auc", None, "metric must be one of"),
        (lambda c: 1.0, None, "for each"),
        ("f1", {"far": 0.1}, "key of at_most"),
        ("f1", {"fpr": math.nan}, "must be a number"),
        ("f1", 0.1, "must be a dict"),
    ],
)
def test_best_names_the_cause(metric, limits, cause):
    with pytest.raises(ValueError, match=cause):
        fastroc.evaluate([0, 1], [1, 2]).best(metric, at_most=limits)


@pytest.mark.parametrize("side", ["at_least", "at_most"])
def test_a_percentage_is_no_limit_for_a_rate(side):
    ev = fastroc.evaluate([0, 1, 1], [1, 2, 3])
    with pytest.raises(ValueError, match=r"5% is 0\.05"):
        ev.best("recall", **{side: {"fpr": 5}})
    assert ev.best("recall", **{side: {"tp": 2}}).threshold == 2


def test_only_a_perfect_value_prints_as_1():
    ev = fastroc.evaluate([0, 0, 1], [1, 3, 2], [2**30 - 1, 1, 1])
    nearly = 1 - 2**-30
    assert f"roc_auc={nearly}," in repr(ev)
    assert f"recall=1, specificity={nearly}," in repr(ev.at(2))
    assert f"{nearly} to 1," in repr(fastroc.Interval(1.0, nearly, 1.0, 0.0, 0.95, "wilson"))


def test_intervals_of_arrays_can_be_compared():
    points = fastroc.evaluate([0, 1, 1], [1, 2, 3]).at([2, 3, 4])
    assert points.interval("precision") == points.interval("precision")
    assert points.interval("precision") != points.interval("recall")


def test_masked_rows_in_a_list_are_refused():
    rows = [np.array([0.1, 0.2]), np.ma.array([0.3, 0.4], mask=[0, 1])]
    with pytest.raises(ValueError, match=r"masked value at position \(1, 1\)"):
        fastroc.evaluate([[0, 1], [0, 1]], rows)


def staircase(rows):
    """Each negative is followed by one positive, so k false alarms buy k + 1 hits."""
    return fastroc.evaluate([1, 0] * rows, -np.arange(2 * rows))


@pytest.mark.parametrize("rows", [100, 10_000], ids=["searched whole", "pruned"])
def test_a_limit_on_a_rate_allows_for_rounding(rows):
    ev = staircase(rows)
    for percent in range(1, 100):
        alarms = percent * rows // 100
        for fpr in (1 - (100 - percent) / 100, percent * 0.01, np.float32(percent / 100)):
            assert ev.tpr_at(fpr) == ev.tpr_at(fpr, interpolate=True) == (alarms + 1) / rows
            assert ev.best("recall", at_most={"fpr": fpr}).fp == alarms
        assert ev.best("recall", at_least={"specificity": 1 - percent / 100}).fp == alarms
    assert ev.tpr_at([1 - 0.9, 1 - 0.99]).tolist() == ev.tpr_at([0.1, 0.01]).tolist()


def test_a_limit_allows_for_no_more_than_rounding():
    ev = staircase(100)
    assert ev.tpr_at(0.1 - 1e-14) == 0.1
    assert ev.best("recall", at_most={"fpr": 0.1 - 1e-14}).fp == 9
    light = fastroc.evaluate([1, 0, 1, 0], [4, 3, 2, 1], [1, 1e-20, 1, 1])
    assert light.tpr_at([0, 1e-21, 1e-20]).tolist() == [0.5, 0.5, 1]
    one_miss = fastroc.evaluate([1, 0, 1], [3, 2, 1], [1e9, 1, 1])
    assert one_miss.best("specificity", at_least={"recall": np.float32(1)}).fn == 0


@pytest.mark.parametrize("metric", ["recall", lambda c: c.recall])
def test_a_threshold_chosen_on_the_same_rows_has_no_interval(metric):
    ev = staircase(100)
    best = ev.best(metric, at_least={"specificity": 0.9})
    for point in (best, pickle.loads(pickle.dumps(best))):
        with pytest.raises(ValueError, match=r"at on other rows.*bootstrap.*tpr_at"):
            point.interval("recall")
    assert isinstance(best, Confusion)
    assert staircase(200).at(best.threshold).interval("recall").estimate == 11 / 200
    rows = [1, 0] * 100, -np.arange(200)
    assert fastroc.bootstrap(*rows, lambda ev: ev.tpr_at(0.1), resamples=50).estimate == best.recall


def test_a_budget_of_weight_allows_for_rounding():
    ev = fastroc.evaluate(np.arange(400) >= 200, np.arange(400), np.full(400, 0.1))
    assert ev.top(3).threshold == ev.best("recall", at_most={"flagged": 3}).threshold == 370
    assert ev.top(40).threshold == 0
