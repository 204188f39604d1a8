"""The options of a run, and its record of the machine."""

import contextlib
import importlib.metadata
import platform
from pathlib import Path
from typing import Any

import pytest

import fastroc
from benchmarks.timing import MODES, Mode
from fastroc._threads import thread_count

_PACKAGES = "numpy numba scikit-learn scors rapidstats torch torchmetrics torcheval polars pauc"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--mode", choices=MODES, default="full")
    parser.addoption("--labels", type=Path)
    parser.addoption("--scores", type=Path)


@pytest.fixture
def mode(request: pytest.FixtureRequest) -> Mode:
    return MODES[request.config.getoption("mode")]


def pytest_benchmark_update_json(config: pytest.Config, output_json: dict[str, Any]) -> None:
    versions = {"fastroc": fastroc.__version__, "Python": platform.python_version()}
    for package in _PACKAGES.split():
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    stats = config.pluginmanager.getplugin("terminalreporter").stats
    session = config.pluginmanager.getplugin("session")
    passed, skipped = stats.get("passed", []), stats.get("skipped", [])
    output_json["run"] = {
        "mode": config.getoption("mode"),
        "passed": len(passed) + len(skipped) == session.testscollected,
        "threads": thread_count(),
        "versions": versions,
        "skipped": sorted({report.longrepr[2].removeprefix("Skipped: ") for report in skipped}),
    }
