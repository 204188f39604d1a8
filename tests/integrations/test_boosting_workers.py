"""Distributed training, with a thread for each worker. Both hosts keep their links by thread."""

import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn import metrics

from tests.integrations.test_boosting import LightGBM, XGBoost, dataset, last

pytestmark = pytest.mark.filterwarnings("ignore:The argument 'eval_set' is deprecated")


def on_workers(work, count):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


def on_xgboost_workers(work, count):
    xgboost = XGBoost().library
    tracker = xgboost.RabitTracker(n_workers=count, host_ip="127.0.0.1")
    tracker.start()
    settings = tracker.worker_args()

    def joined(_):
        with xgboost.collective.CommunicatorContext(**settings, dmlc_timeout=60):
            return work(xgboost.collective.get_rank())

    results = on_workers(joined, count)
    tracker.wait_for()
    return results


def logged(metric, parts, **params):
    """Each worker's value, where a part holds the arguments of its `DMatrix`."""
    xgboost = XGBoost().library

    def work(rank):
        data, log = xgboost.DMatrix(np.zeros((len(parts[rank]["label"]), 1)), **parts[rank]), {}
        xgboost.train(
            {"objective": "binary:logistic", "eta": 0, "nthread": 1, "base_score": 0.5} | params,
            data,
            1,
            evals=[(data, "valid")],
            custom_metric=metric,
            evals_result=log,
            verbose_eval=False,
        )
        return last(log["valid"])[0]

    return on_xgboost_workers(work, len(parts))


def test_xgboost_pools_the_rows_of_its_workers():
    parts = [{"label": [0, 1], "base_margin": margins} for margins in ([1.0, 2], [3.0, 4])]
    assert logged(XGBoost().ours.RocAuc(), parts) == [0.75, 0.75]


def test_xgboost_workers_with_one_class_or_no_rows():
    parts = [
        {"label": [0, 0], "base_margin": [1.0, 3], "weight": [1, 3]},
        {"label": []},
        {"label": [1, 1], "base_margin": [2.0, 4]},
    ]
    expected = metrics.average_precision_score(
        [0, 0, 1, 1], [1, 3, 2, 4], sample_weight=[1, 3, 1, 1]
    )
    assert logged(XGBoost().ours.AveragePrecision(), parts) == pytest.approx([expected] * 3)


def test_xgboost_pools_queries():
    parts = [
        {"label": [0, 1, 0, 0], "base_margin": [2.0, 1, 1, 2], "group": [2, 2]},
        {"label": [0, 1] * 3, "base_margin": [1.0, 2] * 3, "group": [2, 2, 2]},
    ]
    assert logged(XGBoost().ours.RocAuc(), parts, objective="rank:pairwise") == [0.75, 0.75]


def test_xgbclassifier_pools_several_classes():
    host, (X, y, X_valid, y_valid) = XGBoost(), dataset(3)

    def work(rank):
        model = host.library.XGBClassifier(n_estimators=2, eval_metric=host.ours.RocAuc(), n_jobs=1)
        own = (y_valid == 0) == rank
        model.fit(X[rank::2], y[rank::2], eval_set=[(X_valid[own], y_valid[own])], verbose=False)
        return last(model.evals_result()["validation_0"])[-1], model.predict_proba(X_valid)

    for value, scores in on_xgboost_workers(work, 2):
        expected = metrics.roc_auc_score(y_valid, scores, multi_class="ovr")
        assert value == pytest.approx(expected, rel=0, abs=host.tolerance)


def test_every_xgboost_worker_raises_for_the_bad_row_of_one():
    metric = XGBoost().ours.RocAuc()

    def work(rank):
        with pytest.raises(ValueError, match="NaN") as caught:
            metric(np.array([0, 1]), np.array([0, [1, np.nan][rank]]))
        return caught.value.position

    assert on_xgboost_workers(work, 2) == [3, 3]


@pytest.mark.parametrize("way", ["native", "estimator"])
def test_distributed_lightgbm_is_refused(way):
    host, (X, y, X_valid, y_valid) = LightGBM(), dataset()
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        ports = [own.getsockname()[1] for own in (a, b)]
    machines = ",".join(f"127.0.0.1:{port}" for port in ports)

    def work(rank):
        own = host.__class__()
        network = {"machines": machines, "local_listen_port": ports[rank], "time_out": 1}
        own.common = (*host.common, *network.items(), ("tree_learner", "data"))
        with pytest.raises(ValueError, match="only its own worker's rows"):
            getattr(own, way)(host.ours.RocAuc(), X[rank::2], y[rank::2], X_valid, y_valid)

    on_workers(work, 2)
