"""The XGBoost and LightGBM metrics, in real training runs."""

import pickle
from functools import partial

import numpy as np
import pytest
from sklearn import metrics
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.utils.class_weight import compute_sample_weight

ROUNDS = 5

# Its successor, `eval_X`, is not in the oldest LightGBM that we support.
pytestmark = pytest.mark.filterwarnings("ignore:The argument 'eval_set' is deprecated")


def dataset(classes=2, rows=600, **options):
    X, y = make_classification(
        2 * rows, 8, n_informative=5, n_classes=classes, flip_y=0.1, random_state=0, **options
    )
    return X[:rows], y[:rows], X[rows:], y[rows:]


def weights_for(y, weighting):
    if weighting == "classes":
        return compute_sample_weight("balanced", y).astype(np.float32)
    if weighting == "rows":  # A quarter of them are zero.
        return np.random.default_rng(0).integers(0, 4, len(y)).astype(np.float32) / 3
    return None


class XGBoost:
    """Each way to train returns the log of the evaluation set, and its predictions by round."""

    tolerance = 1e-6  # XGBoost rounds custom metrics to six decimals.

    def __init__(self):
        self.library = pytest.importorskip("xgboost")
        self.ours = pytest.importorskip("fastroc.integrations.xgboost")

    def native(self, metric, /, X, y, X_valid, y_valid, weighting=None, **params):
        if y.ndim == 1 and y.max() > 1:
            params = {"objective": "multi:softprob", "num_class": y.max() + 1} | params
        log, valid = (
            {},
            self.library.DMatrix(X_valid, y_valid, weight=weights_for(y_valid, weighting)),
        )
        booster = self.library.train(
            {"objective": "binary:logistic", "eval_metric": "auc", "nthread": 1} | params,
            self.library.DMatrix(X, y, weight=weights_for(y, weighting)),
            ROUNDS,
            evals=[(valid, "valid")],
            custom_metric=metric,
            evals_result=log,
            verbose_eval=False,
        )
        return log["valid"], lambda end: booster.predict(valid, iteration_range=(0, end))

    def estimator(self, metric, X, y, X_valid, y_valid, weighting=None):
        log = {}
        for each in ("auc", metric):  # The oldest XGBoost that we support takes no mixed list.
            model = self.library.XGBClassifier(n_estimators=ROUNDS, eval_metric=each, n_jobs=1)
            model.fit(
                X,
                y,
                sample_weight=weights_for(y, weighting),
                eval_set=[(X_valid, y_valid)],
                sample_weight_eval_set=[weights_for(y_valid, weighting)],
                verbose=False,
            )
            name = getattr(each, "__name__", each)
            log[name] = model.evals_result()["validation_0"][name]
        booster = model.get_booster()
        return log, lambda end: booster.inplace_predict(X_valid, iteration_range=(0, end))


class LightGBM:
    tolerance = 1e-12
    # The penalty keeps leaves from differing by rounding alone; see the test of raw scores.
    common = (("reg_lambda", 1), ("n_jobs", 1), ("verbosity", -1))

    def __init__(self):
        self.library = pytest.importorskip("lightgbm")
        self.ours = pytest.importorskip("fastroc.integrations.lightgbm")

    def native(self, metric, /, X, y, X_valid, y_valid, weighting=None, **params):
        if y.max() > 1:
            params = {
                "objective": "multiclass",
                "num_class": y.max() + 1,
                "metric": "None",
            } | params
        log = {}
        booster = self.library.train(
            dict(self.common, objective="binary", metric="auc") | params,
            self.library.Dataset(X, y, weight=weights_for(y, weighting)),
            ROUNDS,
            [self.library.Dataset(X_valid, y_valid, weight=weights_for(y_valid, weighting))],
            feval=metric,
            callbacks=[self.library.record_evaluation(log)],
        )
        return log["valid_0"], lambda end: booster.predict(
            X_valid, num_iteration=end, num_threads=1
        )

    def estimator(self, metric, X, y, X_valid, y_valid, weighting=None):
        built_in = "auc" if y.max() == 1 else "None"
        model = self.library.LGBMClassifier(
            n_estimators=ROUNDS, metric=built_in, **dict(self.common)
        )
        if weighting == "classes":
            model.set_params(class_weight="balanced")
            options = {"eval_class_weight": ["balanced"]}
        else:
            options = {"eval_sample_weight": [weights_for(y_valid, weighting)]}
        model.fit(X, y, eval_set=[(X_valid, y_valid)], eval_metric=metric, **options)
        return (
            model.evals_result_["valid_0"],
            lambda end: model.booster_.predict(X_valid, num_iteration=end, num_threads=1),
        )


