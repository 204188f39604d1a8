"""`delong_test` and `compare`."""

import math
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm, rankdata

import fastroc
from fastroc import UndefinedMetricWarning, compare, delong_test
from fastroc.inference.comparison import holm

Y, A, B = [0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6], [1, 4, 5, 2, 3, 6]


def naive_difference(y, a, b):
    """The difference of the AUCs and its variance, from the table of all pairs."""
    y, a, b = np.asarray(y, bool), np.asarray(a, float), np.asarray(b, float)
    table = (np.sign(a[y, None] - a[~y]) - np.sign(b[y, None] - b[~y])) / 2
    means = table.mean(axis=0), table.mean(axis=1)
    return table.mean(), sum(each.var(ddof=1) / len(each) for each in means)


def three_models(rng, rows=300):
    y = rng.random(rows) < 0.4
    skills = {"fair": 1.0, "good": 1.6, "poor": 0.6}
    return y, {name: skill * y + rng.normal(size=rows) for name, skill in skills.items()}


def test_sign_of_z():
    forward, backward = delong_test(Y, A, B), delong_test(Y, B, A)
    assert (forward.z, forward.p_value) == pytest.approx((1.224745, 0.220671), abs=1e-6)
    assert (backward.z, backward.p_value) == (-forward.z, forward.p_value)
    assert backward.difference.low == -forward.difference.high


@pytest.mark.filterwarnings("ignore:.*differ with no variance")
@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(-40, 40)), min_size=4), st.data())
def test_matches_the_table_of_pairs(rows, data):
    positives = data.draw(st.integers(2, len(rows) - 2))
    y = data.draw(st.permutations([1] * positives + [0] * (len(rows) - positives)))
    a, b = zip(*rows, strict=True)
    found = delong_test(y, a, np.float32(b)).difference
    expected = naive_difference(y, a, b)
    assert (found.estimate, found.standard_error**2) == pytest.approx(expected, abs=1e-14)
    assert -1 <= found.low <= found.estimate <= found.high <= 1


@pytest.mark.filterwarnings("error")
def test_a_model_against_itself():
    test = delong_test(Y, A, np.exp(A))
    assert (test.z, test.p_value, test.difference.low, test.difference.high) == (0, 1, 0, 0)


def test_unequal_aucs_with_no_variance():
    with pytest.warns(UndefinedMetricWarning, match="no variance"):
        test = delong_test(Y, [7] * 6, Y)
    assert (test.z, test.p_value, test.difference.estimate) == (-math.inf, 0, -0.5)


@pytest.mark.parametrize(("y", "estimate"), [([0, 0, 1], 1), ([0, 1, 1], 1), ([1, 1, 1], math.nan)])
def test_too_few_rows_of_a_class(y, estimate):
    with pytest.warns(UndefinedMetricWarning, match="two rows of each class"):
        test = delong_test(y, [1, 2, 3], [3, 2, 1])
    with pytest.warns(UndefinedMetricWarning, match="two rows of each class"):
        comparison = compare(y, {"a": [1, 2, 3], "b": [3, 2, 1]})
    interval = comparison.intervals["a"]
    np.testing.assert_array_equal([test.difference.estimate, interval.estimate], estimate)
    assert np.isnan([test.z, test.p_value, test.difference.low, test.difference.high]).all()
    assert np.isnan([interval.low, interval.high, comparison.p_value("a", "b")]).all()
    assert "nan" in repr(comparison)


def test_counts_past_32_bits():
    n = 70_000
    scores = np.arange(2 * n)
    found = delong_test(scores % 2, scores, np.zeros(2 * n)).difference
    assert found.estimate == 1 / (2 * n)
    assert found.standard_error**2 == pytest.approx((n + 1) / (6 * n**2), rel=1e-12, abs=0)


def test_models_that_differ_in_one_pair():
    """Two variances less twice their covariance would leave only rounding error here."""
    n = 100_000
    a = np.arange(2 * n)
    b = a.copy()
    b[[0, 1]] = 1, 0
    assert delong_test(a % 2, a, b).z == pytest.approx(math.sqrt(0.5), rel=1e-10)


def test_tiny_p_values_keep_their_digits(rng):
    y = np.arange(2000) % 2
    test = delong_test(y, 2 * y + rng.normal(size=2000), rng.normal(size=2000))
    assert 0 < test.p_value < 1e-100
    assert test.p_value == pytest.approx(2 * norm.sf(test.z), rel=1e-10, abs=0)


def test_same_bits_on_any_number_of_threads(rng):
    y, models = three_models(rng, 300_000)
    a, b = models["good"].astype(np.float32), models["fair"].round(3)
    results = []
    for count in (1, 2, 5):
        with fastroc.threads(count):
            results.append(delong_test(y, a, b))
            assert compare(y, {"a": a, "b": b}).test("a", "b") == results[0]
    assert results[0] == results[1] == results[2]
    gap = fastroc.roc_auc_score(y, a) - fastroc.roc_auc_score(y, b)
    assert results[0].difference.estimate == pytest.approx(gap, abs=1e-15)


