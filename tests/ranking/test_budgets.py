"""`top`, limits held with confidence, and likelihood ratios."""

import math

import numpy as np
import pytest
from scipy import stats

import fastroc
from fastroc import Confusion
from fastroc.labels import rates


@pytest.mark.parametrize("weighted", [False, True])
def test_top_flags_the_most_that_whole_ties_allow(weighted, rng):
    y, s = rng.random(80) < 0.4, rng.integers(0, 12, 80)
    w = rng.integers(1, 4, 80) if weighted else np.ones(80, int)
    ev = fastroc.evaluate(y, s, w if weighted else None)
    table = ev.top(range(w.sum() + 2))
    for budget, threshold in enumerate(table.threshold):
        assert threshold == min(t for t in [*s, math.inf] if w[s >= t].sum() <= budget)
        assert table.tp[budget] == w[y & (s >= threshold)].sum()
    assert table == ev.at(table.threshold)
    assert (ev.top(0).threshold, ev.top(0).flagged) == (math.inf, 0)


def test_a_share_allows_for_rounding():
    ev = fastroc.evaluate(np.arange(100) % 2, np.arange(100))
    assert ev.top(share=np.arange(101) / 100).flagged.tolist() == list(range(101))
    assert ev.top(share=1 - 0.9) == ev.top(10) == ev.top(1e1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "exactly one"),
        ({"count": 1, "share": 0.5}, "exactly one"),
        ({"count": 0.1}, "share="),
        ({"count": [1, -1]}, "position 1"),
        ({"count": math.nan}, "NaN"),
        ({"share": 10}, "between 0 and 1"),
    ],
)
def test_top_names_the_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        fastroc.evaluate([0, 1], [1, 2]).top(**options)


@pytest.mark.parametrize("rows", [400, 20_000])
@pytest.mark.parametrize("name", rates.PROPORTIONS)
def test_confidence_is_clopper_and_pearsons_bound(name, rows, rng):
    y = rng.random(rows) < 0.3
    ev = fastroc.evaluate(y, rng.normal(1.5 * y))
    c = ev.at(ev.thresholds)
    k, n = rates.PROPORTIONS[name](c.tp, c.fp, c.tn, c.fn)
    limit = float(np.nanmean(getattr(c, name)))
    kept = {
        "at_least": stats.binom.sf(k - 1, n, limit) <= 0.1,
        "at_most": stats.binom.cdf(k, n, limit) <= 0.1,
    }
    for side, allowed in kept.items():
        options = {side: {name: limit}, "confidence": 0.9}
        assert ev.best("flagged", **options).flagged == c.flagged[allowed].min()
        assert ev.best(lambda c: c.flagged, **options).flagged == c.flagged[allowed].max()
        assert ev.best("recall", **options).tp == c.tp[allowed].max()


def share_of_broken_limits(confidence, runs=1000):
    """Negatives are N(0, 1), and a tenth of the rows are positives from N(2, 1)."""
    rng, thresholds = np.random.default_rng(0), []
    for _ in range(runs):
        y = rng.random(5000) < 0.1
        ev = fastroc.evaluate(y, rng.normal(2.0 * y))
        chosen = [
            ev.best("recall", at_most={"fpr": 0.01}, confidence=confidence),
            ev.best("specificity", at_least={"recall": 0.9}, confidence=confidence),
            ev.best("recall", at_least={"precision": 0.6}, confidence=confidence),
        ]
        thresholds.append([point.threshold for point in chosen])
    fpr, recall = (
        stats.norm.sf(np.transpose(thresholds)),
        stats.norm.sf(np.transpose(thresholds), 2),
    )
    precision = recall / (recall + 9 * fpr)
    return np.mean([fpr[0] > 0.01, recall[1] < 0.9, precision[2] < 0.6], axis=1)


def test_a_limit_held_with_confidence_is_seldom_broken():
    assert (share_of_broken_limits(None, runs=100) > 0.3).all()
    assert all(0.01 < share < 0.06 for share in share_of_broken_limits(0.95))


@pytest.mark.parametrize(
    ("weights", "limits", "confidence", "cause"),
    [
        (None, {"fpr": 0.5}, 95, "between 0.5 and 1"),
        (None, {"fpr": 0.5}, 0.05, "between 0.5 and 1"),
        (None, {"flagged": 1}, 0.95, "proportions"),
        ([1, 2], {"fpr": 0.5}, 0.95, "weights"),
        (None, {"fpr": 0.5}, 0.95, "fpr <= 0.5 with 95% confidence"),
        (None, {"fpr": 0}, 0.95, "No observed score"),
    ],
)
def test_confidence_names_the_cause(weights, limits, confidence, cause):
    with pytest.raises(ValueError, match=cause):
        fastroc.evaluate([0, 1], [1, 2], weights).best("tp", at_most=limits, confidence=confidence)


def test_likelihood_ratios_have_the_interval_of_a_relative_risk():
    c = Confusion(0.5, tp=73, fp=18, tn=140, fn=9)
    for name, cells in {"lr_positive": (73, 82, 18, 158), "lr_negative": (9, 82, 140, 158)}.items():
        risk, found = stats.contingency.relative_risk(*cells), c.interval(name, 0.9)
        expected = risk.relative_risk, *risk.confidence_interval(0.9)
        assert (found.estimate, found.low, found.high) == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
def test_no_false_alarm_is_an_infinite_ratio_that_keeps_any_floor():
    ev = fastroc.evaluate([0, 0, 1, 1], [1, 2, 3, 4])
    assert ev.best("recall", at_least={"lr_positive": 10}).threshold == 3
    interval = ev.at([3, 5]).interval("lr_positive")
    np.testing.assert_array_equal(interval.estimate, [np.inf, np.nan])
    assert np.isnan([interval.low, interval.high]).all()


def test_aliases_serve_wherever_names_do():
    ev = fastroc.evaluate([0, 1, 0, 1, 1], [1, 2, 3, 4, 5])
    c = ev.at(2)
    assert (c.sensitivity, c.tpr, c.ppv) == (c.recall, c.recall, c.precision)
    assert c.interval("ppv") == c.interval("precision")
    assert ev.best("sensitivity", at_least={"ppv": 0.9}).threshold == 4
