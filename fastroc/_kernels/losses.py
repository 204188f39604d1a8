"""Sums of the losses of predicted probabilities."""

import math

import numpy as np

from fastroc._kernels.intrinsics import bits_of_float, float_of_bits
from fastroc._kernels.jit import inner

_FRACTION_BITS = 52
_ROOT_HALF_BITS = np.float64(math.sqrt(0.5)).view(np.int64).item()
_LOG_TWO = math.log(2)


@inner
def log(x: float) -> float:
    """The logarithm of a positive, normal float64, within 2 ulp. `math.log` does not vectorise."""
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
