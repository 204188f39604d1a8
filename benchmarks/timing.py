"""How long and how often a call is timed. The rule is the same for every library."""

import re
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

_EVICTING_FLOATS = 1 << 24  # Four times a large processor cache.


class Mode(NamedTuple):
    seconds: float  # Spent on timing one call, unless its rounds take longer.
    least_rounds: int
    thorough: bool  # Whether to take the slow cases and every input shape.
    most_rows: int = 10**9


MODES = {
    "full": Mode(0.3, 3, thorough=True),
    "quick": Mode(0.1, 1, thorough=False),
    "smoke": Mode(0, 1, thorough=True, most_rows=2000),
}


def clock(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def measure(benchmark: Any, call: Callable[[], Any], seconds: float, mode: Mode) -> None:
    """Time a warm call that takes about `seconds`."""
    iterations = max(1, int(min(mode.seconds, 1e-3) / seconds))  # Far above the clock's grain.
    least = 1 if seconds > 1 else mode.least_rounds
    rounds = max(least, int(mode.seconds / (seconds * iterations)))
    benchmark.pedantic(call, rounds=rounds, iterations=iterations)


def measure_single_calls(
    benchmark: Any, call: Callable[[], Any], seconds: float, mode: Mode
) -> None:
    """Time calls that each find cold caches and sleeping threads, as a user's one call does."""

    def other_work() -> None:
        np.ones(min(_EVICTING_FLOATS, 10 * mode.most_rows)).sum()
        time.sleep(mode.seconds / 10)

    rounds = 1 if seconds > 1 else mode.least_rounds * (1 if seconds > 0.3 else 3)
    benchmark.pedantic(call, setup=other_work, rounds=rounds)


def slug(*words: str) -> str:
    """A name that `-k` can match."""
    return re.sub(r"[^\w.]+", "-", " ".join(words).replace(",", "").lower())
