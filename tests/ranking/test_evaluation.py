"""`evaluate`: areas, intervals and bounds, against references and known answers."""

import dataclasses
import itertools
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

import fastroc
from fastroc import UndefinedMetricWarning
from tests.references import naive_auc

# Hanley and McNeil 1982: ratings of CT images, from 1 to 5.
CT_LABELS = np.repeat([0, 1], [58, 51])
CT_RATINGS = np.repeat([1, 2, 3, 4, 5] * 2, [33, 6, 6, 11, 2, 3, 2, 2, 11, 33])


@st.composite
def samples(draw):
    row = st.tuples(st.integers(0, 9), st.sampled_from([0.1, 1.0, 3.0]))
    positives, negatives = (draw(st.lists(row, min_size=2, max_size=12)) for _ in range(2))
    s, w = map(np.array, zip(*positives, *negatives, strict=True))
    y = np.repeat([1, 0], [len(positives), len(negatives)])
    return y, s, w if draw(st.booleans()) else None


def area_between(x, y, low, high):
    """Segment by segment, each cut to the range."""
    area = 0.0
    for (x0, y0), (x1, y1) in itertools.pairwise(zip(x, y, strict=True)):
        start, stop = max(x0, low), min(x1, high)
        if start < stop:
            area += (stop - start) * np.interp([start, stop], [x0, x1], [y0, y1]).mean()
    return area


