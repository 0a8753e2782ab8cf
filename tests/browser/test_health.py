import sqlite3
from contextlib import closing

from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.support.fleets import add


def test_a_worker_that_keeps_failing_is_in_a_banner_the_metrics_and_the_health_route(run, sim, visit, data, settings):
    settings(sample_seconds=1)
    add(sim)
    server = run(sim)
    tab = visit(server)
    with closing(sqlite3.connect(data / "history.sqlite", isolation_level=None)) as sql, server.client() as client:
        assert 'paseo_ops_worker_up{worker="memory-recorder"} 1' in client.get("/metrics").text
        sql.execute("ALTER TABLE memory RENAME TO hidden")
        expect(tab.main).to_contain_text("Memory is not being recorded")
        assert client.get("/healthz").json() == {"daemon": "connected", "failing_workers": ["memory-recorder"]}
        assert 'paseo_ops_worker_up{worker="memory-recorder"} 0' in client.get("/metrics").text

        sql.execute("ALTER TABLE hidden RENAME TO memory")
        expect(tab.main).not_to_contain_text("Memory is not being recorded")
        assert client.get("/healthz").json() == {"daemon": "connected"}


def test_a_tab_is_never_asked_to_keep_a_message_that_it_could_later_miss(run, sim, visit):
    add(sim, "Writer")
    tab = visit(run(sim), "/crew")
    frames = []
    tab.page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    tab.page.reload()
    expect(tab.row("Writer")).to_be_visible()
    tab.settled()
    frames = [frame for frame in frames if isinstance(frame, bytes)]  # The feed's are text.
    assert max(map(len, frames)) > 10_000  # Streamlit's own threshold.
    assert not any(ForwardMsg.FromString(frame).metadata.cacheable for frame in frames)
