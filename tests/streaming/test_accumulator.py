import itertools
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastroc
from fastroc import Accumulator, OneVsRestAccumulator, UndefinedMetricWarning
from fastroc._engine.counts import Counts
from fastroc._engine.merge import merge_counts
from tests.references import naive_auc, searched_auc

STATES = Path(__file__).parents[1] / "states"


def fed(*batches, **settings):
    acc = Accumulator(**settings)
    for batch in batches:
        acc.update(*batch)
    return acc


def in_batches(*columns, size=1024):
    return [[x[start : start + size] for x in columns] for start in range(0, len(columns[0]), size)]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def held_bytes(batches, **settings):
    fed(*batches, **settings)  # Loading the kernels allocates too.
    tracemalloc.start()
    try:
        acc = fed(*batches, **settings)
        size = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert acc.rows == sum(len(batch[0]) for batch in batches)
    return size


@pytest.mark.filterwarnings("error")
def test_logits_are_not_guessed_per_batch():
    assert fed(([0], [0.9]), ([1], [1.5])).compute().roc_auc == 1


def test_merged_workers_are_not_averaged():
    assert fed(([0, 1], [1, 2])).merge(fed(([0, 1], [3, 4]))).compute().roc_auc == 3 / 4


@pytest.mark.parametrize("decimals", [1, 6])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_long_stream_equals_one_call(rng, decimals, weighted):
    y = rng.random(100_000) < 0.3
    columns = [y, (rng.normal(size=len(y)) + y).round(decimals)] + [rng.random(len(y))] * weighted
    streamed, whole = fed(*in_batches(*columns)).compute(), fastroc.evaluate(*columns)
    assert streamed.exact
    for found, expected in zip(streamed.counts[:3], whole.counts[:3], strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-11 * weighted, strict=True)
    assert weighted or streamed.roc_auc == searched_auc(*columns)


def test_masks_are_flattened(rng):
    y, s = rng.integers(0, 2, (3, 4, 5)), rng.random((3, 4, 5))
    assert fed((y, s), (y.T, s.T)).compute().roc_auc == naive_auc(y.ravel(), s.ravel())


def test_no_rows_are_refused_and_one_class_is_undefined():
    with pytest.raises(ValueError, match="no rows"):
        fed(([], [])).compute()
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(fed(([1], [0.5])).compute().roc_auc)


def test_named_labels_may_come_one_class_at_a_time():
    acc = fed((["ham"], [1]), (["spam"], [2]), pos_label="spam")
    assert pickle.loads(pickle.dumps(acc)).compute().roc_auc == 1


@pytest.mark.parametrize(("pos_label", "first", "third"), [(None, 0, -1), ("a", "b", "c")])
def test_a_third_class_is_noticed_across_batches(pos_label, first, third):
    acc = pickle.loads(pickle.dumps(fed(([first], [1]), pos_label=pos_label)))
    with pytest.raises(ValueError, match="third class"):
        acc.update([third], [2])
    with pytest.raises(ValueError, match="third class"):
        acc.merge(fed(([third], [2]), pos_label=pos_label))
    assert acc.rows == 1


def test_bad_settings_and_peers_are_refused():
    for max_bins in (0, 1, True, 2.5, "9"):
        with pytest.raises(ValueError, match="max_bins"):
            Accumulator(max_bins=max_bins)
    with pytest.raises(ValueError, match="different max_bins"):
        Accumulator().merge(Accumulator(max_bins=8))
    with pytest.raises(ValueError, match="different pos_label"):
        Accumulator().merge(Accumulator(pos_label=0))
    with pytest.raises(TypeError, match="another Accumulator"):
        Accumulator().merge(OneVsRestAccumulator())
    with pytest.raises(ValueError, match="that of OneVsRestAccumulator"):
        Accumulator.from_state_dict(OneVsRestAccumulator().state_dict())


MIXED_SCORES = [
    (np.float32([0.7]), np.float64([0.7])),
    (np.float16([2048]), np.int16([2049])),
    (np.float32([2**24]), np.int32([2**24 + 1])),
    (np.float64([2**53]), np.int64([2**53 + 1])),
    (np.int64([2**63 - 1]), np.float64([2**63])),
    (np.int64([2**63 - 1]), np.uint64([2**63])),
    (np.int64([-(2**62) - 1]), np.uint64([2**62 + 1])),
    (np.int64([-1]), np.uint64([2**63])),
    (np.float32([0.5]), np.array([True])),
    (np.int64([0]), np.float16([0.5])),
]


