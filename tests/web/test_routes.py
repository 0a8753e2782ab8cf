from prometheus_client.parser import text_string_to_metric_families

from paseo_ops.todos.model import Todo
from paseo_ops.todos.store import TodoStore
from tests.support.fleets import add
from tests.support.server import STREAMLIT, Server
from tests.support.waiting import until

AWKWARD = 'a "quoted"\\ name\n} 1'


def scrape(client):
    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    samples = (sample for family in families for sample in family.samples)
    return {(each.name.removeprefix("paseo_ops_"), *each.labels.values()): each.value for each in samples}


def test_metrics_give_the_fleet_and_leave_out_what_is_unknown(run, sim, data):
    workspace = sim.do(sim.world.add_workspace, "/srv/shop", AWKWARD)
    sim.do(sim.world.add_agent, workspace, "Large", megabytes=40)
    add(sim, "Asking", script="@ask rm -rf build")
    gone = add(sim, "Gone")
    sim.do(gone.spawn, "vite", 20, "detach")
    sim.do(gone.close)
    TodoStore(data).add([Todo(title="One"), Todo(title="Two")])
    with run(sim).client() as client:
        figures = until(lambda: ("leftover_resident_bytes",) in (found := scrape(client)) and found)
        assert figures["daemon_up",] == 1
        states = ("needs_input", "failed", "ready", "working", "idle", "closed")
        assert [figures["agents", state] for state in states] == [1, 0, 0, 0, 1, 1]
        assert (figures["todos", "open"], figures["todos", "done"]) == (2, 0)
        for name in ("workspace_commit_bytes", "workspace_resident_bytes"):
            assert 40 << 20 < figures[name, AWKWARD, workspace["id"]] < 60 << 20
        assert 20 << 20 < figures["leftover_resident_bytes",] < 40 << 20
        assert "rm -rf" not in client.get("/metrics").text

        sim.go_away()
        until(lambda: client.get("/healthz").json() == {"daemon": "disconnected"})
        figures = scrape(client)
        assert figures["daemon_up",] == 0
        assert not {"agents", "inbox_items", "leftover_resident_bytes"} & {key[0] for key in figures}


def test_with_sign_in_metrics_take_only_their_token(run, sim):
    def statuses(server, offers):
        with server, server.client("127.0.0.2") as client:
            return [client.get("/metrics", headers={"Authorization": offer}).status_code for offer in offers]

    assert statuses(run(sim, PASEO_OPS_PASSWORD="act"), ["", "Bearer", "Bearer act"]) == [401] * 3
    server = run(sim, PASEO_OPS_PASSWORD="act", PASEO_OPS_METRICS_TOKEN="tökén\n")  # As read from a file.
    offers = ["Bearer tökén", "Bearer töké", "Basic tökén", "tökén"]
    assert statuses(server, [offer.encode() for offer in offers]) == [200, 401, 401, 401]


def test_a_server_that_cannot_start_says_why_in_one_line(run, sim, data, tmp_path):
    run(sim)
    for flags, cause in (([], "Another paseo-ops is using"), (["--server.baseUrlPath", "ops"], "server.baseUrlPath")):
        with Server(tmp_path / "second.log", {"PASEO_OPS_DATA_DIR": data}, [*STREAMLIT, *flags]) as second:
            assert second.process.wait(60) == 1
            assert cause in second.output.splitlines()[-1]
            assert "Traceback" not in second.output
