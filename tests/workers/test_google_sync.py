import threading
from pathlib import Path

import pytest

from paseo_ops import clock
from paseo_ops.errors import Refusal
from paseo_ops.todos.google.api import THROTTLED
from paseo_ops.todos.model import Todo
from paseo_ops.workers import google_sync
from paseo_ops.workers.google_sync import GoogleSync, Preview, SyncStatus
from tests.support.acting import OPERATOR, do
from tests.support.fake_google import LIST, OTHER_LIST, FakeGoogle
from tests.support.waiting import until


@pytest.fixture
def credentials():
    return Path.home() / ".google_workspace_mcp" / "credentials" / "ada@example.com.json"


@pytest.fixture
def google(cleanup, credentials, monkeypatch):
    monkeypatch.setattr(GoogleSync, "after_change_seconds", 0.01)
    google = cleanup.enter_context(FakeGoogle())
    google.write_credentials(credentials)
    return google


@pytest.fixture
def services(google, serve, sim):
    return serve(sim, paseo_ops_google_api=google.url)


def after(services, action):
    """Does it, and returns the status of the round that it sets off."""
    before = services.google.status
    do(services, action)
    return until(lambda: (now := services.google.status) is not before and has_ended(now) and now)


def has_ended(status):
    return not status.running and status != SyncStatus()


def start(services, list_id=LIST):
    return after(services, services.actions.settings.start_sync("", list_id))


def sync_now(services):
    return after(services, services.google.sync_now())


def there(google, list_id=LIST):
    return sorted(task["title"] for task in google.tasks(list_id))


def here(services):
    return {todo.title: todo for todo in services.todos.items.values()}


def test_sync_is_off_by_default_and_makes_no_request(google, services):
    do(services, services.actions.todos.add("Local"))
    assert services.runner.run(OPERATOR, services.google.sync_now()).message == "Google sync is off."
    until(lambda: services.fleet().todos)
    services.stop()
    assert (google.calls, services.google.pending(), services.google.status) == ([], 0, SyncStatus())


def test_the_demo_never_calls_google(google, serve, sim):
    services = serve(sim, paseo_ops_google_api=google.url, paseo_ops_demo=True)
    with pytest.raises(Refusal, match="The demo never"):
        services.google.lists("")
    assert start(services).error == "The demo never reads credentials or calls Google."
    assert google.calls == []


def test_the_account_and_its_lists_are_offered(services):
    account, lists = services.google.lists("")
    assert account == "ada@example.com"
    assert [(each.id, each.title) for each in lists] == [(LIST, "My Tasks"), (OTHER_LIST, "Work")]


def test_the_preview_changes_nothing_and_the_first_sync_does_what_it_said(google, services):
    finished, private = Todo(title="Finished", completed_at=clock.now()), Todo(title="Private", sync_to_google=False)
    services.todos.add([Todo(title="Ours"), finished, private])
    google.add("Theirs")
    google.complete(google.add("Finished there"))
    before = services.todos.items
    assert services.google.preview("", LIST) == Preview(up=["Ours"], down=["Theirs"], staying=2)
    assert (services.todos.items, google.sent("insert", "patch", "delete")) == (before, [])

    assert start(services).error is None
    assert there(google) == ["Finished there", "Ours", "Theirs"]
    assert sorted(here(services)) == ["Finished", "Ours", "Private", "Theirs"]
    assert services.google.preview("", LIST) == Preview(up=[], down=[], staying=2)


def test_a_change_of_list_is_previewed_and_leaves_the_old_list_alone(google, services):
    google.add("Home")
    google.add("Work", OTHER_LIST)
    start(services)
    assert services.google.preview("", OTHER_LIST) == Preview(up=["Home"], down=["Work"], staying=0)
    start(services, OTHER_LIST)
    assert (there(google), there(google, OTHER_LIST)) == (["Home"], ["Home", "Work"])


