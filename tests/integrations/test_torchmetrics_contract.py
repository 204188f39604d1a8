"""What programs written for torchmetrics' own classes expect of ours."""

import pickle

import numpy as np
import pytest

from tests.devices import device as device
from tests.integrations.pickles import classes_named

torch = pytest.importorskip("torch")
torchmetrics = pytest.importorskip("torchmetrics")
ours = pytest.importorskip("fastroc.integrations.torchmetrics")
metrics = pytest.importorskip("tests.integrations.metrics")

new, batch, flat = metrics.new, metrics.batch, metrics.flat
each_class = pytest.mark.parametrize("name", metrics.CLASSES)
each_first_class = pytest.mark.parametrize("name", metrics.FIRST_RELEASE)


def fed(name, *steps, **keywords):
    metric = new(name, **keywords)
    for step in steps:
        metric.update(*batch(name, step))
    return metric


def same(found, expected):
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-12)


@each_class
def test_the_keywords_of_torchmetrics_are_taken(name):
    same(fed(name, 0, validate_args=False, thresholds=None).compute(), fed(name, 0).compute())
    for thresholds in (100, [0.5], torch.linspace(0, 1, 5)):
        with pytest.raises(ValueError, match="max_bins"):
            new(name, thresholds=thresholds)


@pytest.mark.parametrize("name", [name for name in metrics.CLASSES if "label" not in name])
@pytest.mark.parametrize("squeeze_preds", [True, False])
def test_a_last_batch_may_be_squeezed(name, squeeze_preds, device):
    preds, *others = (x[1:2].to(device) for x in batch(name, 1))
    metric, expected = fed(name, 0), fed(name, 0)
    metric.update(preds.squeeze() if squeeze_preds else preds, *(x.squeeze() for x in others))
    expected.update(preds, *others)
    same(metric.compute(), expected.compute())
    assert metric.accumulator.rows == 13


@each_class
def test_set_dtype_sets_the_type_of_results(name):
    metric = fed(name, 0)
    exact = metric.compute()
    same(flat(metric.set_dtype(torch.float32).compute()), flat(exact).float())
    assert flat(metric.clone()(*batch(name, 1))).dtype == torch.float32
    with pytest.raises(ValueError, match="float type"):
        metric.set_dtype(torch.int64)


@each_class
def test_forward_gives_the_value_of_its_batch_and_keeps_it(name):
    metric = fed(name, 0)
    same(metric(*batch(name, 1)), fed(name, 1).compute())
    metric.merge_state(fed(name, 2))
    same(metric.compute(), fed(name, 0, 1, 2).compute())


@each_class
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:`torch.jit.script`")
def test_a_module_with_a_metric_can_be_scripted(name):
    # The `torch.jit.script` of releases before PyTorch 2.16, which keeps it only under this name.
    script = torch.jit._script.script
    layer = torch.nn.Linear(1, 1)
    layer.metric = new(name)
    assert script(layer)(torch.ones(1)) == layer(torch.ones(1))


def test_set_dtype_ties_no_scores():
    metric = ours.BinaryAUROC().set_dtype(torch.float16)
    assert metric(torch.tensor([1, 1 + 1e-6]), torch.tensor([0, 1])) == 1


def test_bootstrapper_takes_float32_quantiles_after_set_dtype():
    metric = ours.BinaryAUROC().set_dtype(torch.float32)
    wrapper = torchmetrics.wrappers.BootStrapper(metric, quantile=torch.tensor([0.05, 0.95]))
    with torch.random.fork_rng():
        torch.manual_seed(0)
        wrapper.update(torch.arange(100.0), torch.arange(100) >= 50)
    assert wrapper.compute()["quantile"].tolist() == [1, 1]


class Counting:
    """States of a user's own, for our classes and for those of torchmetrics."""

    def __init__(self, **keywords):
        super().__init__(**keywords)
        self.add_state("total", torch.tensor(0.0), "sum")
        self.add_state("firsts", [], "cat")

    def update(self, preds, target):
        self.total += preds.sum()
        self.firsts.append(preds[:1].detach())
        super().update(preds, target)

    def compute(self):
        firsts = torchmetrics.utilities.dim_zero_cat(self.firsts)
        return torch.cat([super().compute().float()[None], self.total[None], firsts]).detach()


class CountingAUROC(Counting, ours.BinaryAUROC):
    pass


def scores(step):
    return batch("BinaryAUROC", step)[:2]


def twice(values, group):
    return [values, values]


@pytest.mark.parametrize(
    ("full_state", "keywords"),
    [
        (False, {}),
        (True, {}),
        (False, {"dist_sync_fn": twice, "distributed_available_fn": lambda: True}),
        (False, {"dist_sync_on_step": True}),
    ],
)
def test_the_states_of_a_subclass_behave_as_in_torchmetrics(full_state, keywords):
    def results(base):
        subclass = type("Sub", (Counting, base), {"full_state_update": full_state})
        metric, other = subclass(**keywords), subclass(**keywords)
        values = [metric(*scores(0))]
        if not (full_state or metric.dist_sync_on_step):
            other.update(*scores(1))
            metric.merge_state(other)
        values += [metric(*scores(2)), metric.compute(), metric.total, metric.update_count]
        metric.persistent(True)
        other.load_state_dict(metric.state_dict())
        other.update(*scores(3))
        metric.reset()
        return [*values, other.compute()[1:], metric(*scores(4))]

    expected = results(torchmetrics.classification.BinaryAUROC)
    torch.testing.assert_close(results(ours.BinaryAUROC), expected)


