"""Options that are not data."""

import numbers
from collections.abc import Collection
from typing import Any

import numpy as np

AVERAGES = ("macro", "weighted", "micro", "samples", None)
_MULTICLASS_AVERAGES = {"ovr": ("macro", "weighted", "micro", None), "ovo": ("macro", "weighted")}


def check_choice(name: str, value: Any, choices: Collection[str | None]) -> Any:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return value


def check_multiclass_options(
    multi_class: str, average: str | None, max_fpr: float | None, sample_weight: Any
) -> None:
    if max_fpr not in (None, 1):
        raise ValueError("max_fpr is for binary and multilabel y_true, not for multiclass.")
    if multi_class == "raise":
        raise ValueError("A multiclass y_score needs multi_class='ovr' or multi_class='ovo'.")
    if multi_class == "ovo" and average is None:
        raise NotImplementedError("multi_class='ovo' has no AUC for each class. Give an average.")
    check_choice(
        f"With multi_class={multi_class!r}, average", average, _MULTICLASS_AVERAGES[multi_class]
    )
    if multi_class == "ovo" and sample_weight is not None:
        raise ValueError("multi_class='ovo' takes no sample_weight. Use multi_class='ovr'.")


def check_max_fpr(max_fpr: Any) -> None:
    if not (isinstance(max_fpr, float | numbers.Real) and 0 < float(max_fpr) <= 1):
        raise ValueError(f"max_fpr must be above 0 and at most 1; got {max_fpr!r}.")


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")


def check_beta(beta: Any) -> None:
    if not (isinstance(beta, numbers.Real) and float(beta) >= 0):
        raise ValueError(f"beta must be a number, 0 or more; got {beta!r}.")
