"""Finding files and their headers, and reading the wanted columns as Arrow batches.

DuckDB reads them, with all of its guessing turned off. Paths and column names reach it as bound
values only: queries select columns by position.
"""

import csv
import glob
import io
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

BATCH_ROWS = 1 << 18
HEADER_LINES = 100
_LONGEST_LINE = 1 << 21  # DuckDB's own limit
_COMPRESSION = {".gz": "gzip", ".zst": "zstd"}
_NUMERIC_TYPES = re.compile(r"BOOLEAN|FLOAT|DOUBLE|U?(TINYINT|SMALLINT|INTEGER|BIGINT)")
_UNEVEN, _MIXED = "Expected Number of Columns", "state machine"  # in DuckDB's errors
_BROKEN_LINES = "the file mixes kinds of line ending, or has a stray quote. Save it again."
SEPARATORS = ",;\t|"
_NUMBER = re.compile(r"\s*[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?\s*", re.IGNORECASE)


class Header(NamedTuple):
    names: list[str]
    separator: str
    rows_above: int
    row_width: int  # how many cells each row of data must have


class OpenFile(NamedTuple):
    batches: Iterator[list[pa.Array]]  # the wanted columns, as numbers, bools or text
    separator: str | None = None


def connect() -> duckdb.DuckDBPyConnection:
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "enable_external_file_cache": False,  # It would keep the whole file in memory.
        "temp_directory": "",
    }
    connection = duckdb.connect(config=config)
    connection.execute("SET enable_progress_bar = false")
    return connection


def find_files(patterns: Sequence[str]) -> list[str]:
    """Each name as it is, or else as a pattern, since not every shell expands those."""
    paths: dict[str, str] = {}  # as given, by real path
    for pattern in patterns:
        stars_only = "*".join(map(glob.escape, pattern.split("*")))
        matches = [] if os.path.exists(pattern) else glob.glob(stars_only, recursive=True)
        for path in sorted(matches) or [pattern]:
            if os.path.isdir(path):
                example = os.path.join(path, "*.parquet")
                raise ValueError(f"{path}: this is a folder. Name its files, as in {example}")
            if not os.path.exists(path):
                raise ValueError(f"{path}: no such file.")
            if not os.path.isfile(path):  # Looking for the header would use up a pipe's rows.
                raise ValueError(f"{path}: this is a pipe or a device. Save the rows to a file.")
            if (real := os.path.realpath(path)) in paths:
                raise ValueError(
                    f"{path}: this file is given twice, so its rows would count twice."
                )
            paths[real] = path
    return list(paths.values())


def open_file(connection: duckdb.DuckDBPyConnection, path: str, wanted: Sequence[str]) -> OpenFile:
    # An absolute path cannot pass for a URL, and an escaped one matches no other file.
    literal = glob.escape(os.path.realpath(path))
    with open(path, "rb") as file:
        if file.read(4) == b"PAR1":
            return OpenFile(_parquet_batches(connection, literal, wanted))
    stem, suffix = os.path.splitext(path.lower())
    compression = _COMPRESSION.get(suffix)
    is_json = (stem if compression else stem + suffix).endswith((".jsonl", ".ndjson", ".json"))
    if compression or is_json:
        _check_whole(path, compression, is_json)
    source = [literal, compression or "uncompressed"]
    if is_json:
        return OpenFile(_json_batches(connection, source, wanted))
    with io.TextIOWrapper(pa.input_stream(path, compression), "utf-8-sig", newline="") as text:
        lines = [text.readline(_LONGEST_LINE) for _ in range(HEADER_LINES)]
    header = find_header(lines, wanted)
    return OpenFile(_csv_batches(connection, source, wanted, header), header.separator)


def explain(error: Exception) -> str:
    """A reader's error without DuckDB's advice, which names options that the command lacks."""
    text = str(error)
    if isinstance(error, UnicodeError) or "not utf-8 encoded" in text:
        return "this is not UTF-8 text. Save it as CSV in UTF-8 (plain, .gz or .zst) or Parquet."
    if re.match("zlib|ZSTD|Truncated compressed", text):
        return f"the file is damaged, or not compressed as its name says ({text})."
    if _MIXED in text:
        return _BROKEN_LINES
    if line := re.search(r"CSV Error on Line: (\d+)", text):
        if counts := re.search(_UNEVEN + r": (\d+) Found: (\d+)", text):
            relation = "more" if int(counts[2]) > int(counts[1]) else "fewer"
            return f"line {line[1]} has {relation} cells than the header."
        if "unterminated quote" in text:
            return f"line {line[1]} has a quote that is stray or never closed, or an odd ending."
    return re.sub(r"^([A-Z][A-Za-z ]* Error: )+", "", text).partition("\n")[0]


