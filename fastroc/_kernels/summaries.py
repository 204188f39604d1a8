"""Statistics of cumulative counts that NumPy would take many passes over."""

import math

import numpy as np

from fastroc._kernels.intrinsics import add_to_sum, greater, lesser
from fastroc._kernels.jit import kernel
from fastroc._kernels.losses import log
from fastroc._kernels.signatures import Count, Float, In, Out


@kernel
def sum_counted_losses(
    scores: In[Float],
    ones: In[Count],
    zeros: In[Count],
    ones_before: float,
    zeros_before: float,
    clip: float,
) -> tuple[float, float]:
    """The sums of log losses and of squared errors, given the cumulative weight of each label.

    Most distinct scores have one label, so the second logarithm has a loop of its own.
    """
    logs = squares = 0.0
    mixed, last_one, last_zero = False, ones_before, zeros_before
    for i in range(len(scores)):
        p, one, zero = np.float64(scores[i]), ones[i] - last_one, zeros[i] - last_zero
        last_one, last_zero = np.float64(ones[i]), np.float64(zeros[i])
        mixed |= (one > 0) & (zero > 0)
        own = lesser(greater(p if one > 0 else 1.0 - p, clip), 1.0 - clip)
        logs = add_to_sum(logs, -log(own) * (one if one > 0 else zero))
        squares = add_to_sum(squares, one * (1.0 - p) * (1.0 - p) + zero * p * p)
    last_one, last_zero = ones_before, zeros_before
    for i in range(len(scores) if mixed else 0):
        left = (zeros[i] - last_zero) * (ones[i] > last_one)
        last_one, last_zero = np.float64(ones[i]), np.float64(zeros[i])
        logs = add_to_sum(logs, -log(lesser(greater(1.0 - scores[i], clip), 1.0 - clip)) * left)
    return logs, squares


@kernel
def mark_rare_counts(
    hits: In[np.int64], trials: In[np.int64], rate: float, alpha: float, rare: Out[np.bool_]
) -> None:
    """Mark where a binomial gives at most `hits` with a chance of at most `alpha`.

    `rate` lies strictly between 0 and 1, and `alpha` is under a half.
    """
    log_hit, log_miss = math.log(rate), math.log1p(-rate)
    for i in range(len(hits)):
        k, n = float(hits[i]), float(trials[i])
        tail = 1.0  # From the mean up, the chance is at least a half.
        if k < n * rate:
            log_ways = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
            tail = term = math.exp(log_ways + k * log_hit + (n - k) * log_miss)
            # Terms only shrink from here, so `k` times the last one bounds the rest.
            while tail <= alpha < tail + k * term:
                term *= k * (1 - rate) / ((n - k + 1) * rate)
                tail += term
                k -= 1
        rare[i] = tail <= alpha
