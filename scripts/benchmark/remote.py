"""A viewer with no browser. It asks of the server all that a tab does, as one on another machine would."""

import json
import threading
import time
from contextlib import suppress

import httpx
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection, connect

from benchmark.rig import wait_for


class RemoteViewer:
    def __init__(self, url: str, page: str) -> None:
        self._url, self._page = url, page
        self._page_hash = ""
        self._drawn: dict[str, tuple[str, int]] = {}
        """By fragment: its topic and revision."""
        self._wanted, self._shown_at = "", 0.0
        self._closed = False
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()
        wait_for(lambda: self._drawn)

    def expect(self, title: str) -> None:
        self._wanted, self._shown_at = title, 0.0

    def shown_at(self) -> float:
        wait_for(lambda: self._shown_at)
        return self._shown_at

    def close(self) -> None:
        self._closed = True

    def _watch(self) -> None:
        address = f"{self._url.replace('http', 'ws')}/_stcore/stream"
        with (
            suppress(ConnectionClosed, httpx.TransportError),
            connect(address, max_size=None, proxy=None) as socket,
            httpx.Client(base_url=self._url, trust_env=False, timeout=60) as client,
        ):
            self._run(socket, [""])
            latest: dict[str, int] = {}
            while not self._closed:
                known = {topic: latest.get(topic, 0) for topic, _ in self._drawn.values()}
                latest = client.get("/_ops/revisions", params=known).json()
                self._run(socket, [key for key, (topic, drawn) in self._drawn.items() if latest[topic] > drawn])

    def _run(self, socket: ClientConnection, fragments: list[str]) -> None:
        for fragment in fragments:
            request = BackMsg()
            request.rerun_script.page_name = self._page
            request.rerun_script.page_script_hash = self._page_hash
            request.rerun_script.fragment_id = fragment
            socket.send(request.SerializeToString())
            while (message := ForwardMsg.FromString(socket.recv(decode=False))).WhichOneof("type") != "script_finished":
                self._take(message)

    def _take(self, message: ForwardMsg) -> None:
        self._page_hash = message.navigation.page_script_hash or self._page_hash
        component = message.delta.new_element.bidi_component
        if component.component_name == "watch":
            topic, revision, _ = json.loads(component.json)
            self._drawn[message.delta.fragment_id] = topic, revision
        elif self._wanted and self._wanted in component.json and '"narrow": true' not in component.json:
            self._wanted, self._shown_at = "", time.time()
