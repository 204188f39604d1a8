"""The types in public signatures."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any, Literal, Protocol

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
type ArrayLike = Sized | _HasArray | _HasShape | _HasDLPack
type FloatArray = NDArray[np.float64]
type Number = float | np.floating[Any] | np.integer[Any]
type Seed = (
    int
    | np.integer[Any]
    | Sequence[int]
    | NDArray[np.integer[Any]]
    | np.random.SeedSequence
    | np.random.BitGenerator
    | np.random.Generator
    | None
)

type Direction = Literal["higher", "lower"]
# For several models: one word for all, a word for each, or a dict of them by name.
type Directions = Direction | Sequence[Direction] | Mapping[Any, Direction]
type Average = Literal["macro", "weighted", "micro", "samples"]
type RateAverage = Literal["binary", Average]
type MultiClass = Literal["raise", "ovr", "ovo"]
type ZeroDivision = float | Literal["warn"]
