"""Input whose shape, names or declared order mean something other than its bare values."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastroc
from fastroc import average_precision_score, roc_auc_score
from fastroc._inputs import tensors
from tests.references import naive_auc


def accumulate(*batch, **options):
    accumulator = fastroc.Accumulator()
    accumulator.update(*batch, **options)
    return accumulator.compute()


def ovr_auc(y_true, y_score, **options):
    return roc_auc_score(y_true, y_score, multi_class="ovr", **options)


def micro(area):
    return lambda y_true, y_score: area(y_true, y_score, average="micro")


any_shape = pytest.mark.parametrize("evaluate", [fastroc.evaluate, accumulate])
areas = pytest.mark.parametrize("area", [ovr_auc, average_precision_score])
frames = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
pooled = pytest.mark.parametrize(
    "call", [fastroc.evaluate, accumulate, micro(roc_auc_score), micro(average_precision_score)]
)


@pooled
def test_too_many_cells_are_refused_before_any_copy(call):
    y, s = (np.broadcast_to(row, (2**30, 4)) for row in ([0, 1, 1, 0], [0.1, 0.2, 0.3, 0.4]))
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="4,294,967,296 scores"):
            call(y, s)
        assert tracemalloc.get_traced_memory()[1] < 1e6
    finally:
        tracemalloc.stop()


def test_too_many_cells_are_refused_before_any_is_ignored():
    cells = np.broadcast_to([0, 1, 1, 0], (2**40, 4))
    with pytest.raises(ValueError, match="one call takes at most"):
        accumulate(cells, cells, ignore_index=-100)


@pooled
def test_too_many_cells_are_refused_before_a_tensor_is_widened(call):
    torch = pytest.importorskip("torch")
    cells = torch.ones(4, dtype=torch.bfloat16).expand(2**40, 4)
    with pytest.raises(ValueError, match="one call takes at most"):
        call(cells, cells)


@areas
@pytest.mark.parametrize("average", ["macro", "weighted", "micro", "samples", None])
@pytest.mark.parametrize("y", [np.zeros((3, 0)), [0, 1, 2], [[], [], []]])
def test_a_matrix_without_columns_is_refused(area, average, y):
    with pytest.raises(ValueError, match=r"got \(3, 0\)"):
        area(y, np.zeros((3, 0)), average=average)


@any_shape
@pytest.mark.parametrize("row", [[0.8, 0.2], [3.0, -1.0]])
def test_two_one_hot_columns_are_refused(evaluate, row):
    y, s = np.eye(2)[[0] * 8 + [1] * 2], np.tile(row, (10, 1))
    weights = np.ones((10, 2)) * (np.arange(10) > 0)[:, None]
    images = y.reshape(1, 5, 2, 2), s.reshape(1, 5, 2, 2)
    channels_first = [np.moveaxis(x.reshape(2, 5, 2), -1, 1) for x in (y, s)]
    for batch in ((y, s), (2 * y - 1, s), (y, s, weights), images, channels_first):
        with pytest.raises(ValueError, match="is one-hot"):
            evaluate(*batch)
    assert evaluate(y[:, 1], s[:, 1]).roc_auc == 0.5
    assert evaluate(y.reshape(-1), s.reshape(-1)).roc_auc == 0.8


def test_one_hot_labels_on_a_device_are_refused(monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(tensors, "is_on_device", lambda _: True)
    monkeypatch.setattr(tensors, "MIN_DEVICE_ROWS", 1)
    with pytest.raises(ValueError, match="is one-hot"):
        fastroc.evaluate(torch.eye(2), torch.eye(2))


def test_a_group_may_be_one_positive_and_one_negative():
    torch, _ = pytest.importorskip("torch"), pytest.importorskip("torchmetrics")
    ours = pytest.importorskip("fastroc.integrations.torchmetrics")
    assert ours.GroupedAUROC()(torch.eye(2), torch.eye(2), torch.arange(2)) == 1


def test_an_ignored_row_does_not_hide_one_hot_labels():
    with pytest.raises(ValueError, match="is one-hot"):
        accumulate([[0, 1], [9, 9], [1, 0]], np.ones((3, 2)), ignore_index=9)


@any_shape
def test_two_separate_labels_a_row_are_pooled(evaluate):
    y, s = np.array([[0, 1], [1, 0], [0, 0]]), np.array([[1, 5], [2, 3], [4, 0]])
    assert evaluate(y, s).roc_auc == naive_auc(y.ravel(), s.ravel())


@any_shape
def test_masks_go_with_maps_of_one_channel(evaluate, rng):
    y, s, w = rng.random((3, 4, 5)) < 0.5, rng.random((3, 4, 5)), rng.random((3, 4, 5))
    expected = evaluate(y, s, w).roc_auc
    for batch in ((y, s[:, None], w), (y[:, None], s, w), (y, s[..., None], w[:, None])):
        assert evaluate(*batch).roc_auc == expected
    with pytest.raises(ValueError, match="shapes must be equal"):
        evaluate(y, s.transpose(0, 2, 1)[:, None])
    s[2, 1, 3] = np.nan
    with pytest.raises(ValueError, match=r"position \(2, 0, 1, 3\)"):
        evaluate(y, s[:, None])


@areas
@frames
@pytest.mark.parametrize("classes", [["low", "mid", "high"], [10, 2, 1]])
def test_columns_named_after_the_classes_must_be_in_their_order(area, frame, classes):
    y = np.tile(classes, 2)
    with pytest.raises(ValueError, match=f"in that order: ..{min(classes)}"):
        area(y, frame({str(label): (y == label) / 1 for label in classes}))
    assert area(y, frame({str(label): (y == label) / 1 for label in sorted(classes)})) == 1


@areas
def test_default_column_numbers_name_no_text_class(area):
    y = sorted(map(str, range(12)))
    assert area(y, pd.DataFrame(np.eye(12))) == 1
    with pytest.raises(ValueError, match="in that order"):
        area([0, 1, 2], pd.DataFrame(np.eye(3), columns=[2, 0, 1]))


@frames
@pytest.mark.parametrize(
    "call",
    [roc_auc_score, average_precision_score, fastroc.accuracy_score, fastroc.evaluate, accumulate],
)
def test_two_frames_must_have_their_columns_in_one_order(frame, call):
    columns = {"cat": [0, 1, 1], "dog": [1, 0, 1], "eel": [1, 0, 0]}
    with pytest.raises(ValueError, match="in the order of y_true"):
        call(frame(columns), frame(dict(reversed(columns.items()))))
    result = call(frame(columns), frame(columns))
    assert getattr(result, "roc_auc", result) == 1


@pytest.mark.parametrize(
    "wrap",
    [
        lambda x: x,
        pd.Series,
        pd.Index,
        pd.DataFrame,
        pa.array,
        lambda x: pa.table({"x": x}),
        lambda x: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(x))),
    ],
)
def test_ordered_scores_must_be_declared_in_the_order_of_their_values(wrap):
    y, s = [0, 0, 1, 1], [3, 3, 2, 1]
    falling = wrap(pd.Categorical(s, [3, 2, 1], ordered=True))
    for call in (roc_auc_score, fastroc.roc_curve, fastroc.evaluate, accumulate, fastroc.bootstrap):
        with pytest.raises(ValueError, match=r"ordered categories, \[3, 2, 1\]"):
            call(y, falling)
    assert roc_auc_score(y, wrap(pd.Categorical(s, [1, 2, 3], ordered=True))) == 0
    assert roc_auc_score(y, wrap(pd.Categorical(s, [3, 2, 1]))) == 0


def test_ordered_scores_in_a_matrix():
    s = pd.DataFrame({"a": [1, 2], "b": pd.Categorical([1, 2], [2, 1], ordered=True)})
    with pytest.raises(ValueError, match="ordered categories"):
        roc_auc_score(np.eye(2), s)


@pytest.mark.parametrize(
    ("y", "s", "message"),
    [
        ([0, 1], pd.DataFrame(np.eye(2), columns=[1, 0]), "in that order"),
        (pl.DataFrame({"a": [0], "b": [1]}), pl.DataFrame({"b": [1], "a": [0]}), "order of y_true"),
        ([0], pd.DataFrame({0: [1], 1: pd.Categorical([1], [2, 1], ordered=True)}), "categories"),
    ],
)
def test_the_one_vs_rest_accumulator_reads_names_and_orders_too(y, s, message):
    with pytest.raises(ValueError, match=message):
        fastroc.OneVsRestAccumulator().update(y, s)


def test_bfloat16_of_tensorflow():
    class DType:
        def __repr__(self):
            return "<dtype: 'bfloat16'>"

    class Tensor:
        dtype, shape = DType(), (2,)

        def __array__(self, dtype=None, copy=None):
            return np.float32([0.25, 0.69921875])  # The nearest to 0.7.

    for evaluate in (fastroc.evaluate, accumulate):
        assert evaluate([0, 1], Tensor()).at(0.7).tp == 1


def fixed_lists(matrix):
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


@areas
@pytest.mark.parametrize(
    "wrap",
    [
        pl.Series,
        lambda x: pl.Series(x).to_frame(),
        lambda x: fixed_lists(np.vstack([x[-1:], x]))[1:],
        lambda x: pa.table({"x": pa.chunked_array([fixed_lists(x[:7]), fixed_lists(x[7:])])}),
        lambda x: pd.Series(pd.arrays.ArrowExtensionArray(fixed_lists(x))),
    ],
)
def test_a_column_of_fixed_size_lists_is_a_matrix(area, wrap, rng):
    y, s = np.arange(30) % 3, rng.dirichlet(np.ones(3), 30)
    assert area(y, wrap(s)) == area(wrap(np.eye(3)[y]), wrap(s)) == area(y, s)


@pytest.mark.parametrize(
    "s",
    [
        pl.Series([[1.0, 0, 0], None, [0.0, 0, 1]], dtype=pl.Array(pl.Float64, 3)),
        pa.array([[1.0, 0, 0], None, [0, 0, 1]], pa.list_(pa.float64(), 3)),
    ],
)
def test_a_missing_list_is_refused(s):
    with pytest.raises(ValueError, match=r"missing value.*position \(1, 0\)"):
        ovr_auc([0, 1, 2], s)


def test_dictionary_chunks_may_together_outgrow_their_indices(rng):
    indices = pa.array(np.arange(100, dtype=np.int8))
    y, s = rng.integers(0, 2, 300), rng.permutation(300)
    chunks = pa.chunked_array(pa.DictionaryArray.from_arrays(indices, x) for x in np.split(s, 3))
    assert roc_auc_score(y, chunks) == naive_auc(y, s)
    assert fastroc.accuracy_score(chunks, s) == 1


@pytest.mark.parametrize(
    "call", [roc_auc_score, ovr_auc, average_precision_score, fastroc.roc_curve, fastroc.evaluate]
)
@pytest.mark.parametrize(
    ("row", "advice"),
    [
        ([0.2] * 5, "roc_auc_by_column"),
        ([0.3, 0.7], r"usually y_score\[:, 1\]\."),
        ([1.5, -2], r"difference, y_score\[:, 1\] - y_score\[:, 0\]"),
    ],
)
def test_advice_on_columns_beside_binary_labels(call, row, advice):
    with pytest.raises(ValueError, match=advice):
        call([0, 1, 1], [row] * 3)


def test_the_warning_names_the_absent_class():
    y, s = [0, 1, 3], np.eye(4)[[0, 1, 3]]
    with pytest.raises(ValueError, match="name them all in labels"):
        ovr_auc(y, s)
    with pytest.warns(fastroc.UndefinedMetricWarning, match=r"columns \[2\].*average=None"):
        assert np.isnan(ovr_auc(y, s, labels=[0, 1, 2, 3]))
    with pytest.warns(UserWarning, match=r"columns \[2\]"):
        assert average_precision_score(s, s) == 0.75
    with pytest.warns(fastroc.UndefinedMetricWarning, match="1 of the rows"):
        assert np.isnan(roc_auc_score(s.T, s.T, average="samples"))


@pytest.mark.parametrize("dtype", ["i1", "i4", "i8", "f4", "f8"])
@pytest.mark.parametrize("late", [1, 127, 128, 1024, 2999])
def test_a_class_may_first_appear_in_any_row(dtype, late):
    y, s = np.ones(3000, dtype), np.arange(3000.0)
    for negative in (0, -1):
        y[late] = negative
        assert fastroc.evaluate(y, s).roc_auc == (2999 - late) / 2999
    y[0] = 0
    with pytest.raises(ValueError, match="third class"):
        fastroc.evaluate(y, s)
