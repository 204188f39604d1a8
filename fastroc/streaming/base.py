"""What every accumulator shares: batches from a GPU, merging and stored state."""

import abc
from collections import deque
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from fastroc._inputs import tensors
from fastroc._inputs.batches import check_mergeable
from fastroc.streaming.state import seal, unseal
from fastroc.streaming.tally import Tally


class Stream(abc.ABC):
    _SETTINGS: ClassVar[tuple[str, ...]]  # the constructor's parameters, which are attributes too

    def reset(self) -> None:
        """Forget every row, and keep the settings."""
        self._updates = 0
        self._in_flight: deque[tuple[int, tensors.HostCopy]] = deque()
        self._removed: list[str] = []
        self._clear()

    @property
    def rows(self) -> int:
        """How many rows count so far. A row of zero weight does not."""
        self._receive(wait=True)
        return self._row_count()

    def empty_copy(self) -> Self:
        """A new accumulator with the same settings."""
        return type(self)(**self._settings())

    def tallies(self) -> list[Tally]:
        """The live rows of each binary problem, for adapters that need areas but no curves."""
        self._settle()
        return self._columns()

    def merge(self, other: Self) -> Self:
        """Add the rows of an accumulator with the same settings, which is left unchanged."""
        check_mergeable(self, other, self._SETTINGS)
        self._receive(wait=True)
        other._receive(wait=True)
        self._absorb(other)
        self._removed = self._removed + other._removed
        return self

    def state_dict(self) -> dict[str, Any]:
        """A copy of the state as NumPy arrays and plain values, with a format version."""
        self._settle()
        return seal(type(self).__name__, self._settings() | self._state())

    @classmethod
    def from_state_dict(cls, state: Mapping[str, Any]) -> Self:
        """The accumulator whose `state_dict` this is. A damaged or newer one raises ValueError."""
        entries = unseal(cls.__name__, state)
        restored = cls(**{name: entries.get(name) for name in cls._SETTINGS})
        restored._load(entries)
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

    def _submit(self, *batch: Any) -> None:
        """Call `_add(*batch)`: now, or for a batch on a GPU once its copy has reached the host."""
        self._updates += 1
        if tensors.any_on_device(batch):
            self._in_flight.append((self._updates, tensors.HostCopy(batch)))
            self._receive(wait=False)
        else:
            self._add(*batch)

    def _receive(self, *, wait: bool) -> None:
        while self._in_flight and (wait or self._in_flight[0][1].arrived()):
            batch = self._in_flight[0][1].wait()  # Still queued, should Ctrl-C end the wait.
            update, _ = self._in_flight.popleft()
            try:
                self._add(*batch)
            except ValueError as error:
                self._removed.append(f"The batch of update {update} was removed: {error}")

    def _settle(self) -> None:
        """Wait for every batch, and raise once for those that turned out bad."""
        self._receive(wait=True)
        removed, self._removed = self._removed, []
        if removed:
            others = f" Other bad batches removed: {len(removed) - 1}." if removed[1:] else ""
            raise ValueError(f"{removed[0]}{others} Call again to go on with the remaining rows.")

    @abc.abstractmethod
    def _clear(self) -> None: ...

    @abc.abstractmethod
    def _add(self, *batch: Any, **named: Any) -> None:
        """Check a batch on the host and copy it in, or raise and change nothing."""

    @abc.abstractmethod
    def _columns(self) -> list[Tally]: ...

    @abc.abstractmethod
    def _absorb(self, other: Self) -> None:
        """Add the other's rows, or raise and change nothing."""

    @abc.abstractmethod
    def _state(self) -> dict[str, Any]: ...

    @abc.abstractmethod
    def _load(self, state: dict[str, Any]) -> None: ...
