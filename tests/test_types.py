"""A type checker gives users exact results, and catches misspelt options."""

import os
import subprocess
import sys
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

import fastroc
from fastroc._kernels.resampling import NAMED_METRICS
from fastroc._types import Average
from fastroc.inference.bootstrap import Metric
from fastroc.labels.rates import PROPORTIONS
from fastroc.ranking.confusion import Proportion
from fastroc.ranking.groups import MEANS
from fastroc.ranking.multiclass import AVERAGES

ROOT = Path(__file__).parents[1]


def test_a_users_program_passes_strict_mypy(tmp_path):
    pytest.importorskip("mypy")
    # Silent, as for an installed package: its types are read, and its own code is not judged.
    options = ["--strict", "--follow-imports=silent", "--config-file=", f"--cache-dir={tmp_path}"]
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "tests/typed_program.py"],
        cwd=ROOT,
        env=os.environ | {"MYPYPATH": str(ROOT)},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_literals_name_the_options_that_the_checks_take():
    assert {*get_args(Average.__value__), None} == set(AVERAGES)
    assert set(get_args(Proportion)) == set(PROPORTIONS)
    assert set(get_args(get_args(Metric)[0])) == set(NAMED_METRICS)
    assert set(get_args(get_type_hints(fastroc.GroupAUCs.mean)["by"])) == set(MEANS)
