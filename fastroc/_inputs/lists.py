"""Lists of Python numbers as arrays. NumPy's own search for a common type takes far longer."""

import contextlib
import struct
from collections.abc import Sequence
from itertools import chain
from operator import countOf
from typing import Any

import numpy as np

_PART_CELLS = 1 << 12  # Their objects stay in the cache from the check to the packing.


def plain_numbers(values: Sequence[Any]) -> np.ndarray | None:
    """For numbers of one type, or equally long lists of them. Most other lists give None."""
    first: Any = values[0] if values else None
    if type(first) is int:
        with contextlib.suppress(TypeError, ValueError):  # Unless all are 0 to 255.
            return np.frombuffer(bytearray(values), np.uint8).astype(np.int64)
    width = len(first) if type(first) is list else 0
    if (kind := type(first[0] if width else first)) not in (float, int, bool):
        return None
    packed, step = bytearray(), -(-_PART_CELLS // (width or 1))
    for start in range(0, len(values), step):
        part = values[start : start + step] if step < len(values) else values
        if width:
            if countOf(map(type, part), list) < len(part) or {*map(len, part)} != {width}:
                return None
            part = list(chain.from_iterable(part))
        if countOf(map(type, part), kind) < len(part):
            return None
        try:
            packed += _pack(part, kind)
        except struct.error:  # An integer does not fit int64.
            return None
    array = np.frombuffer(packed, kind)
    return array.reshape(-1, width) if width else array


def _pack(numbers: Sequence[Any], kind: type) -> bytes | bytearray:
    if kind is bool:
        return bytearray(numbers)
    return struct.pack(f"{len(numbers)}{'d' if kind is float else 'q'}", *numbers)
