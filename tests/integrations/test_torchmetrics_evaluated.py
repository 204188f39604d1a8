"""`BinaryMetrics`, the curves and the task functions, against torchmetrics and scikit-learn."""

import copy
import io
import warnings

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics as sk

from fastroc import UndefinedMetricWarning
from fastroc._engine import binary
from tests.devices import device as device

torch = pytest.importorskip("torch")
torchmetrics = pytest.importorskip("torchmetrics")
ours = pytest.importorskip("fastroc.integrations.torchmetrics")
theirs = torchmetrics.classification

QUESTIONS = {
    "auc": "roc_auc",
    "loss": "log_loss",
    "brier": "brier_score",
    "f1": lambda ev: ev.at(0.5).f1,
}
CURVES = ["BinaryROC", "BinaryPrecisionRecallCurve"]


@pytest.fixture
def rows(rng):
    """Logits with ties, none of them 0, and labels."""
    y = rng.integers(0, 2, 300)
    return torch.tensor((rng.normal(size=300) + 2 * y).round(1) - 0.95).float(), torch.tensor(y)


def fed(metric, *columns):
    for batch in zip(*(x.chunk(3) for x in columns), strict=True):
        metric.update(*batch)
    return metric


def floats(result):
    return {key: value.item() for key, value in result.items()}


def expected_of(p, y, w=None):
    values = {
        "auc": sk.roc_auc_score(y, p, sample_weight=w),
        "loss": sk.log_loss(y, p, sample_weight=w),
        "brier": sk.brier_score_loss(y, p, sample_weight=w),
        "f1": sk.f1_score(y, p >= 0.5, sample_weight=w),
    }
    return pytest.approx(values, abs=1e-12)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("from_logits", [None, True])
@pytest.mark.parametrize("max_bins", [None, 1000])
def test_named_numbers(rows, rng, from_logits, max_bins, device):
    (logits, y), w = rows, torch.tensor(rng.integers(0, 4, 300) / 3)
    y[::7], p = -100, torch.tensor(expit(logits.double().numpy()))
    metric = ours.BinaryMetrics(
        QUESTIONS, from_logits=from_logits, ignore_index=-100, max_bins=max_bins
    )
    fed(metric, *(x.to(device) for x in (logits if from_logits else p, y, w)))
    assert floats(metric.compute()) == expected_of(*(x[y >= 0].numpy() for x in (p, y, w)))


def best(rate, **floor):
    return lambda ev: getattr(ev.best(rate, at_least=floor), rate)


@pytest.mark.parametrize(
    ("name", "arguments", "question"),
    [
        ("BinaryAveragePrecision", (), "average_precision"),
        ("BinaryAccuracy", (), lambda ev: ev.at(0.5).accuracy),
        ("BinaryPrecision", (), lambda ev: ev.at(0.5).precision),
        ("BinaryRecall", (), lambda ev: ev.at(0.5).recall),
        ("BinarySpecificity", (), lambda ev: ev.at(0.5).specificity),
        ("BinaryF1Score", (), lambda ev: ev.at(0.5).f1),
        ("BinaryFBetaScore", (2.0,), lambda ev: ev.at(0.5).fbeta(2)),
        ("BinaryMatthewsCorrCoef", (), lambda ev: ev.at(0.5).mcc),
        ("BinaryJaccardIndex", (), lambda ev: ev.at(0.5).jaccard),
        ("BinaryNegativePredictiveValue", (), lambda ev: ev.at(0.5).npv),
        ("BinaryStatScores", (), lambda ev: ev.at(0.5).tp),
        ("BinaryRecallAtFixedPrecision", (0.9,), best("recall", precision=0.9)),
        ("BinaryPrecisionAtFixedRecall", (0.9,), best("precision", recall=0.9)),
        ("BinarySensitivityAtSpecificity", (0.9,), best("recall", specificity=0.9)),
        ("BinarySpecificityAtSensitivity", (0.9,), best("specificity", recall=0.9)),
        (
            "BinaryCalibrationError",
            (15,),
            lambda ev: ev.calibration(bins=15, strategy="uniform").expected_error,
        ),
    ],
)
def test_it_stands_in_for_the_classes_of_torchmetrics(rows, name, arguments, question):
    expected = np.ravel(fed(getattr(theirs, name)(*arguments), *rows).compute())[0]
    found = fed(ours.BinaryMetrics({name: question}, from_logits=True), *rows).compute()
    assert found[name].item() == pytest.approx(expected, abs=1e-6)


