"""A column reduced to few values and a code for each row, in O(n log n) time at worst."""

import itertools
import math
import operator
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from fastroc._kernels import factorize as kernels
from fastroc._threads import map_contiguous, map_parts, row_slices

# On fewer rows, NumPy's own sort costs less than the steps here.
FEW_TO_FACTORIZE = 512
# Hashing gives up past this many distinct keys. Only long columns repay the larger table.
_FEW_KEYS, _MANY_KEYS = 1 << 15, 1 << 18
_SLOTS_PER_KEY = 4

Factorized = tuple[np.ndarray, np.ndarray]  # one row of each distinct key, and the rows' codes


class DictionaryEncoded(NamedTuple):
    """The column `values[codes]`. Values may repeat, be unused or be missing, in any order."""

    values: np.ndarray
    codes: np.ndarray  # integers, 0 or more


def dictionary_encode(column: np.ndarray) -> DictionaryEncoded:
    """Every value is some row's. They come in any order, and equal ones may not all be merged."""
    kind = column.dtype.kind
    factorized = None
    if FEW_TO_FACTORIZE <= len(column) < 2**32:
        if kind in "US":
            factorized = _factorize_fixed_width(column)
        elif kind == "O":
            # Rows often share a few objects, whose addresses then stand in for them.
            factorized = _factorize_by_hash(np.frombuffer(column.tobytes(), np.intp))
        elif kind in "biufmM" and column.itemsize <= 8:
            signed = kind == "i" or column.itemsize == 8
            factorized = factorize_keys(column.view(f"{'i' if signed else 'u'}{column.itemsize}"))
    if factorized is None:
        return DictionaryEncoded(column, np.arange(len(column)))
    rows, codes = factorized
    return DictionaryEncoded(column[rows], codes)


def factorize_objects(objects: list[Any]) -> tuple[list[Any], np.ndarray]:
    """The distinct objects by Python's own equality, as they first appear, and the rows' codes."""
    if len(objects) < 2:  # An itemgetter, the quickest way to look up many, takes two or more.
        return list(dict.fromkeys(objects)), np.zeros(len(objects), np.intp)
    code_of: dict[Any, int] = defaultdict(itertools.count().__next__)
    codes = operator.itemgetter(*objects)(code_of)
    if len(code_of) <= 256:  # Python packs bytes several times as fast as NumPy reads integers.
        return list(code_of), np.frombuffer(bytearray(codes), np.uint8)
    return list(code_of), np.fromiter(codes, np.intp, len(objects))


def extremes(keys: np.ndarray) -> tuple[int, int]:
    if len(keys) < FEW_TO_FACTORIZE:
        return kernels.extremes(np.ascontiguousarray(*_as_keys(keys)))
    parts = map_contiguous(lambda _, own: kernels.extremes(own), _as_keys(keys))
    return min(low for low, _ in parts), max(high for _, high in parts)


def look_up(table: np.ndarray, keys: np.ndarray, low: int = 0) -> np.ndarray:
    """`table[keys - low]`, without NumPy's copy of the keys at 64 bits."""
    if len(keys) < FEW_TO_FACTORIZE and not low:
        return table[keys]
    entries = np.ascontiguousarray(table).view(f"u{table.itemsize}")
    found = np.empty(len(keys), entries.dtype)
    map_contiguous(
        lambda rows, own: kernels.look_up(own, low, entries, found[rows]), _as_keys(keys)
    )
    return found.view(table.dtype)


def factorize_keys(keys: np.ndarray) -> Factorized:
    """For one or more integers that int64 holds. The codes may be `keys` itself."""
    low, high = extremes(keys)
    if high - low < max(2 * len(keys), 1 << 16):
        return _factorize_by_offset(keys, low, high)
    keys = keys.astype(_as_keys(keys)[1], copy=False)
    return _factorize_by_hash(keys) or _factorize_by_sort(keys, low, high)


