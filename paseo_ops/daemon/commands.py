"""Typed requests to the daemon, grouped by whether they can wake an agent."""

import re
import time
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import wait
from contextlib import suppress
from datetime import datetime

from paseo_ops.daemon import mcp
from paseo_ops.daemon.agent import Agent, ProviderSubagent
from paseo_ops.daemon.client import DaemonClient
from paseo_ops.daemon.connection import Message, no_reply
from paseo_ops.daemon.errors import AlreadyAnswered, DaemonError, NoReply, Rejected, Unreachable
from paseo_ops.daemon.provider import Provider, ProviderMode, asking_mode
from paseo_ops.daemon.timeline import TimelinePage
from paseo_ops.daemon.wire import Json, W, Wire, parse, parse_each
from paseo_ops.daemon.workspace import PaseoProject, Workspace
from paseo_ops.words import cut_to_utf16

MAX_TITLE = 200  # In UTF-16 code units, as JavaScript counts.
SLOW_TIMEOUT_FACTOR = 3  # Starting a provider or a worktree gets this many times the usual time-out.
_STILL_STARTING = re.compile(r"timeout|.+ run did not start within \d+ seconds.*|Agent \S+ failed to start")
"""Refusals of a message that leave its turn starting. The daemon gives up waiting after 15 s (0.5) or 60 s. And 0.5
answers "failed to start" at once for an agent whose last turn failed, whether or not the new one will start."""
POLL_SECONDS = 0.3
NOT_PENDING = re.compile("No pending|no longer pending")  # Each provider has its own words.


class _Listed(Wire):
    agent: Agent


class Commands:
    def __init__(self, client: DaemonClient) -> None:
        self.client = client

    # These requests never start an agent's process.

    def agent(self, agent_id: str, timeout: float | None = None) -> Agent | None:
        try:
            record = self.client.request("fetch_agent_request", {"agentId": agent_id}, timeout).get("agent")
        except Rejected as error:
            if "not found" in str(error):
                return None
            raise
        return parse(Agent, record) if record else None

    def labelled(self, name: str, value: str) -> list[Agent]:
        """The agents with this label that are not archived."""
        query = {"filter": {"labels": {name: value}}, "includeBackground": True}
        return [entry.agent for entry in self._list(_Listed, "fetch_agents_request", "entries", query)]

    def timeline_if_loaded(
        self, agent_id: str, limit: int, before: Json | None = None, timeout: float = 0
    ) -> TimelinePage | None:
        """A timeline page, or None if reading would wake the agent. It asks the daemon, since the mirror lags a close.

        Every read of a timeline loads its agent, so one that closes between the two requests is started again.
        """
        agent = self.agent(agent_id, timeout)
        return self.timeline(agent_id, limit, before, timeout) if agent and agent.loaded else None

    def providers(self) -> list[Provider]:
        return self._list(Provider, "get_providers_snapshot_request", "entries")

    def asking_mode(self, provider: str, directory: str) -> str | None:
        """The provider's most cautious mode, or None if it has none. Unlike `providers`, this waits while it loads."""
        reply = self._slow("list_provider_modes_request", {"provider": provider, "cwd": directory})
        modes = parse_each(ProviderMode, reply.get("modes") or [])
        if modes and not asking_mode(modes):
            raise Rejected(f"Paseo does not say which mode of {provider} asks first. Choose a permission mode for it.")
        return asking_mode(modes)

    def projects(self) -> list[PaseoProject]:
        return self._list(PaseoProject, "project.list.request", "projects")

    def open_workspace(self, directory: str) -> Workspace:
        return parse(Workspace, self._slow("open_project_request", {"cwd": directory}).get("workspace"))

    def stop(self, agent_id: str) -> None:
        self.client.request("cancel_agent_request", {"agentId": agent_id})

    def answer(self, agent_id: str, request_id: str, response: Json) -> None:
        def pending() -> bool:
            agent = self.agent(agent_id)
            return agent is not None and any(each.id == request_id for each in agent.pending_permissions)

        _answer(self.client, agent_id, request_id, response, pending)

    def detach(self, agent_id: str) -> None:
        self.client.request("agent.detach.request", {"agentId": agent_id})

    def archive(self, agent_id: str) -> None:
        self._slow("archive_agent_request", {"agentId": agent_id})

    def close(self, agent_id: str) -> None:
        mcp.kill_agent(self.client.address, self.client.password, agent_id, self.client.timing.request)

    # These requests start the agent's process if it is not loaded.

    def create(self, workspace: Workspace, title: str, config: Mapping[str, str | None], labels: Json) -> Agent:
        settings = {name: value for name, value in config.items() if value}
        settings |= {"cwd": workspace.directory or "", "title": fit_title(title)}
        reply = self._slow("create_agent_request", {"config": settings, "workspaceId": workspace.id, "labels": labels})
        return parse(Agent, reply.get("agent"))

    def send(self, agent_id: str, text: str, steer: bool = False) -> None:
        """Sends a message, which also unarchives the agent and cancels its pending request."""
        fields = {"agentId": agent_id, "text": text, "activeTurnBehavior": "steer" if steer else "interrupt"}
        self.client.follow([agent_id])  # Follow first, so that even the fastest turn is streamed whole.
        before = self.client.view.agents.get(agent_id)
        # Newer daemons drop a message whose id they have seen.
        try:
            self._slow("send_agent_message_request", {**fields, "messageId": str(uuid.uuid4())})
        except Rejected as error:
            if not _STILL_STARTING.fullmatch(str(error)):
                raise
            self._await_turn(agent_id, before.last_user_message_at if before else None)

    def set_mode(self, agent_id: str, mode_id: str) -> str:
        """Sets the permission mode, and returns the provider's notice, such as that it applies from the next turn."""
        notice = self._slow("set_agent_mode_request", {"agentId": agent_id, "modeId": mode_id}).get("notice")
        return str(notice.get("message", "")) if isinstance(notice, dict) else ""

    def running_helpers(self, agent_id: str) -> int:
        """Counts the provider's running subagents, which have no process and can outlast a turn from Paseo 0.11."""
        server = self.client.view.server
        if not (server and server.offers("providerSubagents")):
            return 0
        helpers = self._list(
            ProviderSubagent, "agent.provider_subagents.list.request", "subagents", {"parentAgentId": agent_id}
        )
        return sum(helper.status == "running" for helper in helpers)

    def reload(self, agent_id: str) -> None:
        self._slow("refresh_agent_request", {"agentId": agent_id})

    def timeline(self, agent_id: str, limit: int, before: Json | None = None, timeout: float = 0) -> TimelinePage:
        """A page of the agent's timeline. Keep `limit` small: huge reads have crashed daemons.

        The latest page can exceed it, since it goes back to the start of every tool call that was updated within it.
        """
        fields: Json = {"agentId": agent_id, "limit": limit, "projection": "projected"}
        fields |= {"direction": "before", "cursor": before} if before else {"direction": "tail"}
        return parse(TimelinePage, self._slow("fetch_agent_timeline_request", fields, timeout))

    def _await_turn(self, agent_id: str, last_message_at: datetime | None) -> None:
        """Waits for a sent message's turn. A message clears the last error, so any error now is why none started."""
        deadline = time.monotonic() + self.client.timing.request
        with suppress(Unreachable):
            while time.monotonic() < deadline and (agent := self.agent(agent_id)):
                if agent.status == "running" or agent.last_user_message_at != last_message_at:
                    return
                if agent.last_error:
                    raise Rejected(agent.last_error)
                time.sleep(0.25)
        raise NoReply("The provider is slow to start, and may still get the message.")

    def _list(self, model: type[W], kind: str, key: str, fields: Json | None = None) -> list[W]:
        if not isinstance(records := self.client.request(kind, fields or {}).get(key), list):
            raise NoReply(f"The daemon sent an unreadable list of {model.__name__} records.")
        return parse_each(model, records)

    def _slow(self, kind: str, fields: Json, timeout: float = 0) -> Json:
        return self.client.request(kind, fields, timeout or SLOW_TIMEOUT_FACTOR * self.client.timing.request)


