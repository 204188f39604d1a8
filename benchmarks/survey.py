"""Time the public functions on containers and awkward inputs, and list the worst first.

Unlike in the main suite, peers get the same input as fastroc. One that refuses it pays for
converting it.
"""

import argparse
import itertools
import statistics
import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from benchmarks import data, rivals
from benchmarks.data import Data, binary
from benchmarks.report import duration, figure, table
from benchmarks.timing import clock, slug

Change = Callable[[Data], Data]

# After its first input, a slower peer is timed by one call, or skipped if it has always been well
# behind. Leads over such peers may therefore read high.
_SLOW_SECONDS = 0.5


def container(module: str, make: Callable[[Any, np.ndarray], Any]) -> Change:
    return lambda d: d.map(partial(make, import_module(module)))


def column(name: str, make: Callable[[Any], Any]) -> Change:
    return lambda d: replace(d, **{name: make(getattr(d, name))})


def words(make: Callable[[np.ndarray], Any]) -> Change:
    return lambda d: replace(d, y=make(np.where(d.y, "spam", "ham")), pos_label="spam")


def shaped(shape: str, dtype: type = np.float32) -> Change:
    return lambda d: replace(d, s=binary(len(d.y), shape, dtype).s)


def weights(dtype: type) -> Change:
    draw = np.random.default_rng(1).random
    return lambda d: replace(d, s=d.s.astype(dtype), w=draw(len(d.y), dtype))


def _series(values: np.ndarray, dtype: str | None = None) -> Any:
    return import_module("pandas").Series(values, dtype=dtype)


def _skewed(keys: np.ndarray) -> np.ndarray:
    return np.random.default_rng(1).zipf(1.3, len(keys))


