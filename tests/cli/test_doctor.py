import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from paseo_ops.cli.doctor import doctor
from paseo_ops.storage import folder
from paseo_ops.storage.database import Database
from paseo_ops.storage.settings import SettingsStore
from tests.support.fake_google import LIST, FakeGoogle
from tests.support.fake_peer import FakePeer
from tests.support.fleets import add


def examine(**variables):
    result = CliRunner().invoke(
        doctor, env={name: str(value) for name, value in variables.items()}, catch_exceptions=False
    )
    lines = (re.fullmatch(r"(\w+) +(.{15}) (.*)", line) for line in result.stdout.splitlines()[1:])
    findings = {line[2].strip(): f"{line[1]} {line[3]}" for line in lines}
    assert result.exit_code == any(each.startswith("FAIL") for each in findings.values())
    return findings


def verdicts(findings):
    return " ".join(each.split()[0] for each in findings.values())


@pytest.fixture
def own_data():
    folder.create(path := Path.home() / "data")
    return path


def test_with_nothing_set_up_it_names_the_one_thing_to_do_and_makes_nothing(tmp_path):
    findings = examine()
    assert verdicts(findings) == "FAIL skip skip skip skip ok skip skip"
    assert "Start it with 'paseo daemon start'" in findings["Daemon address"]
    assert not (tmp_path / "home").exists()


def test_a_full_set_up_passes_and_gives_no_secret_away(simulate, cleanup, own_data):
    sim, google, peer = simulate(password="sesame"), *map(cleanup.enter_context, (FakeGoogle(), FakePeer()))
    agent = add(sim, "Secret plan")
    file = google.write_credentials(own_data / "ada@example.com.json")
    sync = {"google_enabled": True, "google_credentials": str(file), "google_list_id": LIST}
    SettingsStore(own_data).change(lambda _: sync)
    Database(own_data).close()
    variables = {
        "PASEO_HOST": f"tcp://{sim.address}?password=sesame",
        "PASEO_OPS_DATA_DIR": own_data,
        "PASEO_OPS_GOOGLE_API": google.url,
        "PASEO_OPS_PEERS": peer.url.replace("//", "//barley@"),
    }
    good = examine(**variables)
    assert [subject for subject, text in good.items() if not text.startswith("ok")] in ([], ["Processes"])
    assert (len(good), agent.loaded, "~/data holds 0 todos" in good["Data folder"]) == (8, True, True)

    sim.mcp_enabled = False
    peer.answer(401)
    file.write_text("{")
    (own_data / "history.sqlite").write_text("Not a database. " * 100)
    bad = examine(**variables | {"PASEO_HOME": own_data})
    assert verdicts(bad) == "ok ok ok warn warn FAIL FAIL FAIL"
    remedies = ("daemon.mcp.enabled", "set PASEO_HOME", "file aside", "not valid JSON", "PASEO_OPS_READ_TOKEN")
    assert all(remedy in text for remedy, text in zip(remedies, list(bad.values())[3:], strict=True))
    for private in ("sesame", "barley", "hush", "ada@", "Secret plan", str(Path.home())):
        assert private not in str([good, bad])


def test_a_wrong_password_a_folder_that_is_a_file_and_a_bad_peer_list_each_get_a_remedy(simulate, tmp_path):
    (file := tmp_path / "file").touch()
    sim = simulate(password="sesame")
    findings = examine(PASEO_HOST=sim.address, PASEO_OPS_DATA_DIR=file / "data", PASEO_OPS_PEERS="barley@build")
    assert verdicts(findings) == "ok FAIL skip skip skip FAIL skip FAIL"
    assert "Set PASEO_PASSWORD" in findings["Daemon password"] and "barley" not in findings["Peers"]
