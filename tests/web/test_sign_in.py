import stat
import time
from datetime import datetime

import pytest
from starlette.requests import HTTPConnection

from paseo_ops.actions.runner import Actor
from paseo_ops.config import Config
from paseo_ops.errors import Refusal
from paseo_ops.storage.key_values import KeyValueStore
from paseo_ops.web.access import LIFETIME, LOCAL_COOKIE, Access, Throttle
from paseo_ops.web.addresses import Listening
from tests.support.waiting import until


def sign_in(client, password, name="Ada", onward="", **options):
    return client.post("/login", params={"next": onward}, data={"name": name, "password": password}, **options)


@pytest.fixture
def access(data, database):
    """Each call is a new start of the server, on the same folder."""

    def start(address="127.0.0.1", daemon_has_password=False, **config):
        config, ended = Config(paseo_ops_data_dir=data, **config), KeyValueStore(database, "signed-out", datetime)
        return Access(config, Listening(address, 8501), lambda: daemon_has_password, ended)

    return start


def test_a_generated_password_stays_out_of_the_log_is_private_and_outlives_a_restart(run, sim, data):
    server = run(sim, PASEO_OPS_VIEWER_PASSWORD="look")
    until(lambda: f"Sign in with the password in {data / 'password'}\n" in server.output)
    password = (data / "password").read_text().strip()
    assert password not in server.output
    with server.client("127.0.0.2") as client:
        reply = sign_in(client, password, onward="/crew?state=failed")
        assert (reply.status_code, reply.headers["Location"]) == (303, "/crew?state=failed")
        assert {"HttpOnly", "SameSite=lax", "Max-Age=604800"} <= set(reply.headers["Set-Cookie"].split("; "))
        for elsewhere in ("//other.test", "https://other.test", "/\\other.test"):
            assert sign_in(client, password, onward=elsewhere).headers["Location"] == "/"
        cookies = dict(client.cookies)
    assert {stat.S_IMODE(file.stat().st_mode) for file in data.iterdir()} == {0o600}
    assert stat.S_IMODE(data.stat().st_mode) == 0o700
    server.stop()
    with run(sim, PASEO_OPS_VIEWER_PASSWORD="look").client(cookies=cookies) as client:
        assert client.get("/crew").status_code == 200
    assert (data / "password").read_text().strip() == password


def test_a_new_sign_in_ends_that_browsers_earlier_one_and_the_form_forwards_whoever_has_one(run, sim):
    server = run(sim, PASEO_OPS_PASSWORD="act", PASEO_OPS_VIEWER_PASSWORD="look")
    with server.client() as browser, server.client() as other:
        for client in (browser, other):
            sign_in(client, "act")
        assert browser.get("/login?next=/crew").headers["Location"] == "/crew"
        assert browser.get("/crew").headers["Cache-Control"] == "no-store"
        earlier = dict(browser.cookies)
        assert sign_in(browser, "wrong").status_code == 401
        assert browser.get("/crew").status_code == 200
        sign_in(browser, "look")
        with server.client(cookies=earlier) as open_tab:
            assert [each.get("/crew").status_code for each in (open_tab, browser, other)] == [401, 200, 200]


def test_bad_forms_are_refused_and_guessing_is_slowed_by_address(run, sim, data):
    server = run(sim, PASEO_OPS_PASSWORD="pässwörd &=")
    with server.client("127.0.0.2") as guesser, server.client("127.0.0.3") as teammate:
        assert sign_in(teammate, "x" * 5_000).status_code == 413
        assert teammate.post("/login", content=iter([b"x" * 3_000] * 2)).status_code == 413
        assert [sign_in(teammate, "", name).status_code for name in ("", " ", "x" * 61, "a\x1b")] == [400] * 4
        wrong = [sign_in(guesser, guess, '"><b>') for guess in ("", "a", "b", "c", "d")]
        assert [reply.status_code for reply in wrong] == [401] * 5
        assert "<b>" not in wrong[0].text
        slowed = sign_in(guesser, "pässwörd &=")
        assert (slowed.status_code, "Set-Cookie" in slowed.headers) == (429, False)
        assert sign_in(teammate, "pässwörd &=").status_code == 303
    with server.client() as local:
        claims = [sign_in(local, "no", headers={"X-Forwarded-For": f"127.0.1.{n}"}).status_code for n in range(6)]
        assert claims == [401] * 5 + [429]
    assert "pässwörd" not in server.output


@pytest.mark.parametrize(
    "reason",
    [
        {"address": "0.0.0.0"},
        {"address": ""},
        {"paseo_ops_password": "a"},
        {"paseo_ops_viewer_password": "a"},
        {"paseo_ops_allowed_hosts": "ops.test"},
        {"daemon_has_password": True},
    ],
)
def test_sign_in_is_skipped_only_on_a_private_address_with_nothing_set(access, reason):
    def own_user(server):
        return server.actor(HTTPConnection(server.with_local_pass({"type": "http", "headers": []})).cookies)

    assert own_user(access()) == Actor("Local user", "operator")
    assert access().actor({}) is access().actor({LOCAL_COOKIE: ""}) is None
    guarded = access(**reason)
    assert own_user(guarded) is None
    assert guarded.role_of("") is None


def test_a_sign_in_ends_when_its_own_password_changes(access):
    first = access(paseo_ops_password="act", paseo_ops_viewer_password="look")
    cookies = [{first.cookie: first.sign_in("Ada", first.role_of(password))} for password in ("act", "look")]

    def roles(**passwords):
        return [(actor := access(**passwords).actor(each)) and actor.role for each in cookies]

    assert roles(paseo_ops_password="act", paseo_ops_viewer_password="look") == ["operator", "viewer"]
    assert roles(paseo_ops_password="new", paseo_ops_viewer_password="look") == [None, "viewer"]
    assert roles(paseo_ops_password="act") == ["operator", None]
    assert roles(paseo_ops_password="look", paseo_ops_viewer_password="act") == [None, None]


def test_a_sign_in_expires_but_not_when_the_clock_is_set_back(access, monkeypatch):
    guarded, now = access(paseo_ops_password="act"), time.time()
    cookies = {guarded.cookie: guarded.sign_in("Ada", "operator")}
    for late, name in ((-60, "Ada"), (60, None), (-2 * LIFETIME.total_seconds(), "Ada")):
        monkeypatch.setattr(time, "time", lambda late=late: now + LIFETIME.total_seconds() + late)
        assert getattr(guarded.actor(cookies), "name", None) == name


def test_a_sign_out_ends_that_sign_in_alone_also_after_a_restart(access):
    guarded = access(paseo_ops_password="act")
    here, there = ({guarded.cookie: guarded.sign_in("Ada", "operator")} for _ in range(2))
    guarded.sign_out(here)
    for server in (guarded, access(paseo_ops_password="act")):
        assert (server.actor(here), server.actor(there)) == (None, Actor("Ada", "operator"))


def test_one_password_for_both_roles_is_refused(access):
    with pytest.raises(Refusal, match="are the same"):
        access(paseo_ops_password="same", paseo_ops_viewer_password="same")


def test_the_wait_doubles_up_to_five_minutes_and_is_forgotten_after_an_hour():
    now, waits = [0.0], []
    throttle = Throttle(lambda: now[0])
    for _ in range(12):
        throttle.failed("a")
        waits.append(throttle.wait("a"))
        now[0] += waits[-1]
    assert waits == [0, 0, 0, 0, 5, 10, 20, 40, 80, 160, 300, 300]
    now[0] += 3_600
    throttle.failed("a")
    assert throttle.wait("a") == 0
