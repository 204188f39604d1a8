"""The accumulator of one binary problem for each class."""

import pickle

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

import fastroc
from fastroc import OneVsRestAccumulator, UndefinedMetricWarning


def result(*columns, **settings):
    acc = OneVsRestAccumulator(**settings)
    for start in range(0, len(columns[0]), 700):
        acc.update(*(x[start : start + 700] for x in columns))
    return acc.compute()


@pytest.mark.parametrize("average", ["macro", "weighted", "micro", None])
@pytest.mark.parametrize("weighted", [False, True])
def test_matches_scikit_learn(rng, average, weighted):
    ids, logits = rng.integers(0, 4, 3000), rng.normal(size=(3000, 4)).astype(np.float32)
    w = rng.integers(0, 4, 3000) / 3 if weighted else None
    shares = np.exp(logits, dtype=np.float64)
    matrix = rng.random((3000, 4)) < [0.1, 0.3, 0.5, 0.7]
    for y, labels, scores, from_logits in [
        (ids, np.eye(4)[ids], shares / shares.sum(axis=1, keepdims=True), True),
        (matrix, matrix, logits, False),
    ]:
        found = result(y, logits, *[w] * weighted, from_logits=from_logits)
        for name in ("roc_auc", "average_precision"):
            reference = getattr(metrics, f"{name}_score")
            expected = reference(labels, scores, average=average, sample_weight=w)
            np.testing.assert_allclose(getattr(found, name)(average), expected, atol=1e-12)


def test_an_absent_class_is_nan_and_left_out_of_means():
    found = result([0, 1, 1], [[3, 1, 0], [1, 2, 0], [2, 0, 0]])
    with pytest.warns(UndefinedMetricWarning, match=r"classes \[2\]"):
        np.testing.assert_equal(found.roc_auc(None), [1, 0.5, np.nan])
    with pytest.warns(UndefinedMetricWarning):
        assert found.roc_auc() == 0.75


def test_bounded_results_show_their_bounds(rng):
    y, s = rng.integers(0, 3, 500), rng.random((500, 3))
    binned, exact = result(y, s, max_bins=16), result(y, s)
    for average in ("macro", "weighted", "micro"):
        low, high = binned.roc_auc_bounds(average)
        assert low < exact.roc_auc(average) < high
    assert "approximate" in repr(binned)
    assert "roc_auc_low" in binned.to_dict()
    assert "roc_auc_low" not in exact.to_dict()


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        (([0, 3], np.eye(3)[:2]), r"unknown class \(3\) at position 1"),
        (([0, 0.5], np.eye(3)[:2]), r"unknown class \(0.5\)"),
        (([9, 0, 9], np.eye(3), [0, 1, 1]), r"unknown class \(9\) at position 2"),
        (([0, 1], [[0, 0, 0], [0, 0, np.nan]], [0, 1]), r"NaN.* at position \(1, 2\)"),
        (([0, 1], np.eye(2)), "2 columns, but 3"),
        (([0, 1], [0.1, 0.2]), r"shape \(rows, classes\)"),
        ((np.eye(2), np.eye(3)[:2]), "a class id for each row"),
        (([0], np.int64([[0, 0, 2**53 + 1]])), "no 64-bit type"),
    ],
)
def test_bad_batches_are_named_and_add_nothing(batch, message):
    acc = OneVsRestAccumulator()
    acc.update([0, 1, 2], np.eye(3) / 2)
    before = acc.state_dict()["checksum"]
    with pytest.raises(ValueError, match=message):
        acc.update(*batch)
    assert acc.state_dict()["checksum"] == before


def test_multilabel_rows_get_no_softmax():
    with pytest.raises(ValueError, match="leave from_logits off"):
        result([[1, 1], [0, 1]], np.eye(2), from_logits=True)


@pytest.mark.parametrize("batch", [7, 3000])
def test_ignored_cells_count_for_no_class_but_share_the_softmax(rng, batch):
    labels, logits = np.eye(3)[rng.integers(0, 3, 3000)], rng.normal(size=(3000, 3))
    shares = softmax(logits, axis=1)
    labels[rng.random(labels.shape) < 0.3] = -100
    logits[(labels == -100).all(axis=1)] = np.nan  # Padding.
    acc = OneVsRestAccumulator(from_logits=True)
    for start in range(0, 3000, batch):
        acc.update(labels[start : start + batch], logits[start : start + batch], ignore_index=-100)
    for ev, y, s in zip(acc.compute(), labels.T, shares.T, strict=True):
        assert (ev.positives, ev.negatives) == ((y == 1).sum(), (y == 0).sum())
        assert ev.roc_auc == pytest.approx(metrics.roc_auc_score(y[y >= 0], s[y >= 0]), abs=1e-12)


@pytest.mark.parametrize(
    ("labels", "logits", "message"),
    [
        ([[1, 1, -100]], [[0, 1, 2]], "one class a row"),
        ([[1, 0, -100], [0, 0, 0]], [[0, 1, 2]] * 2, "one class a row"),
        ([[1, 0, -100]], [[0, 1, np.nan]], r"NaN.* at position \(0, 2\)"),
    ],
)
def test_rows_that_have_no_softmax_are_refused(labels, logits, message):
    with pytest.raises(ValueError, match=message):
        OneVsRestAccumulator(from_logits=True).update(labels, logits, ignore_index=-100)


@pytest.mark.parametrize("rows", [1, 1500], ids=["waiting", "dealt out"])
@pytest.mark.parametrize(("first", "second"), [(-1, 0), (0, -1), (False, -1)])
def test_labels_of_minus_one_and_of_zero_do_not_mix_across_batches(first, second, rows):
    def batch(negative):
        labels = np.where(np.eye(2), True, negative)
        return np.tile(labels, (rows, 1)), np.tile(np.eye(2), (rows, 1))

    acc, peer = OneVsRestAccumulator(), OneVsRestAccumulator()
    acc.update(*batch(first))
    acc.update(*batch(True))  # No cell is negative, so it goes with both.
    peer.update(*batch(second))
    for held in (acc, pickle.loads(pickle.dumps(acc)), acc.empty_copy().merge(acc)):
        with pytest.raises(ValueError, match=r"third class.*ignore_index=-1"):
            held.update(*batch(second))
        with pytest.raises(ValueError, match=r"third class.*ignore_index=-1"):
            held.merge(peer)
        assert held.rows == 4 * rows

    acc.reset()
    for negative in (first, second):
        acc.update(*batch(negative), ignore_index=-1)
    assert [(ev.positives, ev.negatives) for ev in acc.compute()] == [(2 * rows, rows)] * 2


def test_a_pickled_result_names_no_streaming_module():
    acc = fastroc.OneVsRestAccumulator()
    acc.update([0, 1], [[0.6, 0.4], [0.6, 0.7]])
    result = acc.compute()
    micro = result.roc_auc("micro")
    for stored in map(pickle.dumps, (acc, result)):
        assert b"fastroc.streaming" not in stored
        assert b"BinnedCounts" not in stored
    assert pickle.loads(pickle.dumps(result)).roc_auc("micro") == micro
