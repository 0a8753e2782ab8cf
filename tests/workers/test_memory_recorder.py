import json
import time

from paseo_ops.fleet.memory import memory_usage
from paseo_ops.memory import known
from paseo_ops.memory.history import SPANS
from tests.support.fleets import add, delete, shown
from tests.support.waiting import until

WEEK = SPANS["7 days"]


def archive_workspace(sim, workspace_id):
    sim.do(sim.world.workspaces.pop, workspace_id)
    sim.do(sim.world.push, "workspace_update", {"kind": "remove", "id": workspace_id})


def test_a_culprit_and_its_workspace_are_named_after_both_are_gone_and_the_server_has_restarted(serve, sim):
    services, lead = serve(sim), add(sim, "Reindex", megabytes=1)
    sim.do(lead.spawn, "java", 30)
    workspace_id = shown(services, lead).workspace_id
    services.sample_now()
    until(lambda: services.stored.history.peaks(WEEK, time.time()))
    delete(sim, lead)
    archive_workspace(sim, workspace_id)
    services.stop()

    services = serve(sim)
    [peak] = services.stored.history.peaks(WEEK, time.time())
    assert (peak.name, peak.workspace, peak.process, peak.process_size >> 20 in range(30, 45)) == (
        "Reindex",
        "shop",
        "java",
        True,
    )
    assert services.fleet().workspace_label(workspace_id) == "shop (archived)"


def test_a_workspace_that_was_archived_before_it_was_met_is_named_from_the_daemons_disk(serve, sim):
    workspace_id = add(sim, megabytes=1).record["workspaceId"]
    archive_workspace(sim, workspace_id)
    (sim.home / "projects").mkdir(exist_ok=True)
    (sim.home / "projects/workspaces.json").write_text(json.dumps([{"workspaceId": workspace_id, "title": "Spike"}]))
    services = serve(sim)
    until(lambda: [group.label for group in memory_usage(services.fleet()).groups] == ["Spike (archived)"])


def test_agents_that_are_gone_are_forgotten_oldest_first_unless_they_left_a_process(sim, services, monkeypatch):
    monkeypatch.setattr(known, "KEPT_AFTER_LEAVING", 1)

    def met(title):
        simulated = add(sim, title)
        until(lambda: simulated.id in services.fleet().known_agents)
        return simulated

    leaver, *others, _ = map(met, ["Leaver", "Old", "Recent", "Live"])
    sim.do(leaver.spawn, "vite", 1, "detach")
    for simulated in (leaver, *others):
        delete(sim, simulated)
    until(lambda: len(services.fleet().agents) == 1)
    services.sample_now()
    until(lambda: {each.name for each in services.fleet().known_agents.values()} == {"Leaver", "Recent", "Live"})
