"""A check's processes: what they inherit, what is kept of their output, and that none outlives the check."""

import subprocess
import sys

import psutil
import pytest

from paseo_ops.checks.process import MAX_OUTPUT, run_command
from tests.support.server import ROOT
from tests.support.waiting import until

STUBBORN = "(setsid sh -c 'trap \"\" TERM; echo $$ > pid; exec sleep 600' &); while [ ! -s pid ]; do sleep 0.02; done"
"""It leaves its session, loses its parent, and ignores SIGTERM."""


def is_gone(folder):
    return not psutil.pid_exists(int((folder / "pid").read_text()))


def test_it_gets_none_of_the_servers_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    code, output = run_command("env; exit 3", tmp_path, 60, lambda _: True)
    assert code == 3 and "PATH=" in output and "secret" not in output and "PASEO" not in output


def test_only_the_end_of_its_output_is_kept_as_plain_text(tmp_path):
    command = r"yes | head -c 5000000; printf '10%%\r99%%\n\033[31mred\033[0m \377\a\n'"
    output = run_command(command, tmp_path, 60, lambda _: True).output
    assert output.endswith("y\n99%\nred \ufffd\\x07") and len(output) <= MAX_OUTPUT


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can adopt a process that has detached.")
class TestNoProcessOutlivesIt:
    def test_when_it_passes(self, tmp_path):
        assert run_command(STUBBORN, tmp_path, 60, lambda _: True).code == 0
        assert is_gone(tmp_path)

    def test_at_its_time_limit(self, tmp_path):
        def started(output):
            return until(lambda: (tmp_path / "started").exists())

        assert run_command(f"{STUBBORN}; touch started; sleep 600", tmp_path, 0.2, started).code is None
        assert is_gone(tmp_path)

    def test_when_it_is_cancelled(self, tmp_path):
        assert run_command(f"{STUBBORN}; echo up; sleep 600", tmp_path, 60, lambda output: output != "up") is None
        assert is_gone(tmp_path)

    def test_when_the_server_is_killed(self, tmp_path):
        script = "import sys; from paseo_ops.checks.process import *; run_command(*sys.argv[1:], 600, lambda _: True)"
        server = subprocess.Popen(
            [sys.executable, "-c", script, f"{STUBBORN}; touch up; sleep 600", tmp_path], cwd=ROOT
        )
        until((tmp_path / "up").exists)
        server.kill()
        server.wait()
        until(lambda: is_gone(tmp_path))
