"""Which end of the scores means positive. The engine only ever sees "higher"."""

from collections.abc import Hashable, Mapping, Sequence
from typing import get_args

import numpy as np

from fastroc._inputs.errors import check_choice
from fastroc._types import Direction

_DIRECTIONS = get_args(Direction.__value__)


def check_direction(direction: object, name: str = "direction") -> Direction:
    check_choice(name, direction, _DIRECTIONS)
    return "lower" if direction == "lower" else "higher"  # A plain str, even for NumPy's.


def check_directions(direction: object, models: Sequence[Hashable]) -> list[Direction]:
    """One for each of the named models: from one word, a word for each, or a dict by name."""
    if hasattr(direction, "iloc") and set(dict(direction)) & set(models):  # type: ignore[call-overload]
        direction = dict(direction)  # type: ignore[call-overload]  # A series, labelled by name.
    if isinstance(direction, Mapping):
        if set(direction) != set(models):
            raise ValueError(
                f"direction must name each of the models {list(models)}; got {list(direction)}."
            )
        return [check_direction(direction[name], f"direction[{name!r}]") for name in models]
    if not (isinstance(direction, list | tuple) or np.ndim(direction) == 1):  # type: ignore[arg-type]
        return [check_direction(direction)] * len(models)
    words = np.asarray(direction, dtype=object).tolist()
    if len(words) != len(models):
        raise ValueError(
            f"direction must be one word, or one for each of the {len(models)} models; "
            f"got {len(words)}."
        )
    return [check_direction(word, f"direction[{index}]") for index, word in enumerate(words)]


def oriented(scores: np.ndarray, direction: Direction) -> np.ndarray:
    """Checked scores, in their own dtype, with the positive end highest. It is its own inverse.

    Negating an integer can wrap, but its complement cannot. `0 - x` never gives -0.0.
    """
    if direction == "higher":
        return scores
    return 0 - scores if scores.dtype.kind == "f" else ~scores
