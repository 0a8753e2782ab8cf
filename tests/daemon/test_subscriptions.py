"""Following and releasing streams, with legacy subscriptions and with owned ones."""

import pytest

from paseo_ops.daemon.client import Timing
from paseo_ops.daemon.connection import FOLLOW
from paseo_ops.daemon.errors import NoReply
from tests.support.fleets import add, tell
from tests.support.waiting import until


def listening(client):
    client.listen((heard := []).append)
    until(lambda: client.view.connected)
    return heard


def said(sim, client, heard, *agents):
    """What is heard when each of these agents says its own title."""
    heard.clear()
    for agent in agents:
        tell(sim, agent, f"@say {agent.record['title']}")
        until(lambda agent=agent: agent.record["status"] == "idle")
    last = add(sim)
    until(lambda: last.id in client.view.agents)
    items = [each.event.item for each in heard if each and each.event.item]
    return [item.text for item in items if item.type == "assistant_message"]


@pytest.mark.parametrize("modern", [False, True])
def test_every_listener_hears_each_followed_agent_once_however_it_came_to_be_followed(simulate, connect, modern):
    sim = simulate(modern=modern)
    a, b, c, stranger = (add(sim, title) for title in "abcx")
    client = connect(sim.address)
    heard, also = listening(client), listening(client)
    client.follow([a.id, b.id])
    client.follow([b.id, c.id])
    assert said(sim, client, heard, a, b, c, stranger) == ["a", "b", "c"]
    assert also == heard

    client.release([a.id, c.id])
    client.follow([a.id])
    assert said(sim, client, heard, a, b, c) == ["a", "b"]

    sim.send_raw(None)
    until(lambda: None in heard and client.view.connected)
    assert said(sim, client, heard, a, b, c) == ["a", "b"]

    client.release([a.id, b.id])
    client.request("project.list.request", {})
    assert said(sim, client, heard, a, b, c) == []
    assert [session.owned for session in sim.sessions] == [modern]


def test_an_owned_subscription_whose_name_never_came_is_not_doubled(simulate, connect):
    sim = simulate(modern=True)
    agent = add(sim, "a")
    client = connect(sim.address, Timing(request=0.5, first_retry=0.02))
    heard = listening(client)
    sim.unanswered.add(FOLLOW)
    with pytest.raises(NoReply):
        client.follow([agent.id])
    sim.unanswered.clear()
    until(lambda: None in heard and client.view.connected)
    client.follow([agent.id])
    assert said(sim, client, heard, agent) == ["a"]
