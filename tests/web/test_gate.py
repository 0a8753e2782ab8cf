import os
import socket
import sys
from http.client import HTTPConnection

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from paseo_ops.web.addresses import AllowedHosts, ConnectionOwner, Listening, socket_uid

BROWSER = {"Accept": "text/html"}
PAGES = ["/settings", "/", "/crew", "/memory", "/todos", "/activity"]
BEHIND_THE_GATE = [
    "/_stcore/health",
    "/_stcore/host-config",
    "/_stcore/metrics",
    "/_ops/memory.csv",
    "/media/a.csv",
    "/favicon.png",
    "/login/",
    "/login/../crew",
    "/healthz/%2e%2e/crew",
]
NOBODY = 65534


def dial(server, uid=None):
    address, port = server.url.removeprefix("http://").split(":")
    connection = socket.create_connection((address, int(port)))
    if uid is not None:
        os.fchown(connection.fileno(), uid, -1)
    return connection


def stream(server, host=None, uid=None, **headers):
    """Always dials the server itself, whatever Host says."""
    connection = dial(server, uid)
    address, port = connection.getpeername()
    uri = f"ws://{host or address}:{port}/_stcore/stream"
    return connect(uri, sock=connection, subprotocols=["streamlit"], additional_headers=headers, proxy=None)


def is_refused(server, host=None, **headers):
    try:
        with stream(server, host, **headers):
            return False
    except InvalidStatus as refusal:
        return refusal.response.status_code == 403


def test_with_no_password_only_our_own_names_and_origin_are_served(run, sim):
    server = run(sim)
    with server.client() as client:
        for host in ("localhost:1", "127.0.0.2", "[::1]:8501", socket.gethostname().upper()):
            assert client.get("/", headers={"Host": host}).status_code == 200
        for host in ("rebound.test", "localhost.rebound.test", "127.0.0.1.rebound.test", "["):
            for path in ("/", "/healthz", "/metrics", "/login"):
                reply = client.get(path, headers={"Host": host})
                assert (reply.status_code, "PASEO_OPS_ALLOWED_HOSTS" in reply.text) == (403, True)
        for origin in ("http://127.0.0.1:1", "http://other.test", "null", f"{server.url}.other.test"):
            assert client.get("/metrics", headers={"Origin": origin}).status_code == 403
            assert is_refused(server, Origin=origin)
        assert "img-src 'self'" in client.get("/", headers={"Origin": server.url}).headers["Content-Security-Policy"]
        assert client.get("/login").headers["Location"] == "/"
    assert is_refused(server, "rebound.test")
    assert not is_refused(server, Origin=server.url)
    with server.client() as proxy, dial(server) as own:
        for header in ("X-Forwarded-For", "Forwarded", "X-Real-IP", "Via"):
            assert proxy.get("/", headers={header: "{}:{}".format(*own.getsockname())}).status_code == 401


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="Only root can give a socket to another user.")
def test_another_user_of_the_machine_must_sign_in(run, sim, data):
    server = run(sim)

    def ask(uid, path, form=None, **headers):
        client = HTTPConnection("127.0.0.1")
        with dial(server, uid) as client.sock:
            client.request("POST" if form else "GET", path, form, headers)
            return client.getresponse()

    for path in ("/", "/todos", "/api/v1/todos", "/metrics", "/_stcore/health"):
        assert (ask(0, path).status, ask(NOBODY, path).status) == (200, 401), path
    assert ask(NOBODY, "/todos", **BROWSER).headers["Location"] == "/login?next=%2Ftodos"
    assert ask(NOBODY, "/login").status == 200
    assert is_refused(server, uid=NOBODY)

    signed_in = ask(NOBODY, "/login", f"name=Ada&password={(data / 'password').read_text().strip()}")
    cookie = signed_in.headers["Set-Cookie"].partition(";")[0]
    assert ask(NOBODY, "/todos", Cookie=cookie).status == 200
    assert not is_refused(server, uid=NOBODY, Cookie=cookie)


@pytest.mark.parametrize(("family", "address"), [(socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")])
def test_a_connection_has_an_owner_only_while_it_is_open(family, address):
    with socket.create_server((address, 0), family=family) as listener:
        client = socket.create_connection(listener.getsockname()[:2])
        with listener.accept()[0]:
            ends, owner = (client.getsockname()[:2], listener.getsockname()[:2]), ConnectionOwner()
            assert owner.held_by_own_process(*ends)
            assert sys.platform != "linux" or socket_uid(*ends) == os.geteuid()
            client.close()
            assert not owner.held_by_own_process(*ends)
            assert sys.platform != "linux" or socket_uid(*ends) is None


def test_without_signing_in_only_the_form_and_the_health_check_answer(run, sim):
    server = run(sim, PASEO_OPS_PASSWORD="open sesame", PASEO_OPS_ALLOWED_HOSTS="ops.example.test")
    with server.client("127.0.0.2") as client:
        for page in PAGES:
            reply = client.get(page, headers=BROWSER)
            assert (reply.status_code, reply.next_request.url.params["next"]) == (303, page)
        for path in PAGES + BEHIND_THE_GATE:
            assert client.get(path).status_code == 401, path
        assert client.put("/_stcore/upload_file/a/b").status_code == 401
        assert is_refused(server)
        assert client.get("/healthz").json() == {"daemon": "connected"}
        assert client.get("/login", headers={"Host": "ops.example.test"}).status_code == 200

        client.post("/login", data={"name": "Ada", "password": "open sesame"})
        assert [client.get(page).status_code for page in PAGES] == [200] * len(PAGES)
        [(name, value)] = client.cookies.items()
    assert not is_refused(server, Cookie=f"{name}={value}")
    assert is_refused(server, Cookie=f"{name}=x{value}")


def test_an_open_socket_ends_when_the_daemon_turns_out_to_have_a_password(run, simulate):
    sim = simulate(password="secret", modern=True)
    sim.go_away()
    server = run(sim, connected=False)
    with stream(server) as early:
        sim.come_back()
        server.ready()
        early.send(b"")
        with pytest.raises(ConnectionClosed) as closed:
            early.recv(20)
    assert closed.value.rcvd.code == 1008
    assert "Sign in with the password" in server.output


def test_the_allowed_list_is_read_as_people_type_it():
    hosts = AllowedHosts(" Ops.Example.test, https://proxy.test:8443/ ,other.test:80\nlast.test.")
    assert all(map(hosts.admits, ["ops.example.test:443", "proxy.test", "OTHER.test.", "last.test"]))
    assert not any(map(hosts.admits, ["example.test", "a.proxy.test", ""]))


@pytest.mark.parametrize(
    ("address", "private"), [("127.0.0.1", True), ("::1", True), ("localhost", True), ("0.0.0.0", False), ("", False)]
)
def test_only_a_loopback_address_is_private(address, private):
    assert Listening(address, 8501).is_private is private


def test_the_address_to_hand_out_is_one_that_others_can_reach():
    assert Listening("::1", 443, tls=True).urls() == ["https://[::1]:443"]
    urls = Listening("0.0.0.0", 8501).urls()
    assert urls[-1] == f"http://{socket.gethostname()}:8501"
    assert not any("//0.0.0.0" in url or "//127." in url for url in urls)
