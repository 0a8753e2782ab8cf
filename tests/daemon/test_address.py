"""Nothing here dials: addresses are only found and parsed."""

import json
import os
import shutil
import subprocess

import psutil
import pytest

from paseo_ops import clock
from paseo_ops.daemon.address import Address, locate, parse
from paseo_ops.daemon.errors import BadAddress
from paseo_ops.daemon.home import Home
from tests.support.waiting import until

CONFIG = json.dumps({"daemon": {"listen": "127.0.0.1:7002"}})


def test_the_variable_comes_before_the_pid_file_the_config_and_the_default(tmp_path):
    home = Home(tmp_path)
    assert locate(home, "") == ("127.0.0.1:6767", f"the default, as neither PASEO_HOST nor {tmp_path} names an address")
    (tmp_path / "config.json").write_text(CONFIG, "utf-8-sig")
    assert locate(home, "") == ("127.0.0.1:7002", str(tmp_path / "config.json"))
    (tmp_path / "paseo.pid").write_text('{"listen": 7001}')
    assert locate(home, "") == ("7001", str(tmp_path / "paseo.pid"))
    assert locate(home, "7000") == ("7000", "PASEO_HOST")


@pytest.mark.parametrize(
    "content", [b"", b'{"listen": null}', b'{"lis', b"[]", b"4242", b"\xff\xfe", b'{"listen": {}}']
)
def test_a_pid_file_that_names_no_address_is_passed_over(tmp_path, content):
    (tmp_path / "config.json").write_text(CONFIG)
    (tmp_path / "paseo.pid").write_bytes(content)
    assert locate(Home(tmp_path), "")[0] == "127.0.0.1:7002"
    assert Home(tmp_path).supervisor_pid() is None


def test_a_pid_file_counts_only_while_the_process_that_wrote_it_lives(tmp_path, cleanup):
    def source(process, **fields):
        (tmp_path / "paseo.pid").write_text(json.dumps({"pid": process.pid, "listen": 7001, **fields}))
        address, found_in = locate(home, "")
        assert home.supervisor_pid() == (process.pid if address == "7001" else None)
        return found_in

    home, long_ago = Home(tmp_path), "2020-01-01T00:00:00.000Z"
    live, stale = str(tmp_path / "paseo.pid"), f"{tmp_path}/config.json; paseo.pid was left by a daemon that has ended"
    (tmp_path / "config.json").write_text(CONFIG)
    (titled := tmp_path / "Paseo Supervisor").symlink_to(shutil.which("sh"))
    other, supervisor = (
        cleanup.enter_context(subprocess.Popen([each], stdin=subprocess.PIPE)) for each in ("sh", titled)
    )

    assert source(other, startedAt=clock.now().isoformat()) == live
    assert source(other, startedAt=long_ago) == stale
    assert source(supervisor, startedAt=long_ago) == live  # The clock was set forward.
    assert source(other) == live
    os.utime(tmp_path / "paseo.pid", (0, 0))
    assert locate(home, "") == ("127.0.0.1:7002", stale)
    other.kill()
    until(lambda: psutil.Process(other.pid).status() == psutil.STATUS_ZOMBIE)
    assert source(other) == stale
    other.wait()
    assert source(other) == stale


@pytest.mark.parametrize(
    ("content", "where"), [(b'{\n"daemon": sesame}', r" \(line 2\)"), (b"", r" \(line 1\)"), (b"\xff", "")]
)
def test_a_config_that_does_not_parse_is_an_error_unless_the_address_is_known_without_it(tmp_path, content, where):
    (tmp_path / "config.json").write_bytes(content)
    with pytest.raises(BadAddress, match=f"config.json is not valid JSON{where}, so the daemon's address is unknown"):
        locate(Home(tmp_path), "")
    assert locate(Home(tmp_path), "7000")[0] == "7000"
    (tmp_path / "paseo.pid").write_text(json.dumps({"pid": os.getpid(), "listen": 7001}))
    assert locate(Home(tmp_path), "")[0] == "7001"


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("box.example:7000", "ws://box.example:7000/ws"),
        (" 7000\n", "ws://127.0.0.1:7000/ws"),
        ("[::1]:7000", "ws://[::1]:7000/ws"),
        ("::1:7000", "ws://[::1]:7000/ws"),
        (":::7000", "ws://[::1]:7000/ws"),
        ("2001:db8::5:7000", "ws://[2001:db8::5]:7000/ws"),
        (":7000", "ws://127.0.0.1:7000/ws"),
        ("0.0.0.0:7000", "ws://127.0.0.1:7000/ws"),
        ("[::]:7000", "ws://[::1]:7000/ws"),
        ("tcp://box.example:7000", "ws://box.example:7000/ws"),
        ("tcp://box.example:7000?ssl=true", "wss://box.example:7000/ws"),
    ],
)
def test_each_written_form_becomes_a_url(text, url):
    assert parse(text).url("ws", "/ws") == url


@pytest.mark.parametrize("text", ["unix:///run/paseo.sock", "/run/paseo.sock"])
def test_a_socket_is_asked_for_as_localhost(text):
    assert parse(text) == Address(socket_path="/run/paseo.sock")
    assert parse(text).url("http", "/mcp/agents") == "http://localhost/mcp/agents"


def test_a_password_in_the_address_is_read_and_never_shown():
    address = parse("tcp://box.example:7000?password=open%20sesame")
    assert address.password == "open sesame"
    assert str(address) == "box.example:7000"
    assert "sesame" not in repr(address)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pipe://sesame", "Windows named pipes are not supported"),
        (r"\\.\pipe\sesame", "Windows named pipes are not supported"),
        ("ssh://sesame@box.example", "ssh:// addresses are not supported"),
        ("http://box.example:7000?password=sesame", "This form of address is not supported"),
        ("sesame", "This form of address is not supported"),
        ("unix://", "This form of address is not supported"),
        ("box.example:sesame", "The address is not valid"),
        ("::1", "The address is not valid"),
        ("70000", "The address is not valid"),
        ("[::1:7000", "The address is not valid"),
    ],
)
def test_an_unsupported_address_is_explained_without_repeating_it(text, cause):
    with pytest.raises(BadAddress, match=f"^{cause}.*Set PASEO_HOST to") as raised:
        parse(text)
    assert "sesame" not in str(raised.value)
