"""What a metric costs each boosting round, beside the built-in: `python -m benchmarks.boosting`.

Each figure is the median time of the host's own evaluation step after a round of training, so it
includes fetching the predictions and labels. CatBoost has no such step, so its figures are of whole
rounds, with a small training set.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import catboost
import lightgbm
import numpy as np
import xgboost

from benchmarks.report import duration, figure, table
from benchmarks.timing import clock
from fastroc.integrations import catboost as for_catboost
from fastroc.integrations import lightgbm as for_lightgbm
from fastroc.integrations import xgboost as for_xgboost

Rows = tuple[np.ndarray, np.ndarray, np.ndarray | None]
Steps = tuple[Callable[[int], Any], Callable[[], Any]]  # train a round; evaluate

ROUNDS = 5
# Early trees give few distinct scores, which flatters every sort. Start from a grown model's.
GROWN_ROUNDS = 30


def rows_of(count: int, classes: int, weighted: bool) -> Rows:
    rng = np.random.default_rng(count)
    y = rng.integers(0, classes, count)
    X = rng.standard_normal((count, 8), np.float32) + (y[:, None] == np.arange(8) % classes) / 2
    return X, y, rng.random(count) if weighted else None


def xgboost_steps(train: Rows, valid: Rows, classes: int, metric: Any) -> Steps:
    params: dict[str, Any] = {"objective": "binary:logistic", "max_depth": 4}
    if classes > 2:
        params |= {"objective": "multi:softprob", "num_class": classes}
    built_in = isinstance(metric, str)
    params |= {"eval_metric": metric} if built_in else {"disable_default_eval_metric": True}
    seen, held_out = (xgboost.DMatrix(X, y, weight=w) for X, y, w in (train, valid))
    booster = xgboost.Booster(params, [seen, held_out])
    custom = None if built_in else metric
    evaluate = partial(booster.eval_set, [(held_out, "valid")], feval=custom, output_margin=False)

    def update(index: int) -> None:
        booster.update(seen, index)
        booster.predict(held_out, output_margin=True)  # Fills the cache that every metric reads.

    return update, evaluate


def lightgbm_steps(train: Rows, valid: Rows, classes: int, metric: Any) -> Steps:
    built_in = isinstance(metric, str)
    params = {"objective": "binary", "metric": metric if built_in else "None", "verbosity": -1}
    seen = lightgbm.Dataset(train[0], train[1], weight=train[2], params=params)
    booster = lightgbm.Booster(params | {"num_leaves": 16}, seen)
    booster.add_valid(seen.create_valid(valid[0], valid[1], weight=valid[2]), "valid")
    return lambda _: booster.update(), partial(booster.eval_valid, None if built_in else metric)


def seconds_of_steps(steps: Callable[..., Steps], *arguments: Any) -> float:
    update, evaluate = steps(*arguments)
    for index in range(GROWN_ROUNDS):
        update(index)
    evaluate()
    times = []
    for index in range(GROWN_ROUNDS, GROWN_ROUNDS + ROUNDS):
        update(index)
        times.append(clock(evaluate)[1])
    return statistics.median(times)


def seconds_of_catboost(train: Rows, valid: Rows, classes: int, metric: Any) -> float:
    ends = []

    def after_iteration(_: object) -> bool:
        ends.append(time.perf_counter())
        return True

    seen, held_out = (catboost.Pool(X, y, weight=w) for X, y, w in (train, valid))
    model = catboost.CatBoostClassifier(
        GROWN_ROUNDS + ROUNDS, depth=4, eval_metric=metric, verbose=False, allow_writing_files=False
    )
    model.fit(seen, eval_set=held_out, callbacks=[SimpleNamespace(after_iteration=after_iteration)])
    return float(np.median(np.diff(ends)[-ROUNDS:]))


SECONDS_A_ROUND: dict[str, Callable[..., float]] = {
    "XGBoost": partial(seconds_of_steps, xgboost_steps),
    "LightGBM": partial(seconds_of_steps, lightgbm_steps),
    "CatBoost": seconds_of_catboost,
}
CASES = [  # host, built-in metric, ours, classes, weighted
    ("XGBoost", "auc", for_xgboost.RocAuc(), 2, False),
    ("XGBoost", "auc", for_xgboost.RocAuc(), 2, True),
    ("XGBoost", "aucpr", for_xgboost.AveragePrecision(), 2, False),
    ("XGBoost", "auc", for_xgboost.RocAuc(average="weighted"), 4, False),
    ("LightGBM", "auc", for_lightgbm.RocAuc(), 2, False),
    ("LightGBM", "auc", for_lightgbm.RocAuc(), 2, True),
    ("LightGBM", "average_precision", for_lightgbm.AveragePrecision(), 2, False),
    ("CatBoost", "AUC", for_catboost.RocAuc(), 2, False),
    ("CatBoost", "AUC:use_weights=true", for_catboost.RocAuc(), 2, True),
    ("CatBoost", "PRAUC", for_catboost.AveragePrecision(), 2, False),
    ("CatBoost", "AUC:type=Mu", for_catboost.RocAuc(), 4, False),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500_000, help="in the evaluation set")
    rows, lines = parser.parse_args().rows, []
    for host, built_in, ours, classes, weighted in CASES:
        data = rows_of(5000, classes, weighted), rows_of(rows, classes, weighted), classes
        theirs, own = (SECONDS_A_ROUND[host](*data, metric) for metric in (built_in, ours))
        lines.append(
            {
                "metric": f"{host} {built_in}",
                "input": f"{rows:,} rows, {classes} classes" + ", weighted" * weighted,
                "built-in": duration(theirs),
                "fastroc": duration(own),
                "times faster": figure(theirs / own),
            }
        )
    print(table(lines))


if __name__ == "__main__":
    main()
