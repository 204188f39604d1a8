"""Every container and dtype gives the same answer."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastroc
from fastroc._inputs.arrays import as_array, is_bfloat16
from fastroc._inputs.samples import check_samples
from tests.containers import (
    AUC,
    CONTAINERS,
    F1,
    NUMBERS_ONLY,
    PRED,
    TEXT_ONLY,
    WEIGHTED_AUC,
    WORDS,
    OnlyDLPack,
    S,
    W,
    Y,
    each,
)
from tests.references import naive_auc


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


def test_bools_whose_byte_is_not_1():
    mask = (Y * 255).astype(np.uint8).view(bool)  # As images of one bit a pixel arrive.
    assert fastroc.roc_auc_score(mask, S) == AUC
    assert fastroc.f1_score(mask, PRED) == F1
    mixed = np.where(PRED, Y * 255, Y).astype(np.uint8).view(bool)
    assert fastroc.accuracy_score(mixed, Y, sample_weight=W) == 1


@each(CONTAINERS | TEXT_ONLY)
@pytest.mark.parametrize("rows", [1, 9, 5000])
def test_text_of_any_length(wrap, rows):
    true, pred = (np.resize(WORDS[x], rows) for x in (Y, PRED))
    assert fastroc.accuracy_score(wrap(true), wrap(pred)) == (true == pred).mean()


def test_an_array_on_another_device_is_asked_for_a_host_copy():
    class OnDevice(OnlyDLPack):
        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, *, dl_device, **options):
            assert dl_device == (1, 0)
            return super().__dlpack__(**options)

    assert fastroc.roc_auc_score(Y, OnDevice(S)) == AUC


def test_a_subclass_is_read_as_its_library_is():
    class Scores(pd.Series):
        pass

    scores = Scores(pd.array([2**53, 2**53 + 1, None]))
    assert check_samples([0, 1, 0], scores, [1, 1, 0]).scores.tolist() == [2**53, 2**53 + 1]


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


@pytest.mark.parametrize("labels", [[-1, 1, 1], [0.0, 1.0, 1.0], [2, 7, 7], [b"a", b"b", b"b"]])
def test_label_spellings(labels):
    assert fastroc.roc_auc_score(np.array(labels), np.array([2.0, 1, 3])) == naive_auc(
        [0, 1, 1], [2, 1, 3]
    )


@pytest.mark.parametrize("rows", [10, 5000])
@pytest.mark.parametrize("row", [1, -1])
@pytest.mark.parametrize(
    ("stray", "cause"),
    [(None, "missing"), (pd.NA, "missing"), ("odd", "third class"), (np.ones(2), "one number")],
)
def test_a_stray_object_among_two_words(rows, row, stray, cause):
    y = np.arange(rows) % 3 == 0
    labels = np.where(y, "yes", "no").astype(object)
    assert fastroc.roc_auc_score(labels, y, pos_label="yes") == 1
    labels[row] = stray
    with pytest.raises(ValueError, match=cause):
        fastroc.roc_auc_score(labels, y, pos_label="yes")
