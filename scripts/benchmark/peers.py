"""A server that reads twenty peers: one real, and stand-ins that serve copies of that one's status."""

import json
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from statistics import median
from typing import Any

import httpx
from playwright.sync_api import Browser

from benchmark.figures import WINDOW, Figure
from benchmark.rig import ROOT, rig, streamlit, wait_for
from benchmark.viewer import Viewer
from paseo_ops.demo.simulator import Simulator

PEERS = 20
CHANGES = 20
SAMPLE_SECONDS = 10


def peers(browser: Browser) -> Iterator[Figure]:
    with ExitStack() as stack:
        real = stack.enter_context(rig(agents=200, todos=0))
        wait_for(lambda: _status(real.url)["memory"] and _status(real.url)["inbox"])
        copies = [stack.enter_context(_stand_in(_status(real.url), number)) for number in range(1, PEERS)]
        hung = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        listed = ",".join([f"http://127.0.0.1:{hung.getsockname()[1]}", *copies, real.url])
        own = stack.enter_context(Simulator(real.folder / "reader"))
        variables = {"PASEO_HOME": str(own.home), "PASEO_HOST": own.address}

        with streamlit(ROOT / "app.py", variables) as (server, _):
            time.sleep(10)
            alone = server.cpu_percent(WINDOW)
        server, url = stack.enter_context(streamlit(ROOT / "app.py", variables | {"PASEO_OPS_PEERS": listed}))
        wait_for(lambda: sum(each["state"] == "online" for each in _status(url)["peers"]) == PEERS)
        time.sleep(10)
        yield Figure(f"{PEERS} peers: CPU", server.cpu_percent(WINDOW), "%", 3, alone)

        viewer, delays = Viewer(browser, url), []
        viewer.open("/")
        for number in range(CHANGES):
            viewer.rest(0.5 + number / 10)  # So that the changes fall all through a round of asking.
            viewer.expect(title := f"Renamed {number}.", ".board:not(.narrow)")
            changed_at = real.daemon.rename(title)
            delays.append(viewer.shown_at() - changed_at)
        viewer.close()
        yield Figure(f"{PEERS} peers: a peer's change to screen, median", median(delays), "s", 3)
        yield Figure(f"{PEERS} peers: a peer's change to screen, slowest", max(delays), "s", 3)


def _status(url: str) -> Any:
    return httpx.get(f"{url}/api/v1/status?peers=true", trust_env=False).json()


@contextmanager
def _stand_in(status: Any, number: int) -> Iterator[str]:
    """Its memory moves as a real one's does. Its items are newer than the real peer's, which stay on top."""
    name, now = f"host-{number}", datetime.now(UTC).isoformat()
    status |= {"host": name, "boot_id": name, "inbox": [each | {"since": now} for each in status["inbox"]]}
    status["daemon"]["id"] = name

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        wbufsize = -1

        def do_GET(self) -> None:
            status["memory"]["held_bytes"] = int(time.time() + number) // SAMPLE_SECONDS
            body = json.dumps(status).encode()
            self.send_response_only(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
