import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from tools.check_python import find_problem

ROOT = Path(__file__).resolve().parents[1]


def normalize_name(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def list_imported_modules(paths):
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names - {"tomdemo", "tests", "tools"}


@pytest.mark.parametrize(("directory", "optional_modules"), [("tomdemo", {"mujoco", "playwright"}), ("tests", None)])
def test_every_imported_package_is_declared(directory, optional_modules):
    requirements = (ROOT / "requirements.txt").read_text().splitlines()
    if optional_modules is None:
        requirements += tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["dev"]
    declared = set(map(normalize_name, requirements))
    distributions = packages_distributions()
    modules = list_imported_modules((ROOT / directory).rglob("*.py")) - (optional_modules or set())
    assert {name for name in modules if declared.isdisjoint(map(normalize_name, distributions[name]))} == set()


@pytest.mark.parametrize(
    ("version", "machine", "expected"),
    [
        ((3, 13), "x86_64", "this version is too old"),
        ((3, 14), "arm64", ""),
        ((3, 15), "x86_64", ""),
        ((3, 15), "arm64", "decord2, which decodes video on arm64, has no build for this version"),
    ],
)
def test_unsupported_interpreter_is_reported(version, machine, expected):
    assert find_problem(version, machine, (3, 14)) == expected
