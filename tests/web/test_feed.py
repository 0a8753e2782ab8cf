import json

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from paseo_ops.demo import stories
from paseo_ops.todos.model import Run, RunStatus, Todo
from paseo_ops.todos.store import TodoStore
from tests.support.feed import FeedClient
from tests.support.fleets import add, tell

PASSWORDS = {"PASEO_OPS_PASSWORD": "to act", "PASEO_OPS_VIEWER_PASSWORD": "to look"}


def titles(content):
    return sorted(row["title"] for row in content["rows"])


def close_code(tab):
    with pytest.raises(ConnectionClosed) as closed:
        tab.until(lambda _: False)
    return closed.value.rcvd.code


def test_a_tab_gets_only_what_changed_and_a_slow_one_skips_to_the_latest(run, sim, cleanup):
    one, _ = add(sim, "One"), add(sim, "Two")
    server = run(sim)
    quick, slow = (cleanup.enter_context(FeedClient(server)) for _ in range(2))
    for tab in (quick, slow):
        assert titles(tab.watch("crew", {})) == ["One", "Two"]

    for title in ("A", "B", "C", "D"):
        sim.do(lambda title=title: one.update(title=title))
        quick.until(lambda content, title=title: title in titles(content))
        assert [key for key, _ in quick.patches[-1]["rows"]] == [one.id]
        assert not quick.patches[-1].keys() & {"fields", "order"}
    before = len(slow.patches)
    slow.until(lambda content: "D" in titles(content))
    assert len(slow.patches) - before <= 2  # The one that was on its way, and the latest.

    assert titles(quick.watch("crew", {"search": "two"})) == ["Two"]
    assert quick.patches[-1]["rows"] == []

    for view, *args in (["nothing"], ["crew"], ["crew", {"limit": "all"}], ["conversation", one.id, {"since": 10**30}]):
        assert "Load it again" in quick.watch(view, *args)["problem"]
    assert quick.watch("conversation", "nobody", {})["problem"] == "This agent no longer exists."
    for bad in ("[]", "{", "[" * 100_000, json.dumps({slot: [0, "hosts", []] for slot in range(51)})):
        with FeedClient(server) as tab:
            tab.socket.send(bad)
            assert close_code(tab) == 1003
    assert "Traceback" not in server.output


def test_a_viewer_is_fed_nothing_of_a_tool_and_nobody_is_fed_after_signing_out(run, sim, data, cleanup):
    agent = add(sim)
    TodoStore(data).add([Todo(title="Log in", runs=(Run(status=RunStatus.WORKING, agent_id=agent.id),))])
    server = run(sim, **PASSWORDS)
    browsers = {password: cleanup.enter_context(server.client()) for password in PASSWORDS.values()}
    for password, browser in browsers.items():
        browser.post("/login", data={"name": "A", "password": password})
    operator, viewer = (cleanup.enter_context(FeedClient(server, each.cookies)) for each in browsers.values())
    with pytest.raises(InvalidStatus), FeedClient(server):
        pass

    secret = {"type": "shell", "command": "login s3cret", "output": "token t0ken"}
    steps = (stories.call("login s3cret", secret), stories.say("I am in.\nTODO-STATUS: BLOCKED: no key"))
    viewer.watch("conversation", agent.id, {})
    sim.do(agent.message, "Log in", "1", stories.script(*steps))
    first = viewer.until(lambda content: any(each["kind"] == "card" for each in content["rows"]))
    assert [each["kind"] for each in first["rows"]] == ["prompt", "line", "reply", "outcome", "card"]
    assert [each["badge"]["label"] for each in first["rows"][-2:]] == ["Completed", "Blocked"]

    call = [first["rows"][1]["id"]]
    for tab, sees in ((operator, True), (viewer, False)):
        text = json.dumps(
            tab.watch("conversation", agent.id, {"source": first["source"], "opened": call, "whole": call})
        )
        assert ("s3cret" in text, "t0ken" in text, "I am in." in text) == (sees, sees, True)

    sim.do(agent.close)
    closed = viewer.until(lambda content: content["source"] == "journal")
    assert ([each["kind"] for each in closed["rows"]], agent.loads) == (["prompt", "reply", "outcome", "card"], 1)

    for tab in (operator, viewer):
        tab.watch("crew", {})
    tell(sim, agent, "@ask deploy hunter2")
    operator.until(lambda content: "hunter2" in json.dumps(content))
    for view, *args in (["crew", {}], ["inbox_needs", {}, 100], ["agent_foot", agent.id], ["todo_buttons"]):
        viewer.watch(view, *args)
    assert "Has a tool request" in (fed := json.dumps(viewer.patches))
    assert "hunter2" not in fed and '"changes": true' not in fed

    browsers["to look"].post("/login", data={"name": "B", "password": "to look"})  # It ends the sign-in before it.
    with pytest.raises(ConnectionClosed) as ended:
        for _ in range(2):  # One may be on its way. The tab sends nothing, so the gate has nothing to check.
            viewer.socket.recv(20)
    assert ended.value.rcvd.code == 1008
