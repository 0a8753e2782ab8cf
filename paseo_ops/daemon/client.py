"""The server's one daemon client: it finds the daemon, mirrors its agents and workspaces, and reconnects."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from queue import Empty

from paseo_ops import clock
from paseo_ops.config import Config, reveal
from paseo_ops.daemon import address as addresses
from paseo_ops.daemon.address import Address
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.connection import Connection, LegacySubscriptions, OwnedSubscriptions, Subscriptions
from paseo_ops.daemon.errors import DaemonError, NotConnected, PasswordRefused, Unreachable
from paseo_ops.daemon.handshake import Server, open_socket
from paseo_ops.daemon.home import Home
from paseo_ops.daemon.mirror import AgentMirror, DaemonView, workspace_mirror
from paseo_ops.daemon.permission import Resolutions
from paseo_ops.daemon.timeline import REPLACED, Streamed
from paseo_ops.daemon.wire import Json, parse_each
from paseo_ops.errors import OWN_FAULT
from paseo_ops.loop import Loop

log = logging.getLogger(__name__)

Listener = Callable[[Streamed | None], None]


@dataclass(frozen=True)
class Timing:
    """The client's timeouts and intervals, in seconds."""

    request: float = 30.0
    ping: float = 10.0  # The daemon drops a socket that is silent for 45 s after a ping.
    silence: float = 25.0
    backstop: float = 60.0  # Streaming output moves `updatedAt` with no push; only a listing shows it.
    follow: float = 180.0  # Longer than the slowest send, after which the agent is loaded if it ever will be.
    first_retry: float = 0.25
    last_retry: float = 5.0


