"""The laws that every accumulator keeps."""

import copy
import io
import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pytest

from fastroc import Accumulator, OneVsRestAccumulator
from fastroc._inputs.tensors import HostCopy
from fastroc.streaming import one_vs_rest, tally
from fastroc.streaming.grouped import GroupedRows
from tests.devices import device as device

ROWS = 600


def binary_rows(rng, levels):
    y = rng.integers(0, 2, ROWS)
    return [y, (rng.integers(0, levels, ROWS) + y * levels // 4).astype(np.float32) / 64 - 2]


def multiclass_rows(rng, levels):
    return [rng.integers(0, 3, ROWS), rng.integers(0, levels, (ROWS, 3)).astype(np.float32) / 64]


def multilabel_rows(rng, levels):
    return [rng.integers(0, 2, (ROWS, 3)), multiclass_rows(rng, levels)[1]]


def grouped_rows(rng, levels):
    return [*binary_rows(rng, levels), rng.integers(0, 9, ROWS)]


def table(ev):
    maxima = ev.thresholds if ev.bin_maxima is None else ev.bin_maxima
    return np.column_stack([ev.thresholds, maxima, ev.counts.tps, ev.counts.fps])


def tables(result):
    return np.concatenate([table(ev) for ev in [*result, result.micro]])


def sorted_rows(result):
    samples, groups = result
    weights = np.ones(len(groups)) if samples.weights is None else samples.weights
    rows = np.column_stack([groups, samples.scores, samples.positive, weights])
    return rows[np.lexsort(rows.T)]


class Kind(NamedTuple):
    new: Callable[[], Any]
    rows: Callable[..., list]
    as_array: Callable[[Any], np.ndarray]

    def fed(self, *batches):
        acc = self.new()
        for batch in batches:
            acc.update(*batch)
        return acc

    def result(self, acc):
        return self.as_array(acc.compute())

    def same(self, first, second):
        np.testing.assert_array_equal(self.result(first), self.result(second))
        assert first.rows == second.rows


KINDS = {
    "exact": Kind(Accumulator, binary_rows, table),
    "bounded": Kind(lambda: Accumulator(max_bins=8), binary_rows, table),
    "multiclass": Kind(OneVsRestAccumulator, multiclass_rows, tables),
    "logits": Kind(lambda: OneVsRestAccumulator(from_logits=True), multiclass_rows, tables),
    "bounded multilabel": Kind(lambda: OneVsRestAccumulator(max_bins=8), multilabel_rows, tables),
    "grouped": Kind(GroupedRows, grouped_rows, sorted_rows),
}


@pytest.fixture(params=KINDS)
def kind(request, monkeypatch):
    # Low limits, so that these few rows are counted, binned and dealt out many times over.
    monkeypatch.setattr(tally, "_FEWEST_ROWS_TO_COUNT", 100)
    monkeypatch.setattr(one_vs_rest, "_BLOCK_ROWS", 64)
    return KINDS[request.param]


@pytest.fixture(params=[3, 2000], ids=["tied", "spread"])
def data(request, kind, rng):
    return kind.rows(rng, request.param)


def part(data, rows):
    return [column[rows].copy() for column in data]


def split(data, rng, count=20):
    cuts = np.sort(rng.integers(0, ROWS, count - 1))
    return [part(data, rows) for rows in np.split(rng.permutation(ROWS), cuts)]


def test_any_split_gives_the_result_of_one_batch(kind, data, rng):
    kind.same(kind.fed(*split(data, rng)), kind.fed(data))
    kind.same(kind.fed(*[part(data, [row]) for row in range(ROWS)]), kind.fed(data))


def test_any_merge_order_gives_it_too(kind, data, rng):
    workers = [kind.fed(batch) for batch in split(data, rng, 8)]
    while len(workers) > 1:
        rng.shuffle(workers)
        workers.append(workers.pop().merge(workers.pop()))
    kind.same(workers[0], kind.fed(data))


def test_batches_may_differ_in_float_width(kind, data, rng):
    batches = split(data, rng)
    for batch in batches:
        narrow = batch[1].astype(rng.choice([np.float16, np.float32, np.float64]))
        batch[1] = narrow if (narrow == batch[1]).all() else batch[1]
    kind.same(kind.fed(*batches), kind.fed(data))


def test_only_some_batches_need_weights(kind, data, rng):
    batches = split(data, rng)
    weights = [rng.random(len(batch[0])) if n % 3 == 2 else None for n, batch in enumerate(batches)]
    pairs = list(zip(batches, weights, strict=True))
    whole = [np.concatenate(column) for column in zip(*batches, strict=True)]
    whole.append(np.concatenate([np.ones(len(batch[0])) if w is None else w for batch, w in pairs]))
    streamed = kind.fed(*[[*batch, w] for batch, w in pairs])
    np.testing.assert_allclose(kind.result(streamed), kind.result(kind.fed(whole)), rtol=1e-12)


def test_empty_and_weightless_batches_change_nothing(kind, data):
    weightless = [*part(data, slice(5)), np.zeros(5)]
    weightless[1][0] = np.nan
    acc = kind.fed([[]] * len(data), data, part(data, slice(0)), weightless)
    kind.same(acc, kind.fed(data))
    assert acc.state_dict()["checksum"] == kind.fed(data).state_dict()["checksum"]


def test_merging_with_an_empty_peer(kind, data):
    kind.same(kind.fed(data).merge(kind.new()), kind.fed(data))
    kind.same(kind.new().merge(kind.fed(data)), kind.fed(data))


def test_a_merge_leaves_the_peer_unchanged_and_apart(kind, data):
    peer = kind.fed(data)
    acc = kind.new().merge(peer)
    acc.update(*data)
    kind.same(peer, kind.fed(data))
    peer.reset()
    kind.same(acc, kind.fed(data, data))


def test_merging_with_itself_counts_every_row_twice(kind, data):
    acc = kind.fed(data)
    kind.same(acc.merge(acc), kind.fed(data, data))


def test_compute_is_repeatable_and_its_result_stays_as_it_was(kind, data):
    acc = kind.fed(part(data, slice(50)))
    early = acc.compute()
    expected = kind.as_array(early)
    np.testing.assert_array_equal(kind.result(acc), expected)
    acc.update(*part(data, slice(50, None)))
    kind.same(acc, kind.fed(data))
    np.testing.assert_array_equal(kind.as_array(early), expected)


def test_a_reused_buffer_counts_as_it_was(kind, data):
    acc, buffer = kind.new(), part(data, slice(10))
    for start in range(0, ROWS, 10):
        for target, column in zip(buffer, data, strict=True):
            target[:] = column[start : start + 10]
        acc.update(*buffer)
    kind.same(acc, kind.fed(data))


@pytest.mark.parametrize("fault", ["score", "label", "weight", "length"])
def test_a_refused_batch_leaves_the_state_as_it_was(kind, data, fault):
    acc, bad = kind.fed(data), [*part(data, slice(9)), np.ones(9)]
    bad[1] = bad[1].astype(np.float64)
    if fault == "length":
        bad[1] = bad[1][1:]
    else:
        column, value = {"score": (1, np.nan), "label": (0, 7), "weight": (-1, -1)}[fault]
        bad[column][4] = value
    before = acc.state_dict()["checksum"]
    with pytest.raises(ValueError, match=r"y_true|y_score|sample_weight"):
        acc.update(*bad)
    assert acc.state_dict()["checksum"] == before


def test_reset_forgets_every_row(kind, data):
    acc = kind.fed([*data, np.full(ROWS, 0.5)])
    acc.reset()
    assert acc.rows == 0
    acc.update(*data)
    kind.same(acc, kind.fed(data))


def through_savez(acc):
    file = io.BytesIO()
    np.savez(file, **acc.state_dict())
    file.seek(0)
    return type(acc).from_state_dict(np.load(file))


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda acc: pickle.loads(pickle.dumps(acc)), through_savez]
)
@pytest.mark.parametrize("stop", [0, 450])
def test_a_stored_accumulator_carries_on(kind, data, clone, stop):
    head = [part(data, slice(start, start + 50)) for start in range(0, stop, 50)]
    original = kind.fed(*head)
    restored = clone(original)
    restored.update(*part(data, slice(stop, None)))
    kind.same(restored, kind.fed(data))
    assert original.rows == stop