def test_a_refused_forward_leaves_the_states_of_a_subclass():
    metric = CountingAUROC()
    preds, target = scores(0)
    metric.update(preds.requires_grad_(), target)
    assert not metric.total.requires_grad
    before = metric.clone().compute()
    with pytest.raises(ValueError, match="NaN"):
        metric(preds * np.nan, target)
    with pytest.raises(ValueError, match="max_bins"):
        metric.merge_state(CountingAUROC(max_bins=4))
    same(metric.compute(), before)


def test_subclasses_with_equal_states_keep_their_rows_in_a_collection():
    collection = torchmetrics.MetricCollection({"a": CountingAUROC(), "b": CountingAUROC()})
    alone = CountingAUROC()
    for step in range(3):
        collection.update(*scores(step))
        alone.update(*scores(step))
    same(collection.compute(), {"a": alone.compute(), "b": alone.compute()})


def grouped(groups):
    members = {"auc": ours.BinaryAUROC(), "ap": ours.BinaryAveragePrecision()}
    return torchmetrics.MetricCollection(members, compute_groups=groups)


@pytest.mark.parametrize("after_forward", [False, True])
def test_a_shared_compute_group_is_refused(after_forward):
    collection = grouped([["auc", "ap"]])
    if after_forward:
        collection(*scores(0))
    collection.update(*scores(1))
    with pytest.raises(ValueError, match="compute_groups=False"):
        collection.compute()


def test_compute_groups_that_give_each_metric_its_rows():
    expected = grouped(False)
    apart, called = grouped([["auc"], ["ap"]]), grouped([["auc", "ap"]])
    for feed in (expected.update, apart.update, called):
        feed(*scores(0))
        feed(*scores(1))
    same(apart.compute(), expected.compute())
    same(called.compute(), expected.compute())


def test_a_single_process_still_computes_once():
    metric = fed("BinaryAUROC", 0)
    assert metric.compute() is metric.compute()


@pytest.mark.parametrize("name", ["BinaryAUROC", "BinaryAveragePrecision", "GroupedAUROC"])
@pytest.mark.parametrize("call", ["update", "forward"])
@pytest.mark.parametrize("labels", [[0, 255], [-1, 1]])
def test_advice_on_labels_fits_the_call(name, call, labels, device):
    preds = torch.tensor([1.0, 2.0], device=device)
    groups = [[0, 0]] if name == "GroupedAUROC" else []
    metric = getattr(ours, name)()
    metric.update(preds, torch.tensor([0, 1], device=device), *groups)
    target = torch.tensor(labels, device=device)

    def add(target):
        getattr(metric, call)(preds, target, *groups)
        return metric.compute()

    with pytest.raises(ValueError, match=r"(?=.*ignore_index).*pass (target|y_true) == ") as caught:
        add(target)
    assert "pos_label" not in str(caught.value)
    assert add(target == labels[1]) == 1


def test_plot_draws_the_value():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    metric = fed("BinaryAUROC", 0)
    figure, axes = metric.plot()
    pyplot.close(figure)
    assert axes.get_ylabel() == "BinaryAUROC"
    assert axes.lines[0].get_ydata()[0] == metric.compute()


@each_first_class
@pytest.mark.filterwarnings("error")
def test_a_pickle_of_the_first_release_loads_whole(name):
    metric = pickle.loads((metrics.FOLDER / f"{name}.pickle").read_bytes())
    assert metric.update_count == 2
    same(metric.compute(), fed(name, 0, 1).compute())
    same(metric(*batch(name, 2)), fed(name, 2).compute())
    metric.update(*batch(name, 3))
    restored = new(name)
    restored.load_state_dict(metric.state_dict())  # It is still persistent.
    for whole in (metric, restored):
        same(whole.compute(), fed(name, 0, 1, 2, 3).compute())


@each_first_class
@pytest.mark.filterwarnings("error")
def test_a_checkpoint_of_the_first_release_loads_whole(name):
    metric = new(name)
    metric.load_state_dict(torch.load(metrics.FOLDER / f"{name}.pt", weights_only=True))
    same(metric.compute(), fed(name, 0, 1).compute())
    metric.update(*batch(name, 2))
    same(metric.compute(), fed(name, 0, 1, 2).compute())
    assert metric.accumulator.rows == 36


@each_class
def test_a_new_pickle_names_only_its_public_class(name):
    saved, metric = fed(name, 0), new(name)
    saved.persistent(True)
    metric.load_state_dict(saved.state_dict())
    public = {f"fastroc.integrations.torchmetrics.{name}"}
    assert classes_named(metric) == public

    metric.sync(lambda rows, group: [rows], distributed_available=lambda: True)
    assert classes_named(metric) == public
    opened = pickle.loads(pickle.dumps(metric))
    opened.unsync()
    opened.update(*batch(name, 1))
    same(opened.compute(), fed(name, 0, 1).compute())
