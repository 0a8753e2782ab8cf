"""A daemon that dies, hangs, babbles or floods, seen through the whole service layer."""

import json
import threading
import time
from dataclasses import replace

import pytest
from websockets.sync.server import serve as serve_websocket

from paseo_ops.actions.runner import ActionOutcome
from paseo_ops.daemon import mirror
from tests.support.acting import OPERATOR
from tests.support.fleets import add, shown
from tests.support.waiting import QUICK, until

MESSAGE = "send_agent_message_request"
NOT_AGAIN = "It was not sent again: check before you repeat it."


def frame(kind, payload):
    return json.dumps({"type": "session", "message": {"type": kind, "payload": payload}})


def test_a_daemon_killed_mid_request_leaves_the_outcome_unknown_and_nothing_is_sent_again(sim, services):
    lead = add(sim)
    sim.unanswered.add(MESSAGE)
    nudge = services.actions.agents.nudge(shown(services, lead), "@sleep 60")
    [outcome] = services.runner.submit(OPERATOR, "token", [nudge])
    until(lambda: sim.requests[MESSAGE])
    sim.restart(crash=True)
    lost = "The connection to the daemon was lost before it replied."
    assert outcome.result(20) == ActionOutcome("unknown", f"Outcome unknown. {lost} {NOT_AGAIN}")
    shown(services, lead, lambda agent: agent.running and not agent.loaded)
    assert services.runner.submit(OPERATOR, "token", [nudge]) == [outcome]
    assert sim.requests[MESSAGE] == 1


def test_an_unanswered_change_is_unknown_but_an_unanswered_recheck_is_a_plain_failure(sim, serve):
    lead = add(sim, script="@sleep 60")
    services = serve(sim, replace(QUICK, request=0.6))
    stop = services.actions.agents.stop(shown(services, lead))
    sim.unanswered = {"fetch_agent_request"}
    late = "The daemon did not reply within 1 s."
    assert services.runner.run(OPERATOR, stop) == ActionOutcome("failed", f"{late} Nothing was done.")
    sim.unanswered = {"cancel_agent_request"}
    assert services.runner.run(OPERATOR, stop) == ActionOutcome("unknown", f"Outcome unknown. {late} {NOT_AGAIN}")
    assert sim.requests["cancel_agent_request"] == 1


def test_a_daemon_that_hangs_with_its_socket_open_is_shown_as_away_and_then_found_again(sim, connect):
    lead = add(sim)
    client = connect(sim.address, replace(QUICK, ping=0.05, silence=0.8))
    until(lambda: client.view.connected)
    sim.hung = True
    view = until(lambda: not client.view.connected and client.view)
    assert view.problem == "The daemon stopped answering. Check that it is not hung, or restart it."
    assert list(view.agents) == [lead.id]
    sim.hung = False
    sim.send_raw(None)
    until(lambda: client.view.connected)


def test_a_daemon_that_answers_pings_but_never_lists_is_not_an_empty_fleet(sim, connect, monkeypatch):
    monkeypatch.setattr(mirror, "PAGE_TIMEOUT", 0.1)
    sim.unanswered.add("fetch_agents_request")
    client = connect(sim.address, replace(QUICK, ping=0.05))
    assert until(lambda: client.view.problem).startswith("The daemon did not list its agents within")
    assert not client.view.connected


def test_garbage_and_unknown_shapes_are_skipped_without_losing_the_connection(sim, services, caplog):
    lead = add(sim)
    shown(services, lead)
    garbage = ["", "{", "null", "[1]", "[" * 100_000, '{"type": "session"}', '{"type": "session", "message": 3}']
    garbage += [
        frame("hologram_update", {"requestId": ["not", "text"]}),
        frame("agent_update", []),
        frame("agent_update", {"kind": "teleport"}),
        frame("agent_update", {"kind": "remove", "agentId": {}}),
        frame("agent_update", {"kind": "upsert", "agent": {"id": lead.id, "status": {"token": "sesame"}}}),
        frame("workspace_update", {"kind": "upsert", "workspace": "shop"}),
        frame("agent_stream", {"agentId": lead.id, "event": 4}),
    ]
    for each in garbage:
        sim.send_raw(each)
    novel = {"id": lead.id, "status": "hibernating", "title": "Half \ud83d", "labels": None, "novelty": {"deep": [1]}}
    sim.send_raw(frame("agent_update", {"kind": "upsert", "agent": {**novel, "activeTurn": None}}))
    agent = shown(services, lead, lambda agent: agent.status == "hibernating")
    assert (agent.title, agent.labels, services.fleet().states) == ("Half ?", {}, {lead.id: "idle"})
    assert sim.requests["fetch_agents_request"] == 2  # The subscription, and one listing.
    assert "sesame" not in caplog.text and "Traceback" not in caplog.text


def test_fields_of_an_unknown_shape_do_not_hide_an_agent_that_waits(sim, connect):
    lead = add(
        sim,
        labels={"team": "shop", "attempt": 2, "gone": None},
        lastUsage={"totalCostUsd": "unknown"},
        lastError={"message": "quota"},
        attentionTimestamp="soon",
        pendingPermissions=[{"id": "p1", "input": "make clean", "actions": ["yes", "no"]}],
    )
    client = connect(sim.address)
    until(lambda: client.view.where)
    agent = client.view.agents[lead.id]
    assert (agent.labels, agent.last_usage, agent.last_error) == ({"team": "shop"}, None, None)
    [request] = agent.pending_permissions
    assert (request.id, request.input, request.actions) == ("p1", {"value": "make clean"}, ())


@pytest.mark.parametrize("greeting", ["<html>", '{"hello": "world"}', b"\xff", "[" * 100_000], ids=range(4))
def test_another_kind_of_server_is_named_as_such(connect, cleanup, greeting):
    def talk(socket):
        socket.recv()
        socket.send(greeting)

    server = cleanup.enter_context(serve_websocket(talk, "127.0.0.1", 0))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    client = connect(f"127.0.0.1:{server.socket.getsockname()[1]}")
    assert until(lambda: client.view.problem) == "What answers there does not speak Paseo's protocol. Check PASEO_HOST."


def test_a_flood_of_updates_loses_none_and_is_published_at_most_ten_times_a_second(sim, services):
    agents = [add(sim, "0") for _ in range(50)]
    shown(services, agents[-1])
    started, first = time.monotonic(), services.publisher.latest.revision
    # Unpaced, they come several times faster than 500 a second.
    for number in range(1, 41):
        for each in agents:
            sim.do(each.update, title=str(number))
    until(lambda: {each.title for each in services.fleet().agents.values()} == {"40"})
    published = services.publisher.latest.revision - first
    assert published <= 10 * (time.monotonic() - started) + 2
    assert sim.requests["fetch_agents_request"] == 2  # The subscription, and one listing.