def test_the_rows_are_sorted_once(rows, monkeypatch):
    calls, count = [], binary.threshold_counts
    monkeypatch.setattr(binary, "threshold_counts", lambda x: calls.append(x) or count(x))
    fed(ours.BinaryMetrics(QUESTIONS, from_logits=True), *rows).compute()
    assert len(calls) == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.int64])
def test_the_sigmoid_ties_no_logits(dtype):
    logits, y = torch.tensor([-2000, -1000, 50, 60]).to(dtype), torch.tensor([0, 1, 0, 1])
    values = floats(ours.BinaryMetrics(QUESTIONS, from_logits=True)(logits, y))
    assert (values["auc"], values["f1"], values["brier"]) == (0.75, 0.5, 0.5)


def test_logits_are_not_guessed(rows):
    f1 = {"f1": QUESTIONS["f1"]}
    for metric in (ours.BinaryMetrics(f1), ours.BinaryROC(), ours.BinaryPrecisionRecallCurve()):
        with pytest.warns(UserWarning, match="from_logits=True"):
            metric(*rows)
    with pytest.warns(UndefinedMetricWarning, match="'loss'.*from_logits"):
        assert ours.BinaryMetrics({"loss": "log_loss"})(*rows)["loss"].isnan()
    with warnings.catch_warnings(action="error"):
        ours.BinaryMetrics({"auc": "roc_auc"})(*rows)
        found = ours.BinaryMetrics(f1, from_logits=False)(*rows)["f1"]
        assert ours.BinaryROC(from_logits=False)(*rows)[2][:2].tolist() == [np.inf, rows[0].max()]
    assert found.item() == pytest.approx(sk.f1_score(rows[1], rows[0] >= 0.5))


def test_an_undefined_number_is_nan_and_the_rest_stand():
    metric = ours.BinaryMetrics({"recall": best("recall", precision=0.9), "auc": "roc_auc"})
    with pytest.warns(UndefinedMetricWarning, match=r"'recall'.*precision >= 0\.9"):
        values = metric(torch.tensor([0.2, 0.7]), torch.tensor([1, 0]))
    assert values["recall"].isnan()
    assert values["auc"] == 0
    for size in (1, 0):
        with pytest.warns(UndefinedMetricWarning):
            values = metric(torch.zeros(size), torch.zeros(size))
        assert all(value.isnan() for value in values.values())


def test_named_numbers_plot_by_key(rows):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    figure, axes = fed(ours.BinaryMetrics(QUESTIONS, from_logits=True), *rows).plot()
    pyplot.close(figure)
    assert [line.get_label() for line in axes.lines] == list(QUESTIONS)


def test_mistakes_are_refused(rows):
    for metrics in ({}, ["roc_auc"], {1: "roc_auc"}, {"a": "auc"}, {"a": "at"}, {"a": 0.5}):
        with pytest.raises(ValueError, match="metrics"):
            ours.BinaryMetrics(metrics)
    with pytest.raises(ValueError, match="from_logits"):
        ours.BinaryROC(from_logits="yes")
    for question in (lambda ev: ev.at(0.5), lambda ev: ev.thresholds):
        with pytest.raises(ValueError, match="one number"):
            ours.BinaryMetrics({"a": question}, from_logits=True)(*rows)
    with pytest.raises(AttributeError):
        ours.BinaryMetrics({"a": lambda ev: ev.auc}, from_logits=True)(*rows)


def test_lambdas_survive_copies_and_checkpoints(rows):
    metric, restored = (ours.BinaryMetrics(QUESTIONS, from_logits=True) for _ in range(2))
    fed(metric, *rows).persistent(True)
    torch.save(metric.state_dict(), file := io.BytesIO())
    restored.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    copies = [restored, metric.clone(), copy.deepcopy(metric)]
    expected = metric.compute()
    metric.reset()
    assert [other.compute() for other in copies] == [expected] * 3