@pytest.fixture(params=[XGBoost, LightGBM])
def host(request):
    return request.param()


@pytest.fixture(params=["native", "estimator"])
def train(request, host):
    return getattr(host, request.param)


@pytest.fixture(params=[None, "rows", "classes"])
def weighting(request):
    return request.param


def last(log):
    return list(log.values())[-1]


def assert_each_round(host, trained, reference, y, weighting=None):
    log, predict = trained
    weights = weights_for(y, weighting)
    weights = None if weights is None else weights.astype(np.float64)
    expected = [reference(y, predict(end + 1), sample_weight=weights) for end in range(ROUNDS)]
    assert len(set(expected)) == ROUNDS  # A stale prediction buffer would show.
    np.testing.assert_allclose(last(log), expected, rtol=0, atol=host.tolerance)


def mean_over_classes(metric, average="macro"):
    def score(y, scores, sample_weight):
        one_hot = np.eye(scores.shape[1], dtype=int)[y]
        return metric(one_hot, scores, average=average, sample_weight=sample_weight)

    return score


def test_binary_auc_matches_the_built_in(host, train, weighting):
    log, _ = train(host.ours.RocAuc(), *dataset(weights=[0.8]), weighting)
    assert len(log) == 2
    np.testing.assert_allclose(last(log), log["auc"], rtol=0, atol=1e-6)


