"""The real server, as a process of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import httpx

from tests.support.waiting import until

ROOT = Path(__file__).parents[2]
STREAMLIT = (sys.executable, "-m", "streamlit", "run", "app.py")


class Server:
    def __init__(self, log, variables, command=STREAMLIT, cwd=ROOT, port=0):
        self._log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [*command, "--server.port", str(port)],
                cwd=cwd,
                env={**os.environ, **{name: str(value) for name, value in variables.items()}},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def output(self):
        return self._log.read_text()

    def ready(self, connected=True):
        until(lambda: "paseo-ops is at" in self.output or self.process.poll() is not None, 60)
        assert self.process.poll() is None, self.output
        self.url = re.search(r"is at (\S+)", self.output)[1]
        until(lambda: self._health() in ("connected", "connected" if connected else "disconnected"))
        return self

    def client(self, address="127.0.0.1", **options):
        transport = httpx.HTTPTransport(local_address=address, verify=False)  # Loading certificates takes 25 ms.
        return httpx.Client(base_url=self.url, transport=transport, trust_env=False, timeout=30, **options)

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _health(self):
        try:
            with self.client() as client:
                return client.get("/healthz").json()["daemon"]
        except httpx.TransportError:
            return None
