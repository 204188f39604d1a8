"""A column reduced to few values and a code for each row, in O(n log n) time at worst."""

import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastroc._kernels import factorize as kernels
from fastroc._kernels import hashing
from fastroc._threads import map_contiguous, map_parts, row_slices, thread_count

# On fewer rows, NumPy's own sort costs less than the steps here.
FEW_TO_FACTORIZE = 512
# A hash table starts with room for few keys. It grows while each key may still have several rows.
_FEW_KEYS, _GROWTH, _ROWS_PER_KEY = 1 << 13, 8, 4
_LONGEST_SHARED_PREFIX = 64  # bytes

Factorized = tuple[np.ndarray, np.ndarray]  # one row of each distinct key, and the rows' codes


class DictionaryEncoded(NamedTuple):
    """The column `values[codes]`. Values may repeat, be unused or be missing, in any order."""

    values: np.ndarray
    codes: np.ndarray  # integers, 0 or more


class Strings(NamedTuple):
    """String i is `text[offsets[i]:offsets[i + 1]]`."""

    text: np.ndarray  # uint8
    offsets: np.ndarray  # int64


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
    keys = np.ascontiguousarray(*_as_keys(keys))
    return _factorize_by_hash(keys) or _factorize_by_sort(keys)


def sorted_codes(distinct: Strings, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order that sorts the distinct strings, and the codes in that order.

    UTF-8 sorts as Python's strings do. Their first 8 bytes that differ settle nearly all of it.
    """
    text, starts, ends = (
        np.append(distinct.text, np.zeros(8, np.uint8)),
        distinct.offsets[:-1],
        distinct.offsets[1:],
    )
    shared, shortest = 0, min(int((ends - starts).min()), _LONGEST_SHARED_PREFIX)
    while shared < shortest and (text[starts + shared] == text[starts[0] + shared]).all():
        shared += 1
    unused = 8 * (8 - np.minimum(ends - starts - shared, 8)).astype(np.uint64)
    prefixes = _words(text)[starts + shared].byteswap() >> unused << unused
    order = prefixes.argsort()
    is_tied = np.diff(prefixes[order]) == 0
    tied = np.flatnonzero(np.append(is_tied, False) | np.append(False, is_tied))
    whole, rows = text.tobytes(), order[tied]
    spans = zip(starts[rows].tolist(), ends[rows].tolist(), strict=True)
    rest = [whole[start:end] for start, end in spans]
    order[tied] = rows[sorted(range(len(rest)), key=rest.__getitem__)]
    ranks = np.empty(len(order), np.uint32)
    ranks[order] = np.arange(len(order))
    return order, look_up(ranks, codes)


def factorize_strings(strings: Strings, take: Callable[[np.ndarray], Strings]) -> Factorized | None:
    """None if they are few, or two share a hash. `take` gives a copy of some rows."""
    if len(strings.text) < FEW_TO_FACTORIZE:
        return None
    words, offsets = _words(strings.text), strings.offsets
    hashes = np.empty(len(offsets) - 1, np.int64)
    parts = row_slices(len(hashes))
    map_parts(lambda p: kernels.hash_strings(words, offsets[p.start :], hashes[p]), parts)
    rows, codes = factorize_keys(hashes)
    codes, distinct = codes.astype(np.uint32, copy=False), take(rows)
    known = _words(np.append(distinct.text, np.zeros(8, np.uint8))), distinct.offsets
    same = map_parts(
        lambda p: kernels.strings_match(words, offsets[p.start :], *known, codes[p]), parts
    )
    return (rows, codes) if all(same) else None


def _words(text: np.ndarray) -> np.ndarray:
    """The eight bytes from each place on."""
    return np.ndarray(len(text) - 7, "<u8", text, strides=(1,))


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
    """Each thread has its own table, and a sort joins the keys that they found."""
    parts, codes = row_slices(len(keys), thread_count()), np.empty(len(keys), np.uint32)
    tried = map_parts(lambda part: _hash_part(keys, part, codes), parts)
    if len(found := [rows for rows in tried if rows is not None]) < len(parts):
        return None
    rows = np.concatenate(found)
    if len(parts) == 1 and len(rows) < FEW_TO_FACTORIZE:
        return rows, codes
    distinct, joint = _factorize_by_sort(look_up(keys, rows))
    own_codes = np.split(joint, np.cumsum([len(own) for own in found[:-1]], dtype=np.intp))

    def recode(at: int) -> None:
        kernels.look_up(codes[parts[at]].view(np.int32), 0, own_codes[at], codes[parts[at]])

    map_parts(recode, range(len(parts)))
    return rows[distinct], codes


def _hash_part(keys: np.ndarray, part: slice, codes: np.ndarray) -> np.ndarray | None:
    """Fill the part's codes, and return the first row of each. None if hashing does not pay."""
    most = max((part.stop - part.start) // _ROWS_PER_KEY, _GROWTH * _FEW_KEYS)
    row, room, rows = part.start, min(_FEW_KEYS, len(keys)), np.empty(0, np.int64)
    while row < part.stop:
        if len(rows) >= most:
            return None
        count, earlier, rows = len(rows), rows, np.empty(room, np.int64)
        table = np.zeros((1 << (2 * room - 1).bit_length(), 2), np.uint64)
        if count:  # In the same order, the earlier keys get the same codes again.
            spare = np.empty(count, np.uint32)
            if hashing.code_by_hash(keys[earlier], table, 0, 0, rows, spare)[1] < count:
                return None
            rows[:count] = earlier
        rest = slice(row, part.stop)
        done, count = hashing.code_by_hash(keys[rest], table, count, row, rows, codes[rest])
        if done == hashing.GAVE_UP:
            return None
        row, room, rows = row + done, room * _GROWTH, rows[:count]
    return rows


def _factorize_by_sort(keys: np.ndarray) -> Factorized:
    """The codes rise with the keys."""
    low, high = extremes(keys)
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
    kernels.pack_rows(keys, low, drop, row_bits, words)
    words.sort()
    words &= (1 << row_bits) - 1
    return words.view(np.int64)
