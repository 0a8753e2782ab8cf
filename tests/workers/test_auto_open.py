import sqlite3
from contextlib import closing

import pytest

from paseo_ops.workers import auto_open
from tests.support.waiting import until


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(auto_open, "PAUSE_SECONDS", 0)


def settle(services):
    """Nothing shows that the worker has looked at a fleet and found nothing to do, so its step is run here."""
    services.publisher.publish()
    services.auto_open._step()


def switch(services, on):
    services.settings.change(lambda _: {"auto_open": on})
    settle(services)


def create(sim, services):
    workspace_id = sim.do(sim.world.add_workspace, "/srv/shop")["id"]
    until(lambda: workspace_id in services.client.view.workspaces)
    settle(services)
    return workspace_id


def rename(sim, services, workspace_id, title):
    workspace = sim.world.workspaces[workspace_id]
    sim.do(workspace.update, title=title)
    sim.do(sim.world.push, "workspace_update", {"kind": "upsert", "workspace": workspace})
    until(lambda: services.client.view.workspaces[workspace_id].title == title)
    settle(services)


def taken(services):
    return list(iter(services.auto_open.take, None))


def test_it_is_off_by_default_and_opens_only_what_is_created_or_updated_once_it_is_on(sim, services):
    _untouched, updated = create(sim, services), create(sim, services)
    assert taken(services) == []
    switch(services, True)
    assert taken(services) == []
    created = create(sim, services)
    rename(sim, services, updated, "Busy again")
    assert taken(services) == [created, updated]
    rename(sim, services, created, "Renamed")
    assert taken(services) == []


def test_switching_it_off_drops_what_was_queued(sim, services):
    switch(services, True)
    create(sim, services)
    switch(services, False)
    switch(services, True)
    assert taken(services) == []


def test_a_workspace_waits_for_a_page_that_is_free_and_for_its_turn_unless_it_is_removed(sim, services, monkeypatch):
    monkeypatch.setattr(auto_open, "PAUSE_SECONDS", 0.5)
    switch(services, True)
    first, removed, last = (create(sim, services) for _ in range(3))
    sim.do(sim.world.push, "workspace_update", {"kind": "remove", "id": removed})
    until(lambda: removed not in services.client.view.workspaces)
    settle(services)
    assert taken(services) == [first]
    assert until(services.auto_open.take) == last


def test_reconnects_and_restarts_repeat_nothing_and_miss_nothing(sim, serve):
    services = serve(sim)
    create(sim, services)
    switch(services, True)
    opened = create(sim, services)
    assert taken(services) == [opened]
    sim.go_away()
    until(lambda: not services.fleet().daemon.connected)
    meanwhile = sim.do(sim.world.add_workspace, "/srv/billing")["id"]
    sim.come_back()
    assert until(lambda: taken(services)) == [meanwhile]
    services.stop()

    services = serve(sim)
    settle(services)
    rename(sim, services, opened, "Renamed")
    assert taken(services) == []


@pytest.mark.parametrize("mended", [True, False])
def test_a_failed_save_is_tried_once_more_and_then_logged(sim, services, cleanup, monkeypatch, caplog, mended):
    assert auto_open.RETRY_SECONDS == 2
    monkeypatch.setattr(auto_open, "RETRY_SECONDS", 0.4)
    sql = cleanup.enter_context(closing(sqlite3.connect(services.database.file)))
    sql.execute("CREATE TRIGGER full BEFORE INSERT ON marks BEGIN SELECT RAISE(FAIL, 'disk is full'); END")
    switch(services, True)
    workspace_id = create(sim, services)
    assert taken(services) == [workspace_id]
    complaint = f"Auto open could not store that it opened {workspace_id}."
    assert complaint not in caplog.text
    if mended:
        sql.execute("DROP TRIGGER full")
    stored = "SELECT key FROM marks WHERE kind = 'opened'"
    until(lambda: services.database.query(stored) or complaint in caplog.text)
    assert (services.database.query(stored), caplog.text.count(complaint)) == (
        ([(workspace_id,)], 0) if mended else ([], 1)
    )
    rename(sim, services, workspace_id, "Renamed")
    assert taken(services) == []
