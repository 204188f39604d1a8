import logging

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

# No deadline: the first example of a test may compile a kernel.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def only_declared_kernels():
    """No test may reach a kernel that `fastroc compile` would not have built."""
    log, handler, messages = logging.getLogger("fastroc"), logging.Handler(), []
    handler.emit = lambda record: messages.append(handler.format(record))
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    yield
    log.removeHandler(handler)
    assert [text for text in messages if not text.startswith("Compiling")] == []


@pytest.fixture
def rng():
    return np.random.default_rng(0)
