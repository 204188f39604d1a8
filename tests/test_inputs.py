"""Every container and dtype gives the same answer, and every bad input a clear error."""

import array
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics as sk

import fastroc
from fastroc._inputs import frames, numbering
from fastroc._inputs.arrays import as_array, is_bfloat16
from fastroc._inputs.classes import encode
from fastroc._inputs.samples import check_samples
from fastroc._kernels.numbering import SPREAD
from tests.references import naive_auc, searched_auc

ROWS = 600  # Enough for the compiled routes.
_rng = np.random.default_rng(1)
Y, PRED = _rng.integers(0, 2, (2, ROWS))
S, W = _rng.integers(0, 100, ROWS) / 1.0, _rng.integers(0, 4, ROWS) / 1.0  # Exact in any dtype.
AUC, F1 = searched_auc(Y, S), sk.f1_score(Y, PRED)
WEIGHTED_AUC = sk.roc_auc_score(Y, S, sample_weight=W)
WORDS = np.array(["no", "yes"])


class OnlyDLPack:
    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()


def read_only(values):
    return np.frombuffer(values.tobytes(), values.dtype)


def unaligned(values):
    return np.frombuffer(bytearray(b"\0" + values.tobytes()), values.dtype, offset=1)


def packed_field(values):
    records = np.zeros(len(values), [("pad", "u1"), ("value", values.dtype)])
    records["value"] = values
    return records["value"]


def chunked(values, convert=pa.array):
    return pa.chunked_array([convert(part) for part in (values[:7], values[7:7], values[7:])])


def categorical(values):
    """With an unused category, and in falling order."""
    distinct = sorted(set(values.tolist()) - {None})
    return pd.Categorical(values, categories=[distinct[-1] * 3, *distinct[::-1]])


CONTAINERS = {
    "list": np.ndarray.tolist,
    "tuple of scalars": tuple,
    "nested list": lambda x: x[:, None].tolist(),
    "column": lambda x: x[:, None],
    "objects": lambda x: x.astype(object),
    "reversed": lambda x: x[::-1].copy()[::-1],
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "read-only": read_only,
    "unaligned": unaligned,
    "packed field": packed_field,
    "nothing masked": lambda x: np.ma.array(x, mask=False),
    "pandas": lambda x: pd.Series(x, index=np.arange(len(x))[::-1]),
    "pandas index": pd.Index,
    "pandas frame": pd.DataFrame,
    "pandas nullable": lambda x: pd.Series(pd.array(x)),
    "pandas arrow": lambda x: pd.Series(pd.arrays.ArrowExtensionArray(chunked(x))),
    "pandas categorical": lambda x: pd.Series(categorical(x)),
    "polars": pl.Series,
    "polars chunks": lambda x: pl.concat([pl.Series(x[:7]), pl.Series(x[7:])], rechunk=False),
    "polars frame": lambda x: pl.DataFrame({"x": x}),
    "arrow": pa.array,
    "arrow slice": lambda x: pa.array(np.append(x[:3], x))[3:],
    "arrow chunks": chunked,
    "arrow table": lambda x: pa.table({"x": x}),
    "arrow dictionaries": lambda x: chunked(x, lambda part: pa.array(part).dictionary_encode()),
}
NUMBERS_ONLY = {
    "dlpack": OnlyDLPack,
    "array module": lambda x: array.array(x.dtype.char, x),
    "pandas sparse": pd.arrays.SparseArray,
    "decimals": lambda x: list(map(Decimal, x.tolist())),
    "fractions": lambda x: list(map(Fraction, x.tolist())),
    "polars decimal": lambda x: pl.Series(x).cast(pl.Decimal(10, 2)),
    "polars int128": lambda x: pl.Series(x).cast(pl.Int128),
    "arrow float16": lambda x: pa.array(x.astype(np.float16)),
    **{code: lambda x, code=code: x.astype(code) for code in ["i1", "u2", "u8", "e", "f4", "g"]},
}
# These also take an array of objects with None in it.
TEXT_ONLY = {
    "pandas str": lambda x: pd.Series(x, dtype="str"),
    "pandas python string": lambda x: pd.Series(x, dtype="string[python]"),
    "pandas categories": categorical,
    "polars string": lambda x: pl.Series(x.tolist()),
    "polars categorical": lambda x: pl.Series(x.tolist(), dtype=pl.Categorical),
    "polars enum": lambda x: pl.Series(
        x.tolist(), dtype=pl.Enum(["unused", *sorted(set(x.tolist()) - {None}, reverse=True)])
    ),
    "arrow string": lambda x: chunked(x, lambda part: pa.array(part.tolist(), pa.string())),
    "arrow large string": lambda x: pa.array(x.tolist(), pa.large_string()),
    "arrow string view": lambda x: pa.array(x.tolist(), pa.string_view()),
    "arrow null category": lambda x: pa.array(x.tolist()).dictionary_encode("encode"),
    "numpy variable width": lambda x: np.array(x.tolist(), np.dtypes.StringDType(na_object=None)),
}


