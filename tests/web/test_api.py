import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from paseo_ops.actions.runner import Actor
from paseo_ops.storage.folder import StorageError
from paseo_ops.web.access import FREE_FAILURES
from paseo_ops.web.api.inputs import BadField, KeyReused
from paseo_ops.web.api.reads import Reads
from paseo_ops.web.api.writes import Writes
from tests.support.fleets import add, shown
from tests.support.waiting import until

READS = ["/api/v1/status", "/api/v1/agents", "/api/v1/todos"]
TODOS = "/api/v1/todos"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def writes(services):
    return Writes(
        services.actions.todos,
        services.actions.queue,
        services.runner,
        Actor("API", "operator"),
        services.config.paseo_home,
    )


def reads(services):
    return Reads(services.snapshot(), services.todos.damage, "http://ops.test/")


@pytest.fixture
def api(services):
    presets = [{"label": "Quick", "provider": "claude"}, {"label": "Shop", "provider": "claude", "directory": "/shop"}]
    services.settings.change(lambda _: {"presets": presets, "queue_paused": True})
    return writes(services)


def test_each_credential_has_its_rights_and_no_more(run, sim, data):
    asker = add(sim, "Asker", script="@ask deploy --key hush")
    server = run(sim, PASEO_OPS_PASSWORD="act", PASEO_OPS_READ_TOKEN="look", PASEO_OPS_NAME="build")
    reader, writer = bearer("look"), bearer((data / "api-token").read_text().strip())
    assert [(data / name).stat().st_mode & 0o777 for name in ("api-token", "server.json")] == [0o600] * 2
    with server.client() as client:
        for path in [*READS, "/api/v2/status", "/api/%0A"]:
            reply = client.get(path, headers={"Accept": "text/html"})
            assert (reply.status_code, "PASEO_OPS_READ_TOKEN" in reply.json()["error"]) == (401, True)
        assert client.get(READS[0], headers=writer | {"Host": "rebound.test"}).status_code == 403
        assert client.get("/_ops/memory.csv", headers=reader).status_code == 401

        seen = until(lambda: (found := client.get(READS[0], headers=reader).json())["inbox"] and found)
        assert (seen["host"], seen["daemon"]["connected"], seen["counts"]["needs"]) == ("build", True, 1)
        assert [(each["title"], each["link"]) for each in seen["inbox"]] == [
            ("Asker", f"{server.url}/agent?id={asker.id}")
        ]
        assert not any("hush" in client.get(path, headers=reader).raise_for_status().text for path in READS)
        assert "hush" in client.get(READS[0], headers=writer).json()["inbox"][0]["request"]

        for path in (TODOS, "/api/v1/import"):
            assert client.post(path, json={"text": "No"}, headers=reader).status_code == 403
        client.post("/login", data={"name": "Ada", "password": "act"})
        assert (client.get(TODOS).status_code, client.post(TODOS, json={"text": "No"}).status_code) == (200, 401)

        client.headers.update(writer)
        first, again = (client.post(TODOS, json={"text": "Yes"}, headers={"Idempotency-Key": "k"}) for _ in range(2))
        assert (first.status_code, again.status_code, again.json()) == (201, 201, first.json())
        assert [todo["id"] for todo in client.get(TODOS).json()["todos"]] == first.json()["ids"]
        for reply, code, field in (
            (client.post(TODOS, json={"text": "Other"}, headers={"Idempotency-Key": "k"}), 409, "idempotency_key"),
            (client.post(TODOS, content=b"{"), 400, "body"),
            (client.post(TODOS, content=b"\xff"), 400, "body"),
            (client.post(TODOS, content=b" " * (5 << 20)), 413, "body"),
            (client.post("/api/v1/import", json={"file": "todos.json"}), 400, "file"),
            (client.get(TODOS, params={"limit": "many"}), 400, "limit"),
            (client.post(READS[1], json={}), 405, None),
            (client.delete(TODOS), 405, None),
            (client.post(f"{READS[1]}/{asker.id}/answer", json={}), 404, None),
        ):
            assert (reply.status_code, reply.json().get("field")) == (code, field)

    with server.client("127.0.0.2") as client:
        codes = [client.get(TODOS, headers=bearer("act")).status_code for _ in range(FREE_FAILURES + 1)]
        assert codes == [*[401] * FREE_FAILURES, 429]
        assert int(client.get(TODOS, headers=reader).headers["Retry-After"]) > 0
        assert client.get(TODOS, headers=writer).status_code == 200
    with server.client("127.0.0.3") as client:
        assert client.get(TODOS, headers=reader).status_code == 200