def _check_whole(path: str, compression: str | None, is_json: bool) -> None:
    """DuckDB ignores a wrong gzip checksum, a cut-off zstd stream and an unclosed JSON array."""
    first = last = b""
    with pa.input_stream(path, compression) as stream:  # It raises for the first two.
        while block := stream.read(1 << 20):
            block = block.strip()
            first, last = first or block[:1], block[-1:] or last
    if is_json and first == b"[" and last != b"]":
        raise ValueError("the JSON array is never closed, so the file may be cut off.")


def _parquet_batches(
    connection: duckdb.DuckDBPyConnection, literal: str, wanted: Sequence[str]
) -> Iterator[list[pa.Array]]:
    # The schema has the true names; a query renames those that differ only in letter case.
    schema = connection.execute("SELECT name, num_children FROM parquet_schema(?)", [literal])
    names, nested = [], 0
    for name, children in schema.fetchall()[1:]:
        if not nested:
            names.append(name)
        nested = max(nested - 1, 0) + (children or 0)
    source = "read_parquet(?, hive_partitioning = false)"
    types = connection.execute(f"DESCRIBE FROM {source}", [literal]).fetchall()
    columns = [
        f"#{at + 1}" if _NUMERIC_TYPES.fullmatch(types[at][1]) else f"#{at + 1}::VARCHAR"
        for at in find_columns(wanted, names)
    ]
    yield from _batches(connection, columns, source, [literal])


def _json_batches(
    connection: duckdb.DuckDBPyConnection, source: list[str], wanted: Sequence[str]
) -> Iterator[list[pa.Array]]:
    options = "?, compression = ?, format = 'auto', hive_partitioning = false"
    query = f"SELECT json_keys(json) FROM read_json_objects({options}) LIMIT 1"
    found = [key for (keys,) in connection.execute(query, source).fetchall() for key in keys or []]
    if not found:
        raise ValueError('there are no rows. Each should be an object, as in {"y": 1, "p": 0.9}.')
    keys = [found[at] for at in find_columns(wanted, found)]
    types = dict.fromkeys(keys, "VARCHAR")
    columns = [f"#{list(types).index(key) + 1}" for key in keys]
    reader = f"read_json({options}, records = true, columns = ?)"
    yield from _batches(connection, columns, reader, [*source, types])


def _csv_batches(
    connection: duckdb.DuckDBPyConnection, source: list[str], wanted: Sequence[str], header: Header
) -> Iterator[list[pa.Array]]:
    names, positions = header.names, find_columns(wanted, header.names)
    batches = _csv_rows(connection, source, positions, header)
    # The header is read as a row, to prove that DuckDB skipped the lines above it and no others.
    top = next(batches, None)
    if top is None or (top[0][0].as_py() or "").strip() != names[positions[0]]:
        raise ValueError(_BROKEN_LINES)
    rows = 0
    for *batch, ragged in itertools.chain([[column[1:] for column in top]], batches):
        if (row := first_true(ragged.is_valid())) is not None:
            raise ValueError(
                f"row {rows + row + 1} does not have the header's {len(names)} cells: "
                f"{quoted(ragged[row])}."
            )
        rows += len(ragged)
        yield batch


def _csv_rows(
    connection: duckdb.DuckDBPyConnection, source: list[str], positions: list[int], header: Header
) -> Iterator[list[pa.Array]]:
    """The wanted cells of each row that holds anything, and then its text if it is ragged.

    DuckDB's strict mode stops at harmless things too: a line of spaces, a separator at the end of
    a line, a change of line ending. Its lenient mode takes over from there, but it would drop extra
    cells and hide rows behind a stray quote, so the query checks for both.
    """

    def read(count: int, ragged: str, strict: bool, start: int) -> Iterator[list[pa.Array]]:
        cells = [f"c{at}" for at in range(count)]
        is_filled = " OR ".join(f"trim({cell}, E' \\t') <> ''" for cell in cells)
        # An empty cell is '', and an absent one NULL.
        reader = f"""read_csv(
            ?, compression = ?, delim = ?, skip = ?, columns = ?, strict_mode = {strict},
            parallel = {strict}, null_padding = {not strict}, header = false, auto_detect = false,
            hive_partitioning = false, comment = '', quote = '"', escape = '"',
            nullstr = chr(10), allow_quoted_nulls = false
        ) WHERE {is_filled} OFFSET {start}"""
        values = [*source, header.separator, header.rows_above, dict.fromkeys(cells, "VARCHAR")]
        return _batches(connection, [*(cells[at] for at in positions), ragged], reader, values)

    named, width, rows = len(header.names), header.row_width, 0
    try:
        for batch in read(named, "NULL::VARCHAR", True, 0):
            rows += len(batch[0])
            yield batch
        if rows == 0:  # Not even the header: `skip` ran past a change of line ending.
            raise duckdb.InvalidInputException(_MIXED)
    except (duckdb.Error, OSError) as stop:
        if _UNEVEN not in str(stop) and _MIXED not in str(stop):
            raise
        cells = [f"c{at}" for at in range(max(named, width) + 1)]
        text = f"concat_ws(chr({ord(header.separator)}), {', '.join(cells)})"
        unnamed = f"concat({', '.join(cells[named:])})"
        ragged = f"""CASE
            WHEN regexp_matches({text}, '[\\r\\n]') AND row_number() OVER () > 1
                THEN error('hidden rows')
            WHEN c{width - 1} IS NULL OR c{width} IS NOT NULL OR trim({unnamed}) <> '' THEN {text}
        END"""
        try:
            yield from read(len(cells), ragged, False, rows)
        except (duckdb.Error, OSError) as error:
            raise (stop if "hidden rows" in str(error) else error) from None


