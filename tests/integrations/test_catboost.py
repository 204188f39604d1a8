"""CatBoost's logs against scikit-learn on each round's predictions."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import average_precision_score, roc_auc_score

from tests.integrations.pickles import classes_named

catboost = pytest.importorskip("catboost")
ours = pytest.importorskip("fastroc.integrations.catboost")

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # As when it fails to compile.
QUIET = {"iterations": 4, "depth": 3, "verbose": False, "allow_writing_files": False}


def rows_of(rng, count, classes=2, weighted=False):
    y = rng.integers(0, classes, count)
    X = rng.normal(size=(count, 4)) + (y[:, None] == np.arange(4)) / 2
    return X, y, rng.integers(0, 4, count) / 4 if weighted else None


def pool(X, y, w):
    return catboost.Pool(X, 3 + 2 * y, weight=w)  # Labels need not be class indices.


def fit(metric, train, valid, **options):
    model = catboost.CatBoostClassifier(eval_metric=metric, use_best_model=False, **QUIET | options)
    return model.fit(pool(*train), eval_set=pool(*valid))


def logged(model):
    return model.evals_result_["validation"][type(model.get_param("eval_metric")).__name__]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("loss", ["Logloss", "MultiClass"])
@pytest.mark.parametrize(
    ("metric", "reference"),
    [
        (ours.RocAuc(), roc_auc_score),
        (ours.RocAuc(max_fpr=0.2), partial(roc_auc_score, max_fpr=0.2)),
        (ours.AveragePrecision(), average_precision_score),
    ],
)
def test_two_classes(rng, metric, reference, loss, weighted):
    train, (X, y, w) = rows_of(rng, 300), rows_of(rng, 200, 2, weighted)
    model = fit(metric, train, (X, y, w), loss_function=loss)
    expected = [reference(y, p[:, 1], sample_weight=w) for p in model.staged_predict_proba(X)]
    assert logged(model) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("loss", ["MultiClass", "MultiClassOneVsAll"])
@pytest.mark.parametrize(
    ("kind", "reference", "options"),
    [
        (ours.RocAuc, roc_auc_score, {}),
        (ours.RocAuc, roc_auc_score, {"average": "weighted", "max_fpr": 0.3}),
        (ours.AveragePrecision, average_precision_score, {"average": "micro"}),
    ],
)
def test_three_classes(rng, kind, reference, options, loss, weighted):
    train, (X, y, w) = rows_of(rng, 300, 3), rows_of(rng, 200, 3, weighted)
    metric = kind(from_logits=loss == "MultiClass", **options)
    model = fit(metric, train, (X, y, w), loss_function=loss)
    rounds = model.staged_predict_proba(X)
    expected = [reference(np.eye(3)[y], p, sample_weight=w, **options) for p in rounds]
    assert logged(model) == pytest.approx(expected, abs=1e-12)


def test_pairs_of_classes(rng):
    train, (X, y, _) = rows_of(rng, 300, 3), rows_of(rng, 200, 3)
    model = fit(ours.RocAuc(multi_class="ovo"), train, (X, y, None))
    expected = roc_auc_score(y, model.predict_proba(X), multi_class="ovo")
    assert logged(model)[-1] == pytest.approx(expected, abs=1e-12)


def test_class_weights_reach_the_evaluation_set(rng):
    train, (X, y, _) = rows_of(rng, 300), rows_of(rng, 200)
    model = fit(ours.AveragePrecision(), train, (X, y, None), class_weights=[1, 3])
    expected = average_precision_score(y, model.predict_proba(X)[:, 1], sample_weight=1 + 2 * y)
    assert logged(model)[-1] == pytest.approx(expected, abs=1e-12)


def test_a_large_set_on_several_threads_is_scored_whole(rng):
    train, (X, y, _) = rows_of(rng, 300), rows_of(rng, 150_000)
    model = fit(ours.RocAuc(), train, (X, y, None), thread_count=4)
    expected = roc_auc_score(y, model.predict_proba(X)[:, 1])
    assert logged(model)[-1] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("metric", [ours.RocAuc(), ours.AveragePrecision()])
def test_early_stopping_maximises(rng, metric):
    options = {"iterations": 300, "learning_rate": 0.3, "early_stopping_rounds": 5}
    model = fit(metric, rows_of(rng, 300), rows_of(rng, 300), **options)
    assert 0 < model.best_iteration_ == np.argmax(logged(model)) == len(logged(model)) - 6


def test_cross_validation_agrees_with_the_built_in(rng):
    data = catboost.Pool(*rows_of(rng, 300)[:2])
    params = QUIET | {"loss_function": "Logloss", "custom_metric": "AUC"}
    table = catboost.cv(data, params | {"eval_metric": ours.RocAuc()}, logging_level="Silent")
    np.testing.assert_allclose(table["test-RocAuc-mean"], table["test-AUC-mean"], atol=1e-9)


def test_a_model_is_cloned_pickled_and_saved(rng, tmp_path):
    X, y, _ = rows = rows_of(rng, 200)
    model = fit(ours.RocAuc(max_fpr=0.5), rows, rows)
    assert classes_named(model) == {"fastroc.integrations.catboost.RocAuc"}
    model.save_model(tmp_path / "model.cbm")
    for copy in (clone(model), pickle.loads(pickle.dumps(model))):
        assert logged(copy.fit(X, y, eval_set=(X, y))) == logged(model)


def test_refusals(rng):
    X, y, _ = rows = rows_of(rng, 100)
    # CatBoost leaves the error as its thread's current one, and later failures would show it.
    with ThreadPoolExecutor() as thread, pytest.raises(catboost.CatBoostError, match="undefined"):
        thread.submit(fit, ours.RocAuc(), rows, (X, 0 * y, None)).result()
    with pytest.raises(ValueError, match="from_logits"):
        ours.RocAuc(from_logits="yes")
