"""A peer on loopback that answers as the test says."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from paseo_ops.peers.model import Status
from tests.support.fleets import NOW


def entry(title, **fields):
    usual = {"id": f"request:{title}", "kind": "request", "since": NOW, "link": "http://own.name/agent?id=a"}
    return {**usual, "title": title, **fields}


def status(host="build", *entries, connected=True, daemon_id=None, needs=None, **fields):
    counts = {"needs": needs or len(entries), "results": 0, "agents": {"working": 2, "idle": 1}} if connected else {}
    usual = {"host": host, "boot_id": f"boot-{host}", "version": "1", "counts": counts, "inbox": entries}
    return Status(**usual | fields, daemon={"connected": connected, "id": daemon_id or f"srv-{host}"})


class FakePeer(ThreadingHTTPServer):
    def __init__(self, *of_status, **fields):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.authorizations = []
        self.trickles = False
        """Headers that never end, and come often enough that no socket times out."""
        self.closed = threading.Event()
        self.give(status(*of_status, **fields))

    def give(self, document):
        self.answer(200, document.model_dump_json())

    def answer(self, code, body="", content_type="application/json", **headers):
        self.reply = code, body.encode(), {"Content-Type": content_type, **headers}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.authorizations.append(self.headers["Authorization"])
        code, body, headers = self.server.reply
        self.close_connection = True  # Without saying so, as a server does with one that it finds idle.
        with suppress(OSError):
            self.send_response(code)
            self.flush_headers()
            self.wfile.write(b"X-Wait: ")
            while self.server.trickles and not self.server.closed.wait(0.02):
                self.wfile.write(b".")
            self.wfile.write(b"over\r\n")
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
