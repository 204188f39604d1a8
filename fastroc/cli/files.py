"""Finding files, and reading the wanted columns as Arrow batches.

DuckDB reads them, with all of its guessing turned off. Paths and column names reach it as bound
values only: queries select columns by position.
"""

import glob
import io
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from fastroc.cli.header import (
    MOST_COLUMNS,
    SPACED_CELL,
    SPACES,
    Header,
    find_columns,
    find_header,
    listing,
    numbered,
    numbered_header,
    quoted,
)

BATCH_ROWS = 1 << 18
HEADER_LINES = 100
_LONGEST_LINE = 16_000_000
_COMPRESSION = {".gz": "gzip", ".zst": "zstd"}
_NOT_DATA = (".html", ".htm", ".png", ".svg", ".pdf", ".md", ".crc")
_NUMERIC_TYPES = re.compile(r"BOOLEAN|FLOAT|DOUBLE|U?(TINYINT|SMALLINT|INTEGER|BIGINT)")
_BROKEN_LINES = "the file mixes kinds of line ending, or has a stray quote. Save it again."
# It then takes any line ending. Left to assume CRLF, it would lose the character after a lone CR.
_LENIENT = (
    f"strict_mode = false, parallel = false, new_line = '\\n', max_line_size = {_LONGEST_LINE}"
)
_NO_GUESSING = "header = false, auto_detect = false, hive_partitioning = false, comment = ''"
_WHOLE_LINES = f"""read_csv(
    ?, compression = ?, columns = {{line: 'VARCHAR'}}, delim = '', quote = '', escape = '',
    {_LENIENT}, {_NO_GUESSING}
)"""

Batches = Iterator[list[pa.Array]]  # the wanted columns, as numbers, bools or text


class EmptyFileError(ValueError):
    """A fault in a file that was named, but not in one part of many."""


class OpenFile(NamedTuple):
    batches: Batches
    separator: str | None = None


