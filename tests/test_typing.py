"""Mistakes that the project relies on mypy to catch."""

import re
import subprocess
import sys

from tests.support.server import ROOT

PROGRAM = """\
from paseo_ops.todos.model import Todo
from paseo_ops.ui.dialogs import agents, todos
from paseo_ops.ui.handlers import on
from paseo_ops.views.controls.agents import STOP
Todo(title="a").but(notes="fine")
on(STOP, agents.change_mode)
Todo(title="a").but(ntoes="misspelt")
Todo(title="a").but(notes=1)
on(STOP, todos.edit)
"""


def test_a_misspelt_field_a_wrong_value_and_a_handler_of_another_target_fail(tmp_path):
    (file := tmp_path / "mistakes.py").write_text(PROGRAM)
    checked = subprocess.run([sys.executable, "-m", "mypy", file], cwd=ROOT, capture_output=True, text=True)
    assert set(re.findall(r"mistakes.py:(\d+): error", checked.stdout)) == {"7", "8", "9"}, checked
