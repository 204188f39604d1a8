"""Counts of predicted labels and their rates stay exact at the extremes."""

import math
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics as sk

import fastroc
from fastroc.labels import rates

seeds = st.integers(0, 2**32).map(np.random.default_rng)


@given(rng=seeds)
def test_specificity_and_fpr_follow_the_counts_of_scikit_learn(rng):
    rows, multilabel = rng.choice([1, 3, 12]), rng.random() < 0.5
    true, pred = rng.integers(0, 2, (2, rows, 3)) if multilabel else rng.integers(0, 3, (2, rows))
    if multilabel and rng.random() < 0.5:
        true = sparse.csr_array(true)
    options = {
        "sample_weight": rng.integers(1, 9, rows) / 8 if rng.random() < 0.5 else None,
        "labels": rng.permutation(3)[:2],
    }
    tn, fp, fn, tp = sk.multilabel_confusion_matrix(true, pred, **options).reshape(-1, 4).T
    for function, hits in ((fastroc.specificity_score, tn), (fastroc.false_positive_rate, fp)):
        each = np.array([h / n if n else 1.0 for h, n in zip(hits, tn + fp, strict=True)])
        expected = {
            None: each,
            "macro": each.mean(),
            "micro": hits.sum() / (tn + fp).sum() if (tn + fp).any() else 1,
            "weighted": np.average(each, weights=tp + fn if (tp + fn).any() else None),
        }
        for average, value in expected.items():
            found = function(true, pred, average=average, zero_division=1, **options)
            assert found == pytest.approx(value, abs=1e-12)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_rounding_invents_no_negatives(rng, container):
    weights, pred = rng.random(1000), rng.integers(0, 2, (1000, 2))
    with pytest.warns(fastroc.UndefinedMetricWarning, match="no actual negatives"):
        assert fastroc.specificity_score(np.ones(1000), pred[:, 0], sample_weight=weights) == 0
    options = {"average": None, "sample_weight": weights, "zero_division": np.nan}
    assert np.isnan(fastroc.specificity_score(container(np.ones((1000, 2))), pred, **options)).all()


def test_light_rows_survive_beside_heavy_ones():
    weights = [1e30, 3, 1]
    assert fastroc.specificity_score([1, 0, 0], [1, 0, 1], sample_weight=weights) == 0.75
    assert fastroc.specificity_score([1, 0, 0], [0, 0, 1], sample_weight=weights) == 0.75


@pytest.mark.parametrize("scale", [1e-300, 1e290])
@pytest.mark.parametrize("classes", [2, 4])
def test_the_scale_of_the_weights_does_not_matter(rng, scale, classes):
    true, pred, weights = *rng.integers(0, classes, (2, 50)), rng.random(50)
    found = fastroc.matthews_corrcoef(true, pred, sample_weight=weights * scale)
    assert found == pytest.approx(
        sk.matthews_corrcoef(true, pred, sample_weight=weights), abs=1e-12
    )


def test_integer_weights_stay_exact_in_the_confusion_matrix():
    cells = fastroc.confusion_matrix([0, 0, 1], [0, 0, 1], sample_weight=[2**53, 1, 1])
    assert cells.tolist() == [[2**53 + 1, 0], [0, 1]]


@pytest.mark.parametrize("normalize", [None, "all"])
def test_integer_weights_may_fill_every_cell(normalize):
    cells = fastroc.confusion_matrix(
        [0, 1], [0, 1], sample_weight=[2**63 - 1] * 2, normalize=normalize
    )
    assert cells.diagonal().tolist() == [0.5 if normalize else 2**63 - 1] * 2


@pytest.mark.parametrize("weights", [[2**62] * 5, [2**62, 2**62, 0, 0, 1], [2**63, 0, 0, 0, 1]])
def test_integer_weights_that_overflow_a_cell_are_refused(weights):
    with pytest.raises(ValueError, match="more than int64"):
        fastroc.confusion_matrix([0, 0, 0, 0, 1], [0, 0, 0, 0, 1], sample_weight=np.uint64(weights))


def test_false_positive_rate_divides_by_the_negatives():
    true, pred = [0] * 8 + [1], [1] * 2 + [0] * 6 + [1]
    assert fastroc.false_positive_rate(true, pred) == 1 / 4
    assert fastroc.specificity_score(true, pred) == 3 / 4


def test_f1_comes_from_counts():
    assert fastroc.f1_score([1, 1, 0], [0, 0, 0], zero_division=1) == 0


def test_mcc_does_not_overflow():
    counts = [90_000, 90_000, 10_000, 10_000]
    true, pred = np.repeat([1, 0, 0, 1], counts), np.repeat([1, 0, 1, 0], counts)
    assert fastroc.matthews_corrcoef(true, pred) == 0.8


def test_many_classes_need_no_square_matrix():
    true = np.arange(100_000)
    pred = np.where(true % 2, true, 0)
    fastroc.f1_score(true, pred, average="macro")  # Compiling takes memory too.
    tracemalloc.start()
    found = (
        fastroc.balanced_accuracy_score(true, pred),
        fastroc.recall_score(true, pred, average="macro"),
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == (0.50001, 0.50001)
    assert peak < 500 * len(true)


def test_large_labels_of_different_dtypes_stay_apart():
    true, pred = np.array([2**53, 2**53 + 1]), np.array([2**53, 2**53], np.uint64)
    assert fastroc.accuracy_score(true, pred) == fastroc.accuracy_score(true, true * 1.0) == 0.5


EXACT_RATES = {
    rates.precision: lambda tp, fp, tn, fn: tp / (tp + fp),
    rates.recall: lambda tp, fp, tn, fn: tp / (tp + fn),
    rates.specificity: lambda tp, fp, tn, fn: tn / (tn + fp),
    rates.fpr: lambda tp, fp, tn, fn: fp / (tn + fp),
    rates.fnr: lambda tp, fp, tn, fn: fn / (tp + fn),
    rates.npv: lambda tp, fp, tn, fn: tn / (tn + fn),
    rates.accuracy: lambda tp, fp, tn, fn: (tp + tn) / (tp + fp + tn + fn),
    rates.f1: lambda tp, fp, tn, fn: 2 * tp / (2 * tp + fp + fn),
    lambda *table: rates.fbeta(*table, 3): lambda tp, fp, tn, fn: 10 * tp / (10 * tp + fp + 9 * fn),
    rates.balanced_accuracy: lambda tp, fp, tn, fn: (tp / (tp + fn) + tn / (tn + fp)) / 2,
    rates.youden: lambda tp, fp, tn, fn: tp / (tp + fn) - fp / (tn + fp),
    rates.mcc: lambda tp, fp, tn, fn: (
        math.sqrt((tp * tn - fp * fn) ** 2 / ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))
        * (1 if tp * tn >= fp * fn else -1)
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("counts", "tolerance"),
    [([0, 1, 3, 7], 0), ([0, 5, 2**60], 1e-15), ([0.0, 1e-300, 0.3, 2e299], 1e-15)],
)
def test_rates_of_numbers_and_arrays_match_exact_arithmetic(counts, tolerance):
    tables = np.array(np.meshgrid(*[counts] * 4)).reshape(4, -1)
    for rate, exact in EXACT_RATES.items():
        for found, table in zip(rate(*tables), tables.T.tolist(), strict=True):
            try:
                expected = float(exact(*map(Fraction, table)))
            except ZeroDivisionError:
                expected = math.nan
            assert not abs(found) > 1
            assert [found, rate(*table)] == pytest.approx(
                [expected] * 2, rel=0, abs=tolerance, nan_ok=True
            )
