"""The table of cases. A floor or goal is how many times faster than the fastest rival."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks import data
from benchmarks.data import Data, binary, float64

M = 1_000_000


class Case(NamedTuple):
    title: str
    task: str
    make: Callable[..., Data]
    rows: int
    floor: float | None = None
    goal: float | None = None
    shapes: bool = False  # Also timed on every input shape and label dtype.
    slow: bool = False  # Left out of a quick run.
    tensors: bool = False  # fastroc too is given tensors.
    single: bool = False  # Timed one call at a time, each after other work.


def _as_users_call(
    title: str, task: str, make: Callable[..., Data], floor: float, goal: float
) -> Case:
    return Case(f"One call, 10M: {title}", task, make, 10 * M, floor, goal, slow=True, single=True)


CASES = [
    Case("AUC, 10M float32", "auc", binary, 10 * M, 20, 100, shapes=True),
    Case("AUC, 10M float64", "auc", float64, 10 * M, 12, 60, shapes=True, slow=True),
    Case("AUC, 1M float32", "auc", binary, M, 12, 40, shapes=True),
    Case("AUC, 1M float64", "auc", float64, M, 9, 18, shapes=True),
    Case("AUC, 10,000 rows", "auc", binary, 10_000, 6, 10, shapes=True),
    Case("AUC, 100 rows", "auc", binary, 100, 1.5, 3, shapes=True),
    Case("AUC, 100 rows, scors without its wrapper", "auc, typed entry point", binary, 100),
    Case("AUC, 1M, 100 distinct scores", "auc", data.tied, M, 8, 20),
    Case("AUC, 1M, already sorted", "auc", data.ascending, M, 2, 5),
    Case("AUC, 1M, sorted, and scors told so", "auc, order declared", data.ascending, M, 1),
    Case("AUC, 1M float32, weighted", "weighted auc", data.weighted, M, 5, 10),
    Case("ROC curve, 1M float32", "roc curve", binary, M, 12, 25, shapes=True),
    Case("Precision-recall curve, 1M float32", "pr curve", binary, M, 12, 25, shapes=True),
    Case("Average precision, 1M float32", "average precision", binary, M, 10, 30, shapes=True),
    Case("F1, 1M int64 labels", "f1", data.predicted, M, 4, 8),
    Case("Log loss, 5M", "log loss", data.as_users_have_it, 5 * M, 3, 8),
    Case("Brier score, 5M", "brier", data.as_users_have_it, 5 * M, 3, 8),
    Case("Classification report, 5M", "report", data.predicted, 5 * M, 100, 300, slow=True),
    Case("Calibration curve, 1M", "calibration", data.as_users_have_it, M, 10, 40),
    Case("Cohen's kappa, 1M", "kappa", data.predicted, M, 10, 40),
    Case("Jaccard index, 1M", "jaccard", data.predicted, M, 10, 40),
    Case("Confusion matrix of each class, 1M", "class matrices", data.predicted, M, 10, 40),
    Case("Top-k accuracy, 1M x 10", "top k", data.ten_classes, M, 10, 40),
    Case("evaluate, then AUC, AP, KS and best F1, 1M", "summary", binary, M),
    Case("One-vs-rest AUC, 50,000 x 100", "one-vs-rest", data.multiclass, 50_000, 15, 30),
    Case("One-vs-rest AUC, scors in a loop", "one-vs-rest, looped", data.multiclass, 50_000, 1),
    Case("AUC by group, 1M rows, 20,000 groups", "groups", data.grouped, M, 5, 10),
    Case("Paired DeLong test, 1M", "delong", data.two_models, M, 15, 40),
    Case("Weighted, clustered DeLong, 5M", "clustered delong", data.clustered, 5 * M, 0.33, 0.5),
    Case("AUC by column, 50,000 x 2,000", "columns", data.features, 50_000, 9, 20, slow=True),
    Case("Launch review, 4M, two models", "launch review", data.launch, 4 * M, 10, 30, slow=True),
    Case("Bootstrap AUC, 100,000 x 1,000", "bootstrap", binary, 100_000, 20, 60, slow=True),
    Case("Stream of 1M in batches of 1,024", "stream", binary, M, 8, 25),
    Case("Stream of 1M, torchmetrics class", "torchmetrics stream", binary, M, 3, 8, tensors=True),
    Case("Stream of 1M, four torchmetrics values", "collection", binary, M, 18, 35, tensors=True),
    _as_users_call("AUC of a predict_proba column", "auc", data.proba_column, 28, 50),
    _as_users_call("weighted AUC", "weighted auc", data.users_weighted, 18, 30),
    _as_users_call("AUC of four decimals", "auc", data.four_decimals, 22, 40),
    _as_users_call(
        "average precision, mostly zeros", "average precision", data.mostly_zeros, 6, 12
    ),
    _as_users_call("AUC by 500,000 ids", "groups", data.user_ids, 8, 15),
    _as_users_call("AUC by 500,000 text ids", "groups", data.text_ids, 4, 8),
    Case("AUC, 10M float32 on a CUDA GPU", "auc on a gpu", data.on_gpu, 10 * M, 2, 5, tensors=True),
]


def own_cases(own: Data) -> list[Case]:
    """The comparison on a user's own predictions."""
    tasks = {"AUC": "auc", "Average precision": "average precision", "ROC curve": "roc curve"}
    rows = len(own.y)
    return [
        Case(f"{name}, your {rows:,} {own.s.dtype} scores", task, lambda _: own, rows)
        for name, task in tasks.items()
    ]


class Cost(NamedTuple):
    """Here a floor or goal is the most that is allowed."""

    title: str
    rows: int
    floor: float
    goal: float


MEMORY = Cost("Extra peak memory, AUC of 10M float32", 10 * M, 6, 4.2)  # Bytes a row.
SCALING = Cost("Time a row at 100M against 10M", 100 * M, 1.5, 1.1)
# Times scikit-learn's. Large inputs take other kernels, so there are two sizes.
CACHED_STARTS = [
    Cost("Import and first AUC of 1,000, kernels cached", 1000, 1, 0.5),
    Cost("Import and first AUC of 1M, kernels cached", M, 1, 0.5),
]
NOTEBOOK_ROWS = 400_000
CACHED_NOTEBOOK = Cost("The notebook, after `compile`", NOTEBOOK_ROWS, 0.5, 0.33)
COLD_NOTEBOOK = Cost("The notebook, empty cache", NOTEBOOK_ROWS, 4, 2)
COMPILE = Cost("`compile` for one instruction set", 0, 40, 20)  # Seconds of processor time.
COLD_STARTS = [
    Cost("Import and first AUC of 1,000, empty cache", 1000, 3, 1),
    Cost("Import and first AUC of 1M, empty cache", M, 3, 1),
]
