"""Archived agents are never listed, and those in use are there all the same."""

import pytest

from paseo_ops.crew.tree import preview_archive
from paseo_ops.demo.records import stamp
from paseo_ops.fleet.cost import cost_of, crew_spend, workspace_spend
from paseo_ops.fleet.reclaim import has_leftovers
from paseo_ops.workers import archive_fetcher
from tests.support.fleets import add, delete, restart, tell
from tests.support.launching import BLOCKED, DONE, Desk
from tests.support.waiting import until


@pytest.fixture(autouse=True)
def nothing_lingers(monkeypatch):
    monkeypatch.setattr(archive_fetcher, "KEEP_SECONDS", 0.5)


def archived(sim, title="Old", parent=None):
    return add(sim, title, parent, status="closed", archivedAt=stamp())


def settles_on(services, *simulated):
    def settled():
        services.archive_fetcher.loop.wake()
        return services.fleet().agents.keys() == {each.id for each in simulated}

    until(settled)
    return services.fleet()


@pytest.mark.parametrize("modern", [False, True])
def test_only_those_above_a_live_agent_with_a_process_or_on_a_page_are_fetched(simulate, serve, modern):
    sim = simulate(modern=modern)
    linked, *_ = (archived(sim) for _ in range(300))
    grandparent = archived(sim)
    live = add(sim, "Live", parent := archived(sim, parent=grandparent))
    leaky = archived(sim)
    sim.do(leaky.spawn, "node", 1, "detach")
    services = serve(sim)
    fleet = settles_on(services, live, parent, grandparent, leaky)
    assert has_leftovers(fleet, fleet.agents[leaky.id])
    assert sim.requests["fetch_agents_request"] == 2

    for agent_id in (linked.id, "no-such-agent"):
        services.archive_fetcher.wait_for(agent_id)
    assert services.fleet().agents[linked.id].title == "Old"
    assert [services.archive_fetcher.is_unknown(each) for each in (linked.id, "no-such-agent")] == [False, True]
    settles_on(services, live, parent, grandparent, leaky)
    assert linked.loads == 0

    restart(sim, services)
    assert services.fleet().agents.keys() >= {parent.id, grandparent.id, leaky.id}


def test_costs_outlast_an_archive_seen_or_unseen_and_come_back_with_the_agent(sim, serve):
    lead = add(sim, script="@cost 1")
    seen, unseen = add(sim, "Seen", lead, script="@cost 2"), add(sim, "Unseen", lead, script="@cost 4")
    below = add(sim, "Below", seen, script="@cost 8")
    services = serve(sim)
    until(lambda: len(services.fleet().remembered) == len(services.fleet().latest_turns) == 4)
    sim.do(sim.world.archive, seen)
    fleet = settles_on(services, lead, unseen)
    assert crew_spend(fleet, lead.id)[:3] == (4, 4, 15)
    assert [each.id for each in preview_archive(fleet.agents[lead.id], fleet.agents.values()).archived] == [
        lead.id,
        unseen.id,
    ]

    services.stop()
    sim.do(sim.world.archive, unseen)
    services = serve(sim)
    until(lambda: services.fleet().remembered.keys() == {lead.id})
    fleet = settles_on(services, lead)
    assert crew_spend(fleet, lead.id)[:3] == workspace_spend(fleet, lead.record["workspaceId"])[:3] == (4, 4, 15)

    tell(sim, below, "@say Back.")
    until(lambda: below.id in services.fleet().remembered and below.id not in services.fleet().ledger.entries)
    fleet = settles_on(services, lead, seen, below)
    assert (cost_of(fleet, fleet.agents[below.id]), crew_spend(fleet, lead.id)[:3]) == (8, (4, 4, 15))


def test_a_run_whose_agent_was_archived_while_nobody_looked_can_be_resumed(serve, sim):
    desk = Desk(serve, sim)
    todo = desk.reaches(desk.launch(BLOCKED), "blocked")
    desk.stop()
    sim.do(sim.world.archive, desk.agent(todo))
    desk.start()
    desk.reaches(todo, "archived")
    as_shown = desk.mirrored(todo, lambda agent: agent.archived_at)
    desk.do(desk.services.actions.agents.nudge(as_shown, DONE))
    desk.reaches(todo, "delivered")


def test_one_that_is_deleted_while_on_a_page_becomes_unknown(sim, serve, monkeypatch):
    monkeypatch.setattr(archive_fetcher, "KEEP_SECONDS", 600)
    linked, other, services = archived(sim), archived(sim), serve(sim)
    for each in (linked, other):
        services.archive_fetcher.wait_for(each.id)
    delete(sim, linked)
    until(lambda: services.archive_fetcher.is_unknown(linked.id))


def test_fetching_keeps_to_its_share_but_a_page_does_not_wait(sim, serve, monkeypatch):
    monkeypatch.setattr(archive_fetcher, "BURST", 0)
    add(sim, "Live", parent := archived(sim))
    linked, services = archived(sim), serve(sim)
    services.archive_fetcher.wait_for(linked.id)
    assert (linked.id in services.fleet().agents, parent.id in services.fleet().agents) == (True, False)
