"""Imports point one way, as docs/architecture.md draws it."""

import ast
import subprocess
import sys

import pytest

from tests.support.server import ROOT

LAYERS = [
    "app cli",
    "pages",
    "ui",
    "views web",
    "services",
    "backend",
    "publisher workers",
    "actions demo report",
    "fleet",
    "crew memory peers todos",
    "checks git turns",
    "daemon storage",
    "config loop validation",
    "clock errors words __init__",
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names.split()}


@pytest.fixture(scope="module")
def imports():
    """Each part, with a module that it imports."""
    found = set()
    for file in [ROOT / "app.py", *ROOT.glob("pages/*.py"), *ROOT.glob("paseo_ops/**/*.py")]:
        part = file.relative_to(ROOT).as_posix().removeprefix("paseo_ops/").removesuffix(".py").split("/")[0]
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                found |= {(part, prefix + alias.name) for alias in node.names}
    return found


def importers(imports, module):
    return {part for part, name in imports if f"{name}.".startswith(f"{module}.")}


def test_no_part_imports_one_above_or_beside_it(imports):
    pairs = {(part, name.split(".")[1]) for part, name in imports if name.startswith("paseo_ops.")}
    assert {(part, other) for part, other in pairs if part != other and DEPTH[other] <= DEPTH[part]} == set()


def test_only_what_draws_imports_views(imports):
    assert importers(imports, "paseo_ops.views") <= {"pages", "ui", "views", "cli"}


def test_pages_reach_the_services_only_as_a_backend(imports):
    assert not importers(imports, "paseo_ops.services") & {"pages", "ui", "views"}


def test_streamlit_and_the_simulator_stay_where_they_belong(imports):
    assert importers(imports, "streamlit") == {"app", "pages", "ui"}
    assert importers(imports, "paseo_ops.demo") == {"cli", "demo"}


def test_none_of_streamlits_internals_is_imported(imports):
    documented = {"streamlit.delta_generator.DeltaGenerator"}  # The type of a container.
    assert {name for _, name in imports if name.startswith("streamlit.")} <= documented


def test_pandas_is_loaded_only_to_make_a_report(imports):
    assert importers(imports, "pandas") == {"report"}
    check = """
import sys, app
assert "pandas" not in sys.modules
import paseo_ops.report.build
assert "pandas" in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", check], cwd=ROOT).returncode == 0