@pytest.mark.parametrize("shape", [np.sign, np.sort, lambda s: s.round(2), lambda s: s**9])
def test_many_buckets_match_midranks(rng, shape):
    y, models = three_models(rng, 150_000)
    a, b = shape(models["good"]), models["fair"]
    gaps = [
        (rankdata(a)[rows] - rankdata(a[rows]) - rankdata(b)[rows] + rankdata(b[rows]))
        / (~rows).sum()
        for rows in (y, ~y)
    ]
    z = gaps[0].mean() / math.sqrt(sum(gap.var(ddof=1) / len(gap) for gap in gaps))
    assert delong_test(y, a, b).z == pytest.approx(z, rel=1e-11)


def test_labels_of_any_kind():
    names = ["well"] * 3 + ["ill"] * 3
    assert delong_test(names, A, B, pos_label="ill") == delong_test(Y, A, B)
    assert delong_test(Y, A, B, pos_label=0).z == -delong_test(Y, A, B).z
    assert delong_test(np.repeat(np.bool_(Y), 2)[::2], A, B) == delong_test(Y, A, B)
    assert compare(names, {"b": B, "a": A}, pos_label="ill").best == "a"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: delong_test(Y, A, B, sample_weight=[1] * 5), "sample_weight has 5 rows"),
        (lambda: compare(Y, {"a": A}, clusters=[1] * 5), "clusters has 5 rows"),
        (lambda: delong_test(Y, A, B[:5]), "score_b has 5 rows"),
        (lambda: delong_test(Y, [1, math.nan, 3, 4, 5, 6], B), "score_a has NaN.*position 1"),
        (lambda: delong_test(Y, A, B, level=95), "level must lie between"),
        (lambda: compare(Y, {"a": A, "b": [*B[:5], math.inf]}), r"models\['b'\].*position 5"),
        (lambda: compare(Y, [A, B]), "must map names to scores"),
        (lambda: compare(Y, {}), "models is empty"),
        (lambda: compare(Y, pd.DataFrame(np.c_[A, B], columns=["m", "m"])), "repeats a name"),
        (lambda: compare(Y, {1: A, "1": B}), "repeats a name"),
        (lambda: compare(Y, {"a": A, "b": B}).test("a", "c"), "two different models"),
        (lambda: compare(Y, {"a": A, "b": B}).p_value("a", "a"), "two different models"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_compare_ranks_and_agrees_with_its_parts(rng):
    y, models = three_models(rng)
    comparison = compare(y, models, level=0.9)
    assert (comparison.models, comparison.best) == (["good", "fair", "poor"], "good")
    for name, scores in models.items():
        alone = fastroc.evaluate(y, scores)
        assert comparison.intervals[name] == alone.roc_auc_interval(0.9)
        assert comparison.evaluations[name].average_precision == alone.average_precision
    for a, b in [("good", "poor"), ("poor", "fair")]:
        assert comparison.test(a, b) == delong_test(y, models[a], models[b], level=0.9)
        assert comparison.p_value(a, b) == comparison.p_value(b, a) >= comparison.test(a, b).p_value
    assert repr(pickle.loads(pickle.dumps(comparison))) == repr(comparison)


def test_equal_models_stay_in_the_order_given():
    comparison = compare(Y, {"z": A, "a": A, "m": A})
    assert (comparison.models, comparison.p_value("m", "z")) == (["z", "a", "m"], 1)


def test_holm_steps_down_and_stops_at_1():
    assert holm([0.04, 0.01, 0.03, 0.6, 0.7]) == pytest.approx([0.12, 0.05, 0.12, 1, 1])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_in_and_out(rng, frame):
    y, models = three_models(rng)
    comparison = compare(y, frame(models))
    by_model, by_pair = frame(comparison.to_dict()), frame(comparison.to_dict(pairs=True))
    assert np.asarray(by_model["model"]).tolist() == ["good", "fair", "poor"]
    assert np.asarray(by_model["p_value"])[2] == comparison.p_value("good", "poor")
    assert np.asarray(by_pair["worse"]).tolist() == ["fair", "poor", "poor"]
    last = delong_test(y, models["fair"], models["poor"])
    assert np.asarray(by_pair["unadjusted_p_value"])[2] == last.p_value
    assert np.asarray(frame(last.to_dict())["difference"]).tolist() == [last.difference.estimate]


def test_one_model():
    comparison = compare(Y, {"only": A})
    assert "p_value" not in repr(comparison)
    assert len(pl.DataFrame(comparison.to_dict())) == 1
    assert len(pl.DataFrame(comparison.to_dict(pairs=True))) == 0


def test_warns_of_scores_that_point_the_other_way(rng):
    y, models = three_models(rng)
    with pytest.warns(UserWarning, match="'loss' lies below 0.5") as caught:
        comparison = compare(y, {"loss": -models["good"], "poor": models["poor"]})
    assert [warning.filename for warning in caught] == [__file__]
    assert comparison.best == "poor"


def test_prints_every_model_with_its_name_as_text():
    assert repr(compare(Y, {"old": B, "new": A})).splitlines()[1:] == [
        "model   roc_auc      low  high    behind  p_value",
        "  new  0.888889  0.58091     1",
        "  old  0.555556        0     1  0.333333    0.221",
    ]
    assert len(repr(compare(Y, dict.fromkeys(range(30), A))).splitlines()) == 32
    assert r"'two\nlines'" in repr(compare(Y, {"two\nlines": A}))
    page = compare(Y, {"<b>a & b</b>": A, "b": B})._repr_html_()
    assert "<td>&lt;b&gt;a &amp; b&lt;/b&gt;</td>" in page
