"""The laws that every accumulator keeps."""

import copy
import io
import itertools
import linecache
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

from fastroc import streaming
from fastroc.streaming.base import HostCopy
from tests.devices import device as device
from tests.streams import ROWS, part
from tests.streams import data as data
from tests.streams import kind as kind

STREAMING = str(Path(streaming.__file__).parent)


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


def fails_at(step, error, call, *arguments):
    """Raise before that line of the streaming code runs. False if the call ends sooner.

    The other layers keep no state, so to fail inside one is to fail at the line that calls it.
    """
    steps = itertools.count()

    def trace(frame, event, _):
        file = frame.f_code.co_filename
        if not file.startswith(STREAMING):
            return None
        # Ctrl-C may come anywhere, but returning a name needs no memory.
        infallible = linecache.getline(file, frame.f_lineno).strip() == "return self"
        if event == "line" and not (infallible and error is MemoryError) and next(steps) == step:
            raise error
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        call(*arguments)
    except error:
        return True
    finally:
        sys.settrace(earlier)
    return False


def assert_all_or_nothing(kind, new, call, error, last):
    """`call(new())` fails at each step in turn, and the stream then goes on with `last`."""

    def outcome(acc):
        acc.update(*last)
        return acc.rows, kind.result(acc).tolist()

    done = new()
    call(done)
    before, after = outcome(new()), outcome(done)
    allowed = [before, after] if error is KeyboardInterrupt else [before]
    for step in itertools.count():
        if not fails_at(step, error, call, acc := new()):
            break
        assert outcome(acc) in allowed, f"after step {step}"
    assert step > 5
    assert outcome(acc) == after


def changing_batches(kind, rng):
    """One to be counted, one to be held, and one that brings a wider type and weights."""
    data = kind.rows(rng, 3)
    wider = [*part(data, slice(130, 340)), rng.integers(1, 5, 210) / 4]
    wider[1] = wider[1].astype(np.float64) + 2.0**-30
    return part(data, slice(110)), part(data, slice(110, 130)), wider


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
@pytest.mark.parametrize("call", ["first update", "like update", "update", "merge", "compute"])
def test_a_call_that_fails_at_any_step_is_all_or_nothing(kind, call, error, rng):
    counted, held, wider = changing_batches(kind, rng)
    earlier = [] if call == "first update" else [counted, held]
    peer = kind.fed(counted, wider)
    expected = kind.result(peer)
    calls = {
        "first update": lambda acc: acc.update(*held),
        "like update": lambda acc: acc.update(*held),
        "update": lambda acc: acc.update(*wider),
        "merge": lambda acc: acc.merge(peer),
        "compute": lambda acc: acc.compute(),
    }
    assert_all_or_nothing(kind, lambda: kind.fed(*earlier), calls[call], error, held)
    np.testing.assert_array_equal(kind.result(peer), expected)


@pytest.mark.parametrize("call", ["update", "compute"])
def test_a_failure_loses_no_device_batch_and_counts_none_twice(kind, call, device, rng):
    torch = pytest.importorskip("torch")
    _, held, _ = changing_batches(kind, rng)
    tensors = [torch.tensor(column, device=device) for column in held]
    calls = {"update": lambda acc: acc.update(*tensors), "compute": lambda acc: acc.compute()}
    assert_all_or_nothing(kind, lambda: kind.fed(tensors, tensors), calls[call], MemoryError, held)