def test_a_local_change_goes_up_soon_and_is_pending_until_then(google, services):
    start(services)
    pending = []
    google.before = lambda call: call.name == "insert" and pending.append(services.google.pending())
    after(services, services.actions.todos.add("Draft"))
    after(services, services.actions.todos.edit(here(services)["Draft"], {"title": "Final"}))
    assert (there(google), pending, services.google.pending()) == (["Final"], [1], 0)
    after(services, services.actions.todos.delete(here(services)["Final"]))
    assert there(google) == []


@pytest.mark.parametrize(("change", "undo"), [("complete", "reopen"), ("delete", "restore")])
def test_undoing_what_the_last_round_brought_goes_up_soon_too(google, services, change, undo):
    task_id = google.add("Task")
    start(services)
    getattr(google, change)(task_id)
    sync_now(services)
    do(services, getattr(services.actions.todos, undo)(here(services)["Task"]))
    until(lambda: [task["status"] for task in google.tasks()] == ["needsAction"], timeout=10)


def test_a_refused_task_is_named_and_does_not_set_off_round_after_round(google, services):
    do(services, services.actions.todos.add("Refused"))
    google.fail("insert", 400, "invalid", times=float("inf"))
    assert start(services).refused == {here(services)["Refused"].id: "Google answered HTTP 400. It is invalid."}
    services.publisher.publish()
    with pytest.raises(AssertionError):
        until(lambda: len(google.sent("list")) > 1, timeout=0.7)
    assert services.google.pending() == 1


def test_throttling_doubles_the_wait_up_to_its_limit_and_then_the_sync_goes_on(google, services, monkeypatch):
    monkeypatch.setattr(google_sync, "FIRST_RETRY", 0.01)
    monkeypatch.setattr(google_sync, "LAST_RETRY", 0.03)
    waits = []
    google.before = lambda call: call.name == "list" and waits.append(services.google.status.retry_seconds)
    google.fail("list", 429, "rateLimitExceeded", times=4)
    start(services)
    status = until(lambda: services.google.status.synced_at and services.google.status)
    assert (waits, status.error, status.retry_seconds) == ([0, 0.01, 0.02, 0.03, 0.03], None, 0)


def test_a_local_change_does_not_cut_the_wait_short_but_sync_now_does(google, services):
    google.fail("list", 403, "rateLimitExceeded")
    assert start(services) == SyncStatus(error=THROTTLED, retry_seconds=30)
    do(services, services.actions.todos.add("Later"))
    with pytest.raises(AssertionError):
        until(google.tasks, timeout=0.7)
    assert sync_now(services).error is None
    assert there(google) == ["Later"]


def test_a_revoked_token_is_said_plainly_and_a_replaced_file_works_without_a_restart(google, services, credentials):
    synced_at = start(services).synced_at
    google.revoke()
    status = sync_now(services)
    assert "expired or was revoked" in status.error and status.synced_at == synced_at
    google.write_credentials(credentials)
    assert sync_now(services).error is None


def test_nothing_waits_on_a_slow_google_and_switching_off_ends_the_round(google, services, cleanup):
    asked, answer = threading.Event(), threading.Event()
    cleanup.callback(answer.set)
    google.before = lambda call: call.name == "insert" and (asked.set(), answer.wait())
    do(services, services.actions.todos.add("First\nSecond"))
    do(services, services.actions.settings.start_sync("", LIST))
    until(asked.is_set)
    do(services, services.actions.todos.add("Third"))
    assert (len(services.snapshot().todos), services.google.pending(), services.google.status.running) == (3, 3, True)
    do(services, services.actions.settings.change(services.settings.current, {"google_enabled": False}))
    answer.set()
    until(lambda: services.google.status == SyncStatus())
    assert there(google) == ["First"]


def test_a_restarted_server_syncs_at_once_and_makes_no_copies(google, serve, sim, services):
    do(services, services.actions.todos.add("Ours"))
    start(services)
    services.stop()
    google.add("Meanwhile")
    services = serve(sim, paseo_ops_google_api=google.url)
    until(lambda: services.google.status.synced_at)
    assert sorted(todo.title for todo in services.todos.items.values()) == there(google) == ["Meanwhile", "Ours"]
