import json

from paseo_ops.demo import stories
from paseo_ops.todos.model import Run, RunStatus, Todo
from paseo_ops.todos.store import TodoStore
from tests.support.fleets import add
from tests.support.waiting import until

PASSWORDS = {"PASEO_OPS_PASSWORD": "to act", "PASEO_OPS_VIEWER_PASSWORD": "to look"}
ROUTE = "/_ops/conversation"


def test_a_viewer_reads_what_was_said_but_nothing_of_a_tool_and_a_tab_gets_only_what_it_lacks(run, sim, data, cleanup):
    agent = add(sim)
    TodoStore(data).add([Todo(title="Log in", runs=(Run(status=RunStatus.WORKING, agent_id=agent.id),))])
    server = run(sim, **PASSWORDS)
    operator, viewer, stranger = (cleanup.enter_context(server.client()) for _ in range(3))
    for client, password in ((operator, "to act"), (viewer, "to look")):
        client.post("/login", data={"name": "A", "password": password})

    def read(client, **query):
        answer = client.post(ROUTE, json={"agent": agent.id, **query}).json()
        return answer, [json.loads(each) for each in answer["new"].values()]

    secret = {"type": "shell", "command": "login s3cret", "output": "token t0ken"}
    steps = (stories.call("login s3cret", secret), stories.say("I am in.\nTODO-STATUS: BLOCKED: no key"))
    sim.do(agent.message, "Log in", "1", stories.script(*steps))
    until(lambda: any(each["kind"] == "card" for each in read(viewer)[1]))
    first, passages = read(viewer)
    assert [each["kind"] for each in passages] == ["prompt", "line", "reply", "outcome", "card"]
    assert [each["badge"]["label"] for each in passages[-2:]] == ["Completed", "Blocked"]

    everything = {"source": first["source"], "opened": [passages[1]["key"]], "whole": [passages[1]["key"]]}
    for client, sees in ((operator, True), (viewer, False)):
        text = json.dumps(read(client, **everything))
        assert ("s3cret" in text, "t0ken" in text, "I am in." in text) == (sees, sees, True)
    assert read(viewer, has=list(first["new"]))[1] == []

    sim.do(agent.close)
    until(lambda: read(viewer)[0]["source"] == "journal")
    assert ([each["kind"] for each in read(viewer)[1]], agent.loads) == (["reply", "outcome", "card"], 1)

    assert stranger.post(ROUTE, json={"agent": agent.id}).status_code == 401
    assert viewer.post(ROUTE, json={"agent": "nobody"}).text == "This agent no longer exists."
    for bad in (b"", b"[]", b"\xff", json.dumps({"agent": agent.id, "since": 10**30})):
        assert viewer.post(ROUTE, content=bad).status_code == 400
