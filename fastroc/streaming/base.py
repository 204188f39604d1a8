"""What every accumulator shares: batches from a GPU, merging and stored state.

Every call is all or nothing. It builds new contents beside the old, and its last step puts them in
place with one assignment, which neither Ctrl-C nor a lack of memory can split.
"""

import abc
import contextlib
import copy
import sys
import zlib
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from fastroc._inputs.arrays import copy_to_host, is_out_of_memory, is_tensor
from fastroc._inputs.lazy import compute_together
from fastroc._inputs.tensors import host_views
from fastroc._inputs.tracing import call_untraced, is_traced, untraced
from fastroc.streaming import batches
from fastroc.streaming.scores import ScoreStore

FORMAT_VERSION = 1  # of `state_dict`


class HostCopy:
    """A batch on its way to pinned host memory.

    The copies join the device's queue, so later work may overwrite the originals at once.
    """

    def __init__(self, batch: Sequence[Any]) -> None:
        self._batch = [_start_copy(x) if is_tensor(x) else copy.deepcopy(x) for x in batch]
        cuda = sys.modules["torch"].cuda
        devices = {values.device for values in batch if is_tensor(values) and values.is_cuda}
        self._events = [cuda.current_stream(device).record_event() for device in devices]

    def arrived(self) -> bool:
        return all(event.query() for event in self._events)

    def wait(self) -> list[Any]:
        for event in self._events:
            event.synchronize()
        return self._batch


class _DeviceBatch(NamedTuple):
    update: int  # counted from 1
    copy: HostCopy


