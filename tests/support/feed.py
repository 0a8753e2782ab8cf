"""A tab's end of the feed, with no browser."""

import json
from itertools import count

from websockets.sync.client import connect


class FeedClient:
    def __init__(self, server, cookies=None):
        headers = {"Cookie": "; ".join(f"{name}={value}" for name, value in (cookies or {}).items())}
        address = f"{server.url.replace('http', 'ws')}/_ops/feed"
        self._connection = connect(address, additional_headers=headers, proxy=None, max_size=None)
        self.patches, self._serials, self._rows, self._order, self._fields = [], count(), {}, [], {}

    def __enter__(self):
        self.socket = self._connection.__enter__()
        return self

    def __exit__(self, *error):
        self._connection.__exit__(*error)

    def watch(self, view, *args):
        """Replaces the one view that it shows, and returns its content."""
        serial = next(self._serials)
        self.socket.send(json.dumps({1: [serial, view, args]}))
        return self.until(lambda content: self.patches[-1]["serial"] == serial)

    def until(self, condition):
        for _ in range(30):
            patch = json.loads(self.socket.recv(20)).get("1")
            self.socket.send("")
            if patch and condition(content := self._apply(patch)):
                return content
        raise AssertionError(f"It never came. The last patch was {self.patches[-1:]}.")

    def _apply(self, patch):
        self.patches.append(patch)
        self._rows |= dict(patch["rows"])
        self._order, self._fields = patch.get("order", self._order), patch.get("fields", self._fields)
        return {**self._fields, "problem": patch["problem"], "rows": [self._rows[key] for key in self._order]}
