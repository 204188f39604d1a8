"""Results as columns, and columns as text."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

_ROWS_AT_EACH_END = 5


def as_columns(result: Any, names: Iterable[str]) -> dict[str, np.ndarray]:
    """Copies of the named attributes. A single number becomes a column of one row."""
    return {name: np.array(getattr(result, name), ndmin=1) for name in names}


def shown_rows(rows: int) -> np.ndarray:
    """The rows that a printed table has room for: all, or the first and last few."""
    if rows <= 4 * _ROWS_AT_EACH_END:
        return np.arange(rows)
    return np.r_[:_ROWS_AT_EACH_END, rows - _ROWS_AT_EACH_END : rows]


def format_table(columns: Mapping[str, np.ndarray], rows: int | None = None) -> str:
    """Aligned text. Give the full number of `rows` if the columns hold only `shown_rows`."""
    if rows is None:
        rows = len(next(iter(columns.values())))
        columns = {name: column[shown_rows(rows)] for name, column in columns.items()}
    cells = [[format_value(name, x) for x in column.tolist()] for name, column in columns.items()]
    lines = align([list(columns), *zip(*cells, strict=True)])
    if hidden := rows - (len(lines) - 1):
        lines.insert(1 + _ROWS_AT_EACH_END, f"... {hidden:,} more rows")
    return "\n".join(lines)


def align(rows: Sequence[Sequence[str]], *, first_to_left: bool = False) -> list[str]:
    """A line for each row of cells, with the columns flush right."""
    padded: list[list[str]] = []
    for column in zip(*rows, strict=True):
        texts = [printable(text) for text in column]
        pad = str.ljust if first_to_left and not padded else str.rjust
        width = max(map(len, texts))
        padded.append([pad(text, width) for text in texts])
    return ["  ".join(line).rstrip() for line in zip(*padded, strict=True)]


def html_table(caption: str, cells: Sequence[Sequence[str]]) -> str:
    """For a notebook. The first row has the headings, and all text is escaped."""

    def row(texts: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts) + "</tr>"

    body = "".join(row(texts, "td") for texts in cells[1:])
    # The classes keep notebooks from typesetting a name between two dollar signs.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{html.escape(caption)}</caption>'
        f"<thead>{row(cells[0], 'th')}</thead><tbody>{body}</tbody></table>"
    )


def printable(text: str) -> str:
    """Control codes in a user's name would reach the terminal."""
    return text if text.isprintable() else repr(text)


def format_p_value(p: float) -> str:
    return "<1e-300" if p < 1e-300 else f"{p:.3g}"


def format_value(name: str, value: Any) -> str:
    """Six digits, but a value that only rounds to 1 is given in full, lest it pass for perfect.

    So is a threshold, so that a copied one selects the same rows.
    """
    if not isinstance(value, float) or name == "threshold":
        return str(value)
    text = f"{value:.6g}"
    return str(value) if text == "1" and value < 1 else text
