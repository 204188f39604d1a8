"""The thresholds that are enough to draw any rate, however many there are."""

import numpy as np

from fastroc._engine.counts import Counts
from fastroc.results.confusion import Confusion
from fastroc.results.points import confusion_everywhere, confusion_of, scores_reaching

_FEW_POINTS = 20_000
_LOGIT_REACH, _LOGIT_STEP = 24, 0.002
_SCORE_STEPS = 4000


def outline(counts: Counts) -> Confusion:
    """The points to each side of every line of a fine grid, highest threshold first.

    The grid is even in the logit of each class's share, so between two kept points that are not
    neighbours none of the four counts changes by more than 0.2%. That is under a pixel for every
    rate, on linear and logarithmic axes alike. A third grid is even in the score.
    """
    scores, tps, fps = counts.thresholds, counts.tps, counts.fps
    if len(scores) <= _FEW_POINTS:
        return confusion_everywhere(counts)
    shares = 1 / (1 + np.exp(np.arange(_LOGIT_REACH, -_LOGIT_REACH, -_LOGIT_STEP)))
    along = np.linspace(0, 1, _SCORE_STEPS)
    cuts = (1 - along) * float(scores[0]) + along * float(scores[-1])
    crossings = [np.array([0, len(scores)]), scores_reaching(scores, cuts)]
    for totals in (tps, fps):
        crossings.append(totals.searchsorted((shares * totals[-1]).astype(totals.dtype), "right"))
    after = np.concatenate(crossings)
    kept = np.unique(np.clip([after - 1, after], 0, len(scores) - 1))
    return confusion_of(counts, scores[kept], tps[kept], fps[kept])