def test_pages_hold_each_record_once_while_the_list_changes(api, services, sim):
    ids = api.add({"text": "\n".join(f"Todo {number}" for number in range(7))})["ids"]
    first = reads(services).todos({"limit": "3"})
    services.todos.change(ids[2], lambda todo: todo.replace(deleted_at=todo.created_at))
    ids += api.add({"text": "Late"})["ids"]
    rest = reads(services).todos({"cursor": first["next_cursor"], "limit": "5"})
    assert [todo["id"] for todo in first["todos"] + rest["todos"]] == ids
    assert (first["total"], rest["next_cursor"], reads(services).todos({"done": "true"})["total"]) == (7, None, 0)

    agents = [add(sim, title) for title in ("One", "Two", "Gone")]
    until(lambda: len(services.fleet().agents) == 3)
    services.client.request("archive_agent_request", {"agentId": agents[2].id})
    until(lambda: reads(services).agents({})["total"] == 2)
    first = reads(services).agents({"limit": "1"})
    listed = first["agents"] + reads(services).agents({"cursor": first["next_cursor"]})["agents"]
    assert {each["title"]: each["state"] for each in listed} == {"One": "idle", "Two": "idle"}
    for query in ({"cursor": "nonsense"}, {"cursor": "é"}, {"limit": "0"}, {"limit": "1001"}, {"page": "2"}):
        with pytest.raises(BadField) as raised:
            reads(services).agents(query)
        assert [raised.value.field] == list(query)


def test_the_options_reach_the_todo_and_the_log(api, services):
    [first] = api.add({"text": "Schema", "queue": "Shop"})["ids"]
    options = {"project": "/api", "after": first, "queue": "Quick", "worktree": True, "start_now": True}
    added = api.add({"text": "- [x] Old\n- Endpoint\n  - Test it", **options})
    launches = [services.todos.items[each].queued.launch for each in (first, *added["ids"])]
    assert [(each.preset.label, each.directory, each.worktree, each.briefing) for each in launches] == [
        ("Shop", "/shop", False, True),
        ("Quick", "/api", True, False),
    ]
    todo = reads(services).todos({})["todos"][1]
    assert (todo["after"], todo["status"], todo["subtasks"][0]["title"]) == ((first,), "queued", "Test it")
    assert (todo["link"], added["skipped"]) == (f"http://ops.test/todos?todo={todo['id']}", "Skipped 1 ticked item.")
    assert [(each.who, each.outcome) for _, each in services.stored.activity.search("Add todo", 9)] == [
        ("API", "done")
    ] * 2


def test_bad_input_names_its_field_and_adds_nothing(api, services):
    [known] = api.add({"text": "Known"})["ids"]
    for body, field, words in (
        ([], "body", "JSON object"),
        ({}, "text", "required"),
        ({"txt": "A"}, "txt", "These are: text, project"),
        ({"text": 7}, "text", "string"),
        ({"text": " "}, "text", "Type a title"),
        ({"text": "A" * 3_000}, "text", "2000"),
        ({"text": "A", "project": "shop"}, "project", "absolute path"),
        ({"text": "A", "after": [known, "nope"]}, "after", f"{known}  Known"),
        ({"text": "A", "after": [known] * 2_000}, "after", "at most"),
        ({"text": "A", "queue": "quik"}, "queue", "The presets are: Quick, Shop."),
        ({"text": "A", "queue": "Quick"}, "project", "has no directory"),
        ({"text": "A", "worktree": True}, "worktree", "queued"),
        ({"text": "A", "queue": "Shop", "start_now": "no"}, "start_now", "boolean"),
    ):
        with pytest.raises(BadField) as raised:
            api.add(body)
        assert (raised.value.field, words in str(raised.value)) == (field, True), raised.value
    assert list(services.todos.items) == [known]


def test_a_retry_adds_nothing_whether_it_races_or_comes_after_a_restart(serve, sim):
    services, body = serve(sim), {"text": "One\nTwo", "idempotency_key": "k"}
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(writes(services).add, [body] * 8))
    services.stop()
    api = writes(services := serve(sim))
    assert {json.dumps(each) for each in replies} == {json.dumps(api.add(body))}
    with pytest.raises(KeyReused):
        api.add(body | {"project": "/shop"})
    assert list(services.todos.items) == replies[0]["ids"]
    assert len(api.add(body | {"idempotency_key": "other"})["ids"]) == 2


def test_what_is_unknown_is_not_given_as_zero(api, services, sim):
    sim.go_away()
    until(lambda: not services.fleet().daemon.connected)
    counts = reads(services).status({}).counts
    assert (counts.needs, counts.agents, reads(services).agents({})["daemon_connected"]) == (None, None, False)
    services.todos.damage = "todos.json cannot be read."
    assert reads(services).status({}).counts.todos is None
    with pytest.raises(StorageError):
        reads(services).todos({})


@pytest.mark.parametrize("typed", ["/srv/shop/", "~/shop"])
def test_a_last_slash_or_a_tilde_makes_no_second_project(api, monkeypatch, typed):
    monkeypatch.setenv("HOME", "/srv")
    [added] = api.add({"text": "Coupons", "project": typed})["ids"]
    assert api.todos.store.items[added].project == "/srv/shop"


def test_a_closed_agent_keeps_the_cost_that_the_daemon_has_forgotten(services, sim):
    spender = add(sim, script="@cost 1.5")
    until(lambda: services.fleet().recall(shown(services, spender)).cost)
    sim.do(spender.close)
    assert shown(services, spender, lambda agent: not agent.loaded).last_usage is None
    assert [agent["cost_usd"] for agent in reads(services).agents({})["agents"]] == [1.5]
