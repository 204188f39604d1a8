"""The Dask functions beside the in-memory ones: locally, and on two worker processes."""

import os
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import fastroc
from fastroc._engine.counts import Counts

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
ours = pytest.importorskip("fastroc.integrations.dask")
_dask = pytest.importorskip("fastroc.integrations._dask")

ROWS = 3000
CHUNKS = (700, 0, 1, 299, 800, 500, 700)
AREAS = ["roc_auc_score", "average_precision_score"]
FUNCTIONS = [ours.roc_auc_score, ours.average_precision_score, ours.evaluate]


@pytest.fixture(autouse=True)
def small_ranges_on_the_local_scheduler(monkeypatch):
    monkeypatch.setattr(_dask, "_FEWEST_RANGE_ROWS", 1)
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with dask.config.set(scheduler=None), distributed.Client(cluster) as client:
        yield client


def data(shape="logits"):
    rng = np.random.default_rng(0)
    y = rng.random(ROWS) < 0.3
    s = rng.normal(y, 1).astype(np.float32)
    if shape == "sorted":
        order = np.argsort(s)
        y, s = y[order], s[order]
    elif shape == "one class a partition":
        order = np.argsort(y)
        y, s = y[order], s[order]
    elif shape == "giant tie":
        s[rng.random(ROWS) < 0.9] = 0.5
    elif shape == "all tied":
        s = rng.choice(np.float32([0.0, -0.0]), ROWS)
    elif shape == "float16":
        s = s.astype(np.float16)
    elif shape == "integers past 2**53":
        s = (s * 1000).astype(np.int64) + 2**60
    return y, s, rng.integers(0, 4, ROWS) / 3


def lazy(*arrays, chunks=(CHUNKS,)):
    return [None if array is None else da.from_array(array, chunks) for array in arrays]


def series(*parts):
    frames = [dask.delayed(pd.Series(part, name="x")) for part in parts]
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(frames, meta=("x", object), verify_meta=False)


def assert_areas(given, y, s, w=None, **options):
    """Unweighted areas are those of the in-memory call bit for bit."""
    for name in AREAS:
        area = getattr(ours, name)(*given[:2], sample_weight=given[2], **options)
        expected = getattr(fastroc, name)(y, s, sample_weight=w, **options)
        assert type(area) is float
        assert area == pytest.approx(expected, rel=0, abs=0 if w is None else 1e-12)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "shape", ["logits", "sorted", "one class a partition", "giant tie", "all tied"]
)
def test_awkward_data(shape, weighted):
    y, s, w = data(shape)
    w = w if weighted else None
    assert_areas(lazy(y, s, w), y, s, w)


@pytest.mark.parametrize(("shape", "weighted"), [("sorted", False), ("giant tie", True)])
def test_areas_on_a_cluster(client, shape, weighted):
    y, s, w = data(shape)
    w = w if weighted else None
    assert_areas(lazy(y, s, w), y, s, w)


def test_series_on_a_cluster_match_scikit_learn(client):
    y, s, w = data()
    frame = dd.from_pandas(pd.DataFrame({"y": y, "s": s, "w": w}), npartitions=5)
    frame, kept = frame[frame.s > -1], s > -1
    for name in AREAS:
        expected = getattr(metrics, name)(y[kept], s[kept], sample_weight=w[kept])
        area = getattr(ours, name)(frame.y, frame.s, sample_weight=frame.w)
        assert area == pytest.approx(expected, rel=0, abs=1e-12)


def test_evaluate_on_a_cluster(client):
    y, s, _ = data()
    exact, expected = ours.evaluate(*lazy(y, s, chunks=150)), fastroc.evaluate(y, s)
    assert exact.exact
    np.testing.assert_array_equal(exact.roc_curve(), expected.roc_curve())
    binned = ours.evaluate(*lazy(y, s), max_bins=64)
    assert not binned.exact
    assert len(binned.thresholds) <= 64
    assert binned.roc_auc_bounds[0] <= expected.roc_auc <= binned.roc_auc_bounds[1]


def test_an_error_crosses_the_cluster(client):
    y, s, _ = data()
    s[2345] = np.nan
    with pytest.raises(ValueError, match=r"y_score has NaN.* at position 2345\."):
        ours.roc_auc_score(*lazy(y, s))


