"""The curve drop-ins, against scikit-learn and known answers."""

import inspect
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

import fastroc
from fastroc._threads import ROWS_PER_THREAD
from tests.drop_ins import widened

CURVES = ["roc_curve", "precision_recall_curve", "det_curve"]
FUNCTIONS = [*CURVES, "confusion_matrix_at_thresholds"]
LABEL_SETS = [(0, 1), (-1, 1), (False, True), (0.0, 1.0), (1, 2), ("a", "b"), (0, 1, 2), (0, 0.5)]


def outcome(function, *args, **options):
    """The result, or None for a refusal, and the kinds of warning."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*args, **options)
        except ValueError:
            return None, []
    # Where scikit-learn leaves the warning to NumPy's 0 / 0, fastroc gives its own.
    names = [warning.category.__name__ for warning in caught]
    return result, [name.replace("RuntimeWarning", "UndefinedMetricWarning") for name in names]


def assert_as_sklearn(name, y, s, **options):
    ours, our_warnings = outcome(getattr(fastroc, name), y, s, **options)
    theirs, their_warnings = outcome(getattr(metrics, name), y, s, **options)
    if theirs is not None and np.asarray(s).dtype in (np.float16, np.float32):
        exact, _ = outcome(getattr(metrics, name), y, widened(s), **options)
        theirs = (*exact[:-1], theirs[-1])  # The thresholds keep their type.
    assert (ours is None) == (theirs is None)
    assert our_warnings == their_warnings
    for got, expected in zip(ours or (), theirs or (), strict=True):
        np.testing.assert_allclose(got, expected, rtol=0, atol=1e-12, strict=True)


@st.composite
def arguments(draw):
    labels = draw(st.sampled_from(LABEL_SETS))
    rows = draw(st.integers(1, 14))

    def column(values):
        return draw(st.lists(st.sampled_from(values), min_size=rows, max_size=rows))

    dtype = draw(st.sampled_from(["f2", "f4", "f8", "i8", "?"]))
    scores = np.array(column(range(draw(st.integers(1, 12))))).astype(dtype)
    weights = column([0, 0.25, 1, 1, 2]) if draw(st.booleans()) else None
    pos_label = draw(st.sampled_from([None, *labels, "z" if labels[0] == "a" else 7]))
    return column(labels), scores, {"sample_weight": weights, "pos_label": pos_label}


@pytest.mark.parametrize("name", FUNCTIONS)
@settings(max_examples=150)
@given(arguments(), st.booleans())
def test_agrees_with_sklearn(name, arguments, drop):
    y, s, options = arguments
    if name in CURVES:
        options = {**options, "drop_intermediate": drop}
    assert_as_sklearn(name, y, s, **options)


@pytest.mark.parametrize("name", [*FUNCTIONS, "auc"])
def test_signature_is_sklearns(name):
    def describe(module):
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        return [(each.name, each.kind, each.default) for each in parameters]

    assert describe(fastroc) == describe(metrics)


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.parametrize("drop", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_long_curves_on_any_number_of_threads(name, drop, weighted, rng):
    rows = 3 * ROWS_PER_THREAD + 5
    y = rng.random(rows) < 0.3
    s = (rng.normal(size=rows) + y).astype(np.float32)
    options = {"drop_intermediate": drop}
    options["sample_weight"] = rng.integers(1, 3, rows) / 4 if weighted else None
    with fastroc.threads(3):
        assert_as_sklearn(name, y, s, **options)
        shared = getattr(fastroc, name)(y, s, **options)
    with fastroc.threads(1):
        np.testing.assert_equal(getattr(fastroc, name)(y, s, **options), shared)


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize(
    ("y", "s", "w"),
    [
        ([0, 1], [0.1, np.nan], None),
        ([0, 1], [0.1, np.inf], None),
        ([0, 1, 1], [0.1, 0.2, np.nan], [1, 1, 0]),
        ([0, np.nan], [0.1, 0.2], None),
        ([0, 1], [0.1], None),
        ([0, 1], [[0.9, 0.1], [0.2, 0.8]], None),
        ([[0, 1], [1, 0]], [[0.9, 0.1], [0.2, 0.8]], None),
        ([0, 1], [0.1, 0.2], [0, 0]),
        ([0, 1], [0.1, 0.2], [1]),
        ([], [], None),
    ],
)
def test_refuses_what_sklearn_refuses(name, y, s, w):
    assert outcome(getattr(metrics, name), y, s, sample_weight=w)[0] is None
    with pytest.raises(ValueError, match=r"y_true|y_score|sample_weight"):
        getattr(fastroc, name)(y, s, sample_weight=w)


@pytest.mark.parametrize("name", CURVES)
def test_drop_intermediate_must_be_a_bool(name):
    with pytest.raises(ValueError, match="drop_intermediate"):
        getattr(fastroc, name)([0, 1], [1, 2], drop_intermediate="no")


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.parametrize("drop", [False, True])
def test_evaluation_gives_the_same_curves(name, drop, rng):
    y, s = rng.random(200) < 0.4, rng.integers(0, 90, 200).astype(np.float32)
    ev = fastroc.evaluate(y, s)
    curve = getattr(ev, name)(drop_intermediate=drop)
    np.testing.assert_equal(curve, getattr(fastroc, name)(y, s, drop_intermediate=drop))
    assert not any(np.shares_memory(part, own) for part in curve for own in ev.counts[:3])
    for library in (pd, pl):
        assert library.DataFrame(curve.to_dict()).shape == (len(curve.thresholds), 3)


def test_tie_at_the_top_starts_at_the_origin():
    fpr, tpr, thresholds = fastroc.roc_curve([0, 0, 1, 1, 1], [1, 0, 1, 1, 0])
    assert (fpr[0], tpr[0], thresholds[0]) == (0, 0, np.inf)
    assert fastroc.auc(fpr, tpr) == pytest.approx(7 / 12, abs=1e-15)


def test_signed_zeros_are_one_threshold():
    assert fastroc.roc_curve([1, 0], [0.0, -0.0]).thresholds.tolist() == [np.inf, 0]


def test_zero_weight_row_is_no_threshold():
    curve = fastroc.roc_curve([0, 1, 0], [1, 2, 3], sample_weight=[1, 1, 0])
    assert curve.thresholds.tolist() == [np.inf, 2, 1]


def test_large_integers_are_no_false_tie():
    y, s = [0, 1], np.array([2**53, 2**53 + 1])
    assert fastroc.auc(*fastroc.roc_curve(y, s)[:2]) == 1
    ev = fastroc.evaluate(y, s)
    assert ev.roc_curve().thresholds.tolist() == [np.inf, 2**53 + 1, 2**53]
    assert ev.at(ev.roc_curve().thresholds).fp.tolist() == [0, 0, 1]
    assert ev.det_curve().thresholds.tolist() == [2**53 + 1]


def test_counts_do_not_take_the_scores_dtype():
    y, s = np.repeat([1, 0, 1], 3000), np.repeat(np.float16([0.9, 0.5, 0.1]), 3000)
    assert fastroc.confusion_matrix_at_thresholds(y, s)[3].tolist() == [3000, 3000, 6000]


def test_whole_predict_proba_gets_a_hint():
    with pytest.raises(ValueError, match=r"y_score\[:, 1\]"):
        fastroc.roc_curve([0, 1], [[0.9, 0.1], [0.2, 0.8]])


@given(
    st.lists(st.tuples(st.integers(-5, 5), st.floats(-9, 9)), max_size=6),
    st.sampled_from([lambda x: x, sorted, lambda x: sorted(x, reverse=True)]),
)
def test_auc_agrees_with_sklearn(points, arrange):
    x, y = [point[0] for point in arrange(points)], [point[1] for point in points]
    expected, _ = outcome(metrics.auc, x, y)
    got, _ = outcome(fastroc.auc, x, y)
    assert type(got) is type(expected)
    assert got == pytest.approx(expected, abs=1e-12)


def test_auc_neither_wraps_nor_changes_its_input():
    assert fastroc.auc(np.uint8([2, 0]), np.uint8([200, 200])) == 400
    x = np.array([0.0, 1.0])
    assert fastroc.auc(x, x) == 0.5
    assert x.tolist() == [0, 1]
    assert np.isnan(fastroc.auc([np.nan, np.nan], x))


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        ([0, 2, 1], [0, 0, 0], "position 2"),
        ([0, 1], [0], "lengths"),
        ([0], [0], "2 points"),
        (["0", "1"], [0, 1], "real number"),
    ],
)
def test_auc_names_the_cause(x, y, cause):
    with pytest.raises(ValueError, match=cause):
        fastroc.auc(x, y)


@pytest.mark.parametrize("order", [1, -1])
def test_auc_takes_exact_steps_between_large_integers(order):
    assert fastroc.auc((10**18 + np.array([0, 10, 20]))[::order], [1, 1, 1]) == 20
    assert fastroc.auc(np.array([-(2**63), 2**63 - 1])[::order], [1, 1]) == 2.0**64
    assert fastroc.auc(np.float16([-6e4, 6e4])[::order], np.float16([6e4, 6e4])) == 7.2e9


@pytest.mark.parametrize(("x_type", "y_type"), ["ff", "fd", "dd", "qd", "fq"])
def test_auc_has_the_precision_of_sklearn(x_type, y_type, rng):
    x, y = np.sort(1000 * rng.random(500)).astype(x_type), rng.random(500).astype(y_type)
    assert fastroc.auc(x, y) == pytest.approx(metrics.auc(x, y), rel=1e-12)
