"""Pickles name a class by its module. New ones get public paths, and old ones still open."""

import sys
from types import ModuleType

# Each module that the pickles of 0.1.0 name, and where its contents are now.
_MOVED = {
    "fastroc._engine.bins": "fastroc._engine.merge",
    "fastroc.metrics": "fastroc",
    "fastroc.metrics.agreement": "fastroc",
    "fastroc.metrics.areas": "fastroc",
    "fastroc.metrics.class_rates": "fastroc",
    "fastroc.results": "fastroc",
    "fastroc.results.comparison": "fastroc",
    "fastroc.results.confusion": "fastroc",
    "fastroc.results.curves": "fastroc",
    "fastroc.results.evaluation": "fastroc",
    "fastroc.results.groups": "fastroc",
    "fastroc.results.interval": "fastroc",
    "fastroc.results.paired": "fastroc",
}
_RENAMED = {"Bins": "BinnedCounts"}


def publish(package: str) -> None:
    """Have the names in the package's `__all__` pickle as its own, wherever they are defined."""
    module = sys.modules[package]
    for name in module.__all__:
        getattr(module, name).__module__ = package


def alias_old_modules() -> None:
    """Put a stand-in for each moved module where `pickle` will find it."""
    for old, new in _MOVED.items():
        sys.modules[old] = alias = ModuleType(old)
        vars(alias)["__getattr__"] = lambda name, new=new: _look_up(new, name)


def _look_up(module: str, name: str) -> object:
    if name.startswith("__"):  # An alias has no file or path for tools to follow.
        raise AttributeError(name)
    return getattr(sys.modules[module], _RENAMED.get(name, name))
