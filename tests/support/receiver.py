"""A web server on loopback that notes what it is sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"json://127.0.0.1:{self.server_port}/s3cret"
        """For Apprise."""
        self.status, self.accepted, self.rejected, self.fetched = 200, [], [], []
        self.refuses = lambda body: False

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.fetched.append(self.path)
        self.send_error(404)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = 400 if self.server.refuses(body) else self.server.status
        (self.server.accepted if status == 200 else self.server.rejected).append(body)
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass
