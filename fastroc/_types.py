"""The types in public signatures."""

from collections.abc import Mapping, Sequence, Sized
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray


class _HasArray(Protocol):
    def __array__(self) -> Any: ...


class _HasShape(Protocol):
    @property
    def shape(self) -> Any: ...


class _HasDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


# Wider than NumPy's ArrayLike, which leaves out sparse matrices and lists of arbitrary labels.
ArrayLike: TypeAlias = Sized | _HasArray | _HasShape | _HasDLPack
FloatArray: TypeAlias = NDArray[np.float64]
Number: TypeAlias = float | np.floating[Any] | np.integer[Any]
# Quoted, as NumPy imports `random` only when it is first used.
Seed: TypeAlias = (
    "int | np.integer[Any] | Sequence[int] | NDArray[np.integer[Any]] "
    "| np.random.SeedSequence | np.random.BitGenerator | np.random.Generator | None"
)

Direction: TypeAlias = Literal["higher", "lower"]
# For several models: one word for all, a word for each, or a dict of them by name.
Directions: TypeAlias = Direction | Sequence[Direction] | Mapping[Any, Direction]
Average: TypeAlias = Literal["macro", "weighted", "micro", "samples"]
RateAverage: TypeAlias = Literal["binary", Average]
MultiClass: TypeAlias = Literal["raise", "ovr", "ovo"]
ZeroDivision: TypeAlias = float | Literal["warn"]

# What a result holds: `float` for one threshold, `np.ndarray` for several.
if TYPE_CHECKING:
    import typing_extensions

    # The default lets users write a bare `Confusion`. Python has it only from 3.13.
    Value = typing_extensions.TypeVar("Value", default=Any, covariant=True)
else:
    Value = TypeVar("Value", covariant=True)
