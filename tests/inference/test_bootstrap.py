"""`bootstrap` and `bootstrap_difference`."""

import math
import sys
import tracemalloc
from operator import attrgetter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, chisquare, ks_2samp
from sklearn import metrics

import fastroc
from fastroc import UndefinedMetricWarning, bootstrap, bootstrap_difference
from fastroc._kernels.resampling import draw
from fastroc.inference.bootstrap import key_of_seed

REFERENCES = {
    "roc_auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "ks": lambda y, s, sample_weight: np.ptp(
        metrics.roc_curve(y, s, sample_weight=sample_weight)[:2], axis=0
    ).max(),
}


def make(rng, rows=120):
    y = rng.random(rows) < 0.4
    return y, (y + rng.normal(size=rows)).round(1), 0.5 * y + rng.normal(size=rows)


def times_drawn(y, clusters, resample):
    """How often each row is in this resample of seed 0."""
    if clusters is None:
        units = np.argsort(np.r_[np.flatnonzero(y), np.flatnonzero(~y)[::-1]])
        strata = [0, y.sum(), len(y)]
    else:
        units, strata = np.unique(clusters, return_inverse=True)[1], [0, len(set(clusters))]
    times = np.empty((1, strata[-1]), np.uint8)
    draw(key_of_seed(0), resample, np.array(strata), times)
    return times[0, units]


@pytest.mark.parametrize("metric", REFERENCES)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("clustered", [False, True])
def test_matches_scikit_learn_on_the_same_draws(rng, metric, weighted, clustered):
    y, a, b = make(rng)
    weights = rng.random(len(y)) if weighted else np.ones(len(y))
    clusters = rng.choice(list("abcdefghijklmnop"), len(y)) if clustered else None
    values = np.empty((19, 2))
    for resample in range(19):
        rows = np.repeat(np.arange(len(y)), times_drawn(y, clusters, resample))
        values[resample] = [
            REFERENCES[metric](y[rows], s[rows], sample_weight=weights[rows]) for s in (a, b)
        ]
    whole = [REFERENCES[metric](y, s, sample_weight=weights) for s in (a, b)]
    options = {"sample_weight": weights if weighted else None, "clusters": clusters}
    options |= {"resamples": 19, "level": 0.8}
    for each in (metric, attrgetter(metric)):
        for found, signs in [
            (bootstrap(y, a, each, **options), [1, 0]),
            (bootstrap_difference(y, a, b, each, **options), [1, -1]),
        ]:
            ordered = np.sort(values @ signs)
            expected = np.dot(whole, signs), ordered[1], ordered[-2], ordered.std(ddof=1)
            assert (found.estimate, found.low, found.high, found.standard_error) == pytest.approx(
                expected, abs=1e-12
            )


@pytest.mark.filterwarnings("ignore::fastroc.UndefinedMetricWarning")
@given(
    st.lists(st.tuples(st.booleans(), st.integers(-4, 4), st.integers(0, 5)), min_size=1),
    st.sampled_from(list(REFERENCES)),
    st.sampled_from([None, 1e-300, 0.1, 1e290]),
    st.booleans(),
)
def test_a_name_and_its_function_agree_on_any_rows(rows, metric, weight, clustered):
    y, scores, clusters = np.transpose(rows)
    options = {"resamples": 20, "clusters": clusters if clustered else None}
    options["sample_weight"] = weight and weight * (1 + clusters)
    named = bootstrap(y, scores, metric, **options).to_dict()
    for name, value in bootstrap(y, scores, attrgetter(metric), **options).to_dict().items():
        np.testing.assert_allclose(named[name], value, atol=1e-14)


def test_a_function_gets_the_evaluation_of_the_drawn_rows_to_keep(rng):
    y, _, scores = make(rng)
    scores, seen = scores.astype(np.float32), []
    bootstrap(y, scores, lambda ev: seen.append(ev) or ev.roc_auc, resamples=5)
    assert len(seen) == 6
    for resample, ev in enumerate(seen[1:]):
        rows = np.repeat(np.arange(len(y)), times_drawn(y, None, resample))
        expected = fastroc.evaluate(y[rows], scores[rows])
        for found, wanted in zip(ev.counts, expected.counts, strict=True):
            np.testing.assert_array_equal(found, wanted, strict=True)


def test_draws_are_uniform_and_independent():
    strata, tallies = np.array([0, 7, 1507]), np.empty((2000, 1507), np.uint8)
    draw(12345, 0, strata, tallies)
    assert (tallies[:, :7].sum(axis=1) == 7).all()
    assert (tallies[:, 7:].sum(axis=1) == 1500).all()
    assert chisquare(tallies.sum(axis=0)).pvalue > 0.01
    expected = np.random.default_rng(0).binomial(1500, 1 / 1500, 200_000)
    assert ks_2samp(tallies[:100, 7:].ravel(), expected).pvalue > 0.01
    assert abs(np.corrcoef(tallies[1:].ravel(), tallies[:-1].ravel())[0, 1]) < 0.002


