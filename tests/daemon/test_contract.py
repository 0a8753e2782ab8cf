"""What the client relies on, run against the simulator with legacy and with owned subscriptions.

With CONTRACT_PASEO_HOME naming the home of a running, throwaway daemon that has a provider called `scripted`, the
same tests run against that daemon instead. See docs/compatibility.md.
"""

import uuid
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from paseo_ops.daemon.errors import AlreadyAnswered, Rejected
from paseo_ops.daemon.permission import decision
from paseo_ops.turns.history import split_into_turns
from tests.support.contract import CONFIG, Daemon
from tests.support.waiting import until


def marked(agent_id):
    found = psutil.process_iter(["environ"])
    return [each for each in found if (each.info["environ"] or {}).get("PASEO_AGENT_ID") == agent_id]


def test_the_daemon_of_this_home_is_local_and_offers_what_we_gate_on(daemon):
    view = daemon.client.view
    assert view.local
    assert view.server.offers("agentDetach")
    assert view.server.offers("workspaceMultiplicity")


def test_lists_providers_and_projects(daemon):
    workspace = daemon.workspace()
    provider = until(lambda: next((p for p in daemon.providers() if (p.id, p.status) == ("scripted", "ready")), None))
    assert [model.id for model in provider.models] == ["small", "large"]
    assert [mode.id for mode in provider.modes] == ["ask", "auto"]
    assert daemon.asking_mode("scripted", workspace.directory) == "ask"
    with pytest.raises(Rejected, match="Unknown provider: nobody"):
        daemon.asking_mode("nobody", workspace.directory)
    assert workspace.directory in [project.directory for project in daemon.projects()]
    assert until(lambda: daemon.client.view.workspaces.get(workspace.id)).label == "shop · main"
    assert daemon.workspace().id == workspace.id


def test_a_new_agent_is_mirrored_with_a_marked_process(daemon):
    agent_id = daemon.new(labels={"agent-todo": "t1"}, title="🙂" * 150)
    agent = daemon.client.view.agents[agent_id]
    assert (agent.title, agent.runtime, agent.labels) == ("🙂" * 100, "scripted/small", {"agent-todo": "t1"})
    assert agent.loaded and agent.last_user_message_at is None
    assert marked(agent_id)


def test_an_agent_is_found_by_its_label(daemon):
    value = uuid.uuid4().hex
    wanted, _ = daemon.new(labels={"run": value}), daemon.new(labels={"run": "another"})
    assert [agent.id for agent in daemon.labelled("run", value)] == [wanted]
    assert daemon.labelled("run", "nobody's") == []


def test_a_turn_is_streamed_and_kept_in_history(daemon):
    agent_id = daemon.new()
    end = daemon.run(agent_id, "@say Looking.\n@tool README.md\n@say All\\ndone")
    assert end.type == "turn_completed"
    assert daemon.streamed[0].event.type == "turn_started"
    agent = daemon.wait(agent_id, lambda agent: agent.requires_attention)
    assert agent.last_user_message_at <= daemon.streamed[-1].timestamp
    [turn] = split_into_turns(daemon.timeline(agent_id, 50).entries)
    assert (turn.id, list(turn.transcript.messages())) == (end.turn_id, ["Looking.", "All\ndone"])


def test_history_pages_backwards(daemon):
    agent_id = daemon.new()
    daemon.run(agent_id, "@say one")
    daemon.run(agent_id, "@say two")
    tail = daemon.timeline(agent_id, 2)
    before = daemon.timeline(agent_id, 2, tail.start_cursor)
    assert (tail.has_older, before.has_older) == (True, False)
    assert [list(turn.transcript.messages()) for turn in split_into_turns(before.entries + tail.entries)] == [
        ["one"],
        ["two"],
    ]
    daemon.reload(agent_id)
    assert (before.reset, daemon.timeline(agent_id, 2, tail.start_cursor).reset) == (False, True)


def test_a_failed_turn_and_a_close_loses_its_error(daemon):
    agent_id = daemon.new()
    assert daemon.run(agent_id, "@fail quota exceeded").error == "quota exceeded"
    assert daemon.wait(agent_id, lambda agent: agent.status == "error").last_error == "quota exceeded"
    assert daemon.replies(agent_id)[0][0].startswith("[System Error] quota exceeded")
    daemon.close(agent_id)
    closed = daemon.agent(agent_id)
    assert (closed.status, closed.attention_reason, closed.last_error) == ("closed", "error", None)


def test_only_the_stream_tells_a_cancel(daemon):
    agent_id = daemon.new()
    daemon.client.follow([agent_id])
    daemon.send(agent_id, "@say started\n@sleep 60")
    until(lambda: any(each.event.item and each.event.item.text == "started" for each in daemon.streamed))
    daemon.stop(agent_id)
    assert daemon.wait(agent_id, lambda agent: agent.requires_attention).attention_reason == "finished"
    assert daemon.streamed[-1].event.type == "turn_canceled"


@pytest.mark.parametrize("steer", [False, True])
def test_a_message_cancels_a_pending_request(daemon, steer):
    agent_id = daemon.new()
    daemon.ask(agent_id)
    daemon.send(agent_id, "@say redirected", steer)
    daemon.wait(agent_id, lambda agent: agent.status == "idle" and not agent.pending_permissions)
    assert daemon.replies(agent_id)[-1][-1].endswith("redirected")