class DaemonClient:
    def __init__(self, config: Config, on_change: Callable[[], None], timing: Timing | None = None) -> None:
        self.home = Home(config.paseo_home)
        self.view = DaemonView()
        self.failure: DaemonError | None = None
        """The error that ended the latest connection or attempt to connect."""
        self.timing = timing or Timing()
        self.resolutions = Resolutions()
        self._listeners: tuple[Listener, ...] = ()
        self._config = config
        self._on_change = on_change
        self._connection: Connection | None = None
        self._subscriptions: Subscriptions | None = None
        self._address: Address | None = None
        self._asked_for_password = False
        self._followed: frozenset[str] = frozenset()
        self._followed_at: dict[str, float] = {}
        self._following = threading.Lock()
        self._retry = self.timing.first_retry
        self._stopping = False
        self._loop = Loop("daemon-client", self._attempt)

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._stopping = True
        if connection := self._connection:
            connection.close()
        self._loop.stop()

    @property
    def has_password(self) -> bool:
        """Whether the daemon has a password, even if a local credential opens it. Known before any data is mirrored."""
        return self._asked_for_password or bool(self.password)

    @property
    def password(self) -> str:
        return (self._address.password if self._address else "") or reveal(self._config.paseo_password).strip()

    @property
    def address(self) -> Address:
        if self._address is None or not self.view.connected:
            raise NotConnected
        return self._address

    @property
    def connection(self) -> Connection:
        if (connection := self._connection) is None:
            raise NotConnected
        return connection

    def request(self, kind: str, fields: Json, timeout: float | None = None) -> Json:
        return self.connection.request(kind, fields, timeout or self.timing.request)

    def listen(self, listener: Listener) -> None:
        """The listener gets the followed agents' stream events, and None where a lost connection leaves a gap.

        It is called on the client's thread, before any view that follows from the event, so it must not block.
        """
        self._listeners += (listener,)

    def follow(self, agent_ids: Iterable[str]) -> None:
        """Subscribes to these agents' streams, from when this returns and after every reconnect. It wakes no agent."""
        with self._following:
            asked = dict.fromkeys(agent_ids, time.monotonic())
            self._follow_only(self._followed.union(asked))
            self._followed_at |= asked

    def release(self, agent_ids: Iterable[str]) -> None:
        """Undoes `follow`, whoever asked for it. An agent that was followed along with others may still be heard."""
        with self._following:
            self._follow_only(self._followed.difference(agent_ids))
            self._followed_at = {key: at for key, at in self._followed_at.items() if key in self._followed}

    def long_followed(self) -> set[str]:
        """The agents for which nobody has called `follow` lately, so that no send still relies on their streams."""
        with self._following:
            lately = time.monotonic() - self.timing.follow
            return {key for key, at in self._followed_at.items() if at < lately}

    def _follow_only(self, agent_ids: frozenset[str]) -> None:
        if agent_ids != self._followed and (subscriptions := self._subscriptions):
            subscriptions.follow_only(agent_ids)
        self._followed = agent_ids

    def adopt(self, agents: Sequence[Agent]) -> None:
        """Adds these archived agents to the view, asynchronously. Pushes then keep them current."""
        self._change_mirror(lambda mirror: mirror.adopt(agents))

    def forget(self, agent_ids: Sequence[str]) -> None:
        """Removes these agents from the view, asynchronously, if they are still archived and not loaded."""
        self._change_mirror(lambda mirror: mirror.forget(agent_ids))

    def _change_mirror(self, change: Callable[[AgentMirror], bool]) -> None:
        """Queues a change for the client's thread, which alone touches the mirror."""
        self.connection.pushes.put(change)

    def _attempt(self) -> float:
        where = str(self.home.path)
        self._asked_for_password |= self.home.has_password()
        try:
            text, where = addresses.locate(self.home, reveal(self._config.paseo_host))
            self._address = addresses.parse(text)
            where = f"{self._address} (from {where})"
            with ExitStack() as stack:
                self._mirror(*self._connect(stack, self._address), where)
        except DaemonError as error:
            self.failure = error
            self._disconnected(where, str(error))
        except Exception:
            # Whatever ended the connection, pages must not go on showing it as live.
            self._disconnected(where, OWN_FAULT)
            raise
        pause, self._retry = self._retry, min(self._retry * 2, self.timing.last_retry)
        return pause

    def _connect(self, stack: ExitStack, address: Address) -> tuple[Connection, Server]:
        try:
            socket, server = stack.enter_context(open_socket(address, self.password))
        except PasswordRefused:
            self._asked_for_password = True
            # The local credential opens this PASEO_HOME's daemon, so never send it to another address.
            own = self.home.running_address()
            credential = self.home.local_credential()
            if self.password or not credential or not own or addresses.parse(own) != address:
                raise
            socket, server = stack.enter_context(open_socket(address, "", credential))
        return Connection(socket, self.timing.silence), server

    def _mirror(self, connection: Connection, server: Server, where: str) -> None:
        """Runs until the connection ends. Fresh mirrors replace the old data once both are complete."""
        with self._following:
            kind = OwnedSubscriptions if server.offers("ownedSubscriptions") else LegacySubscriptions
            self._connection, self._subscriptions = connection, kind(connection, self.timing.request)
            if self._followed:
                self._subscriptions.follow_only(self._followed)
        agents, workspaces = AgentMirror(connection), workspace_mirror(connection)
        if self.view.server and self.view.server.server_id == server.server_id:
            # Keep the archived agents, since each would take a request to fetch. A loaded one may have closed.
            agents.adopt(agent for agent in self.view.agents.values() if not agent.loaded)
        ping_at = list_at = publish_at = time.monotonic()
        changed = local = False
        while not self._stopping:
            now = time.monotonic()
            if now >= ping_at:
                # A tunnel looks like loopback, so PASEO_HOME decides. Ask again, as its pid file can be briefly empty.
                if not local and server.server_id == self.home.server_id() and self.home.supervisor_pid():
                    changed = local = True
                agents.check()
                workspaces.check()
                connection.ping()
                ping_at = now + self.timing.ping
            if now >= list_at:
                agents.refresh()
                workspaces.refresh()
                list_at = now + self.timing.backstop
            if changed and agents.complete and workspaces.complete and (connection.pushes.empty() or now > publish_at):
                self._publish(
                    DaemonView(True, where, None, None, server, local, {**agents.items}, {**workspaces.items})
                )
                changed, publish_at, self._retry = False, now + 0.05, self.timing.first_retry
            try:
                message = connection.pushes.get(timeout=min(ping_at, list_at) - now)
            except Empty:
                continue
            if message is None:
                raise Unreachable(connection.problem)
            if callable(message):
                changed |= message(agents)
                continue
            if message.type == "agent_stream":
                self.resolutions.take(message)
                for streamed in parse_each(Streamed, [message.payload]):
                    self._notify(streamed)
            elif message.type == REPLACED:
                event = {"event": {"type": REPLACED}, "timestamp": clock.now()}
                for streamed in parse_each(Streamed, [message.payload | event]):
                    self._notify(streamed)
            changed |= agents.take(message) | workspaces.take(message)

    def _disconnected(self, where: str, problem: str) -> None:
        self._connection = self._subscriptions = None
        view = self.view
        if view.connected:
            self._notify(None)
            view = replace(view, lost_at=clock.now())
        elif view.problem is None and self._address and not addresses.is_loopback(self._address.host):
            view = replace(view, local=False)
        elif view.problem is None:
            view = replace(
                view,
                agents={agent.id: agent for agent in self.home.stored_agents() if not agent.archived_at},
                workspaces={workspace.id: workspace for workspace in self.home.stored_workspaces()},
            )
        if (where, problem) != (view.where, view.problem) and not self._stopping:
            log.warning("No daemon at %s: %s", where, problem)
            self._publish(replace(view, connected=False, where=where, problem=problem))

    def _notify(self, streamed: Streamed | None) -> None:
        for listener in self._listeners:
            listener(streamed)

    def _publish(self, view: DaemonView) -> None:
        self.view = view
        self._on_change()
