"""The arguments of plots."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastroc._inputs.arrays import as_array
from fastroc._inputs.errors import refuse_first
from fastroc._inputs.numbers import check_scores


def check_type(value: Any, name: str, kind: type, maker: str) -> None:
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be a result of {maker}; got {type(value).__name__}.")


def check_marked_models(models: Any, mark: Any, kind: type) -> list[tuple[Any, Any, Any]]:
    """Each model's name, result and mark. A single model has the name None."""
    named = dict(models) if isinstance(models, Mapping) else {None: models}
    if not named:
        raise ValueError("models is empty. Give at least one.")
    for name, model in named.items():
        where = "models, unless it is a dict," if name is None else f"models[{name!r}]"
        check_type(model, where, kind, "fastroc.evaluate")
    marks = mark if isinstance(mark, Mapping) else dict.fromkeys(named, mark)
    if unknown := [name for name in marks if name not in named]:
        raise ValueError(f"mark names {unknown[0]!r}, which is not among the models {list(named)}.")
    return [(name, model, marks.get(name)) for name, model in named.items()]


def check_matrix(matrix: Any, labels: Any) -> tuple[np.ndarray, list[Any]]:
    cells = check_scores(as_array(matrix, "matrix"), "matrix").astype(np.float64)
    if cells.ndim != 2 or not 0 < cells.shape[0] == cells.shape[1]:
        raise ValueError(
            f"matrix must be square, or a Confusion at one threshold; got shape {cells.shape}."
        )
    if (cells < 0).any():
        refuse_first("matrix", cells, cells < 0, "a negative count ({})", "Use 0 or more.")
    labels = list(range(len(cells)) if labels is None else labels)
    if len(labels) != len(cells):
        raise ValueError(f"labels has {len(labels)} names, but matrix has {len(cells)} classes.")
    return cells, labels