def _batches(
    connection: duckdb.DuckDBPyConnection, columns: list[str], source: str, values: Sequence[object]
) -> Iterator[list[pa.Array]]:
    selected = ", ".join(f"{column} AS out{at}" for at, column in enumerate(columns))
    query = connection.sql(f"SELECT {selected} FROM {source}", params=list(values))
    for batch in query.to_arrow_reader(BATCH_ROWS):
        yield batch.columns


def find_columns(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """The position of each wanted name. An exact match comes before one in another spelling."""
    positions = []
    for name in wanted:
        found = [at for at, other in enumerate(names) if other == name]
        found = found or [at for at, other in enumerate(names) if _plain(other) == _plain(name)]
        if len(found) != 1:
            problem = "more than one column matches" if found else "there is no column"
            raise ValueError(f"{problem} {name!r}. The columns are {listing(names)}.")
        positions.append(found[0])
    return positions


def find_header(lines: list[str], wanted: Sequence[str]) -> Header:
    """The first row that holds the most wanted names, under any separator."""
    plain = {_plain(name) for name in wanted}
    rows_by_separator = {separator: _split(lines, separator) for separator in SEPARATORS}

    def header_likeness(place: tuple[str, int]) -> tuple[int, int, int]:
        separator, at = place
        cells = [cell for cell in rows_by_separator[separator][at] if cell.strip()]
        words = sum(not _NUMBER.fullmatch(cell) for cell in cells)
        found = len(plain.intersection(map(_plain, cells)))
        # If names are missing, the error shows the row with the most text: the likeliest header.
        return found, 0 if found == len(plain) else words, -at

    places = [
        (separator, at) for separator, rows in rows_by_separator.items() for at in range(len(rows))
    ]
    if not places or not any(line.strip() for line in lines):
        raise ValueError("the file is empty, or is not a table.")
    separator, at = max(places, key=header_likeness)
    rows = rows_by_separator[separator]
    names = [name.strip() for name in rows[at]]
    if len(names) == 1:
        raise ValueError(
            f"no line has the columns {listing(wanted)}; the nearest is {quoted(names[0])}. "
            "Separate cells by a comma, semicolon, tab or |, and close every quote."
        )
    positions = find_columns(wanted, names)
    for number, row in enumerate(rows[:at], 1):
        if len(row) == len(names) and any(_NUMBER.fullmatch(row[p]) for p in positions[1:]):
            raise ValueError(f"line {number} looks like data but is above the header. Move it.")
    first_row = next((row for row in rows[at + 1 :] if "".join(row).strip()), [])
    # The header and the rows may differ by separators at the end of the line, and by no more.
    shared = min(len(names), len(first_row))
    trailing_only = not "".join(names[shared:] + first_row[shared:]).strip()
    return Header(names, separator, at, len(first_row if trailing_only else names))


def _plain(name: str) -> str:
    # `numpy.savetxt` starts its header with "# ".
    return re.sub(r"^# |[\s_-]", "", name).casefold()


def _split(lines: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # Under the wrong separator a row can be one overlong cell.
        rows.extend(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    return rows


def first_true(flags: pa.Array) -> int | None:
    return int(np.from_dlpack(flags.cast(pa.int8())).argmax()) if flags.true_count else None


def listing(values: Iterable[object], limit: int = 30) -> str:
    shown = [quoted(value) for value in values]
    rest = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
