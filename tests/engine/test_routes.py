"""The public calls on both sides of each switch between the engine's routes."""

import functools

import numpy as np
import pytest
from sklearn import metrics

import fastroc
from fastroc._engine.buckets import CHUNK_ROWS, SINGLE_BUCKET_ROWS
from fastroc._kernels.shortcuts import ALL_PAIRS_ROWS
from fastroc._threads import ROWS_PER_THREAD, row_slices
from tests.references import searched_auc

THREADED = 3 * ROWS_PER_THREAD + 1
ROUTES = [
    5,
    ALL_PAIRS_ROWS,
    ALL_PAIRS_ROWS + 1,
    SINGLE_BUCKET_ROWS,
    SINGLE_BUCKET_ROWS + 1,
    THREADED,
]
CURVES = ["roc_curve", "precision_recall_curve", "det_curve"]
SORTING_CALLS = [
    *(getattr(fastroc, name) for name in CURVES),
    fastroc.roc_auc_score,
    functools.partial(fastroc.roc_auc_score, max_fpr=0.5),
    fastroc.average_precision_score,
    fastroc.confusion_matrix_at_thresholds,
    fastroc.evaluate,
]
NOT_FINITE = [(np.nan, "NaN"), (-np.nan, "NaN"), (np.inf, "an inf"), (-np.inf, "an inf")]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("n", ROUTES)
def test_every_route_names_the_first_score_that_is_not_finite(rng, n, dtype):
    y, clean = np.arange(n) % 2, rng.normal(size=n).astype(dtype)
    for rows in ([0], [n // 2], [n - 1], [1, n - 2]):
        for value, problem in NOT_FINITE:
            s = clean.copy()
            s[rows] = value
            for call in SORTING_CALLS:
                for w in (None, np.ones(n)):
                    message = f"^y_score has {problem}.* at position {rows[0]}\\."
                    with fastroc.threads(3), pytest.raises(ValueError, match=message):
                        call(y, s, sample_weight=w)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("n", [ALL_PAIRS_ROWS + 1, THREADED])
def test_sorted_scores_hide_no_score_that_is_not_finite(n, step):
    y = np.arange(n) % 2
    for clean in (np.linspace(-1, 1, n)[::step], np.zeros(n)):
        for row in (0, 1, n // 3 - 1, n // 3, n - 2, n - 1):
            for value, problem in NOT_FINITE:
                s = clean.copy()
                s[row] = value
                message = f"{problem}.* at position {row}\\."
                with fastroc.threads(3), pytest.raises(ValueError, match=message):
                    fastroc.roc_auc_score(y, s)


@pytest.mark.parametrize("call", SORTING_CALLS)
def test_rows_of_zero_weight_do_not_shift_the_position(call):
    y, s, w = np.arange(9) % 2, np.arange(9.0), np.ones(9)
    w[:3], s[7] = 0, np.nan
    with pytest.raises(ValueError, match=r"NaN.* at position 7\."):
        call(y, s, sample_weight=w)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("count", [1, 2, 7])
def test_sorted_ties_may_begin_and_end_anywhere_among_the_threads(rng, count, step):
    n = 4 * ROWS_PER_THREAD
    y = rng.random(n) < 0.4
    with fastroc.threads(4):
        a, b, c = (part.start for part in row_slices(n)[1:])
    steps = [[], [1], [n - 1], [a], [a - 1], [a + 1], [a, b, c], [a - 1, c + 1], [b - 1, b, b + 1]]
    with fastroc.threads(count):
        for rises in steps:
            s = (step * np.searchsorted(rises, np.arange(n), "right")).astype(float)
            assert fastroc.roc_auc_score(y, s) == searched_auc(y, s)
        for row in (a - 1, a, a + 1):  # Each thread's own rows may be in order, but not all.
            s = step * (np.arange(n) // 3.0)
            s[row:] -= 5 * step
            assert fastroc.roc_auc_score(y, s) == searched_auc(y, s)


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.parametrize("n", [ALL_PAIRS_ROWS, ALL_PAIRS_ROWS + 1, 2 * CHUNK_ROWS, THREADED])
def test_curves_are_whole_across_stretches(rng, n, name):
    s = rng.normal(size=n)
    y = s + rng.normal(size=n) > 1
    for scores, w in ((s, None), (s.round(1), rng.integers(1, 4, n).astype(float))):
        for drop in (False, True):
            options = {"sample_weight": w, "drop_intermediate": drop}
            expected = getattr(metrics, name)(y, scores, **options)
            for count in (1, 7):
                with fastroc.threads(count):
                    curve = getattr(fastroc, name)(y, scores, **options)
                    stored = getattr(fastroc.evaluate(y, scores, w), name)(drop_intermediate=drop)
                np.testing.assert_equal([*curve, *stored], [*expected, *expected])


@pytest.mark.parametrize("n", ROUTES)
def test_any_byte_but_zero_is_a_true_label(rng, n):
    y = np.arange(n) % 3 == 0
    odd = (y * rng.integers(2, 256, n)).astype(np.uint8).view(bool)
    for s in (rng.random(n), np.arange(n) // 2.0):
        for w in (None, rng.random(n) + 0.1):
            for call in (fastroc.roc_auc_score, fastroc.average_precision_score, fastroc.roc_curve):
                np.testing.assert_equal(call(odd, s, sample_weight=w), call(y, s, sample_weight=w))


@pytest.mark.parametrize("count", [1, 3, 2000])
def test_groups_that_span_chunks(rng, count):
    y, s = rng.random(THREADED) < 0.5, rng.normal(size=THREADED).round(2)
    groups = rng.integers(count, size=THREADED)
    members = np.split(groups.argsort(), np.bincount(groups).cumsum()[:-1])
    expected = [searched_auc(y[rows], s[rows]) for rows in members]
    for threads in (1, 7):
        with fastroc.threads(threads):
            assert fastroc.roc_auc_by_group(y, s, groups).roc_auc.tolist() == expected


@pytest.mark.parametrize("rows", [10, ALL_PAIRS_ROWS, ALL_PAIRS_ROWS + 1])
def test_tied_weights_round_as_in_sklearn_on_every_route(rng, rows):
    for _ in range(20):
        y, s, w = rng.permutation(rows) % 2, rng.integers(0, rows // 2, rows), np.full(rows, 0.1)
        np.testing.assert_equal(
            fastroc.roc_curve(y, s, sample_weight=w), metrics.roc_curve(y, s, sample_weight=w)
        )


@pytest.mark.parametrize("bad", [np.nan, -np.inf])
def test_a_bad_score_among_few_distinct_ones_is_placed(rng, bad):
    s = rng.random(2 * ROWS_PER_THREAD).round(1)
    s[70_001] = bad
    for function in (fastroc.roc_auc_score, fastroc.average_precision_score, fastroc.roc_curve):
        with pytest.raises(ValueError, match="position 70001"):
            function(s > 0.5, s)
