"""The checked rows of all files, in batches, with errors that name the file, column and row.

Cells become labels, numbers and group names with nothing guessed and nothing rounded. Arrow's
`to_numpy` and its Python scalars import pandas where that is installed, which takes longer than
reading millions of rows. This module uses neither.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import reduce
from itertools import repeat
from typing import NamedTuple, cast

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tqdm import tqdm

from fastroc._inputs.errors import BadValueError
from fastroc._inputs.numbers import check_scores, check_weights
from fastroc.cli.files import (
    EmptyFileError,
    OpenFile,
    connect,
    explain,
    find_files,
    first_true,
    open_file,
)
from fastroc.cli.header import listing, quoted

PROGRESS_AFTER_SECONDS = 1.0
_NUMBER = r"^[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,9})?$"
_MAY_BE_THOUSANDS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_MARK_NAMES = {".": "point", ",": "comma"}
_MISSING = r"(?i)^([-+]?nan|na|n/a|#n/a|<na>|null|)$"
_MISSING_KEY = r"^(nan|NaN|)$"  # NA is Namibia, or North America.
_FILL_OR_DROP = "Fill it in, or leave such rows out with --drop-missing."
_EXACT_IN_FLOAT64 = 2**53


class ColumnNames(NamedTuple):
    label: str
    scores: Sequence[str]
    weight: str | None = None
    groups: Sequence[str] = ()
    cluster: str | None = None

    def key_columns(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [*self.groups, self.cluster])))

    def in_order(self) -> list[str]:
        return [*filter(None, [self.label, *self.scores, self.weight]), *self.key_columns()]


class Batch(NamedTuple):
    positive: np.ndarray
    scores: dict[str, np.ndarray]
    weights: np.ndarray | None
    keys: dict[str, pa.DictionaryArray]  # of groups and clusters


@dataclass
class Reader:
    """Iterating reads the files, and counts the rows that were used and dropped."""

    files: Sequence[str]
    columns: ColumnNames
    pos_label: str | None = None
    has_header: bool = True
    drop_missing: bool = False
    rows_by_path: dict[str, int] = field(init=False)
    dropped: int = field(init=False, default=0)

    def __post_init__(self) -> None:
        self.rows_by_path = dict.fromkeys(find_files(self.files), 0)

    def __iter__(self) -> Iterator[Batch]:
        paths, labels = list(self.rows_by_path), LabelReader(self.columns.label, self.pos_label)
        progress = tqdm(
            unit=" rows", unit_scale=True, leave=False, delay=PROGRESS_AFTER_SECONDS, disable=None
        )
        has_weight = False
        with connect() as connection, progress:
            for number, path in enumerate(paths, 1):
                progress.set_description(f"Reading file {number} of {len(paths)}", refresh=False)
                try:
                    file = open_file(connection, path, self.columns.in_order(), self.has_header)
                    for batch in self._checked_batches(file, labels):
                        progress.update(len(batch.positive))
                        self.rows_by_path[path] += len(batch.positive)
                        has_weight |= batch.weights is None or bool(batch.weights.any())
                        yield batch
                except (ValueError, OSError, duckdb.Error) as error:
                    if path in self.files or not isinstance(error, EmptyFileError):
                        raise ValueError(f"{path}: {explain(error)}") from error
        if not labels.seen:
            problem = "a header but no rows" if paths[0] in self.files else "no row in any file"
            if self.dropped:
                problem = f"no row left: all {self.dropped:,} have a missing cell"
            raise ValueError(f"{self.files[0]}: there is {problem}.")
        if not has_weight:
            raise ValueError(f"{paths[0]}: every weight in column {self.columns.weight!r} is zero.")
        labels.finish()

    def _checked_batches(self, file: OpenFile, labels: LabelReader) -> Iterator[Batch]:
        columns, numbers, rows = self.columns, NumberReader(file.separator), 0
        names, keys = columns.in_order(), columns.key_columns()
        markers = [_MISSING] * (len(names) - len(keys)) + [_MISSING_KEY] * len(keys)
        if re.match(_MISSING, self.pos_label or "1"):  # Then such words name classes.
            markers[0] = "^$"
        for arrays in file.batches:
            arrays = [pc.utf8_trim_whitespace(a) if a.type == pa.string() else a for a in arrays]
            places: range | np.ndarray = range(rows, rows + len(arrays[0]))
            rows += len(places)
            if self.drop_missing and len(places):
                kept = pc.invert(reduce(pc.or_, map(_is_missing, arrays, markers, strict=True)))
                self.dropped += kept.false_count
                arrays = [array.filter(kept) for array in arrays]
                places = places[0] + np.flatnonzero(np.from_dlpack(kept.cast(pa.int8())))
            if len(places):
                parts = map(ColumnBatch, arrays, names, markers, repeat(places))
                yield Batch(
                    labels.read(next(parts)),
                    {name: numbers.read(next(parts), check_scores) for name in columns.scores},
                    numbers.read(next(parts), _check_weights) if columns.weight else None,
                    {name: read_keys(next(parts), name == columns.cluster) for name in keys},
                )
        if numbers.doubt:
            raise numbers.doubt


class ColumnBatch:
    """One batch of a column's trimmed cells, with none empty, and their places for errors."""

    def __init__(self, cells: pa.Array, name: str, marker: str, places: range | np.ndarray) -> None:
        self.cells, self.name, self.marker, self.places = cells, name, marker, places
        if cells.null_count:
            self.refuse_any(cells.is_null(), "no value")
        if pa.types.is_string(cells.type):
            self.refuse_any(pc.invert(pc.binary_length(cells).cast(pa.bool_())), "no value")

    def error(self, row: int, problem: str, remedy: str) -> ValueError:
        """A `{}` in `problem` shows the cell."""
        if _is_missing(self.cells[row : row + 1], self.marker).true_count:
            remedy = _FILL_OR_DROP
        place = f"row {self.places[row] + 1} of column {self.name!r}"
        return ValueError(f"{place} has {problem.format(quoted(self.cells[row]))}. {remedy}")

    def refuse_any(self, bad: pa.Array, problem: str, remedy: str = _FILL_OR_DROP) -> None:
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
        if re.match(_MISSING, str(label)) and label != self.positive:
            return "a missing value ({})", _FILL_OR_DROP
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