@pytest.mark.parametrize(("allow", "choice", "reply"), [(True, 1, "always"), (True, None, "yes"), (False, None, "no")])
def test_a_request_is_answered_once(daemon, allow, choice, reply):
    agent_id = daemon.new()
    request = daemon.ask(agent_id)
    assert request.command == "rm -rf build"
    response = decision(allow, choice and request.actions[choice], "Not now")
    daemon.answer(agent_id, request.id, response)
    daemon.wait(agent_id, lambda agent: agent.status == "idle")
    assert daemon.replies(agent_id) == [[f"answer: {reply}\n"]]
    with pytest.raises(AlreadyAnswered):
        daemon.answer(agent_id, request.id, response)


def test_of_two_answers_at_once_one_counts_and_the_other_is_told_so(daemon, connect):
    other = Daemon(connect(str(daemon.client.address), paseo_home=daemon.client.home.path), daemon.root)
    until(lambda: other.client.view.connected)
    agent_id = daemon.new()
    sides = {"allow": daemon, "deny": other}
    for each in sides.values():
        each.client.follow([agent_id])
    request = daemon.ask(agent_id)
    with ThreadPoolExecutor() as pool:
        sent = {how: pool.submit(each.answer, agent_id, request.id, {"behavior": how}) for how, each in sides.items()}
    [winner] = [how for how, answer in sent.items() if not answer.exception()]
    [loser] = [answer.exception() for answer in sent.values() if answer.exception()]
    assert loser.behavior in (winner, None)  # 0.5 tells nobody of an answer that it was storing when the second came.
    daemon.wait(agent_id, lambda agent: agent.status == "idle")
    assert daemon.replies(agent_id) == [["answer: yes\n" if winner == "allow" else "answer: no\n"]]


def test_an_agent_without_subagents_has_no_helpers(daemon):
    assert daemon.client.view.server.offers("providerSubagents")
    assert daemon.running_helpers(daemon.new()) == 0


def test_close_leaves_detached_processes_and_looking_wakes(daemon, cleanup):
    agent_id = daemon.new()
    daemon.run(agent_id, "@child 1\n@orphan 1")
    for process in until(lambda: len(found := marked(agent_id)) == 3 and found):
        cleanup.callback(lambda process=process: process.is_running() and process.kill())
    daemon.close(agent_id)
    daemon.wait(agent_id, lambda agent: agent.status == "closed" and not agent.loaded)
    until(lambda: len(marked(agent_id)) == 1)
    assert not daemon.agent(agent_id).loaded
    assert daemon.timeline(agent_id, 1).agent.loaded


def test_a_message_resumes_an_archived_agent(daemon):
    agent_id = daemon.new()
    daemon.run(agent_id, "@say first")
    daemon.archive(agent_id)
    daemon.wait(agent_id, lambda agent: agent.archived_at and not agent.loaded)
    assert daemon.run(agent_id, "@say again").type == "turn_completed"
    daemon.wait(agent_id, lambda agent: not agent.archived_at)
    assert daemon.replies(agent_id)[-1] == ["again"]


def test_archive_cascades_and_detaches(daemon):
    lead = daemon.new()
    child = daemon.new(lead)
    foreign = daemon.new(child, "billing")
    below_foreign = daemon.new(foreign, "billing")
    in_a_tab = daemon.new(lead, labels={"paseo.open-agent-tab.x": "true"})
    daemon.archive(lead)
    daemon.wait(child, lambda agent: agent.archived_at)
    for agent_id in (foreign, in_a_tab):
        daemon.wait(agent_id, lambda agent: not agent.parent_id and not agent.archived_at)
    assert daemon.agent(below_foreign).parent_id == foreign


def test_detach(daemon):
    child = daemon.new(daemon.new())
    daemon.detach(child)
    assert daemon.wait(child, lambda agent: not agent.parent_id).loaded


def test_reload_keeps_history_without_turn_ids(daemon):
    agent_id = daemon.new()
    daemon.run(agent_id, "@say first")
    daemon.reload(agent_id)
    assert [
        (turn.id, list(turn.transcript.messages())) for turn in split_into_turns(daemon.timeline(agent_id, 9).entries)
    ] == [(None, ["first"])]


def test_each_way_of_saying_no_is_a_rejection(daemon, tmp_path):
    assert daemon.agent("no-such-agent") is None
    for refused in (daemon.archive, daemon.detach, lambda agent_id: daemon.send(agent_id, "hi")):
        with pytest.raises(Rejected, match="Agent not found"):
            refused("no-such-agent")
    with pytest.raises(Rejected, match="Directory not found"):
        daemon.open_workspace(str(tmp_path / "missing"))
    with pytest.raises(Rejected, match="Invalid mode 'nope'"):
        daemon.create(daemon.workspace(), "x", {**CONFIG, "modeId": "nope"}, {})
    with pytest.raises(Rejected, match="a field of it is invalid"):
        daemon.client.request("fetch_agents_request", {"page": {"limit": 201}})
