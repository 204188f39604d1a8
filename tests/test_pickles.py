"""What an earlier release pickled opens whole, and new pickles name only public paths."""

import io
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fastroc
from tests.references import naive_auc
from tests.states import freeze

FILES = {path.stem: path for path in sorted(Path(freeze.__file__).parent.glob("pickles_v1/*.pkl"))}


def opened(name):
    return pickle.loads(FILES[name].read_bytes())


@pytest.fixture(scope="module")
def fresh():
    return freeze.examples()


def answers(result):
    """Everything that a result tells, as nested dicts of arrays."""
    match result:
        case fastroc.Accumulator() | fastroc.OneVsRestAccumulator():
            return {"rows": result.rows, "repr": repr(result), "result": answers(result.compute())}
        case fastroc.Evaluation():
            return {
                "points": result.at(result.thresholds).to_dict(),
                "maxima": result.thresholds if result.bin_maxima is None else result.bin_maxima,
                "bounds": [*result.roc_auc_bounds, *result.average_precision_bounds],
                "curve": result.roc_curve().to_dict(),
                "exact": result.exact,
            }
        case fastroc.OneVsRestEvaluation():
            return result.to_dict() | dict(enumerate(map(answers, [*result, result.micro])))
        case fastroc.Comparison():
            models = {name: answers(ev) for name, ev in result.evaluations.items()}
            return models | {"models": result.to_dict(), "pairs": result.to_dict(pairs=True)}
        case fastroc.Interval():
            return result.to_dict() | {"level": result.level, "method": result.method}
    return result.to_dict()


def assert_same(found, expected):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        for key, value in expected.items():
            assert_same(found[key], value)
    elif np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=1e-12, strict=True)
    else:
        np.testing.assert_array_equal(found, expected, strict=True)


def test_every_example_is_stored(fresh):
    assert FILES.keys() == fresh.keys()


@pytest.mark.parametrize("name", FILES)
def test_a_pickle_answers_as_a_fresh_object_does(name, fresh):
    stored = opened(name)
    assert isinstance(fresh[name], type(stored))
    assert repr(stored) == repr(fresh[name])
    assert_same(answers(stored), answers(fresh[name]))
    assert_same(answers(pickle.loads(pickle.dumps(stored))), answers(fresh[name]))


def test_stored_values_match_a_plain_count():
    y, s = freeze.Y, freeze.SCORES
    auc = naive_auc(y, s)
    assert opened("accumulator_exact").compute().roc_auc == auc
    assert opened("evaluation_exact").roc_auc == opened("interval").estimate == auc
    assert opened("one_vs_rest_evaluation")[0].roc_auc == auc
    low, high = opened("evaluation_binned").roc_auc_bounds
    assert low < auc < high
    assert opened("confusion").tp == y[s >= 0.5].sum()
    assert opened("confusion").interval("recall").estimate == y[s >= 0.5].sum() / y.sum()


def test_stored_accumulators_carry_on():
    binary, per_class = opened("accumulator_counted"), opened("accumulator_one_vs_rest_bounded")
    with pytest.raises(ValueError, match="third class"):
        binary.update(["eggs"], [0.5])
    binary.update(["spam"], [0.5])
    per_class.update(np.eye(3), np.eye(3))
    assert (binary.rows, per_class.rows) == (40_041, 43)


def names_in(data):
    """The `(module, name)` of everything of fastroc's that a pickle imports."""
    names = []

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            names.append((module, name))
            return super().find_class(module, name)

    Recorder(io.BytesIO(data)).load()
    return [(module, name) for module, name in names if module.startswith("fastroc")]


@pytest.mark.parametrize("name", FILES)
def test_a_new_pickle_names_only_public_paths(name, fresh):
    for result in (fresh[name], opened(name)):
        names = names_in(pickle.dumps(result))
        assert {module for module, _ in names} == {"fastroc"}
        assert {name.partition(".")[0] for _, name in names} <= set(fastroc.__all__)


def test_a_stored_best_threshold_still_refuses_an_interval(fresh):
    with pytest.raises(ValueError, match="best chose"):
        pickle.loads(pickle.dumps(fresh["confusion_best"])).interval("recall")


@pytest.mark.parametrize("name", ["accumulator_exact", "comparison", "one_vs_rest_evaluation"])
def test_old_pickles_open_before_fastroc_is_imported(name, fresh):
    script = "import pickle, sys; print(repr(pickle.load(sys.stdin.buffer)), end='')"
    done = subprocess.run(
        [sys.executable, "-c", script],
        input=FILES[name].read_bytes(),
        cwd=Path(__file__).parents[1],
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode()
    assert done.stdout.decode().splitlines() == repr(fresh[name]).splitlines()
