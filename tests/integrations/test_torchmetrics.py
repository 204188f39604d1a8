import io
import pickle

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from fastroc import UndefinedMetricWarning
from tests.devices import device as device
from tests.drop_ins import widened

torch = pytest.importorskip("torch")
torchmetrics = pytest.importorskip("torchmetrics")
ours = pytest.importorskip("fastroc.integrations.torchmetrics")

ROWS = 240
REFERENCES = {"AUROC": roc_auc_score, "AveragePrecision": average_precision_score}


def close(value):
    return pytest.approx(value, abs=1e-12)


def fed(metric, *columns, device="cpu"):
    for rows in np.array_split(np.arange(len(columns[0])), 5):
        metric.update(*(torch.tensor(x[rows], device=device) for x in columns if x is not None))
    return metric


@pytest.fixture
def binary(rng):
    y = rng.integers(0, 2, ROWS)
    return (rng.normal(size=ROWS) + y).round(1).astype(np.float32), y


@pytest.fixture(params=["unweighted", "weighted"])
def w(request, rng):
    return rng.integers(0, 4, ROWS) / 3 if request.param == "weighted" else None


def pick(w, rows):
    return None if w is None else w[rows]


@pytest.mark.parametrize("name", REFERENCES)
def test_binary_metrics(binary, w, name, device):
    s, y = binary
    y[::7], s[::14] = -100, np.nan
    metric = fed(getattr(ours, f"Binary{name}")(ignore_index=-100), s, y, w, device=device)
    kept = y != -100
    expected = REFERENCES[name](y[kept], widened(s[kept]), sample_weight=pick(w, kept))
    assert metric.compute().item() == close(expected)
    assert metric.accumulator.compute().counts.weighted == (w is not None)


def test_partial_and_bounded_areas(binary):
    s, y = binary
    partial = fed(ours.BinaryAUROC(max_fpr=0.2), s, y)
    assert partial.compute().item() == close(roc_auc_score(y, s, max_fpr=0.2))
    bounded = fed(ours.BinaryAUROC(max_bins=16), s, y)
    low, high = bounded.accumulator.compute().roc_auc_bounds
    assert low < roc_auc_score(y, s) < high
    with pytest.warns(UserWarning, match="approximate"):
        assert bounded.compute().item() == (low + high) / 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("average", ["macro", "micro"])
def test_a_value_is_exact_or_says_that_it_is_not(rng, average):
    y, s = rng.integers(0, 2, (ROWS, 3)), rng.integers(0, 8, (ROWS, 3)) + np.arange(3) / 3
    exact = fed(ours.MultilabelAUROC(3, average, max_bins=8), s, y)
    assert exact.compute().item() == close(roc_auc_score(y, s, average=average))
    result = exact.accumulator.compute()
    assert result.exact
    assert result.roc_auc(average) == close(exact.compute().item())
    binned = fed(ours.MultilabelAUROC(3, average, max_bins=7), s, y)
    with pytest.warns(UserWarning, match="approximate"):
        assert binned.compute().item() == close(binned.accumulator.compute().roc_auc(average))
    with pytest.warns(UserWarning, match="approximate"):
        fed(ours.BinaryAUROC(max_fpr=0.5, max_bins=7), s, y).compute()


@pytest.mark.parametrize("max_bins", [None, 4])
def test_a_label_that_is_always_ignored_is_undefined(max_bins):
    metric = ours.MultilabelAUROC(2, "none", ignore_index=-1, max_bins=max_bins)
    metric.update(torch.tensor([[1, 5], [2, 6]]), torch.tensor([[0, -1], [1, -1]]))
    result = metric.accumulator.compute()
    for areas in (metric.compute, lambda: result.roc_auc(None)):
        with pytest.warns(UndefinedMetricWarning):
            np.testing.assert_array_equal(np.asarray(areas().tolist()), [1, np.nan])
    assert result.micro.thresholds.tolist() == [2, 1]


def test_steps_that_lack_different_classes_warn_alike():
    metric, preds = ours.MulticlassAUROC(4), torch.full((2, 4), 0.25)
    with pytest.warns(UndefinedMetricWarning) as caught:
        assert [metric(preds, torch.tensor([0, other])) for other in (1, 2, 3)] == [0.5] * 3
    assert len({str(warning.message) for warning in caught}) == 1


def test_a_row_of_zero_weight_may_hold_anything():
    preds = torch.tensor([[0.9, 0.1], [-7, 7], [0.2, 0.8]])
    assert ours.MulticlassAUROC(2)(preds, torch.tensor([0, 0, 1]), torch.tensor([1, 0, 1])) == 1


def test_the_running_wrapper_is_refused():
    running = torchmetrics.wrappers.Running(ours.BinaryAUROC())
    running.update(torch.tensor([1, 2]), torch.tensor([0, 1]))
    with pytest.raises(torchmetrics.utilities.exceptions.TorchMetricsUserError, match="Running"):
        running.compute()


