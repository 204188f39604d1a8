"""The errors for a bad value at a known place, and for a bad option."""

from collections.abc import Collection, Sequence
from typing import Any, NoReturn

import numpy as np

Position = int | tuple[int, ...]


class BadValueError(ValueError):
    """Keeps its parts, so that a caller who reshaped or read the data can restate the position."""

    def __init__(self, argument: str, problem: str, position: Position, remedy: str) -> None:
        super().__init__(f"{argument} has {problem} at position {position}. {remedy}")
        self.argument, self.problem = argument, problem
        self.position, self.remedy = position, remedy

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.argument, self.problem, self.position, self.remedy)

    def at(self, position: Position) -> BadValueError:
        return BadValueError(self.argument, self.problem, position, self.remedy)

    def among(self, rows: Sequence[int] | np.ndarray) -> BadValueError:
        """At its position in the user's data, of which only these rows were checked."""
        if isinstance(self.position, tuple):
            return self.at((int(rows[self.position[0]]), *self.position[1:]))
        return self.at(int(rows[self.position]))

    def in_shape(self, shape: tuple[int, ...]) -> BadValueError:
        """At its position in the user's data, which was flattened from this shape."""
        return self.at(position_in(shape, self.position))  # type: ignore[arg-type]


class NoAnswerError(ValueError):
    """The question is sound, but these rows do not answer it. Other rows might."""


def position_in(shape: tuple[int, ...], flat_index: int) -> Position:
    if len(shape) < 2:
        return flat_index
    return tuple(int(index) for index in np.unravel_index(flat_index, shape))


def refuse_first(
    name: str, values: np.ndarray, bad: np.ndarray, problem: str, remedy: str
) -> NoReturn:
    """Raise for the first true element of `bad`. A `{}` in `problem` shows its value."""
    index = int(np.argmax(bad))
    shown = problem.format(repr(values.item(index)))
    raise BadValueError(name, shown, position_in(values.shape, index), remedy)


def check_choice(name: str, value: Any, choices: Collection[str | None]) -> Any:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return value


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