def test_partial_auc(host, train, weighting):
    data = dataset(weights=[0.8])
    trained = train(host.ours.RocAuc(max_fpr=0.2), *data, weighting)
    assert_each_round(
        host, trained, partial(metrics.roc_auc_score, max_fpr=0.2), data[3], weighting
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_average_precision(host, train, weighting, classes):
    data = dataset(classes)
    trained = train(host.ours.AveragePrecision(), *data, weighting)
    assert_each_round(host, trained, metrics.average_precision_score, data[3], weighting)


@pytest.mark.parametrize(
    ("multi_class", "average", "weighting"),
    [("ovr", "macro", "classes"), ("ovr", "weighted", "rows"), ("ovo", "weighted", None)],
)
def test_multiclass_auc(host, train, multi_class, average, weighting):
    data, options = dataset(3, weights=[0.6, 0.3]), {"multi_class": multi_class, "average": average}
    trained = train(host.ours.RocAuc(**options), *data, weighting)
    assert_each_round(host, trained, partial(metrics.roc_auc_score, **options), data[3], weighting)


def test_two_classes_under_a_multiclass_objective(host):
    data = dataset()
    params = (
        {"objective": "multi:softprob"}
        if isinstance(host, XGBoost)
        else {"objective": "multiclass", "metric": "None"}
    )
    log, predict = host.native(host.ours.AveragePrecision(), *data, num_class=2, **params)
    second_column = (log, lambda end: predict(end)[:, 1])
    assert_each_round(host, second_column, metrics.average_precision_score, data[3])


def test_metrics_survive_pickling_and_names_tell_settings_apart(host):
    ours = [
        host.ours.RocAuc(),
        host.ours.RocAuc(max_fpr=0.1),
        host.ours.RocAuc(max_fpr=1e-5),
        host.ours.RocAuc(multi_class="ovo"),
        host.ours.RocAuc(average="weighted"),
        host.ours.AveragePrecision(),
        host.ours.AveragePrecision(average="micro"),
    ]
    assert pickle.loads(pickle.dumps(ours)) == ours
    names = {list(host.native(metric, *dataset(rows=100))[0])[-1] for metric in ours}
    assert len(names) == len(ours)
    assert not any("-" in name for name in names)


def test_a_metric_must_be_one_number(host):
    with pytest.raises(ValueError, match="average cannot be None"):
        host.ours.RocAuc(average=None)


@pytest.mark.parametrize("label", [3, -1, 0.5, np.nan])
def test_a_label_that_is_no_class_is_refused(host, label):
    with pytest.raises(ValueError, match=r"position 2.*from 0 to 2"):
        host.ours.RocAuc()(np.array([0, 1, label]), np.eye(3))


@pytest.mark.parametrize("name", ["RocAuc", "AveragePrecision"])
def test_xgboost_early_stopping_maximises(name):
    host, (X, y, X_valid, y_valid) = XGBoost(), dataset()
    xgboost, metric = host.library, getattr(host.ours, name)()
    model = clone(xgboost.XGBClassifier(eval_metric=metric, early_stopping_rounds=3, n_jobs=1))
    model.fit(X, y, eval_set=[(X_valid, y_valid)], verbose=False)
    values = last(model.evals_result()["validation_0"])
    assert 0 < model.best_iteration == np.argmax(values) == len(values) - 4

    folds = xgboost.cv(
        {"objective": "binary:logistic", "nthread": 1},
        xgboost.DMatrix(X, y),
        100,
        custom_metric=metric,
        early_stopping_rounds=3,
        as_pandas=False,
    )
    means = folds[f"test-{metric.__name__}-mean"]
    assert 0 < np.argmax(means) == len(means) - 1 < 99


def test_xgboost_aucpr_is_not_average_precision():
    host = XGBoost()
    log, _ = host.native(host.ours.AveragePrecision(), *dataset(), eval_metric="aucpr")
    assert abs(log["aucpr"][0] - log["auc_average_precision"][0]) > 1e-3


def test_xgboost_class_ids_are_not_taken_for_scores():
    host = XGBoost()
    with pytest.raises(ValueError, match="multi:softprob in place of multi:softmax"):
        host.native(
            host.ours.RocAuc(), *dataset(3), objective="multi:softmax", eval_metric="merror"
        )


def test_xgboost_multilabel():
    host, (X, y, X_valid, y_valid) = XGBoost(), dataset(4)
    Y, Y_valid = (np.column_stack([ids % 2, ids // 2, ids == 0]) for ids in (y, y_valid))
    trained = host.native(host.ours.RocAuc(), X, Y, X_valid, Y_valid, eval_metric="logloss")
    assert_each_round(host, trained, metrics.roc_auc_score, Y_valid)


def test_lightgbm_scores_that_do_not_sum_to_one():
    host, data = LightGBM(), dataset(3)
    trained = host.native(host.ours.RocAuc(), *data, objective="multiclassova")
    assert_each_round(host, trained, mean_over_classes(metrics.roc_auc_score), data[3])


def test_lightgbm_built_in_ranks_raw_scores_and_hands_out_probabilities():
    host, (X, y, X_valid, y_valid) = LightGBM(), dataset(weights=[0.8])
    log, valid = {}, host.library.Dataset(X_valid, y_valid)
    booster = host.library.train(
        dict(host.common, objective="binary", metric="auc", reg_lambda=0),
        host.library.Dataset(X, y, weight=weights_for(y, "classes")),
        1,
        [valid],
        feval=host.ours.RocAuc(),
        callbacks=[host.library.record_evaluation(log)],
    )
    for name, raw in [("auc", True), ("fastroc_roc_auc", False)]:
        expected = metrics.roc_auc_score(y_valid, booster.predict(X_valid, raw_score=raw))
        assert log["valid_0"][name] == [pytest.approx(expected, rel=0, abs=1e-12)]


def test_lightgbm_early_stopping_maximises_once_log_loss_is_off():
    host, (X, y, X_valid, y_valid) = LightGBM(), dataset(rows=2000, weights=[0.95])

    def fit(**params):
        model = host.library.LGBMClassifier(
            class_weight={0: 1, 1: 30}, learning_rate=0.02, n_jobs=1, verbosity=-1, **params
        )
        stop = host.library.early_stopping(5, verbose=False)
        return model.fit(
            X, y, eval_set=[(X_valid, y_valid)], eval_metric=host.ours.RocAuc(), callbacks=[stop]
        )

    model = fit(metric="None", num_leaves=4)
    values = model.evals_result_["valid_0"]["fastroc_roc_auc"]
    assert 1 < model.best_iteration_ == np.argmax(values) + 1 == len(values) - 5
    plain = fit(num_leaves=4)
    assert list(plain.evals_result_["valid_0"]) == ["binary_logloss", "fastroc_roc_auc"]


def test_lightgbm_cv_beside_the_built_ins():
    host, (X, y, _, _) = LightGBM(), dataset()
    log = host.library.cv(
        dict(host.common, objective="binary", metric=["auc", "average_precision"]),
        host.library.Dataset(X, y, weight=weights_for(y, "classes")),
        ROUNDS,
        feval=[host.ours.RocAuc(), host.ours.AveragePrecision()],
    )
    for ours, built_in in [("roc_auc", "auc"), ("average_precision", "average_precision")]:
        np.testing.assert_allclose(
            log[f"valid fastroc_{ours}-mean"], log[f"valid {built_in}-mean"], rtol=0, atol=1e-6
        )
