"""The memory of one large batch, and the work of many merges."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastroc
from fastroc import Accumulator, OneVsRestAccumulator
from fastroc._engine import merge
from fastroc.streaming import batches, scores
from tests.streams import table, tables

CHUNK = 4096


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(batches, "CHUNK_SCORES", CHUNK)
    monkeypatch.setattr(batches, "_CHUNK_SCORES_PER_BIN", 0)
    monkeypatch.setattr(scores, "_FEWEST_ROWS_TO_COUNT", CHUNK)


def bounded(*batch, new=Accumulator, **options):
    acc = new(max_bins=50)
    acc.update(*batch, **options)
    return acc


def peak_bytes(call):
    call()  # Loading the kernels allocates too.
    tracemalloc.start()
    try:
        with fastroc.threads(1):
            call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


LAYOUTS = {
    "column": lambda x: x,
    "one mask": lambda x: x.reshape(1, 64, -1),
    "transposed": lambda x: x.reshape(64, -1).T,
    "pandas": pd.Series,
    "polars": pl.Series,
    "arrow": pa.array,
    "tensor": lambda x: pytest.importorskip("torch").from_numpy(x),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_bounded_stream_needs_no_more_memory_for_a_longer_batch(layout, small_chunks, rng):
    def peak(rows):
        y, s, w = rng.integers(0, 3, rows), rng.random(rows, np.float32), rng.integers(0, 3, rows)
        batch = [LAYOUTS[layout](column) for column in (y, s, w)]
        return peak_bytes(lambda: bounded(*batch, ignore_index=2))

    assert peak(64 * CHUNK) < 1.25 * peak(8 * CHUNK)


def test_nor_does_a_bounded_stream_of_classes(small_chunks, rng):
    def new(max_bins):
        return OneVsRestAccumulator(max_bins=max_bins, from_logits=True)

    def peak(rows):
        batch = rng.integers(0, 3, rows), rng.random((rows, 3), np.float32)
        return peak_bytes(lambda: bounded(*batch, new=new))

    assert peak(32 * CHUNK) < 1.25 * peak(8 * CHUNK)


@pytest.mark.parametrize("layout", [*LAYOUTS, "list", "view"])
def test_chunks_give_the_bins_of_the_whole(layout, rng, request):
    y, s = rng.integers(0, 2, 64 * 200), rng.normal(size=64 * 200)
    whole = table(bounded(y, s).compute())
    request.getfixturevalue("small_chunks")
    convert = (LAYOUTS | {"list": np.ndarray.tolist, "view": memoryview})[layout]
    np.testing.assert_array_equal(table(bounded(convert(y), convert(s)).compute()), whole)


def test_a_row_of_classes_is_never_cut(rng, monkeypatch):
    batch = rng.integers(0, 2, (30, 12)), rng.random((30, 12))
    whole = tables(bounded(*batch, new=OneVsRestAccumulator).compute())
    monkeypatch.setattr(batches, "CHUNK_SCORES", 5)
    monkeypatch.setattr(batches, "_CHUNK_SCORES_PER_BIN", 0)
    cut = tables(bounded(*batch, new=OneVsRestAccumulator).compute())
    np.testing.assert_array_equal(cut, whole)


@pytest.mark.parametrize(
    ("label", "score", "message"),
    [(0, np.nan, r"NaN.* at position \(2, 7\)"), (-1, 0, r"third class.* at position \(2, 7\)")],
)
def test_a_bad_value_in_a_late_chunk_is_found_where_it_is(label, score, message, small_chunks, rng):
    y, s = rng.integers(0, 2, (3, CHUNK)), rng.random((3, CHUNK))
    acc = bounded(y, s)
    before = acc.state_dict()["checksum"]
    y[2, 7], s[2, 7] = label, score
    with pytest.raises(ValueError, match=message):
        acc.update(y, s)
    with pytest.raises(ValueError, match="shape"):
        acc.update(y[:2], s[:2].T)
    assert acc.state_dict()["checksum"] == before


@pytest.mark.parametrize("into_the_part", [False, True])
def test_merging_many_parts_handles_each_count_few_times(into_the_part, rng, monkeypatch):
    parts, distinct, merged = 128, 16, []
    s = rng.permutation(parts * distinct).reshape(parts, -1).repeat(64, axis=1)
    y = rng.integers(0, 2, s.shape)

    def merge_counts(tables, original=merge.merge_counts):
        merged.extend(len(counts.tps) for counts in tables)
        return original(tables)

    monkeypatch.setattr(scores, "_FEWEST_ROWS_TO_COUNT", 100)
    workers = [Accumulator() for _ in range(parts)]
    for worker, *batch in zip(workers, y, s, strict=True):
        worker.update(*batch)
        assert "s" not in worker.state_dict()
    monkeypatch.setattr(merge, "merge_counts", merge_counts)
    total = Accumulator()
    for worker in workers[:-1]:
        total = worker.merge(total) if into_the_part else total.merge(worker)
    assert 0 < sum(merged) <= np.log2(parts) * parts * distinct

    expected = fastroc.evaluate(y[:-1], s[:-1])
    assert total.stores()[0].positives() == expected.positives
    for acc in (total, Accumulator.from_state_dict(total.state_dict())):
        np.testing.assert_array_equal(table(acc.compute()), table(expected))