@pytest.mark.filterwarnings("ignore")
def test_a_collection_logs_each_epoch_in_lightning(rows):
    lightning = pytest.importorskip("lightning")

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            members = [ours.BinaryMetrics(QUESTIONS, from_logits=True), theirs.BinaryF1Score()]
            self.metrics = torchmetrics.MetricCollection(members).clone(prefix="val_")

        def validation_step(self, batch, _):
            self.metrics.update(*batch)

        def on_validation_epoch_end(self):
            self.log_dict(self.metrics.compute(), sync_dist=True)
            self.metrics.reset()

    model = Model()
    trainer = lightning.Trainer(accelerator="cpu", logger=False, enable_progress_bar=False)
    for logits, y in zip(*(x.chunk(2) for x in rows), strict=True):
        loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(logits, y), 50)
        [logged] = trainer.validate(model, loader, verbose=False)
        assert logged["val_loss"] == pytest.approx(sk.log_loss(y, logits.double().sigmoid()))
        assert logged["val_f1"] == pytest.approx(logged["val_BinaryF1Score"])


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.parametrize("from_logits", [None, True])
def test_curves_are_those_of_torchmetrics(rows, name, from_logits):
    logits, y = rows
    y[::7], p = -1, torch.tensor(expit(logits.numpy()))
    preds = logits if from_logits else p
    found = fed(getattr(ours, name)(None, -1, from_logits=from_logits), preds, y).compute()
    expected = fed(getattr(theirs, name)(None, -1), p, y).compute()
    torch.testing.assert_close(tuple(x.float() for x in found), expected)


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.parametrize("size", [0, 2])
def test_a_curve_without_positives_has_nan_recall(name, size):
    with pytest.warns(UndefinedMetricWarning):
        assert getattr(ours, name)()(torch.zeros(size), torch.zeros(size))[1][0].isnan()


@pytest.mark.parametrize("name", CURVES)
def test_curves_plot_as_in_torchmetrics(rows, name):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    found, expected = (
        fed(getattr(module, name)(), rows[0].sigmoid(), rows[1]).plot(score=True)[1]
        for module in (ours, theirs)
    )
    pyplot.close("all")
    assert found.get_xlabel() == expected.get_xlabel()
    assert found.lines[0].get_label() == expected.lines[0].get_label().replace("-", "")
    np.testing.assert_allclose(found.lines[0].get_data(), expected.lines[0].get_data(), atol=1e-6)


@pytest.mark.parametrize("name", ["AUROC", "AveragePrecision"])
@pytest.mark.parametrize("task", ["binary", "multiclass", "multilabel"])
def test_a_task_chooses_the_class(rng, name, task):
    logits = torch.tensor(rng.normal(size=(90, 3)))
    y = torch.tensor(rng.integers(-1, 3, 90) if "class" in task else rng.integers(-1, 2, (90, 3)))
    arguments = task, None, 3, 3, "weighted"
    metric = getattr(ours, name)(*arguments, ignore_index=-1, from_logits=True)
    expected = getattr(torchmetrics, name)(*arguments, ignore_index=-1)
    assert type(metric) is getattr(ours, type(expected).__name__)
    assert metric(logits, y).item() == pytest.approx(expected(logits, y).item(), abs=1e-6)


def test_the_arguments_of_a_task_are_checked():
    assert ours.AUROC("BINARY", max_fpr=0.1).max_fpr == 0.1
    for match, task, keywords in [
        ("task must be", "regression", {}),
        ("num_classes", "multiclass", {"num_labels": 3}),
        ("num_labels", "multilabel", {"num_classes": 3}),
        ("max_fpr", "multiclass", {"num_classes": 3, "max_fpr": 0.1}),
        ("max_bins", "binary", {"thresholds": 10}),
    ]:
        with pytest.raises(ValueError, match=match):
            ours.AUROC(task, **keywords)


def test_a_mistake_in_a_question_raises():
    metrics = ours.BinaryMetrics({"typo": lambda ev: ev.best("recal").recall})
    metrics.update(torch.tensor([0.1, 0.9]), torch.tensor([0, 1]))
    with pytest.raises(ValueError, match="recal"):
        metrics.compute()
