"""The losses, the calibration curve and top-k accuracy, against scikit-learn."""

import inspect
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from sklearn.calibration import calibration_curve

import fastroc
from tests.containers import CONTAINERS, TEXT_ONLY, WORDS, S, W, Y, each
from tests.drop_ins import assert_drop_in, assert_same, assert_same_signature, both, pick, seeds

LOSSES = ["log_loss", "brier_score_loss"]
OF_MATRICES = [*LOSSES, "top_k_accuracy_score"]
NAMES = [*OF_MATRICES, "calibration_curve"]
SPELLINGS = [
    np.array([0, 1, 2, 3]),
    np.array([1, 0, 2, 3], np.uint8),
    np.array([-1, 1, 0, 2**40]),
    np.array([-1, 0, 7, 5]),
    np.array([2.0, 5.0, 1.0, -2.0]),
    np.array([False, True, True, False]),
    np.array(["b", "a", "cc", ""]),
    np.array(["b", "a", "cc", "é"], object),
]


def random_probabilities(rng, rows, columns):
    """Often tied, certain or on the edge of a bin, and now and then no probabilities."""
    p = rng.dirichlet(np.full(max(columns, 2), pick(rng, [0.02, 1, 1])), rows)
    p = pick(rng, [p, p, p, p, p.round(1), p.round(), p.round().astype(int), 3 * p - 1])
    return p[:, 0] if columns == 0 else p[:, :columns]


def random_options(rng, name, rows, classes):
    weights = rng.integers(0, 4, rows) + (np.arange(rows) == 0)
    choices = {
        "sample_weight": [None, None, weights, weights / 7],
        "labels": [None, None, None, np.unique(classes), np.unique(classes), classes],
        "pos_label": [None, None, *classes[:3].tolist()],
        "normalize": [True, False],
        "scale_by_half": ["auto", True, False],
        "k": [1, 1, 2, 3],
        "n_bins": [1, 2, 3, 5, 10, 16, 17, 100],
        "strategy": ["uniform", "quantile"],
    }
    parameters = inspect.signature(both(name)[1]).parameters
    return {key: pick(rng, options) for key, options in choices.items() if key in parameters}


@pytest.mark.parametrize("name", NAMES)
def test_signature_is_that_of_scikit_learn(name):
    assert_same_signature(name)


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=300)
@given(rng=seeds)
def test_one_label_a_row_agrees_with_scikit_learn(name, rng):
    columns = pick(rng, [0, 0, 1, 2, 3, 4] if name in OF_MATRICES else [0, 0, 0, 0, 1, 2])
    count = max(columns, 2) if rng.random() < 0.9 else rng.integers(1, 5)
    classes, rows = pick(rng, SPELLINGS)[:count], pick(rng, [1, 3, 12, 31, 70])
    y, p = rng.choice(classes, rows), random_probabilities(rng, rows, columns)
    assert_drop_in(name, y, p, **random_options(rng, name, rows, classes))


@pytest.mark.parametrize("name", OF_MATRICES)
@given(rng=seeds)
def test_label_matrices_agree_with_scikit_learn(name, rng):
    rows, classes = pick(rng, [3, 12]), rng.integers(2, 5)
    one_hot = np.eye(classes, dtype=int)[rng.integers(classes, size=rows)]
    y = pick(rng, [one_hot, np.asfortranarray(one_hot * 1.0), rng.random(one_hot.shape) < 0.5])
    p = random_probabilities(rng, rows, pick(rng, [0, 3, classes, classes, classes]))
    assert_drop_in(name, y, p, **random_options(rng, name, rows, np.arange(classes)))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("classes", [2, 5])
def test_long_inputs_agree_on_any_number_of_threads(rng, name, classes):
    classes = classes if name in OF_MATRICES else 2
    y, p = rng.integers(classes, size=280_000), rng.dirichlet(np.ones(classes), 280_000)
    p = p[:, 1] if classes == 2 else np.asfortranarray(p)
    options = {"sample_weight": rng.random(len(y))} if name in OF_MATRICES else {"n_bins": 9}
    options |= {"k": 1} if name == "top_k_accuracy_score" else {}
    ours, theirs = both(name)
    with fastroc.threads(1):
        alone = ours(y, p, **options)
    with fastroc.threads(3):
        np.testing.assert_array_equal(ours(y, p.copy(), **options), alone)
    assert_same(alone, theirs(y, p, **options))


def test_the_logarithm_is_within_two_ulp(rng):
    for p in np.concatenate([2 ** rng.uniform(-52, 0, 300), 1 - 2 ** rng.uniform(-52, -1, 300)]):
        loss = fastroc.log_loss([1], [p], labels=[0, 1])
        assert abs(loss + math.log(p)) <= 2 * math.ulp(loss)


@pytest.mark.parametrize("doubt", [1e-2, 1e-6, 1e-14])
def test_a_tiny_log_loss_keeps_its_digits(rng, doubt):
    p = 1 - doubt * rng.random(1001)
    loss = fastroc.log_loss(np.ones(len(p)), p, labels=[0, 1])
    assert loss == pytest.approx(-np.log(p.clip(0, 1 - 2.0**-52)).mean(), rel=1e-13, abs=0)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_certain_mistakes_are_clipped_by_the_dtype(dtype):
    expected = -math.log(np.finfo(dtype).eps)
    assert fastroc.log_loss([0, 1], np.array([1, 0], dtype)) == pytest.approx(expected, 1e-15)
    assert fastroc.log_loss([0, 1], np.eye(2, dtype=dtype)[::-1]) == pytest.approx(expected, 1e-15)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("shape", [np.s_[:, 1], np.s_[:]])
