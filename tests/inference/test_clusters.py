"""Variances with weights, clusters and groups, against all pairs and against the jackknife."""

import pickle

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import fastroc
from fastroc import UndefinedMetricWarning, compare, delong_interval, delong_test, roc_auc_by_group
from fastroc.ranking.groups import MEANS


def make(rng, rows=400, users=60):
    user, y = rng.permutation(rows) % users, rng.random(rows) < 0.4
    a, b = (gap * y + rng.normal(size=users)[user] + rng.normal(size=rows) for gap in (1.4, 0.8))
    return y, a.round(1), b, rng.exponential(size=rows), user


def naive_influences(y, s, w, user):
    won = (np.sign(s[y, None] - s[~y]) + 1) / 2
    p, n = w[y] / w[y].sum(), w[~y] / w[~y].sum()
    auc, each = p @ won @ n, np.empty(len(y))
    each[y], each[~y] = p * (won @ n - auc), n * (p @ won - auc)
    return auc, np.bincount(user, each)


def error_of(influences):
    return np.sqrt(len(influences) * influences.var(ddof=1))


def jackknife_error(statistic, units):
    values = np.array([statistic(units != unit) for unit in np.unique(units)])
    return np.sqrt((len(values) - 1) * values.var())


@pytest.mark.parametrize(("weighted", "clustered"), [(1, 0), (0, 1), (1, 1)])
def test_against_all_pairs(rng, weighted, clustered):
    y, a, b, w, user = make(rng)
    options = {"sample_weight": w if weighted else None, "clusters": user if clustered else None}
    given = w if weighted else np.ones(400), user if clustered else np.arange(400)
    (auc_a, of_a), (auc_b, of_b) = (naive_influences(y, s, *given) for s in (a, b))
    interval, test = delong_interval(y, a, **options), delong_test(y, a, b, **options)
    assert (interval.estimate, interval.standard_error) == pytest.approx((auc_a, error_of(of_a)))
    assert test.z == pytest.approx((auc_a - auc_b) / error_of(of_a - of_b), rel=1e-10)
    assert interval.method == test.difference.method == "cluster " * clustered + "delong"
    comparison = pickle.loads(pickle.dumps(compare(y, {"a": a, "b": b}, **options)))
    assert (comparison.intervals["a"], comparison.test("a", "b")) == (interval, test)
    assert comparison.test("b", "a") == delong_test(y, b, a, **options)
    assert comparison.evaluations["a"].roc_auc == interval.estimate
    assert ("over clusters" in repr(comparison)) == clustered


def test_against_the_jackknife_over_clusters(rng):
    y, a, b, w, user = make(rng, 1200, 200)

    def auc(s, rows):
        return roc_auc_score(y[rows], s[rows], sample_weight=w[rows])

    single = delong_interval(y, a, sample_weight=w, clusters=user).standard_error
    paired = delong_test(y, a, b, sample_weight=w, clusters=user).difference.standard_error
    assert single == pytest.approx(jackknife_error(lambda r: auc(a, r), user), rel=0.03)
    assert paired == pytest.approx(jackknife_error(lambda r: auc(a, r) - auc(b, r), user), rel=0.03)


@pytest.mark.parametrize("copies", [2, 500])
def test_copying_rows_within_their_cluster_changes_nothing(rng, copies):
    y, a, b, w, user = make(rng)
    *rows, weights, users = (np.tile(column, copies) for column in (y, a, b, w, user))
    for once, often in ((None, None), (w, weights)):
        copied = delong_test(*rows, sample_weight=often, clusters=users)
        assert copied.z == pytest.approx(delong_test(y, a, b, sample_weight=once, clusters=user).z)
        with fastroc.threads(1):
            assert delong_test(*rows, sample_weight=often, clusters=users) == copied


@pytest.mark.parametrize("scale", [1e-300, 1e290])
def test_the_scale_of_weights_does_not_matter(rng, scale):
    y, a, b, w, _ = make(rng)
    scaled = delong_test(y, a, b, sample_weight=w * scale)
    assert scaled.z == pytest.approx(delong_test(y, a, b, sample_weight=w).z)


