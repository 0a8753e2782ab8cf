"""A viewer with no browser. It asks of the server all that a tab does, as one on another machine would."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection, connect

from benchmark.rig import wait_for


class RemoteViewer:
    def __init__(self, url: str, page: str) -> None:
        self._url, self._page = url.replace("http", "ws"), page
        self._wanted, self._shown_at = "", 0.0
        self._fed = self._closed = False
        threading.Thread(target=self._watch, daemon=True).start()
        wait_for(lambda: self._fed)

    def expect(self, title: str) -> None:
        self._wanted, self._shown_at = title, 0.0

    def shown_at(self) -> float:
        wait_for(lambda: self._shown_at)
        return self._shown_at

    def close(self) -> None:
        """It hangs up at the feed's next message."""
        self._closed = True

    def _watch(self) -> None:
        with (
            suppress(ConnectionClosed),
            connect(f"{self._url}/_stcore/stream", max_size=None, proxy=None) as streamlit,
            connect(f"{self._url}/_ops/feed", max_size=None, proxy=None) as feed,
        ):
            feed.send(json.dumps({slot: [0, *view] for slot, view in enumerate(self._views(streamlit))}))
            while not self._closed:
                message, self._fed = str(feed.recv()), True
                if self._wanted and self._wanted in message:
                    self._wanted, self._shown_at = "", time.time()
                feed.send("")

    def _views(self, streamlit: ClientConnection) -> Iterator[list[Any]]:
        """Runs the page once, and yields what its components would watch."""
        request = BackMsg()
        request.rerun_script.page_name = self._page
        streamlit.send(request.SerializeToString())
        while (message := ForwardMsg.FromString(streamlit.recv(decode=False))).WhichOneof("type") != "script_finished":
            component = message.delta.new_element.bidi_component
            match component.component_name, json.loads(component.json or "null"):
                case "sidebar", _:
                    yield ["navigation", []]
                case ("picker", view) | (_, [{"live": view}]):
                    yield view
