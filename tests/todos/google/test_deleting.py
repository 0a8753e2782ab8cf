import pytest

from paseo_ops import clock
from paseo_ops.todos.google.errors import GoogleError
from paseo_ops.todos.model import GoogleLink
from tests.support.fake_google import LIST

any_answer_for_a_deleted_task = pytest.mark.parametrize(
    "google", [{"deleted_answer": status} for status in (200, 404, 410)], indirect=True
)


def test_absence_from_a_listing_deletes_nothing(google, here):
    here.synced("Kept")
    google.stored[LIST].clear()
    here.sync()
    assert here.titles() == ["Kept"]


def test_a_todo_deleted_there_can_be_restored_and_goes_up_again(google, here):
    todo_id, task_id = here.synced("Back")
    google.delete(task_id)
    here.sync()
    assert (here.titles(), here[todo_id].deleted_by) == ([], "Google Tasks")
    here.edit(todo_id, deleted_at=None)
    here.sync()
    here.sync()
    assert here.titles() == [task["title"] for task in google.tasks()] == ["Back"]


def test_undoing_a_deletion_there_brings_the_same_todo_back(google, here):
    todo_id, task_id = here.synced()
    google.delete(task_id)
    here.sync()
    google.edit(task_id, deleted=False, title="Undone")
    here.sync()
    assert (list(here.store.items), here.titles()) == ([todo_id], ["Undone"])


@any_answer_for_a_deleted_task
def test_a_lagging_listing_does_not_bring_back_a_task_deleted_there(google, here):
    todo_id, task_id = here.synced()
    google.lag()
    google.delete(task_id)
    here.edit(todo_id, title="Edited meanwhile")
    assert here.sync() == here.sync() == {}
    assert (here.titles(), here[todo_id].title, google.tasks()) == ([], "Edited meanwhile", [])


def test_deleting_here_works_offline_and_reaches_google_later(google, here):
    todo_id, _ = here.synced()
    google.lag()
    here.delete(todo_id)
    google.fail("delete", 503)
    assert list(here.sync()) == [todo_id]
    here.restart()
    assert here.sync() == here.sync() == {}
    assert here.titles() == google.tasks() == []


@pytest.mark.parametrize("google", [{"deleted_answer": status} for status in (200, 400, 404, 410)], indirect=True)
def test_a_deletion_whose_reply_was_lost_is_not_owed_for_ever(google, here):
    todo_id, _ = here.synced()
    here.delete(todo_id)
    google.lose_reply("delete")
    with pytest.raises(GoogleError):
        here.sync()
    assert here.sync() == {}
    assert here[todo_id].google[LIST].deleting == ()


def test_a_proxys_404_is_not_taken_for_a_deletion(google, here):
    todo_id, _ = here.synced()
    here.edit(todo_id, title="Kept")
    google.fail("get", 404)
    with pytest.raises(GoogleError, match="is not Google"):
        here.sync()
    assert here.titles() == ["Kept"]


def test_a_todo_deleted_for_good_during_a_round_does_not_stop_the_others(google, here):
    gone = here.add("Gone")
    here.add("Stays")

    def purge(call):
        if call.name == "insert":
            with here.store.editing() as items:
                items.pop(gone, None)

    google.before = purge
    assert here.sync() == {}
    assert google.tasks()[-1]["title"] == "Stays"


def test_a_switched_off_todo_is_never_sent(google, here):
    here.add("Private", sync_to_google=False)
    here.sync()
    assert google.tasks() == []


def test_switching_off_takes_the_task_out_of_google_and_keeps_its_last_edit(google, here):
    todo_id, task_id = here.synced()
    google.edit(task_id, notes="Last words")
    here.edit(todo_id, sync_to_google=False, title="Private")
    here.sync()
    here.sync()
    assert (google.tasks(), here.titles(), here[todo_id].notes) == ([], ["Private"], "Last words")
    assert "Private" not in str(google.calls)
    here.edit(todo_id, sync_to_google=True)
    here.sync()
    assert [task["title"] for task in google.tasks()] == ["Private"]


@pytest.mark.parametrize("leaving", [{"sync_to_google": False}, {"deleted_at": clock.now(), "deleted_by": "Ada"}])
def test_a_kept_task_goes_its_own_way_and_is_joined_again_with_no_copy(google, here, leaving):
    todo_id, task_id = here.synced("Shared")
    here.edit(todo_id, keep_in_google=True, title="Private", **leaving)
    google.edit(task_id, notes="Theirs")
    assert here.sync() == here.sync() == {}
    assert ([task["title"] for task in google.tasks()], here[todo_id].notes) == (["Shared"], "")
    here.edit(todo_id, sync_to_google=True, deleted_at=None)
    here.sync()
    assert [(task["id"], task["title"]) for task in google.tasks()] == [(task_id, "Private")]
    assert (list(here.store.items), here[todo_id].notes) == ([todo_id], "Theirs")


def test_editing_a_todo_whose_task_google_never_had_sends_it_afresh(google, here):
    todo_id = here.add("Imported", google={LIST: GoogleLink(task_id="elsewhere")})
    here.edit(todo_id, title="Edited")
    assert here.sync() == here.sync() == {}
    assert here.titles() == [task["title"] for task in google.tasks()] == ["Edited"]
