"""Slices, compound keys and columns, against one call for each."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import fastroc
from fastroc import UndefinedMetricWarning, evaluate_by_group, roc_auc_by_column, roc_auc_by_group
from tests.references import naive_auc, searched_auc

Y, S = [0, 1, 1, 0, 0, 1], [0.1, 0.9, 0.4, 0.6, 0.2, 0.3]
KEYS = {"day": [2, 2, 1, 1, 1, 1], "country": ["FR", "FR", "JP", "JP", "FR", "FR"]}
TABLES = [dict, pd.DataFrame, pl.DataFrame, pa.table]

row = st.tuples(st.booleans(), st.integers(0, 5), st.sampled_from("abc"), st.integers(0, 3))


def assert_slices_agree(y, s, g, w, direction, threshold):
    slices = evaluate_by_group(y, s, g, w, direction=direction)
    table = slices.to_dict(threshold=threshold)
    assert list(slices) == table["group"].tolist() == sorted(set(g if w is None else g[w > 0]))
    for index, (key, ev) in enumerate(slices.items()):
        own = g == key
        alone = fastroc.evaluate(y[own], s[own], w if w is None else w[own], direction=direction)
        np.testing.assert_array_equal(ev.thresholds, alone.thresholds, strict=True)
        np.testing.assert_allclose(ev.counts[1:3], alone.counts[1:3], rtol=1e-12)
        expected = alone.to_dict() | alone.at(threshold).to_dict()
        assert list(table) == ["group", *expected]
        for name, value in expected.items():
            np.testing.assert_allclose(table[name][index], value[0], 1e-9, 1e-12, err_msg=name)
            assert table[name].dtype == value.dtype, name


@pytest.mark.filterwarnings("ignore:Only one class")
@given(
    st.lists(row, min_size=1, max_size=30),
    st.booleans(),
    st.sampled_from(["higher", "lower"]),
    st.sampled_from(["?", "u1", "i8", "f2", "f4", "f8"]),
    st.sampled_from([-1, 0.5, 1, 300]),
)
def test_each_slice_is_its_own_evaluation(rows, weighted, direction, dtype, threshold):
    y, s, g, w = map(np.array, zip(*rows, strict=True))
    w[0] = 1
    s = (s / 4 if dtype[0] == "f" else s).astype(dtype)
    assert_slices_agree(y, s, g, w if weighted else None, direction, threshold)


@pytest.mark.parametrize("weighted", [False, True])
def test_slices_that_span_chunks(rng, weighted):
    g = np.repeat(np.arange(5), [65_536, 100, 150_000, 40, 3000])
    y, s = rng.random(len(g)) < 0.3, rng.random(len(g)).round(5)
    g, w = rng.permutation(g), rng.exponential(size=len(g)) if weighted else None
    assert_slices_agree(y, s, g, w, "higher", 0.5)
    table = evaluate_by_group(y, s, g, w).to_dict(threshold=0.5)
    rows = {"sample_weight": w if w is None else w[g == 2]}
    assert table["log_loss"][2] == pytest.approx(metrics.log_loss(y[g == 2], s[g == 2], **rows))
    with fastroc.threads(1):
        np.testing.assert_equal(evaluate_by_group(y, s, g, w).to_dict(threshold=0.5), table)


@pytest.mark.parametrize("table", TABLES)
def test_compound_keys(table):
    slices, aucs = evaluate_by_group(Y, S, table(KEYS)), roc_auc_by_group(Y, S, table(KEYS))
    assert list(slices) == aucs.groups.tolist() == [(1, "FR"), (1, "JP"), (2, "FR")]
    assert (1, "JP") in slices
    assert slices.get((2, "JP")) is None
    for result in (slices, aucs):
        frame = pl.DataFrame(result.to_dict()).select("day", "country", "roc_auc")
        assert frame.rows() == [(1, "FR", 1), (1, "JP", 0), (2, "FR", 1)]


def test_keys_with_more_combinations_than_32_bits_hold(rng):
    keys = {name: np.tile(rng.permutation(70_000), 2) for name in "abc"}
    result = roc_auc_by_group(np.arange(140_000) < 70_000, np.zeros(140_000), keys)
    assert result.groups.tolist() == sorted(set(zip(*keys.values(), strict=True)))
    assert result.undefined == 0


def test_one_named_column_gives_plain_keys():
    frame = pd.DataFrame(KEYS)[["day"]]
    assert list(evaluate_by_group(Y, S, frame)) == [1, 2]
    assert "day" in evaluate_by_group(Y, S, frame).to_dict()
    assert "day" in roc_auc_by_group(Y, S, dict(frame)).to_dict()
    assert "group" in roc_auc_by_group(Y, S, frame).to_dict()
    assert len(roc_auc_by_group(Y, S, pl.Series(KEYS["day"]).to_frame())) == 2


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_dates_are_looked_up_as_dates(unit):
    days = pd.Series(pd.to_datetime(KEYS["day"], unit="D")).dt.as_unit(unit)
    slices = evaluate_by_group(Y, S, KEYS | {"day": days})
    assert slices[pd.Timestamp("1970-01-02"), "JP"].roc_auc == 0
    assert (datetime.datetime(1970, 1, 3), "FR") in slices
    assert "1970-01-03" in repr(slices)


def test_a_key_does_not_replace_a_column_of_the_table():
    table = evaluate_by_group(Y, S, {"ks": KEYS["day"], "group_ks": [0] * 6}).to_dict()
    assert (table["group_group_ks"].tolist(), table["ks"].tolist()) == ([1, 2], [0.5, 1])


def test_one_warning_for_all_slices_of_one_class():
    slices = evaluate_by_group(Y, S, [1, 1, 2, 3, 3, 4])
    assert "3 of one class" in repr(slices)
    with pytest.warns(UndefinedMetricWarning, match="3 of the 4 groups") as caught:
        np.testing.assert_equal(slices.to_dict()["roc_auc"], [1, np.nan, np.nan, np.nan])
    assert len(caught) == 1


def test_long_tables_are_cut_and_text_stays_text():
    slices = evaluate_by_group(Y * 10, S * 10, {"<i>": [f"<b>{n // 2:02}" for n in range(60)]})
    assert "... 20 more rows" in repr(slices)
    page = slices._repr_html_()
    assert ("<b>" in page, "<i>" in page, "&lt;b&gt;29" in page) == (False, False, True)
    assert page.split("<tr>")[7].startswith("<td>...")


def test_pickles_name_only_public_paths():
    for result in (evaluate_by_group(Y, S, KEYS, direction="lower"), roc_auc_by_group(Y, S, KEYS)):
        table, stored = result.to_dict(), pickle.dumps(result)
        assert b"fastroc." not in stored
        np.testing.assert_equal(pickle.loads(stored).to_dict(), table)


def test_dask_columns_in_a_dict_keep_their_rows():
    dd = pytest.importorskip("dask.dataframe")
    frame = dd.from_pandas(pd.DataFrame(KEYS | {"y": Y, "s": S}), 2).shuffle("country")
    for keys in (frame[["day", "country"]], {"day": frame.day, "country": frame.country}):
        assert evaluate_by_group(frame.y, frame.s, keys).to_dict()["roc_auc"].tolist() == [1, 0, 1]
    assert roc_auc_by_column(frame.y, {"s": frame.s}).tolist() == [naive_auc(Y, S)]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("table", [lambda x: np.column_stack(list(x.values())), *TABLES])
def test_columns_agree_with_the_pair_count(rng, table, weighted):
    y, w = rng.random(40) < 0.5, rng.integers(0, 3, 40) if weighted else None
    columns = {name: rng.integers(0, 9, 40, np.uint8) for name in "abc"}
    found = roc_auc_by_column(
        np.where(y, "yes", "no"), table(columns), w, "yes", direction=["higher", "lower", "higher"]
    )
    scores = columns["a"], -columns["b"].astype(int), columns["c"]
    assert found.tolist() == pytest.approx([naive_auc(y, s, w) for s in scores], abs=1e-15)


@pytest.mark.parametrize("table", [np.asarray, np.asfortranarray, pd.DataFrame])
@pytest.mark.parametrize("shape", [(9000, 37), (300, 700), (1 << 20, 2)])
def test_large_matrices(rng, table, shape):
    y, x = rng.random(shape[0]) < 0.2, rng.normal(size=shape).astype(np.float32).round(3)
    assert roc_auc_by_column(y, table(x)).tolist() == [searched_auc(y, s) for s in x.T]


def test_columns_of_a_frame_keep_their_types():
    frame = pd.DataFrame({"id": [2**60, 2**60 + 1], "x": [0.5, 0.25], "flag": [False, True]})
    assert roc_auc_by_column([0, 1], frame).tolist() == [1, 0, 1]
    lower = {"id": "higher", "x": "lower", "flag": "lower"}
    assert roc_auc_by_column([0, 1], frame, direction=lower).tolist() == [1, 1, 0]


def test_a_column_of_fixed_size_lists_is_a_matrix():
    table = pa.table({"x": pa.array([[1, 4], [2, 3]], pa.list_(pa.int8(), 2))})
    assert roc_auc_by_column([0, 1], table).tolist() == [1, 0]


def test_columns_of_one_class():
    with pytest.warns(UndefinedMetricWarning, match="Only one class"):
        assert np.isnan(roc_auc_by_column([1, 1], [[1, 2], [3, 4]])).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: evaluate_by_group(Y, S, {}), "groups needs columns"),
        (lambda: evaluate_by_group(Y, S, pl.LazyFrame(KEYS)), "got LazyFrame"),
        (lambda: evaluate_by_group(Y, S, {1: Y, "1": Y}), "a name of its own"),
        (lambda: evaluate_by_group(Y, S, {"a": Y, "b": Y[1:]}), r"groups\['b'\] has 5 rows"),
        (lambda: evaluate_by_group(Y, S, {"a": [*Y[1:], None]}, Y), r"\['a'\] has a mis.*tion 5"),
        (lambda: evaluate_by_group(Y, S, KEYS).to_dict(threshold=[1]), "must be one number"),
        (lambda: evaluate_by_group(Y, S, KEYS, direction="up"), "direction must be one of"),
        (lambda: roc_auc_by_column(Y, S), r"shape \(n, columns\)"),
        (lambda: roc_auc_by_column(Y, {}), "no columns"),
        (lambda: roc_auc_by_column(Y, [[1, 2]]), "y_score has 1 rows"),
        (lambda: roc_auc_by_column([0, 1], [[1, 2], [3, np.nan]], [0, 1]), r"NaN.*\(1, 1\)"),
        (lambda: roc_auc_by_column(Y, pd.DataFrame(KEYS)), r"y_score\['country'\]"),
        (lambda: roc_auc_by_column(Y, {"a": S}, direction=["lower"] * 2), "one for each"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_series_of_directions_is_read_by_name():
    models = {"a": np.negative(S), "b": np.array(S)}
    directions = pd.Series({"b": "higher", "a": "lower"})
    assert roc_auc_by_column(Y, models, direction=directions).tolist() == [naive_auc(Y, S)] * 2


def test_groups_are_not_paired_across_reordered_key_columns():
    y, s, ids = np.arange(36) % 2, np.arange(36) % 7, np.arange(36) // 2
    keys = {"a": ids % 3, "b": ids // 3 % 3}
    first, second = (roc_auc_by_group(y, s, own) for own in (keys, dict(reversed(keys.items()))))
    with pytest.raises(ValueError, match="in one order"):
        first.test(second)


@pytest.mark.parametrize(
    "keys", [KEYS, np.array(KEYS["day"], "M8[D]"), np.array(KEYS["day"], "M8[ns]")]
)
def test_each_element_of_groups_is_a_key(keys):
    slices = evaluate_by_group(Y, S, keys)
    assert all(key in slices for key in slices.groups)
    assert sum(slices[key].positives for key in slices.groups) == 3
