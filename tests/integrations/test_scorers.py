"""The scikit-learn scorers beside the stock ones, and how a missing host is reported."""

import importlib
import sys

import numpy as np
import pytest
import sklearn
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from fastroc.integrations.sklearn import average_precision_scorer, roc_auc_scorer

ANY_SCORES = ("decision_function", "predict_proba")


def dataset(labels=(0, 1)):
    X, y = make_classification(
        300, 8, n_informative=4, n_classes=len(labels), flip_y=0.2, random_state=0
    )
    return X, np.array(labels)[y], np.random.default_rng(0).random(300)


def stock(metric, **options):
    return metrics.make_scorer(metric, response_method=ANY_SCORES, **options)


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB()])
@pytest.mark.parametrize(
    ("ours", "theirs", "labels"),
    [
        (roc_auc_scorer(), "roc_auc", (0, 1)),
        (roc_auc_scorer(), "roc_auc", (1, 2)),
        (roc_auc_scorer(), "roc_auc", ("spam", "ham")),
        (roc_auc_scorer(pos_label="ham"), "roc_auc", ("spam", "ham")),
        (roc_auc_scorer(max_fpr=0.1), stock(metrics.roc_auc_score, max_fpr=0.1), (0, 1)),
        (roc_auc_scorer(multi_class="ovr"), "roc_auc_ovr", (0, 1)),
        (roc_auc_scorer(multi_class="ovr"), "roc_auc_ovr", ("b", "c", "a")),
        (roc_auc_scorer(multi_class="ovo", average="weighted"), "roc_auc_ovo_weighted", (0, 1, 2)),
        (average_precision_scorer(), "average_precision", (0, 1)),
        (average_precision_scorer(), "average_precision", (1, 2)),
        (average_precision_scorer(), "average_precision", (0, 1, 2)),
        (
            average_precision_scorer(pos_label="ham"),
            stock(metrics.average_precision_score, pos_label="ham"),
            ("spam", "ham"),
        ),
    ],
)
def test_values_of_the_stock_scorer(model, ours, theirs, labels):
    X, y, _ = dataset(labels)
    scores = [cross_val_score(model, X, y, cv=2, scoring=scorer) for scorer in (ours, theirs)]
    np.testing.assert_allclose(*scores, rtol=0, atol=1e-12, equal_nan=False)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("of_1", "of_2"),
    [
        (average_precision_scorer(), roc_auc_scorer()),
        (average_precision_scorer(), "roc_auc"),
        ("average_precision", roc_auc_scorer()),
    ],
)
def test_scorers_of_different_positive_classes_side_by_side(order, of_1, of_2):
    X, y, _ = dataset((1, 2))
    scorers = [("of_2", of_2), ("of_1", of_1)][::order]
    together = cross_validate(GaussianNB(), X, y, cv=2, scoring=dict(scorers))
    for name, scorer in scorers:
        alone = cross_val_score(GaussianNB(), X, y, cv=2, scoring=scorer)
        assert together[f"test_{name}"].tolist() == alone.tolist()


def test_weighted_search_in_two_processes_picks_the_same_model():
    X, y, weights = dataset()

    def search(scoring):
        tree = DecisionTreeClassifier(class_weight="balanced", random_state=0)
        grid = GridSearchCV(tree, {"max_depth": [1, 3, 9]}, scoring=scoring, n_jobs=2, cv=3)
        return grid.fit(X, y, sample_weight=weights)

    for ours, theirs in [
        (search(roc_auc_scorer()), search("roc_auc")),
        (search(average_precision_scorer()), search("average_precision")),
    ]:
        assert ours.best_params_ == theirs.best_params_
        means = [grid.cv_results_["mean_test_score"] for grid in (ours, theirs)]
        np.testing.assert_allclose(*means, rtol=0, atol=1e-12)


def test_weights_reach_every_scorer_of_a_dict():
    X, y, weights = dataset()
    scoring = {"ours": roc_auc_scorer(), "theirs": "roc_auc"}
    grid = GridSearchCV(GaussianNB(), {}, scoring=scoring, refit=False)
    results = grid.fit(X, y, sample_weight=weights).cv_results_
    assert results["mean_test_ours"] == pytest.approx(results["mean_test_theirs"], abs=1e-12)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_an_estimator_that_scores_itself():
    X, y, _ = dataset()
    ours, theirs = (
        LogisticRegressionCV(Cs=2, cv=2, scoring=scoring).fit(X, y).score(X, y)
        for scoring in (roc_auc_scorer(), "roc_auc")
    )
    assert ours == pytest.approx(theirs, abs=1e-12)


def test_routed_weights():
    X, y, weights = dataset()
    with sklearn.config_context(enable_metadata_routing=True):
        scoring = {
            "ours": roc_auc_scorer().set_score_request(sample_weight=True),
            "theirs": metrics.get_scorer("roc_auc").set_score_request(sample_weight=True),
            "unweighted": roc_auc_scorer().set_score_request(sample_weight=False),
        }
        model = GaussianNB().set_fit_request(sample_weight=False)
        scores = cross_validate(model, X, y, scoring=scoring, params={"sample_weight": weights})
    np.testing.assert_allclose(scores["test_ours"], scores["test_theirs"], rtol=0, atol=1e-12)
    assert not np.allclose(scores["test_ours"], scores["test_unweighted"])


@pytest.mark.parametrize("scorer", [roc_auc_scorer, average_precision_scorer])
def test_a_score_must_be_one_number(scorer):
    with pytest.raises(ValueError, match="average cannot be None"):
        scorer(average=None)


@pytest.mark.parametrize("host", ["sklearn", "xgboost", "lightgbm", "dask"])
def test_a_missing_host_names_its_extra(host, monkeypatch):
    for name in [host, *sys.modules]:
        if name.partition(".")[0] == host:
            monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, f"fastroc.integrations.{host}", raising=False)
    with pytest.raises(ImportError, match=rf'pip install "\.\[{host}\]"'):
        importlib.import_module(f"fastroc.integrations.{host}")