def read_keys(column: ColumnBatch, is_cluster: bool) -> pa.DictionaryArray:
    """Names of groups or clusters as text, so that 7 in a Parquet file is the 7 of a CSV file."""
    if pa.types.is_floating(column.cells.type):
        column.refuse_any(pc.is_nan(column.cells), "no value")
    elif is_cluster:  # A group named nan shows in the report, but a cluster would not.
        column.refuse_any(_is_missing(column.cells, column.marker), "no value")
    encoded = column.cells.dictionary_encode()
    names = encoded.dictionary.cast(pa.string())
    if pa.types.is_floating(encoded.dictionary.type):  # Arrow gives long ids an exponent.
        pairs = zip(encoded.dictionary.to_pylist(), names.to_pylist(), strict=True)
        names = pa.array(
            [f"{x:.0f}" if x % 1 == 0 and abs(x) < 2**63 else text for x, text in pairs],
            pa.string(),
        )
    return pa.DictionaryArray.from_arrays(encoded.indices, names)


def join_keys(parts: list[pa.DictionaryArray]) -> tuple[list[str], np.ndarray]:
    """The distinct names, and each row's index among them."""
    joined = pa.concat_arrays(parts)
    names = joined.dictionary
    # pandas saves the id 7 as 7.0 in any part that also has a blank one.
    whole = pc.replace_substring_regex(names, r"^(-?\d+)\.0$", r"\1")
    merged = pc.if_else(pc.is_in(whole, names), whole, names).dictionary_encode()
    if len(merged.dictionary) == len(names):
        return names.to_pylist(), np.from_dlpack(joined.indices)
    return merged.dictionary.to_pylist(), np.from_dlpack(merged.indices.take(joined.indices))


def _is_missing(cells: pa.Array, marker: str) -> pa.Array:
    empty = cells.is_null(nan_is_null=True)
    if not pa.types.is_string(cells.type):
        return empty
    return pc.or_kleene(empty, pc.match_substring_regex(cells, marker))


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
