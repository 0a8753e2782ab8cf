"""The Report page, and its downloads."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from paseo_ops.storage.database import Database
from paseo_ops.todos.model import Run, RunLaunch, Todo
from paseo_ops.todos.store import TodoStore
from paseo_ops.turns.journal import Journal
from paseo_ops.turns.model import Turn, TurnOutcome

LATE = datetime(2026, 3, 1, 23, 30, tzinfo=UTC)
"""Already 2 March in Berlin."""
PROJECT = "<img src=x onerror=alert(1)>"


def test_a_period_in_the_browsers_zone_is_shown_filtered_and_downloaded(sim, run, visit, data):
    began = LATE - timedelta(minutes=20)

    def todo(title, status, agent_id=None, **fields):
        run = Run(
            agent_id=agent_id, launch=RunLaunch(runtime="claude/opus"), status=status, started_at=began, changed_at=LATE
        )
        return Todo(title=title, project=f"/srv/{PROJECT}", created_at=began, runs=(run,), **fields)

    TodoStore(data).add([todo("Coupons", "delivered", "a", completed_at=LATE), todo("Webhooks", "failed")])
    with closing(Database(data)) as database:
        who = {"provider": "claude", "model": "opus"}
        Journal(database).add([Turn("a", TurnOutcome.COMPLETED, began, LATE, cost=3.5, cost_before=1, **who)])
    server = run(sim)
    tab = visit(server, "/report?from=2026-03-02&to=2026-03-08", timezone_id="Europe/Berlin")

    expect(tab.tile("Cost")).to_contain_text("$2.50")
    expect(tab.main.get_by_role("row", name=PROJECT).get_by_role("cell")).to_have_text(
        ["1", "0", "1", "0", "$2.50", "1", "20 min", "0 s"]
    )
    expect(tab.main.locator(".legendtext").first).to_contain_text("<img src=x")
    tab.page.set_viewport_size({"width": 390, "height": 2400})
    expect(tab.main.get_by_role("cell", name="Cost $2.50").first).to_be_in_viewport(ratio=1)
    with tab.page.expect_download() as download:
        tab.press("CSV")
    assert ",delivered,claude/opus," in download.value.path().read_text()
    tab.tile("Failed").click()
    expect(tab.titles()).to_have_text(["Webhooks"])
    tab.main.get_by_text("Today").click()
    expect(tab.tile("Delivered").locator(".value")).to_have_text("0")

    with server.client() as client:
        assert "0 delivered" in client.get("/_ops/report.md?from=2026-03-02&to=2026-03-08&zone=UTC").text
        for query in ("from=Friday", "zone=../../etc/passwd", "zone=Europe"):
            assert client.get(f"/_ops/report.csv?{query}").status_code == 400
