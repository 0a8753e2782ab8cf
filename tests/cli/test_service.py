import os
import plistlib
import shutil
import subprocess
import sys

import pytest

from paseo_ops.cli.service import launchd_file, systemd_unit
from tests.support.commands import PASEO_OPS, paseo_ops

SECRET = """a "b" 'c' $HOME `d` \\ %h #e"""


@pytest.fixture
def awkward(tmp_path):
    return tmp_path / "my 100% data"


@pytest.fixture
def printed(awkward):
    variables = {"PASEO_OPS_DATA_DIR": awkward, "PASEO_OPS_PASSWORD": SECRET, "PASEO_OPS_NAME": 'the "box"'}
    variables |= {"https_proxy": "http://ada:hush@proxy.test", "HTTP_PROXY": "http://proxy.test", "SSL_CERT_DIR": "/ca"}
    return paseo_ops("service", "--server.port", "8600", **variables)


@pytest.mark.skipif(sys.platform != "linux", reason="It prints a unit only on Linux.")
def test_the_unit_runs_this_installation_and_holds_no_secret(printed, awkward):
    assert f"ExecStart={PASEO_OPS} --server.port 8600\n" in printed.stdout
    assert 'Environment="PASEO_OPS_NAME=the \\"box\\""\n' in printed.stdout
    assert f"EnvironmentFile=-{str(awkward).replace('%', '%%')}/service.env\n" in printed.stdout
    assert "systemctl --user enable --now paseo-ops" in printed.stderr
    assert "$HOME `d`" not in printed.stdout + printed.stderr and "nobody.sock" not in printed.stdout
    for variable in (f"PATH={os.environ['PATH']}", "HTTP_PROXY=http://proxy.test", "SSL_CERT_DIR=/ca"):
        assert variable in printed.stdout

    file = awkward / "service.env"
    assert "hush" not in printed.stdout + printed.stderr
    assert 'https_proxy="http://ada:hush@proxy.test"' in file.read_text()
    assert (file.stat().st_mode & 0o777, awkward.stat().st_mode & 0o777) == (0o600, 0o700)
    before, again = file.read_text(), paseo_ops("service", PASEO_OPS_DATA_DIR=awkward, PASEO_OPS_READ_TOKEN="new")
    assert (file.read_text(), "It lacks this shell's PASEO_OPS_READ_TOKEN." in again.stderr) == (before, True)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="It needs systemd-analyze.")
@pytest.mark.parametrize("folder", ["plain", "o'brien", 'a "b" \\ $c 100%'])
def test_systemd_finds_no_fault_in_the_unit(tmp_path, folder):
    (program := tmp_path / folder / "paseo-ops").parent.mkdir()
    program.symlink_to(PASEO_OPS)
    text = systemd_unit(
        [str(program), "--server.port", "8600"], {"PATH": str(program.parent)}, program.with_name("env")
    )
    (unit := tmp_path / "paseo-ops.service").write_text(text)
    variables = os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)}
    verdict = subprocess.run(
        ["systemd-analyze", "--user", "verify", unit], env=variables, capture_output=True, text=True
    )
    assert (verdict.returncode, "paseo-ops.service" in verdict.stderr) == (0, False), verdict.stderr


def test_the_launchd_job_gets_its_secrets_from_the_file(printed, awkward):
    text = launchd_file(
        ["printenv", "PASEO_OPS_PASSWORD", "PASEO_HOME"], {"PASEO_HOME": "/a & b"}, awkward / "service.env"
    )
    job = plistlib.loads(text.encode())
    output = subprocess.check_output(job["ProgramArguments"], env=os.environ | job["EnvironmentVariables"], text=True)
    assert (output, job["KeepAlive"], job["ProcessType"]) == (f"{SECRET}\n/a & b\n", True, "Interactive")
