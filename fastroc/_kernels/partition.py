"""Rows into buckets of keys, each with a slot for its negatives and one for its positives.

A bucket is a range of scores, a group or a column. The rows are ordered by slot one chunk at a
time. A chunk fits the cache, and no two threads write near each other. Slot `2 * bucket + positive`
has `keys[pieces[chunk, slot]:pieces[chunk, slot + 1]]` of each chunk. `payload`, unless None, goes
to the same places in `moved`.
"""

from typing import Any

import numpy as np

from fastroc._kernels.intrinsics import (
    BURST,
    CACHE_LINE,
    copy_burst,
    item_size,
    lesser,
    never_inline,
    prefetch,
    prefetch_rows,
    stack_array,
    without_gaps,
)
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.keys import are_of_finite_scores, copy_keys, make_keys
from fastroc._kernels.radix import RadixBins, number_bins, place
from fastroc._kernels.signatures import In, In2D, Key, Out, Out2D, Payload, Strided, Strided2D

# A longer block would prefetch more lines at once than a processor can wait for.
_BLOCK_BYTES, _BLOCKS_AHEAD = 1024, 4
_BAND = 128
_CACHED_SLOTS, _ROWS_AHEAD = 1 << 16, 48  # With more slots, each row would wait for memory.


@kernel
def split_classes(
    bits: Strided[Key],
    flip: int,
    positive: Strided[np.bool_],
    keys: Out[Key],
    payload: Strided[Payload] | None,
    moved: Out[Payload] | None,
) -> int:
    """Make a single bucket in one pass. Returns its negatives, or -1 if a score is not finite."""
    back = last = len(bits) - 1
    for row in range(len(bits)):
        front = np.uint64(back - last + row)  # The negatives so far.
        is_positive = np.int64(positive[row])
        # Writing to both ends avoids a branch; the wrong copy is overwritten later.
        keys[front] = keys[np.uint64(back)] = bits[row]
        if payload is not None and moved is not None:
            moved[front] = moved[np.uint64(back)] = payload[row]
        back -= is_positive
    return back + 1 if make_keys(keys[: len(bits)], flip) else -1


@kernel
def split_by_score(
    bits: Strided[Key],
    flip: int,
    positive: In[np.bool_],
    payload: In[Payload] | None,
    bins: RadixBins,
    ties: In[Key],
    huge: tuple[int, int],
    slots: Out[np.uint16],
    chunk_keys: Out[Key],
    first_row: int,
    pieces: Out2D[np.uint32],
    keys: Out[Key],
    moved: Out[Payload] | None,
) -> bool:
    """Fill the zeroed `pieces`, a chunk of `len(slots)` rows each. Tells if all are finite.

    These rows go to `keys` from `first_row` on. Each key in `ties` cuts its bin into three buckets,
    and has the middle one to itself. `bins` and `ties` must come from finite scores, so that any
    other lands in the first or the last bucket. `huge` is the bucket and the key of a tie that has
    most of the rows. Its bucket is -1 if there is none, and must be with a payload.
    """
    spare, finite, block_rows = stack_array(bits.dtype), True, _BLOCK_BYTES // item_size(keys)
    sets_aside = huge[0] >= 0
    for chunk in range(len(pieces)):
        start, cursors = chunk * len(slots), pieces[chunk][1:]
        rows = kept = lesser(len(slots), len(bits) - start)
        for offset in range(0, rows, block_rows):
            first, end = start + offset, lesser(offset + block_rows, rows)
            own_keys, own_slots = chunk_keys[offset:end], slots[offset:end]
            copy_keys(without_gaps(bits[first : start + end], spare), flip, own_keys)
            _find_slots(own_keys, positive[first:], bins, ties, own_slots)
            prefetch_rows(positive, first + _BLOCKS_AHEAD * block_rows, block_rows)
            prefetch_rows(bits, first + _BLOCKS_AHEAD * block_rows, block_rows)
            for row in range(0 if sets_aside else len(own_slots)):
                cursors[own_slots[row]] += 1
        if payload is None and sets_aside:
            kept = _set_aside(chunk_keys, slots[:rows], huge[0], cursors)
        _start_pieces(pieces[chunk], first_row + start)
        place(chunk_keys[:kept], slots, pieces[chunk], keys, payload, start, moved, far=True)
        if payload is None and sets_aside:
            _fill_tie(keys, cursors[2 * huge[0] :], rows - kept, huge[1])
        finite &= are_of_finite_scores(keys[pieces[chunk, 0] : pieces[chunk, 2]], flip)
        finite &= are_of_finite_scores(keys[pieces[chunk, -3] : pieces[chunk, -1]], flip)
    return finite