def connect() -> duckdb.DuckDBPyConnection:
    config: dict[str, str | bool | int | float | list[str]] = {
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
        matches = [match for match in matches if not _is_in_scratch_folder(match, pattern)]
        found = [path for match in sorted(matches) or [pattern] for path in _data_files(match)]
        if not found:
            raise ValueError(f"{pattern}: this folder has no data files.")
        for path in found:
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


def _is_in_scratch_folder(match: str, pattern: str) -> bool:
    """Whether a `*` led into a folder such as `_temporary`, whose files repeat the others."""
    folders = Path(match if os.path.isdir(match) else os.path.dirname(match)).parts
    named = [part for part in Path(pattern).parts if part.startswith("_")]
    return sum(part.startswith("_") for part in folders) > len(named)


def _data_files(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
        return
    for name in sorted(os.listdir(path)):
        if not name.startswith(("_", ".")) and not name.lower().endswith(_NOT_DATA):
            yield from _data_files(os.path.join(path, name))


def open_file(
    connection: duckdb.DuckDBPyConnection, path: str, wanted: Sequence[str], has_header: bool
) -> OpenFile:
    literal = _literal(path)
    with open(path, "rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return OpenFile(_parquet_batches(connection, literal, wanted, has_header))
    stem, suffix = os.path.splitext(path.lower())
    compression = _COMPRESSION.get(suffix) if magic else None
    is_json = (stem if compression else stem + suffix).endswith((".jsonl", ".ndjson", ".json"))
    if compression or is_json:
        _check_whole(path, compression, is_json)
    source = [literal, compression or "uncompressed"]
    if is_json:
        return OpenFile(_json_batches(connection, source, wanted, has_header))
    with io.TextIOWrapper(pa.input_stream(path, compression), "utf-8-sig", newline="") as text:
        lines = [text.readline(_LONGEST_LINE) for _ in range(HEADER_LINES)]
        # pandas saves a frame without columns as two quotes.
        if all(line.strip() in ("", '""') for line in itertools.chain(lines, text)):
            raise EmptyFileError("the file is empty. Leave it out, or name its folder.")
    header = (find_header if has_header else numbered_header)(lines, wanted)
    return OpenFile(_text_batches(connection, source, wanted, header), header.separator)


def _literal(path: str) -> str:
    """An absolute path cannot pass for a URL, and an escaped one matches no other file."""
    real = os.path.realpath(path)
    literal = glob.escape(real)
    if re.search("[\ud800-\udfff]", real):  # Python's stand-ins for bytes that are not UTF-8
        raise ValueError("the file's path is not in UTF-8. Rename the file or its folder.")
    if literal != real and os.sep == "/" and "\\" in real:  # DuckDB splits a pattern there.
        raise ValueError("a path cannot hold both a backslash and [, * or ?. Rename the file.")
    return literal


def explain(error: Exception) -> str:
    """A reader's error without DuckDB's advice, which names options that the command lacks.

    Only the message depends on DuckDB's wording, and never which rows are read.
    """
    text = str(error)
    if isinstance(error, UnicodeError) or "not utf-8 encoded" in text:
        return "this is not UTF-8 text. Save it as CSV in UTF-8 (plain, .gz or .zst) or Parquet."
    if re.match("zlib|ZSTD|Truncated compressed", text):
        return f"the file is damaged, or not compressed as its name says ({text})."
    if "state machine" in text:
        return _BROKEN_LINES
    if "Maximum line size" in text:
        return f"a line has over {_LONGEST_LINE // 10**6} MB, or a quote is never closed."
    if line := re.search(r"CSV Error on Line: (\d+)", text):
        if counts := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", text):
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
    connection: duckdb.DuckDBPyConnection, literal: str, wanted: Sequence[str], named: bool
) -> Batches:
    # The schema has the true names; a query renames those that differ only in letter case.
    schema = connection.execute("SELECT name, num_children FROM parquet_schema(?)", [literal])
    names, nested = [], 0
    for name, children in schema.fetchall()[1:]:
        if not nested:
            names.append(name)
        nested = max(nested - 1, 0) + (children or 0)
    source = "read_parquet(?, hive_partitioning = false)"
    positions = find_columns(wanted, names if named else numbered(len(names)))
    cells = [f"#{at + 1}" for at in positions]
    # Describing every column takes quadratic time.
    types = connection.execute(f"DESCRIBE SELECT {', '.join(cells)} FROM {source}", [literal])
    columns = [
        cell if _NUMERIC_TYPES.fullmatch(kind) else f"{cell}::VARCHAR"
        for cell, (_, kind, *_) in zip(cells, types.fetchall(), strict=True)
    ]
    yield from _batches(connection, columns, source, [literal])


def _json_batches(
    connection: duckdb.DuckDBPyConnection, source: list[str], wanted: Sequence[str], named: bool
) -> Batches:
    options = "?, compression = ?, format = 'auto', hive_partitioning = false"
    # Some writers leave out a key whose value is null, so the first object may not have all.
    query = f"SELECT json_keys(json) FROM read_json_objects({options}) LIMIT {HEADER_LINES}"
    objects = connection.execute(query, source).fetchall()
    found = list(dict.fromkeys(key for (keys,) in objects for key in keys or []))
    if not found:
        kind = ValueError if objects else EmptyFileError
        raise kind('there are no rows. Each should be an object, as in {"y": 1, "p": 0.9}.')
    keys = [found[at] for at in find_columns(wanted, found if named else numbered(len(found)))]
    types = dict.fromkeys(keys, "VARCHAR")
    if len({key.encode().lower() for key in types}) < len(types):  # DuckDB folds ASCII's case.
        raise ValueError(f"two of the keys {listing(types)} differ only in case. Rename one.")
    columns = [f"#{list(types).index(key) + 1}" for key in keys]
    reader = f"read_json({options}, records = true, columns = ?)"
    yield from _batches(connection, columns, reader, [*source, types])


def _text_batches(
    connection: duckdb.DuckDBPyConnection, source: list[str], wanted: Sequence[str], header: Header
) -> Batches:
    names, positions = header.names, find_columns(wanted, header.names)
    if len(names) > MOST_COLUMNS:
        raise ValueError(
            f"there are {len(names):,} columns, and text files may have {MOST_COLUMNS:,}. "
            "Save the columns that you need."
        )
    read = _spaced_rows if header.separator == SPACES else _csv_rows
    batches, expected = read(connection, source, positions, header), "other rows'"
    if header.rows_above is not None:
        # The header is read as a row, to prove that DuckDB skipped the lines above it and no more.
        top = next(batches, None)
        if top is None or (top[0][0].as_py() or "").strip() != names[positions[0]]:
            raise ValueError(_BROKEN_LINES)
        batches, expected = itertools.chain([[column[1:] for column in top]], batches), "header's"
    rows = 0
    for *batch, ragged in batches:
        if (row := first_true(ragged.is_valid())) is not None:
            raise ValueError(
                f"row {rows + row + 1} does not have the {expected} {len(names)} cells: "
                f"{quoted(ragged[row])}."
            )
        rows += len(ragged)
        yield batch


def _spaced_rows(
    connection: duckdb.DuckDBPyConnection, source: list[str], positions: list[int], header: Header
) -> Batches:
    """As `_csv_rows`. DuckDB's separator cannot be a run of spaces, so it reads whole lines."""
    width = len(header.names)
    lines = f"""SELECT line, regexp_extract_all(line, '{SPACED_CELL}') AS cells FROM {_WHOLE_LINES}
        WHERE trim(line, E' \\t') <> '' OFFSET {header.rows_above or 0}"""
    # Counted from the end, so that a "#" may start the header.
    columns = [f"trim(cells[{at - width}], '\"')" for at in positions]
    ragged = f"CASE WHEN len(cells) <> {width} THEN line END"
    return _batches(connection, [*columns, ragged], f"({lines})", source)


def _csv_rows(
    connection: duckdb.DuckDBPyConnection, source: list[str], positions: list[int], header: Header
) -> Batches:
    """The wanted cells of each row that holds anything, and then its text if it is ragged.

    DuckDB's strict mode stops at harmless things too: a line of spaces, a separator at the end of
    a line, a change of line ending. Its lenient mode takes over from there, but it would drop extra
    cells and hide rows behind a stray quote, so both are checked for.
    """

    def read(cells: list[str], ragged: str, mode: str, start: int) -> Batches:
        filled = (f"trim({text}, E' \\t') <> ''" for text in ("c0", f"concat({', '.join(cells)})"))
        # An empty cell is '', and an absent one NULL.
        reader = f"""read_csv(
            ?, compression = ?, delim = ?, skip = ?, columns = ?, {mode}, {_NO_GUESSING},
            quote = '"', escape = '"', nullstr = chr(10), allow_quoted_nulls = false
        ) WHERE {" OR ".join(filled)} OFFSET {start}"""
        layout = [header.separator, header.rows_above or 0, dict.fromkeys(cells, "VARCHAR")]
        columns = [*(cells[at] for at in positions), ragged]
        return _batches(connection, columns, reader, [*source, *layout])

    named, width, rows = len(header.names), header.row_width, 0
    cells = [f"c{at}" for at in range(max(named, width) + 1)]
    stop: Exception = ValueError(_BROKEN_LINES)
    try:
        for batch in read(cells[:named], "NULL::VARCHAR", "strict_mode = true", 0):
            rows += len(batch[0])
            yield batch
        if rows:  # With not even the header, `skip` ran past a change of line ending.
            return
    except (duckdb.Error, OSError) as error:
        stop = error
    if _has_open_quote(connection, source, header):
        raise stop
    text = f"concat_ws(chr({ord(header.separator)}), {', '.join(cells)})"
    ragged = f"""CASE WHEN c{width - 1} IS NULL OR c{width} IS NOT NULL
        OR trim(concat({", ".join(cells[named:])})) <> '' THEN {text} END"""
    yield from read(cells, ragged, f"{_LENIENT}, null_padding = true", rows)


def _has_open_quote(
    connection: duckdb.DuckDBPyConnection, source: list[str], header: Header
) -> bool:
    """Whether a line below the header has a quoted cell that does not end with its quote."""
    mark = re.escape(header.separator)
    cell = f' *("([^"]|"")*" *|[^" {mark}][^{mark}]*)?'
    query = f"""SELECT 1 FROM (FROM {_WHOLE_LINES} OFFSET {header.last_line})
        WHERE contains(line, '"') AND NOT regexp_full_match(line, ?) LIMIT 1"""
    return bool(connection.execute(query, [*source, f"{cell}({mark}{cell})*"]).fetchall())


def _batches(
    connection: duckdb.DuckDBPyConnection, columns: list[str], source: str, values: Sequence[object]
) -> Batches:
    selected = ", ".join(f"{column} AS out{at}" for at, column in enumerate(columns))
    query = connection.sql(f"SELECT {selected} FROM {source}", params=list(values))
    for batch in query.to_arrow_reader(BATCH_ROWS):
        yield batch.columns


def first_true(flags: pa.Array) -> int | None:
    return int(np.from_dlpack(flags.cast(pa.int8())).argmax()) if flags.true_count else None
