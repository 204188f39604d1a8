"""Metrics of predicted labels, against scikit-learn."""

import inspect

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import sparse
from sklearn import metrics as sk

import fastroc
from tests.containers import CONTAINERS, PRED, TEXT_ONLY, WORDS, W, Y, each
from tests.drop_ins import assert_drop_in, assert_same, assert_same_signature, both, pick, seeds

AVERAGED = [
    "precision_score",
    "recall_score",
    "f1_score",
    "fbeta_score",
    "precision_recall_fscore_support",
    "jaccard_score",
]
OVERALL = ["confusion_matrix", "accuracy_score", "balanced_accuracy_score", "matthews_corrcoef"]
OVERALL += ["cohen_kappa_score"]
TABLES = ["multilabel_confusion_matrix", "classification_report"]
SPELLINGS = [
    np.array([0, 1, 2, 3]),
    np.array([1, 0, 2, 3], np.uint8),
    np.array([-1, 1, 0, 2**40]),
    np.array([0.0, 1.0, 5.0, -2.0]),
    np.array([False, True, True, False]),
    np.array(["b", "a", "cc", ""]),
    np.array(["b", "a", "cc", "é"], object),
]
OPTIONS = {
    "average": ["binary", "micro", "macro", "weighted", "samples", None],
    "zero_division": ["warn", "warn", 0, 1.0, np.nan],
    "beta": [0, 0.5, 1, 3.0, np.inf],
    "warn_for": [("precision", "recall", "f-score"), (), ["recall"], {"f-score"}],
    "adjusted": [False, True],
    "weights": [None, "linear", "quadratic"],
    "replace_undefined_by": [np.nan, np.nan, -1.0, 0.5, 0.5, 1.5],
    "samplewise": [False, False, True],
    "digits": [0, 1, 2, 2, 2, 4, 17],
    "output_dict": [False, False, True],
    "target_names": [None, None, None, ["a", "b"], np.array(["x", "a rather long name", "é"])],
}


def random_options(rng, name, rows, labels):
    weights = [
        None,
        None,
        rng.integers(0, 4, rows),
        rng.integers(0, 9, rows) / 8,
    ]
    if name != "accuracy_score":  # Unnormalized, scikit-learn adds bools up to 1 at most.
        weights.append(rng.random(rows) < 0.8)
    choices = OPTIONS | {
        "sample_weight": weights,
        "labels": [None, None, rng.permutation(labels)[: rng.integers(1, len(labels) + 1)]],
        "pos_label": labels[:3].tolist(),
        "normalize": [True, False] if name == "accuracy_score" else [None, "true", "pred", "all"],
    }
    if name == "jaccard_score":
        choices["zero_division"] = ["warn", 0, 1.0]
    if name == "classification_report":  # Sums that round must still give the same text.
        weights += [rng.random(rows), rng.integers(1, 4, rows) / 10]
    parameters = inspect.signature(getattr(sk, name)).parameters
    return {key: pick(rng, options) for key, options in choices.items() if key in parameters}


@pytest.mark.parametrize("name", AVERAGED + OVERALL + TABLES)
def test_signature_is_that_of_scikit_learn(name):
    assert_same_signature(name)


@pytest.mark.parametrize("name", AVERAGED + OVERALL + TABLES)
@settings(max_examples=120)
@given(rng=seeds)
def test_one_label_a_row_agrees_with_scikit_learn(name, rng):
    spelling, rows = SPELLINGS[rng.integers(len(SPELLINGS))], rng.choice([1, 2, 4, 12])
    true, pred = (spelling[rng.integers(0, rng.choice([1, 2, 2, 2, 3, 4]), rows)] for _ in "tp")
    assert_drop_in(name, true, pred, **random_options(rng, name, rows, spelling))


@pytest.mark.parametrize("name", [*AVERAGED, *TABLES, "accuracy_score"])
@given(rng=seeds)
def test_indicator_matrices_agree_with_scikit_learn(name, rng):
    shape = (rng.choice([1, 3, 9]), rng.integers(2, 5))
    containers = [
        np.asarray,
        np.asfortranarray,
        sparse.csr_matrix,
        sparse.csc_array,
        sparse.coo_array,
    ]
    dtype = rng.choice(["?", "i8", "f4"])
    true, pred = (
        containers[rng.integers(5)]((rng.random(shape) < rng.choice([0.1, 0.5, 0.9])).astype(dtype))
        for _ in "tp"
    )
    options = random_options(rng, name, shape[0], np.arange(shape[1] + (rng.random() < 0.1)))
    if options["sample_weight"] is not None and options.get("average") is None:
        # With whole weights and no label set at all, scikit-learn's support alone turns int64.
        options["sample_weight"] = options["sample_weight"] * 1.0
    assert_drop_in(name, true, pred, **options)


