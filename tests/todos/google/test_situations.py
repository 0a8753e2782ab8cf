"""Faults that users of other Google Tasks clients have reported."""

import subprocess
import sys
import time
from datetime import date

import pytest

from paseo_ops.todos import checklist
from paseo_ops.todos.google.errors import GoogleError, Throttled
from paseo_ops.todos.google.sync import UPLOAD_GRACE
from paseo_ops.todos.model import Todo
from tests.support.fake_google import LIST
from tests.support.waiting import until

SYNC_ONCE = """
import sys, pathlib
from paseo_ops import clock
from paseo_ops.todos.google import api, credentials, merge, sync
from paseo_ops.todos.store import TodoStore
folder, url, list_id = sys.argv[1:]
tasks = api.TasksApi(credentials.load_account(f"{folder}/ada.json"), url)
sync.Sync(TodoStore(pathlib.Path(folder)), tasks, merge.ListRules(list_id, clock.now())).run()
"""


@pytest.fixture(params=["WEST+8", "EAST-13"])
def far_from_utc(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


def test_a_due_date_is_the_same_date_both_ways(google, here, far_from_utc):
    google.add("Down", due="2027-03-01T00:00:00.000Z")
    here.synced("Up", due=date(2027, 1, 1))
    assert google.sent("insert")[0].body["due"] == "2027-01-01T00:00:00.000Z"
    assert {todo.title: todo.due for todo in here.todos()} == {"Up": date(2027, 1, 1), "Down": date(2027, 3, 1)}


def test_completed_in_googles_app_is_done_here_and_still_present(google, here):
    _, task_id = here.synced()
    google.complete(task_id)
    here.sync()
    assert [todo.done for todo in here.todos()] == [True]


def test_all_arrive_later_and_nothing_is_deleted_when_a_page_fails(google, here):
    here.synced("On the last page")
    for number in range(249):
        google.add(f"Task {number}")
    google.fail("list", 503, after=1)
    with pytest.raises(GoogleError, match="503"):
        here.sync()
    assert here.titles() == ["On the last page"]
    here.sync()
    assert len(here.todos()) == len(google.tasks()) == 250


def test_an_insert_whose_reply_is_lost_leaves_one_copy_on_each_side(google, here):
    here.add("Once", notes="Plain")
    google.lose_reply("insert")
    with pytest.raises(GoogleError, match="did not answer"):
        here.sync()
    here.sync()
    assert [(todo.title, todo.notes) for todo in here.todos()] == [("Once", "Plain")]
    assert [(task["title"], task["notes"]) for task in google.tasks()] == [("Once", "Plain")]


def test_a_process_killed_during_an_insert_leaves_one_copy_on_each_side(google, here):
    here.add("Once")
    google.before = lambda call: call.name == "insert" and (process.kill(), process.wait())
    google.lose_reply("insert")
    with subprocess.Popen([sys.executable, "-c", SYNC_ONCE, here.folder, google.url, LIST]) as process:
        assert process.wait() == -9
    until(google.tasks)
    here.restart()
    here.sync()
    assert here.titles() == [task["title"] for task in google.tasks()] == ["Once"]


@pytest.mark.parametrize("carried_out", [False, True])
def test_the_todo_stays_when_an_insert_gets_503(google, here, carried_out):
    todo_id = here.add("Stays")
    google.fail("insert", 503, carried_out=carried_out)
    assert here.sync() == {todo_id: "Google answered HTTP 503."}
    assert here.sync() == {}
    assert here.titles() == [task["title"] for task in google.tasks()] == ["Stays"]


def test_the_todo_stays_and_is_sent_once_while_the_listing_lags(google, here):
    google.lag()
    here.synced("Answered")
    here.add("Unanswered")
    google.fail("insert", 503, carried_out=True)
    for _ in range(3):
        here.sync(grace=UPLOAD_GRACE)
    assert here.titles() == [task["title"] for task in google.tasks()] == ["Answered", "Unanswered"]


def test_clearing_a_due_date_sends_null_and_a_title_edit_sends_no_due(google, here):
    todo_id, _ = here.synced(due=date(2027, 1, 1))
    here.edit(todo_id, title="Renamed")
    here.sync()
    here.edit(todo_id, due=None)
    here.sync()
    assert [call.body for call in google.sent("patch")[-2:]] == [{"title": "Renamed"}, {"due": None}]


@pytest.mark.parametrize("google", [{"cuts_long_text": True}, {"cuts_long_text": False}], indirect=True)
def test_text_over_googles_limits_stays_whole_after_another_field_is_edited_there(google, here):
    title, notes = "t🙂" * 900, "n" * 20_000
    todo_id, task_id = here.synced(title, notes=notes)
    google.edit(task_id, due="2027-01-01")
    here.sync()
    assert google.tasks()[0]["notes"] == notes[:8_192]
    todo = here[todo_id]
    assert (todo.title, todo.notes, todo.due, todo.conflicts) == (title, notes, date(2027, 1, 1), ())


def test_a_refused_quota_stops_the_sync_and_it_resumes_with_no_duplicates(google, here):
    here.store.add(Todo(title=f"Task {number:03}") for number in range(300))
    google.fail("insert", 403, "quotaExceeded", after=100)
    with pytest.raises(Throttled):
        here.sync()
    assert len(google.sent("insert")) == 101
    here.sync(grace=UPLOAD_GRACE)
    assert sorted(task["title"] for task in google.tasks()) == here.titles() == [f"Task {n:03}" for n in range(300)]


@pytest.mark.parametrize("status", [404, 410])
def test_deleting_a_task_that_is_already_gone_there_succeeds(google, here, status):
    todo_id, _ = here.synced()
    google.stored[LIST].clear()
    google.fail("delete", status, "notFound")
    here.delete(todo_id)
    assert here.sync() == here.sync() == {}
    assert (here.titles(), len(google.sent("delete"))) == ([], 1)


def test_tasks_with_one_title_stay_apart(google, here):
    google.add("Water the plants")
    google.add("Water the plants")
    here.add("Water the plants")
    here.sync()
    here.sync()
    assert len(here.todos()) == len(google.tasks()) == 3


def test_notes_edited_there_and_a_subtask_and_the_title_here_all_survive(google, here):
    todo_id, task_id = here.synced()
    google.edit(task_id, notes="From the phone")
    here.store.change(todo_id, lambda todo: checklist.add_subtask(todo, "Step", None, "user").replace(title="Renamed"))
    here.sync()
    todo = here[todo_id]
    assert (todo.title, todo.notes, len(todo.subtasks), todo.conflicts) == ("Renamed", "From the phone", 1, ())
    assert [(task["title"], task["notes"]) for task in google.tasks()] == [("Renamed", "From the phone")]