def each(containers):
    return pytest.mark.parametrize("wrap", containers.values(), ids=containers)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@each(CONTAINERS | NUMBERS_ONLY)
def test_numbers_in_any_container(wrap):
    assert fastroc.roc_auc_score(wrap(Y), wrap(S)) == AUC
    assert fastroc.roc_auc_score(Y, S, sample_weight=wrap(W)) == pytest.approx(
        WEIGHTED_AUC, abs=1e-12
    )
    assert fastroc.f1_score(wrap(Y), PRED) == F1


@each(CONTAINERS)
def test_bools_in_any_container(wrap):
    assert fastroc.roc_auc_score(wrap(Y == 1), S) == AUC
    assert fastroc.f1_score(wrap(Y == 1), PRED) == F1


@each(CONTAINERS | TEXT_ONLY)
def test_text_in_any_container(wrap):
    labels = wrap(WORDS[Y])
    assert fastroc.roc_auc_score(labels, S) == AUC
    assert fastroc.roc_auc_score(labels, -S, pos_label="no") == AUC
    assert fastroc.roc_auc_score(labels, S, sample_weight=W) == pytest.approx(
        WEIGHTED_AUC, abs=1e-12
    )
    assert fastroc.f1_score(labels, WORDS[PRED], pos_label="yes") == F1


@each(CONTAINERS | TEXT_ONLY)
def test_text_keys_are_sorted_by_value(wrap, rng):
    words = ["", "é", "Z", "a", "a ", "😀", "a long key, number 1", "a long key, number 2"]
    keys = rng.choice(words, ROWS)
    distinct, codes = encode(wrap(keys), "groups")
    assert distinct.tolist() == sorted(words)
    assert distinct[codes].tolist() == keys.tolist()


def test_bools_whose_byte_is_not_1():
    mask = (Y * 255).astype(np.uint8).view(bool)  # As images of one bit a pixel arrive.
    assert fastroc.roc_auc_score(mask, S) == AUC
    assert fastroc.f1_score(mask, PRED) == F1
    mixed = np.where(PRED, Y * 255, Y).astype(np.uint8).view(bool)
    assert fastroc.accuracy_score(mixed, Y, sample_weight=W) == 1


def test_memory_mapped_files(tmp_path):
    for name, values in (("y", Y), ("s", S)):
        np.save(tmp_path / name, values)
    y, s = (np.load(tmp_path / f"{name}.npy", mmap_mode="r") for name in "ys")
    assert fastroc.roc_auc_score(y, s) == AUC
    assert np.shares_memory(check_samples(y, s).scores, s)


@pytest.mark.parametrize(
    "wrap",
    [lambda x: x[:, None], lambda x: pd.Series(x, copy=False), pl.Series, pa.array, OnlyDLPack],
)
def test_scores_are_neither_copied_nor_changed(wrap):
    scores = S.copy()
    assert np.shares_memory(check_samples(Y, wrap(scores)).scores, scores)
    fastroc.roc_auc_score(Y, wrap(scores))
    assert (scores == S).all()


def test_tables_of_nullable_columns_come_as_numbers():
    table = pd.DataFrame({"a": S, "b": W}).astype("Float32")
    np.testing.assert_array_equal(as_array(table, "y_score"), np.float32([S, W]).T, strict=True)


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16"])
def test_tensors(torch, dtype):
    y, s = torch.tensor(Y), torch.tensor(S, dtype=getattr(torch, dtype), requires_grad=True)
    for wrap in (lambda x: x, list, lambda x: x[:, None], lambda x: list(x[:, None])):
        assert fastroc.roc_auc_score(wrap(y), wrap(s)) == AUC
        assert fastroc.f1_score(wrap(y), wrap(torch.tensor(PRED, dtype=s.dtype))) == F1
        assert is_bfloat16(wrap(s)) == (dtype == "bfloat16")


def test_unusual_tensors(torch):
    s = torch.tensor([1.0, 2.0, 0.5, 4.0], requires_grad=True)
    for scores in (
        s.to(torch.float8_e4m3fn),
        s.to_sparse(),
        [s[0], 2, s[2].double(), 4.0],
        [1.0, *s[1:]],
    ):
        assert fastroc.roc_auc_score([0, 1, 1, 0], scores) == 1 / 4


@pytest.mark.parametrize(
    "scores",
    [
        [2**53, 2**53 + 1],
        [2**63, 2**63 + 1],
        [2.0**53, 2**53 + 1],
        [np.int64(2**60), np.uint64(2**60 + 1)],
        [0, 0.5],
        pd.array([2**53, 2**53 + 1]),
        pl.Series([2**53, 2**53 + 1], dtype=pl.Int128),
    ],
)
def test_scores_are_never_rounded(scores):
    assert fastroc.roc_auc_score([0, 1], scores) == 1