@kernel
def split_by_group(
    bits: Strided[Key],
    flip: int,
    positive: In[np.bool_],
    payload: In[Payload] | None,
    groups: In[np.uint32],
    chunk_rows: int,
    first_row: int,
    pieces: Out2D[np.uint32],
    keys: Out[Key],
    moved: Out[Payload] | None,
) -> bool:
    """`split_by_score` with a bucket for each group.

    Many groups make long chunks, so no copy of a chunk's slots or keys is kept.
    """
    finite = True
    for chunk in range(len(pieces)):
        start, cursors = chunk * chunk_rows, pieces[chunk][1:]
        own, labels = groups[start : start + chunk_rows], positive[start:]
        for row in range(len(own)):
            cursors[_slot(own, labels, row)] += 1
        _start_pieces(pieces[chunk], first_row + start)
        _scatter(bits[start:], payload, start, own, labels, cursors, keys, moved)
        finite &= make_keys(keys[first_row + start : first_row + start + len(own)], flip)
    return finite


@inner
def _find_slots(
    keys: np.ndarray, positive: np.ndarray, bins: RadixBins, ties: np.ndarray, slots: np.ndarray
) -> None:
    """Slots are worked out a block at a time, which vectorises, and then used one by one."""
    number_bins(keys, bins, slots)
    for row in range(len(keys)):
        slots[row] = 2 * slots[row] + positive[row]
    for tie in ties:
        for row in range(len(keys)):
            slots[row] += 2 * ((keys[row] >= tie) + (keys[row] > tie))


@inner
def _set_aside(keys: np.ndarray, slots: np.ndarray, bucket: int, sizes: np.ndarray) -> int:
    """Count every slot, and move the other buckets' rows to the front. Returns how many.

    Each row of so full a bucket would wait for the one before to advance its cursor.
    """
    never_inline()
    positives = kept = 0
    for row in range(len(slots)):
        slot, key = slots[row], keys[row]
        slots[np.uint64(kept)], keys[np.uint64(kept)] = slot, key
        positives += slot == 2 * bucket + 1
        kept += slot >> 1 != bucket
    for row in range(kept):
        sizes[slots[row]] += 1
    sizes[2 * bucket] += len(slots) - kept - positives
    sizes[2 * bucket + 1] += positives
    return kept


@inner
def _fill_tie(keys: np.ndarray, cursors: np.ndarray, rows: int, key: int) -> None:
    """Write the rows that were set aside, and advance their two cursors."""
    start = np.int64(cursors[0])
    for row in range(np.uint64(start), np.uint64(start + rows)):
        keys[row] = key
    cursors[0], cursors[1] = cursors[1], start + rows


@inner
def _start_pieces(pieces: np.ndarray, first_row: int) -> None:
    """Turn each slot's size in `pieces[1:]` into its start."""
    cursors = pieces[1:]
    pieces[0] = total = first_row
    for slot in range(len(cursors)):
        cursors[slot], total = total, total + cursors[slot]


@inner
def _slot(groups: np.ndarray, positive: np.ndarray, row: int) -> Any:
    return np.uint64(2 * np.int64(groups[row]) + positive[row])


