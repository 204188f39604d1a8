"""Rows sorted within their groups, and the numbers of all groups at once.

They are those of `Evaluation`, which would take far longer to ask for each of many small groups.
"""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastroc._engine.buckets import CHUNK_ROWS, Buckets
from fastroc._engine.counts import Counts
from fastroc._engine.keys import score_bits, scores_of
from fastroc._engine.ordered import room_for_rows, sort_range
from fastroc._inputs.direction import oriented
from fastroc._inputs.samples import Samples
from fastroc._kernels.slices import summarise_groups
from fastroc._kernels.sweep import count_thresholds
from fastroc._threads import map_parts
from fastroc._types import Direction, Number
from fastroc.ranking.confusion import Confusion
from fastroc.ranking.probabilities import clip_of
from fastroc.ranking.questions import check_thresholds, round_inward
from fastroc.ranking.summary import SUMMARY_COLUMNS


class SortedGroups(NamedTuple):
    """Between two edges lie the rows of a group, by falling score. No group is empty."""

    edges: np.ndarray
    scores: np.ndarray  # `oriented`
    positive: np.ndarray  # uint8
    weights: np.ndarray | None  # float64
    bfloat16: bool

    @property
    def count_type(self) -> type:
        return int if self.weights is None else float

    def for_kernels(
        self, start: int, stop: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        weights = None if self.weights is None else self.weights[start:stop]
        return score_bits(self.scores[start:stop])[0], self.positive[start:stop], weights


def sort_groups(samples: Samples, buckets: Buckets) -> SortedGroups:
    rows = room_for_rows(buckets, len(samples.scores))
    buckets.map_ranges(lambda own: sort_range(buckets, own, rows.after(own.bounds.item(0))))
    edges, scores = buckets.bounds[::2].astype(np.int64), scores_of(rows.bits, samples.scores.dtype)
    return SortedGroups(edges, scores, rows.positive, rows.payload, samples.bfloat16)


def counts_of(rows: SortedGroups, group: int) -> Counts:
    bits, positive, weights = rows.for_kernels(*rows.edges[group : group + 2])
    room, zero = (
        (np.empty_like(bits), *np.empty((2, len(bits)), rows.count_type)),
        rows.count_type(),
    )
    size = count_thresholds(bits, positive, weights, (0, len(bits)), zero, zero, *room)
    # Views would keep all the room alive.
    thresholds, tps, fps = (x[:size].copy() if 2 * size < len(x) else x[:size] for x in room)
    return Counts(scores_of(thresholds, rows.scores.dtype), tps, fps, rows.bfloat16)


def summary(rows: SortedGroups, direction: Direction) -> dict[str, np.ndarray]:
    """The columns of `Evaluation.to_dict`."""
    positives, negatives, auc, precision, ks = _areas(rows).T
    total = positives + negatives
    log_loss, brier_score = _summed_losses(rows, direction) / total
    share = np.minimum(positives, negatives) / total
    with np.errstate(divide="ignore", invalid="ignore"):
        entropy = log_loss / -(share * np.log(share) + (1 - share) * np.log1p(-share))
    totals = positives.astype(rows.count_type), negatives.astype(rows.count_type)
    values = *totals, auc, 2 * auc - 1, precision, ks, log_loss, brier_score, entropy
    return dict(zip(SUMMARY_COLUMNS, values, strict=True))


def confusion_at(rows: SortedGroups, threshold: Number, direction: Direction) -> Confusion:
    """With an element for each group."""
    shown, compared = check_thresholds(threshold, rows.scores.dtype, rows.bfloat16)
    cut, beyond = round_inward(compared, rows.scores.dtype, direction)

    def outcomes(scores: np.ndarray, positive: np.ndarray) -> list[np.ndarray]:
        flagged = (scores >= oriented(cut, direction)) & ~beyond
        return [flagged & positive, flagged > positive, ~(flagged | positive), flagged < positive]

    counts: np.ndarray = _sums(rows, outcomes).astype(rows.count_type)
    return Confusion(shown.repeat(counts.shape[1]), *counts)


def _areas(rows: SortedGroups) -> np.ndarray:
    edges = rows.edges
    results = np.empty((len(edges) - 1, 5))

    def summarise(span: tuple[int, int]) -> None:
        own = edges[span[0] : span[1] + 1]
        tps, fps = np.empty((2, np.diff(own).max()), rows.count_type)
        columns = rows.for_kernels(own[0], own[-1])
        summarise_groups(*columns, own - own[0], tps, fps, results[slice(*span)])

    cuts = edges.searchsorted(np.arange(0, edges[-1], CHUNK_ROWS)).tolist()
    map_parts(summarise, list(itertools.pairwise(sorted({*cuts, len(results)}))))
    return results


def _summed_losses(rows: SortedGroups, direction: Direction) -> np.ndarray:
    """Log losses and squared errors. NaN for a group with a score outside [0, 1]."""
    eps = clip_of(rows.scores.dtype)

    def losses(scores: np.ndarray, positive: np.ndarray) -> list[np.ndarray]:
        # In place, as a fresh array for each step would take longer than the logarithm.
        p = oriented(scores, direction).clip(0, 1).astype(np.float64, copy=False)
        is_one = positive if direction == "higher" else ~positive
        log = p - ~is_one
        np.log(np.abs(log, out=log).clip(eps, 1 - eps, out=log), out=log)
        p -= is_one
        return [log, np.square(p, out=p)]

    ends = oriented(rows.scores[np.stack([rows.edges[:-1], rows.edges[1:] - 1])], direction)
    outside = ((ends < 0) | (ends > 1)).any(axis=0)
    if outside.all():
        return np.full(ends.shape, np.nan)
    return np.where(outside, np.nan, np.abs(_sums(rows, losses)))


def _sums(
    rows: SortedGroups, terms: Callable[[np.ndarray, np.ndarray], list[np.ndarray]]
) -> np.ndarray:
    """Each group's weighted sum of each of the `terms` of its scores and labels.

    Chunks of a fixed size stay in the cache, and round alike on any number of threads.
    """
    starts = rows.edges[:-1]

    def add_up(start: int) -> tuple[int, np.ndarray]:
        own = slice(start, start + CHUNK_ROWS)
        first = int(starts.searchsorted(start, "right")) - 1
        cuts = np.maximum(starts[first : starts.searchsorted(own.stop)] - start, 0)
        values = terms(rows.scores[own], rows.positive[own].view(bool))
        if rows.weights is not None:
            values = [each * rows.weights[own] for each in values]
        return first, np.array([np.add.reduceat(each, cuts, dtype=np.float64) for each in values])

    parts = map_parts(add_up, range(0, len(rows.scores), CHUNK_ROWS))
    sums = np.zeros((len(parts[0][1]), len(starts)))
    for first, part in parts:
        sums[:, first : first + part.shape[1]] += part
    return sums
