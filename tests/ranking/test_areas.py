"""roc_auc_score and average_precision_score on binary labels."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import fastroc
from fastroc import average_precision_score, roc_auc_score
from tests.references import naive_auc


def outcome(function, *args, **options):
    """The value and whether it warned, or the kind of refusal."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            return function(*args, **options), bool(caught)
        except NotImplementedError:
            return "not implemented", None
        except ValueError, IndexError:
            return "refused", None


def assert_like_sklearn(name, *args, **options):
    ours, we_warned = outcome(getattr(fastroc, name), *args, **options)
    theirs, they_warned = outcome(getattr(metrics, name), *args, **options)
    if isinstance(ours, str) or isinstance(theirs, str):
        assert ours == theirs
        return
    assert np.shape(ours) == np.shape(theirs)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-12)
    # With no positives at all, a weighted average is 0 there without a warning.
    assert we_warned == they_warned or (options.get("average") == "weighted" and ours == 0)


@st.composite
def binary_rows(draw):
    n = draw(st.integers(1, 30))
    classes = draw(
        st.sampled_from([(0, 1), (-1, 1), (False, True), (1, 2), ("a", "b"), (0.0, 1.0)])
    )
    rows = lambda elements: np.array(draw(st.lists(elements, min_size=n, max_size=n)))  # noqa: E731
    weights = rows(st.sampled_from([0.25, 1, 3.5])) if draw(st.booleans()) else None
    return rows(st.sampled_from(classes)), rows(st.integers(-5, 5)) / 4, weights


@given(binary_rows(), st.sampled_from([None, 0.1, 0.5, 1, 0, 1.5]))
def test_auc_is_like_sklearn(rows, max_fpr):
    y, s, w = rows
    assert_like_sklearn("roc_auc_score", y, s, sample_weight=w, max_fpr=max_fpr)


@given(binary_rows(), st.sampled_from([1, 0, 2, "b"]))
def test_average_precision_is_like_sklearn(rows, pos_label):
    y, s, w = rows
    if isinstance(pos_label, str) != (y.dtype.kind == "U"):
        pos_label = y[0].item()
    assert_like_sklearn("average_precision_score", y, s, sample_weight=w, pos_label=pos_label)


def test_a_real_model():
    x, y = load_breast_cancer(return_X_y=True)
    x = scale(x[:, :4])
    s = LogisticRegression().fit(x[::2], y[::2]).predict_proba(x[1::2])[:, 1]
    assert roc_auc_score(y[1::2], s) == naive_auc(y[1::2], s)
    for name in ("roc_auc_score", "average_precision_score"):
        assert_like_sklearn(name, y[1::2], s)
        assert_like_sklearn(name, y[1::2], s, sample_weight=np.abs(x[1::2, 0]))


@pytest.mark.parametrize(
    ("y", "s", "w", "expected"),
    [
        ([1, 1, 1, 0], [3, 2, 0, 1], np.float32([2**24, 1, 1, 1]), 16777217 / 16777218),
        (np.repeat([1, 0, 1], 3000), np.repeat(np.float16([0.9, 0.5, 0.1]), 3000), None, 0.5),
        (np.arange(140_000) % 2, np.arange(140_000), None, 70_001 / 140_000),
        ([0, 0, 1, 1, 1], [1, 0, 1, 1, 0], None, 7 / 12),
        ([0, 1], np.int64([2**53, 2**53 + 1]), None, 1),
        ([1, 0], [0.0, -0.0], None, 0.5),
        ([0, 0, 1, 1], np.float32([40, 41, 42, 43]), None, 1),
        ([0, 0, 1, 1], [4, 2, 3, 1], None, 0.25),
        ([0, 1, 0], [1, 2, 3], [1, 1, 0], 1),
    ],
)
def test_known_aucs(y, s, w, expected):
    assert roc_auc_score(y, s, sample_weight=w) == expected


def test_hanley_and_mcneil_1982():
    s = np.repeat([1, 2, 3, 4, 5] * 2, [33, 6, 6, 11, 2, 3, 2, 2, 11, 33])
    assert roc_auc_score(np.repeat([0, 1], [58, 51]), s) == pytest.approx(0.893171061528059, 1e-14)


@pytest.mark.parametrize("y", [[1, 0, 0], [0, 1, 0], [0, 0, 1]])
def test_order_within_a_tie_does_not_matter(y):
    assert roc_auc_score(y, [2, 2, 2]) == 0.5
    assert average_precision_score(y, [2, 2, 2]) == 1 / 3


def test_a_zero_weight_row_costs_no_precision():
    assert average_precision_score([0, 1, 0], [1, 2, 3], sample_weight=[1, 1, 0]) == 1


@pytest.mark.parametrize("n", [1000, 100_000])
def test_perfect_separation_is_exactly_one(rng, n):
    s, w = rng.random(n), rng.random(n)
    assert roc_auc_score(s > 0.4, s, sample_weight=w) == 1
    assert roc_auc_score(s < 0.4, s, sample_weight=w) == 0
    assert average_precision_score(s > 0.4, s, sample_weight=w) == 1


@pytest.mark.parametrize("max_fpr", [None, 0.5])
def test_one_class_is_nan_with_a_warning_at_the_callers_line(max_fpr):
    with pytest.warns(fastroc.UndefinedMetricWarning) as caught:
        assert np.isnan(roc_auc_score([1, 1, 1], [1, 2, 3], max_fpr=max_fpr))
    assert caught[0].filename == __file__


def test_pos_label():
    assert roc_auc_score(["ill", "well"], [0.9, 0.1]) == 0
    assert roc_auc_score(["ill", "well"], [0.9, 0.1], pos_label="ill") == 1


@pytest.mark.parametrize("area", [roc_auc_score, average_precision_score])
def test_refusals_name_the_cause(area):
    with pytest.raises(ValueError, match=r"y_score.*position 1"):
        area([0, 1, 0, 1], [0.1, np.nan, 0.3, 0.4])
    with pytest.raises(ValueError, match=r"y_score\[:, 1\]"):
        area([0, 1], [[0.9, 0.1], [0.2, 0.8]])
    with pytest.raises(ValueError, match="average must be one of"):
        area([0, 1], [0.1, 0.8], average="mean")


@pytest.mark.parametrize("repeats", [1, 20_000])
def test_any_byte_but_zero_is_true(repeats):
    mask = np.tile(np.uint8([0, 255, 0, 2]), repeats).view(bool)
    assert roc_auc_score(mask, mask) == average_precision_score(mask, mask) == 1


@pytest.mark.parametrize("decimals", [3, 15])
def test_a_long_weighted_curve_drops_the_points_that_sklearn_drops(rng, decimals):
    y, s = rng.random(150_000) < 0.5, rng.random(150_000).round(decimals)
    w = np.where(y, 0.7, 0.1)
    curves = (library.roc_curve(y, s, sample_weight=w) for library in (fastroc, metrics))
    for ours, theirs in zip(*curves, strict=True):
        np.testing.assert_array_equal(ours, theirs)
