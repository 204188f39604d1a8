"""Scorers and boosting metrics in pickles, as saved searches and models hold them."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from fastroc.integrations.sklearn import average_precision_scorer, roc_auc_scorer
from tests.integrations.pickles import classes_named

STATES = Path(__file__).parents[1] / "states"


def load(name):
    return pickle.loads((STATES / f"{name}_v1.pickle").read_bytes())


def test_scorers():
    X, y = [[1], [3], [2], [4]], ["ham", "ham", "spam", "spam"]
    model = LogisticRegression().fit(X, y)
    assert [scorer(model, X, y) for scorer in load("scorers")] == pytest.approx([3 / 4, 5 / 6])


@pytest.mark.parametrize("host", ["xgboost", "lightgbm"])
def test_boosting_metrics(host):
    pytest.importorskip(host)
    ours = pytest.importorskip(f"fastroc.integrations.{host}")
    stored = load(host)
    assert stored == [
        ours.RocAuc(multi_class="ovo", average="weighted"),
        ours.RocAuc(max_fpr=0.5),
        ours.AveragePrecision(),
    ]
    results = [metric(np.array([0, 0, 1, 1]), np.array([1.0, 3, 2, 4])) for metric in stored]
    values = results if host == "xgboost" else [value for _, value, _ in results]
    assert values == pytest.approx([3 / 4, 2 / 3, 5 / 6])


def test_new_pickles_of_scorers_name_only_public_paths():
    scorers = [roc_auc_scorer(), average_precision_scorer(), *load("scorers")]
    assert classes_named(scorers, "sklearn") == set()
    assert classes_named(scorers) == {
        "fastroc.integrations.sklearn.Scorer",
        "fastroc.roc_auc_score",
        "fastroc.average_precision_score",
    }


def test_a_pickled_scorer_keeps_its_options_and_requests():
    with config_context(enable_metadata_routing=True):
        scorer = roc_auc_scorer(max_fpr=0.5).set_score_request(sample_weight="weights")
    opened = pickle.loads(pickle.dumps(scorer))
    assert repr(opened) == repr(scorer)
    assert opened.get_metadata_routing().score.requests == {"sample_weight": "weights"}


@pytest.mark.parametrize("host", ["xgboost", "lightgbm", "catboost"])
def test_new_pickles_of_boosting_metrics_name_only_public_paths(host):
    pytest.importorskip(host)
    ours = pytest.importorskip(f"fastroc.integrations.{host}")
    metrics = [getattr(ours, name)() for name in ours.__all__]
    assert classes_named(metrics) == {f"{ours.__name__}.{name}" for name in ours.__all__}
