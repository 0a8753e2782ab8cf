"""The feed: one WebSocket for each tab, which carries the changes of the live views that the tab shows.

The tab sends all that it wants, as `{slot: [serial, view, arguments]}`, whenever that changes. The server sends
`{slot: patch}`, and then nothing more until the tab has acknowledged it with an empty message. A slow tab therefore
skips states, and has no backlog. `feed.js` is the other end.
"""

import asyncio
import json
import logging
import pkgutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from importlib import import_module
from typing import Annotated, Any, NamedTuple

from pydantic import Field, TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.routing import WebSocketRoute
from starlette.status import WS_1003_UNSUPPORTED_DATA, WS_1008_POLICY_VIOLATION
from starlette.websockets import WebSocket, WebSocketDisconnect

from paseo_ops import views
from paseo_ops.backend import Backend
from paseo_ops.errors import OWN_FAULT, OpsError
from paseo_ops.views.live import VIEWS, Context, browser_zone
from paseo_ops.views.rows import Content, as_json
from paseo_ops.web.site import Site

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 3.0
"""The heartbeat interval. It tells a tab that the server is there, and is when an idle tab's sign-in is checked."""
RETRY_SECONDS = 2.0
MAX_VIEWS = 50
MAX_REQUEST = 1 << 20
Request = Annotated[dict[int, tuple[int, str, list[Any]]], Field(max_length=MAX_VIEWS)]
REQUEST: TypeAdapter[Request] = TypeAdapter(Request)
BAD_REQUEST = f"Send at most {MAX_VIEWS} views in 1 MB, as {{slot: [serial, view, arguments]}}."
UNKNOWN_VIEW = "This page asks for something that the server does not have. Load it again."


@dataclass(frozen=True)
class Frame:
    """One state of a view, encoded once for all the tabs that show it."""

    fields: str = "{}"
    order: tuple[str, ...] = ()
    rows: Mapping[str, str] = field(default_factory=dict)
    problem: str = ""

    @classmethod
    def of(cls, content: Content) -> "Frame":
        rows = {row.id: row.json for row in content.rows}
        return cls(as_json(replace(content, rows=())), tuple(rows), rows)

    def patch(self, known: "Frame | None", serial: int) -> str:
        """JSON with what differs from the frame that a tab has."""
        had = known.rows if known else {}
        rows = ",".join(f"[{json.dumps(key)},{row}]" for key, row in self.rows.items() if had.get(key) != row)
        parts = [f'"serial":{serial},"problem":{json.dumps(self.problem)},"rows":[{rows}]']
        if not known or known.fields != self.fields:
            parts.append(f'"fields":{self.fields}')
        if not known or known.order != self.order:
            parts.append(f'"order":{json.dumps(self.order)}')
        return f"{{{','.join(parts)}}}"


class Topic(NamedTuple):
    """All that decides what a view shows, besides the state of the server."""

    view: str
    arguments: str
    can_act: bool
    zone: tzinfo


class Channel:
    """Keeps one topic's frame up to date for as long as any tab shows it."""

    def __init__(self, services: Backend, topic: Topic) -> None:
        self.topic = topic
        self.frame: Frame | None = None
        self.tabs: set[Tab] = set()
        self.published = asyncio.Event()
        self._services = services
        self.task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        try:
            view = VIEWS[self.topic.view]
            args = view.arguments.validate_python(json.loads(self.topic.arguments))
        except (KeyError, ValidationError):
            return self._show(Frame(problem=UNKNOWN_VIEW))

        def build(context: Context) -> tuple[Frame, bool]:
            content = view.build(context, *args)
            return Frame.of(content if context.can_act else content.for_viewers()), content.provisional

        while True:
            try:
                stamp = view.stamp(context := self._context(), *args)
                frame, provisional = await run_in_threadpool(build, context)
                self._show(frame)
                while not provisional and view.stamp(self._context(), *args) == stamp:
                    await _wait(self.published, view.poll_seconds)
            except Exception as error:
                self._fail(error)
                await asyncio.sleep(RETRY_SECONDS)

    def _context(self) -> Context:
        latest = self._services.publisher.latest
        return Context(self._services, latest.fleet, latest.revision, self.topic.can_act, self.topic.zone)

    def _fail(self, error: Exception) -> None:
        """Shows the error above the view's last content."""
        last = self.frame or Frame()
        if not isinstance(error, OpsError) and last.problem != OWN_FAULT:
            log.error("The view %s failed.", self.topic.view, exc_info=error)
        self._show(replace(last, problem=str(error) if isinstance(error, OpsError) else OWN_FAULT))

    def _show(self, frame: Frame) -> None:
        if frame != self.frame:
            self.frame = frame
            for tab in self.tabs:
                tab.changed.set()


