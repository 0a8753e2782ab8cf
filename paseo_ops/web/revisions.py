"""The route that open pages wait on, so that they redraw only when something has changed."""

import asyncio
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from paseo_ops.publisher import Publisher

LONGEST_WAIT = 2.0
"""Short, because a browser has six connections to a host for all its tabs, and a shutdown waits for each."""


class Revisions:
    def __init__(self, publisher: Publisher) -> None:
        self._publisher = publisher
        self._published = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        publisher.listeners.add(self._on_publish)

    async def respond(self, request: Request) -> Response:
        """The query holds the revision of each topic that the page knows. The answer waits until one differs."""
        known = request.query_params.items()
        with suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_WAIT):
                while known and known <= self._current().items():
                    await self._published.wait()
        return JSONResponse(self._publisher.latest.revisions, headers={"Cache-Control": "no-store"})

    def _current(self) -> dict[str, str]:
        return {topic: str(revision) for topic, revision in self._publisher.latest.revisions.items()}

    def _on_publish(self) -> None:
        with suppress(RuntimeError):  # The loop closes first at a shutdown.
            self._loop.call_soon_threadsafe(self._wake)

    def _wake(self) -> None:
        self._published.set()
        self._published.clear()
