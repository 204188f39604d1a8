"""Stored state: a flat dict of arrays and plain values, with a format version and a checksum."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from fastroc._inputs.arrays import is_tensor

FORMAT_VERSION = 1


def seal(kind: str, entries: dict[str, Any]) -> dict[str, Any]:
    """Entries that are None are left out, so that `np.savez` stores the rest without pickle."""
    state = {"kind": kind, "format_version": FORMAT_VERSION}
    state |= {key: _plain(value) for key, value in entries.items() if value is not None}
    return state | {"checksum": _checksum(state)}


def unseal(kind: str, stored: Mapping[str, Any]) -> dict[str, Any]:
    """A checked copy of what `seal` returned, which may have been through `np.savez`."""
    if not isinstance(stored, Mapping) or "format_version" not in stored:
        raise ValueError("The state has no format_version. Pass the result of state_dict().")
    state = {key: _plain(value) for key, value in stored.items()}
    version = state["format_version"]
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ValueError(
            f"The state has format version {version}, and this fastroc reads up to version "
            f"{FORMAT_VERSION}. Load it with a newer fastroc."
        )
    if repr(state.pop("checksum", None)) != repr(_checksum(state)):
        raise ValueError(
            "The state is damaged: an entry was changed, added or lost after state_dict() made it."
        )
    if state["kind"] != kind:
        raise ValueError(f"The state is that of {state['kind']}, so {kind} cannot load it.")
    return {key: x.copy() if isinstance(x, np.ndarray) else x for key, x in state.items()}


def _plain(value: Any) -> Any:
    """A Python scalar, or an array in this machine's byte order."""
    if is_tensor(value):
        value = value.numpy(force=True)
    if not isinstance(value, np.ndarray | np.generic):
        return value
    if value.ndim == 0:
        return value.item()
    return value.astype(value.dtype.newbyteorder("="), copy=False)


def _checksum(state: dict[str, Any]) -> int:
    crc = 0
    for key in sorted(state, key=str):
        value, content = state[key], None
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            content = np.ascontiguousarray(value, value.dtype.newbyteorder("<"))
            value = f"{content.dtype.str}{content.shape}"
        elif not isinstance(value, str | bytes | int | float):
            value = "object"  # Such as a label of the user's own class, whose repr may vary.
        crc = zlib.crc32(f"{key}={value!a};".encode(), crc)
        if content is not None:
            crc = zlib.crc32(content.view(np.uint8).data, crc)
    return crc
