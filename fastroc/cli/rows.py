"""The checked rows of all files, in batches, with errors that name the file, column and row.

Cells become labels, numbers and group names with nothing guessed and nothing rounded. Arrow's
`to_numpy` and its Python scalars import pandas where that is installed, which takes longer than
reading millions of rows. This module uses neither.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import repeat
from typing import NamedTuple, cast

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tqdm import tqdm

from fastroc._inputs.arrays import FILL_OR_DROP
from fastroc._inputs.errors import BadValueError
from fastroc._inputs.numbers import check_scores, check_weights
from fastroc.cli.files import (
    OpenFile,
    connect,
    explain,
    find_files,
    first_true,
    listing,
    open_file,
    quoted,
)

PROGRESS_AFTER_SECONDS = 1.0
_NUMBER = r"^[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,9})?$"
_MAY_BE_THOUSANDS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_MARK_NAMES = {".": "point", ",": "comma"}
_MISSING_LABELS = {"nan", "na", "n/a", "#n/a", "<na>", "null"}
_EXACT_IN_FLOAT64 = 2**53


class ColumnNames(NamedTuple):
    label: str
    scores: list[str]
    weight: str | None
    group: str | None

    def in_order(self) -> list[str]:
        given = [self.label, *self.scores, self.weight, self.group]
        return [name for name in given if name is not None]


class Batch(NamedTuple):
    positive: np.ndarray
    scores: dict[str, np.ndarray]
    weights: np.ndarray | None
    groups: pa.DictionaryArray | None


def read_rows(files: Sequence[str], columns: ColumnNames, pos_label: str | None) -> Iterator[Batch]:
    paths, labels = find_files(files), LabelReader(columns.label, pos_label)
    progress = tqdm(
        unit=" rows", unit_scale=True, leave=False, delay=PROGRESS_AFTER_SECONDS, disable=None
    )
    has_weight = False
    with connect() as connection, progress:
        for number, path in enumerate(paths, 1):
            progress.set_description(f"Reading file {number} of {len(paths)}", refresh=False)
            try:
                file = open_file(connection, path, columns.in_order())
                for batch in _checked_batches(file, columns, labels):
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


class ColumnBatch:
    """One batch of a column's cells, trimmed and with none empty, and its place for errors."""

    def __init__(self, cells: pa.Array, name: str, rows_before: int) -> None:
        self.cells, self.name, self.rows_before = cells, name, rows_before
        if cells.null_count:
            self.refuse_any(cells.is_null(), "no value", FILL_OR_DROP)
        if pa.types.is_string(cells.type):
            self.cells = pc.utf8_trim_whitespace(cells)
            is_empty = pc.invert(pc.binary_length(self.cells).cast(pa.bool_()))
            self.refuse_any(is_empty, "no value", FILL_OR_DROP)

    def error(self, row: int, problem: str, remedy: str) -> ValueError:
        """A `{}` in `problem` shows the cell."""
        place = f"row {self.rows_before + row + 1} of column {self.name!r}"
        return ValueError(f"{place} has {problem.format(quoted(self.cells[row]))}. {remedy}")

    def refuse_any(self, bad: pa.Array, problem: str, remedy: str) -> None:
        if (row := first_true(bad)) is not None:
            raise self.error(row, problem, remedy)


class LabelReader:
    """Finds the positive rows, and checks that all files together hold two classes at most."""

    def __init__(self, name: str, pos_label: str | None) -> None:
        self.name, self.pos_label = name, pos_label
        self.positive = 1 if pos_label is None else _class_of(pos_label)
        self.seen: dict[Decimal | str, str] = {}  # each class, as it was first spelled

    def read(self, column: ColumnBatch) -> np.ndarray:
        encoded = column.cells.dictionary_encode()
        codes: np.ndarray = np.from_dlpack(encoded.indices)
        is_positive = []
        # In order of appearance, so the first bad value is also the first bad row.
        for code, value in enumerate(encoded.dictionary.to_pylist()):
            label = _class_of(str(value))
            self.seen.setdefault(label, str(value))
            if fault := self._fault(label):
                raise column.error(int(np.argmax(codes == code)), *fault)
            is_positive.append(label == self.positive)
        return np.array(is_positive).take(codes)

    def finish(self) -> None:
        if self.pos_label is not None and self.positive not in self.seen:
            raise ValueError(
                f"no row has --pos-label {quoted(self.pos_label)}. "
                f"Column {self.name!r} holds {listing(self.seen.values())}."
            )

    def _fault(self, label: Decimal | str) -> tuple[str, str] | None:
        if label in _MISSING_LABELS and label != self.positive:
            return "a missing value ({})", FILL_OR_DROP
        if isinstance(label, Decimal) and label != label.to_integral_value():
            return "a fraction ({})", "Labels name classes: are --label and --score swapped?"
        if self.pos_label is None and isinstance(label, str) and label.startswith("{"):
            return "a nested value ({})", 'Give each row one label, as in {"y": 1, "p": 0.9}.'
        if len(self.seen) > 2 and label == self.name.casefold():
            return "the header again ({})", "Remove it, or give the parts as separate files."
        if len(self.seen) > 2:
            others = listing(list(self.seen.values())[:2])
            return "a third class ({})", f"The others are {others}. Remove any row of totals."
        if self.pos_label is None and not (set(self.seen) <= {0, 1} or set(self.seen) <= {-1, 1}):
            remedy = "If the row is data, name the positive class with --pos-label."
            return "the label {}", remedy
        return None


