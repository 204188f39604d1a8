"""No result shares writable memory with what it was made from."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest

import fastroc
from tests.states import freeze
from tests.streams import data as data
from tests.streams import kind as kind


def arrays_of(result):
    """Every array that the public attributes lead to."""
    if isinstance(result, np.ndarray):
        yield result
    elif isinstance(result, dict):
        yield from arrays_of(list(result.values()))
    elif isinstance(result, fastroc.OneVsRestEvaluation):
        yield from arrays_of([*result, result.micro])
    elif isinstance(result, list | tuple):
        for each in result:
            yield from arrays_of(each)
    elif dataclasses.is_dataclass(result):
        yield from arrays_of([getattr(result, field.name) for field in dataclasses.fields(result)])


def assert_apart(result, source):
    writable = [array for array in arrays_of(result) if array.flags.writeable]
    assert not any(np.shares_memory(own, other) for own in writable for other in arrays_of(source))


@pytest.mark.parametrize("restored", [False, True])
def test_writing_to_a_result_leaves_its_accumulator_as_it_was(kind, data, restored):
    acc = kind.fed(data)
    if restored:  # A bounded one then holds its bins and nothing else.
        acc = pickle.loads(pickle.dumps(acc))
    for array in arrays_of(acc.compute()):
        with pytest.raises(ValueError, match="read-only"):
            array[:] = 0
    kind.same(acc, kind.fed(data))


@pytest.mark.filterwarnings("ignore:Scores were merged")
def test_tables_and_answers_are_apart_from_their_result():
    for result in freeze.examples().values():
        if hasattr(result, "to_dict"):
            assert_apart(result.to_dict(), result)
        if isinstance(result, fastroc.Evaluation):
            cuts = result.thresholds.copy()
            points = [result.at(result.thresholds), result.at(cuts)]
            curves = [result.roc_curve(), result.precision_recall_curve(), result.det_curve()]
            assert_apart([result.thresholds, points, curves], [result, cuts])
            assert_apart(pickle.loads(pickle.dumps(result)).counts, result)


def test_a_pickled_evaluation_is_read_only_too():
    ev = pickle.loads(pickle.dumps(freeze.examples()["evaluation_binned"]))
    assert [array.flags.writeable for array in arrays_of(ev)] == [False] * 4


@pytest.mark.parametrize("rows", [2, 600])
@pytest.mark.parametrize("keys", ["numbers", "text", "categories"])
def test_results_are_apart_from_the_input(rows, keys):
    # Sorted, distinct input is what a shortcut could hand back as it is.
    y, s, w = np.arange(rows) % 2 == 0, np.arange(rows, 0.0, -1), np.ones(rows)
    names = np.arange(rows) if keys != "text" else np.char.zfill(np.arange(rows).astype(str), 3)
    groups = pd.Categorical.from_codes(names, names) if keys == "categories" else names
    results = [
        fastroc.evaluate(y, s, w),
        fastroc.roc_auc_by_group(y, s, groups, w),
        fastroc.roc_curve(y, s, sample_weight=w),
        fastroc.precision_recall_curve(y, s, sample_weight=w),
        fastroc.det_curve(y, s, sample_weight=w),
        fastroc.confusion_matrix_at_thresholds(y, s, sample_weight=w),
    ]
    inputs = [y, s, w, names, np.asarray(getattr(groups, "categories", names))]
    assert not any(np.shares_memory(own, given) for own in arrays_of(results) for given in inputs)