def factorize_strings(text: np.ndarray, offsets: np.ndarray) -> Factorized | None:
    """For the bytes between consecutive offsets. None if they are few, or two share a hash."""
    if len(text) < FEW_TO_FACTORIZE:
        return None
    words = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))
    hashes = np.empty(len(offsets) - 1, np.int64)
    parts = row_slices(len(hashes))
    map_parts(lambda p: kernels.hash_strings(words, offsets[p.start :], hashes[p]), parts)
    rows, codes = factorize_keys(hashes)
    codes = codes.astype(np.uint32, copy=False)
    spans = np.column_stack([offsets[rows], offsets[rows + 1]])
    same = map_parts(
        lambda p: kernels.strings_match(words, offsets[p.start :], spans, codes[p]), parts
    )
    return (rows, codes) if all(same) else None


def _as_keys(keys: np.ndarray) -> tuple[np.ndarray, type]:
    """With the type in which kernels read these integers."""
    return keys, np.int32 if keys.itemsize + (keys.dtype.kind == "u") <= 4 else np.int64


def _factorize_fixed_width(column: np.ndarray) -> Factorized | None:
    """`factorize_strings` for NumPy's strings, whose equal lengths make it twice as quick."""
    width = -(-column.itemsize // 4) * 4  # Only bytes can fall short of a whole word.
    padded = np.ascontiguousarray(column, None if width == column.itemsize else f"S{width}")
    records = padded[:, None].view(f"u{math.gcd(width, 8)}")
    hashes, parts = np.empty(len(column), np.int64), row_slices(len(column))
    map_parts(lambda part: kernels.hash_records(records[part], hashes[part]), parts)
    rows, codes = factorize_keys(hashes)
    codes = codes.astype(np.uint32, copy=False)
    distinct = records[rows]
    same = map_parts(lambda p: kernels.records_match(records[p], distinct, codes[p]), parts)
    return (rows, codes) if all(same) else None


def _factorize_by_offset(keys: np.ndarray, low: int, high: int) -> Factorized:
    table = np.zeros(high - low + 1, np.uint32)
    map_contiguous(
        lambda rows, own: kernels.note_rows(own, rows.start, low, table),
        _as_keys(keys),
        in_order=True,
    )
    used = np.flatnonzero(table != 0)
    rows = table[used] - 1
    if low == 0 and len(used) == len(table):
        return rows, keys
    table[used] = np.arange(len(used), dtype=np.uint32)
    return rows, look_up(table, keys, low)


def _factorize_by_hash(keys: np.ndarray) -> Factorized | None:
    capacity = _MANY_KEYS if len(keys) >= 3 * _MANY_KEYS else min(_FEW_KEYS, len(keys))
    bits = (_SLOTS_PER_KEY * capacity - 1).bit_length()
    slots, codes = np.zeros(1 << bits, np.uint32), np.empty(len(keys), np.uint32)
    seen, rows = np.empty(capacity, np.uint64), np.empty(capacity, np.int64)
    count = kernels.code_by_hash(keys, slots, 64 - bits, seen, rows, codes)
    return (rows[:count], codes) if count else None


def _factorize_by_sort(keys: np.ndarray, low: int, high: int) -> Factorized:
    drop = max(0, (high - low).bit_length() + len(keys).bit_length() - 64)
    rows = _rows_in_order(keys, low, drop)
    ordered = look_up(keys, rows)
    falls = np.count_nonzero(ordered[1:] < ordered[:-1]) if drop else 0
    if falls > len(keys) // 64:  # The dropped bits matter, so they get a sort of their own first.
        rows = _rows_in_order((keys - low) & ((1 << drop) - 1), 0, 0)
        rows = look_up(rows, _rows_in_order(look_up(keys, rows), low, drop))
        ordered = look_up(keys, rows)
    elif falls:
        repair = ordered.argsort(kind="stable")  # Close to linear on nearly sorted keys.
        ordered, rows = ordered[repair], rows[repair]
    codes = np.empty(len(keys), np.uint32)
    return rows[: kernels.code_runs(ordered, rows, codes)], codes


def _rows_in_order(keys: np.ndarray, low: int, drop: int) -> np.ndarray:
    """A stable argsort of `(keys - low) >> drop`. Sorting key and row as one word is quicker."""
    row_bits, words = len(keys).bit_length(), np.empty(len(keys), np.uint64)
    kernels.pack_rows(np.ascontiguousarray(keys), low, drop, row_bits, words)
    words.sort()
    words &= (1 << row_bits) - 1
    return words.view(np.int64)
