"""The checked rows of all files, in batches, with errors that name the file, column and row."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import duckdb
import numpy as np
import pyarrow as pa
from tqdm import tqdm

from fastroc._inputs.errors import BadValueError
from fastroc._inputs.numbers import check_scores, check_weights
from fastroc.cli.cells import Labels, Numbers, read_groups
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
    scores: list[np.ndarray]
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
        cells = dict(zip(columns.names(), arrays, strict=True))
        weight, group = columns.weight, columns.group
        try:
            positive = labels.read(cells[columns.label])
            scores = [check_scores(numbers.read(cells[s], s, rows), s) for s in columns.scores]
            weights = None if weight is None else numbers.read(cells[weight], weight, rows)
            if weights is not None:
                check_weights(weights, allow_all_zero=True)
            groups = None if group is None else read_groups(cells[group], group)
        except BadValueError as error:
            name = error.argument if error.argument in cells else str(weight)
            raise _locate(error, name, rows) from None
        rows += len(positive)
        yield Batch(positive, scores, weights, groups)
    if numbers.doubt:
        raise _locate(numbers.doubt, numbers.doubt.argument, 0)


def _locate(error: BadValueError, name: str, rows_before: int) -> ValueError:
    row = rows_before + cast(int, error.position) + 1
    problem = error.problem.rstrip(",")
    return ValueError(f"row {row} of column {name!r} has {problem}. {error.remedy}")