def test_standard_error_is_near_delongs(rng):
    y, a, b = make(rng, 2000)
    single = fastroc.evaluate(y, a).roc_auc_interval().standard_error
    paired = fastroc.delong_test(y, a, a + b).difference.standard_error
    assert bootstrap(y, a).standard_error == pytest.approx(single, rel=0.05)
    assert bootstrap_difference(y, a, a + b).standard_error == pytest.approx(paired, rel=0.05)


@pytest.mark.parametrize("metric", ["roc_auc", lambda ev: ev.at(0.5).f1])
def test_same_bits_on_any_number_of_threads(rng, metric):
    y, a, b = make(rng, 40_000)
    results = []
    for count in (1, 2, 5):
        with fastroc.threads(count):
            results.append(
                bootstrap_difference(y, a, b, metric, resamples=120, sample_weight=b * b)
            )
    assert results[0] == results[1] == results[2]


def test_seeds(rng):
    y, _, s = make(rng)
    seeds = [0, 1, 2**80, None, None, np.random.default_rng(7)]
    assert len({bootstrap(y, s, resamples=50, seed=seed) for seed in seeds}) == len(seeds)
    assert bootstrap(y, s, resamples=50) == bootstrap(y, s, resamples=50, seed=0)


def test_swapping_the_models_mirrors_the_interval(rng):
    y, a, b = make(rng)
    forward, backward = bootstrap_difference(y, a, b), bootstrap_difference(y, b, a)
    assert (forward.low, forward.high) == (-backward.high, -backward.low)


def test_each_model_keeps_its_own_threshold_on_the_same_rows(rng):
    y, a, _ = make(rng)
    recalls = (lambda ev: ev.at(0.55).recall, lambda ev: ev.at(55).recall)
    with pytest.warns(UndefinedMetricWarning, match="no width"):
        found = bootstrap_difference(y, a, 100 * a, recalls, resamples=50)
    assert (found.estimate, found.low, found.high) == (0, 0, 0)


def test_a_zero_weight_row_is_absent(rng):
    y, a, _ = make(rng)
    weights, clusters = rng.integers(0, 3, len(y)), rng.integers(0, 20, len(y)).astype(float)
    kept = weights > 0
    a[~kept] = clusters[~kept] = np.nan
    assert bootstrap(y, a, sample_weight=weights, clusters=clusters) == bootstrap(
        y[kept], a[kept], sample_weight=weights[kept], clusters=clusters[kept]
    )
    clusters[last := np.flatnonzero(kept)[-1]] = np.nan
    with pytest.raises(ValueError, match=f"clusters has a missing value.*position {last}"):
        bootstrap(y, a, sample_weight=weights, clusters=clusters)


def test_copies_of_a_row_in_its_cluster_add_no_certainty(rng):
    y, a, _ = make(rng)
    rows = np.tile(np.arange(len(y)), 5)
    assert bootstrap(y[rows], a[rows], clusters=rows) == bootstrap(y, a, clusters=range(len(y)))


@pytest.mark.parametrize(
    ("y", "clusters", "estimate", "message"),
    [
        ([0, 0, 0, 1], None, 1, "two rows with each class"),
        ([0, 0, 1, 1], [7, 7, 7, 7], 1, "two clusters with each class"),
        ([0, 0, 1, 1], [1, 2, 3, 3], 1, "two clusters with each class"),
        ([1, 1, 1, 1], None, math.nan, "undefined"),
    ],
)
def test_too_little_to_resample(y, clusters, estimate, message):
    with pytest.warns(UndefinedMetricWarning, match=message):
        found = bootstrap(y, [1, 2, 3, 4], clusters=clusters)
    np.testing.assert_equal(found.estimate, estimate)
    assert np.isnan([found.low, found.high, found.standard_error]).all()


@pytest.mark.filterwarnings("error")
def test_one_class_is_enough_for_its_own_rate():
    found = bootstrap([0] * 100, range(100), lambda ev: ev.at(80).specificity)
    assert found.estimate == 0.8
    assert [found.low, found.high] == pytest.approx(
        binom.ppf([0.025, 0.975], 100, 0.8) / 100, abs=0.011
    )


def test_resamples_that_lose_a_class_are_counted_and_left_out():
    y, scores, clusters = np.bool_([1, 1, 0, 0, 0, 0]), [6, 3, 1, 2, 4, 5], list(range(6))
    lost = sum(np.ptp(np.repeat(np.int8(y), times_drawn(y, clusters, r))) == 0 for r in range(200))
    with pytest.warns(UndefinedMetricWarning, match=f"^{lost} of 200 resamples") as caught:
        found = bootstrap(y, scores, clusters=clusters, resamples=200)
    assert len(caught) == 1
    assert 0 <= found.low < found.high <= 1


