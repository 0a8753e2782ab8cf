from datetime import timedelta

import pytest

from paseo_ops import clock
from paseo_ops.todos import checklist
from paseo_ops.todos.model import Conflict, Subtask
from tests.support.fake_google import LIST, OTHER_LIST


def once_before(google, name, happen):
    def hook(call):
        if call.name == name:
            google.before = lambda call: None
            happen()

    google.before = hook


def test_a_round_with_nothing_new_only_lists_and_saves_nothing(google, here):
    google.add("Down", notes="Text")
    here.synced("Up")
    before, google.calls = here.store.items, []
    here.sync()
    assert [call.name for call in google.calls] == ["list"]
    assert here.store.items is before


def test_a_later_edit_there_wins_and_ours_stays_visible(google, here):
    todo_id, task_id = here.synced()
    here.edit(todo_id, title="Ours")
    google.edit(task_id, title="Theirs")
    here.sync()
    assert here.titles() == [google.tasks()[0]["title"]] == ["Theirs"]
    assert here[todo_id].conflicts == (Conflict(field="title", value="Ours", origin="here"),)


def test_a_later_edit_here_wins_and_theirs_stays_visible(google, here):
    todo_id, task_id = here.synced()
    google.edit(task_id, title="Theirs")
    here.edit(todo_id, title="Ours")
    here.sync()
    assert here.titles() == [google.tasks()[0]["title"]] == ["Ours"]
    assert here[todo_id].conflicts == (Conflict(field="title", value="Theirs", origin="Google"),)


def test_the_tail_of_long_notes_stays_visible_when_they_are_edited_there(google, here):
    todo_id, task_id = here.synced(notes="n" * 9_000)
    google.edit(task_id, notes="Short")
    here.sync()
    assert (here[todo_id].notes, here[todo_id].conflicts[0].value) == ("Short", "n" * 9_000)


def test_completing_and_reopening_here_reach_google(google, here):
    todo_id, _ = here.synced()
    here.store.change(todo_id, checklist.complete)
    here.sync()
    here.edit(todo_id, completed_at=None)
    here.sync()
    sent = [call.body for call in google.sent("patch")[-2:]]
    assert sent == [{"status": "completed"}, {"status": "needsAction", "completed": None}]


def test_completed_there_with_subtasks_open_here_does_not_flip(google, here):
    todo_id, task_id = here.synced(subtasks=[Subtask(title="Step")])
    google.complete(task_id)
    here.edit(todo_id, title="Renamed")
    for _ in range(3):
        here.sync()
        assert (here[todo_id].done, google.tasks()[0]["status"]) == (False, "completed")
    assert here[todo_id].google[LIST].remote.done


def test_what_was_finished_before_the_first_sync_stays_on_its_own_side(google, here):
    long_ago = clock.now() - timedelta(days=30)
    here.add("Old here", completed_at=long_ago)
    google.complete(google.add("Old there"), completed=long_ago.isoformat())
    here.sync()
    assert (here.titles(), [task["title"] for task in google.tasks()]) == (["Old here"], ["Old there"])


def test_a_title_emptied_there_is_kept_and_an_untitled_task_is_passed_over(google, here):
    google.edit(here.synced("Kept")[1], title="")
    google.add("")
    here.sync()
    assert here.titles() == ["Kept"]


@pytest.mark.parametrize("google", [{"enforces_etag": True}, {"enforces_etag": False}], indirect=True)
@pytest.mark.parametrize("moment", ["get", "patch"])
def test_an_edit_there_in_the_middle_of_a_round_survives(google, here, moment):
    todo_id, task_id = here.synced()
    here.edit(todo_id, title="Renamed")
    once_before(google, moment, lambda: google.edit(task_id, notes="Just now"))
    assert here.sync() == {}
    assert (google.tasks()[0]["title"], here[todo_id].notes) == ("Renamed", "Just now")


@pytest.mark.parametrize("moment", ["insert", "patch"])
def test_an_edit_here_during_a_call_is_sent_too(google, here, moment):
    todo_id = here.add("Task", notes="First")
    once_before(google, moment, lambda: here.edit(todo_id, notes="Second"))
    here.sync()
    here.sync()
    assert (google.tasks()[0]["notes"], here[todo_id].notes, here[todo_id].conflicts) == ("Second", "Second", ())


def test_a_lagging_listing_does_not_undo_an_edit(google, here):
    todo_id, _ = here.synced()
    google.lag()
    here.edit(todo_id, title="Renamed")
    here.sync()
    here.sync()
    assert here.titles() == ["Renamed"]


def test_going_back_to_an_earlier_list_makes_no_copies_and_brings_it_up_to_date(google, here):
    here.synced()
    here.sync(OTHER_LIST)
    google.edit(google.tasks(OTHER_LIST)[0]["id"], title="Renamed at work")
    here.sync(OTHER_LIST)
    here.sync(LIST)
    assert here.titles() == [task["title"] for task in google.tasks()] == ["Renamed at work"]


def test_the_default_list_under_its_real_id_makes_no_copies(google, here):
    here.add("Once")
    here.sync("@default")
    here.sync(LIST)
    assert here.titles() == [task["title"] for task in google.tasks()] == ["Once"]


def test_an_unanswered_upload_is_recognised_after_someone_removes_its_tag(google, here):
    here.add("Once", notes="Plain")
    google.fail("insert", 503, carried_out=True)
    here.sync()
    google.edit(google.tasks()[0]["id"], notes="Plain")
    here.sync()
    assert here.titles() == [task["title"] for task in google.tasks()] == ["Once"]


def test_a_second_copy_of_an_upload_is_removed_and_what_was_written_in_it_stays_visible(google, here):
    todo_id = here.add("Once")
    google.lag()
    google.fail("insert", 503, carried_out=True)
    here.sync()
    here.sync()
    first, second = google.tasks()
    google.edit(first["id"], title="Written in the copy")
    google.lag(False)
    here.sync()
    assert (google.tasks(), here.titles()) == ([second], ["Once"])
    assert [each.value for each in here[todo_id].conflicts] == ["Written in the copy"]


def test_one_refused_task_does_not_stop_the_others(google, here):
    refused = here.add("Refused")
    here.add("Accepted")
    google.fail("insert", 400, "invalid")
    assert here.sync() == {refused: "Google answered HTTP 400. It is invalid."}
    assert [task["title"] for task in google.tasks()] == ["Accepted"]
