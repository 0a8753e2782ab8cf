import pytest

from paseo_ops.daemon.handshake import Server
from paseo_ops.daemon.mirror import DaemonView
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.views.settings import newer_daemon_notice
from tests.support.fleets import NOW


def notice(version):
    return newer_daemon_notice(Fleet(DaemonView(server=Server(server_id="srv", version=version)), NOW))


@pytest.mark.parametrize("version", ["0.17.0-beta.1", "0.100.0", "1.0.0"])
def test_a_daemon_newer_than_any_that_was_read_is_named(version):
    assert notice(version).startswith(
        f"This daemon is Paseo {version}, and paseo-ops was written for releases up to 0.16."
    )


@pytest.mark.parametrize("version", ["0.5.0-beta.4", "0.9.0", "0.16.12", "nightly", None])
def test_nothing_is_said_of_any_other(version):
    assert notice(version) is None