class Stream[Contents](abc.ABC):
    """The base of the accumulators. A subclass says how its `Contents` grow and are stored."""

    _SETTINGS: ClassVar[tuple[str, ...]]  # the constructor's parameters, which are attributes too
    _SCORE_MATRIX: ClassVar[bool] = False  # the scores of a row are checked together
    max_bins: int | None = None

    _contents: Contents  # the accepted rows
    _in_flight: tuple[_DeviceBatch, ...]
    _removed: tuple[str, ...]  # why batches from a GPU were refused, until that is reported
    _updates: int

    @untraced
    def reset(self) -> None:
        """Forget every row, and keep the settings."""
        self._commit(_contents=self._empty(), _in_flight=(), _removed=(), _updates=0)

    @property
    @untraced
    def rows(self) -> int:
        """How many rows count so far. A row of zero weight does not."""
        self._receive(wait=True)
        return self._row_count()

    def empty_copy(self) -> Self:
        """A new accumulator with the same settings."""
        return type(self)(**self._settings())

    def stores(self) -> list[ScoreStore]:
        """The rows so far of each binary problem, for adapters that need areas but no curves."""
        self._settle()
        return self._stores()

    @untraced
    def merge(self, other: Self) -> Self:
        """Add the rows of another accumulator.

        Parameters
        ----------
        other : Accumulator or OneVsRestAccumulator
            One of the same class and settings. It is left unchanged.

        Returns
        -------
        Accumulator or OneVsRestAccumulator
            This accumulator, with the rows of both.

        Examples
        --------
        >>> from fastroc import Accumulator
        >>> first, second = Accumulator(), Accumulator()
        >>> first.update([0, 1], [0.1, 0.35])
        >>> second.update([0, 1], [0.4, 0.8])
        >>> first.merge(second).compute().roc_auc
        0.75
        """
        self._check_mergeable(other)
        self._receive(wait=True)
        other._receive(wait=True)
        self._commit(_contents=self._joined(other), _removed=self._removed + other._removed)
        return self

    @untraced
    def state_dict(self) -> dict[str, Any]:
        """A copy of the state as NumPy arrays and plain values, with a format version."""
        self._settle()
        return seal(type(self).__name__, self._settings() | self._state())

    @classmethod
    def from_state_dict(cls, state: Mapping[str, Any]) -> Self:
        """Restore an accumulator from its stored state.

        Parameters
        ----------
        state : mapping
            The result of `state_dict`, which may have been through `np.savez`.
            A damaged one, or one of a newer format, raises ValueError.

        Returns
        -------
        Accumulator or OneVsRestAccumulator
            A new accumulator with the stored settings and rows.

        Examples
        --------
        >>> from fastroc import Accumulator
        >>> acc = Accumulator()
        >>> acc.update([0, 1], [0.1, 0.35])
        >>> Accumulator.from_state_dict(acc.state_dict()).rows
        2
        """
        entries = unseal(cls.__name__, state)
        restored = cls(**{name: entries.get(name) for name in cls._SETTINGS})
        restored._contents = restored._from_state(entries)
        return restored

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_state_dict, (self.state_dict(),)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self._settings().items())
        return f"<{type(self).__name__}({settings}) with {self.rows:,} rows>"

    def _row_count(self) -> int:
        return self._stores()[0].rows

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._SETTINGS}

    def _check_mergeable(self, other: object) -> None:
        if type(other) is not type(self):
            raise TypeError(f"Only another {type(self).__name__} can be merged; got {type(other)}.")
        for name, own in self._settings().items():
            if own != getattr(other, name):
                raise ValueError(
                    f"Accumulators with different {name} cannot be merged; "
                    f"got {own!r} and {getattr(other, name)!r}."
                )

    def _commit(self, **attributes: Any) -> None:
        self.__dict__ = {**vars(self), **attributes}  # One assignment, however many attributes.

    def _submit(self, *batch: Any) -> None:
        """Add `(y_true, y_score, ..., ignore_index)`: now, or from a GPU once it has arrived."""
        if is_traced():
            return call_untraced(self._submit, *batch)
        batch = compute_together(*batch)
        self._updates += 1
        if (views := host_views(batch)) is None:
            self._receive(wait=False)
            self._in_flight += (_DeviceBatch(self._updates, HostCopy(batch)),)
        else:
            self._contents = self._with_any_batch(views)

    def _with_any_batch(self, batch: Sequence[Any]) -> Contents:
        y_score = batch[1]
        if self.max_bins is not None and batches.is_large(y_score, self.max_bins):
            # The checks copy labels and weights, so they too must see a chunk at a time. A bad
            # batch is checked again whole, so that the error has the right position.
            with contextlib.suppress(ValueError):
                return self._with_chunks(*batch)
        return self._with_batch(self._contents, *batch)

    def _with_chunks(self, *batch: Any) -> Contents:
        *columns, ignore_index = batch
        contents = self._contents
        size = batches.chunk_scores(self.max_bins or 0)
        for chunk in batches.split_batch(columns, size, whole_rows=self._SCORE_MATRIX):
            contents = self._with_batch(contents, *chunk, ignore_index)
        return contents

    def _receive(self, *, wait: bool) -> None:
        while self._in_flight and (wait or self._in_flight[0].copy.arrived()):
            first, others = self._in_flight[0], self._in_flight[1:]
            batch = first.copy.wait()
            try:
                contents = self._with_any_batch(batch)
            except (ValueError, TypeError) as error:
                reason = f"The batch of update {first.update} was removed: {error}"
                self._commit(_in_flight=others, _removed=(*self._removed, reason))
            else:
                self._commit(_in_flight=others, _contents=contents)

    def _settle(self) -> None:
        """Wait for every batch, and raise once for those that turned out bad."""
        self._receive(wait=True)
        if removed := self._removed:
            others = f" Other bad batches removed: {len(removed) - 1}." if removed[1:] else ""
            error = ValueError(f"{removed[0]}{others} Call again to go on with the remaining rows.")
            self._removed = ()
            raise error

    @abc.abstractmethod
    def _empty(self) -> Contents: ...

    @abc.abstractmethod
    def _with_batch(self, *contents_and_batch: Any, **named: Any) -> Contents:
        """Check a batch on the host, and return contents that have a copy of it too."""

    @abc.abstractmethod
    def _joined(self, other: Self) -> Contents:
        """Contents with the rows of both."""

    @abc.abstractmethod
    def _stores(self) -> list[ScoreStore]: ...

    @abc.abstractmethod
    def _state(self) -> dict[str, Any]: ...

    @abc.abstractmethod
    def _from_state(self, state: dict[str, Any]) -> Contents: ...


def seal(kind: str, entries: dict[str, Any]) -> dict[str, Any]:
    """A flat dict of arrays and plain values, with a format version and a checksum.

    Entries that are None are left out, so that `np.savez` stores the rest without pickle.
    """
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


def _start_copy(values: Any) -> Any:
    try:
        return values.detach().contiguous().to("cpu", non_blocking=values.is_cuda, copy=True)
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
    return copy_to_host(values)