@pytest.mark.parametrize("wrap", [list, pd.array, pl.Series, pa.array])
def test_a_missing_score_of_no_weight_rounds_no_other(wrap):
    samples = check_samples([0, 1, 0], wrap([2**53, 2**53 + 1, None]), [1, 1, 0])
    assert samples.scores.tolist() == [2**53, 2**53 + 1]


@each(TEXT_ONLY)
def test_missing_text_is_refused_unless_it_has_no_weight(wrap):
    labels = WORDS[Y].astype(object)
    labels[[9, 400]] = None
    for metric, other in ((fastroc.roc_auc_score, S), (fastroc.accuracy_score, WORDS[Y])):
        with pytest.raises(ValueError, match=r"y_true has a missing value .* at position 9\."):
            metric(wrap(labels), other)
    weights = pd.notna(labels)
    assert (check_samples(wrap(labels), S, weights, "yes").positive == Y[weights]).all()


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


@pytest.mark.parametrize("labels", [[-1, 1, 1], [0.0, 1.0, 1.0], [2, 7, 7], [b"a", b"b", b"b"]])
def test_label_spellings(labels):
    assert fastroc.roc_auc_score(np.array(labels), np.array([2.0, 1, 3])) == naive_auc(
        [0, 1, 1], [2, 1, 3]
    )


def keys_that_share_a_slot(count):
    """The hash run backwards from products whose top bits are all zero."""
    inverse = np.uint64(pow(int(SPREAD), -1, 2**64))
    mixed = np.arange(count, dtype=np.uint64) * inverse
    return ((mixed ^ (mixed >> 32)) * inverse).view(np.int64)


KEYS = {
    "ids": lambda rng: np.arange(50),
    "ids with gaps": lambda rng: np.arange(-70, 70, 3),
    "all of int8": lambda rng: np.arange(-128, 128).astype(np.int8),
    "top of int64": lambda rng: 2**63 - 1 - np.arange(9),
    "ends of int64": lambda rng: np.array([-(2**63), 0, 2**63 - 1]),
    "ends of uint64": lambda rng: np.array([0, 1, 2**64 - 1], np.uint64),
    "sparse": lambda rng: rng.integers(-(2**63), 2**63, 20_000),
    "many": lambda rng: rng.integers(-(2**31), 2**31, 200_000).astype(np.int32),
    "many and wide": lambda rng: rng.integers(-(2**63), 2**63, 200_000),
    "many and crowded": lambda rng: np.append(np.arange(200_000), [-(2**63), 2**62] * 99),
    "colliding": lambda rng: keys_that_share_a_slot(20_000),
    "floats": lambda rng: np.array([0.0, -0.0, -1.5, np.inf, 5e-324]),
    "float16": lambda rng: np.float16([0.0, -0.0, -2, 3]),
    "dates": lambda rng: rng.integers(-9999, 9999, 50).astype("M8[D]"),
    "bytes": lambda rng: np.array([b"", b"a", b"a\0b", b"\xff"]),
    "many strings": lambda rng: np.arange(200_000).astype("U6"),
    "objects": lambda rng: np.array([1, True, 1.0, 2**70, -3], object),
}


@pytest.mark.parametrize("make", KEYS.values(), ids=KEYS)
@pytest.mark.parametrize("rows", [1, 40, 140_000])
def test_encode_agrees_with_numpy(rng, make, rows):
    keys = rng.choice(make(rng), rows)
    (distinct, codes), expected = encode(keys, "groups"), np.unique(keys, return_inverse=True)
    np.testing.assert_array_equal(distinct, expected[0])
    np.testing.assert_array_equal(codes, expected[1])
    assert not np.shares_memory(distinct, keys)


def test_hashing_gives_up_on_colliding_keys():
    assert numbering._number_by_hash(keys_that_share_a_slot(1000)) is None


@pytest.mark.parametrize("wrap", [np.asarray, pa.array, pl.Series])
@pytest.mark.parametrize("words", [["a", "ab"], ["past one word: a", "past one word: b"]])
def test_strings_that_share_a_hash_stay_apart(monkeypatch, wrap, words):
    real = numbering.number_keys

    def collide(keys):
        return real(keys if 0 <= keys.min() <= keys.max() < ROWS else keys * 0)

    for module in (numbering, frames):
        monkeypatch.setattr(module, "number_keys", collide)
    assert fastroc.roc_auc_score(wrap(np.array(words)[Y]), S) == AUC


def test_a_missing_date_is_refused():
    with pytest.raises(ValueError, match=r"groups has a missing value .*NaT.* at position 1"):
        encode(np.array(["2020-01-01", "NaT"], "M8[D]"), "groups")
