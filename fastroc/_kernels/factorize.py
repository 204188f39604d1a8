"""Loops that give equal keys equal codes."""

from typing import TypeVar

import numpy as np

from fastroc._kernels.intrinsics import greater, lesser
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.signatures import In, In2D, Key, Out, Strided

Entry = TypeVar("Entry", np.uint8, np.uint16, np.uint32, np.uint64)
Word = TypeVar("Word", np.uint32, np.uint64)

# 2**64 over the golden ratio: the top bits of a product with it depend on all bits of the key.
SPREAD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
# Ordinary keys take a fraction of one extra probe a row, so only crafted ones use these up.
_PROBES_PER_ROW = 4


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


@inner
def stir(word: np.uint64) -> np.uint64:
    return (word ^ (word >> _HALF)) * SPREAD


@kernel
def code_by_hash(
    keys: Strided[Key],
    slots: Out[np.uint32],
    shift: int,
    seen: Out[np.uint64],
    first_rows: Out[np.int64],
    codes: Out[np.uint32],
) -> int:
    """Number keys as they first appear. Return how many, or 0 if they overfill or clog the table.

    `slots` has `2 ** (64 - shift)` zeros, and comes to hold one more than a key's number.
    """
    count, probes_left = 0, _PROBES_PER_ROW * len(keys)
    one, last_slot = np.uint64(1), np.uint64(len(slots) - 1)
    for row in range(len(keys)):
        key = np.uint64(keys[row])
        slot = stir(key * SPREAD) >> np.uint64(shift)
        number = slots[slot]
        while number and seen[number - one] != key:
            slot = (slot + one) & last_slot
            number = slots[slot]
            probes_left -= 1
            if probes_left < 0:
                return 0
        if not number:
            if count == len(seen):
                return 0
            seen[count], first_rows[count] = key, row
            count += 1
            slots[slot] = number = np.uint32(count)
        codes[row] = number - one
    return count


@kernel
def pack_rows(keys: In[Key], low: int, drop: int, row_bits: int, words: Out[np.uint64]) -> None:
    """Each `key - low`, less its `drop` lowest bits, above its row number."""
    for row in range(len(keys)):
        top = np.uint64(keys[row] - low) >> np.uint64(drop)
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
    words: Strided[np.uint64], offsets: In[np.int64], spans: In2D[np.int64], codes: In[np.uint32]
) -> bool:
    """Whether each string equals that at the (start, stop) which `spans` has for its code."""
    for row in range(len(codes)):
        start, length = offsets[row], offsets[row + 1] - offsets[row]
        code = np.uint64(codes[row])
        other = spans[code, 0]
        if spans[code, 1] - other != length:
            return False
        while length > 0:
            if _piece(words, start, length) != _piece(words, other, length):
                return False
            start, other, length = start + 8, other + 8, length - 8
    return True