def test_rows_of_no_weight_are_absent_and_keys_may_be_compound(rng):
    y, a, b, w, user = make(rng)
    kept, keys = user > 9, {"tens": user // 10, "ones": (user % 10).astype(str)}
    found = delong_test(y, a, b, sample_weight=w * kept, clusters=keys)
    assert found == delong_test(
        y[kept], a[kept], b[kept], sample_weight=w[kept], clusters=user[kept]
    )
    assert fastroc.bootstrap(y, a, clusters=keys) == fastroc.bootstrap(y, a, clusters=user)


@pytest.mark.parametrize("method", ["delong", "logit"])
def test_plain_rows_keep_delongs_own_interval(rng, method):
    y, a, *_ = make(rng)
    expected = fastroc.evaluate(y, a).roc_auc_interval(0.9, method=method)
    assert delong_interval(y, a, level=0.9, method=method) == expected


def test_degenerate_rows(rng):
    y, a, _, w, user = make(rng)
    assert delong_test(y, a, 2 * a, sample_weight=w, clusters=user).p_value == 1
    with pytest.warns(UndefinedMetricWarning, match="no variance"):
        assert delong_test(y, y, 0 * a, sample_weight=w, clusters=user).z == np.inf
    with pytest.warns(UndefinedMetricWarning, match="two clusters with each class"):
        lone = delong_interval(y, a, clusters=np.where(y, -1, user))
    assert (lone.estimate, np.isnan(lone.low)) == (fastroc.roc_auc_score(y, a), True)
    with pytest.warns(UndefinedMetricWarning, match="two rows of each class"):
        assert np.isnan(delong_test(y, a, a, sample_weight=w * y).z)


@pytest.mark.parametrize("dtype", ["u1", "i1", "f4"])
def test_lower_is_the_reversed_scores(rng, dtype):
    y, a, b, w, user = make(rng)
    a = (10 * a + 60).clip(0, 120).astype(dtype)
    low, both = 120 - a, ("lower", "higher")
    options = {"sample_weight": w, "clusters": user}
    assert delong_interval(y, low, direction="lower") == delong_interval(y, a)
    assert delong_test(y, low, b, direction=both, **options) == delong_test(y, a, b, **options)
    reverse = roc_auc_by_group(y, low, user, direction="lower")
    np.testing.assert_equal(reverse.roc_auc, roc_auc_by_group(y, a, user).roc_auc)
    comparison = compare(y, {"b": b, "a": low}, direction={"a": "lower", "b": "higher"})
    assert comparison.test("a", "b") == delong_test(y, a, b)
    assert comparison.evaluations["a"].at(50).tp == (y & (low <= 50)).sum()
    few = {"resamples": 20}
    recall = fastroc.bootstrap(y, low, lambda ev: ev.at(50).recall, direction="lower", **few)
    assert recall == fastroc.bootstrap(y, a, lambda ev: ev.at(70).recall, **few)
    gap = fastroc.bootstrap_difference(y, low, b, direction=both, **few)
    assert gap == fastroc.bootstrap_difference(y, a, b, **few)


def test_one_warning_for_all_reversed_models(rng):
    y, a, *_ = make(rng)
    with pytest.warns(UserWarning, match="of 0, 1, .* 9 and 2 more lies below") as caught:
        compare(y, dict.fromkeys(range(12), -a))
    assert len(caught) == 1


def test_unpaired_test_takes_clustered_intervals(rng):
    first, second = (delong_interval(y, a, clusters=u) for y, a, _, _, u in (make(rng), make(rng)))
    error = np.sqrt(first.standard_error**2 + second.standard_error**2)
    z = fastroc.delong_test_unpaired(first, second).z
    assert z == pytest.approx((first.estimate - second.estimate) / error)
    with pytest.raises(ValueError, match=r"b must be the result of .*got list"):
        fastroc.delong_test_unpaired(first, [0, 1])


def test_uniform_mean_of_groups_has_students_statistic(rng):
    y, a, b, _, user = make(rng)
    new, old = (roc_auc_by_group(y, s, user) for s in (a, b))
    assert new.undefined > 0
    paired = stats.ttest_rel(new.roc_auc, old.roc_auc, nan_policy="omit")
    assert new.test(old, "uniform").z == pytest.approx(paired.statistic)
    error = stats.sem(new.roc_auc, nan_policy="omit")
    assert new.interval("uniform").standard_error == pytest.approx(error)


@pytest.mark.parametrize("by", MEANS)
def test_mean_of_groups_against_the_jackknife(rng, by):
    y, a, b, w, user = make(rng, 2000, 200)

    def mean(s, rows):
        return roc_auc_by_group(y[rows], s[rows], user[rows], w[rows]).mean(by)

    new, old = (roc_auc_by_group(y, s, user, w) for s in (a, b))
    interval, gap = new.interval(by), new.test(old, by).difference
    assert (interval.estimate, gap.estimate) == (new.mean(by), new.mean(by) - old.mean(by))
    expected = [
        jackknife_error(f, user) for f in (lambda r: mean(a, r), lambda r: mean(a, r) - mean(b, r))
    ]
    assert [interval.standard_error, gap.standard_error] == pytest.approx(expected, rel=0.03)


def test_groups_that_cannot_be_tested():
    one = roc_auc_by_group([0, 1, 1], [1, 2, 3], [7, 7, 8])
    with pytest.warns(UndefinedMetricWarning, match="needs two groups"):
        assert np.isnan([one.interval().low, one.test(one).z]).all()
    for keys in ([7, 7, 9], ["a", "a", "b"], {"a": [7, 7, 8], "b": [1, 1, 1]}):
        with pytest.raises(ValueError, match="pairs groups by key"):
            one.test(roc_auc_by_group([0, 1, 1], [1, 2, 3], keys))
    with pytest.raises(ValueError, match="other must come from roc_auc_by_group"):
        one.test([0.5])
