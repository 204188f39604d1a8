"""Reference answers for the tasks that scikit-learn takes no part in."""

import numpy as np
from scipy import stats
from sklearn import metrics

from benchmarks.data import Data

MIN_PRECISION = 0.75


def auc(d: Data) -> float:
    return metrics.roc_auc_score(d.y, d.s)


def one_vs_rest(d: Data) -> float:
    return metrics.roc_auc_score(d.y, d.s, multi_class="ovr")


def summary(d: Data) -> tuple[float, ...]:
    """AUC, average precision, KS and the best F1."""
    tn, fp, fn, tp, _ = metrics.confusion_matrix_at_thresholds(d.y, d.s, sample_weight=d.w)
    return (
        metrics.roc_auc_score(d.y, d.s, sample_weight=d.w),
        metrics.average_precision_score(d.y, d.s, sample_weight=d.w),
        np.abs(tp / (tp + fn) - fp / (fp + tn)).max(),
        (2 * tp / (2 * tp + fp + fn)).max(),
    )


def collection(d: Data) -> tuple[float, ...]:
    """AUC, average precision, F1 at 0.5, and the best recall at `MIN_PRECISION`."""
    precision, recall, _ = metrics.precision_recall_curve(d.y, d.s)
    return (
        auc(d),
        metrics.average_precision_score(d.y, d.s),
        metrics.f1_score(d.y, d.s >= 0.5),
        recall[precision >= MIN_PRECISION].max(),
    )


def auc_by_group(d: Data) -> np.ndarray:
    keys = d.other if isinstance(d.other, np.ndarray) else d.other.rank("dense").to_numpy()
    _, group, rows = np.unique(keys, return_inverse=True, return_counts=True)
    overall = _ranks(group * (len(d.s) + 1) + _ranks(d.s, "dense"))
    within = overall - (rows.cumsum() - rows)[group]
    positives = np.bincount(group, d.y)
    won = np.bincount(group, within * d.y) - positives * (positives + 1) / 2
    with np.errstate(invalid="ignore"):
        return won / (positives * (rows - positives))


def delong_z(d: Data) -> float:
    a, b = _placements(d.y, d.s), _placements(d.y, d.other)
    mean, standard_error = _estimate(a[0] - b[0], a[1] - b[1])
    return mean / standard_error


def auc_by_column(d: Data) -> np.ndarray:
    positives, negatives = d.y.sum(), (~d.y).sum()
    ranks = np.array([_ranks(s)[d.y].sum() for s in d.s.T])
    return (ranks - positives * (positives + 1) / 2) / (positives * negatives)


def clustered_z(d: Data) -> float:
    a, b = (_weighted_placements(d.y, s, d.w) for s in (d.s, d.other["b"]))
    shares = d.w / np.bincount(d.y, d.w)[d.y.astype(int)]
    difference = shares[d.y] @ (a - b)[d.y]
    user = np.unique(d.other["user"], return_inverse=True)[1]
    sums = np.bincount(user, shares * (a - b - difference))
    return difference / (len(sums) * sums.var(ddof=1)) ** 0.5


def launch_review(d: Data) -> np.ndarray:
    """For each model: three metrics overall and in each slice, and then each user's AUC."""
    key = 4 * d.other["day"] + d.other["country"]
    parts = [slice(None), *(key == each for each in np.unique(key))]
    functions = metrics.roc_auc_score, metrics.average_precision_score, metrics.log_loss
    results = []
    for s in (d.s, d.other["b"]):
        results.append([function(d.y[rows], s[rows]) for rows in parts for function in functions])
        results.append(auc_by_group(Data(d.y, s, other=d.other["user"])))
    return np.concatenate(results)


def _ranks(values: np.ndarray, method: str = "average") -> np.ndarray:
    """SciPy's have the values' own type, and float32 rounds the midranks of over 2**23 rows."""
    return stats.rankdata(values.astype(np.float64) if values.dtype.kind == "f" else values, method)


def _weighted_placements(y: np.ndarray, s: np.ndarray, w: np.ndarray) -> np.ndarray:
    """The share of each row's pairs that are in the right order."""
    rank = np.unique(s, return_inverse=True)[1]
    tied = [np.bincount(rank, w * rows) for rows in (~y, y)]
    negatives_below, positives_below = ((x.cumsum() - x / 2) / x.sum() for x in tied)
    return np.where(y, negatives_below[rank], 1 - positives_below[rank])


def delong_interval(d: Data) -> np.ndarray:
    """What a 95% bootstrap interval of the AUC comes close to."""
    return stats.norm.ppf([0.025, 0.975], *_estimate(*_placements(d.y, d.s)))


def _placements(y: np.ndarray, s: np.ndarray) -> list[np.ndarray]:
    """For the positives, then the negatives: the share of the other class that lies below."""
    ranks = _ranks(s)
    return [(ranks[rows] - _ranks(s[rows])) / (~rows).sum() for rows in (y == 1, y != 1)]


def _estimate(positives: np.ndarray, negatives: np.ndarray) -> tuple[float, float]:
    return positives.mean(), sum(x.var(ddof=1) / len(x) for x in (positives, negatives)) ** 0.5
