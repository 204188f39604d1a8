import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import fastroc
from fastroc import roc_auc_by_group
from fastroc._engine import ids
from fastroc._inputs.samples import Samples
from tests.references import naive_auc, searched_auc

row = st.tuples(st.booleans(), st.integers(0, 4), st.sampled_from("abcd"), st.integers(0, 3))


@given(st.lists(row, min_size=1, max_size=40), st.booleans())
def test_each_group_agrees_with_the_pair_count(rows, weighted):
    y, s, g, w = map(np.array, zip(*rows, strict=True))
    w[0] = 1
    if not weighted:
        w[:] = 1
    result = roc_auc_by_group(y, s, g, sample_weight=w if weighted else None)
    assert result.groups.tolist() == sorted(set(g[w > 0]))
    masks = [g == key for key in result.groups]
    np.testing.assert_array_equal(result.roc_auc, [naive_auc(y[m], s[m], w[m]) for m in masks])
    assert result.positives.tolist() == [w[m & y].sum() for m in masks]
    assert result.negatives.tolist() == [w[m & ~y].sum() for m in masks]


def test_a_few_huge_groups_among_many_tiny_ones(rng):
    n = 400_000
    y, s = rng.random(n) < 0.4, rng.normal(size=n)
    g = rng.zipf(1.2, n).clip(max=2**40) * 1001
    result = roc_auc_by_group(y, s, g)
    defined = np.flatnonzero(~np.isnan(result.roc_auc))
    for index in [*defined[:5], *rng.choice(defined, 30)]:
        rows = g == result.groups[index]
        assert result.roc_auc[index] == searched_auc(y[rows], s[rows])
    with fastroc.threads(1):
        np.testing.assert_array_equal(roc_auc_by_group(y, s, g).roc_auc, result.roc_auc)
    weighted = roc_auc_by_group(y, s, g, np.full(n, 0.3))
    np.testing.assert_allclose(weighted.roc_auc, result.roc_auc, atol=1e-11)


@pytest.mark.parametrize(
    ("id_type", "score_type", "weight_type"),
    [("i8", "f8", None), ("u8", "f4", "f8"), ("i4", "f2", "f4"), ("u4", "i8", None)],
)
def test_very_many_ids(rng, monkeypatch, id_type, score_type, weight_type):
    n, limits = ids.MANY_ROWS + 3, np.iinfo(id_type)
    users = rng.integers(limits.min, limits.max, n // 3, id_type, endpoint=True)
    g = users[rng.integers(len(users), size=n)]
    g[::20], g[1:5], g[5:9] = users[0], limits.min, limits.max
    y, s = rng.random(n) < 0.4, rng.normal(scale=5, size=n).astype(score_type)
    w = weight_type and (rng.random(n) + 0.1).astype(weight_type)
    assert ids.by_id(Samples(y, s, w), g)
    result = roc_auc_by_group(y, s, g, w)
    np.testing.assert_array_equal(result.groups, np.unique(g), strict=True)
    for key in [users[0], limits.min, limits.max, *g[9:30]]:
        rows, area = g == key, result.roc_auc[result.groups == key].item()
        if 0 < y[rows].sum() < rows.sum():
            weights = None if w is None else w[rows].astype(float)
            expected = roc_auc_score(y[rows], s[rows].astype(float), sample_weight=weights)
            assert area == pytest.approx(expected, abs=1e-12)
    monkeypatch.setattr(ids, "MANY_ROWS", 2 * n)
    np.testing.assert_equal(roc_auc_by_group(y, s, g, w).to_dict(), result.to_dict())


def test_a_bad_score_among_very_many_ids_is_named(rng):
    n = ids.MANY_ROWS
    s = rng.random(n)
    s[12345] = np.nan
    with pytest.raises(ValueError, match=r"NaN.*12,?345"):
        roc_auc_by_group(np.arange(n) % 2, s, 3 * rng.permutation(n))


@pytest.mark.parametrize("container", [list, pd.Series, pd.Categorical, pl.Series])
def test_means_and_tables(container):
    groups = container(["z", "z", "z", "z", "a", "a", "a", "m"])
    result = roc_auc_by_group([0, 0, 1, 1, 1, 0, 0, 1], [1, 2, 3, 4, 1, 2, 3, 9], groups)
    assert (len(result), result.undefined) == (3, 1)
    assert "1 undefined" in repr(result)
    means = [result.mean(by) for by in ("rows", "positives", "pairs", "uniform")]
    assert means == pytest.approx([4 / 7, 2 / 3, 4 / 6, 1 / 2])
    for library in (pd, pl):
        assert list(library.DataFrame(result.to_dict())["group"]) == ["a", "m", "z"]


def test_no_defined_group_has_no_mean():
    assert np.isnan(roc_auc_by_group([0, 1], [1, 2], [5, 6]).mean("pairs"))


def test_refusals_name_the_cause():
    with pytest.raises(ValueError, match="groups has 1 rows"):
        roc_auc_by_group([0, 1], [1, 2], [5])
    with pytest.raises(ValueError, match=r"groups has a missing value.*position 2"):
        roc_auc_by_group([0, 1, 1], [1, 2, 3], [None, "a", None], [0, 1, 1])
    with pytest.raises(ValueError, match="by must be one of"):
        roc_auc_by_group([0, 1], [1, 2], [5, 5]).mean("users")
