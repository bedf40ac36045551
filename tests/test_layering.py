"""Imports follow the flow of the data, so that recovery cannot see the truth."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "crl_core"
BASICS = {"arrays", "environments", "errors", "graphs", "progress", "significance", "threads", "whitened"}
BASICS |= {"encoders", "hardness"}
METHOD = {"frame", "general", "matching", "fitting", "scores", "recovery"}
PARTS = {path.stem for path in PACKAGE.iterdir() if not path.name.startswith(("_", "."))} - {"py"}


def imported(part):
    """The full name of everything that a module or subpackage imports, inside functions too."""
    files = list((PACKAGE / part).rglob("*.py")) or [PACKAGE / f"{part}.py"]
    for file in files:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{file} has a relative import"
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def parts_used(part):
    return {name.split(".")[1] for name in imported(part) if name.startswith("crl_core.")}


@pytest.mark.parametrize("part", sorted(BASICS | METHOD))
def test_the_method_imports_nothing_that_knows_the_truth_or_shows_results(part):
    assert parts_used(part) <= (BASICS if part in BASICS else BASICS | METHOD)


@pytest.mark.parametrize("part", sorted(METHOD - {"recovery"}))
def test_nothing_before_the_steps_imports_them(part):
    assert "recovery" not in parts_used(part)


def test_the_model_imports_nothing_that_recovers_judges_or_draws():
    # A scenario names a score source and a mixing, so it may look those up.
    assert parts_used("model") <= BASICS | {"model", "scores", "general"}


@pytest.mark.parametrize(("library", "users"), [("streamlit", {"cli"}), ("pages", set())])
def test_the_package_stands_without_the_app(library, users):
    assert {part for part in PARTS if any(name.split(".")[0] == library for name in imported(part))} == users
