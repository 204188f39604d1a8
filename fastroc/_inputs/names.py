"""The names of a frame's columns, where they show that pairing by position is a mistake."""

import contextlib
import reprlib
from collections.abc import Sequence
from typing import Any


def column_names(values: Any) -> list[Any] | None:
    """Of a pandas, Polars or Arrow table. None for anything else."""
    # Asked of the class, as a pandas series answers for the labels of its index.
    for attribute in ("column_names", "columns"):
        if hasattr(type(values), attribute):
            return list(getattr(values, attribute))
    return None


def check_class_order(y_score: Any, classes: Sequence[Any]) -> None:
    """Refuse columns that are named after `classes`, in another order."""
    if (names := column_names(y_score)) is None:
        return
    meant = names
    if classes and not isinstance(classes[0], str) and all(isinstance(x, str) for x in names):
        with contextlib.suppress(ValueError):  # Polars and Arrow spell every name as text.
            meant = list(map(float, names))
    if _is_reordered(meant, list(classes)):
        name_of = dict(zip(meant, names, strict=True))
        raise ValueError(
            f"y_score has the columns {reprlib.repr(names)}, but columns are read by position, "
            "in the sorted order of the classes. Select them in that order: "
            f"{reprlib.repr([name_of[label] for label in classes])}."
        )


def check_same_order(y_true: Any, other: Any, name: str) -> None:
    """Refuse two frames that have the same columns in different orders."""
    if (wanted := column_names(y_true)) is None or (names := column_names(other)) is None:
        return
    if _is_reordered(names, wanted):
        raise ValueError(
            f"{name} has the columns {reprlib.repr(names)} and y_true {reprlib.repr(wanted)}, "
            f"but columns are paired by position. Select those of {name} in the order of y_true."
        )


def _is_reordered(names: list[Any], wanted: list[Any]) -> bool:
    return len(names) == len(wanted) and set(names) == set(wanted) and names != wanted
