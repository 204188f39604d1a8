"""Every bad input gets an error that names its cause and position."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastroc
from fastroc._inputs.classes import encode
from fastroc._inputs.samples import check_samples
from tests.containers import TEXT_ONLY, WORDS, S, Y, each


@each(TEXT_ONLY)
@pytest.mark.parametrize("rows", [20, 5000])
def test_missing_text_is_refused_unless_it_has_no_weight(wrap, rows):
    y, s = np.resize(Y, rows), np.resize(S, rows)
    labels = WORDS[y].astype(object)
    labels[[9, -1]] = None
    for metric, other in ((fastroc.roc_auc_score, s), (fastroc.accuracy_score, WORDS[y])):
        with pytest.raises(ValueError, match=r"y_true has a missing value .* at position 9\."):
            metric(wrap(labels), other)
    weights = pd.notna(labels)
    assert (check_samples(wrap(labels), s, weights, "yes").positive == y[weights]).all()


@pytest.mark.parametrize("wrap", [list, pd.Series, pd.array, pd.Categorical, pl.Series, pa.array])
@pytest.mark.parametrize(
    "values", [[0, 1, None, 1], [0.0, 1.0, None, 1.0], [False, True, None, True]]
)
@pytest.mark.parametrize("name", ["y_true", "y_score", "sample_weight"])
def test_missing_numbers_are_refused(wrap, values, name):
    arguments = {"y_true": [0, 1, 0, 1], "y_score": [1, 2, 3, 4], name: wrap(values)}
    with pytest.raises(ValueError, match=f"{name} has .*missing value.* at position 2"):
        fastroc.roc_auc_score(**arguments)


@pytest.mark.parametrize("dtype", ["e", "f4", "f8", "g", "O"])
@pytest.mark.parametrize(("bad", "problem"), [(np.nan, "NaN"), (-np.inf, "an infinite value")])
@pytest.mark.parametrize("rows", [4, 140_000])
def test_scores_must_be_finite(dtype, bad, problem, rows):
    scores = np.zeros(rows).astype(dtype)
    scores[-2:] = bad
    with pytest.raises(ValueError, match=f"y_score has {problem}.* at position {rows - 2}"):
        fastroc.roc_auc_score(np.arange(rows) % 2, scores)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y_true": [], "y_score": []}, "y_true is empty"),
        ({"y_true": np.zeros(0), "y_score": np.zeros(0)}, "y_true is empty"),
        ({"y_true": pl.Series([], dtype=pl.String), "y_score": []}, "y_true is empty"),
        ({"y_true": pa.chunked_array([], pa.string()), "y_score": []}, "y_true is empty"),
        ({"y_score": np.ones(2)}, "y_score has 2 rows but y_true has 3"),
        ({"y_score": np.ones((3, 2))}, r"y_score\[:, 1\]"),
        ({"y_score": 0.5}, "y_score must be an array or a list; got float"),
        ({"y_score": iter([1, 2, 3])}, "y_score must be an array"),
        ({"y_true": "011"}, "y_true must be an array or a list; got str"),
        ({"y_score": [[1], [2, 3], [4]]}, "y_score has rows of unequal length"),
        ({"y_score": [1, "2", 3]}, "y_score has '2', which is not a real number, at position 1"),
        ({"y_score": [1j, 2, 3]}, "y_score must hold real numbers"),
        ({"y_score": np.arange(3).astype("M8[s]")}, "y_score must hold real numbers"),
        ({"y_score": [1, 2**64 + 1, 3]}, "no 64-bit type holds exactly, at position 1"),
        ({"y_score": [1, 10**400, 3]}, "no 64-bit type holds exactly, at position 1"),
        ({"y_score": [0.5, 2**53 + 1, 3]}, "no 64-bit type holds exactly, at position 1"),
        ({"y_score": [1, Decimal("0.1"), 3]}, "no 64-bit type holds exactly, at position 1"),
        ({"y_score": np.ma.array([1, 2, 3], mask=[0, 1, 0])}, "a masked value at position 1"),
        ({"y_true": np.array([0, 0.9, 1])}, r"y_true has a continuous value \(0.9\) at position 1"),
        ({"y_true": np.array([0, 0.5, 0], object)}, "continuous value .* at position 1"),
        ({"y_true": [0, Decimal("0.5"), 0]}, "continuous value .* at position 1"),
        ({"y_true": pd.Categorical([0, 0.5, 0])}, "continuous value .* at position 1"),
        ({"y_true": [1, "1", 1]}, "y_true mixes kinds of value"),
        ({"y_true": ["a", np.nan, "b"]}, r"y_true has a missing value \(nan\) at position 1"),
        ({"y_true": pd.Series([[0], [1], [1]])}, "y_true must hold one number or string a row"),
        ({"y_true": np.array([0, 1, -1])}, r"y_true has a third class \(-1\) at position 2"),
        ({"y_true": pl.Series(["b", "c", "a"])}, r"third class \('a'\) at position 2"),
        ({"y_true": np.array([1, 2, 2])}, "Name the positive one with pos_label"),
        ({"pos_label": 2}, "pos_label=2 is not a label"),
        ({"sample_weight": [1, -1, 1]}, "sample_weight has a negative weight .* at position 1"),
        ({"sample_weight": [1, np.inf, 1]}, "sample_weight has an infinite value"),
        ({"sample_weight": [1, 10**400, 1]}, "sample_weight .*1e300"),
        ({"sample_weight": [1e308] * 3}, "sample_weight .*1e300"),
        ({"sample_weight": [0, 0, 0]}, "sample_weight is all zero"),
        ({"sample_weight": [1, 1]}, "sample_weight has 2 rows"),
        ({"sample_weight": [0, 1, 1], "y_score": [1, 2, np.nan]}, "at position 2"),
    ],
)
def test_refusals_name_the_cause(change, message):
    with pytest.raises(ValueError, match=message) as caught:
        check_samples(**{"y_true": np.array([0, 1, 1]), "y_score": np.arange(3.0)} | change)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_position_is_given_in_the_shape_that_was_passed():
    with pytest.raises(ValueError, match=r"at position \(1, 0\)"):
        check_samples(np.eye(2), [[1, 2], [np.nan, 3]], flatten=True)


def test_a_missing_date_is_refused():
    with pytest.raises(ValueError, match=r"groups has a missing value .*NaT.* at position 1"):
        encode(np.array(["2020-01-01", "NaT"], "M8[D]"), "groups")
