"""Loops that give equal keys equal codes."""

from typing import TypeVar

import numpy as np

from fastroc._kernels.hashing import stir
from fastroc._kernels.intrinsics import greater, lesser, prefetch, wrapping_sub
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.signatures import In, In2D, Key, Out, Strided

Entry = TypeVar("Entry", np.uint8, np.uint16, np.uint32, np.uint64)
Word = TypeVar("Word", np.uint32, np.uint64)

_CACHED_ENTRIES, _ROWS_AHEAD = 1 << 18, 96  # In a longer table, each row would wait for memory.


@kernel
def extremes(keys: In[Key]) -> tuple[int, int]:
    low = high = keys[0]
    for row in range(len(keys)):
        low, high = lesser(low, keys[row]), greater(high, keys[row])
    return low, high


@kernel
def note_rows(keys: In[Key], first_row: int, low: int, row_after: Out[np.uint32]) -> None:
    """At each `key - low`, store one more than a row that has the key."""
    for row in range(len(keys)):
        row_after[np.uint64(keys[row] - low)] = first_row + row + 1


@kernel
def look_up(keys: In[Key], low: int, table: In[Entry], found: Out[Entry]) -> None:
    for row in range(len(keys)):
        found[row] = table[np.uint64(keys[row] - low)]
        if len(table) > _CACHED_ENTRIES:
            prefetch(table, keys[np.uint64(lesser(row + _ROWS_AHEAD, len(keys) - 1))] - low)


@kernel
def pack_rows(keys: In[Key], low: int, drop: int, row_bits: int, words: Out[np.uint64]) -> None:
    """Each `key - low`, less its `drop` lowest bits, above its row number."""
    for row in range(len(keys)):
        top = np.uint64(wrapping_sub(keys[row], low)) >> np.uint64(drop)
        words[row] = top << np.uint64(row_bits) | np.uint64(row)


@kernel
def code_runs(ordered: In[Key], rows: Out[np.int64], codes: Out[np.uint32]) -> int:
    """Number the runs of `ordered`, which is `keys[rows]`. Move a row of each to the front."""
    code, previous = 0, ordered[0]
    for place in range(len(rows)):
        row = rows[place]
        code += ordered[place] != previous
        previous = ordered[place]
        codes[row], rows[code] = code, row
    return code + 1


@kernel
def hash_records(records: In2D[Word], hashes: Out[np.int64]) -> None:
    for row in range(len(records)):
        mixed = np.uint64(0)
        for column in range(records.shape[1]):
            mixed = stir(mixed) ^ np.uint64(records[row, column])
        hashes[row] = mixed


@kernel
def records_match(records: In2D[Word], distinct: In2D[Word], codes: In[np.uint32]) -> bool:
    match = True
    for row in range(len(records)):
        code = np.uint64(codes[row])
        for column in range(records.shape[1]):
            match &= records[row, column] == distinct[code, column]
    return match


@inner
def _piece(words: np.ndarray, start: int, length: int) -> np.uint64:
    """The next `length` bytes, 1 or more, but at most 8. `words[i]` is bytes i to i + 7."""
    place = lesser(start, len(words) - 1)  # No word starts in the last seven bytes.
    word = words[np.uint64(place)] >> np.uint64(8 * (start - place))
    return word << np.uint64(8 * greater(8 - length, 0))


@kernel
def hash_strings(words: Strided[np.uint64], offsets: In[np.int64], hashes: Out[np.int64]) -> None:
    for row in range(len(hashes)):
        start, length = offsets[row], offsets[row + 1] - offsets[row]
        mixed = np.uint64(length)
        while length > 0:
            mixed = stir(mixed) ^ _piece(words, start, length)
            start, length = start + 8, length - 8
        hashes[row] = mixed


@kernel
def strings_match(
    words: Strided[np.uint64],
    offsets: In[np.int64],
    distinct_words: Strided[np.uint64],
    distinct_offsets: In[np.int64],
    codes: In[np.uint32],
) -> bool:
    """Whether each string equals the distinct one of its code."""
    for row in range(len(codes)):
        # Each look-up would wait for memory, so both are begun some rows ahead.
        prefetch(distinct_offsets, codes[lesser(row + 32, len(codes) - 1)])
        prefetch(distinct_words, distinct_offsets[codes[lesser(row + 16, len(codes) - 1)]])
        start, length = offsets[row], offsets[row + 1] - offsets[row]
        other = distinct_offsets[codes[row]]
        if distinct_offsets[codes[row] + 1] - other != length:
            return False
        while length > 0:
            if _piece(words, start, length) != _piece(distinct_words, other, length):
                return False
            start, other, length = start + 8, other + 8, length - 8
    return True