def binned(y, s, w, width):
    """The result of an accumulator whose bins hold `width` integer scores each."""
    bins = np.unique(s // width)[::-1]
    minima, maxima = (np.array([end(s[s // width == b]) for b in bins]) for end in (min, max))
    counts = fastroc.evaluate(y, s // width, w).counts
    return fastroc.Evaluation(counts._replace(thresholds=minima), maxima)


@given(samples())
def test_areas_agree_with_references(sample):
    y, s, w = sample
    ev = fastroc.evaluate(y, s, w)
    assert ev.exact
    assert ev.roc_auc == pytest.approx(naive_auc(y, s, w), abs=1e-14)
    expected = metrics.average_precision_score(y, s, sample_weight=w)
    assert ev.average_precision == pytest.approx(expected, abs=1e-14)
    assert ev.roc_auc_bounds == (ev.roc_auc, ev.roc_auc)
    assert ev.average_precision_bounds == (ev.average_precision, ev.average_precision)


@given(samples())
def test_ks_and_equal_error_rate(sample):
    y, s, w = sample
    ev = fastroc.evaluate(y, s, w)
    fpr, tpr, _ = metrics.roc_curve(y, s, sample_weight=w)
    assert ev.ks == pytest.approx(np.abs(tpr - fpr).max(), abs=1e-14)
    assert ev.equal_error_rate == pytest.approx(np.interp(1, fpr + tpr, fpr), abs=1e-14)


@pytest.mark.parametrize("shift", [-1, 0, 0.5, 9])
def test_ks_of_many_rows_is_scipys(shift, rng):
    y = rng.random(150_000) < 0.2
    s = rng.normal(size=len(y)) + shift * y
    expected = stats.ks_2samp(s[y], s[~y], method="asymp").statistic
    assert fastroc.evaluate(y, s).ks == pytest.approx(expected, abs=1e-14)


@given(samples(), st.lists(st.integers(0, 20), min_size=2, max_size=2, unique=True))
def test_partial_auc(sample, twentieths):
    y, s, w = sample
    low, high = (end / 20 for end in sorted(twentieths))
    ev = fastroc.evaluate(y, s, w)
    fpr, tpr, _ = metrics.roc_curve(y, s, sample_weight=w)
    assert ev.partial_auc(fpr=(low, high)) == pytest.approx(area_between(fpr, tpr, low, high))
    assert ev.partial_auc(tpr=(low, high)) == pytest.approx(area_between(tpr, 1 - fpr, low, high))
    expected = metrics.roc_auc_score(y, s, sample_weight=w, max_fpr=high)
    assert ev.partial_auc(fpr=(0, high), standardized=True) == pytest.approx(expected, abs=1e-13)
    # Swapping the classes and the direction swaps the axes.
    mirrored = fastroc.evaluate(1 - y, -s, w).partial_auc(tpr=(1 - high, 1), standardized=True)
    assert mirrored == pytest.approx(expected, abs=1e-13)


@pytest.mark.parametrize("span", [(0, 1e-320), (0, 0.1), (0.3, 0.6), (1 - 2**-53, 1), (0, 1)])
@pytest.mark.parametrize("axis", ["fpr", "tpr"])
def test_standardized_area_of_a_perfect_model_is_one(axis, span, rng):
    ev = fastroc.evaluate(np.arange(99) > 40, np.arange(99), rng.random(99))
    assert ev.partial_auc(**{axis: span}, standardized=True) == 1


def test_standardized_area_never_goes_below_zero():
    with pytest.warns(UndefinedMetricWarning, match="below chance"):
        area = fastroc.evaluate([1, 0], [1, 2]).partial_auc(fpr=(0.9, 1), standardized=True)
    assert math.isnan(area)


@pytest.mark.parametrize(
    "span",
    [{}, {"fpr": (0, 1), "tpr": (0, 1)}, {"fpr": 0.1}, {"fpr": (0.2, 0.2)}, {"tpr": (90, 100)}],
)
def test_partial_auc_refuses_a_bad_range(span):
    with pytest.raises(ValueError, match=r"fpr|tpr"):
        fastroc.evaluate([0, 1], [1, 2]).partial_auc(**span)


def test_published_interval():
    interval = fastroc.evaluate(CT_LABELS, CT_RATINGS).roc_auc_interval()
    found = interval.estimate, interval.standard_error**2, interval.low, interval.high
    expected = 0.893171061528059, 0.000943989270262985, 0.832952327658172, 0.953389795397947
    assert found == pytest.approx(expected, rel=1e-13)
    assert (interval.level, interval.method) == (0.95, "delong")


def test_tpr_between_two_points():
    ev = fastroc.evaluate(CT_LABELS, CT_RATINGS)
    assert ev.tpr_at(0.1) == 33 / 51
    assert ev.tpr_at(0.1, interpolate=True) == pytest.approx(36.8 / 51)


@given(samples())
def test_tpr_at(sample):
    ev = fastroc.evaluate(*sample)
    fpr, tpr, _ = ev.roc_curve(drop_intermediate=False)
    budgets = np.r_[fpr, np.linspace(0, 1, 12)]
    assert ev.tpr_at(budgets).tolist() == [tpr[fpr <= budget].max() for budget in budgets]
    assert ev.tpr_at(budgets, interpolate=True) == pytest.approx(np.interp(budgets, fpr, tpr))


@pytest.mark.filterwarnings("ignore:DeLong's interval has no width")
@given(samples())
def test_delong_variance_is_that_of_the_pairs(sample):
    y, s, _ = sample
    wins = (np.sign(s[y == 1, None] - s[y == 0]) + 1) / 2
    variance = sum(np.var(means, ddof=1) / len(means) for means in (wins.mean(0), wins.mean(1)))
    for method in ("delong", "logit"):
        interval = fastroc.evaluate(y, s).roc_auc_interval(method=method)
        assert interval.standard_error**2 == pytest.approx(variance, abs=1e-15)
        assert 0 <= interval.low <= interval.estimate <= interval.high <= 1


def test_logit_interval():
    interval = fastroc.evaluate(CT_LABELS, CT_RATINGS).roc_auc_interval(0.9, method="logit")
    auc = interval.estimate
    ends = stats.norm.interval(
        0.9, stats.logistic.ppf(auc), interval.standard_error / (auc * (1 - auc))
    )
    assert [interval.low, interval.high] == pytest.approx(stats.logistic.cdf(ends), rel=1e-13)


def test_delong_variance_does_not_overflow():
    n = 70_000
    interval = fastroc.evaluate(np.arange(2 * n) % 2, np.arange(2 * n)).roc_auc_interval()
    assert interval.estimate == (n + 1) / (2 * n)
    assert interval.standard_error**2 == pytest.approx((n + 1) / (6 * n * n), rel=1e-11)


def test_degenerate_intervals_warn():
    with pytest.warns(UndefinedMetricWarning, match="two rows"):
        interval = fastroc.evaluate([0, 0, 1], [1, 2, 3]).roc_auc_interval()
    assert interval.estimate == 1
    assert np.isnan([interval.low, interval.high, interval.standard_error]).all()
    with pytest.warns(UndefinedMetricWarning, match="no width"):
        interval = fastroc.evaluate([0, 0, 1, 1], [1, 2, 3, 4]).roc_auc_interval(method="logit")
    assert (interval.low, interval.high) == (1, 1)


def test_interval_refusals():
    y, s = [0, 1, 0, 1], [1, 2, 3, 4]
    with pytest.raises(ValueError, match="unweighted"):
        fastroc.evaluate(y, s, [1, 1, 1, 2]).roc_auc_interval()
    with pytest.raises(ValueError, match="level"):
        fastroc.evaluate(y, s).roc_auc_interval(95)
    with pytest.raises(ValueError, match="method"):
        fastroc.evaluate(y, s).roc_auc_interval(method="exact")


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize(
    "ask",
    [
        lambda ev: ev.roc_auc,
        lambda ev: ev.ks,
        lambda ev: ev.equal_error_rate,
        lambda ev: ev.tpr_at(0.1),
        lambda ev: ev.partial_auc(fpr=(0, 0.1)),
        lambda ev: ev.roc_auc_interval().low,
        lambda ev: ev.roc_curve().fpr + ev.roc_curve().tpr,
        lambda ev: ev.det_curve().fpr + ev.det_curve().fnr,
    ],
)
def test_one_class_gives_nan_and_a_warning_at_the_callers_line(label, ask):
    ev = fastroc.evaluate([label] * 3, [1, 2, 3])
    with pytest.warns(UndefinedMetricWarning) as caught:
        assert np.isnan(ask(ev)).all()
    assert caught[0].filename == __file__
    assert "roc_auc=nan" in repr(ev)


def test_average_precision_needs_only_positives():
    assert fastroc.evaluate([1, 1], [1, 2]).average_precision == 1
    with pytest.warns(UndefinedMetricWarning):
        assert math.isnan(fastroc.evaluate([0, 0], [1, 2]).average_precision)


def test_masks_are_flattened(rng):
    y, s = rng.random((2, 5, 4)) < 0.5, np.asfortranarray(rng.random((2, 5, 4)))
    ev = fastroc.evaluate(y, s)
    assert ev.roc_auc == naive_auc(y.ravel(), s.ravel())
    assert (ev.positives, ev.negatives) == (y.sum(), (~y).sum())


def test_is_immutable_and_pickles():
    s = np.array([0.1, 0.6, 0.4, 0.8])
    ev = fastroc.evaluate(["no", "no", "yes", "yes"], s, pos_label="yes")
    s[:] = 0
    for result in (ev, pickle.loads(pickle.dumps(ev))):
        assert (result.roc_auc, result.best("f1").threshold) == (0.75, 0.4)
        with pytest.raises(dataclasses.FrozenInstanceError):
            result.roc_auc = 1
        for array in (result.thresholds, result.at(result.thresholds).tp):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 1


@given(samples(), st.integers(2, 10))
def test_bounds_hold_the_exact_areas(sample, width):
    exact, ev = fastroc.evaluate(*sample), binned(*sample, width)
    assert ev.exact == (len(ev.thresholds) == len(exact.thresholds))
    for area in ("roc_auc", "average_precision"):
        low, high = getattr(ev, f"{area}_bounds")
        assert 0 <= low <= getattr(exact, area) <= high <= 1
        assert getattr(ev, area) == (low + high) / 2
        assert (low == high) == ev.exact


@pytest.mark.parametrize("scale", [None, 1e-300, 0.1, 1e290])
def test_bounds_are_reached_by_the_extreme_orders(scale):
    # The middle bin, of scores from 1000 to 1999, has 400 rows of each class.
    y = np.repeat([1, 0, 1, 0, 1, 0], [30, 50, 400, 400, 20, 90])
    w = None if scale is None else np.full(len(y), scale)
    best, worst = np.repeat([1999, 1000], 400), 1000 + np.arange(800)
    for end, middle in enumerate((worst, best)):
        s = np.r_[np.full(80, 2000), middle, np.zeros(110, int)]
        exact, ev = fastroc.evaluate(y, s, w), binned(y, s, w, 1000)
        assert ev.roc_auc_bounds[end] == pytest.approx(exact.roc_auc, abs=1e-5)
        assert ev.average_precision_bounds[end] == pytest.approx(exact.average_precision, abs=1e-3)
        assert ev.roc_auc_bounds[0] <= exact.roc_auc <= ev.roc_auc_bounds[1]


def test_a_binned_result_never_looks_exact():
    y, s = np.array([0, 0, 1, 0, 1, 1]), np.array([1, 2, 4, 6, 7, 8])
    ev = binned(y, s, None, 4)
    assert repr(ev).startswith("Evaluation(roc_auc=0.888889 (0.777777 to 1), ")
    assert "approximate" in repr(ev)
    assert not pickle.loads(pickle.dumps(ev)).exact
    cuts = [0, 1, 2.5, 4, 7.5, 8, 9]
    assert ev.at(cuts) == fastroc.evaluate(y, s).at(cuts)
    for inside in (1.5, 2, 7):
        with pytest.raises(ValueError, match="inside a bin"):
            ev.at(inside)
    with pytest.raises(ValueError, match="max_bins"):
        ev.roc_auc_interval()
