"""An `Evaluation`'s losses, calibration and summary row."""

import math
import pickle

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve

import fastroc
from fastroc import UndefinedMetricWarning
from fastroc.ranking.summary import SUMMARY_COLUMNS, summary_columns

LOSSES = ("log_loss", "brier_score", "normalized_entropy")


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("rows", "decimals"), [(50, 1), (3000, 2), (150_000, 6), (70_000, 15)])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_losses_are_scikit_learns(dtype, rows, decimals, weighted, rng):
    p = rng.random(rows).round(decimals).astype(dtype)
    y, w = rng.random(rows) < p, rng.random(rows) if weighted else None
    y[:2], p[:2] = [True, False], [0, 1]  # Only clipping keeps these finite.
    ev, close = fastroc.evaluate(y, p, w), 1e-5 if dtype == "f4" else 1e-11
    loss = metrics.log_loss(y, p, sample_weight=w)
    base = metrics.log_loss(y, np.full(rows, np.average(y, weights=w)), sample_weight=w)
    expected = [loss, metrics.brier_score_loss(y, p, sample_weight=w), loss / base]
    assert [getattr(ev, name) for name in LOSSES] == pytest.approx(expected, rel=close)
    with fastroc.threads(1):
        assert fastroc.evaluate(y, p, w).log_loss == ev.log_loss


@pytest.mark.parametrize(("dtype", "bits"), [("?", 52), ("u1", 52), ("f2", 10), ("f4", 23)])
def test_a_certain_miss_costs_the_precision_of_the_type(dtype, bits):
    ev = fastroc.evaluate([0, 1], np.array([1, 0], dtype))
    assert (ev.log_loss, ev.brier_score) == pytest.approx((bits * math.log(2), 1))


@pytest.mark.parametrize("scores", [[-0.1, 0.5], [0.5, 1.5]])
def test_other_scores_are_refused_but_nan_in_tables(scores):
    ev = fastroc.evaluate([0, 1], scores)
    for name in LOSSES:
        with pytest.raises(ValueError, match=r"probabilities in \[0, 1\]"):
            getattr(ev, name)
        assert np.isnan(ev.to_dict()[name]).all()
    with pytest.raises(ValueError, match="uniform"):
        ev.calibration(strategy="uniform")
    assert math.isnan(ev.calibration().expected_error)


def test_one_class_has_losses_but_no_base_rate_to_beat():
    ev = fastroc.evaluate([0, 0], [0.5, 0.5])
    assert ev.log_loss == pytest.approx(math.log(2))
    with pytest.warns(UndefinedMetricWarning):
        assert math.isnan(ev.normalized_entropy)
    with pytest.warns(UndefinedMetricWarning) as caught:
        assert ev.to_dict()["brier_score"] == 0.25
    assert len(caught) == 1


@pytest.mark.parametrize("weighted", [False, True])
def test_the_summary_row_is_the_attributes(weighted, rng):
    y, p = rng.random(200) < 0.3, rng.random(200)
    ev = fastroc.evaluate(y, p, rng.random(200) if weighted else None)
    assert ev.to_dict() == {name: getattr(ev, name) for name in SUMMARY_COLUMNS}
    assert summary_columns([ev, ev])["ks"].tolist() == [ev.ks] * 2
    if not weighted:
        assert ev.gini == pytest.approx(stats.somersd(y, p).statistic)


@pytest.mark.parametrize(
    ("strategy", "decimals"), [("uniform", 1), ("uniform", 9), ("quantile", 9)]
)
def test_calibration_is_scikit_learns(strategy, decimals, rng):
    p = (rng.random(1000) ** 9).round(decimals)
    y = rng.random(1000) < p
    table = pickle.loads(pickle.dumps(fastroc.evaluate(y, p).calibration(10, strategy)))
    rates, means = calibration_curve(y, p, n_bins=10, strategy=strategy)
    assert table.positive_rate == pytest.approx(rates)
    assert table.mean_score == pytest.approx(means)
    assert table.expected_error == pytest.approx(np.average(abs(rates - means), weights=table.rows))
    ends = stats.binomtest(table.positives[-1], table.rows[-1]).proportion_ci(method="wilson")
    assert [table.to_dict()[end][-1] for end in ("low", "high")] == pytest.approx(ends)


@pytest.mark.parametrize("tie", [-1, 100])
def test_a_large_tie_is_not_split_and_swallows_no_other_bin(tie):
    table = fastroc.evaluate(np.arange(100) % 2, np.r_[:6, [tie] * 94]).calibration()
    assert sorted(table.rows) == [6, 94]


def test_weights_count_as_repeated_rows(rng):
    y, p, w = rng.random(99) < 0.5, rng.random(99), rng.integers(1, 5, 99)
    table = fastroc.evaluate(y, p, w).calibration()
    repeated = fastroc.evaluate(y.repeat(w), p.repeat(w)).calibration()
    for name in ("rows", "positive_rate", "mean_score", "min_score", "expected_error"):
        assert getattr(table, name) == pytest.approx(getattr(repeated, name))
    assert "nan" in repr(table)
    with pytest.raises(ValueError, match="weights"):
        table.interval()


def test_binned_results_are_close_and_warn(rng):
    p = rng.random(20_000)
    y, accumulator = rng.random(len(p)) < p, fastroc.Accumulator(max_bins=256)
    accumulator.update(y, p)
    for ask in (
        lambda ev: ev.log_loss,
        lambda ev: ev.to_dict()["brier_score"],
        lambda ev: ev.calibration(1).mean_score,
    ):
        with pytest.warns(UserWarning, match="approximate"):
            assert ask(accumulator.compute()) == pytest.approx(
                ask(fastroc.evaluate(y, p)), rel=0.02
            )


@pytest.mark.parametrize("options", [{"bins": 0}, {"bins": 2.5}, {"strategy": "equal"}])
def test_bad_bins(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        fastroc.evaluate([0, 1], [0, 1]).calibration(**options)
