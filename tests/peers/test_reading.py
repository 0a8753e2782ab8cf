import gzip

import pytest

from paseo_ops.peers.model import PeerAddress, PeerState
from paseo_ops.peers.reader import MAX_REPLY_BYTES, PeerReader
from paseo_ops.workers.peers import PeerWatcher
from tests.support.fake_peer import FakePeer, entry, status
from tests.support.waiting import until


@pytest.fixture
def fake(cleanup):
    return cleanup.enter_context(FakePeer("build", entry("Deploy")))


@pytest.fixture
def reader(fake, cleanup):
    cleanup.callback((reader := PeerReader(PeerAddress(fake.url, "sesame"))).close)
    return reader


@pytest.fixture
def watch(cleanup):
    def start(*fakes, on_change=lambda: None):
        watcher = PeerWatcher([PeerAddress(each.url, "sesame") for each in fakes], on_change)
        watcher.interval = 0.02
        watcher.loop.start()
        cleanup.callback(watcher.close)
        cleanup.callback(watcher.loop.stop)
        return watcher

    return start


@pytest.mark.parametrize(
    ("reply", "state", "words"),
    [
        ((401, '{"error": "sesame is wrong"}'), PeerState.REFUSING, "PASEO_OPS_READ_TOKEN"),
        ((429,), PeerState.REFUSING, "for a while"),
        ((403,), PeerState.REFUSING, "PASEO_OPS_ALLOWED_HOSTS"),
        ((200, "<!doctype html>", "text/html; charset=utf-8"), PeerState.TOO_OLD, "Upgrade"),
        ((404,), PeerState.TOO_OLD, "Upgrade"),
        ((502,), PeerState.OFFLINE, "HTTP 502"),
        ((200, ""), PeerState.UNREADABLE, "not the status"),
        ((200, '{"host": "sesame"}'), PeerState.UNREADABLE, "not the status"),
        ((200, "[" * 100_000), PeerState.UNREADABLE, "not the status"),
        ((200, " " * (MAX_REPLY_BYTES + 1)), PeerState.UNREADABLE, "over 2 MB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_each_failure_is_told_apart_and_keeps_the_last_data(fake, reader, reply, state, words):
    good, before = fake.reply, reader.read()
    assert (before.state, before.name, fake.authorizations) == (PeerState.ONLINE, "build", ["Bearer sesame"])
    fake.answer(*reply)
    peer = reader.read()
    assert (peer.state, peer.status, peer.heard_at, peer.is_current) == (state, before.status, before.heard_at, False)
    assert words in peer.problem and "sesame" not in repr(peer)
    fake.reply = good
    assert reader.read().is_current


def test_the_token_follows_no_redirect_and_no_proxy(fake, cleanup, monkeypatch):
    other = cleanup.enter_context(FakePeer())
    monkeypatch.setenv("http_proxy", other.url)
    monkeypatch.setenv("no_proxy", "")
    cleanup.callback((reader := PeerReader(PeerAddress(fake.url, "sesame"))).close)
    fake.answer(302, Location=other.url)
    assert (reader.read().problem.startswith("It redirects"), other.authorizations) == (True, [])


def test_a_compressed_reply_is_not_unpacked(fake, reader):
    code, body, headers = fake.reply
    fake.reply = code, gzip.compress(body), headers | {"Content-Encoding": "gzip"}
    assert reader.read().state == PeerState.UNREADABLE


def test_a_reply_that_outlasts_the_deadline_is_given_up(reader, monkeypatch):
    monkeypatch.setattr("paseo_ops.peers.reader.TIMEOUT", -1)
    assert reader.read().problem.startswith("It did not answer within")


def test_links_lead_only_to_the_peers_own_pages_and_text_is_one_bounded_line(fake, reader):
    links = ["https://other.test/todos?todo=a-1", "javascript:alert(1)", "http://a//other.test", "http://a/@b", ""]
    fake.give(status("build", *(entry("x", link=link, request="rm") for link in links)))
    listed = reader.read().status.inbox
    assert [each.link for each in listed] == [f"{fake.url}/todos?todo=a-1", *[f"{fake.url}/"] * 4]
    assert not any(each.request for each in listed)
    fake.answer(200, status("build").model_dump_json().replace('"build"', f'"a\\nb{"c" * 9_000}"'))
    assert (reader.read().name[:4], len(reader.peer.name)) == ("a bc", 300)


def test_a_peer_that_hangs_or_ends_goes_offline_and_holds_up_no_other(fake, watch, cleanup, monkeypatch, caplog):
    with FakePeer("slow") as slow:
        watcher = watch(slow, fake)
        until(lambda: all(peer.is_current for peer in watcher.peers))
        slow.trickles = True
        asked = len(fake.authorizations)
        until(lambda: len(fake.authorizations) > asked + 2)
        fake.give(status("renamed"))
        until(lambda: watcher.peers[1].name == "renamed")
        assert watcher.peers[0].state == PeerState.ONLINE
        monkeypatch.setattr("paseo_ops.workers.peers.TIMEOUT", 0.1)
        until(lambda: watcher.peers[0].state == PeerState.OFFLINE)
        slow.trickles = False
        until(lambda: watcher.peers[0].is_current)
    until(lambda: "Nothing answers" in (watcher.peers[0].problem or ""))
    assert slow.url in caplog.text and "sesame" not in caplog.text


def test_a_refused_token_is_not_tried_at_every_round_and_memory_alone_is_no_news(fake, watch, cleanup):
    refusing, changes = cleanup.enter_context(FakePeer()), []
    refusing.answer(401)
    watcher = watch(refusing, fake, on_change=lambda: changes.append(1))
    until(lambda: len(changes) == 2)
    memory = {"held_bytes": 1, "headroom_bytes": 2, "total_bytes": 3, "sampled_at": entry("")["since"]}
    fake.give(status("build", entry("Deploy"), memory=memory))
    until(lambda: watcher.peers[1].status.memory and len(fake.authorizations) > 5)
    assert (len(changes), len(refusing.authorizations)) == (2, 1)
