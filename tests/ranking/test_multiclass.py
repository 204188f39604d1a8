"""Areas over a matrix of scores."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.datasets import load_digits
from sklearn.naive_bayes import GaussianNB

import fastroc
from fastroc import average_precision_score, roc_auc_score
from fastroc._engine import many
from tests.ranking.test_areas import assert_like_sklearn
from tests.references import searched_auc

averages = st.sampled_from(["macro", "weighted", "micro", "samples", None])


@st.composite
def matrices(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n, k = draw(st.integers(1, 30)), draw(st.integers(3, 5))
    scores = rng.integers(1, 5, (n, k))
    scores = np.asarray(scores / scores.sum(1, keepdims=True), order=draw(st.sampled_from("CF")))
    weights = rng.integers(1, 4, n) / 2 if draw(st.booleans()) else None
    return rng, scores, weights


@given(matrices(), averages, st.sampled_from(["ovr", "ovo", "raise"]), st.booleans())
def test_multiclass_is_like_sklearn(matrix, average, multi_class, name_labels):
    rng, s, w = matrix
    classes = np.array(list("abcde"))[: s.shape[1]]
    y = rng.choice(classes, len(s))
    options = {"average": average, "sample_weight": w}
    if len(set(y)) > 2:
        assert_like_sklearn("average_precision_score", y, s, **options)
        labels = classes if name_labels else None
        assert_like_sklearn(
            "roc_auc_score", y, s, multi_class=multi_class, labels=labels, **options
        )


@given(matrices(), averages, st.sampled_from([None, 0.3]), st.sampled_from("CF"))
def test_multilabel_is_like_sklearn(matrix, average, max_fpr, order):
    rng, s, w = matrix
    y = np.asarray(rng.integers(0, 2, s.shape), order=order)
    assert_like_sklearn("roc_auc_score", y, s, average=average, sample_weight=w, max_fpr=max_fpr)
    assert_like_sklearn("average_precision_score", y, s, average=average, sample_weight=w)


def test_a_real_model_on_digits():
    x, y = load_digits(return_X_y=True)
    s, y = GaussianNB().fit(x[::2], y[::2]).predict_proba(x[1::2]), y[1::2]
    for average in ("macro", "weighted", "micro", None):
        assert_like_sklearn("average_precision_score", y, s, average=average)
        for multi_class in ("ovr", "ovo"):
            assert_like_sklearn("roc_auc_score", y, s, average=average, multi_class=multi_class)


@pytest.mark.parametrize("shape", [(40, 5000), (20_000, 37), (many._LONG_COLUMN, 3)])
def test_long_and_wide_matrices(rng, shape):
    s = rng.normal(size=shape).astype(np.float32)
    y = rng.random(shape) < 0.4
    y[:2] = [[True], [False]]
    expected = [searched_auc(*column) for column in zip(y.T, s.T, strict=True)]
    assert roc_auc_score(y, s, average=None).tolist() == expected
    w = rng.integers(0, 3, len(s)) + (np.arange(len(s)) < 2)
    for area in (roc_auc_score, average_precision_score):
        repeated = area(y.repeat(w, axis=0), s.repeat(w, axis=0), average="weighted")
        weighted = area(y, s, average="weighted", sample_weight=w)
        assert weighted == pytest.approx(repeated, abs=1e-12)
        with fastroc.threads(5):
            assert area(y, s, average="weighted", sample_weight=w) == weighted


def test_containers(rng):
    y, s = np.arange(30) % 3, softmax(rng.normal(size=(30, 3)), axis=1)
    expected = roc_auc_score(y, s, multi_class="ovr")
    assert roc_auc_score(y.tolist(), s.tolist(), multi_class="ovr") == expected
    assert roc_auc_score(pd.Categorical(y), pd.DataFrame(s), multi_class="ovr") == expected
    assert roc_auc_score(pd.get_dummies(y), s) == expected


@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, lambda x: x.T.copy().T[::-1]])
@pytest.mark.parametrize("other", [0, -1])
def test_label_matrices_in_any_layout(rng, layout, other):
    y, s = layout(np.where(np.arange(60).reshape(20, 3) % 4, other, 1)), rng.random((20, 3))
    assert_like_sklearn("roc_auc_score", y, s, average=None)


@pytest.mark.parametrize("dtype", [bool, np.int32, np.float16, np.longdouble, object])
@pytest.mark.parametrize("rows", [6, 60_000])
def test_rows_of_any_type_must_sum_to_one(dtype, rows):
    y = np.arange(rows) % 3
    s, weights = np.eye(3)[y].astype(dtype), np.arange(rows)
    assert roc_auc_score(y, s, multi_class="ovr", sample_weight=weights) == 1
    s[-1] = 1
    with pytest.raises(ValueError, match=f"sums to 3.0 at position {rows - 1}"):
        roc_auc_score(y, s, multi_class="ovr", sample_weight=weights)


def test_a_16_bit_softmax_sums_to_one_closely_enough(rng):
    torch = pytest.importorskip("torch")
    y, logits = np.arange(200) % 10, torch.from_numpy(rng.normal(size=(200, 10)))
    for dtype in (torch.bfloat16, torch.float16):
        s = logits.to(dtype).softmax(1)
        one_hot = y[:, None] == np.arange(10)
        assert roc_auc_score(y, s, multi_class="ovr") == roc_auc_score(one_hot, s.float())


@pytest.mark.parametrize(
    ("y", "s", "options", "message"),
    [
        ([0, 1, 2], np.eye(3) * 2, {}, "sums to 2.0 at position 0.*softmax"),
        ([0, 1, 2], np.diag([1, 1, 2]), {"sample_weight": [1, 0, 1]}, "position 2"),
        ([0, 1, 1], np.eye(3), {}, "3 columns but y_true has 2 classes"),
        ([0, 1, 3], np.eye(3), {"labels": [0, 1, 2]}, "label 3 at position 2"),
        ([0, 1, 2], np.eye(3), {"labels": [2, 1, 0]}, "sorted"),
        ([0, 1], np.eye(3), {}, "3 rows but y_true has 2"),
        ([0, 1, 2], np.diag([1, np.nan, 1]), {}, r"NaN.*position \(1, 1\)"),
        (np.diag([1, 1, 2]), np.eye(3), {}, r"position \(2, 2\)"),
        (np.asfortranarray([[0, 1, 2], [3, 1, 0]]), np.eye(3)[:2], {}, r"position \(0, 2\)"),
        (np.eye(3), np.ones((3, 4)), {}, "one score for each label"),
        ([0, 1, 2], [0.1, 0.2, 0.3], {}, "third class"),
        ([0, 1, 2], np.eye(3), {"pos_label": 1}, "pos_label is for binary"),
    ],
)
def test_refusals_name_the_cause(y, s, options, message):
    with pytest.raises(ValueError, match=message):
        roc_auc_score(y, s, multi_class="ovr", **options)
