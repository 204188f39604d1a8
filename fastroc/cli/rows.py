"""The checked rows of all files, in batches, with errors that name the file, column and row."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
from tqdm import tqdm

from fastroc._inputs.numbers import check_scores, check_weights
from fastroc.cli.cells import Column, Labels, Numbers, read_groups
from fastroc.cli.tables import Table, connect, explain, find_files, open_table

PROGRESS_AFTER_SECONDS = 1.0


class Columns(NamedTuple):
    label: str
    scores: list[str]
    weight: str | None
    group: str | None

    def names(self) -> list[str]:
        given = [self.label, *self.scores, self.weight, self.group]
        return [name for name in given if name is not None]


class Batch(NamedTuple):
    positive: np.ndarray
    scores: dict[str, np.ndarray]
    weights: np.ndarray | None
    groups: pa.DictionaryArray | None


def read_rows(files: Sequence[str], columns: Columns, pos_label: str | None) -> Iterator[Batch]:
    paths, labels = find_files(files), Labels(columns.label, pos_label)
    progress = tqdm(
        unit=" rows", unit_scale=True, leave=False, delay=PROGRESS_AFTER_SECONDS, disable=None
    )
    has_weight = False
    with connect() as connection, progress:
        for number, path in enumerate(paths, 1):
            progress.set_description(f"Reading file {number} of {len(paths)}", refresh=False)
            try:
                table = open_table(connection, path, columns.names())
                for batch in _check_table(table, columns, labels):
                    progress.update(len(batch.positive))
                    has_weight = has_weight or batch.weights is None or bool(batch.weights.any())
                    yield batch
            except (ValueError, OSError, duckdb.Error) as error:
                raise ValueError(f"{path}: {explain(error)}") from error
    if not labels.seen:
        raise ValueError(f"{paths[0]}: there is a header but no rows.")
    if not has_weight:
        raise ValueError(f"{paths[0]}: every weight in column {columns.weight!r} is zero.")
    labels.finish()


def _check_table(table: Table, columns: Columns, labels: Labels) -> Iterator[Batch]:
    numbers, rows = Numbers(table.separator), 0
    for arrays in table.batches:
        if len(arrays[0]) == 0:
            continue
        # In the order of `Columns.names`.
        cells = map(Column, arrays, columns.names(), repeat(rows))
        yield Batch(
            labels.read(next(cells)),
            {name: numbers.read(next(cells), check_scores) for name in columns.scores},
            numbers.read(next(cells), _check_weights) if columns.weight else None,
            read_groups(next(cells)) if columns.group else None,
        )
        rows += len(arrays[0])
    if numbers.doubt:
        raise numbers.doubt


def _check_weights(weights: np.ndarray) -> np.ndarray:
    return check_weights(weights, allow_all_zero=True)[0]  # Another batch may have the weight.
