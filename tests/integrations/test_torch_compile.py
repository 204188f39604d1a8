"""Calls from compiled code. Dynamo does the tracing, so the "eager" back end shows its faults."""

import subprocess
import sys

import numpy as np
import pytest

import fastroc

torch = pytest.importorskip("torch")
torchmetrics = pytest.importorskip("torchmetrics")
ours = pytest.importorskip("fastroc.integrations.torchmetrics")
metrics = pytest.importorskip("tests.integrations.metrics")

PREDS, TARGET, _ = metrics.batch("BinaryAUROC", 0)


@pytest.fixture(params=["inference_mode", "enable_grad"])
def compiled(request):
    """Compiles a function, and fails if any of fastroc's work reaches a graph."""
    traced = []

    def backend(graph, _):
        traced.extend(node.meta.get("stack_trace") or "" for node in graph.graph.nodes)
        return graph

    torch.compiler.reset()
    with getattr(torch, request.param)():
        yield lambda function: torch.compile(function, backend=backend)
    assert traced
    assert not [stack for stack in traced if fastroc.__path__[0] in stack]


@pytest.mark.parametrize("name", metrics.CLASSES)
def test_metrics(compiled, name):
    def step(metric, preds, *others):
        metric.update(preds / 2, *others)
        return metric(preds / 4, *others), metric.compute()

    metric, plain, compiled_step = metrics.new(name), metrics.new(name), compiled(step)
    for index in range(2):
        batch = metrics.batch(name, index)
        torch.testing.assert_close(compiled_step(metric, *batch), step(plain, *batch))
    assert metric.update_count == 4


def test_a_collection(compiled):
    def step(collection, preds):
        collection.update(preds / 2, TARGET)
        return collection(preds / 4, TARGET), collection.compute()

    members = [metrics.new("BinaryMetrics"), metrics.new("BinaryAUROC")]
    collection = torchmetrics.MetricCollection(members)
    expected = step(collection.clone(), PREDS)
    torch.testing.assert_close(compiled(step)(collection, PREDS), expected)


@pytest.mark.parametrize("as_lists", [False, True])
@pytest.mark.parametrize(
    ("kind", "name"),
    [(fastroc.Accumulator, "BinaryAUROC"), (fastroc.OneVsRestAccumulator, "MultilabelAUROC")],
)
def test_accumulators(compiled, kind, name, as_lists):
    def step(total, part, preds, target):
        preds = preds / 2
        part.reset()
        part.update(*(lists if as_lists else (target, preds)))
        return total.merge(part).compute(), total.rows

    preds, target, _ = metrics.batch(name, 0)
    lists = target.tolist(), preds.tolist()
    result, rows = compiled(step)(kind(), kind(), preds, target)
    area = result.roc_auc if kind is fastroc.Accumulator else result.roc_auc()
    assert (area, rows) == (pytest.approx(fastroc.roc_auc_score(*lists)), 12)


@pytest.mark.parametrize(
    "call",
    [
        fastroc.roc_auc_score,
        fastroc.average_precision_score,
        fastroc.evaluate,
        lambda y, s: fastroc.log_loss(y, s.sigmoid()),
        lambda y, s: fastroc.classification_report(y, s > 0.2),
        fastroc.roc_curve,
        lambda y, s: fastroc.f1_score(y, s > 0.2),
        lambda y, s: fastroc.confusion_matrix(y, s > 0.2),
        lambda y, s: fastroc.roc_auc_by_group(y, s, torch.zeros_like(y)),
        lambda y, s: fastroc.delong_test(y, s, -s),
    ],
)
def test_functions(compiled, call):
    found = compiled(lambda y, s: call(y, s / 2))(TARGET, PREDS)
    assert repr(found) == repr(call(TARGET, PREDS / 2))


def test_a_refused_batch_raises_its_own_error(compiled):
    metric = ours.BinaryAUROC()
    with pytest.raises(ValueError, match="NaN"):
        compiled(lambda s, y: metric.update(s * np.nan, y))(PREDS, TARGET)


@pytest.mark.filterwarnings("ignore")
def test_a_compiled_lightning_module():
    lightning = pytest.importorskip("lightning")

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.auc, self.ap = ours.BinaryAUROC(), ours.BinaryAveragePrecision()

        def validation_step(self, batch, _):
            preds, target = batch
            self.auc.update(preds / 2, target)
            self.ap(preds / 2, target)
            self.log_dict({"auc": self.auc, "ap": self.ap})

    torch.compiler.reset()
    loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(PREDS, TARGET), 6)
    trainer = lightning.Trainer(accelerator="cpu", logger=False, enable_progress_bar=False)
    [logged] = trainer.validate(torch.compile(Model(), backend="eager"), loader, verbose=False)
    ev = fastroc.evaluate(TARGET, PREDS)
    assert logged == pytest.approx({"auc": ev.roc_auc, "ap": ev.average_precision})


def test_the_first_call_may_be_compiled_and_plain_calls_do_not_import_dynamo():
    script = """
import sys, torch, fastroc
y, s = torch.tensor([0, 1, 0]), torch.tensor([1.0, 2.0, 3.0])
fastroc.Accumulator().update(y, s)
assert "torch._dynamo" not in sys.modules
acc = fastroc.Accumulator()
with torch.inference_mode():
    torch.compile(lambda y, s: acc.update(y, s * 2), backend="eager")(y, s)
assert acc.compute().roc_auc == 0.5
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
