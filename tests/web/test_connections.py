import resource
import socket
from urllib.parse import urlsplit

import psutil
from websockets.sync.client import connect

from paseo_ops.web.connections import MOST_WAITING

UNFINISHED = b"POST /login HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\nname="


def dial(cleanup, server, sent=b""):
    url = urlsplit(server.url)
    connection = cleanup.enter_context(socket.create_connection((url.hostname, url.port), 60))
    connection.sendall(sent)
    return connection


def test_silent_connections_are_dropped_crowd_nobody_out_and_do_not_hold_up_a_stop(run, sim, cleanup):
    server = run(sim, PASEO_OPS_PASSWORD="act")
    psutil.Process(server.process.pid).rlimit(resource.RLIMIT_NOFILE, (3 * MOST_WAITING, 3 * MOST_WAITING))
    with server.client() as client:
        client.post("/login", data={"name": "Ada", "password": "act"})
        cookies = {"Cookie": "; ".join(map("=".join, client.cookies.items()))}
    stream = f"{server.url.replace('http', 'ws')}/_stcore/stream"
    page = cleanup.enter_context(connect(stream, additional_headers=cookies, proxy=None))
    silent = [dial(cleanup, server) for _ in range(4 * MOST_WAITING)]
    halting = [dial(cleanup, server, sent) for sent in (b"GET / HTTP/1.1\r\nHo", UNFINISHED)]
    with server.client() as client:
        assert client.get("/healthz").status_code == 200
        assert {each.recv(1) for each in (*silent, *halting)} == {b""}
        assert page.ping().wait(30)
        dial(cleanup, server, UNFINISHED)
        assert client.get("/healthz").status_code == 200
    server.stop()
    assert "graceful shutdown exceeded" not in server.output
    assert len(server.output) < 5_000
