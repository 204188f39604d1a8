"""The GPU route against the host's. Without a GPU, the same code runs on CPU tensors."""

import inspect

import numpy as np
import pytest

import fastroc
from fastroc._inputs import tensors
from fastroc.streaming.base import HostCopy
from tests.devices import device as device
from tests.references import naive_auc

torch = pytest.importorskip("torch")

AREAS = [fastroc.roc_auc_score, fastroc.average_precision_score]


@pytest.fixture
def on_device(device, monkeypatch):
    """Calls a function on tensors, and fails if they take the host's route."""

    def call(function, y, s, w=None):
        y, s, w = (None if x is None else torch.as_tensor(x, device=device) for x in (y, s, w))
        with monkeypatch.context() as patch:
            patch.delitem(inspect.unwrap(function).__globals__, "check_samples")
            return function(y, s, sample_weight=w)

    return call


@pytest.mark.parametrize(
    "dtype", ["float16", "bfloat16", "float32", "float64", "int8", "uint8", "int32", "int64"]
)
@pytest.mark.parametrize("weighted", [False, True])
def test_matches_the_host(on_device, rng, dtype, weighted):
    y = rng.integers(0, 2, 5000)
    s = torch.tensor(rng.normal(60, 9, 5000) + 9 * y).to(getattr(torch, dtype))
    w = rng.integers(0, 4, 5000).astype(np.float32) / 3 if weighted else None
    host_scores = s.float().numpy() if dtype == "bfloat16" else s.numpy()
    for area in AREAS:
        expected = area(y, host_scores, sample_weight=w)
        assert on_device(area, y, s, w) == pytest.approx(expected, abs=1e-13)
    assert weighted or on_device(AREAS[0], y, s) == AREAS[0](y, host_scores)
    counts = on_device(fastroc.evaluate, y, s, w).counts
    for found, expected in zip(
        counts[:3], fastroc.evaluate(y, host_scores, w).counts, strict=False
    ):
        np.testing.assert_allclose(found, expected, rtol=1e-12, strict=True)
    assert counts.bfloat16 == (dtype == "bfloat16")


@pytest.mark.parametrize(
    ("y", "s", "w"),
    [
        ([1, 1, 1, 0], [3, 2, 0, 1], np.float32([2**24, 1, 1, 1])),
        ([0, 0, 1, 1, 1], [1, 0, 1, 1, 0], None),
        ([0, 1], [2**53, 2**53 + 1], None),
        ([1, 0], [0.0, -0.0], None),
        ([-1, -1, 1, 1], [4, 2, 3, 1], None),
        ([False, True, False], [1, 2, 3], [1, 1, 0]),
        ([0.0, 1.0, 0.0], [1, 2, 3], np.array([1e290, 1e290, 1e289])),
        ([0, 1, 0], [1, 2, 3], np.array([1e-300, 1e-300, 3e-300])),
    ],
)
def test_known_answers(on_device, y, s, w):
    assert on_device(fastroc.roc_auc_score, y, s, w) == pytest.approx(naive_auc(y, s, w), abs=1e-15)


def test_separated_classes_score_exactly_one(on_device, rng):
    s = np.arange(100_000)
    for area in AREAS:
        assert on_device(area, s > 60_000, s, rng.random(len(s))) == 1


@pytest.mark.parametrize("w", [None, [1, 2]])
def test_one_class_is_undefined(on_device, w):
    with pytest.warns(fastroc.UndefinedMetricWarning):
        assert np.isnan(on_device(fastroc.roc_auc_score, [1, 1], [1, 2], w))
    with pytest.warns(UserWarning, match="(?i)no positive"):
        assert on_device(fastroc.average_precision_score, [0, 0], [1, 2], w) == 0


def test_shapes_and_gradients(on_device, rng):
    y, s = rng.integers(0, 2, (3, 4, 5)), rng.random((3, 4, 5))
    expected = naive_auc(y.ravel(), s.ravel())
    tracked = torch.tensor(s, requires_grad=True)
    assert on_device(fastroc.evaluate, y.T, tracked.permute(2, 1, 0)).roc_auc == expected
    assert on_device(fastroc.roc_auc_score, y.ravel(), tracked.reshape(-1, 1)) == expected


@pytest.mark.parametrize(
    ("y", "s", "w", "message"),
    [
        ([0, 1], [0.1, np.nan], None, "y_score has NaN.* position 1"),
        ([0, 1], [-np.inf, 0.1], None, "y_score has an infinite.* position 0"),
        ([0, 0.5], [1, 2], None, "continuous"),
        ([0, 1, -1], [1, 2, 3], None, "third class"),
        (np.uint8([1, 255]), [1, 2], None, "pos_label"),
        ([0, 1], [1, 2], [1, -1], "negative weight"),
        ([0, 1], [1, 2], [1, np.nan], "sample_weight has NaN"),
        ([0, 1], [1, 2], [0, 0], "all zero"),
        ([0, 1], [1, 2, 3], None, "lengths must be equal"),
        ([0, 1], [[1, 2], [3, 4]], None, r"y_score\[:, 1\]"),
    ],
)
def test_bad_input_gets_the_usual_error(device, y, s, w, message):
    y, s, w = (None if x is None else torch.tensor(x, device=device) for x in (y, s, w))
    with pytest.raises(ValueError, match=message):
        fastroc.evaluate(y, s, w)


