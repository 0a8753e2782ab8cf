import sqlite3
from contextlib import closing

from playwright.sync_api import expect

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