@dataclass
class Slot:
    """One component's place in a tab's feed. It keeps what was sent when its arguments change."""

    channel: Channel
    serial: int
    """The tab's number for its present arguments, which each patch repeats."""
    sent: Frame | None = None
    sent_serial: int | None = None


class Tab:
    def __init__(self) -> None:
        self.slots: dict[int, Slot] = {}
        self.changed = asyncio.Event()
        self.can_act = False
        self.zone: tzinfo = UTC
        self._awaits_acknowledgement = self._has_deferred_message = False

    def acknowledge(self) -> None:
        self._awaits_acknowledgement = False
        if self._has_deferred_message:
            self.changed.set()

    def next_message(self) -> str | None:
        """The patches that bring the tab up to date, or None while it has not acknowledged the last message."""
        self._has_deferred_message = self._awaits_acknowledgement
        if self._awaits_acknowledgement:
            return None
        self._awaits_acknowledgement, patches = True, []
        for number, slot in self.slots.items():
            if (frame := slot.channel.frame) and (frame is not slot.sent or slot.serial != slot.sent_serial):
                patches.append(f'"{number}":{frame.patch(slot.sent, slot.serial)}')
                slot.sent, slot.sent_serial = frame, slot.serial
        return f"{{{','.join(patches)}}}"


class Feed:
    def __init__(self, site: Site) -> None:
        self.route = WebSocketRoute("/_ops/feed", self._serve)
        self._site = site
        self._channels: dict[Topic, Channel] = {}
        self._loop: asyncio.AbstractEventLoop | None = None
        for module in pkgutil.iter_modules(views.__path__):  # A tab can ask for a view before any page has run.
            import_module(f"{views.__name__}.{module.name}")

    async def _serve(self, socket: WebSocket) -> None:
        if not self._loop:
            self._loop = asyncio.get_running_loop()
            self._site.services.publisher.listeners.add(self._on_publish)
        await socket.accept()
        tab = Tab()
        sender = asyncio.create_task(self._send(socket, tab))
        try:
            await self._receive(socket, tab)
        finally:
            sender.cancel()
            self._subscribe(tab, {})

    async def _receive(self, socket: WebSocket, tab: Tab) -> None:
        actor, query = self._site.access.actor(socket.cookies), socket.query_params
        tab.can_act = bool(actor and actor.can_act)
        try:
            tab.zone = browser_zone(query.get("zone", ""), int(query.get("offset", 0)))
            while (message := await socket.receive())["type"] == "websocket.receive":
                if text := message.get("text"):
                    self._subscribe(tab, REQUEST.validate_python(json.loads(text[:MAX_REQUEST])))
                else:
                    tab.acknowledge()
        except (ValueError, OverflowError, RecursionError):
            await socket.close(WS_1003_UNSUPPORTED_DATA, BAD_REQUEST)

    async def _send(self, socket: WebSocket, tab: Tab) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # The socket has closed, which `_receive` is about to learn.
            while True:
                await _wait(tab.changed, HEARTBEAT_SECONDS)
                if not self._site.access.actor(socket.cookies):
                    return await socket.close(WS_1008_POLICY_VIOLATION)
                if message := tab.next_message():
                    await socket.send_text(message)

    def _subscribe(self, tab: Tab, wanted: Request) -> None:
        """Replaces all of a tab's subscriptions."""
        before, tab.slots = tab.slots, {}
        for number, (serial, view, args) in wanted.items():
            topic = Topic(view, json.dumps(args), tab.can_act, tab.zone)
            if not (channel := self._channels.get(topic)):
                channel = self._channels[topic] = Channel(self._site.services, topic)
            channel.tabs.add(tab)
            tab.slots[number] = replace(before.get(number) or Slot(channel, serial), channel=channel, serial=serial)
        for channel in {slot.channel for slot in before.values()} - {slot.channel for slot in tab.slots.values()}:
            channel.tabs.remove(tab)
            if not channel.tabs:
                self._channels.pop(channel.topic).task.cancel()
        tab.changed.set()

    def _on_publish(self) -> None:
        if self._loop and self._channels:
            with suppress(RuntimeError):  # The loop closes first at a shutdown.
                self._loop.call_soon_threadsafe(self._wake_channels)

    def _wake_channels(self) -> None:
        for channel in self._channels.values():
            channel.published.set()


async def _wait(event: asyncio.Event, seconds: float | None) -> None:
    """Waits for the event or the timeout, and clears the event."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    event.clear()
