"""Dask columns of a shuffled frame are paired row by row, or refused."""

import numpy as np
import pandas as pd
import pytest

import fastroc

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
on_dask = pytest.importorskip("fastroc.integrations.dask")

ROWS = 400
_rng = np.random.default_rng(0)
Y = _rng.integers(0, 2, ROWS)
LEFT = pd.DataFrame({"id": np.arange(ROWS), "y": Y, "user": np.arange(ROWS) % 5})
RIGHT = pd.DataFrame({"id": np.arange(ROWS), "s": Y + _rng.random(ROWS) / 2, "other": 1 - Y})
APART = "shuffle or a join that the others do not share"


def accumulated(y, s):
    accumulator = fastroc.Accumulator()
    accumulator.update(y, s, ignore_index=-100)
    return accumulator.compute().roc_auc


# The classes are separable, so each is 1 only if the rows are paired.
CALLS = {
    "roc_auc_score": fastroc.roc_auc_score,
    "average_precision_score": fastroc.average_precision_score,
    "evaluate": lambda y, s: fastroc.evaluate(y, s, s + 1).roc_auc,
    "roc_curve": lambda y, s: fastroc.auc(*fastroc.roc_curve(y, s)[:2]),
    "brier_score_loss": lambda y, s: 1 - fastroc.brier_score_loss(y, s >= 1, sample_weight=s + 1),
    "confusion_matrix": lambda y, s: fastroc.confusion_matrix(
        y, s >= 1, sample_weight=y, normalize="all"
    )[1, 1],
    "f1_score": lambda y, s: fastroc.f1_score(y, s >= 1),
    "by group": lambda y, s: fastroc.roc_auc_by_group(y, s, y * 0).mean(),
    "bootstrap": lambda y, s: fastroc.bootstrap(y, s, resamples=2, clusters=s).estimate,
    "difference": lambda y, s: fastroc.bootstrap_difference(y, s, -s, resamples=2).estimate,
    "slices": lambda y, s: fastroc.evaluate_by_group(y, s, {"a": y * 0, "b": s < 0})[0, 0].roc_auc,
    "by column": lambda y, s: fastroc.roc_auc_by_column(y, {"s": s}).item(),
    "delong_interval": lambda y, s: fastroc.delong_interval(y, s, clusters={"s": s}).estimate,
    "delong_test": lambda y, s: fastroc.delong_test(y, s, -s).difference.estimate,
    "compare": lambda y, s: fastroc.compare(y, {"a": s, "b": s}).evaluations["b"].roc_auc,
    "accumulator": accumulated,
    "dask roc_auc_score": on_dask.roc_auc_score,
    "dask evaluate": lambda y, s: on_dask.evaluate(y, s).roc_auc,
}
both_routes = pytest.mark.parametrize("auc", [fastroc.roc_auc_score, on_dask.roc_auc_score])
pytestmark = pytest.mark.filterwarnings("ignore::fastroc.UndefinedMetricWarning")


def join(**options):
    right = dd.from_pandas(RIGHT.sample(frac=1, random_state=0), 4, sort=False)
    return dd.from_pandas(LEFT, 4).merge(right, on="id", **options)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_series_of_a_join_are_paired_and_its_arrays_refused(call):
    frame = join()
    assert call(frame.y, frame.s) == pytest.approx(1)
    with pytest.raises(ValueError, match=APART):
        call(frame.y.values, frame.s.values)


def test_other_arguments_are_paired_too():
    frame = join()
    scores = frame[["other"]].assign(s=frame.s)
    for area in (fastroc.roc_auc_score, fastroc.average_precision_score):
        assert area(frame[["other", "y"]], scores, sample_weight=frame.id) == 1
    by_label = fastroc.roc_auc_by_group(frame.y, frame.s, frame.other)
    assert by_label.undefined == 2


@both_routes
@pytest.mark.parametrize(
    "reorder",
    [
        lambda frame: frame.shuffle("user"),
        lambda frame: frame.set_index("user"),
        lambda frame: frame.sort_values("user"),
        lambda frame: frame[frame.user > 0],
        lambda frame: frame.map_partitions(lambda part: part.sample(frac=1)),
    ],
)
def test_series_stay_paired_through_further_steps(auc, reorder):
    frame = reorder(join())
    assert auc(frame.y, frame.s) == 1


@both_routes
def test_arguments_from_separate_runs_are_refused(auc):
    frame, broadcast, by_tasks = join(), join(broadcast=True), join(shuffle_method="tasks")
    for y, s in [
        (frame.y, frame.s.values),
        (frame.y.compute(), frame.s),
        (frame.y, frame.shuffle("user").s),
        (frame.y, frame.s.repartition(npartitions=2)),
        (dd.from_dask_array(frame.y.values), dd.from_delayed(frame.s.to_delayed())),
        (broadcast.y.values, broadcast.s.values),
        (by_tasks.y.values, by_tasks.s.values),
    ]:
        with pytest.raises(ValueError, match=APART):
            auc(y, s)


@both_routes
def test_arrays_of_one_run_are_accepted(auc):
    kept, matrix = join().persist(), join()[["y", "s"]].values
    assert auc(kept.y.values, kept.s.values) == auc(kept.y.compute(), kept.s) == 1
    assert auc(matrix[:, 0], matrix[:, 1]) == 1


@both_routes
def test_a_shuffle_that_gives_a_scalar_reorders_nothing(auc):
    frame = dd.from_pandas(LEFT.merge(RIGHT), 4)
    assert auc(frame.y, frame.s / frame.user.nunique()) == 1


def test_on_a_cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.Client(n_workers=1, threads_per_worker=2, **options):
        for frame in (join(), dd.from_pandas(LEFT.merge(RIGHT), 4).shuffle("user")):
            assert fastroc.roc_auc_score(frame.y, frame.s) == 1
            with pytest.raises(ValueError, match=APART):
                fastroc.roc_auc_score(frame.y.values, frame.s.values)
