from dataclasses import replace

import pytest

from paseo_ops.daemon.connection import Message
from paseo_ops.daemon.errors import Unreachable
from paseo_ops.daemon.mirror import AgentMirror
from tests.support.fleets import add, tell
from tests.support.waiting import QUICK, until


def live(client):
    return until(lambda: client.view.connected and client.view)


def test_it_lists_past_two_thousand_and_shows_nothing_until_it_has_all(simulate, connect):
    sim = simulate(modern=True)
    sim.do(lambda: [sim.world.add_workspace(f"/srv/{n}") for n in range(201)])
    sim.do(lambda: [sim.world.add_agent(None, str(n), status="closed", background=n % 2) for n in range(2_201)])
    view = live(connect(sim.address))
    assert (list(view.agents), list(view.workspaces)) == (list(sim.world.agents), list(sim.world.workspaces))
    assert sim.requests == {"fetch_agents_request": 1 + 12, "fetch_workspaces_request": 2}


def test_the_backstop_finds_what_no_push_told_and_pushes_go_on(sim, connect):
    kept, deleted = add(sim), add(sim)
    client = connect(sim.address, replace(QUICK, backstop=0.05))
    live(client)
    sim.do(kept.record.update, title="Renamed in silence")
    sim.do(sim.world.agents.pop, deleted.id)
    until(lambda: [each.title for each in client.view.agents.values()] == ["Renamed in silence"])
    sim.unanswered.add("fetch_agents_request")
    sim.do(kept.update, title="Pushed")
    until(lambda: client.view.agents[kept.id].title == "Pushed")


def test_the_last_data_stays_while_the_daemon_is_away_and_is_then_replaced(sim, connect):
    old = add(sim, "Old")
    client = connect(sim.address)
    live(client)
    sim.go_away()
    view = until(lambda: not client.view.connected and client.view)
    assert list(view.agents) == [old.id] and view.lost_at
    sim.do(sim.world.agents.pop, old.id)
    new = add(sim, "New")
    sim.come_back()
    view = live(client)
    assert (list(view.agents), view.lost_at, view.problem) == ([new.id], None, None)


def test_after_a_restart_streams_are_followed_again_behind_a_gap(sim, connect):
    lead, client, streamed = add(sim), connect(sim.address), []
    client.listen(streamed.append)
    live(client)
    client.follow([lead.id])
    sim.restart()
    until(lambda: streamed and client.view.connected and client.view.agents[lead.id].status == "closed")
    assert lead.loads == 1
    tell(sim, lead, "@say back")
    until(lambda: len(streamed) == 5)
    kinds = [each and each.event.type for each in streamed]
    assert kinds == [None, "turn_started", "timeline", "timeline", "turn_completed"]


class Listing:
    """A mirror fed by hand, for orders of arrival that a daemon gives only by chance."""

    def __init__(self):
        self.sent = []
        self.mirror = AgentMirror(self)
        self.mirror.refresh()

    def send(self, kind, fields):
        self.sent.append(fields)

    def page(self, *records, cursor=None):
        entries, info = [{"agent": each} for each in records], {"hasMore": bool(cursor), "nextCursor": cursor}
        payload = {"requestId": self.sent[-1]["requestId"], "entries": entries, "pageInfo": info}
        return self.mirror.take(Message("fetch_agents_response", payload))

    def push(self, **payload):
        return self.mirror.take(Message("agent_update", {"kind": "upsert", **payload}))

    @property
    def titles(self):
        return {each.id: each.title for each in self.mirror.items.values()}


def record(agent_id, title="listed", second=5):
    return {"id": agent_id, "status": "idle", "title": title, "updatedAt": f"2026-03-01T12:00:0{second}Z"}


def test_a_page_gives_way_only_to_a_removal_or_a_later_push_that_overtook_it():
    listing = Listing()
    listing.push(kind="remove", agentId="removed")
    for agent_id, second in (("later", 6), ("earlier", 4), ("unlisted", 4)):
        listing.push(agent=record(agent_id, "pushed", second))
    listing.page(record("removed"), record("later"), record("earlier"))
    assert listing.titles == {"later": "pushed", "earlier": "listed", "unlisted": "pushed"}


def test_pushes_apply_in_arrival_order_and_a_repeat_is_no_change():
    listing = Listing()
    listing.page(record("a"))
    assert [listing.push(agent=record("a", "back in time", 1)) for _ in range(2)] == [True, False]
    assert listing.titles == {"a": "back in time"}


def test_it_subscribes_once_to_everyone_and_never_lists_the_archived():
    listing = Listing()
    listing.page(record("a"), cursor="next")
    listing.page(record("b"))
    listing.mirror.refresh()
    assert [("subscribe" in each, "filter" in each, each["page"]) for each in listing.sent] == [
        (True, True, {"limit": 1}),
        (False, False, {"limit": 200}),
        (False, False, {"limit": 200, "cursor": "next"}),
        (False, False, {"limit": 200}),
    ]


def test_one_bad_record_is_skipped_but_a_listing_of_only_bad_ones_is_not_an_empty_fleet():
    listing = Listing()
    listing.page(record("a"), {"id": 7}, None)
    assert listing.titles == {"a": "listed"}
    listing.mirror.refresh()
    with pytest.raises(Unreachable, match="Upgrade paseo-ops"):
        listing.page({"identity": "a"})
