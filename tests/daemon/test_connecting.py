import json
import shutil

import pytest

from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.errors import Rejected, Unreachable
from paseo_ops.demo.simulator import Simulator
from tests.support.fleets import add
from tests.support.waiting import until

ADVICE = "Set PASEO_PASSWORD to the daemon's password and restart paseo-ops."


def settled(client):
    return until(lambda: client.view.where and client.view)


def write(file, record):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(record))


def test_it_starts_before_the_daemon_and_finds_it_where_the_pid_file_later_says(connect, simulate, tmp_path):
    home, nowhere = tmp_path / "home", str(tmp_path / "nobody.sock")
    write(home / "config.json", {"daemon": {"listen": nowhere}})
    client = connect(None, paseo_home=home)
    view = settled(client)
    assert (view.connected, view.where, view.lost_at) == (False, f"{nowhere} (from {home / 'config.json'})", None)
    assert "Start it with 'paseo daemon start'" in view.problem
    with pytest.raises(Unreachable, match="not connected"):
        Commands(client).stop("anyone")

    sim = simulate()
    view = until(lambda: client.view.connected and client.view)
    assert (view.where, view.problem, view.local) == (f"{sim.address} (from {home / 'paseo.pid'})", None, True)


def test_with_no_daemon_titles_come_from_its_records_on_disk(connect, tmp_path, caplog):
    home = tmp_path / "home"
    record = {"id": "a", "lastStatus": "running", "title": "Ship it", "persistence": {"token": "sesame"}}
    write(home / "agents/shop/a.json", record)
    write(home / "agents/shop/b.json", {"id": {"token": "sesame"}})
    write(home / "projects/workspaces.json", [{"workspaceId": "w", "displayName": "main", "cwd": "/srv/shop"}])
    view = settled(connect(str(tmp_path / "nobody.sock")))
    assert [(each.title, each.loaded) for each in view.agents.values()] == [("Ship it", False)]
    assert view.workspaces["w"].label == "main"
    assert "sesame" not in repr(view) + caplog.text


def test_an_unsupported_address_names_its_source(connect):
    view = settled(connect("pipe://paseo"))
    assert (view.connected, view.where) == (False, "PASEO_HOST")
    assert view.problem.startswith("Windows named pipes are not supported.")


def test_a_daemon_that_is_still_starting_is_waited_for(sim, connect):
    sim.starting = True
    client = connect(sim.address)
    assert settled(client).problem == "The daemon is still starting."
    sim.come_back()
    until(lambda: client.view.connected)


def test_both_routes_work_over_a_socket(simulate, connect, tmp_path_factory):
    # A socket's path holds about a hundred bytes, which the test's own folder can exceed.
    sim = simulate(socket_path=str(tmp_path_factory.mktemp("s") / "d"))
    lead = add(sim)
    client = connect(f"unix://{sim.address}")
    assert list(settled(client).agents) == [lead.id]
    Commands(client).close(lead.id)
    with pytest.raises(Rejected, match="The daemon has not loaded this agent, so there is nothing to close"):
        Commands(client).close(lead.id)


def test_a_proxy_in_the_environment_is_not_used(sim, connect, monkeypatch, cleanup, tmp_path):
    proxy = cleanup.enter_context(Simulator(tmp_path / "proxy"))
    for name in ("http_proxy", "https_proxy", "ws_proxy", "all_proxy"):
        monkeypatch.setenv(name, f"http://{proxy.address}")
    monkeypatch.setenv("no_proxy", "")
    lead, client = add(sim), connect(sim.address)
    assert settled(client).connected
    Commands(client).close(lead.id)
    assert not lead.loaded


def test_a_daemon_of_another_home_is_not_local_even_on_loopback(sim, connect, tmp_path):
    view = settled(connect(sim.address, paseo_home=tmp_path / "elsewhere"))
    assert (view.connected, view.local) == (True, False)


@pytest.mark.parametrize(("modern", "password"), [(False, "sesame"), (True, "sesame"), (True, "open sesame/=@")])
def test_the_password_opens_both_routes(simulate, connect, modern, password):
    sim = simulate(modern=modern, password=password)
    lead, client = add(sim), connect(sim.address, paseo_password=password)
    assert settled(client).connected
    Commands(client).close(lead.id)
    assert not lead.loaded


def test_the_password_in_the_address_wins_and_is_not_shown(simulate, connect):
    sim = simulate(password="sesame")
    view = settled(connect(f"tcp://{sim.address}?password=sesame", paseo_password="stale"))
    assert (view.connected, view.where) == (True, f"{sim.address} (from PASEO_HOST)")


@pytest.mark.parametrize("modern", [False, True])
def test_a_wrong_password_is_told_from_a_missing_one(simulate, connect, tmp_path, modern):
    sim = simulate(modern=modern, password="sesame")
    wrong = connect(sim.address, paseo_password="barley")
    missing = connect(sim.address, paseo_home=tmp_path / "elsewhere")
    assert settled(wrong).problem == f"The daemon refused the password. {ADVICE}"
    assert settled(missing).problem == f"The daemon needs a password. {ADVICE}"
    assert missing.has_password


def test_a_password_that_cannot_arrive_gets_advice_that_works(simulate, connect):
    for password in ("c2Vz/YW1l", "c2VzYW1l=="):
        problem = settled(connect(simulate(password=password).address, paseo_password=password)).problem
        assert "too old to be sent" in problem and "paseo daemon set-password" in problem and "c2Vz" not in problem
    newer = simulate(modern=True, password="sesame")
    assert settled(connect(newer.address, paseo_password="a/b=")).problem.endswith(ADVICE)

    sim = simulate(password="open+sesame")
    assert "Write each + as %2B" in settled(connect(f"tcp://{sim.address}?password=open+sesame")).problem
    assert "too old" in settled(connect(f"tcp://{sim.address}?password=a+b/c")).problem
    assert settled(connect(f"tcp://{sim.address}?password=open%2Bsesame")).connected
    assert settled(connect(sim.address, paseo_password="open+sesame")).connected


def test_a_broken_config_is_named_and_the_daemon_is_found_once_it_starts(connect, simulate, tmp_path, monkeypatch):
    monkeypatch.setattr("paseo_ops.daemon.address.DEFAULT", str(tmp_path / "nobody.sock"))
    (home := tmp_path / "home").mkdir()
    (home / "config.json").write_text('{"daemon": {"listen": "127.0.0.1:7002",}}')
    client = connect(None, paseo_home=home)
    assert settled(client).problem.startswith(f"{home / 'config.json'} is not valid JSON (line 1)")
    simulate()
    until(lambda: client.view.connected)


def test_the_local_credential_is_read_again_after_a_restart_and_cannot_close(simulate, connect):
    sim = simulate(modern=True, password="sesame")
    lead, client = add(sim), connect(sim.address)
    assert settled(client).connected and client.has_password
    with pytest.raises(Rejected, match="Closing needs the daemon's own password"):
        Commands(client).close(lead.id)
    sim.restart(crash=True)
    until(lambda: client.view.connected and not client.view.agents[lead.id].loaded)


def test_the_local_credential_goes_only_to_the_address_in_its_own_pid_file(simulate, connect, tmp_path):
    sim = simulate(modern=True, password="sesame")
    # The copy's credential would open the simulator, so a refusal shows that it was not sent.
    other = shutil.copytree(sim.home, tmp_path / "other")
    write(other / "paseo.pid", {"listen": str(tmp_path / "nobody.sock")})
    assert settled(connect(sim.address, paseo_home=other)).problem == f"The daemon needs a password. {ADVICE}"
