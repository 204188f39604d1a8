"""Finding the columns that the user named, and in a CSV file the line that names them."""

import csv
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

SEPARATORS = ",;\t|"
_NUMBER = re.compile(r"\s*[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?\s*", re.IGNORECASE)


class Header(NamedTuple):
    names: list[str]
    separator: str
    rows_above: int
    row_width: int  # how many cells each row of data must have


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
    tables = {separator: _split(lines, separator) for separator in SEPARATORS}

    def likeness(place: tuple[str, int]) -> tuple[int, int, int]:
        separator, at = place
        cells = [cell for cell in tables[separator][at] if cell.strip()]
        words = sum(not _NUMBER.fullmatch(cell) for cell in cells)
        found = len(plain.intersection(map(_plain, cells)))
        # With no name to go by, the wordiest row is the one worth showing in the error.
        return found, 0 if found == len(plain) else words, -at

    places = [(separator, at) for separator, rows in tables.items() for at in range(len(rows))]
    if not places or not any(line.strip() for line in lines):
        raise ValueError("the file is empty, or is not a table.")
    separator, at = max(places, key=likeness)
    rows = tables[separator]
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


def listing(values: Iterable[object], limit: int = 30) -> str:
    shown = [quoted(value) for value in values]
    rest = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def _plain(name: str) -> str:
    # `numpy.savetxt` starts its header with "# ".
    return re.sub(r"^# |[\s_-]", "", name).casefold()


def _split(lines: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # Under the wrong separator a row can be one overlong cell.
        rows.extend(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    return rows
