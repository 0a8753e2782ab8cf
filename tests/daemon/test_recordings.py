"""Recorded traffic of a real daemon is the authority on shapes: the simulator may say less, but nothing else."""

import json
from collections import defaultdict

import httpx
import pytest
from websockets.sync.client import connect as dial

from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.connection import Message
from paseo_ops.daemon.errors import Rejected
from paseo_ops.daemon.handshake import HELLO, Server
from paseo_ops.daemon.provider import Provider
from paseo_ops.daemon.timeline import Streamed, TimelinePage
from paseo_ops.daemon.wire import parse
from paseo_ops.daemon.workspace import PaseoProject, Workspace
from paseo_ops.demo.repository import DemoRepository
from tests.support.fleets import add
from tests.support.samples import FIXTURES

FOLDER = FIXTURES / "recordings"
LINES = {file.stem: list(map(json.loads, file.read_text().splitlines())) for file in sorted(FOLDER.glob("*.jsonl"))}
NOT_SIMULATED = {
    "workspace.clear_attention.request",
    "clear_agent_attention",
    "delete_agent_request",
    "restart_server_request",
}


def messages(direction, *names):
    frames = (line.get(direction, {}) for name in names or LINES for line in LINES[name])
    return [frame["message"] for frame in frames if "message" in frame]


def payloads(kind):
    return [each["payload"] for each in messages("receive") if each["type"] == kind]


def shapes(value, path):
    """Each path in it with its type. An agent has one shape wherever it is, and labels are anyone's to name."""
    if value is not None:
        yield path, type(value).__name__
    if isinstance(value, list):
        for each in value:
            yield from shapes(each, f"{path}[]")
    elif isinstance(value, dict):
        for key, each in value.items():
            if not path.endswith(".labels"):
                yield from shapes(each, key if key in ("agent", "workspace") else f"{path}.{key}")


def verdict(message):
    try:
        Message(message["type"], message["payload"]).result()
    except Rejected as error:
        return message["type"], str(error)
    return message["type"], message["payload"].get("status")


class Wiretap:
    def __init__(self, socket):
        self.socket, self.received = socket, []
        socket.send(json.dumps(HELLO))

    def await_message(self, wanted):
        while True:
            self.received.append(message := json.loads(self.socket.recv(20))["message"])
            if wanted(message["payload"]):
                return message

    def ask(self, request):
        self.socket.send(json.dumps({"type": "session", "message": request}))
        return self.await_message(lambda payload: payload.get("requestId") == request["requestId"])


@pytest.fixture
def tap(sim, cleanup):
    return Wiretap(cleanup.enter_context(dial(f"ws://{sim.address}/ws", proxy=None)))


def test_our_hello_is_the_recorded_one():
    hello = next(line["send"] for line in LINES["connect"] if "send" in line)
    assert {**HELLO, "clientId": hello["clientId"], "capabilities": hello["capabilities"]} == hello
    assert HELLO["capabilities"].items() >= hello["capabilities"].items()


@pytest.mark.parametrize(
    ("model", "kind", "records"),
    [
        (Server, "status", lambda payload: [payload] * (payload["status"] == "server_info")),
        (Agent, "agent_update", lambda payload: [payload.get("agent")] * (payload["kind"] == "upsert")),
        (Agent, "fetch_agents_response", lambda payload: [entry["agent"] for entry in payload["entries"]]),
        (Workspace, "fetch_workspaces_response", lambda payload: payload["entries"]),
        (Workspace, "workspace_update", lambda payload: [payload["workspace"]]),
        (PaseoProject, "project.list.response", lambda payload: payload["projects"]),
        (Provider, "get_providers_snapshot_response", lambda payload: payload["entries"]),
        (Streamed, "agent_stream", lambda payload: [payload]),
        (TimelinePage, "fetch_agent_timeline_response", lambda payload: [payload] * (not payload["error"])),
    ],
)
def test_every_recorded_record_can_be_read(model, kind, records):
    assert [parse(model, record) for payload in payloads(kind) for record in records(payload)]


def test_the_simulator_refuses_what_the_daemon_refused_in_the_same_words(sim, tap):
    real = {each["payload"].get("requestId"): each for each in messages("receive", "errors")}
    for request in messages("send", "errors"):
        assert verdict(tap.ask(request)) == verdict(real[request["requestId"]])


def test_the_simulator_answers_the_recorded_requests_with_no_field_of_its_own(sim, tap, tmp_path):
    shop = DemoRepository.create(tmp_path / "shop", {})
    lead, replayed = add(sim), set()
    workspace = next(iter(sim.world.workspaces))
    for name in ("connect", "launch-and-timeline", "stream", "interrupt-and-failure", "permission", "worktree", "crew"):
        real = defaultdict(list)
        for each in messages("receive", name):
            real[each["payload"].get("requestId")].append(each)
        for recorded in messages("send", name):
            if recorded["type"] in NOT_SIMULATED or "cursor" in recorded.get("page", {}):
                continue
            ours = {"agentId": lead.id, "agentIds": [lead.id], "workspaceId": workspace, "cwd": "/srv/shop"}
            request = {key: ours.get(key, value) for key, value in recorded.items()}
            request |= {"source": {**request["source"], "cwd": shop.root}} if "source" in request else {}
            if request["type"] == "agent_permission_response":
                # Its id is the simulator's own, and so are the words of a refusal that names it.
                pending = sim.do(lambda: lead.record["pendingPermissions"])
                reply = tap.ask({**request, "requestId": pending[0]["id"]} if pending else request)
                assert reply["type"] == ("agent_permission_resolved" if pending else "rpc_error")
            else:
                assert verdict(tap.ask(request)) == verdict(real[request["requestId"]][0])
            replayed.add(request["type"])
    reload = next(each for each in messages("send") if each["type"] == "refresh_agent_request")
    assert verdict(tap.ask({**reload, "agentId": lead.id})) == ("status", "agent_refreshed")
    assert {each["type"] for each in messages("send")} - replayed - NOT_SIMULATED == {"no_such_request", reload["type"]}

    def all_shapes(traffic):
        return {shape for each in traffic for shape in shapes(each["payload"], each["type"])}

    assert all_shapes(tap.received) - all_shapes(messages("receive")) == set()


def test_the_simulator_closes_once_and_then_refuses_as_recorded(sim):
    lead = add(sim)
    posts = [line for line in LINES["close-and-resume"] if "post" in line][:2]
    recorded_id = posts[0]["json"]["params"]["arguments"]["agentId"]

    def outcome(text):
        result = json.loads(text.split("data:")[1])["result"]
        return result.get("structuredContent") or result

    for post in posts:
        post = json.loads(json.dumps(post).replace(recorded_id, lead.id))
        response = httpx.post(f"http://{sim.address}{post['post']}", json=post["json"], trust_env=False)
        assert (response.status_code, outcome(response.text)) == (200, outcome(post["reply"]["text"]))