def test_other_input_is_copied_to_the_host(device, monkeypatch):
    y, s = torch.tensor([0, 1, 1], device=device), torch.tensor([2, 3, 4], device=device)
    assert fastroc.roc_auc_score(y, s, pos_label=0) == 0
    assert fastroc.roc_auc_score(y + 1, s) == 1
    assert fastroc.roc_auc_score([0, 1, 1], s) == 1
    assert fastroc.roc_auc_score(y, s > 2) == 1
    monkeypatch.setattr(tensors, "MIN_DEVICE_ROWS", 4)
    assert tensors.device_samples(y, s, None, None) is None


def test_updates_do_not_wait_for_copies_that_are_under_way(device, monkeypatch):
    monkeypatch.setattr(HostCopy, "arrived", lambda _: False)
    acc, labels = fastroc.Accumulator(), [0, 1]
    with monkeypatch.context() as patch:
        patch.delattr(HostCopy, "wait")
        scores = torch.tensor([1.0, 2.0], device=device)
        acc.update(labels, scores)
        labels.reverse()
        acc.update(labels, scores.add_(0.5))
    assert acc.compute().roc_auc == naive_auc([0, 1, 1, 0], [1, 2, 1.5, 2.5])


def test_a_bad_batch_is_not_lost_in_a_merge_or_a_stored_state(device):
    acc = fastroc.Accumulator()
    acc.update([0], torch.tensor([np.nan], device=device))
    for report in (fastroc.Accumulator().merge(acc).compute, acc.state_dict):
        with pytest.raises(ValueError, match="update 1 was removed"):
            report()


def test_weights_go_to_the_host_when_torch_must_be_deterministic(device, monkeypatch):
    y, s, w = (torch.tensor(x, device=device) for x in ([0, 1], [1.0, 2.0], [1.0, 3.0]))
    monkeypatch.setattr(torch, "are_deterministic_algorithms_enabled", lambda: True)
    assert tensors.device_samples(y, s, None, None) is not None
    assert tensors.device_samples(y, s, w, None) is None
    assert fastroc.roc_auc_score(y, s, sample_weight=w) == 1


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


def out_of_memory():
    return failing(torch.cuda.OutOfMemoryError("Tried to allocate 2.00 GiB"))


@pytest.mark.parametrize("step", ["isfinite", "sort", "nonzero", "cumsum"])
@pytest.mark.parametrize("weights", [None, [1.0, 2.0, 0.0, 3.0]])
def test_a_full_device_hands_over_to_the_host(device, monkeypatch, step, weights):
    rows = [0, 1, 0, 1], [2.0, 1.0, 3.0, 4.0], weights
    y, s, w = (None if x is None else torch.tensor(x, device=device) for x in rows)
    monkeypatch.setattr(torch.Tensor, step, out_of_memory())
    for area in AREAS:
        assert area(y, s, sample_weight=w) == area(*rows[:2], sample_weight=weights)
    assert fastroc.evaluate(y, s, w).roc_auc == pytest.approx(naive_auc(*rows))


def test_other_failures_of_the_device_are_not_hidden(device, monkeypatch):
    y = torch.tensor([0, 1], device=device)
    monkeypatch.setattr(torch.Tensor, "sort", failing(RuntimeError("CUDA error: out of memory")))
    assert fastroc.evaluate(y, y).roc_auc == 1
    monkeypatch.setattr(torch.Tensor, "sort", failing(RuntimeError("illegal memory access")))
    with pytest.raises(RuntimeError, match="illegal"):
        fastroc.evaluate(y, y)


def test_strided_tensors_leave_a_full_device(device, monkeypatch, rng):
    y, s = rng.integers(0, 2, 50), rng.random((50, 2))
    target, scores = torch.tensor(y, device=device), torch.tensor(s, device=device)
    numpy, packed = torch.Tensor.numpy, []

    def numpy_after_packing(values, **options):
        if values.data_ptr() == scores[:, 1].data_ptr():
            packed.append(values)
            out_of_memory()()
        return numpy(values, **options)

    monkeypatch.setattr(torch.Tensor, "numpy", numpy_after_packing)
    monkeypatch.setattr(torch.Tensor, "contiguous", out_of_memory())
    assert fastroc.roc_auc_score(y, scores[:, 1]) == naive_auc(y, s[:, 1])
    assert packed
    acc = fastroc.Accumulator()
    acc.update(target, scores[:, 1])
    acc.update(target[:0], scores[:0, 1])
    scores.zero_()
    assert acc.compute().roc_auc == naive_auc(y, s[:, 1])


def test_class_maps_leave_a_full_device(device, monkeypatch, rng):
    ours = pytest.importorskip("fastroc.integrations.torchmetrics")
    preds = torch.tensor(rng.random((4, 3, 5)), device=device)
    target = torch.tensor(rng.integers(0, 3, (4, 5)), device=device)
    expected, movedim = ours.MulticlassAUROC(3)(preds, target), torch.Tensor.movedim

    def move_copies_only(values, *axes):
        return out_of_memory()() if values is preds else movedim(values, *axes)

    monkeypatch.setattr(torch.Tensor, "movedim", move_copies_only)
    assert ours.MulticlassAUROC(3)(preds, target) == expected