@inner
def _scatter(
    bits: np.ndarray,
    payload: Any,
    start: int,
    groups: np.ndarray,
    positive: np.ndarray,
    cursors: np.ndarray,
    keys: np.ndarray,
    moved: Any,
) -> None:
    for row in range(len(groups)):
        if len(cursors) > _CACHED_SLOTS:
            # A later row's cursor, and the place of a nearer one, whose cursor has arrived.
            last = len(groups) - 1
            prefetch(cursors, 2 * groups[lesser(row + 2 * _ROWS_AHEAD, last)])
            prefetch(keys, cursors[_slot(groups, positive, lesser(row + _ROWS_AHEAD, last))])
        slot = _slot(groups, positive, row)
        target = cursors[slot]
        cursors[slot] = target + 1
        keys[target] = bits[row]
        if payload is not None:
            moved[target] = payload[np.uint64(start + row)]
            # The processor cannot follow this many streams.
            prefetch(keys, target + CACHE_LINE // item_size(keys))
            prefetch(moved, target + CACHE_LINE // item_size(moved))


@inner
def gather(values: np.ndarray, pieces: np.ndarray, bucket: int, out: np.ndarray) -> tuple[int, int]:
    """Copy a bucket's negatives and then its positives to `out`. Returns where each class ends."""
    negatives = gather_slot(values, pieces, 2 * bucket, out)
    return negatives, negatives + gather_slot(values, pieces, 2 * bucket + 1, out[negatives:])


@inner
def gather_slot(values: np.ndarray, pieces: np.ndarray, slot: int, out: np.ndarray) -> int:
    """Copy the slot's pieces to `out`, and return how many rows they have."""
    never_inline()
    rows = 0
    for chunk in range(len(pieces)):
        start, stop = np.int64(pieces[chunk, slot]), np.int64(pieces[chunk, slot + 1])
        burst = start
        while burst < stop:
            copy_burst(values, burst, out, rows + burst - start)
            burst += BURST
        rows += stop - start
    return rows


@kernel
def gather_buckets(
    values: In[Payload], pieces: In2D[np.uint32], first: int, end: int, out: Out[Payload]
) -> None:
    """`gather` one bucket after another."""
    rows = 0
    for bucket in range(first, end):
        rows += gather(values, pieces, bucket, out[rows:])[1]


@kernel
def split_columns(
    bits: Strided2D[Key],
    flip: int,
    positive: Strided2D[np.bool_],
    payload: Strided[np.float64] | None,
    bounds: Out[np.uint32],
    keys: Out[Key],
    moved: Out[np.float64] | None,
) -> None:
    """Make a bucket of each column, as `split_classes` does. `bounds` become their one chunk."""
    rows, columns = bits.shape
    for column in range(columns):
        bounds[2 * column] = bounds[2 * column + 1] = column * rows
    bounds[-1] = columns * rows
    # A band of rows stays in the cache while each column is read, whatever the matrix's order.
    targets, negatives = stack_array(np.uint32), 0
    for start in range(0, rows, _BAND):
        band = lesser(_BAND, rows - start)
        for column in range(columns):
            first = column * rows
            if column == 0 or positive.strides[1]:  # Otherwise the columns share their labels.
                negatives = np.int64(bounds[2 * column + 1]) - first
                for offset in range(band):
                    is_positive = np.int64(positive[np.uint64(start + offset), column])
                    targets[offset] = negatives + (rows - 1 - start - offset) * is_positive
                    negatives += 1 - is_positive
            bounds[2 * column + 1] = first + negatives
            for offset in range(band):
                row, target = np.uint64(start + offset), np.uint64(first + targets[offset])
                keys[target] = bits[row, column]
                if payload is not None and moved is not None:
                    moved[target] = payload[row]
    make_keys(keys[: columns * rows], flip)
