"""What every accumulator shares: batches from a GPU, merging and stored state.

Every call is all or nothing. It builds new contents beside the old, and its last step puts them in
place with one store, which neither Ctrl-C nor a lack of memory can split.
"""

import abc
import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from fastroc._inputs import tensors
from fastroc._inputs.lazy import compute_together
from fastroc._inputs.tracing import call_untraced, is_traced, untraced
from fastroc.streaming import batches
from fastroc.streaming.batches import check_mergeable
from fastroc.streaming.scores import ScoreStore
from fastroc.streaming.state import seal, unseal

Contents = TypeVar("Contents")


class _DeviceBatch(NamedTuple):
    update: int  # counted from 1
    copy: tensors.HostCopy


class Stream(abc.ABC, Generic[Contents]):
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

    def tallies(self) -> list[ScoreStore]:
        """The rows so far of each binary problem, for adapters that need areas but no curves."""
        self._settle()
        return self._columns()

    @untraced
    def merge(self, other: Self) -> Self:
        """Add the rows of an accumulator with the same settings, which is left unchanged."""
        check_mergeable(self, other, self._SETTINGS)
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
        """The accumulator whose `state_dict` this is. A damaged or newer one raises ValueError."""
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
        return self._columns()[0].rows

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._SETTINGS}

    def _commit(self, **attributes: Any) -> None:
        self.__dict__ = {**vars(self), **attributes}  # One store, however many attributes.

    def _submit(self, *batch: Any) -> None:
        """Add `(y_true, y_score, ..., ignore_index)`: now, or from a GPU once it has arrived."""
        if is_traced():
            return call_untraced(self._submit, *batch)
        batch = compute_together(*batch)
        self._updates += 1
        if tensors.any_on_device(batch):
            self._receive(wait=False)
            self._in_flight += (_DeviceBatch(self._updates, tensors.HostCopy(batch)),)
        else:
            self._contents = self._with_any_batch(batch)

    def _with_any_batch(self, batch: Sequence[Any]) -> Contents:
        if self.max_bins is not None and batches.is_large(batch[1]):
            # The checks copy labels and weights, so they too must see a chunk at a time. Only the
            # whole batch can tell the position of a bad value.
            with contextlib.suppress(ValueError):
                return self._with_chunks(*batch)
        return self._with_batch(self._contents, *batch)

    def _with_chunks(self, *batch: Any) -> Contents:
        *columns, ignore_index = batch
        contents = self._contents
        for chunk in batches.split_batch(columns, whole_rows=self._SCORE_MATRIX):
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
    def _columns(self) -> list[ScoreStore]: ...

    @abc.abstractmethod
    def _state(self) -> dict[str, Any]: ...

    @abc.abstractmethod
    def _from_state(self, state: dict[str, Any]) -> Contents: ...
