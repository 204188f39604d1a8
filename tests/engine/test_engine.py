"""The engine against plain NumPy, on every route and on shapes made to defeat a radix sort."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import fastroc
from fastroc._engine import binary, buckets
from fastroc._engine.buckets import CHUNK_ROWS, SINGLE_BUCKET_ROWS
from fastroc._engine.counts import Counts, average_precision_of, estimate_distinct, roc_auc_of
from fastroc._inputs.samples import Samples
from fastroc._kernels.shortcuts import ALL_PAIRS_ROWS
from fastroc._kernels.sort import _NETWORK_ROWS
from fastroc._threads import ROWS_PER_THREAD
from tests.references import naive_auc, searched_auc

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
SIZES = [2, 9, 10, 33, 34, 129, 256, 257, 330, 3000, SINGLE_BUCKET_ROWS, SINGLE_BUCKET_ROWS + 1]
SIZES += [ALL_PAIRS_ROWS, ALL_PAIRS_ROWS + 1, _NETWORK_ROWS, _NETWORK_ROWS + 1]
SIZES += [CHUNK_ROWS + 1, 2 * ROWS_PER_THREAD - 1, 2 * ROWS_PER_THREAD, 300_001]


def ulps_apart(rng, n, dtype):
    s = (1 + rng.integers(0, 40, n) * np.finfo(dtype).eps).astype(dtype)
    s[n // 2] = -np.finfo(dtype).max
    return s


def extremes(rng, n, dtype):
    info = np.finfo(dtype)
    values = np.array([info.max, info.tiny, info.smallest_subnormal, 0, 1], dtype)
    return rng.choice(np.concatenate([values, -values]), n)


SHAPES = {
    "uniform": lambda rng, n, dtype: rng.random(n),
    "logits": lambda rng, n, dtype: rng.normal(size=n),
    "relu": lambda rng, n, dtype: np.maximum(rng.normal(size=n), 0),
    "saturated": lambda rng, n, dtype: 1 / (1 + np.exp(-5 * rng.normal(size=n) - 10)),
    "rounded": lambda rng, n, dtype: rng.random(n).round(3),
    "constant": lambda rng, n, dtype: np.full(n, 0.5),
    "huge tie": lambda rng, n, dtype: np.where(rng.random(n) < 0.995, 0.25, rng.random(n)),
    "sorted": lambda rng, n, dtype: np.sort(rng.random(n)),
    "sorted ties": lambda rng, n, dtype: np.sort(rng.normal(size=n).round(1)),
    "reversed ties": lambda rng, n, dtype: np.sort(rng.normal(size=n).round(1))[::-1],
    "nearly sorted": lambda rng, n, dtype: np.append(np.sort(rng.random(n - 1)), 0.5),
    "reversed": lambda rng, n, dtype: np.sort(rng.normal(size=n))[::-1],
    "nested clusters": lambda rng, n, dtype: 1 + 2.0 ** -rng.uniform(0, 52, n),
    "nested around a half": lambda rng, n, dtype: (
        0.5 + rng.choice([-1, 1], n) * 2.0 ** -rng.uniform(1, 50, n)
    ),
    "thousands of values": lambda rng, n, dtype: rng.integers(0, 3000, n) / 3000,
    "ulps apart": ulps_apart,
    "extremes": extremes,
}


def check_everything(y, s, w=None):
    samples = Samples(y, s, w)
    distinct, codes = np.unique(s, return_inverse=True)
    ranks = len(distinct) - 1 - codes
    weights = np.ones(len(y)) if w is None else w
    tps, fps = (np.bincount(ranks, weights * rows).cumsum() for rows in (y, ~y))
    ranked, own_ranks = binary.ranked_counts(samples)
    np.testing.assert_array_equal(own_ranks, ranks)
    for counts in (binary.threshold_counts(samples), ranked):
        np.testing.assert_array_equal(counts.thresholds, distinct[::-1], strict=True)
        np.testing.assert_allclose(counts.tps, tps, rtol=1e-12)
        np.testing.assert_allclose(counts.fps, fps, rtol=1e-12)
        assert (np.diff(counts.tps) >= 0).all()
        assert (np.diff(counts.fps) >= 0).all()
    aucs = [binary.roc_auc(samples), roc_auc_of(counts)]
    precisions = [binary.average_precision(samples), average_precision_of(counts)]
    if y.all() or not y.any():
        assert np.isnan(aucs).all()
    elif w is None:
        assert aucs == [searched_auc(y, s)] * 2
        assert precisions[0] == precisions[1]
    else:
        area = np.trapezoid(np.append(0, tps / tps[-1]), np.append(0, fps / fps[-1]))
        np.testing.assert_allclose(aucs, area, rtol=0, atol=1e-12)
    expected = np.diff(tps, prepend=0) @ (tps / (tps + fps)) / tps[-1] if y.any() else np.nan
    np.testing.assert_allclose(precisions, expected, rtol=1e-12)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_on_both_sides_of_every_switch(rng, shape, dtype):
    for n in SIZES:
        s = SHAPES[shape](rng, n, dtype).astype(dtype)
        check_everything(rng.random(n) < 0.5, s)
        if n % 2:
            check_everything(rng.random(n) < rng.choice([0.002, 0.9]), s)
            check_everything(rng.random(n) < 0.3, s, rng.random(n) + 0.01)


@pytest.mark.parametrize("dtype", ["i8", "u8", "u4", "i2", "u1"])
@pytest.mark.parametrize("n", [100, 5000, 40_000])
def test_integers_over_their_whole_range(rng, dtype, n):
    info = np.iinfo(dtype)
    s = rng.integers(info.min, info.max, n, dtype=dtype, endpoint=True)
    s[:40] = np.array([info.min, info.max, info.max - 1, 0] * 10, dtype)
    check_everything(rng.random(n) < 0.5, s)


@given(data=st.data(), dtype=st.sampled_from(DTYPES), n=st.integers(1, 150))
def test_any_scores_agree_with_the_pair_count(data, dtype, n):
    finite = {"allow_nan": False, "allow_infinity": False}
    s = data.draw(hnp.arrays(dtype, n, elements=finite if dtype[0] == "f" else None))
    y = data.draw(hnp.arrays(bool, n, fill=st.nothing()))
    np.testing.assert_equal(binary.roc_auc(Samples(y, s)), naive_auc(y, s))
    check_everything(y, s)


@pytest.mark.parametrize("weighted", [False, True])
def test_threads_change_no_bit(rng, weighted):
    n = 500_000
    samples = Samples(rng.random(n) < 0.3, rng.normal(size=n).round(4), rng.random(n) + 0.1)
    samples = samples if weighted else samples._replace(weights=None)
    results = []
    for count in (1, 2, 5):
        with fastroc.threads(count):
            counts = binary.threshold_counts(samples)
            scalars = binary.roc_auc(samples), binary.average_precision(samples)
            results.append((*scalars, counts.tps.tobytes(), counts.fps.tobytes()))
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("scale", [1e-300, 1e290])
@pytest.mark.parametrize("n", [50, 50_000])
def test_the_scale_of_the_weights_does_not_matter(rng, scale, n):
    y, s, w = rng.random(n) < 0.5, rng.random(n), rng.random(n) + 0.1
    for area in (binary.roc_auc, binary.average_precision):
        assert area(Samples(y, s, w * scale)) == pytest.approx(area(Samples(y, s, w)), abs=1e-12)


def test_the_smallest_weights_there_are():
    y, s, w = [0, 1, 0, 1, 0, 1], [6, 5, 4, 3, 2, 1], [5e-324] * 6
    assert fastroc.average_precision_score(y, s, sample_weight=w) == 0.5


def test_counts_whose_pairs_overflow_64_bits():
    big = 2**40
    counts = Counts(np.array([2.0, 1.0]), np.array([3, 4]) * big, np.array([1, 4]) * big)
    assert roc_auc_of(counts) == 0.75
    assert average_precision_of(counts) == 0.75 * 0.75 + 0.25 * 0.5


@pytest.mark.parametrize("n", [20_000, 50_000, 70_000, 100_000])
def test_saturated_scores_in_one_large_bucket(rng, n):
    y, s = rng.random(n) < 0.5, SHAPES["saturated"](rng, n, "f8")
    for scores in (s, (s * 2.0**62).astype("i8"), np.append(s[1:], -1e300)):
        result = fastroc.roc_auc_by_group(y, scores, np.zeros(n, int))
        assert result.roc_auc.tolist() == [searched_auc(y, scores)]


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "u8", "f2", "f4", "f8"])
@pytest.mark.parametrize("rare", [0, 500, 5000])  # The last overfills the table.
@pytest.mark.parametrize("count", [1, 3])
def test_scores_with_few_distinct_values(rng, dtype, rare, count):
    rows = 3 * ROWS_PER_THREAD + 5
    s = rng.integers(-20, 20, rows).astype(dtype)
    s[-1000:] *= s.dtype.type(0)  # Floats get both zeros.
    s[rng.integers(0, rows, rare)] = np.arange(rare).astype(dtype)
    with fastroc.threads(count):
        check_everything(rng.random(rows) < 0.3, s)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", SHAPES)
def test_no_shape_hides_a_score_that_is_not_finite(rng, shape, dtype):
    n = CHUNK_ROWS + 99
    clean, w = SHAPES[shape](rng, n, dtype).astype(dtype), np.ones(n)
    for value in (np.nan, -np.nan, np.inf, -np.inf):
        for count in (1, 300, n // 2):  # Missed by the sample, a few in it, and a large tie.
            s, rows = clean.copy(), rng.choice(n, count, replace=False)
            s[rows] = value
            with pytest.raises(ValueError, match=f"at position {rows.min()}\\."):
                fastroc.roc_auc_score(rng.random(n) < 0.5, s, sample_weight=w)


@pytest.mark.parametrize("share", [0.05, 0.95])
@pytest.mark.parametrize("shape", SHAPES)
def test_weighted_auc_of_imbalanced_classes(rng, shape, share):
    n = 2 * CHUNK_ROWS + 7
    y, s, w = rng.random(n) < share, SHAPES[shape](rng, n, "f8"), rng.random(n) + 0.01
    samples = Samples(y, s, w)
    expected = roc_auc_of(binary.threshold_counts(samples))
    assert binary.roc_auc(samples) == pytest.approx(expected, abs=1e-12)
    apart = np.where(y, 1, -1) * (1 + rng.random(n))
    areas = [binary.roc_auc(Samples(y, scores, w)) for scores in (apart, -apart, 0 * apart)]
    assert areas == [1, 0, 0.5]


def test_threads_change_no_bit_of_weighted_groups(rng):
    n = 400_000  # So many groups are cut into a chunk for each thread.
    given = rng.random(n) < 0.3, rng.random(n), rng.integers(5000, size=n), rng.random(n) + 0.1
    results = set()
    for count in (1, 2, 5):
        with fastroc.threads(count):
            results.add(fastroc.roc_auc_by_group(*given).roc_auc.tobytes())
    assert len(results) == 1


@pytest.mark.parametrize("size", [1024, 61_681, 493_448])
def test_a_sample_without_repeats_stands_for_very_many_values(size):
    assert estimate_distinct(np.arange(size)) > 1000 * size


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("repeats", [12, 13, 40, 300])
def test_weighted_ties_with_a_neighbour_hidden_among_them(rng, dtype, repeats):
    values = rng.random(30).astype(dtype)
    s = values.repeat(repeats)
    s[1 :: 2 * repeats] = np.nextafter(values[::2], 2)  # Between equal first and last keys.
    y = np.arange(3 * len(s)) < len(s)
    check_everything(y, np.append(s, rng.choice(s, 2 * len(s))), rng.random(len(y)) + 0.1)


@pytest.mark.parametrize("rows", [3000, 200_000])
@pytest.mark.parametrize("close", [1, 5, 500])
def test_scores_that_differ_only_in_their_last_bits(rng, rows, close):
    y, s = rng.random(rows) < 0.3, 1 + rng.random(rows)
    negatives, positives = (rng.choice(np.flatnonzero(own), close) for own in (~y, y))
    s[negatives] = s[positives] + rng.integers(-2, 3, close) * 2.0**-52
    assert binary.roc_auc(Samples(y, s)) == searched_auc(y, s)


@pytest.mark.parametrize("dtype", ["f4", "f8", "i4", "i8"])
@pytest.mark.parametrize("lowest", [1, -1])
@pytest.mark.parametrize("rows", [700, 20_000, 150_000])
def test_weighted_neighbours_of_a_rare_class_at_every_distance(rng, rows, lowest, dtype):
    bits, y = np.dtype(dtype).itemsize * 8, np.arange(rows) % 10 == 0
    s = (rng.uniform(lowest, 2, rows) * 2.0 ** (bits - 4)).astype(dtype)
    words = s.view(f"i{bits // 8}")
    words[10:60:10] = words[0] + np.arange(1, 6)  # More keys than a bin's word holds.
    steps = rng.integers(-2, 3, rows) << rng.integers(0, bits - 12, rows)
    words[~y] = (rng.choice(words[y], rows) + steps)[~y]
    for positive in (y, ~y):
        check_everything(positive, s, rng.random(rows) + 0.1)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i8"])
@pytest.mark.parametrize("tie", [-9, 0, 2, 9])
def test_a_huge_tie_anywhere_among_the_scores(rng, dtype, tie):
    n = 2 * CHUNK_ROWS + 77
    s = rng.uniform(-8000, 8000, n)
    s[rng.random(n) < 0.1] = 1000  # A second tie, of its own bucket too.
    s[rng.random(n) < 0.7] = 1000 * tie
    s[: CHUNK_ROWS + 5] = 1000 * tie  # A chunk of nothing else.
    for share in (0.3, 0.0001):
        check_everything(rng.random(n) < share, s.astype(dtype))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_buckets_that_start_on_a_huge_page(rng, monkeypatch, dtype):
    monkeypatch.setattr(buckets, "_FRESH_BYTES", 0)
    n = CHUNK_ROWS + 3
    y, s, w = rng.random(n) < 0.3, rng.random(n).astype(dtype), rng.random(n) + 0.1
    check_everything(y, s, w)
    made = buckets.by_score(Samples(y, s), w, buckets.sample_keys(s))
    assert made.keys.ctypes.data % 2**21 == made.payload.ctypes.data % 2**21 == 0
