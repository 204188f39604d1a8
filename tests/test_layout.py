"""Imports run one way."""

import ast
import graphlib
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Each part imports only itself and the parts of earlier rows.
ROWS = [
    ("_moved", "_threads", "_types", "_warnings"),
    ("_kernels",),
    ("_inputs",),
    ("_engine",),
    ("labels",),
    ("ranking",),
    ("inference", "streaming"),
    ("fastroc",),
    ("integrations", "plot"),
    ("cli",),
    ("__main__",),
]
ROW_OF = {part: index for index, row in enumerate(ROWS) for part in row}
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "fastroc").rglob("*.py")
}


def imports_of(module):
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in FILES else node.module


IMPORTS = {module: set(imports_of(module)) & FILES.keys() for module in FILES}


def part_of(module):
    return module.split(".")[:2][-1]


def test_each_part_imports_only_from_earlier_rows():
    backward = [
        (module, target)
        for module, targets in IMPORTS.items()
        for target in targets
        if part_of(target) != part_of(module) and ROW_OF[part_of(target)] >= ROW_OF[part_of(module)]
    ]
    assert backward == []


def test_no_modules_import_each_other():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) == set(FILES)
