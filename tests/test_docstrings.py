"""Everything public has a numpydoc docstring that is in step with its signature."""

import dataclasses
import importlib
import inspect
import pkgutil
import re

import pytest

import fastroc
import fastroc.integrations
from tests.test_docs import skip_for_a_missing_library

MODULES = ["fastroc", "fastroc.plot"] + [
    f"fastroc.integrations.{module.name}"
    for module in pkgutil.iter_modules(fastroc.integrations.__path__)
    if not module.name.startswith("_")
]
HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
STARS = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}


def sections_of(thing):
    _, *parts = HEADING.split(inspect.getdoc(thing) or "")
    return dict(zip(parts[::2], parts[1::2], strict=True))


def names_in(section):
    """An entry is a line such as `a, b : type`, above its indented description."""
    entries = re.findall(r"^[^\s:][^:\n]*", section, re.MULTILINE)
    return [name.strip().replace("\\", "") for entry in entries for name in entry.split(",")]


def parameters_of(function):
    return [
        STARS.get(parameter.kind, "") + name
        for name, parameter in inspect.signature(function).parameters.items()
        if name not in ("self", "cls")
    ]


def is_method(thing):
    # `isroutine` also takes descriptors that cannot be called, such as a `cached_property`.
    return inspect.isroutine(thing) and callable(thing)


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").partition(".")[0] == "fastroc"


def faults_of_function(function, needs_example):
    sections, expected = sections_of(function), parameters_of(function)
    if (listed := names_in(sections.get("Parameters", ""))) != expected:
        yield f"Parameters lists {listed}, not {expected}"
    returns = inspect.signature(function).return_annotation not in (None, "None")
    if returns and not sections.keys() & {"Returns", "Yields"} and not never_returns(function):
        yield "no Returns"
    if needs_example and ">>> " not in sections.get("Examples", ""):
        yield "no Examples"


def never_returns(function):
    return "NoReturn" in str(inspect.signature(function).return_annotation)


def faults_of_class(cls):
    sections = sections_of(cls)
    if issubclass(cls, Warning):
        return
    if cls.__module__ == "fastroc" and (dataclasses.is_dataclass(cls) or issubclass(cls, tuple)):
        fields = list(inspect.signature(cls).parameters)
        listed = names_in(sections.get("Attributes", ""))
        if [name for name in listed if name in fields] != fields:
            yield f"Attributes lists {listed}, not {fields}"
        yield from (f"no attribute {n}" for n in listed if n not in fields and not hasattr(cls, n))
    elif cls is not fastroc.OneVsRestEvaluation:  # Only an accumulator makes one.
        expected = parameters_of(cls.__init__) if cls.__init__ is not object.__init__ else []
        if (listed := names_in(sections.get("Parameters", ""))) != expected:
            yield f"Parameters lists {listed}, not {expected}"
        if ">>> " not in sections.get("Examples", ""):
            yield "no Examples"


def faults(thing, methods_need_examples=True):
    if not thing.__doc__:
        yield "no docstring"
    if not inspect.isclass(thing):
        yield from faults_of_function(thing, needs_example=True)
        return
    yield from faults_of_class(thing)
    for name, method in inspect.getmembers(thing, is_method):
        if not name.startswith("_") and is_ours(method) and parameters_of(method):
            for fault in faults_of_function(method, methods_need_examples):
                yield f"{name}: {fault}"


@pytest.mark.parametrize("name", MODULES)
def test_public_names_are_documented(name):
    try:
        module = importlib.import_module(name)
    except ImportError as error:
        skip_for_a_missing_library(str(error))
        raise
    found = [
        f"{public}: {fault}"
        for public in module.__all__
        for fault in faults(getattr(module, public), "integrations" not in name)
    ]
    assert not found, "\n".join(found)


def test_a_stale_docstring_is_found():
    def scale(values, *, factor, **options) -> float:
        """Scale.

        Parameters
        ----------
        values, by : float
            Note: not a name.
        **options
            The rest.
        """

    assert list(faults(scale)) == [
        "Parameters lists ['values', 'by', '**options'], not ['values', 'factor', '**options']",
        "no Returns",
        "no Examples",
    ]