def fit_title(title: str) -> str:
    return cut_to_utf16(title, MAX_TITLE)


def _answer(client: DaemonClient, agent_id: str, request_id: str, response: Json, pending: Callable[[], bool]) -> None:
    """Raises AlreadyAnswered if another answer won. `pending` asks the daemon whether the request is still open.

    With owned subscriptions the daemon replies to an answer. A legacy socket gets only a refusal, or a broadcast of how
    the request was resolved, which can be of someone else's answer and which OpenCode 1 never sends.
    """
    if reply := _send_answer(client, {"agentId": agent_id, "requestId": request_id, "response": response}, pending):
        _check_it_counted(client, agent_id, request_id, response, reply)
    # OpenCode 1 broadcasts no resolution, so only this tells a second tab how the request was answered.
    client.resolutions.note(agent_id, request_id, response["behavior"])


def _check_it_counted(client: DaemonClient, agent_id: str, request_id: str, response: Json, reply: Message) -> None:
    try:
        resolution = reply.result().get("resolution")
    except Rejected as error:
        if not NOT_PENDING.search(str(error)):
            raise
        # The daemon refuses the second answer at once, and broadcasts the first later, if at all.
        raise AlreadyAnswered(client.resolutions.behavior(agent_id, request_id, POLL_SECONDS)) from None
    if isinstance(resolution, dict) and resolution != response:
        raise AlreadyAnswered(resolution.get("behavior"))


def _send_answer(client: DaemonClient, fields: Json, pending: Callable[[], bool]) -> Message | None:
    """The daemon's reply, or None if the request went away with no refusal, which would have arrived by then."""
    replies = bool(client.view.server and client.view.server.offers("ownedSubscriptions"))
    deadline, gone = time.monotonic() + client.timing.request, False
    with client.connection.pending_request("agent_permission_response", fields) as reply:
        while not wait([reply], POLL_SECONDS).done:
            if gone:
                return None
            if time.monotonic() > deadline:
                raise no_reply(client.timing.request)
            with suppress(DaemonError):  # A failed poll says nothing about the answer.
                gone = not replies and not pending()
        return reply.result()
