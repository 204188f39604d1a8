"""Scorers and boosting metrics that version 0.1.0 pickled, as saved searches and models do."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

STATES = Path(__file__).parents[1] / "states"


def load(name):
    return pickle.loads((STATES / f"{name}_v1.pickle").read_bytes())


def test_scorers():
    X, y = [[1], [3], [2], [4]], ["ham", "ham", "spam", "spam"]
    model = LogisticRegression().fit(X, y)
    assert [scorer(model, X, y) for scorer in load("scorers")] == pytest.approx([3 / 4, 5 / 6])


@pytest.mark.parametrize("host", ["xgboost", "lightgbm"])
def test_boosting_metrics(host):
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