@pytest.mark.parametrize("max_bins", [None, 4])
@pytest.mark.parametrize(("low", "high"), MIXED_SCORES)
def test_mixed_score_types_are_neither_rounded_nor_tied(low, high, max_bins):
    for batches in itertools.permutations([([0], low), ([1], high)]):
        first, second = (pickle.loads(pickle.dumps(fed(x, max_bins=max_bins))) for x in batches)
        for acc in (fed(*batches, max_bins=max_bins), first.merge(second)):
            assert acc.compute().thresholds.tolist() == [high.item(), low.item()]
            assert acc.compute().roc_auc == 1


@pytest.mark.parametrize("max_bins", [None, 4])
@pytest.mark.parametrize(
    "pair", [(np.int64([2**53 + 1]), [0.5]), (np.uint64([2**64 - 1]), np.int8([-1]))]
)
def test_scores_that_no_type_holds_together_are_refused(pair, max_bins):
    for held, new in itertools.permutations(pair):
        acc = pickle.loads(pickle.dumps(fed(([1], held), max_bins=max_bins)))
        peer = pickle.loads(pickle.dumps(fed(([0], new), max_bins=max_bins)))
        with pytest.raises(ValueError, match="no 64-bit type"):
            acc.update([0], new)
        with pytest.raises(ValueError, match="no 64-bit type"):
            acc.merge(peer)
        assert acc.compute().thresholds.tolist() == list(held)


def test_thresholds_round_to_bfloat16_only_if_every_batch_was():
    torch = pytest.importorskip("torch")
    scores = torch.tensor([0.7], dtype=torch.bfloat16)  # 0.69921875
    acc = pickle.loads(pickle.dumps(fed(([1], scores))))
    assert acc.compute().at(0.7).tp == 1
    acc.update([0], np.float32([0.1]))
    assert acc.compute().at(0.7).tp == 0


def test_merged_counts_pass_32_bits():
    def part(score, tp, fp):
        return Counts(np.array([score]), np.array([tp]), np.array([fp]))

    merged = merge_counts([part(-0.0, 2**40, 0), part(1.0, 2**40, 0), part(0.0, 0, 2**41)])
    assert merged.thresholds.tolist() == [1, 0]
    assert fastroc.Evaluation(merged).roc_auc == 3 / 4


def test_exact_mode_holds_six_bytes_a_row(rng):
    y, s = rng.integers(0, 2, 300_000), rng.random(300_000, dtype=np.float32)
    s[:100_000] = s[:100_000].round(2)
    assert held_bytes(in_batches(y[::-1], s[::-1])) <= 6 * len(y)
    assert held_bytes(in_batches(y, s)) <= 6 * len(y)


def test_memory_stops_growing_when_scores_repeat_or_bins_are_bounded(rng):
    y, s = rng.integers(0, 2, 1024), rng.random(1024, dtype=np.float32)
    assert held_bytes([(y, s)] * 1000) < 400_000
    assert held_bytes([(y, s + step) for step in range(500)], max_bins=256) < 400_000


