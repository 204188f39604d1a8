"""The examples in README.md, docs/ and the docstrings all run."""

import ast
import doctest
import importlib
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^ *```python\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


def script_of(markdown):
    """The Python blocks as one script, each on the lines that it has in the page."""
    script = ""
    for block in BLOCK.finditer(markdown):
        script += "\n" * (markdown.count("\n", 0, block.start(1)) - script.count("\n"))
        script += textwrap.dedent(block[1])
    return script


def doctests_of(module, source):
    """Read from the source, as doctest passes over names that another module publishes."""
    parser = doctest.DocTestParser()
    for node in ast.walk(ast.parse(source)):
        documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if documented and (text := ast.get_docstring(node, clean=False)):
            name, line = getattr(node, "name", module.__name__), node.body[0].lineno - 1
            yield parser.get_doctest(text, vars(module), name, module.__file__, line)


def skip_for_a_missing_library(output):
    missing = re.search(r"No module named '(?!fastroc)(\w+)'", output)
    if missing:
        pytest.skip(f"{missing[1]} is not installed")


PAGES = {
    path.relative_to(ROOT).as_posix(): script
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if (script := script_of(path.read_text(encoding="utf-8")))
}
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(ROOT.glob("fastroc/**/*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


def test_blocks_keep_their_line_numbers():
    page = "Text\n```python\na = 1\n```\n```sh\nls\n```\n- Item\n  ```python\n  b = a\n  ```\n"
    assert script_of(page) == "\n\na = 1\n\n\n\n\n\n\nb = a\n"


@pytest.mark.parametrize("page", PAGES)
def test_page(page, tmp_path):
    # A process of its own, as a page may start a cluster or change a library's settings.
    paths = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, "-c", PAGES[page]],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": paths, "MPLBACKEND": "Agg", "PYTHONUTF8": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        skip_for_a_missing_library(done.stderr)
    assert done.returncode == 0, f"Line numbers are those of {page}.\n{done.stderr}"


@pytest.mark.parametrize("name", MODULES)
def test_docstrings(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    try:
        module = importlib.import_module(name)
    except ImportError as error:
        skip_for_a_missing_library(str(error))
        raise
    source = Path(module.__file__).read_text(encoding="utf-8")
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    runner = doctest.DocTestRunner(verbose=False, optionflags=flags)
    for test in doctests_of(module, source):
        runner.run(test)
    output = capsys.readouterr().out
    skip_for_a_missing_library(output)
    assert not runner.failures, output
    assert runner.tries == len(re.findall(r"^ *>>> ", source, re.MULTILINE)), "Some did not run."
