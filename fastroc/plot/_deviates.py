"""The normal-deviate axes of a DET plot."""

from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.ticker import FuncFormatter, Locator
from numpy.typing import ArrayLike

# In order of preference, where there is no room for all.
_TICKS = (0.5, 0.1, 0.01, 0.9, 1e-3, 1e-4, 1e-5, 1e-6, 0.99, 0.999, 0.25, 0.75, 0.03)


def use_normal_deviates(ax: Axes) -> None:
    ax.set_xscale("function", functions=(_probit, _normal_cdf))
    ax.set_yscale("function", functions=(_probit, _normal_cdf))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(_SpacedTicks())
        axis.set_major_formatter(FuncFormatter(lambda tick, _: _percent(tick)))


class _SpacedTicks(Locator):
    """The ticks whose labels have room, at whatever size and zoom the axis is drawn."""

    def __call__(self) -> list[float]:
        assert isinstance(self.axis, Axis)
        low, high = sorted(self.axis.get_view_interval())
        across = isinstance(self.axis, XAxis)
        # Lengths are in font sizes. Matplotlib allots each tick three across, and two upwards.
        length = self.axis.get_tick_space() * (3 if across else 2)
        scale = length / max(float(_probit(high) - _probit(low)), 1e-9)
        spans: dict[float, tuple[float, float]] = {}
        for tick in (tick for tick in _TICKS if low <= tick <= high):
            middle = float(_probit(tick)) * scale
            reach = 0.33 * len(_percent(tick)) + 0.5 if across else 1
            if all(abs(middle - other) >= reach + room for other, room in spans.values()):
                spans[tick] = middle, reach
        return sorted(spans)


def _percent(rate: float) -> str:
    return f"{100 * rate:g}%"


def _probit(rates: ArrayLike) -> np.ndarray:
    return np.vectorize(NormalDist().inv_cdf, [float])(np.clip(rates, 1e-15, 1 - 1e-15))


def _normal_cdf(deviates: ArrayLike) -> np.ndarray:
    return np.vectorize(NormalDist().cdf, [float])(deviates)
