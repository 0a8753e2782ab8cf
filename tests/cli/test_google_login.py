"""Against a stand-in on loopback. The test plays the browser."""

import json
import socket
import subprocess
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest

from paseo_ops.todos.google.errors import NotAllowed
from paseo_ops.todos.google.sign_in import sign_in
from tests.support.commands import PASEO_OPS, environment
from tests.support.fake_google import SCOPE, FakeGoogle


@pytest.fixture
def google(cleanup):
    return cleanup.enter_context(FakeGoogle())


@pytest.fixture
def log_in(google, data, tmp_path):
    def run(answer):
        client = {"client_id": "client", "client_secret": "hush"}
        client |= {"auth_uri": f"{google.url}/auth", "token_uri": f"{google.url}/token"}
        (file := tmp_path / "client.json").write_text(json.dumps({"installed": client}), "utf-8-sig")
        variables = environment(PASEO_OPS_DATA_DIR=data, OAUTHLIB_INSECURE_TRANSPORT=1, BROWSER="true")
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([PASEO_OPS, "google-login", file], env=variables, text=True, **pipes) as process:
            asked = dict(parse_qsl(urlsplit(next(line for line in process.stdout if line.startswith("http"))).query))
            back = asked["redirect_uri"]
            address = ("127.0.0.1", urlsplit(back).port)
            socket.create_connection(address).close()  # As a port forwarder probes.
            with socket.create_connection(address):  # As a browser connects ahead of need.
                assert httpx.get(f"{back}favicon.ico", trust_env=False).status_code == 404
                httpx.get(back, params={"state": asked["state"]} | answer(asked), trust_env=False)
                return process.wait(30), process.stdout.read() + process.stderr.read()

    return run


def test_a_sign_in_is_kept_privately_and_the_sync_finds_it(log_in, google, data, serve, sim):
    status, output = log_in(lambda asked: {"code": google.consent(asked)})
    file = data / "google-credentials.json"
    assert (status, file.stat().st_mode & 0o777) == (0, 0o600)
    assert "hush" not in output and google.refresh_token not in output
    services = serve(sim, paseo_ops_data_dir=data, paseo_ops_google_api=google.url)
    assert [each.title for each in services.google.lists("")[1]] == ["My Tasks", "Work"]

    kept = file.read_bytes()
    for answer, cause in (
        (lambda asked: {"error": "access_denied"}, "Access was not granted"),
        (lambda asked: {"code": google.consent(asked | {"scope": "openid"})}, "tick the box for Tasks"),
        (lambda asked: {"code": google.consent(asked), "state": "other"}, "not the answer to this sign-in"),
    ):
        status, output = log_in(answer)
        assert (status, cause in output, "Traceback" in output, file.read_bytes()) == (1, True, False, kept)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "There is no OAuth client file"),
        ("{", "not valid JSON"),
        ('{"web": {}}', "is for a web application"),
        ('{"installed": {"client_id": "a"}}', "is not an OAuth client file.*Desktop app"),
        (json.dumps({"refresh_token": "a", "scopes": [SCOPE]}), "already holds a sign-in"),
    ],
)
def test_the_wrong_file_is_told_from_the_right_one(tmp_path, content, cause):
    if content:
        (tmp_path / "client.json").write_text(content)
    with pytest.raises(NotAllowed, match=cause):
        sign_in(tmp_path / "client.json", 0, "")