SHAPES = {
    "probabilities": sigmoid,
    "saturated high": lambda z: sigmoid(5 * z + 5),
    "saturated low": lambda z: sigmoid(5 * z - 15),
    "logits": lambda z: 3 * z,
    "relu": lambda z: np.maximum(z, 0),
    "narrow": lambda z: 1000 + z / 50,
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", SHAPES)
def test_65536_bins_bound_the_auc_within_a_thousandth(rng, shape, dtype):
    y = rng.random(300_000) < 0.3
    s = SHAPES[shape](rng.normal(size=len(y)) + y).astype(dtype)
    ev = fed(*in_batches(y, s), max_bins=65536).compute()
    low, high = ev.roc_auc_bounds
    assert low <= searched_auc(y, s) <= high < low + 0.001
    assert len(ev.thresholds) <= 65536
    assert ev.exact == (len(np.unique(s)) <= 65536)


def test_16_bit_scores_stay_exact(rng):
    s = np.arange(2**16, dtype=np.uint16).view(np.float16)
    s = np.tile(s[np.isfinite(s)], 5)
    y = rng.integers(0, 2, len(s))
    ev = fed(*in_batches(y, s), max_bins=65536).compute()
    assert ev.exact
    assert ev.roc_auc == searched_auc(y, s.astype(np.float32))


FLOATS = st.floats(allow_nan=False, allow_infinity=False) | st.floats(0, 1.5)
INTEGERS = st.integers(-(2**63), 2**63 - 1) | st.integers(2**62, 2**62 + 5)


@given(
    st.lists(FLOATS, min_size=2, max_size=30) | st.lists(INTEGERS, min_size=2, max_size=30),
    st.integers(2, 9),
    st.randoms(use_true_random=False),
)
def test_bins_are_true_and_do_not_depend_on_the_split(scores, max_bins, random):
    s = np.array(scores)
    y = np.array([0, 1] + [random.randint(0, 1) for _ in scores[2:]])
    ev, exact = fed((y, s), max_bins=max_bins).compute(), fastroc.evaluate(y, s)
    assert len(ev.thresholds) <= max_bins
    assert ev.exact == (len(set(scores)) <= max_bins)
    assert ev.counts.tps.tolist() == [y[s >= threshold].sum() for threshold in ev.thresholds]
    assert ev.roc_auc_bounds[0] <= naive_auc(y, s) <= ev.roc_auc_bounds[1]
    low, high = ev.average_precision_bounds
    assert low <= exact.average_precision <= high

    acc = Accumulator(max_bins=max_bins)
    for batch in in_batches(y, s, size=random.randint(1, 12)):
        acc = pickle.loads(pickle.dumps(fed(batch, max_bins=max_bins).merge(acc)))
    np.testing.assert_equal(acc.compute().counts, ev.counts)
    np.testing.assert_equal(acc.compute().bin_maxima, ev.bin_maxima)


def test_a_binned_result_never_looks_exact():
    ev = fed(([0, 0, 1, 1], [0.01, 0.011, 900, 901]), max_bins=2).compute()
    assert ev.roc_auc_bounds[1] == 1
    assert not ev.exact
    assert "approximate" in repr(ev)
    with pytest.raises(ValueError, match="inside a bin"):
        ev.at(900.5)


class Label:
    """Equal to every other, with a repr that differs for each."""

    def __eq__(self, other):
        return isinstance(other, Label)


def test_a_label_of_any_class_survives_a_pickle():
    assert pickle.loads(pickle.dumps(Accumulator(pos_label=Label()))).pos_label == Label()


def test_version_1_states_still_load():
    exact = Accumulator.from_state_dict(np.load(STATES / "exact_v1.npz"))
    assert (exact.rows, exact.pos_label) == (40_003, "spam")
    # 20,000 of ham at 1 and of spam at 2, then ham at 3, 2 and 0 with weights 2, 4 and 0.5.
    assert exact.compute().roc_auc == pytest.approx(20_002.5 / 20_006.5, abs=1e-15)

    bounded = Accumulator.from_state_dict(np.load(STATES / "bounded_v1.npz"))
    y, s = np.arange(100) % 3 == 0, np.arange(100, dtype=np.float32) / 64
    bounded.update(y, -s)
    assert (
        bounded.state_dict()["checksum"]
        == (fed((y, s), (y, -s), max_bins=16).state_dict()["checksum"])
    )

    classes = OneVsRestAccumulator.from_state_dict(np.load(STATES / "one_vs_rest_v1.npz"))
    assert classes.compute().roc_auc(None).tolist() == [1, 3 / 4, 5 / 6]


@pytest.mark.parametrize(
    "ask",
    [
        lambda ev: ev.ks,
        lambda ev: ev.equal_error_rate,
        lambda ev: ev.partial_auc(fpr=(0, 0.5)),
        lambda ev: ev.tpr_at(0.5),
    ],
)
def test_a_bare_number_from_merged_bins_warns(ask):
    acc = fastroc.Accumulator(max_bins=8)
    acc.update(np.arange(200) % 2, np.arange(200.0))
    with pytest.warns(UserWarning, match="approximate"):
        ask(acc.compute())
