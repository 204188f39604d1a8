"""The AUC of many features or models against one vector of labels."""

from collections.abc import Hashable, Sequence

import numpy as np

from fastroc._engine import binary, many
from fastroc._inputs.columns import check_shared_labels
from fastroc._inputs.direction import check_directions
from fastroc._inputs.frames import list_shape
from fastroc._inputs.groups import compute_with_keys
from fastroc._inputs.samples import check_models
from fastroc._inputs.shapes import named_columns
from fastroc._inputs.tracing import untraced
from fastroc._types import ArrayLike, Directions, FloatArray
from fastroc._warnings import warn
from fastroc.ranking.areas import ONE_CLASS


@untraced
def roc_auc_by_column(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None = None,
    pos_label: object = None,
    *,
    direction: Directions = "higher",
) -> FloatArray:
    """The exact AUC of each column of scores against the same labels.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Binary labels.
    y_score : array-like of shape (n, k), data frame or dict of columns
        A column for each feature or model. Those of a frame or dict keep their own types.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.
    direction : {"higher", "lower"}, or one for each column
        The end of the scores that means positive. A dict gives one by each name or number.

    Returns
    -------
    ndarray of shape (k,)
        In the order of the columns. With one class they are NaN, with a warning.

    Examples
    --------
    >>> roc_auc_by_column([0, 1, 0, 1], [[2, 7], [9, 1], [6, 8], [5, 3]])
    array([0.75, 0.  ])
    """
    y_score, y_true, sample_weight = compute_with_keys(y_score, y_true, sample_weight)
    # Swapping the classes gives the same AUC as reversing the scores, and copies none of them.
    if list_shape(y_score) or (named := named_columns(y_score)) is None:
        columns = check_shared_labels(y_true, y_score, sample_weight, pos_label)
        higher = _are_higher(direction, range(columns.scores.shape[1]))
        if not all(higher):
            wanted = np.broadcast_to(np.array(higher, np.uint8), columns.scores.shape)
            labels = np.broadcast_to(columns.labels[:, :1].astype(np.uint8), wanted.shape)
            columns = columns._replace(labels=labels, wanted=wanted)
        areas = many.column_aucs(columns).area
    elif not named:
        raise ValueError("y_score has no columns. Give at least one.")
    else:  # One matrix of them all would be a copy, and could round large integers.
        higher = _are_higher(direction, [name for name, _ in named])
        labelled = ((f"y_score[{name!r}]", column) for name, column in named)
        models = check_models(y_true, labelled, sample_weight, pos_label)
        classes = ~models[0].positive, models[0].positive
        models = [
            own._replace(positive=classes[up]) for own, up in zip(models, higher, strict=True)
        ]
        areas = many.each_of(models, binary.roc_auc)
    if np.isnan(areas).any():
        warn(ONE_CLASS)
    return areas


def _are_higher(direction: Directions, names: Sequence[Hashable]) -> list[bool]:
    return [own == "higher" for own in check_directions(direction, names)]
