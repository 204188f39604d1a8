"""Labels and group keys of any kind, as sorted distinct values and codes."""

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import fastroc
from fastroc._inputs import factorize, frames
from fastroc._inputs.classes import encode
from fastroc._kernels.hashing import SPREAD
from tests.containers import AUC, CONTAINERS, ROWS, TEXT_ONLY, S, Y, each


@each(CONTAINERS | TEXT_ONLY)
@pytest.mark.parametrize("rows", [100, 5000, frames.MANY_ARROW_STRINGS])
def test_text_keys_are_sorted_by_value(wrap, rng, rows):
    words = ["", "é", "Z", "a", "a ", "😀", "a long key, number 1", "a long key, number 2"]
    keys = rng.choice(words, rows)
    distinct, codes = encode(wrap(keys), "groups")
    assert distinct.tolist() == sorted(words)
    assert distinct[codes].tolist() == keys.tolist()


@each(CONTAINERS | TEXT_ONLY)
@pytest.mark.parametrize(("count", "prefix"), [(1, ""), (3, "user-")])
def test_many_text_keys_are_sorted_as_python_sorts_them(wrap, rng, count, prefix):
    letters = list("aZ é\uffee😀")  # UTF-16 would put the last two in the other order.
    words = sorted({"".join(rng.choice(letters, rng.integers(15))) + "." for _ in range(12_000)})
    words = [prefix + word for word in ["", *words]]
    keys = np.array(words)[rng.permutation(200_000) % len(words)]
    with fastroc.threads(count):
        distinct, codes = encode(wrap(keys), "groups")
    assert distinct.tolist() == words
    assert distinct[codes].tolist() == keys.tolist()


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
    "many and a few close": lambda rng: (
        np.repeat(rng.integers(0, 2**62, 200_000), 2) + (np.arange(400_000) % 500 == 0)
    ),
    "colliding": lambda rng: keys_that_share_a_slot(20_000),
    "bools of any byte": lambda rng: np.uint8([0, 1, 7, 255]).view(bool),
    "floats": lambda rng: np.array([0.0, -0.0, -1.5, np.inf, 5e-324]),
    "float16": lambda rng: np.float16([0.0, -0.0, -2, 3]),
    "dates": lambda rng: rng.integers(-9999, 9999, 50).astype("M8[D]"),
    "bytes": lambda rng: np.array([b"", b"a", b"a\0b", b"\xff"]),
    "many strings": lambda rng: np.arange(200_000).astype("U6"),
    "objects": lambda rng: np.array([1, True, 1.0, 2**70, -3], object),
    "many objects": lambda rng: np.arange(257).astype(str).astype(object),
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
    assert factorize._factorize_by_hash(keys_that_share_a_slot(1000)) is None


@pytest.mark.parametrize("wrap", [np.asarray, pa.array, pl.Series])
@pytest.mark.parametrize("words", [["a", "ab"], ["past one word: a", "past one word: b"]])
def test_strings_that_share_a_hash_stay_apart(monkeypatch, wrap, words):
    real = factorize.factorize_keys

    def collide(keys):
        return real(keys if 0 <= keys.min() <= keys.max() < ROWS else keys * 0)

    monkeypatch.setattr(frames, "MANY_ARROW_STRINGS", 1)
    for module in (factorize, frames):
        monkeypatch.setattr(module, "factorize_keys", collide)
    assert fastroc.roc_auc_score(wrap(np.array(words)[Y.repeat(8)]), S.repeat(8)) == AUC