def test_any_damage_to_a_state_is_refused(kind, data):
    acc = kind.fed(data)
    state = acc.state_dict()
    for key, value in state.items():
        changed = value[:-1] if isinstance(value, np.ndarray) else "other"
        for damaged in ({**state, key: changed}, {k: v for k, v in state.items() if k != key}):
            with pytest.raises(ValueError, match=r"damaged|no format_version"):
                acc.from_state_dict(damaged)


def test_a_state_shares_no_memory(kind, data):
    acc = kind.fed(data)
    state = acc.state_dict()
    restored = acc.from_state_dict(state)
    for value in state.values():
        if isinstance(value, np.ndarray):
            value[:] = 0
    kind.same(acc, kind.fed(data))
    kind.same(restored, acc)
    with pytest.raises(ValueError, match="damaged"):
        acc.from_state_dict(state)


def test_a_newer_state_is_refused(kind):
    acc = kind.new()
    with pytest.raises(ValueError, match=r"format version 2.*newer fastroc"):
        acc.from_state_dict(acc.state_dict() | {"format_version": 2})


def test_device_batches_count_as_they_were(kind, data, device, rng):
    torch = pytest.importorskip("torch")
    acc = kind.new()
    for batch in split(data, rng):
        tensors = [torch.tensor(column, device=device) for column in batch]
        acc.update(*tensors)
        for tensor in tensors:
            tensor.zero_()
    kind.same(acc, kind.fed(data))


def test_compute_removes_and_names_a_bad_device_batch(kind, data, device):
    torch = pytest.importorskip("torch")
    bad = part(data, slice(9))
    bad[1][4] = np.nan
    batches = [part(data, slice(100)), bad, part(data, slice(100, None)), bad]
    acc = kind.fed(*[[torch.tensor(x, device=device) for x in batch] for batch in batches])
    with pytest.raises(ValueError, match=r"update 2 was removed: y_score has NaN.*removed: 1"):
        acc.compute()
    kind.same(acc, kind.fed(data))


def test_an_interrupted_wait_for_the_device_loses_no_batch(kind, data, device, monkeypatch):
    torch = pytest.importorskip("torch")

    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(HostCopy, "arrived", lambda _: False)
        patch.setattr(HostCopy, "wait", interrupt)
        acc = kind.fed([torch.tensor(column, device=device) for column in data])
        with pytest.raises(KeyboardInterrupt):
            acc.compute()
    kind.same(acc, kind.fed(data))


def test_rows_labelled_ignore_index_are_absent(kind, data):
    acc, ignored = kind.fed(data), part(data, slice(9))
    ignored[0][:], ignored[1][:] = 255, np.nan
    acc.update(*ignored, ignore_index=255)
    with pytest.raises(ValueError, match="ignore_index must be"):
        acc.update(*ignored, ignore_index=[255])
    kind.same(acc, kind.fed(data))
