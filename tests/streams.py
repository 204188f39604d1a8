"""Every kind of accumulator, with rows to feed it and a way to compare its results."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pytest

from fastroc import Accumulator, OneVsRestAccumulator
from fastroc.streaming import batches, one_vs_rest, scores
from fastroc.streaming.grouped import GroupedRows

ROWS = 600


def binary_rows(rng, levels):
    y = rng.integers(0, 2, ROWS)
    return [y, (rng.integers(0, levels, ROWS) + y * levels // 4).astype(np.float32) / 64 - 2]


def multiclass_rows(rng, levels):
    return [rng.integers(0, 3, ROWS), rng.integers(0, levels, (ROWS, 3)).astype(np.float32) / 64]


def multilabel_rows(rng, levels):
    return [rng.integers(0, 2, (ROWS, 3)), multiclass_rows(rng, levels)[1]]


def grouped_rows(rng, levels):
    return [*binary_rows(rng, levels), rng.integers(0, 9, ROWS)]


def table(ev):
    maxima = ev.thresholds if ev.bin_maxima is None else ev.bin_maxima
    return np.column_stack([ev.thresholds, maxima, ev.counts.tps, ev.counts.fps])


def tables(result):
    return np.concatenate([table(ev) for ev in [*result, result.micro]])


def sorted_rows(result):
    samples, groups = result
    weights = np.ones(len(groups)) if samples.weights is None else samples.weights
    rows = np.column_stack([groups, samples.scores, samples.positive, weights])
    return rows[np.lexsort(rows.T)]


class Kind(NamedTuple):
    new: Callable[[], Any]
    rows: Callable[..., list]
    as_array: Callable[[Any], np.ndarray]

    def fed(self, *batches):
        acc = self.new()
        for batch in batches:
            acc.update(*batch)
        return acc

    def result(self, acc):
        return self.as_array(acc.compute())

    def same(self, first, second):
        np.testing.assert_array_equal(self.result(first), self.result(second))
        assert first.rows == second.rows


KINDS = {
    "exact": Kind(Accumulator, binary_rows, table),
    "bounded": Kind(lambda: Accumulator(max_bins=8), binary_rows, table),
    "multiclass": Kind(OneVsRestAccumulator, multiclass_rows, tables),
    "logits": Kind(lambda: OneVsRestAccumulator(from_logits=True), multiclass_rows, tables),
    "bounded multilabel": Kind(lambda: OneVsRestAccumulator(max_bins=8), multilabel_rows, tables),
    "grouped": Kind(GroupedRows, grouped_rows, sorted_rows),
}


@pytest.fixture(params=KINDS)
def kind(request, monkeypatch):
    # Low limits, so that these few rows are counted, binned and dealt out many times over.
    monkeypatch.setattr(scores, "_FEWEST_ROWS_TO_COUNT", 100)
    monkeypatch.setattr(one_vs_rest, "_BLOCK_ROWS", 64)
    monkeypatch.setattr(batches, "CHUNK_SCORES", 200)
    monkeypatch.setattr(batches, "_CHUNK_SCORES_PER_BIN", 0)
    return KINDS[request.param]


@pytest.fixture(params=[3, 2000], ids=["tied", "spread"])
def data(request, kind, rng):
    return kind.rows(rng, request.param)


def part(data, rows):
    return [column[rows].copy() for column in data]