# The first, the arrays as they were made, is our own best case.
CONTAINERS: dict[str, Change] = {
    "NumPy": data.as_given,
    "lists": lambda d: d.map(np.ndarray.tolist),
    "pandas": container("pandas", lambda m, x: m.Series(x) if x.ndim == 1 else m.DataFrame(x)),
    "Polars": container("polars", lambda m, x: m.Series(x) if x.ndim == 1 else m.DataFrame(x)),
    "tensors": data.as_tensors,
    "strided": lambda d: d.map(lambda x: np.stack([x, x], axis=-1)[..., 1]),
}
LABELS = CONTAINERS | {
    "Arrow": container("pyarrow", lambda m, x: m.array(x)),
    "pandas nullable": lambda d: d.map(lambda x: _series(x).convert_dtypes()),
}
SCORES = LABELS | {
    "int64 labels": column("y", lambda y: y.astype(np.int64)),
    "string labels": words(np.asarray),
    "object labels": words(lambda text: text.astype(object)),
    "pandas string labels": words(_series),
    "categorical labels": words(partial(_series, dtype="category")),
    "float64 scores": shaped("probabilities", np.float64),
    "float16 scores": shaped("probabilities", np.float16),
    "integer scores": column("s", lambda s: (s * 1000).astype(np.int64)),
    "saturated scores": shaped("saturated"),
    "scores of three decimals": column("s", lambda s: s.round(3)),
    "scores mostly zero": column("s", lambda s: s * (s > 0.7)),
    "scores clustered at a half": column("s", lambda s: 0.5 + (s.astype(float) - 0.5) ** 9),
}
WEIGHTED = SCORES | {"weights": weights(np.float32), "float64 with weights": weights(np.float64)}
GROUPS = SCORES | {
    "skewed groups": column("other", _skewed),
    "three groups": column("other", lambda keys: keys % 3),
    "groups of two": column("other", lambda keys: np.arange(len(keys)) // 2),
    "hashed groups": column("other", lambda keys: keys * 0x1E3779B97F4A7C15),
    "string groups": column("other", lambda keys: _series(np.char.add("user", keys.astype(str)))),
}
MATRICES = CONTAINERS | {
    "Fortran order": column("s", np.asfortranarray),
    "float64 scores": column("s", lambda s: s / s.sum(axis=1, keepdims=True, dtype=np.float64)),
}
COLUMNS = MATRICES | {"rows and columns swapped": lambda d: d.map(lambda x: x.T.copy())}


def _multilabel(cells: int) -> Data:
    """Ten long columns or more, which swap into as many short ones as there are rows."""
    width = max(10, int(cells**0.5) // 10)
    flat = binary(cells // width * width)
    y = flat.y.reshape(-1, width)
    i, j = np.indices(y.shape)
    y = np.where((i < 2) | (j < 2), (i + j) % 2 == 1, y)  # Both classes in each row and column.
    return Data(y, flat.s.reshape(y.shape))


def _calibration(module: Any) -> Callable[..., Any]:
    home = module if module.__name__ == "fastroc" else import_module("sklearn.calibration")
    return home.calibration_curve


rivals.REFERENCES["slices"] = rivals.REFERENCES["groups"]
rivals.TASKS |= {
    "thinned roc curve": rivals.drop_in("roc_curve"),
    "det curve": rivals.drop_in("det_curve"),
    "partial auc": {
        **rivals.plain("roc_auc_score", max_fpr=0.1),
        "scors": lambda m, d: m.roc_auc(d.y, d.s, max_fpr=0.1),
    },
    "one-vs-rest": rivals.TASKS["one-vs-rest"] | rivals.TASKS["one-vs-rest, looped"],
    "one-vs-one": rivals.plain("roc_auc_score", multi_class="ovo"),
    "multilabel auc": {
        **rivals.plain("roc_auc_score"),
        "torcheval": lambda m, d: m.binary_auroc(d.s.T, d.y.T, num_tasks=d.s.shape[1]).mean(),
    },
    "confusion matrix": rivals.plain("confusion_matrix"),
    "accuracy": rivals.plain("accuracy_score"),
    "macro recall": rivals.plain("recall_score", average="macro"),
    "mcc": rivals.plain("matthews_corrcoef"),
    "slices": {
        "fastroc": lambda m, d: m.evaluate_by_group(
            d.y, d.s, d.other, pos_label=d.pos_label
        ).to_dict()["roc_auc"],
        "polars": rivals.TASKS["groups"]["polars"],
    },
    "quantile calibration": dict.fromkeys(
        ("fastroc", "scikit-learn"), lambda m, d: _calibration(m)(d.y, d.s, strategy="quantile")
    ),
}

# A size counts scores, so a matrix has fewer rows.
SURVEY: dict[str, tuple[Callable[[int], Data], dict[str, Change]]] = {
    **dict.fromkeys(["auc", "average precision", "thinned roc curve"], (binary, WEIGHTED)),
    **dict.fromkeys(["pr curve", "summary", "stream"], (binary, SCORES)),
    **dict.fromkeys(["det curve", "partial auc"], (binary, CONTAINERS)),
    **dict.fromkeys(["f1", "confusion matrix"], (data.predicted, LABELS)),
    **dict.fromkeys(["accuracy", "macro recall", "mcc"], (data.predicted, CONTAINERS)),
    **dict.fromkeys(["report", "kappa", "jaccard", "class matrices"], (data.predicted, CONTAINERS)),
    **dict.fromkeys(
        ["log loss", "brier", "calibration", "quantile calibration"], (data.float64, LABELS)
    ),
    "top k": (lambda size: data.multiclass(size // 10, 10), MATRICES),
    "columns": (lambda size: data.features(size // 10, 10), CONTAINERS),
    "slices": (data.grouped, GROUPS),
    "delong": (data.two_models, SCORES),
    "groups": (data.grouped, GROUPS),
    "one-vs-rest": (lambda size: data.multiclass(size // 10, 10), MATRICES),
    "one-vs-one": (lambda size: data.multiclass(size // 10, 10), MATRICES),
    "multilabel auc": (_multilabel, COLUMNS),
}


class Row(NamedTuple):
    name: str
    seconds: float
    best_case: float
    peer: str
    peer_seconds: float


def as_numpy(d: Data) -> Data:
    d = d.map(np.asarray)
    if d.pos_label != 1:
        return replace(d, y=d.y == d.pos_label, pos_label=1)
    return replace(d, y=d.y.view(bool)) if d.y.dtype == np.uint8 else d


def median_seconds(call: Callable[[], Any], budget: float) -> float:
    times = [clock(call)[1]]
    while sum(times) < (budget if len(times) >= 3 else 10 * budget) and len(times) < 200:
        times.append(clock(call)[1])
    return statistics.median(times)


def peer_call(task: str, library: str, d: Data, expected: np.ndarray) -> tuple[float, Any]:
    """The time of a first call, and the call: on the input as it is, or else converted."""
    convert = rivals.LIBRARIES[library].container
    call = partial(rivals.TASKS[task][library], rivals.load(library))
    for attempt in (lambda: call(d), lambda: call(convert(as_numpy(d)))):
        try:
            result, seconds = clock(attempt)
        except Exception:  # Each library refuses in its own way.
            continue
        if rivals.error_of(result, expected) <= rivals.allowed_error(task, library, len(d.y)):
            return seconds, attempt
    return float("inf"), None


def has_same_values(a: Data, b: Data) -> bool:
    return all(np.array_equal(getattr(a, x), getattr(b, x)) for x in ("y", "s", "w", "other"))


class Contest:
    """One task at one size. It remembers what spares slow calls on the next input."""

    def __init__(self, task: str, plain: Data, budget: float) -> None:
        self._task, self._plain, self._budget = task, plain, budget
        names = [x for x in list(rivals.TASKS[task])[1:] if x not in rivals.YARDSTICKS]
        self._quickest = dict.fromkeys(filter(rivals.is_installed, names), 0.0)  # 0 until timed

    @cached_property
    def _plain_answer(self) -> np.ndarray:
        return rivals.reference(self._task, self._plain)

    def run(self, d: Data) -> tuple[float, str, float]:
        """Our seconds, the fastest exact peer, and its seconds."""
        arrays, ours = as_numpy(d), rivals.prepare(self._task, "fastroc", d)
        is_plain = has_same_values(arrays, self._plain)
        expected = self._plain_answer if is_plain else rivals.reference(self._task, arrays)
        if (error := rivals.error_of(ours(), expected)) > 1e-9:
            raise AssertionError(f"The answer is off by {error:.1e}.")
        return median_seconds(ours, self._budget), *self._fastest_peer(d, expected)

    def _fastest_peer(self, d: Data, expected: np.ndarray) -> tuple[str, float]:
        peer, least = "", float("inf")
        for name, before in sorted(self._quickest.items(), key=lambda entry: entry[1]):
            if before > max(_SLOW_SECONDS, 1.5 * least):
                break
            seconds, call = peer_call(self._task, name, d, expected)
            if call is None:
                continue
            if seconds < _SLOW_SECONDS or not before:  # A first call may import or compile.
                seconds = median_seconds(call, self._budget)
            self._quickest[name] = min(seconds, before or seconds)
            if seconds < least:
                peer, least = name, seconds
        return peer, least


def ranked(rows: list[Row], key: Callable[[Row], float], top: int) -> str:
    return table(
        [
            {
                "function, size, input": row.name,
                "fastroc": duration(row.seconds),
                "fastest peer": row.peer and f"{row.peer} {duration(row.peer_seconds)}",
                "times faster": row.peer and figure(row.peer_seconds / row.seconds),
                "times our best case": figure(row.seconds / row.best_case),
            }
            for row in sorted(rows, key=key)[:top]
        ]
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.survey", description=__doc__)
    add = parser.add_argument
    add("--rows", type=int, nargs="+", default=[100, 10_000, 1_000_000], help="sizes, from 100")
    add("-k", nargs="+", default=[], metavar="WORD", help="only names with all these words")
    add("--seconds", type=float, default=0.03, help="spent on timing each call")
    add("--top", type=int, default=40, help="rows in each ranking")
    options = parser.parse_args()
    if min(options.rows) < 100:
        parser.error("--rows must be 100 or more.")
    warnings.simplefilter("ignore")  # Groups with one class, and peers' notices.

    rows, failures = [], []
    for (task, (make, changes)), size in itertools.product(SURVEY.items(), options.rows):
        names = {label: f"{task}, {size:,}, {label}" for label in changes}
        chosen = [x for x in changes if all(slug(word) in slug(names[x]) for word in options.k)]
        if not chosen:
            continue
        print(f"{task}, {size:,}", file=sys.stderr)
        plain = make(size)
        best = rivals.prepare(task, "fastroc", plain)
        best()
        best_case = median_seconds(best, options.seconds)
        contest = Contest(task, plain, options.seconds)
        for label in chosen:
            try:
                ours, peer, theirs = contest.run(changes[label](plain))
                rows.append(Row(names[label], ours, best_case, peer, theirs))
            except ModuleNotFoundError as error:
                print(f"  skipped {label}: {error.name} is not installed", file=sys.stderr)
            except (AssertionError, TypeError, ValueError) as error:
                failures.append(f"FAILED {names[label]}: {error}")

    print("\nSmallest lead over the fastest peer\n")
    print(ranked(rows, lambda row: row.peer_seconds / row.seconds, options.top))
    print("\nFarthest from our own best case\n")
    print(ranked(rows, lambda row: row.best_case / row.seconds, options.top))
    print(f"\n{len(rows)} timed.", *failures, sep="\n")
    return 1 if failures or not rows else 0


if __name__ == "__main__":
    sys.exit(main())