def test_a_worker_lost_during_the_shuffle(client, tmp_path):
    y, s, _ = data()

    def exit_on_second_read(block, block_id=None):
        if block_id == (5,):
            reads = len(list(tmp_path.iterdir()))
            (tmp_path / f"{reads} {os.getpid()}").touch()
            if reads == 1:
                os._exit(1)
        return block

    labels, scores = lazy(y, s)
    scores = scores.map_blocks(exit_on_second_read, meta=s[:0])
    assert ours.roc_auc_score(labels, scores) == fastroc.roc_auc_score(y, s)
    pids = [path.name.split()[1] for path in sorted(tmp_path.iterdir())]
    assert pids[1] != pids[2]


@pytest.mark.parametrize("shape", ["float16", "integers past 2**53"])
def test_score_types(shape):
    y, s, _ = data(shape)
    assert_areas(lazy(y, s, None), y, s)


@pytest.mark.parametrize("method", ["tasks", "disk"])
def test_other_shuffle_methods(method):
    y, s, w = data()
    with dask.config.set({"dataframe.shuffle.method": method}):
        assert_areas(lazy(y, s, w), y, s, w)


def test_the_mean_of_partitions_is_not_the_answer():
    y, s = series([0, 1], [0, 1]), series([1, 2], [3, 4])
    assert ours.roc_auc_score(y, s) == ours.evaluate(y, s).roc_auc == 0.75


def test_partitions_of_different_score_types():
    s = series(np.float32([0.1, 2]), np.float64([0.1, 2]), np.int64([0, 2]))
    y = series([1, 0], [0, 1], [0, 1])
    expected = [1, 0, 0, 1, 0, 1], [float(np.float32(0.1)), 2, 0.1, 2, 0, 2]
    assert_areas([y, s, None], *expected)


def test_rows_are_paired_by_position_however_they_are_cut():
    y, s, w = data()
    backwards = pd.Series(s, index=np.arange(ROWS)[::-1])
    scores = dd.from_pandas(backwards, npartitions=3, sort=False)
    assert_areas([da.from_array(y, 1100), scores, w], y, s, w)
    assert_areas([dd.from_pandas(pd.Series(y), 2), scores, None], y, s)
    assert_areas([y.tolist(), da.from_array(s[:, None], 1100), None], y, s)
    labels, scores = lazy(y, s)
    assert_areas([labels[scores > 0], scores[scores > 0], None], y[s > 0], s[s > 0])


def test_columns_of_one_frame_come_from_one_run_of_it():
    y, s, _ = data()
    frame = dd.from_pandas(pd.DataFrame({"y": y, "s": s}), npartitions=3)
    frame = frame.map_partitions(lambda part: part.sample(frac=1))
    assert_areas([frame.y, frame.s * 2, None], y, s)
    frame = frame.shuffle("s")
    assert_areas([frame.y, frame.s * 2, None], y, s)


@pytest.mark.parametrize("dtype", ["str", "category"])
def test_named_labels_in_one_class_partitions(dtype):
    y, s, _ = data("one class a partition")
    words = pd.Series(np.where(y, "spam", "ham"), dtype=dtype)
    frame = dd.from_pandas(pd.DataFrame({"y": words, "s": pd.array(s, "Float32")}), npartitions=4)
    assert ours.roc_auc_score(frame.y, frame.s) == fastroc.roc_auc_score(y, s)
    assert_areas([frame.y, frame.s, None], words, s, pos_label="ham")
    assert ours.evaluate(frame.y, frame.s, pos_label="spam").positives == y.sum()


def test_the_greater_label_is_that_of_all_partitions():
    assert ours.roc_auc_score(series([1, 1], [2]), series([1, 3], [4])) == 1
    assert ours.average_precision_score(series([1], [2]), series([1], [2])) == 0.5


def test_a_partition_of_zero_weights():
    y, s, w = data()
    w[:1000] = 0
    assert_areas(lazy(y, s, w), y, s, w)


def test_evaluate_flattens_masks():
    y, s, w = (array.reshape(30, 10, 10) for array in data())
    result = ours.evaluate(da.from_array(y, (7, 5, 10)), *lazy(s, w, chunks=(11, 10, 3)))
    assert result.roc_auc == pytest.approx(fastroc.evaluate(y, s, w).roc_auc, rel=0, abs=1e-12)
    s[25, 7, 3] = np.inf
    with pytest.raises(ValueError, match=r"at position \(25, 7, 3\)"):
        ours.evaluate(*lazy(y, s, chunks=(2, 5, 5)))


