"""Loops that give equal keys equal numbers. Keys are integers that int64 holds."""

import numpy as np

from fastroc._kernels.jit import inner, kernel

# 2**64 over the golden ratio: the top bits of a product with it depend on all bits of the key.
SPREAD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
# Ordinary keys take a fraction of one extra probe a row, so only crafted ones use these up.
_PROBES_PER_ROW = 4


@kernel
def extremes(keys: np.ndarray) -> tuple[int, int]:
    low = high = keys[0]
    for row in range(len(keys)):
        low, high = min(low, keys[row]), max(high, keys[row])
    return low, high


@kernel
def note_rows(keys: np.ndarray, low: int, row_after: np.ndarray) -> None:
    """At each `key - low`, store one more than a row that has the key."""
    for row in range(len(keys)):
        row_after[np.uint64(keys[row] - low)] = row + 1


@kernel
def look_up(keys: np.ndarray, low: int, table: np.ndarray, found: np.ndarray) -> None:
    for row in range(len(keys)):
        found[row] = table[np.uint64(keys[row] - low)]


@inner
def stir(word: np.uint64) -> np.uint64:
    return (word ^ (word >> _HALF)) * SPREAD


@kernel
def number_by_hash(
    keys: np.ndarray,
    slots: np.ndarray,
    shift: np.uint64,
    seen: np.ndarray,
    first_rows: np.ndarray,
    codes: np.ndarray,
) -> int:
    """Number keys as they first appear. Return how many, or 0 if they overfill or clog the table.

    `slots` has `2 ** (64 - shift)` zeros, and comes to hold one more than a key's number.
    """
    count, probes_left = 0, _PROBES_PER_ROW * len(keys)
    one, last_slot = np.uint64(1), np.uint64(len(slots) - 1)
    for row in range(len(keys)):
        key = np.uint64(keys[row])
        slot = stir(key * SPREAD) >> shift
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
def pack_rows(keys: np.ndarray, low: int, drop: int, row_bits: int, words: np.ndarray) -> None:
    """Each `key - low`, less its `drop` lowest bits, above its row number."""
    for row in range(len(keys)):
        top = np.uint64(keys[row] - low) >> np.uint64(drop)
        words[row] = top << np.uint64(row_bits) | np.uint64(row)


@kernel
def number_runs(ordered: np.ndarray, rows: np.ndarray, codes: np.ndarray) -> int:
    """Number the runs of `ordered`, which is `keys[rows]`. Move a row of each to the front."""
    code, previous = 0, ordered[0]
    for place in range(len(rows)):
        row = rows[place]
        code += ordered[place] != previous
        previous = ordered[place]
        codes[row], rows[code] = code, row
    return code + 1


@kernel
def hash_records(records: np.ndarray, hashes: np.ndarray) -> None:
    for row in range(len(records)):
        mixed = np.uint64(0)
        for column in range(records.shape[1]):
            mixed = stir(mixed) ^ np.uint64(records[row, column])
        hashes[row] = mixed


@kernel
def records_match(records: np.ndarray, distinct: np.ndarray, codes: np.ndarray) -> bool:
    match = True
    for row in range(len(records)):
        code = np.uint64(codes[row])
        for column in range(records.shape[1]):
            match &= records[row, column] == distinct[code, column]
    return match


@inner
def _piece(words: np.ndarray, start: int, length: int) -> np.uint64:
    """The next `length` bytes, 1 or more, but at most 8. `words[i]` is bytes i to i + 7."""
    place = min(start, len(words) - 1)  # No word starts in the last seven bytes.
    word = words[np.uint64(place)] >> np.uint64(8 * (start - place))
    return word << np.uint64(8 * max(8 - length, 0))


@kernel
def hash_strings(words: np.ndarray, offsets: np.ndarray, hashes: np.ndarray) -> None:
    for row in range(len(hashes)):
        start, length = offsets[row], offsets[row + 1] - offsets[row]
        mixed = np.uint64(length)
        while length > 0:
            mixed = stir(mixed) ^ _piece(words, start, length)
            start, length = start + 8, length - 8
        hashes[row] = mixed


@kernel
def strings_match(
    words: np.ndarray, offsets: np.ndarray, spans: np.ndarray, codes: np.ndarray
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