def test_infinite_and_undefined_values():
    y, scores = [0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6]
    found = bootstrap(y, scores, lambda ev: math.inf if ev.roc_auc == 1 else ev.roc_auc)
    assert found.low < 1 < found.high == found.standard_error == math.inf
    values = iter([0.5, *[math.nan] * 10])
    with pytest.warns(UndefinedMetricWarning, match="10 of 10"):
        assert math.isnan(bootstrap(y, scores, lambda ev: next(values), resamples=10).low)


def test_memory_does_not_grow_with_the_resamples(rng):
    y, _, scores = make(rng, 20_000)
    peaks = []
    for resamples in (100, 100, 2000):
        tracemalloc.start()
        with fastroc.threads(1):
            bootstrap(y, scores, resamples=resamples)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]


def test_an_interrupt_stops_every_thread(rng):
    y, a, _ = make(rng, 40_000)
    calls = iter(range(10**6))

    def interrupted(ev):
        if next(calls) == 20:
            raise KeyboardInterrupt
        return ev.roc_auc

    with fastroc.threads(3), pytest.raises(KeyboardInterrupt):
        bootstrap(y, a, interrupted, resamples=100_000)
    assert next(calls) < 1000


def test_progress_bar(rng, capsys, monkeypatch):
    y, a, _ = make(rng)
    quiet = bootstrap(y, a, resamples=150)
    assert capsys.readouterr().err == ""
    assert bootstrap(y, a, resamples=150, progress=True) == quiet
    assert "150/150" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    with pytest.raises(ImportError, match="progress"):
        bootstrap(y, a, progress=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "auc"}, "metric must be one of"),
        ({"metric": ("ks", "ks")}, "metric must be one of"),
        ({"metric": lambda ev: ev.at(2)}, "one number or a flat array; got Confusion"),
        ({"metric": lambda ev: [[ev.ks]]}, "must return one number"),
        ({"resamples": 1}, "resamples must be"),
        ({"resamples": 100.5}, "resamples must be"),
        ({"resamples": 10**12}, "resamples must be"),
        ({"level": 95}, "level must lie between"),
        ({"seed": -1}, "seed must be"),
        ({"clusters": [1, 2]}, "clusters has 2 rows"),
        ({"clusters": [1, 2], "sample_weight": [0, 1, 1, 0]}, "clusters has 2 rows"),
        ({"clusters": ["a", None, "b", "b"]}, "clusters has a missing value.*position 1"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        bootstrap([0, 1, 0, 1], [1, 2, 3, 4], **options)


def test_a_metric_of_labels_and_scores_is_refused():
    with pytest.raises(ValueError, match="a function of an Evaluation alone"):
        fastroc.bootstrap([0, 0, 1, 1], [1, 3, 2, 4], fastroc.roc_auc_score)


def test_an_error_on_a_resample_says_so():
    def recall(ev):
        return ev.best("recall", at_most={"fpr": 0}).recall

    with pytest.raises(ValueError, match="on a resample"):
        fastroc.bootstrap([0, 0, 1, 1], [1, 3, 2, 4], recall)


@pytest.mark.filterwarnings("ignore:The bootstrap interval has no width")
def test_each_point_of_an_array_metric_has_its_own_interval(rng):
    y, grid = rng.random(300) < 0.4, [0.1, 0.5, 1]
    scores = y + rng.normal(size=(2, 300))
    for function, models in ((bootstrap, scores[:1]), (bootstrap_difference, scores)):
        band = function(y, *models, lambda ev: ev.tpr_at(grid), resamples=50).to_dict()
        for index, fpr in enumerate(grid):
            alone = function(y, *models, lambda ev, fpr=fpr: ev.tpr_at(fpr), resamples=50)
            assert {name: [band[name][index]] for name in band} == alone.to_dict()


def test_array_metrics_with_gaps(rng):
    y, s = rng.random(100) < 0.4, rng.random(100)
    bootstrap(y, s, lambda ev: ev.tpr_at([0.5, 1]), resamples=20)  # A closed end is no warning.
    with pytest.warns(UserWarning, match="undefined at some of its points"):
        band = bootstrap(y, s, lambda ev: ev.at([0.5, 2]).precision, resamples=20)
    assert np.isnan(band.low).tolist() == [False, True]
    with pytest.raises(ValueError, match="same shape every time"):
        bootstrap(y, s, lambda ev: ev.thresholds)
    with pytest.raises(ValueError, match="same shape every time"):
        bootstrap_difference(y, s, s, ("ks", lambda ev: [ev.ks]))
    with pytest.raises(ValueError, match="fewer resamples"):
        bootstrap(y, s, lambda ev: np.zeros(100_000))
