"""How a text file is laid out, from its first lines, and which of its columns are wanted."""

import csv
import re
from collections.abc import Iterable, Sequence
from statistics import mode
from typing import NamedTuple

MOST_COLUMNS = 20_000  # DuckDB takes seconds to plan a query of more.
SEPARATORS = ",;\t|"
SPACES = " "  # as a separator: any run of spaces and tabs
SPACED_CELL = r'"[^"]*"|[^ \t\r\n]+'
_NUMBER = re.compile(r"\s*[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?\s*", re.IGNORECASE)

Rows = list[list[str]]


class Header(NamedTuple):
    names: list[str]
    separator: str
    rows_above: int | None  # None if the file has no header
    row_width: int  # how many cells each row of data must have
    last_line: int = 0  # of the header, whose cells may hold line breaks


class _Candidate(NamedTuple):
    found: int  # how many of the wanted names the row has
    separator: str
    rows: Rows
    at: int


def find_columns(wanted: Sequence[str], names: Sequence[str], advice: str = "") -> list[int]:
    """The position of each wanted name. An exact match comes before one in another spelling."""
    positions = []
    for name in wanted:
        found = [at for at, other in enumerate(names) if other == name]
        found = found or [at for at, other in enumerate(names) if plain(other) == plain(name)]
        if len(found) != 1:
            problem = "more than one column matches" if found else "there is no column"
            raise ValueError(f"{problem} {name!r}. The columns are {listing(names)}.{advice}")
        positions.append(found[0])
    return positions


def find_header(lines: list[str], wanted: Sequence[str]) -> Header:
    """The first row that holds the most wanted names, under any separator."""
    sought = set(map(plain, wanted))
    found, separator, rows, at = _likeliest_header(lines, SEPARATORS, sought)
    # Spaces come last, since they also separate the words of a title or of a cell.
    if found < len(sought) or (separator == "\t" and not _fits_header(rows[at:])):
        spaced = _likeliest_header(lines, SPACES, sought)
        fits = _fits_header(spaced.rows[spaced.at :]) and not _fits_header(rows[at:])
        if spaced.found > found or (spaced.found == found and (fits or len(rows[at]) < 2)):
            found, separator, rows, at = spaced
    names = [name.strip() for name in rows[at]]
    if separator == SPACES and names[:1] == ["#"] and len(names) not in map(len, rows[at + 1 :]):
        del names[0]  # as `numpy.savetxt` writes
    if len(names) < 2 or not (found or any(len(row) == len(names) for row in rows[at + 1 :])):
        raise ValueError(
            f"no line has the columns {listing(wanted)}; the nearest is "
            f"{quoted(separator.join(names))}. "
            "Separate cells by a comma, semicolon, tab, | or spaces, and close every quote."
        )
    is_data = any(map(_NUMBER.fullmatch, names))
    advice = " If the file has no header, add --no-header and name columns as 1, 2, 3."
    positions = find_columns(wanted, names, advice if is_data else "")
    for number, row in enumerate(rows[:at], 1):
        if len(row) == len(names) and any(_NUMBER.fullmatch(row[p]) for p in positions[1:]):
            raise ValueError(f"line {number} looks like data but is above the header. Move it.")
    first_row = next((row for row in rows[at + 1 :] if "".join(row).strip()), [])
    # The header and the rows may differ by separators at the end of the line, and by no more.
    shared = min(len(names), len(first_row))
    trailing_only = not "".join(names[shared:] + first_row[shared:]).strip()
    last_line = at + 1 + sum(cell.count("\n") for row in rows[: at + 1] for cell in row)
    return Header(names, separator, at, len(first_row if trailing_only else names), last_line)


def numbered_header(lines: list[str], wanted: Sequence[str]) -> Header:
    """For a file without a header: the separator that puts most numbers in the wanted columns."""
    positions = [int(name) - 1 for name in wanted]

    def layout(separator: str) -> tuple[int, int, str]:
        rows = [row for row in _split(lines, separator) if "".join(row).strip()]
        width = mode(map(len, rows or [[""]]))
        cells = [row[at] for row in rows if len(row) == width > max(positions) for at in positions]
        return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells), width, separator

    # In a tie the first wins: a comma beside the others marks decimals.
    layouts = map(layout, ";\t|," + SPACES)
    _, width, separator = max(layouts, key=lambda found: (found[0], found[1] > 1))
    return Header(numbered(width), separator, None, width)


def numbered(count: int) -> list[str]:
    return [str(at + 1) for at in range(count)]


def _fits_header(rows: Rows) -> bool:
    """Whether the filled rows have the cells of the first, give or take empty ones at the end."""
    named = len("\t".join(rows[0]).rstrip().split("\t"))
    filled = (row for row in rows if "".join(row).strip())
    return all(len(row) >= named and not "".join(row[len(rows[0]) :]).strip() for row in filled)


def _likeliest_header(lines: list[str], separators: str, sought: set[str]) -> _Candidate:
    best, result = (-1, 0, 0), _Candidate(0, separators[0], [[]], 0)
    for separator in separators:
        rows = _split(lines, separator)
        for at, row in enumerate(rows):
            cells = [cell for cell in row if cell.strip()]
            found = len(sought.intersection(map(plain, cells)))
            complete = found == len(sought)
            # If names are missing, the error shows the row with most text: the likeliest header.
            words = 0 if complete else sum(not _NUMBER.fullmatch(cell) for cell in cells)
            if (found, words, -at) > best:
                best, result = (found, words, -at), _Candidate(found, separator, rows, at)
            if complete:
                break
    return result


def plain(name: str) -> str:
    # `numpy.savetxt` starts its header with "# ".
    return re.sub(r"^# |[\s_-]", "", name).casefold()


def _split(lines: list[str], separator: str) -> Rows:
    if separator == SPACES:
        rows = [[cell.strip('"') for cell in re.findall(SPACED_CELL, line)] for line in lines]
        return [row for row in rows if row]
    csv.field_size_limit(2**31 - 1)  # Under the wrong separator all lines can be one cell.
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def listing(values: Iterable[object], limit: int = 30) -> str:
    shown = [quoted(value) for value in values]
    rest = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
