"""The boosting metrics over classes and queries, of which some have no value."""

from functools import partial
from itertools import combinations

import numpy as np
import pytest
from sklearn import metrics

import fastroc
from tests.integrations.test_boosting import (
    ROUNDS,
    LightGBM,
    XGBoost,
    assert_each_round,
    dataset,
    last,
)

pytestmark = pytest.mark.filterwarnings("ignore:The argument 'eval_set' is deprecated")

hosts = pytest.mark.parametrize("host_type", [XGBoost, LightGBM])
each_metric = pytest.mark.parametrize(
    ("name", "options", "reference"),
    [
        ("RocAuc", {}, metrics.roc_auc_score),
        ("RocAuc", {"max_fpr": 0.5}, partial(metrics.roc_auc_score, max_fpr=0.5)),
        ("AveragePrecision", {}, metrics.average_precision_score),
    ],
)


def value_of(result):
    return result[1] if isinstance(result, tuple) else result


@hosts
@each_metric
@pytest.mark.parametrize("way", ["native", "estimator"])
def test_a_class_without_evaluation_rows_is_left_out(host_type, way, name, options, reference):
    host, (X, y, X_valid, y_valid) = host_type(), dataset(4)
    X_valid, y_valid = X_valid[y_valid != 1], y_valid[y_valid != 1]
    with pytest.warns(fastroc.UndefinedMetricWarning, match=r"classes \[1\]"):
        trained = getattr(host, way)(getattr(host.ours, name)(**options), X, y, X_valid, y_valid)

    def mean(y, scores, sample_weight):
        return np.mean([reference(y == label, scores[:, label]) for label in (0, 2, 3)])

    assert_each_round(host, trained, mean, y_valid)


@hosts
def test_a_class_of_no_weight_is_absent(host_type):
    metric, y = host_type().ours.RocAuc(), np.array([0, 1, 2, 0])
    with pytest.warns(fastroc.UndefinedMetricWarning):
        assert value_of(metric(y, np.eye(3)[y], np.array([1.0, 1, 0, 1]))) == 1


def test_a_row_without_labels_is_left_out_of_the_mean_over_rows():
    ours, y = XGBoost().ours, np.array([[0, 1, 0], [0, 0, 0], [1, 1, 0]])
    for metric in (ours.RocAuc, ours.AveragePrecision):
        assert metric(average="samples")(y, y / 1) == 1


@hosts
@each_metric
def test_an_evaluation_set_without_positives_is_refused(host_type, name, options, reference):
    metric = getattr(host_type().ours, name)(**options)
    with pytest.raises(ValueError, match="undefined in every round"):
        metric(np.zeros(3), np.arange(3.0))


@hosts
@pytest.mark.parametrize("present", [(0, 1, 2, 3), (0, 2, 3)])
def test_pairs_of_classes_rank_raw_margins(host_type, present, rng):
    y, margins = rng.choice(present, 60), rng.normal(size=(60, 4))

    def auc(a, b):
        rows = (y == a) | (y == b)
        return metrics.roc_auc_score(y[rows] == a, margins[rows, a])

    expected = np.mean([(auc(a, b) + auc(b, a)) / 2 for a, b in combinations(present, 2)])
    metric = host_type().ours.RocAuc(multi_class="ovo")
    assert value_of(metric(y, margins)) == pytest.approx(expected, rel=0, abs=1e-12)


def queries():
    """Of which the first has no positive and the second one row."""
    X, y, _, _ = dataset(rows=200)
    y[:21] = 0
    return X, y, np.array([20, 1, 79, 40, 60])


def mean_over_queries(reference, y, scores, sizes, weights=None, shares=None):
    parts = np.split(np.arange(len(y)), np.cumsum(sizes)[:-1])[2:]
    areas = [
        reference(y[rows], scores[rows], sample_weight=None if weights is None else weights[rows])
        for rows in parts
    ]
    return np.average(areas, weights=None if shares is None else shares[2:])


@each_metric
@pytest.mark.parametrize("shares", [None, np.array([1.0, 2, 3, 0, 5])])
def test_xgboost_takes_the_mean_over_defined_queries(name, options, reference, shares):
    host, (X, y, sizes), log = XGBoost(), queries(), {}
    data = host.library.DMatrix(X, y, group=sizes, weight=shares)
    booster = host.library.train(
        {"objective": "rank:pairwise", "max_depth": 1, "nthread": 1},
        data,
        ROUNDS,
        evals=[(data, "valid")],
        custom_metric=getattr(host.ours, name)(**options),
        evals_result=log,
        verbose_eval=False,
    )
    expected = mean_over_queries(reference, y, booster.predict(data), sizes, shares=shares)
    assert last(log["valid"])[-1] == pytest.approx(expected, rel=0, abs=host.tolerance)


@each_metric
def test_xgbranker_cannot_leave_out_a_query(name, options, reference):
    host, (X, y, sizes) = XGBoost(), queries()
    metric = getattr(host.ours, name)(**options)
    ranker = host.library.XGBRanker(n_estimators=1, eval_metric=metric, n_jobs=1)
    with pytest.raises(ValueError, match=r"XGBRanker.*custom_metric"):
        ranker.fit(X, y, group=sizes, eval_set=[(X, y)], eval_group=[sizes], verbose=False)


@each_metric
def test_lightgbm_takes_the_mean_over_defined_queries(name, options, reference):
    host, (X, y, sizes), log = LightGBM(), queries(), {}
    lightgbm, metric = host.library, getattr(host.ours, name)(**options)
    weights, params = np.arange(len(y)) % 3 / 1, dict(host.common, metric="None")
    ranker = lightgbm.LGBMRanker(n_estimators=ROUNDS, **params)
    valid = {"eval_set": [(X.copy(), y)], "eval_group": [sizes], "eval_sample_weight": [weights]}
    ranker.fit(X, y, group=sizes, eval_metric=metric, **valid)
    lightgbm.train(
        params | {"objective": "lambdarank"},
        lightgbm.Dataset(X, y, group=sizes),
        ROUNDS,
        [lightgbm.Dataset(X, y, group=sizes, weight=weights)],
        feval=metric,
        callbacks=[lightgbm.record_evaluation(log)],
    )
    scores = ranker.booster_.predict(X, num_threads=1)
    expected = mean_over_queries(reference, y, scores, sizes, weights)
    for each in (ranker.evals_result_, log):
        assert last(each["valid_0"])[-1] == pytest.approx(expected, rel=0, abs=1e-12)
