"""Seeded simulations: 95% intervals hold the true value about 95% of the time.

Scores are normal with unit variance in each class, and the means are `gap` apart, so the true AUC
is known. Over 1,000 trials the share covered has a standard error of 0.7 points.
"""

from statistics import NormalDist
from types import SimpleNamespace

import numpy as np
import pytest

import fastroc

TRIALS, RESAMPLES = 1000, 199
ABOUT_95 = pytest.approx(0.95, abs=0.025)
CLOSE_TO_95 = pytest.approx(0.95, abs=0.02)


def true_auc(gap):
    return NormalDist().cdf(gap / 2**0.5)


def covered(intervals, truth):
    share = np.mean([interval.low <= truth <= interval.high for interval in intervals])
    print(f"covered {share:.1%}")  # The figures of docs/comparing.md, shown by pytest -rP.
    return share


def independent_rows(rng, gaps=(1.0, 0.7), rows=300):
    for _ in range(TRIALS):
        y, shared = rng.random(rows) < 0.4, rng.normal(size=rows)
        yield y, *(gap * y + 0.8 * shared + 0.6 * rng.normal(size=rows) for gap in gaps)


def correlated_rows(rng, users=100):
    """Each user has 4 to 12 rows, mostly of one class, and an offset under each model."""
    for _ in range(TRIALS):
        user = np.repeat(np.arange(users), rng.integers(4, 13, users))
        y = rng.random(len(user)) < rng.choice([0.1, 0.9], users)[user]
        noise = 0.8 * rng.normal(size=(2, users))[:, user] + 0.6 * rng.normal(size=(2, len(user)))
        yield user, y, 1.0 * y + noise[0], 0.7 * y + noise[1]


@pytest.mark.parametrize("method", ["delong", "logit"])
def test_delong_interval(rng, method):
    evaluations = (fastroc.evaluate(y, a) for y, a, _ in independent_rows(rng))
    intervals = (ev.roc_auc_interval(method=method) for ev in evaluations)
    assert covered(intervals, true_auc(1)) == ABOUT_95


@pytest.mark.filterwarnings("ignore:DeLong's interval has no width")
def test_logit_covers_better_on_few_rows_and_a_high_auc(rng):
    evaluations = [fastroc.evaluate(y, a) for y, a in independent_rows(rng, [1.8], rows=40)]
    plain, logit = (
        covered((ev.roc_auc_interval(method=method) for ev in evaluations), true_auc(1.8))
        for method in ("delong", "logit")
    )
    assert plain < 0.925
    assert logit == ABOUT_95


def test_delong_difference(rng):
    intervals = (fastroc.delong_test(*data).difference for data in independent_rows(rng))
    assert covered(intervals, true_auc(1) - true_auc(0.7)) == ABOUT_95


def test_equal_models_are_rarely_told_apart(rng):
    alarms = [
        fastroc.compare(y, dict(enumerate(scores))).to_dict(pairs=True)["p_value"].min() < 0.05
        for y, *scores in independent_rows(rng, gaps=[1.0] * 5)
    ]
    assert 0.01 < np.mean(alarms) < 0.07


def test_bootstrap(rng):
    intervals = (
        fastroc.bootstrap(y, a, resamples=RESAMPLES, seed=rng) for y, a, _ in independent_rows(rng)
    )
    assert covered(intervals, true_auc(1)) == ABOUT_95


def test_weighted_bootstrap_difference(rng):
    intervals = (
        fastroc.bootstrap_difference(
            y, a, b, resamples=RESAMPLES, seed=rng, sample_weight=rng.exponential(size=len(y))
        )
        for y, a, b in independent_rows(rng)
    )
    assert covered(intervals, true_auc(1) - true_auc(0.7)) == ABOUT_95


def test_correlated_rows_need_clusters(rng):
    single, paired, ignoring = [], [], []
    for user, y, a, b in correlated_rows(rng):
        options = {"resamples": RESAMPLES, "seed": rng, "clusters": user}
        single.append(fastroc.bootstrap(y, a, **options))
        paired.append(fastroc.bootstrap_difference(y, a, b, **options))
        ignoring.append(fastroc.evaluate(y, a).roc_auc_interval())
    assert covered(single, true_auc(1)) == ABOUT_95
    assert covered(paired, true_auc(1) - true_auc(0.7)) == ABOUT_95
    assert covered(ignoring, true_auc(1)) < 0.8


@pytest.mark.parametrize("weighted", [False, True])
def test_delong_with_clusters(rng, weighted):
    single, paired = [], []
    for user, y, a, b in correlated_rows(rng, users=200):
        weights = rng.exponential(size=len(y)) if weighted else None
        single.append(fastroc.delong_interval(y, a, sample_weight=weights, clusters=user))
        paired.append(fastroc.delong_test(y, a, b, sample_weight=weights, clusters=user).difference)
    assert covered(single, true_auc(1)) == CLOSE_TO_95
    assert covered(paired, true_auc(1) - true_auc(0.7)) == CLOSE_TO_95


def test_delong_with_weights(rng):
    single, paired = [], []
    for y, a, b in independent_rows(rng, rows=1000):
        weights = rng.exponential(size=len(y))
        single.append(fastroc.delong_interval(y, a, sample_weight=weights))
        paired.append(fastroc.delong_test(y, a, b, sample_weight=weights).difference)
    assert covered(single, true_auc(1)) == CLOSE_TO_95
    assert covered(paired, true_auc(1) - true_auc(0.7)) == CLOSE_TO_95


def test_unpaired_difference(rng):
    cohorts = zip(independent_rows(rng, [1.0]), independent_rows(rng, [0.7], 200), strict=True)
    tests = (
        fastroc.delong_test_unpaired(fastroc.evaluate(*here), fastroc.evaluate(*there))
        for here, there in cohorts
    )
    assert covered((t.difference for t in tests), true_auc(1) - true_auc(0.7)) == CLOSE_TO_95


@pytest.mark.parametrize("by", ["rows", "positives", "pairs", "uniform"])
def test_mean_auc_by_group(rng, by):
    """Each of 200 users has 4 to 30 rows, and gaps that vary by 0.5 around the models' own."""
    single, paired = [], []
    for _ in range(TRIALS):
        user = np.repeat(np.arange(200), rng.integers(4, 31, 200))
        y, own = rng.random(len(user)) < 0.3, 0.5 * rng.normal(size=200)[user]
        new, old = (
            fastroc.roc_auc_by_group(y, (gap + own) * y + rng.normal(size=len(y)), user)
            for gap in (1.0, 0.7)
        )
        single.append(new.interval(by))
        paired.append(new.test(old, by).difference)
    high, low = (NormalDist().cdf(gap / (2 + 0.5**2) ** 0.5) for gap in (1.0, 0.7))
    assert covered(single, high) == CLOSE_TO_95
    assert covered(paired, high - low) == CLOSE_TO_95


def test_each_point_of_a_band(rng):
    grid, normal = [0.2, 0.5], NormalDist()
    bands = [
        fastroc.bootstrap(y, a, lambda ev: ev.tpr_at(grid), resamples=RESAMPLES, seed=rng)
        for y, a in independent_rows(rng, [1.0])
    ]
    for index, fpr in enumerate(grid):
        points = (SimpleNamespace(low=band.low[index], high=band.high[index]) for band in bands)
        assert covered(points, normal.cdf(1 + normal.inv_cdf(fpr))) == CLOSE_TO_95
