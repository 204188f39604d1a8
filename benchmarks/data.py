"""Seeded predictions to time on, and their conversion to each library's container."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

BATCH_ROWS = 1024


@dataclass(frozen=True)
class Data:
    y: Any
    s: Any  # Scores, or predicted labels.
    w: Any = None
    other: Any = None  # A second model's scores, or group keys.
    pos_label: Any = 1
    device: str = "cpu"

    def map(self, convert: Callable[[Any], Any]) -> Data:
        columns = {name: getattr(self, name) for name in ("y", "s", "w", "other")}
        return replace(self, **{k: convert(v) for k, v in columns.items() if v is not None})

    @cached_property
    def batches(self) -> list[tuple[Any, Any]]:
        starts = range(0, len(self.y), BATCH_ROWS)
        return [(self.y[i : i + BATCH_ROWS], self.s[i : i + BATCH_ROWS]) for i in starts]


def sigmoid(z: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-z))


# Each shape is a share of positives, and the scores made of logits whose AUC is about 0.76.
SHAPES: dict[str, tuple[float, Callable[[np.ndarray], np.ndarray]]] = {
    "probabilities": (0.5, sigmoid),
    "signed logits": (0.5, lambda z: z),
    "0.1% positives": (0.001, sigmoid),
    "narrow range": (0.5, lambda z: 0.5 + 1e-4 * z),
    "saturated": (0.5, lambda z: sigmoid(5 * z + 5)),
}
# Rivals keep the bool labels that suit them, so each is timed once for all three dtypes.
LABEL_DTYPES = {"int64 labels": np.int64, "float labels": np.float64}


def binary(rows: int, shape: str = "probabilities", dtype: type = np.float32) -> Data:
    rng = np.random.default_rng(0)
    share, transform = SHAPES[shape]
    y = np.empty(rows, bool)
    s: np.ndarray = np.empty(rows, dtype)
    for start in range(0, rows, 1 << 20):  # In pieces, to keep float64 temporaries small.
        part = slice(start, start + (1 << 20))
        y[part] = rng.random(len(y[part])) < share
        y[:2] = False, True
        s[part] = transform(rng.standard_normal(len(y[part])) + y[part] - 0.5)
    return Data(y, s)


def float64(rows: int, shape: str = "probabilities") -> Data:
    return binary(rows, shape, np.float64)


def tied(rows: int) -> Data:
    data = binary(rows)
    return replace(data, s=data.s.round(2))


def ascending(rows: int) -> Data:
    data = binary(rows)
    order = np.argsort(data.s)
    return data.map(lambda column: column[order])


def weighted(rows: int) -> Data:
    return replace(binary(rows), w=np.random.default_rng(1).random(rows, np.float32) + 0.5)


def predicted(rows: int) -> Data:
    data = binary(rows)
    return Data(data.y.astype(np.int64), (data.s >= 0.5).astype(np.int64))


def multiclass(rows: int, classes: int = 100) -> Data:
    rng = np.random.default_rng(0)
    y = rng.permutation(rows) % classes
    odds = np.exp(rng.standard_normal((rows, classes), np.float32))
    odds[np.arange(rows), y] *= 3
    return Data(y, odds / odds.sum(axis=1, keepdims=True))


def ten_classes(rows: int) -> Data:
    return multiclass(rows, 10)


def grouped(rows: int) -> Data:
    return replace(binary(rows), other=np.random.default_rng(1).integers(0, rows // 50, rows))


def two_models(rows: int) -> Data:
    data = binary(rows)
    noise = np.random.default_rng(1).standard_normal(rows, np.float32)
    return replace(data, other=data.s + 0.05 * noise)


def as_users_have_it(rows: int) -> Data:
    """int64 labels, a tenth of them positive, and float64 probabilities."""
    rng = np.random.default_rng(0)
    y = (rng.random(rows) < 0.1).astype(np.int64)
    y[:2] = 0, 1
    return Data(y, sigmoid(rng.standard_normal(rows) + y - 2.5))


def features(rows: int, columns: int = 2000) -> Data:
    y, x = binary(rows).y, np.random.default_rng(1).standard_normal((rows, columns), np.float32)
    x[y] += np.linspace(0, 1, columns, dtype=np.float32)
    return Data(y, x)


def clustered(rows: int) -> Data:
    """Two models, weights, and a user for every 25 rows."""
    data, user = two_models(rows), np.random.default_rng(2).integers(rows // 25, size=rows)
    return replace(data, w=weighted(rows).w, other={"b": data.other, "user": user})


def launch(rows: int) -> Data:
    """Two models, 7 days in 4 countries, and a user for every 20 rows."""
    data, rng = as_users_have_it(rows), np.random.default_rng(1)
    sizes = {"day": 7, "country": 4, "user": rows // 20}
    keys = {name: rng.integers(size, size=rows) for name, size in sizes.items()}
    return replace(data, other={"b": data.s ** rng.uniform(0.8, 1.2, rows), **keys})


def proba_column(rows: int) -> Data:
    data = as_users_have_it(rows)
    return replace(data, s=np.column_stack([1 - data.s, data.s])[:, 1])


def users_weighted(rows: int) -> Data:
    return replace(as_users_have_it(rows), w=np.random.default_rng(1).random(rows) + 0.5)


def four_decimals(rows: int) -> Data:
    data = as_users_have_it(rows)
    return replace(data, s=data.s.round(4))


def mostly_zeros(rows: int) -> Data:
    data = as_users_have_it(rows)
    return replace(data, s=np.where(data.s > np.quantile(data.s, 0.9), data.s, 0))


def user_ids(rows: int) -> Data:
    """A twentieth as many random 64-bit ids as rows. Their activity is log-normal."""
    rng, users = np.random.default_rng(1), max(rows // 20, 1)
    activity = rng.lognormal(sigma=1.2, size=users)
    which = np.append(
        np.arange(users), rng.choice(users, rows - users, p=activity / activity.sum())
    )
    ids = rng.integers(2**63, size=users)[rng.permutation(which)]
    return replace(as_users_have_it(rows), other=ids)


def text_ids(rows: int) -> Data:
    """The same as text, in a Polars column."""
    import polars

    data = user_ids(rows)
    return replace(data, other="user-" + polars.Series(data.other).cast(polars.String))


def on_gpu(rows: int) -> Data:
    return replace(binary(rows), device="cuda")


def load(labels: Path, scores: Path) -> Data:
    """A user's own predictions. The greater of the two labels is the positive one."""
    y, s = (np.load(p) if p.suffix == ".npy" else np.loadtxt(p) for p in (labels, scores))
    if y.ndim != 1 or y.shape != s.shape:
        raise ValueError(f"Need one label and one score a row; got shapes {y.shape}, {s.shape}.")
    classes = np.unique(y)
    if len(classes) != 2 or classes[1] != classes[1]:
        raise ValueError(f"{labels} must hold two distinct labels; got {classes[:5].tolist()}.")
    if s.dtype.kind not in "biuf" or not np.isfinite(s).all():
        raise ValueError(f"{scores} must hold finite numbers only.")
    return Data(y == classes[1], s)


def as_given(data: Data) -> Data:
    return data


def as_polars(data: Data) -> Data:
    import polars

    return data.map(polars.Series)


def as_polars_float64(data: Data) -> Data:
    return as_polars(data.map(lambda c: c.astype(np.float64) if c.dtype.kind == "f" else c))


def as_polars_frame(data: Data) -> Data:
    """All columns in one frame, which takes the place of a dict in `other`."""
    import polars

    return replace(data, other=polars.DataFrame({"y": data.y == 1, "a": data.s, **data.other}))


def as_tensors(data: Data) -> Data:
    import torch

    # torcheval subtracts labels, which bool tensors refuse.
    data = data.map(lambda column: column.view(np.uint8) if column.dtype == bool else column)
    return data.map(lambda column: torch.as_tensor(column, device=data.device))
