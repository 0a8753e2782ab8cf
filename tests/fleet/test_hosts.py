from paseo_ops.fleet.hosts import other_hosts, own_status, peer_inbox
from paseo_ops.peers.model import Peer, PeerState
from paseo_ops.views.hosts import host_rows
from paseo_ops.views.inbox import InboxQuery, inbox_tiles, needs_list
from paseo_ops.views.sidebar import sidebar
from tests.support.fake_peer import entry, status
from tests.support.fleets import ASKING, NOW, agent, ago, fleet


def online(port, document):
    return Peer(f"http://host:{port}", PeerState.ONLINE, None, document, NOW)


def with_peers(*peers, **fields):
    return fleet(agent("Asker", **ASKING), peers=peers, host_name="laptop", boot_id="own", **fields)


def test_peers_items_join_the_inbox_by_their_wait_and_its_count():
    build = status("build", entry("Old", since=ago(30), link="http://host:1/agent?id=a"), entry("New"), needs=5)
    joined = with_peers(online(1, build))
    rows = needs_list(joined, 100).rows
    assert [row.title for row in rows] == ["Old", "Asker", "New", "3 more on build"]
    assert (rows[0].facts, [(each.label, each.href) for each in rows[0].buttons]) == (
        ("on build",),
        [("Open on build", "http://host:1/agent?id=a")],
    )
    assert (sidebar(joined).count, inbox_tiles(joined)[0].value) == ("6", "3")
    assert own_status(joined, "", False).counts.needs == 1
    assert needs_list(joined, 1).more == 2
    assert [row.title for row in needs_list(joined, 9, InboxQuery(search="BUILD new")).rows] == ["New"]
    assert needs_list(joined, 9, InboxQuery(frozenset({"failed"}))).rows == []


def test_nothing_counts_twice():
    own, build = own_status(with_peers(), "", False), status("build", entry("Deploy"))
    through_a_tunnel = own.model_copy(update={"boot_id": "other", "host": "desk"})
    joined = with_peers(online(1, own), online(2, build), online(3, build), online(4, through_a_tunnel))
    assert [peer.name for peer in other_hosts(joined)] == ["build", "desk"]
    assert sidebar(joined).count == "2"

    low = entry("Low memory", id="memory", kind="memory")
    assert peer_inbox(with_peers(online(1, status("one", low)), online(2, status("two", low)))).count == 2


def test_a_peer_that_is_away_is_unknown_and_shows_its_last_data_with_its_age():
    away = Peer("http://host:1", PeerState.OFFLINE, "Nothing answers.", status("build", entry("Deploy")), ago(9))
    joined = with_peers(away, online(2, status("desk", connected=False)), Peer("http://host:3"))
    assert [page.badge.label for page in sidebar(joined).pages if page.badge] == ["1", "3 unknown"]
    rows = host_rows(joined)
    assert [(row.title, row.badge.label, row.figure) for row in rows] == [
        ("laptop", "Online", "1 needs you"),
        ("build", "Offline", ""),
        ("desk", "No daemon", ""),
        ("host:3", "Connecting", ""),
    ]
    assert (rows[1].at, rows[1].notes[1].text) == (
        ago(9),
        "Its last data: 1 needs you, 3 agents, 2 working, memory unknown.",
    )