def test_float32_is_summed_in_float64(name, shape):
    p = np.column_stack([1 - (S + 1) / 128, (S + 1) / 128])[shape]
    ours, theirs = both(name)
    assert_same(ours(Y, p.astype(np.float32)), theirs(Y, p))


@given(rng=seeds)
def test_quantiles_of_float32_make_the_same_bins(rng):
    p = rng.random(len(Y), np.float32).round(pick(rng, [1, 2, 7])) ** pick(rng, [1, 30])
    assert_drop_in("calibration_curve", Y, p, n_bins=rng.integers(1, 40), strategy="quantile")


@pytest.mark.filterwarnings("ignore:The default value:FutureWarning")
def test_the_default_bins_are_those_of_scikit_learn():
    assert_same(fastroc.calibration_curve(Y, S / 100), calibration_curve(Y, S / 100))


def test_cube_root_of_the_rows_as_bins():
    assert_drop_in("calibration_curve", Y, S / 100, n_bins="cube_root")
    found = fastroc.calibration_curve(Y, S / 100, n_bins="cube_root")
    assert_same(found, fastroc.calibration_curve(Y, S / 100, n_bins=9))


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_top_k_ranks_large_integers_exactly(rng, dtype):
    scores = rng.integers(-3, 3, (40, 4)).astype(dtype) + dtype(np.iinfo(dtype).max // 2)
    assert_drop_in("top_k_accuracy_score", np.arange(40) % 4, scores)


def test_the_old_name_of_the_probabilities():
    assert_drop_in("log_loss", [0, 1], y_pred=[0.2, 0.7])
    assert_drop_in("log_loss", [0, 1], [0.2, 0.7], y_pred=[0.2, 0.7])


@each(CONTAINERS | TEXT_ONLY)
def test_any_container(wrap):
    is_text, p = wrap in TEXT_ONLY.values(), S / 100
    y = WORDS[Y].astype(object) if is_text else Y
    given_p, given_w = (p, W) if is_text else (wrap(p), wrap(W))
    for name, options in [
        ("log_loss", {}),
        ("brier_score_loss", {"pos_label": y[0]}),
        ("top_k_accuracy_score", {"k": 1}),
    ]:
        ours, theirs = both(name)
        found = ours(wrap(y), given_p, sample_weight=given_w, **options)
        assert_same(found, theirs(y, p, sample_weight=W, **options))


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("bad", [np.nan, np.inf, -0.25, 1.25])
@pytest.mark.parametrize("shape", [(140_000,), (140_000, 2)])
def test_a_bad_probability_is_found_with_its_position(name, bad, shape):
    p = np.full(shape, 0.5)
    p.flat[-1] = bad
    weights = np.arange(len(p))[::-1]  # It counts for nothing, and is still refused.
    with pytest.raises(ValueError, match=r"y_proba has .* at position \(?139999"):
        getattr(fastroc, name)(np.arange(len(p)) % 2, p, sample_weight=weights)


@pytest.mark.parametrize(
    ("name", "y", "p", "options", "message"),
    [
        ("log_loss", [], [], {}, "empty"),
        ("log_loss", [0, 1], None, {}, "needs the probabilities"),
        ("log_loss", [0, 1], [0.5], {}, "y_proba has 1 rows but y_true has 2"),
        ("log_loss", [1, 1], [0.5, 0.5], {}, "Name both in labels"),
        ("log_loss", [0, 1, 2], [0.5] * 3, {}, r"third class \(2\) at position 2"),
        ("log_loss", [0, 2], [0.5, 0.5], {"labels": [0, 1]}, "the label 2 at position 1"),
        ("log_loss", [0, 1], np.eye(3)[:2], {}, "y_proba has 3 columns but y_true has 2 classes"),
        ("log_loss", [0, 1], np.ones((2, 2, 2)), {}, "shape"),
        ("log_loss", [0, 1], pd.DataFrame(np.eye(2), columns=[1, 0]), {}, "y_proba has the col"),
        ("log_loss", [[0.5, 0.5], [0, 1]], np.eye(2), {}, r"position \(0, 0\)"),
        ("brier_score_loss", ["a", "b"], [0.5, 0.5], {}, "pos_label"),
        ("brier_score_loss", [0, 1], [0.5, 0.5], {"scale_by_half": "no"}, "scale_by_half"),
        ("brier_score_loss", [0, 1], [0.5, 0.5], {"sample_weight": [1, -1]}, "negative weight"),
        ("calibration_curve", [0, 1], [0.5, np.nan], {}, "y_prob has NaN .* position 1"),
        ("calibration_curve", [0, 1], [np.inf, 0], {"strategy": "quantile"}, "position 0"),
        ("calibration_curve", [0, 1], np.eye(2), {}, r"y_prob\[:, 1\]"),
        ("calibration_curve", [0, 1], [0, 1], {"n_bins": 0}, "n_bins"),
        ("top_k_accuracy_score", [0, 1], np.eye(2), {}, r"y_score\[:, 1\]"),
        ("top_k_accuracy_score", [0, 1], [0, 1], {"k": 1.5}, "k must be"),
        ("top_k_accuracy_score", [0, 1, 2], np.diag([1, np.nan, 1]), {}, r"position \(1, 1\)"),
    ],
)
def test_refusals_name_the_cause(name, y, p, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(fastroc, name)(y, p, **options)