@pytest.mark.parametrize("classes", [2, 5, 300])
@pytest.mark.parametrize("weighted", [False, True])
def test_long_inputs_agree_on_any_number_of_threads(rng, classes, weighted):
    true = rng.integers(0, classes, 140_000)
    pred = np.where(rng.random(len(true)) < 0.6, true, rng.integers(0, classes, len(true)))
    options = {"sample_weight": rng.random(len(true)) if weighted else None}
    for name in [*OVERALL, *TABLES, "precision_recall_fscore_support"]:
        with fastroc.threads(1):
            alone = getattr(fastroc, name)(true, pred, **options)
        with fastroc.threads(3):
            np.testing.assert_array_equal(getattr(fastroc, name)(true, pred, **options), alone)
        assert_same(alone, both(name)[1](true, pred, **options))


@pytest.mark.parametrize("stray", [2, -1, 2**32, 0.5, np.nan])
@pytest.mark.parametrize("side", [0, 1])
def test_one_stray_label_at_the_end_is_seen(stray, side):
    columns = [np.arange(140_000) % 2, np.arange(140_000) % 2]
    columns[side] = np.append(columns[side][:-1], stray)
    with pytest.raises(ValueError, match=r"multiclass|position 139999"):
        fastroc.f1_score(*columns)


@pytest.mark.parametrize(
    ("true", "options"),
    [
        (["1", "1"], {}),
        ([1, 1], {"pos_label": "1"}),
        (["0", "1", "1"], {"labels": [1, 0, 2], "average": None}),
        ([0, 1, 1], {"labels": ["1", "0", "2"], "average": "macro"}),
        ([[0, 1], [1, 1]], {"labels": [], "average": "macro"}),
    ],
)
def test_labels_name_classes_as_in_scikit_learn(true, options):
    assert_drop_in("recall_score", true, true, **options)


def test_sparse_input_is_left_as_it_was():
    true = sparse.csr_array(([1, 0, 1], [1, 0, 0], [0, 2, 3]), shape=(2, 2))
    assert fastroc.f1_score(true, [[0, 1], [1, 0]], average="micro") == 1
    assert (true.data.tolist(), true.indices.tolist()) == ([1, 0, 1], [1, 0, 0])


@pytest.mark.parametrize("name", ["accuracy_score", "precision_recall_fscore_support"])
def test_masks_of_0_and_255(rng, name):
    assert_drop_in(name, *(255 * rng.integers(0, 2, (2, 9, 3))))


@pytest.mark.filterwarnings("ignore:The default value:FutureWarning")
def test_the_default_average_is_that_of_scikit_learn():
    expected = sk.precision_recall_fscore_support(Y, PRED)
    assert_same(fastroc.precision_recall_fscore_support(Y, PRED), expected)


def test_matrices_of_signs_are_compared_but_not_counted():
    true, pred = [[1, -1], [-1, 1]], [[1, -1], [1, 1]]
    assert_drop_in("accuracy_score", true, pred)
    with pytest.raises(ValueError, match=r"y_true has the value -1 at position \(0, 1\)"):
        fastroc.f1_score(true, pred, average="micro")