def test_one_class():
    y, s = lazy(np.zeros(4), np.arange(4), chunks=2)
    with pytest.warns(fastroc.UndefinedMetricWarning, match="one class"):
        assert np.isnan(ours.roc_auc_score(y, s))
    with pytest.warns(UserWarning, match="positive"):
        assert ours.average_precision_score(y, s) == 0


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(
    ("column", "value", "message"),
    [(0, 0.5, "y_true has a continuous"), (1, np.nan, "y_score has NaN"), (2, -1, "negative")],
)
def test_errors_name_the_first_bad_position_among_all_rows(function, column, value, message):
    columns = [array.astype(float) for array in data()]
    columns[2] += 1
    columns[column][[2345, 2900]] = value
    y, s, w = lazy(*columns, chunks=250)
    with pytest.raises(ValueError, match=rf"{message}.* at position 2345\."):
        function(y, s, sample_weight=w)


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(
    ("y", "s", "options", "message"),
    [
        (series([0, 1], [-1, 1]), series([1, 2], [3, 4]), {}, r"third class \(-1\)"),
        (series([0], ["a"]), series([1], [2]), {"pos_label": 1}, "mixes kinds|third class"),
        (series(["a"], ["b"]), series([1], [2]), {"pos_label": "c"}, "not a label|third class"),
        (series([0], [0, 1]), series([1], [3]), {}, "In partition 1: .* 1 and 2 rows"),
        (da.zeros(4, chunks=2), da.zeros(5, chunks=2), {}, "y_score has 5 rows but y_true has 4"),
        (da.zeros(4), da.zeros((4, 2), chunks=1), {}, r"y_score\[:, 1\]"),
        (da.zeros(4), da.zeros(4).sum(), {}, "y_score must be an array"),
        (series([0], [None, 1]), series([1], [2, 3]), {}, "missing value.* at position 1"),
        (da.zeros(0), da.zeros(0), {}, "y_true is empty"),
        (da.zeros(4, chunks=2), da.zeros(4), {"sample_weight": da.zeros(4)}, "all zero"),
    ],
)
def test_refusals(function, y, s, options, message):
    with pytest.raises(ValueError, match=message):
        function(y, s, **options)


def test_a_third_class_in_a_later_partition_is_placed():
    y, s = series([0, 0], [1], [1, -1]), series([1, 2], [3], [4, 5])
    with pytest.raises(ValueError, match=r"third class \(-1\) at position 4\."):
        ours.roc_auc_score(y, s)
    with pytest.raises(ValueError, match=r"From partition 2 on: .*third class \(-1\)"):
        ours.evaluate(y, s)


@pytest.mark.parametrize("shape", ["logits", "sorted", "giant tie"])
def test_no_range_is_much_larger_than_a_partition(shape):
    y, s, _ = data(shape)
    parts = np.split(np.arange(ROWS), [30, 60, 90, 500, 1000, 1500, 2000, 2500])
    splitters = _dask.find_splitters([_dask.sketch_of(s[part]) for part in parts])
    entries = np.zeros(len(splitters) + 1)
    for part in parts:
        counts = Counts(
            *np.array(fastroc.confusion_matrix_at_thresholds(y[part], s[part]))[[4, 3, 1]]
        )
        entries += [len(c.thresholds) if c else 0 for c, _, _ in _dask.cut(counts, splitters)]
    assert entries.max() < 1.3 * 500


def test_sums_of_more_rows_than_64_bits_can_pair():
    n = 3 * 10**12
    counts = Counts(np.array([3.0, 2, 1]), np.array([n, n + 1, 2 * n]), np.array([0, n, 3 * n]))

    def area(kind):
        area, pieces = kind(10 * n, weighted=False), _dask.cut(counts, np.array([2.5]))
        return area.of_all([_dask.sweep(area, [piece, piece]) for piece in pieces])

    won = 3 * n * n + Fraction(5, 2) * n + (n - 1) * n
    assert area(_dask.RocAuc) == float(won / (6 * n * n))
    assert area(_dask.AveragePrecision) == pytest.approx(0.5 + 0.5 * 0.4)


def test_labels_and_scores_from_two_parquet_datasets(tmp_path):
    y, s = data()[:2]
    # Dask would join the partitions of each by a factor that depends on its unread columns.
    wide, narrow = pd.DataFrame({"y": y, "a": s, "b": s, "c": s}), pd.DataFrame({"s": s})
    for name, frame in [("wide", wide), ("narrow", narrow)]:
        dd.from_pandas(frame, npartitions=8).to_parquet(tmp_path / name)
    labels, scores = dd.read_parquet(tmp_path / "wide").y, dd.read_parquet(tmp_path / "narrow").s
    assert ours.roc_auc_score(labels, scores) == fastroc.roc_auc_score(y, s)
    assert ours.evaluate(labels, scores.values).roc_auc == fastroc.roc_auc_score(y, s)
