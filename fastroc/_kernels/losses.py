"""Passes over predicted probabilities that need no sort: losses, bins and top classes."""

import math
from typing import TypeVar

import numpy as np

from fastroc._kernels.intrinsics import (
    add_to_sum,
    always_inline,
    bits_of_float,
    float_of_bits,
    greater,
    lesser,
)
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.signatures import Float, In, In2D, Out, Out2D

Score = TypeVar("Score", np.float32, np.float64, np.int64)

GRID_STEPS = 1024  # A power of two, so that scaling by it is exact.
# A product of four is rounded by 3e-16 at most, which is 1e-14 of this.
_LEAST_LOSS_OF_FOUR = 0.03
_FRACTION_BITS = 52
_ROOT_HALF_BITS = np.float64(math.sqrt(0.5)).view(np.int64).item()
_LOG_TWO = math.log(2)


@inner
def log(x: float) -> float:
    """The logarithm of a positive, normal float64, within 2 ulp. `math.log` does not vectorise."""
    always_inline()
    # x = 2**exponent * (1 + f), where 1 + f lies within a factor of sqrt(2) of 1.
    bits = bits_of_float(x)
    exponent = (bits - _ROOT_HALF_BITS) >> _FRACTION_BITS
    f = float_of_bits(bits - (exponent << _FRACTION_BITS)) - 1.0
    # log(1 + f) = 2s + 2s**3/3 + 2s**5/5 + ..., and 2s = f - sf, whose larger term is exact.
    s = f / (2.0 + f)
    z = s * s
    z2 = z * z
    odd = 2 / 3 + z2 * (2 / 7 + z2 * (2 / 11 + z2 * (2 / 15 + z2 * (2 / 19))))
    even = 2 / 5 + z2 * (2 / 9 + z2 * (2 / 13 + z2 * (2 / 17)))
    # Before AVX-512, vectors convert only 32-bit integers to floats.
    return np.int32(exponent) * _LOG_TWO + (f - s * (f - (z * odd + z2 * even)))


@inner
def is_probability(value: float) -> bool:
    return (value >= 0) & (value <= 1)


@inner
def likelihood(
    positive: In[np.bool_], probabilities: In[Float], row: int, clip: float
) -> tuple[float, bool]:
    """The clipped probability of a row's own class, and whether it was a probability."""
    always_inline()
    p = np.float64(probabilities[np.uint64(row)])
    own = p if positive[np.uint64(row)] else 1.0 - p
    return lesser(greater(own, clip), 1.0 - clip), is_probability(p)


@inner
def sum_logs_by_fours(
    positive: In[np.bool_], probabilities: In[Float], clip: float
) -> tuple[float, int]:
    """The log loss of leading rows, with one logarithm for four of them, and how many they are.

    None are, if a value is no probability or the loss is so small that rounding would show.
    """
    quarter, total, valid = len(positive) >> 2, 0.0, True
    for row in range(quarter):
        a, valid_a = likelihood(positive, probabilities, row, clip)
        b, valid_b = likelihood(positive, probabilities, row + quarter, clip)
        c, valid_c = likelihood(positive, probabilities, row + 2 * quarter, clip)
        d, valid_d = likelihood(positive, probabilities, row + 3 * quarter, clip)
        valid &= valid_a & valid_b & valid_c & valid_d
        total = add_to_sum(total, -log((a * b) * (c * d)))
    return (total, 4 * quarter) if valid and total > _LEAST_LOSS_OF_FOUR * quarter else (0.0, 0)


@kernel
def sum_losses(
    positive: In[np.bool_],
    probabilities: In[Float],
    weights: In[np.float64] | None,
    logarithmic: bool,
    clip: float,
) -> float:
    """The sum of log losses or of squared errors. NaN if any value is no probability."""
    total, done, valid = 0.0, 0, True
    if logarithmic:
        if weights is None:
            total, done = sum_logs_by_fours(positive, probabilities, clip)
        for row in range(done, len(positive)):
            own, is_valid = likelihood(positive, probabilities, row, clip)
            valid &= is_valid
            loss = -log(own)
            total = add_to_sum(total, loss if weights is None else loss * weights[np.uint64(row)])
    else:
        for row in range(len(positive)):
            p = np.float64(probabilities[row])
            valid &= is_probability(p)
            error = 1.0 - p if positive[row] else p
            loss = error * error
            total = add_to_sum(total, loss if weights is None else loss * weights[row])
    return total if valid else math.nan


@kernel
def split_rows(
    ids: In[np.int32], probabilities: In2D[Float], own: Out[np.float64], rest: Out[np.float64]
) -> float:
    """Fill in each row's probability of its own class, and the sum of the squares of the rest.

    Returns the furthest that a row's sum lies from 1, or NaN if any value is no probability.
    """
    furthest, valid = 0.0, True
    for row in range(len(ids)):
        total = squares = 0.0
        for column in range(probabilities.shape[1]):
            p = np.float64(probabilities[row, column])
            valid &= is_probability(p)
            total = add_to_sum(total, p)
            squares = add_to_sum(squares, p * p * (column != ids[row]))
        own[row], rest[row] = probabilities[row, np.uint32(ids[row])], squares
        furthest = greater(furthest, abs(total - 1.0))
    return furthest if valid else math.nan


@kernel
def add_to_bins(
    positive: In[np.bool_],
    probabilities: In[Float],
    edges: In[np.float64],
    first_bins: In[np.uint64],
    bins: Out2D[np.float64],
) -> bool:
    """Add to each bin's negatives, positives and sum. Returns whether all are probabilities.

    `first_bins` has the bin of each multiple of `1 / GRID_STEPS`, up to the first beyond 1. Few
    steps hold one of the `edges` between bins, so most rows need no search.
    """
    one = np.uint64(1)
    for row in range(len(positive)):
        p = np.float64(probabilities[row])
        if not is_probability(p):
            return False
        step = np.uint32(p * GRID_STEPS)
        low, high = first_bins[step], first_bins[step + one]
        while low < high:
            middle = (low + high) >> one
            low, high = (middle + one, high) if edges[middle] < p else (low, middle)
        bins[low, np.uint64(positive[row])] += 1.0
        bins[low, 2] += p
    return True


@kernel
def mark_top_k(ids: In[np.int32], scores: In2D[Score], k: int, hits: Out[np.bool_]) -> None:
    """Whether fewer than `k` classes beat each row's own. The later column wins a tie."""
    for row in range(len(ids)):
        own, place, ahead = scores[row, np.uint32(ids[row])], ids[row], np.int32(0)
        for column in range(np.int32(scores.shape[1])):
            score = scores[row, np.uint32(column)]
            ahead = np.int32(ahead + (score >= own if column > place else score > own))
        hits[row] = ahead < k
