"""Every case with every rival: check the answer, then time the call."""

import contextlib
import functools
from dataclasses import replace

import numpy as np
import pytest

import fastroc
from benchmarks import rivals
from benchmarks.cases import CASES, M, own_cases
from benchmarks.data import LABEL_DTYPES, SHAPES, as_tensors, load
from benchmarks.timing import MODES, clock, measure, measure_single_calls, slug


def pytest_generate_tests(metafunc):
    options = metafunc.config.option
    mode = MODES[options.mode]
    runs = []
    for case in own_cases(load(options.labels, options.scores)) if options.labels else CASES:
        if case.slow and not mode.thorough:
            continue
        first, *others = SHAPES if case.shapes and mode.thorough else [""]
        variants = ["", "one thread", *(LABEL_DTYPES if others else [])]
        runs += [(case, first, "fastroc", variant) for variant in variants]
        libraries = list(rivals.TASKS[case.task])
        if case.single:  # It gives the reference answer, and is the slowest by far.
            libraries = [name for name in libraries if name != "scikit-learn"]
        runs += [(case, first, library, "") for library in libraries[1:]]
        if others and case.rows >= 10 * M:
            libraries.remove("scikit-learn")  # The slowest by far: once is enough.
        runs += [(case, shape, library, "") for shape in others for library in libraries]
    ids = [slug(case.title, *filter(None, rest)) for case, *rest in runs]
    metafunc.parametrize(("case", "shape", "library", "variant"), runs, ids=ids)


@functools.lru_cache(maxsize=1)
def data_and_answer(case, shape, rows):
    data = case.make(rows, shape) if shape else case.make(rows)
    return data, rivals.reference(case.task, data)


def test_speed(benchmark, mode, pytestconfig, case, shape, library, variant):
    if not rivals.is_installed(library):
        pytest.skip(f"{library}: not installed")
    if case.tensors and not rivals.is_installed("torchmetrics"):
        pytest.skip(f"{case.title}: torchmetrics is not installed")
    if case.task == "auc on a gpu" and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip(f"{case.title}: no CUDA GPU")

    rows = min(case.rows, mode.most_rows)
    data, expected = data_and_answer(case, shape, rows)
    if case.single and library != "fastroc":  # Rivals keep the labels and layout that suit them.
        data = replace(data, y=data.y.astype(bool), s=np.ascontiguousarray(data.s))
    if variant in LABEL_DTYPES:
        data = replace(data, y=data.y.astype(LABEL_DTYPES[variant]))
    if library == "fastroc" and case.tensors:
        data = as_tensors(data)

    with fastroc.threads(1) if variant == "one thread" else contextlib.nullcontext():
        try:
            call = rivals.prepare(case.task, library, data)
            result, seconds = clock(call)
        except (TypeError, ValueError, RuntimeError) as refusal:
            if library == "fastroc" or not pytestconfig.getoption("labels"):
                raise
            pytest.skip(f"{library}: refuses these scores ({type(refusal).__name__})")
        error = 0 if library in rivals.YARDSTICKS else rivals.error_of(result, expected)
        exact = error <= rivals.allowed_error(case.task, library, rows)
        assert exact or library != "fastroc", f"The answer is off by {error:.1e}."
        del result
        if library == "fastroc" or seconds < 0.5:  # The first call may have compiled or imported.
            _, seconds = clock(call)
        (measure_single_calls if case.single else measure)(benchmark, call, seconds, mode)

    benchmark.group = slug(case.title, shape)
    benchmark.extra_info.update(
        title=case.title,
        floor=case.floor,
        goal=case.goal,
        shape=shape,
        library=library,
        variant=variant,
        error=None if exact else f"{error:.0e}",
    )
