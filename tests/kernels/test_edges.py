"""Kernels at their edges: tiny buckets, extreme integers, one-key ranges and large ties.

CI runs this with bounds checks too. Set `FASTROC_EDGE_ROUNDS` for a far longer run.
"""

import os
import tracemalloc
import warnings

import numpy as np
import pytest

import fastroc

ROUNDS = int(os.environ.get("FASTROC_EDGE_ROUNDS", "40"))
DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
ROWS = [1, 2, 3, 4, 8, 9, 13, 17, 33, 65, 66, 100, 257, 385, 386, 700, 3000]


def edge_scores(rng, shape, dtype):
    """Drawn from a few clusters, of one value or more, at the type's ends, zero and elsewhere."""
    if dtype == "?":
        return rng.random(shape) < 0.5
    bits = 8 * np.dtype(dtype).itemsize
    ends = [0, 1 << bits - 1, 1 << bits - 2, 3 << bits - 2, int(rng.integers(2**63)) % 2**bits]
    centres = rng.choice(np.array(ends, np.uint64), rng.integers(1, 4))
    reach = rng.choice([0, 1, 3, 200, 2 ** int(rng.integers(bits - 1))])
    spread = rng.integers(-reach, reach + 1, shape) >> rng.integers(
        rng.choice([1, bits]), size=shape
    )
    shares = rng.dirichlet(np.full(len(centres), 0.4))
    words = rng.choice(centres, shape, p=shares) + spread.astype(np.uint64)
    scores = words.astype(f"u{bits // 8}").view(dtype)
    if dtype[0] == "f":
        with np.errstate(invalid="ignore"):
            return np.nan_to_num(scores, nan=np.finfo(dtype).max)
    return scores


def areas(y, s, w=None):
    """AUC and average precision from dense ranks, or NaN."""
    ranks = np.unique(s.astype("f4") if s.dtype == "f2" else s, return_inverse=True)[1]
    w = np.ones(len(y)) if w is None else w
    tp, fp = (np.bincount(ranks.max() - ranks, w * rows) for rows in (y, ~y))
    tps, fps = tp.cumsum(), fp.cumsum()
    return fp @ (tps - tp / 2) / (tps[-1] * fps[-1]), tp @ (tps / (tps + fps)) / tps[-1]


def same(got, expected):
    np.testing.assert_allclose(got, expected, rtol=0, atol=1e-11)


def check_plain(y, s, w):
    auc, precision = areas(y, s, w)
    ev = fastroc.evaluate(y, s, w)
    same([fastroc.roc_auc_score(y, s, sample_weight=w), ev.roc_auc], auc)
    same(fastroc.average_precision_score(y, s, sample_weight=w), np.nan_to_num(precision))
    same(ev.average_precision, precision)
    distinct = np.unique(s.astype("f4") if s.dtype == "f2" else s)
    np.testing.assert_array_equal(ev.thresholds, distinct[::-1])
    np.testing.assert_array_equal(
        fastroc.precision_recall_curve(y, s, sample_weight=w)[2], distinct
    )
    if w is None:
        same(fastroc.delong_test(y, s, np.zeros(len(y))).difference.estimate, auc - 0.5)


@pytest.fixture(autouse=True)
def _undefined_values_are_expected():
    with warnings.catch_warnings(action="ignore"):
        yield


def draw(rng, shape, dtype):
    y = rng.random(shape) < rng.choice([0.02, 0.5, 0.98])
    w = rng.random(len(y)) + 0.1 if rng.random() < 0.4 else None
    return y, edge_scores(rng, shape, dtype), w


@pytest.mark.parametrize("dtype", DTYPES)
def test_plain_calls(rng, dtype):
    for turn in range(ROUNDS):
        rows = rng.choice([20_000, 33_000, 140_000] if turn % 8 == 0 else ROWS)
        check_plain(*draw(rng, rows, dtype))


@pytest.mark.parametrize("dtype", DTYPES)
def test_groups(rng, dtype):
    for _ in range(ROUNDS):
        y, s, w = draw(rng, rng.choice(ROWS), dtype)
        groups = rng.geometric(rng.choice([0.1, 0.9]), len(y))
        members = [groups == key for key in np.unique(groups)]
        expected = [areas(y[own], s[own], None if w is None else w[own])[0] for own in members]
        same(fastroc.roc_auc_by_group(y, s, groups, w).roc_auc, expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_columns_and_samples(rng, dtype):
    for _ in range(ROUNDS):
        y, s, w = draw(rng, (rng.choice(ROWS[1:]), 3), dtype)
        aucs, precisions = np.transpose(
            [areas(*column, w) for column in zip(y.T, s.T, strict=True)]
        )
        same(fastroc.roc_auc_score(y, s, average=None, sample_weight=w), aucs)
        each = fastroc.average_precision_score(y, s, average=None, sample_weight=w)
        same(each, np.nan_to_num(precisions))
        if w is None:
            same(fastroc.roc_auc_score(y.T, s.T, average="samples"), aucs.mean())
            same(fastroc.average_precision_score(y.T, s.T, average="samples"), each.mean())


def test_a_bucket_of_one_key_beside_the_lowest_integer():
    y, s = [[0, 1], [1, 0], [0, 1]], np.int32([[-(2**31), 0], [5, 3], [1, 2]])
    assert fastroc.average_precision_score(y, s, average="samples") == 1


def test_a_column_has_the_same_bits_alone_and_in_a_matrix(rng):
    for rows in [*rng.integers(2, 3000, 60), 40_000, 70_000]:
        y, s = rng.random((rows, 3)) < 0.3, rng.random((rows, 3))
        for area in (fastroc.roc_auc_score, fastroc.average_precision_score):
            alone = [area(y[:, column], s[:, column]) for column in range(3)]
            np.testing.assert_array_equal(area(y, s, average=None), alone)


@pytest.mark.parametrize("ties", [{0: 0.9}, {0: 0.45, 1: 0.45}, {0.5: 0.3}])
def test_large_ties_take_no_more_memory_than_other_scores(rng, ties):
    rows = 3_000_000
    y, s, w = rng.random(rows) < 0.3, rng.random(rows, np.float32), rng.random(rows) + 0.1
    which = rng.choice(len(ties) + 1, rows, p=[*ties.values(), 1 - sum(ties.values())])
    s = np.choose(which, [*np.float32(list(ties)), s])
    calls = [(fastroc.roc_auc_score, None), (fastroc.average_precision_score, None)]
    for area, weights in [*calls, *((area, w) for area, _ in calls)]:
        expected = area(y, s, sample_weight=weights)  # Compiling takes memory too.
        tracemalloc.start()
        with fastroc.threads(2):
            assert area(y, s, sample_weight=weights) == expected
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak / rows < (5 if weights is None else 14.5)
    check_plain(y[:300_000], s[:300_000], w[:300_000])
