"""Statistics of cumulative counts that NumPy would take many passes over."""

import math

import numpy as np

from fastroc._kernels.jit import kernel
from fastroc._kernels.signatures import In, Out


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
