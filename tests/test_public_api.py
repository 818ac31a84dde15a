"""docs/reference/api.md is the stable surface, and the built-in plugins need nothing beyond it."""

import ast
import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
HOSTS = {"benchmarks", "core", "exports", "showtell", "showtell_lib"}


def documented():
    """Each module with a heading on the page, and the names in its table's first column."""
    page = (ROOT / "docs" / "reference" / "api.md").read_text(encoding="utf-8")
    _, *parts = re.split(r"^## `(.+)`$", page, flags=re.MULTILINE)
    return {
        module: re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|(.*?)\|", table, re.MULTILINE)))
        for module, table in zip(parts[::2], parts[1::2], strict=True)
    }


PUBLIC = documented()


def private_imports(source, packages=HOSTS):
    found = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):  # Through a whole module, any of its names is in reach.
            found += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            public = PUBLIC.get(node.module, ())
            found += [f"{node.module}.{one.name}" for one in node.names if one.name not in public]
    return [name for name in found if name.partition(".")[0] in packages]


def test_every_package_but_the_plugins_is_on_the_page():
    assert {module.partition(".")[0] for module in PUBLIC} == HOSTS


@pytest.mark.parametrize("name", PUBLIC)
def test_the_page_lists_exactly_a_modules_public_names(name):
    module = importlib.import_module(name)
    assert sorted(PUBLIC[name]) == sorted(module.__all__)
    assert [public for public in module.__all__ if not hasattr(module, public)] == []


@pytest.mark.parametrize(
    ("folder", "packages"), [("plugins", HOSTS), ("examples", HOSTS | {"plugins"})]
)
def test_plugins_import_only_public_names(folder, packages):
    files = list((ROOT / folder).rglob("*.py"))
    assert files
    private = [
        f"{file.relative_to(ROOT)}: {name}"
        for file in files
        for name in private_imports(file.read_text(encoding="utf-8"), packages)
    ]
    assert not private, "\n".join(private)


@pytest.mark.parametrize(
    ("source", "private"),
    [
        ("from core import Examples\nimport numpy", []),
        ("from core.lessons import Examples", ["core.lessons.Examples"]),
        ("from core import lessons", ["core.lessons"]),
        ("from core.files import cache_folder, replacing", ["core.files.replacing"]),
        ("def late():\n    import core.settings", ["core.settings"]),
    ],
)
def test_a_private_import_is_found_however_it_is_written(source, private):
    assert private_imports(source) == private
