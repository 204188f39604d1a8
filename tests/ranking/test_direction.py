"""The law of `direction="lower"`: every answer is that of the reversed scores, in own units."""

import math
import pickle

import numpy as np
import pytest

import fastroc
from fastroc._inputs.direction import check_directions, oriented

TYPES = "?bBhHiIqQefd"


def awkward_scores(char):
    """Rising, with the ends of the type, where negation wraps."""
    dtype = np.dtype(char)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        info = np.finfo(dtype)
        return np.array([info.min, -1, 0, info.smallest_subnormal, 0.7, 2, info.max], dtype)
    info = np.iinfo(dtype)
    return np.unique(np.array([info.min, info.min + 1, 0, 1, 2, info.max - 1, info.max], dtype))


def cells(c):
    return np.array([c.tp, c.fp, c.tn, c.fn]).tolist()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("rows", [60, 700])
@pytest.mark.parametrize("char", TYPES)
def test_every_answer_is_that_of_reversed_ranks(char, rows, weighted, rng):
    values = awkward_scores(char)
    ranks = np.arange(rows) % len(values)
    y, w = rng.random(rows) < 0.8 - 0.1 * ranks, rng.random(rows) if weighted else None
    ev = fastroc.evaluate(y, values[ranks], w, direction="lower")
    ev, law = pickle.loads(pickle.dumps(ev)), fastroc.evaluate(y, -ranks, w)

    def own(thresholds):
        return [-math.inf if t == math.inf else values.item(-int(t)) for t in np.ravel(thresholds)]

    np.testing.assert_array_equal(ev.thresholds, values, strict=True)
    assert not ev.thresholds.flags.writeable
    for name in ("roc_auc", "gini", "average_precision", "ks", "equal_error_rate"):
        assert getattr(ev, name) == pytest.approx(getattr(law, name), rel=1e-12)
    assert ev.tpr_at(0.3) == law.tpr_at(0.3)
    assert ev.partial_auc((0, 0.4)) == law.partial_auc((0, 0.4))
    for curve in ("roc_curve", "precision_recall_curve", "det_curve"):
        found, expected = getattr(ev, curve)(), getattr(law, curve)()
        np.testing.assert_array_equal(found[:2], expected[:2])
        assert found.thresholds.tolist() == own(expected.thresholds)
    for ask in (
        lambda e: e.at(e.thresholds),
        lambda e: e.at(e.thresholds.copy()),
        lambda e: e.top(share=[0, 0.3, 0.6, 1]),
        lambda e: e.best("f1"),
        lambda e: e.best("recall", at_most={"flag_rate": 0.7}),
    ):
        found, expected = ask(ev), ask(law)
        assert cells(found) == cells(expected)
        assert np.ravel(found.threshold).tolist() == own(expected.threshold)
    found, expected = ev.calibration(3), law.calibration(3)
    assert found.positive_rate.tolist() == expected.positive_rate[::-1].tolist()
    assert found.min_score.tolist() == own(expected.max_score[::-1])


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("char", TYPES)
def test_at_compares_exactly(char, direction):
    values = awkward_scores(char)
    ev = fastroc.evaluate(np.ones(len(values)), values, direction=direction)
    others = [np.float64(t) for t in (-np.inf, -1e300, -0.5, 0.5, 0.7, 2.0**63, 2.0**64, np.inf)]
    for t in [*others, *(value for kind in TYPES for value in awkward_scores(kind))]:
        pairs = [(score, t.item()) for score in values.tolist()]
        assert ev.at(t).tp == sum(a >= b if direction == "higher" else a <= b for a, b in pairs), t


def test_a_python_threshold_is_rounded_as_numpy_rounds_it():
    ev = fastroc.evaluate([1, 0], np.float32([0.1, 0.7]), direction="lower")
    assert (ev.at(0.1).tp, ev.at(np.float64(0.1)).tp) == (1, 0)


def test_probabilities_are_those_of_the_negative_class(rng):
    p = rng.integers(0, 65, 500) / 64  # So that 1 - p is exact, and some lie on the bins' edges.
    y = rng.random(500) < p
    ev, law = fastroc.evaluate(y, 1 - p, direction="lower"), fastroc.evaluate(y, p)
    for name, value in law.to_dict().items():
        assert ev.to_dict()[name] == pytest.approx(value)
    found, expected = ev.calibration(4, "uniform"), law.calibration(4, "uniform")
    assert found.rows.tolist() == expected.rows[::-1].tolist()
    assert found.mean_score == pytest.approx(1 - expected.mean_score[::-1])
    assert found.expected_error == pytest.approx(expected.expected_error)


@pytest.mark.parametrize("dtype", ["uint8", "int64", "bfloat16", "float32"])
def test_tensors_are_reversed_on_their_device(dtype, rng, monkeypatch):
    torch = pytest.importorskip("torch")
    y, s = rng.random(300) < 0.5, rng.integers(0, 9, 300)
    expected = fastroc.evaluate(y, s, direction="lower")
    monkeypatch.setattr("fastroc._inputs.tensors.is_on_device", lambda _: True)
    monkeypatch.setattr("fastroc._inputs.tensors.MIN_DEVICE_ROWS", 1)
    monkeypatch.setattr("fastroc._engine.binary.threshold_counts", None)
    scores = torch.tensor(s).to(getattr(torch, dtype))
    ev = fastroc.evaluate(torch.tensor(y), scores, direction="lower")
    assert ev.at(ev.thresholds) == expected.at(expected.thresholds)


def test_zero_keeps_its_sign():
    assert not np.signbit(oriented(np.array([0.0, -0.0]), "lower")).any()


def test_errors_show_the_users_values():
    with pytest.raises(ValueError, match=r"\(inf\) at position 1"):
        fastroc.evaluate(np.array([0, 1]), np.array([0, np.inf]), direction="lower")
    with pytest.raises(ValueError, match="direction must be one of 'higher', 'lower'"):
        fastroc.evaluate([0, 1], [0, 1], direction="<")


def test_one_word_or_one_for_each_model():
    assert check_directions("lower", "ab") == ["lower", "lower"]
    for given in (np.array(["lower", "higher"]), {"b": "higher", "a": "lower"}):
        assert check_directions(given, "ab") == ["lower", "higher"]
    for bad in (["lower"], ["lower", "up"], {"a": "lower", "c": "lower"}, None):
        with pytest.raises(ValueError, match="direction"):
            check_directions(bad, "ab")
