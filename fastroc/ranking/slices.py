"""An `Evaluation` of each slice of the rows, from one partition."""

import itertools
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from fastroc._engine.buckets import CHUNK_ROWS
from fastroc._engine.counts import Counts, read_only
from fastroc._engine.keys import score_bits, scores_of
from fastroc._engine.ordered import room_for_rows, sort_range
from fastroc._inputs.direction import check_direction, oriented
from fastroc._inputs.tracing import untraced
from fastroc._kernels.slices import summarise_groups
from fastroc._kernels.sweep import count_thresholds
from fastroc._threads import map_parts
from fastroc._types import ArrayLike, Direction, Number
from fastroc._warnings import warn
from fastroc.ranking.confusion import Confusion
from fastroc.ranking.evaluation import Evaluation
from fastroc.ranking.groups import key_fields, split_groups, with_keys
from fastroc.ranking.questions import check_thresholds, is_single, round_inward
from fastroc.ranking.summary import SUMMARY_COLUMNS
from fastroc.ranking.tables import format_table, format_value, html_table, printable, shown_rows

_PRINTED = ("positives", "negatives", "roc_auc", "average_precision", "ks", "log_loss")


class GroupEvaluations(Mapping[Any, Evaluation]):
    """A mapping of each group's key to its `Evaluation`, in sorted order. From `evaluate_by_group`.

    A key of several columns is a tuple. An `Evaluation` is built each time it is looked up, and
    `to_dict` needs none.

    Attributes
    ----------
    groups : ndarray
        The sorted keys, which are records if they have several columns.
    names : tuple of str
        The names of the key's columns.
    direction : {"higher", "lower"}
        The end of the scores that means positive.
    """

    def __init__(
        self,
        groups: np.ndarray,
        names: tuple[str, ...],
        direction: Direction,
        edges: np.ndarray,
        scores: np.ndarray,
        positive: np.ndarray,
        weights: np.ndarray | None,
        bfloat16: bool,
    ) -> None:
        self.groups, self.names, self.direction = read_only(groups), names, direction
        # Between two edges lie a group's rows, by falling `oriented` score. Labels are uint8.
        self._edges, self._scores, self._positive = edges, scores, positive
        self._weights, self._bfloat16 = weights, bfloat16

    def to_dict(self, *, threshold: Number | None = None) -> dict[str, np.ndarray]:
        """Columns for `pandas.DataFrame` or `polars.DataFrame`, with a row for each group.

        Parameters
        ----------
        threshold : float, optional
            Add the counts and rates of each group at this threshold, as `Evaluation.at` gives them.

        Returns
        -------
        dict of ndarray
            The key's columns, and those of `Evaluation.to_dict`. What needs an absent class is
            NaN, with one warning for all groups.

        Examples
        --------
        >>> slices = evaluate_by_group([0, 1, 1, 0], [0.1, 0.9, 0.4, 0.6], {"day": [1, 1, 2, 2]})
        >>> table = slices.to_dict(threshold=0.5)
        >>> table["day"], table["roc_auc"], table["recall"]
        (array([1, 2]), array([1., 0.]), array([1., 0.]))
        """
        rates = {} if threshold is None else self._at(threshold).to_dict()
        columns = {name: column.copy() for name, column in self._summary.items()}
        if undefined := np.count_nonzero(np.isnan(columns["roc_auc"])):
            warn(
                f"Only one class is present in {undefined:,} of the {len(self):,} groups, so "
                "their AUC and what else needs the other class are undefined."
            )
        return with_keys(self.groups, self.names, columns | rates)

    def __getitem__(self, key: Hashable) -> Evaluation:
        rows = slice(*self._edges[(index := self._index_of[key]) : index + 2])
        bits, positive, weights = self._rows(rows)
        thresholds, (tps, fps) = np.empty_like(bits), self._room_for_counts(len(bits))
        zero = tps.dtype.type(0).item()
        size = count_thresholds(
            bits, positive, weights, (0, len(bits)), zero, zero, thresholds, tps, fps
        )
        if 2 * size < len(bits):  # Views would keep all the room alive.
            thresholds, tps, fps = (part[:size].copy() for part in (thresholds, tps, fps))
        scores = scores_of(thresholds[:size], self._scores.dtype)
        counts = Counts(scores, tps[:size], fps[:size], self._bfloat16)
        return Evaluation(counts, None, self.direction)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._index_of)

    def __contains__(self, key: object) -> bool:
        return key in self._index_of

    def __len__(self) -> int:
        return len(self.groups)

    # A Mapping compares its values, and no two evaluations are equal.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        rows = self._edges, self._scores, self._positive, self._weights, self._bfloat16
        return type(self), (self.groups, self.names, self.direction, *rows)

    def __repr__(self) -> str:
        return f"{self._caption()}\n{format_table(self._shown(), len(self))}"

    def _repr_html_(self) -> str:
        shown = self._shown()
        cells = [[printable(format_value(x, v)) for v in shown[x].tolist()] for x in shown]
        rows = [list(shown), *zip(*cells, strict=True)]
        if len(rows) <= len(self):
            rows.insert(len(rows) // 2 + 1, ["..."] * len(shown))
        return html_table(self._caption(), rows)

    def _caption(self) -> str:
        undefined = np.count_nonzero(np.isnan(self._summary["roc_auc"]))
        lower = ", direction='lower'" if self.direction == "lower" else ""
        return f"GroupEvaluations({len(self):,} groups, {undefined:,} of one class{lower})"

    def _shown(self) -> dict[str, np.ndarray]:
        rows = shown_rows(len(self))
        columns = {name: self._summary[name][rows] for name in _PRINTED}
        if np.isnan(columns["log_loss"]).all():
            del columns["log_loss"]
        table = with_keys(self.groups[rows], self.names, columns)
        # Keys are shown in full, as six digits may not tell them apart.
        texts = ([str(key) for key in _as_python(own)] for own in key_fields(self.groups[rows]))
        return table | {name: np.array(own) for name, own in zip(table, texts, strict=False)}

    @cached_property
    def _index_of(self) -> dict[Any, int]:
        first, *others = map(_as_python, key_fields(self.groups))
        keys = zip(first, *others, strict=True) if others else first
        return dict(zip(keys, itertools.count()))

    @cached_property
    def _summary(self) -> dict[str, np.ndarray]:
        """`SUMMARY_COLUMNS`. An `Evaluation` of each group would take far longer on small ones."""
        positives, negatives, auc, precision, ks = self._areas().T
        total = positives + negatives
        log_loss, brier_score = self._sums(self._row_losses) / total
        ends = oriented(self._scores[[self._edges[:-1], self._edges[1:] - 1]], self.direction)
        outside = ((ends < 0) | (ends > 1)).any(axis=0)
        log_loss[outside] = brier_score[outside] = np.nan
        share = np.minimum(positives, negatives) / total
        with np.errstate(divide="ignore", invalid="ignore"):
            entropy = log_loss / -(share * np.log(share) + (1 - share) * np.log1p(-share))
        totals = positives.astype(self._count_type), negatives.astype(self._count_type)
        values = *totals, auc, 2 * auc - 1, precision, ks, log_loss, brier_score, entropy
        return dict(zip(SUMMARY_COLUMNS, values, strict=True))

    def _areas(self) -> np.ndarray:
        results, edges = np.empty((len(self), 5)), self._edges

        def summarise(span: tuple[int, int]) -> None:
            own = edges[span[0] : span[1] + 1]
            rows, room = self._rows(slice(own[0], own[-1])), np.diff(own).max()
            tps, fps = self._room_for_counts(room)
            summarise_groups(*rows, own - own[0], tps, fps, results[slice(*span)])

        cuts = edges.searchsorted(np.arange(0, edges[-1], CHUNK_ROWS)).tolist()
        map_parts(summarise, list(itertools.pairwise(sorted({*cuts, len(self)}))))
        return results

    def _row_losses(self, scores: np.ndarray, positive: np.ndarray) -> list[np.ndarray]:
        eps = float(np.finfo(scores.dtype if scores.dtype.kind == "f" else np.float64).eps)
        # Groups with scores beyond [0, 1] are set to NaN later.
        p = oriented(scores, self.direction).astype(np.float64).clip(0, 1)
        is_one = positive == (self.direction == "higher")
        of_own_class = np.abs(p - ~is_one).clip(eps, 1 - eps)
        return [-np.log(of_own_class), np.square(p - is_one)]

    def _at(self, threshold: Number) -> Confusion[np.ndarray]:
        if not is_single(threshold):
            raise ValueError("threshold must be one number. For several, use slices[key].at.")
        shown, compared = check_thresholds(threshold, self._scores.dtype, self._bfloat16)
        cut, beyond = round_inward(compared, self._scores.dtype, self.direction)

        def outcomes(scores: np.ndarray, positive: np.ndarray) -> list[np.ndarray]:
            flagged = (scores >= oriented(cut, self.direction)) & ~beyond
            return [
                flagged & positive,
                flagged > positive,
                ~(flagged | positive),
                flagged < positive,
            ]

        return Confusion(shown.repeat(len(self)), *self._sums(outcomes).astype(self._count_type))

    def _sums(self, terms: Callable[[np.ndarray, np.ndarray], list[np.ndarray]]) -> np.ndarray:
        """Each group's weighted sum of each of the `terms` of its scores and labels.

        Chunks of a fixed size stay in the cache, and round alike on any number of threads.
        """

        def add_up(start: int) -> tuple[int, np.ndarray]:
            rows = slice(start, start + CHUNK_ROWS)
            first = int(self._edges.searchsorted(start, "right")) - 1
            starts = self._edges[first : min(self._edges.searchsorted(rows.stop), len(self))]
            values = terms(self._scores[rows], self._positive[rows].view(bool))
            if self._weights is not None:
                values = [own * self._weights[rows] for own in values]
            starts = np.maximum(starts - start, 0)
            return first, np.array([np.add.reduceat(x, starts, dtype=np.float64) for x in values])

        parts = map_parts(add_up, range(0, len(self._scores), CHUNK_ROWS))
        sums = np.zeros((len(parts[0][1]), len(self)))
        for first, own in parts:
            sums[:, first : first + own.shape[1]] += own
        return sums

    def _rows(self, rows: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        weights = None if self._weights is None else self._weights[rows]
        return score_bits(self._scores[rows])[0], self._positive[rows], weights

    @property
    def _count_type(self) -> type:
        return np.int64 if self._weights is None else np.float64

    def _room_for_counts(self, size: int) -> np.ndarray:
        return np.empty((2, size), self._count_type)


@untraced
def evaluate_by_group(
    y_true: ArrayLike,
    y_score: ArrayLike,
    groups: ArrayLike,
    sample_weight: ArrayLike | None = None,
    pos_label: object = None,
    *,
    direction: Direction = "higher",
) -> GroupEvaluations:
    """`evaluate` each slice of the rows, such as each country on each day.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Binary labels.
    y_score : array-like of shape (n,)
        The scores.
    groups : array-like of shape (n,), data frame or dict of columns
        Each row's key, of any kind. Several columns make one compound key.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.
    direction : {"higher", "lower"}
        The end of the scores that means positive.

    Returns
    -------
    GroupEvaluations
        A mapping of each key to its `Evaluation`, which prints as a table.

    Examples
    --------
    >>> keys = {"day": [1, 1, 1, 1], "country": ["FR", "FR", "JP", "JP"]}
    >>> slices = evaluate_by_group([0, 1, 1, 0], [0.1, 0.9, 0.4, 0.6], keys)
    >>> list(slices), slices[1, "FR"].roc_auc
    ([(1, 'FR'), (1, 'JP')], 1.0)
    """
    direction = check_direction(direction)
    samples, (keys, codes, names), buckets = split_groups(
        y_true, y_score, groups, sample_weight, pos_label, direction
    )
    rows = room_for_rows(buckets, len(codes))
    buckets.map_ranges(lambda own: sort_range(buckets, own, rows.after(own.bounds.item(0))))
    edges, scores = buckets.bounds[::2].astype(np.int64), scores_of(rows.bits, samples.scores.dtype)
    return GroupEvaluations(
        keys, names, direction, edges, scores, rows.positive, rows.payload, samples.bfloat16
    )


def _as_python(keys: np.ndarray) -> list[Any]:
    """Python's own values, but never the bare integers that NumPy makes of nanoseconds."""
    if keys.dtype.kind in "mM" and isinstance(keys.item(0), int):
        coarse = keys.astype(f"{keys.dtype.kind}8[us]") if "ns" in keys.dtype.str else None
        return coarse.tolist() if coarse is not None and (coarse == keys).all() else list(keys)
    return keys.tolist()