class NumberReader:
    """Reads the numbers of one file, which must all have the same decimal mark.

    `1,234` may be a thousand and more, and so may `1.234` between semicolons. Such a cell counts as
    a decimal only if another, such as `0,5`, shows what the mark means in this file.
    """

    def __init__(self, separator: str | None) -> None:
        self.trusted_mark = None if separator == ";" else "."
        self.mark: str | None = None
        self.doubt: ValueError | None = None  # raised at the end, unless a later cell settles it

    def read(self, column: ColumnBatch, check: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """The numbers, as `check` returns them. Its errors get the file's row and column."""
        try:
            return check(self._parse(column))
        except BadValueError as error:
            row = cast(int, error.position)  # A column has one axis.
            raise column.error(row, error.problem.rstrip(","), error.remedy) from None

    def _parse(self, column: ColumnBatch) -> np.ndarray:
        cells = column.cells
        if not pa.types.is_string(cells.type):
            return np.from_dlpack(cells.cast(pa.int8()) if cells.type == pa.bool_() else cells)
        try:
            points = pc.replace_substring(cells, ",", ".")
            values = np.from_dlpack(points.cast(pa.float64()))
        except pa.ArrowInvalid:
            malformed = pc.invert(pc.match_substring_regex(cells, _NUMBER))
            remedy = "Give a plain number, without units or thousands separators."
            column.refuse_any(malformed, "{}, which is not a number", remedy)
            raise
        self._check_marks(column)
        if values.max() >= _EXACT_IN_FLOAT64 or values.min() <= -_EXACT_IN_FLOAT64:
            return np.array([_exact_number(cell) for cell in points.to_pylist()], dtype=object)
        return values

    def _check_marks(self, column: ColumnBatch) -> None:
        cells = column.cells
        marked = {mark: pc.match_substring(cells, mark) for mark in _MARK_NAMES}
        starts = {mark: row for mark in marked if (row := first_true(marked[mark])) is not None}
        for mark in sorted(starts, key=starts.__getitem__):
            self.mark = self.mark or mark
            if mark != self.mark:
                remedy = f"Other numbers have a {_MARK_NAMES[self.mark]}. Use one decimal mark."
                column.refuse_any(marked[mark], f"a {_MARK_NAMES[mark]} in {{}}", remedy)
            if mark == self.trusted_mark:
                continue
            unclear = pc.match_substring_regex(cells, _MAY_BE_THOUSANDS)
            if unclear.true_count < marked[mark].true_count:
                self.trusted_mark, self.doubt = mark, None
            elif self.doubt is None:
                remedy = (
                    f"Its {_MARK_NAMES[mark]} may mark decimals or thousands. "
                    "Remove thousands separators, or give decimals a fourth digit."
                )
                self.doubt = column.error(starts[mark], "an ambiguous number ({})", remedy)


def read_groups(column: ColumnBatch) -> pa.DictionaryArray:
    """Group names as text, so that 7 in a Parquet file is the 7 of a CSV file."""
    if pa.types.is_floating(column.cells.type):
        column.refuse_any(pc.is_nan(column.cells), "no value", FILL_OR_DROP)
    encoded = column.cells.dictionary_encode()
    return pa.DictionaryArray.from_arrays(encoded.indices, encoded.dictionary.cast(pa.string()))


def join_groups(parts: list[pa.DictionaryArray]) -> tuple[list[str], np.ndarray]:
    """The distinct names, and each row's index among them."""
    joined = pa.concat_arrays(parts)
    return joined.dictionary.to_pylist(), np.from_dlpack(joined.indices)


def _checked_batches(file: OpenFile, columns: ColumnNames, labels: LabelReader) -> Iterator[Batch]:
    numbers, rows = NumberReader(file.separator), 0
    for arrays in file.batches:
        if len(arrays[0]) == 0:
            continue
        # In the order of `ColumnNames.in_order`.
        parts = map(ColumnBatch, arrays, columns.in_order(), repeat(rows))
        yield Batch(
            labels.read(next(parts)),
            {name: numbers.read(next(parts), check_scores) for name in columns.scores},
            numbers.read(next(parts), _check_weights) if columns.weight else None,
            read_groups(next(parts)) if columns.group else None,
        )
        rows += len(arrays[0])
    if numbers.doubt:
        raise numbers.doubt


def _check_weights(weights: np.ndarray) -> np.ndarray:
    return check_weights(weights, allow_all_zero=True)[0]  # Another batch may have the weight.


def _exact_number(text: str) -> int | float:
    """A whole number exactly, and any other as the nearest float64."""
    whole = re.fullmatch(r"([-+]?\d{1,400})(\.0*)?", text)
    return int(whole[1]) if whole else float(text)


def _class_of(text: str) -> Decimal | str:
    """One value for every spelling of a class: `TRUE`, `1`, `1.0` and `1,00` are the same."""
    text = text.strip().casefold()
    text = {"true": "1", "false": "0"}.get(text, text)
    return Decimal(text.replace(",", ".")) if re.match(_NUMBER, text) else text