def test_a_checkpoint_with_other_classes_is_refused():
    saved, restored = ours.MulticlassAUROC(3), ours.MulticlassAUROC(2)
    saved.update(torch.eye(3), torch.arange(3))
    saved.persistent(True)
    restored.load_state_dict(saved.state_dict())
    with pytest.raises(ValueError, match="3 columns, but 2"):
        restored.compute()


@pytest.mark.parametrize("persistent", [None, True])
def test_rows_reach_a_checkpoint_when_those_of_torchmetrics_do(binary, persistent):
    for metric in (ours.BinaryAUROC(), torchmetrics.classification.BinaryAUROC()):
        if persistent:
            metric.persistent(True)
        assert bool(fed(metric, *binary).state_dict()) == bool(persistent)


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("average", ["macro", "weighted", "micro", None])
def test_multiclass_metrics(rng, w, name, average):
    y, logits = rng.integers(-1, 3, ROWS), rng.normal(size=(ROWS, 3))
    shares, kept = torch.tensor(logits).softmax(1).numpy(), y != -1
    expected = REFERENCES[name](
        np.eye(3)[y[kept]], shares[kept], average=average, sample_weight=pick(w, kept)
    )
    for scores, from_logits in [(logits, True), (shares, None), (shares * 4, False)]:
        new = getattr(ours, f"Multiclass{name}")
        metric = new(3, average or "none", ignore_index=-1, from_logits=from_logits)
        assert fed(metric, scores, y, w).compute().numpy() == close(expected)


@pytest.mark.parametrize("name", REFERENCES)
def test_multilabel_metrics_ignore_single_cells(rng, w, name, device):
    y, s = rng.integers(-1, 2, (ROWS, 3)), rng.normal(size=(ROWS, 3))
    s[y == -1] = np.nan
    metric = getattr(ours, f"Multilabel{name}")(3, average=None, ignore_index=-1)
    expected = [
        REFERENCES[name](y[kept, k], s[kept, k], sample_weight=pick(w, kept))
        for k, kept in enumerate(y.T != -1)
    ]
    assert fed(metric, s, y, w, device=device).compute().tolist() == close(expected)


def test_extra_dimensions_are_read_as_torchmetrics_reads_them(rng):
    preds = torch.tensor(rng.normal(size=(6, 3, 4, 5))).softmax(1)
    for name, shape, values in [
        ("MulticlassAUROC", (6, 4, 5), 3),
        ("MultilabelAUROC", preds.shape, 2),
    ]:
        target = torch.tensor(rng.integers(0, values, shape))
        expected = getattr(torchmetrics.classification, name)(3)(preds, target).item()
        assert getattr(ours, name)(3)(preds, target).item() == pytest.approx(expected, abs=1e-6)


def test_grouped_auroc(binary, w, rng, device):
    (s, y), groups = binary, rng.integers(0, 4, ROWS) * 2**40
    y[::7] = -100
    y[1], groups[1] = 1, 5
    metric = fed(ours.GroupedAUROC("uniform", ignore_index=-100), s, y, groups, w, device=device)
    masks = [(groups == group * 2**40) & (y != -100) for group in range(4)]
    aucs = [roc_auc_score(y[rows], s[rows], sample_weight=pick(w, rows)) for rows in masks]
    assert metric.compute().item() == close(np.mean(aucs))