@pytest.mark.filterwarnings("ignore::RuntimeWarning:sklearn")
@pytest.mark.parametrize(
    ("name", "true", "pred", "options", "message"),
    [
        ("f1_score", [], [], {}, "empty"),
        ("f1_score", [0, 1], [0, 1, 1], {}, "y_pred has 3 rows but y_true has 2"),
        (
            "f1_score",
            [0, 1],
            [0.0, 0.7],
            {},
            r"y_pred has a continuous value \(0.7\) at position 1",
        ),
        ("f1_score", [0, np.nan], [0, 1], {}, "y_true has a missing value"),
        ("f1_score", [0, np.inf], [0, 1], {}, "y_true has a continuous value"),
        ("f1_score", [0, 1], [0, 1j], {}, "complex"),
        ("f1_score", [0, 1], ["0", "1"], {}, "one kind of label"),
        ("f1_score", ["a", "b"], ["a", "b"], {}, "pos_label=1"),
        ("f1_score", [0, 1], [0, 1], {"pos_label": None}, "pos_label=None"),
        ("f1_score", [0, 1], [0, 2], {}, "multiclass"),
        ("f1_score", [0, 1], [0, 1], {"average": "mean"}, "average must be"),
        ("f1_score", [0, 1], [0, 1], {"zero_division": 0.5}, "zero_division"),
        ("f1_score", [0, 1], [0, 1], {"sample_weight": [0, 0]}, "all zero"),
        ("f1_score", [0, 1], [0, 1], {"sample_weight": [1]}, "sample_weight has 1 rows"),
        ("f1_score", [0, 1], [0, 1], {"sample_weight": [1, np.nan]}, "NaN"),
        ("fbeta_score", [0, 1], [0, 1], {"beta": -1}, "beta"),
        ("fbeta_score", [0, 1], [0, 1], {"beta": np.nan}, "beta"),
        ("precision_recall_fscore_support", [0, 1], [0, 1], {"warn_for": "recall"}, "warn_for"),
        ("accuracy_score", [0, 1], [[0.6, 0.4], [0.1, 0.9]], {}, "argmax"),
        ("accuracy_score", np.eye(2), [[1, 0], [0.1, 0.9]], {}, r"0.1\) at position \(1, 0\)"),
        ("accuracy_score", np.eye(2), [[1, 0], [2, 0]], {}, r"2 at position \(1, 0\)"),
        (
            "accuracy_score",
            np.eye(2),
            sparse.csr_array([[1, 0], [0, 2]]),
            {},
            r"2 at position \(1, 1\)",
        ),
        ("accuracy_score", np.eye(2), [["a", "b"], ["a", "b"]], {}, "0 and 1"),
        ("accuracy_score", np.ones((2, 2, 2)), np.ones((2, 2, 2)), {}, "shape"),
        ("accuracy_score", [0, 1], [0, 1], {"normalize": "all"}, "True or False"),
        ("cohen_kappa_score", [0, 1], [0, 0.5], {}, "y2 has a continuous value .* position 1"),
        ("cohen_kappa_score", [0, 1], [0], {}, "y2 has 1 rows but y1 has 2"),
        ("cohen_kappa_score", [0, 1], [0, 1], {"weights": "cubic"}, "weights must be"),
        ("classification_report", [0, 1], [0, 1], {"digits": -1}, "digits"),
        ("classification_report", [0, 1], [0, 1], {"target_names": ["a"]}, "1 names for 2"),
        ("multilabel_confusion_matrix", [0, 1], [0, 1], {"samplewise": True}, "samplewise"),
        ("confusion_matrix", [0, 1], [0, 1], {"normalize": True}, "normalize must be"),
        ("confusion_matrix", [0, 1], [0, 1], {"labels": []}, "At least one"),
        ("confusion_matrix", [0, 0], [0, 1], {"labels": [1]}, "At least one"),
        *[
            (name, np.eye(2), np.eye(2), {}, "one label a row")
            for name in OVERALL
            if name != "accuracy_score"
        ],
    ],
)
def test_refusals_name_the_cause(name, true, pred, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(fastroc, name)(true, pred, **options)
    with pytest.raises((ValueError, TypeError)):
        getattr(sk, name)(true, pred, **options)


def test_negative_weights_are_refused():
    with pytest.raises(ValueError, match=r"negative weight \(-1.0\) at position 1"):
        fastroc.confusion_matrix([0, 1], [0, 1], sample_weight=[2, -1])


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("average", [None, "samples"])
@pytest.mark.parametrize("side", [255, 256])
def test_full_rows_and_columns_overflow_no_count(container, average, side):
    full = container(np.ones((side, side), bool))
    assert_drop_in("precision_recall_fscore_support", full, full, average=average)


@pytest.mark.parametrize("of_true", ["?", "u1", "i8", "f4"])
@pytest.mark.parametrize("of_pred", ["?", "i4", "f8"])
@pytest.mark.parametrize("weights", [None, [1, 0, 2]])
def test_the_report_spells_classes_as_they_were_given(of_true, of_pred, weights):
    for true, pred in [([0, 1, 1], [0, 1, 0]), ([1, 1, 1], [0, 1, 1]), ([0, 1, 1], [0, 1, 2])]:
        columns = np.array(true, of_true), np.array(pred, of_pred)
        assert_drop_in("classification_report", *columns, sample_weight=weights)


@each(CONTAINERS | TEXT_ONLY)
def test_tables_of_any_container(wrap):
    true, pred = WORDS[Y].astype(object), WORDS[PRED].astype(object)
    if wrap in CONTAINERS.values():
        true, pred = Y, PRED
    for name in [*TABLES, "cohen_kappa_score"]:
        found = getattr(fastroc, name)(wrap(true), wrap(pred), sample_weight=W)
        assert_same(found, getattr(sk, name)(true, pred, sample_weight=W))


def test_target_names_may_be_the_keys_of_a_dict():
    assert_drop_in("classification_report", Y, PRED, target_names={"no": 0, "yes": 1}.keys())


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_kappa_ignores_the_scale_of_weights(scale):
    found = fastroc.cohen_kappa_score(Y, PRED, sample_weight=W * scale)
    assert found == pytest.approx(sk.cohen_kappa_score(Y, PRED, sample_weight=W))


def test_whole_weights_give_whole_tables_of_rows():
    options = {"samplewise": True, "sample_weight": [2, 0, 3]}
    assert_drop_in("multilabel_confusion_matrix", np.eye(3), np.tri(3), **options)
