"""The arguments of paired tests and the bootstrap."""

import inspect
import numbers
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fastroc._inputs.lazy import compute_together
from fastroc._inputs.samples import Samples, check_samples
from fastroc._kernels.resampling import NAMED_METRICS

MAX_RESAMPLES = 10**8  # Their values take 8 bytes each for a model.


def check_models(models: Any) -> dict[Any, Any]:
    """Each model's scores by its name, from a mapping or the columns of a data frame."""
    if isinstance(models, Mapping):
        names = list(models)
    elif hasattr(models, "columns"):
        names = list(getattr(models, "column_names", models.columns))
    else:
        raise ValueError(
            'models must map names to scores, as in {"old": old_scores, "new": new_scores}, '
            f"or be a data frame with a column for each; got {type(models).__name__}."
        )
    if not names:
        raise ValueError("models is empty. Give the scores of at least one model.")
    if len(set(map(str, names))) < len(names):
        raise ValueError(f"models repeats a name in {names}. Give each model its own.")
    return {name: models[name] for name in names}


def check_two_models(a: Any, b: Any, names: list[Any]) -> None:
    if a == b or a not in names or b not in names:
        raise ValueError(f"Name two different models of {names}; got {a!r} and {b!r}.")


def check_unweighted_columns(
    y_true: Any, columns: dict[str, Any], sample_weight: Any, pos_label: Any
) -> list[Samples]:
    """Samples for each column of scores, keyed by what errors call it. Labels are read once."""
    if sample_weight is not None:
        raise ValueError(
            "DeLong's method is unweighted, so it takes no sample_weight. "
            "Use fastroc.bootstrap and fastroc.bootstrap_difference for weighted rows."
        )
    y_true, *computed = compute_together(y_true, *columns.values())
    checked = []
    for name, scores in zip(columns, computed, strict=True):
        checked.append(check_samples(y_true, scores, None, pos_label, score_name=name))
        y_true, pos_label = checked[0].positive, None
    return checked


def check_metrics(metric: Any, models: int) -> list[str | Callable[..., Any]]:
    """A metric for each model, from one for all or a pair for two."""
    is_pair = models == 2 and isinstance(metric, tuple | list) and len(metric) == 2
    metrics = list(metric) if is_pair else [metric] * models
    for each in metrics:
        if not (_takes_one_argument(each) or (isinstance(each, str) and each in NAMED_METRICS)):
            raise ValueError(
                f"metric must be one of {NAMED_METRICS} or a function of an Evaluation alone"
                f"{', or a pair of those' if models == 2 else ''}; got {each!r}."
            )
    return metrics


def _takes_one_argument(function: Any) -> bool:
    """False of a metric of (y_true, y_score), which is the usual slip."""
    try:
        inspect.signature(function, follow_wrapped=False).bind(None)
    except TypeError:
        return False
    except ValueError:  # Some built-in functions have no signature.
        pass
    return True


def check_metric_value(value: Any) -> float:
    number = value[()] if isinstance(value, np.ndarray) else value
    if not isinstance(number, numbers.Real | np.bool_):
        raise ValueError(
            f"metric must return one number; got {type(value).__name__}. "
            "Pick one, as in lambda ev: ev.at(0.5).recall."
        )
    return float(number)


def check_resamples(resamples: Any) -> int:
    if not isinstance(resamples, numbers.Integral) or not 2 <= int(resamples) <= MAX_RESAMPLES:
        raise ValueError(
            f"resamples must be a whole number from 2 to {MAX_RESAMPLES:,}; got {resamples!r}."
        )
    return int(resamples)


def key_of_seed(seed: Any) -> int:
    """63 random bits. NumPy promises that a seed's raw bits are the same in every version."""
    try:
        return int(np.random.default_rng(seed).bit_generator.random_raw()) >> 1
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"seed must be a whole number of 0 or more, a NumPy Generator or None; got {seed!r}."
        ) from error