def test_one_group_id_serves_a_row_of_candidates():
    preds, target = torch.tensor([[1, 2, 3], [6, 5, 7]]), torch.tensor([[0, 0, 1], [1, 0, 0]])
    assert ours.GroupedAUROC()(preds, target, torch.tensor([7, 9])).item() == 0.75


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ours.MulticlassAUROC(2)(torch.eye(2) * 3, torch.arange(2)), "from_logits=True"),
        (lambda: ours.MulticlassAUROC(3)(torch.eye(2), torch.arange(2)), r"shape \(N, 3, ...\)"),
        (lambda: ours.MultilabelAUROC(2)(torch.eye(2), torch.arange(2)), "target must have shape"),
        (lambda: ours.GroupedAUROC()(torch.ones(2), torch.arange(2), torch.ones(2)), "integer ids"),
        (lambda: ours.GroupedAUROC()(torch.ones(2), torch.arange(2), [1]), "id for each row"),
        (lambda: ours.MulticlassAUROC(1), "2 or more"),
        (lambda: ours.MultilabelAUROC(2, average="samples"), "average must be"),
        (lambda: ours.GroupedAUROC(by="users"), "by must be"),
        (lambda: ours.BinaryAUROC(max_fpr=0), "max_fpr must be"),
        (lambda: ours.BinaryAUROC(ignore_index=0.5), "ignore_index must be"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_no_rows_give_nan():
    none, ids = torch.empty(0), torch.empty(0, dtype=torch.int64)
    for metric, batch in [
        (ours.BinaryAUROC(), (none, ids)),
        (ours.BinaryAUROC(max_fpr=0.1), (none, ids)),
        (ours.MulticlassAveragePrecision(3), (torch.empty(0, 3), ids)),
        (ours.GroupedAUROC(), (none, ids, ids)),
    ]:
        with pytest.warns(UndefinedMetricWarning):
            assert metric(*batch).isnan()


def test_forward_gives_the_batch_value_and_a_refused_batch_loses_nothing(device):
    metric, target = ours.BinaryAUROC().to(device), torch.tensor([0, 1], device=device)
    assert metric(torch.tensor([1.0, 2.0], device=device, requires_grad=True), target) == 1
    with pytest.raises(ValueError, match="NaN"):
        metric(torch.tensor([1.0, np.nan], device=device), target)
    assert metric.compute() == 1
    assert metric(torch.tensor([3.0, 4.0], device=device), target) == 1
    assert (metric.compute().item(), metric.compute().device.type) == (3 / 4, device)
    metric.reset()
    assert metric.accumulator.rows == 0


def test_twins_in_a_collection_keep_their_own_state():
    collection = torchmetrics.MetricCollection(
        {
            "all": ours.BinaryAUROC(),
            "binned": ours.BinaryAUROC(max_bins=2),
            "ignoring": ours.BinaryAUROC(ignore_index=0),
            "grouped": ours.GroupedAUROC(),
        }
    )
    for preds, target in [([2, 3], [1, 1]), ([1, 4, 5], [0, 0, 1])]:
        collection.update(torch.tensor(preds), torch.tensor(target), groups=[0] * len(preds))
    with pytest.warns(UndefinedMetricWarning), pytest.warns(UserWarning, match="approximate"):
        values = collection.clone(prefix="val_").compute()
    assert values["val_all"].item() == values["val_grouped"].item() == close(4 / 6)
    assert values["val_binned"].item() != close(4 / 6)
    assert values["val_ignoring"].isnan()


def test_copies_casts_and_merges_keep_the_rows(binary):
    s, y = binary
    metric = fed(ours.BinaryAUROC(), s[:100], y[:100])
    for copy in (metric.clone().half().to(torch.float16), pickle.loads(pickle.dumps(metric))):
        copy.compute()
        copy.merge_state(fed(ours.BinaryAUROC(), s[100:], y[100:]))
        assert copy.compute().item() == close(roc_auc_score(y, s))
    assert metric.accumulator.rows == 100


@pytest.mark.filterwarnings("error")
def test_checkpoints(binary):
    def model(**settings):
        return torch.nn.ModuleDict({"auc": ours.BinaryAUROC(**settings)})

    saved, restored, file = model(), model(), io.BytesIO()
    fed(saved["auc"], *binary)
    assert not saved.state_dict()
    saved["auc"].persistent(True)
    torch.save(saved.state_dict(), file)
    file.seek(0)
    state = torch.load(file, weights_only=True)
    restored.load_state_dict(state)
    assert restored["auc"].compute() == saved["auc"].compute()
    with pytest.raises(ValueError, match="different max_bins"):
        model(max_bins=8).load_state_dict(state)
    with pytest.raises(ValueError, match="damaged"):
        restored.load_state_dict({key: value[:-30] for key, value in state.items()})
    assert restored["auc"].accumulator.rows == ROWS


@pytest.mark.filterwarnings("ignore")
def test_lightning_logs_the_value_of_each_epoch(binary, tmp_path):
    lightning = pytest.importorskip("lightning")
    rows_seen = []

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.bias = torch.nn.Parameter(torch.zeros(1))
            self.train_auc, self.val_ap = ours.BinaryAUROC(), ours.BinaryAveragePrecision()
            self.val_ap.persistent(True)

        def training_step(self, batch, _):
            self.train_auc(*batch)
            self.log("auc", self.train_auc, on_step=True, on_epoch=True)
            return self.bias.sum()

        def validation_step(self, batch, _):
            self.val_ap.update(*batch)
            self.log("ap", self.val_ap)

        def on_validation_epoch_end(self):
            rows_seen.append(self.val_ap.accumulator.rows)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.1)

    s, y = binary
    dataset = torch.utils.data.TensorDataset(torch.tensor(s), torch.tensor(y))
    loader = torch.utils.data.DataLoader(dataset, batch_size=60)
    best = lightning.pytorch.callbacks.ModelCheckpoint(tmp_path, monitor="ap", mode="max")
    trainer = lightning.Trainer(
        max_epochs=2, accelerator="cpu", logger=False, callbacks=[best], enable_progress_bar=False
    )
    trainer.fit(Model(), loader, loader)
    logged = {name: value.item() for name, value in trainer.callback_metrics.items()}
    assert logged["auc_epoch"] == close(roc_auc_score(y, s))
    assert logged["auc_step"] == close(roc_auc_score(y[-60:], s[-60:]))
    assert logged["ap"] == close(average_precision_score(y, widened(s)))
    assert rows_seen == [120, ROWS, ROWS]
    assert Model.load_from_checkpoint(best.best_model_path).val_ap.accumulator.rows == 0
