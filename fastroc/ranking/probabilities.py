"""Scores read as probabilities: their losses, and their calibration.

Under "lower", a score is the probability of the negative class.
"""

import math
import numbers
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from fastroc._engine.counts import Counts
from fastroc._inputs.errors import check_choice
from fastroc._kernels.summaries import sum_counted_losses
from fastroc._threads import map_parts
from fastroc._types import Direction, FloatArray
from fastroc.ranking import points
from fastroc.ranking.interval import Interval, check_unweighted, wilson_interval
from fastroc.ranking.tables import as_columns, format_table, format_value

Strategy = Literal["quantile", "uniform"]

_CHUNK = 1 << 16  # Fixed, so that sums round alike on any number of threads.
_CLIPS = {char: float(np.finfo(char).eps) for char in "efd"}
_COLUMNS = ("min_score", "max_score", "rows", "positives", "mean_score", "positive_rate")


def clip_of(dtype: np.dtype) -> float:
    """How near 0 or 1 a probability may come in the log loss."""
    return _CLIPS.get(dtype.char, _CLIPS["d"])


def mean_losses(counts: Counts, scores: np.ndarray, direction: Direction) -> tuple[float, float]:
    """The log loss and the Brier score, given each threshold's score in [0, 1]."""
    ones, zeros = (counts.tps, counts.fps) if direction == "higher" else (counts.fps, counts.tps)
    total = counts.positives + counts.negatives
    if not total:
        return math.nan, math.nan
    clip = clip_of(scores.dtype)

    def add_up(start: int) -> tuple[float, float]:
        part = slice(start, start + _CHUNK)
        before = (float(ones[start - 1]), float(zeros[start - 1])) if start else (0.0, 0.0)
        wide = scores[part] if scores.dtype.char in "fd" else scores[part].astype(np.float64)
        return sum_counted_losses(wide, ones[part], zeros[part], *before, clip)

    if len(scores) <= _CHUNK:
        logs, squares = add_up(0)
    else:
        sums = map_parts(add_up, range(0, len(scores), _CHUNK))
        logs, squares = map(math.fsum, zip(*sums, strict=True))
    return logs / total, squares / total


def base_entropy(counts: Counts) -> float:
    """The log loss of always predicting the share of positives. NaN for one class."""
    rarer, other = sorted((counts.positives, counts.negatives))
    if not (share := rarer and rarer / (rarer + other)):
        return math.nan
    return -(share * math.log(share) + (1 - share) * math.log1p(-share))


@dataclass(frozen=True, repr=False, eq=False)
class Calibration:
    """Bins of scores, lowest first, with their rates of positives. From `Evaluation.calibration`.

    Attributes
    ----------
    min_score, max_score : ndarray
        The lowest and the highest score in each bin.
    rows, positives : ndarray
        The number of rows and of positive rows, or their weight.
    mean_score : ndarray
        The mean score of the rows.
    expected_error : float
        The mean over rows of the gap between their bin's predicted and observed rates. NaN unless
        the scores lie in [0, 1].
    """

    min_score: np.ndarray
    max_score: np.ndarray
    rows: np.ndarray
    positives: np.ndarray
    mean_score: FloatArray
    expected_error: float

    @property
    def positive_rate(self) -> FloatArray:
        """The share of each bin's rows that are positive."""
        return self.positives / self.rows

    def interval(self, level: float = 0.95) -> Interval[np.ndarray]:
        """The Wilson interval of each bin's `positive_rate`, for unweighted rows.

        Parameters
        ----------
        level : float
            The confidence level, between 0 and 1.

        Returns
        -------
        Interval
            Of arrays, with an element for each bin.

        Examples
        --------
        >>> from fastroc import evaluate
        >>> table = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8]).calibration(bins=2)
        >>> table.interval().low.round(2)
        array([0.09, 0.09])
        """
        check_unweighted(self.rows, "A Wilson interval")
        return wilson_interval(self.positives, self.rows, level)

    def to_dict(self) -> dict[str, np.ndarray]:
        """Columns for a `DataFrame`. `low` and `high` are the 95% interval, or NaN with weights."""
        if self.rows.dtype.kind == "f":
            ends = {end: np.full(len(self.rows), np.nan) for end in ("low", "high")}
        else:
            ends = as_columns(self.interval(), ("low", "high"))
        return as_columns(self, _COLUMNS) | ends

    def __repr__(self) -> str:
        error = format_value("expected_error", self.expected_error)
        return f"Calibration(expected_error={error})\n{format_table(self.to_dict())}"


def check_bins(bins: object, strategy: object) -> None:
    check_choice("strategy", strategy, get_args(Strategy))
    if isinstance(bins, bool) or not isinstance(bins, numbers.Integral) or int(bins) < 1:
        raise ValueError(f"bins must be a whole number, 1 or more; got {bins!r}.")


def quantile_cuts(counts: Counts, bins: int) -> np.ndarray:
    """How many thresholds come before each cut. A cut inside a tie moves to its nearer end."""
    wanted = np.arange(1, bins) * float(counts.positives + counts.negatives) / bins
    taken = np.minimum(points.taken_within(counts, wanted), len(counts.tps) - 1)
    before, after = points.flagged_by(counts, taken), points.flagged_by(counts, taken + 1)
    return taken + (after - wanted < wanted - before)


def uniform_cuts(counts: Counts, bins: int, direction: Direction) -> np.ndarray:
    """As `quantile_cuts`, for even steps in [0, 1]. A score on an edge is in the less positive."""
    edges = np.linspace(0, 1, bins + 1)[1:-1]
    beyond = np.nextafter(edges, 1 if direction == "higher" else 0)
    return points.scores_reaching(counts.thresholds, beyond, direction)


def calibration(
    counts: Counts,
    scores: np.ndarray,
    far_ends: np.ndarray,
    cuts: np.ndarray,
    direction: Direction,
    are_probabilities: bool,
) -> Calibration:
    """The bins between the cuts, of counts whose thresholds are in the user's units.

    The rows of each threshold have their mean in `scores`, and reach as far as `far_ends`.
    """
    edges = np.unique(np.r_[0, cuts, len(scores)])
    positives, negatives = (np.diff(points.total_of_first(c, edges)) for c in counts[1:3])
    rows, starts = positives + negatives, edges[:-1]
    order = np.flatnonzero(rows)[:: -1 if direction == "higher" else 1]
    # Shares of the whole keep the sums within the range of the scores.
    total = rows.sum() or 1
    shares = (np.diff(counts.tps, prepend=0) + np.diff(counts.fps, prepend=0)) / total
    sums = np.add.reduceat(shares * scores, starts)[order]
    ends = far_ends[starts][order], counts.thresholds[edges[1:] - 1][order]
    lowest, highest = np.minimum(*ends), np.maximum(*ends)
    rows, positives = rows[order], positives[order]
    error = math.nan
    if are_probabilities and len(rows):
        observed = positives if direction == "higher" else negatives[order]
        error = float(np.abs(observed / total - sums).sum())
    means = np.clip(sums / (rows / total), lowest, highest)
    return Calibration(lowest, highest, rows, positives, means, error)
