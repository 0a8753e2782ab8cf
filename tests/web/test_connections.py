import asyncio
import resource
import signal
import socket
from contextlib import closing
from urllib.parse import urlsplit

import psutil
import uvicorn
from uvicorn.server import ServerState
from websockets.sync.client import connect

from paseo_ops.loop import in_background
from paseo_ops.web.connections import BACKLOG, MAX_WAITING, TimeoutProtocol
from tests.support.fleets import add

UNFINISHED = b"POST /login HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\nname="


def dial(cleanup, server, sent=b""):
    url = urlsplit(server.url)
    connection = cleanup.enter_context(socket.create_connection((url.hostname, url.port), 60))
    connection.sendall(sent)
    return connection


def test_silent_connections_are_dropped_crowd_nobody_out_and_do_not_hold_up_a_stop(run, sim, cleanup):
    server = run(sim, PASEO_OPS_PASSWORD="act")
    # The event loop accepts a whole backlog in each pass, and takes three passes to close a connection that it drops.
    descriptors = MAX_WAITING + 4 * BACKLOG
    psutil.Process(server.process.pid).rlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))
    with server.client() as client:
        client.post("/login", data={"name": "Ada", "password": "act"})
        cookies = {"Cookie": "; ".join(map("=".join, client.cookies.items()))}
    stream = f"{server.url.replace('http', 'ws')}/_stcore/stream"
    page = cleanup.enter_context(connect(stream, additional_headers=cookies, proxy=None))
    silent = [dial(cleanup, server) for _ in range(4 * MAX_WAITING)]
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


def test_ctrl_c_does_not_wait_for_a_notification_service_that_never_answers(run, sim, cleanup):
    mute = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    mute.settimeout(60)
    add(sim, script="@fail quota")
    server = run(sim, PASEO_OPS_NOTIFY=f"json://127.0.0.1:{mute.getsockname()[1]}?rto=600")
    cleanup.enter_context(mute.accept()[0])
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(30) == 0


def test_the_parts_of_an_answer_do_not_wait_for_each_other(cleanup):
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))  # Like Streamlit's, it names no protocol.
    cleanup.enter_context(socket.create_connection(listener.getsockname()))
    accepted = cleanup.enter_context(listener.accept()[0])
    config = uvicorn.Config(lambda scope, receive, send: None, log_config=None)

    async def sends_at_once():
        loop = asyncio.get_running_loop()
        transport, _ = await loop.connect_accepted_socket(lambda: TimeoutProtocol(config, ServerState(), {}), accepted)
        with closing(transport):
            return accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)

    assert in_background(lambda: asyncio.run(sends_at_once())).result()  # Playwright may have this thread's loop.
