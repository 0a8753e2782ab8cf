from datetime import timedelta

import pytest

from paseo_ops import clock
from paseo_ops.actions.launch import QueueActions
from paseo_ops.actions.runner import Actor
from paseo_ops.daemon.mirror import DaemonView
from paseo_ops.errors import Refusal
from paseo_ops.fleet.queue import queue_head
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos import checklist
from paseo_ops.todos.launch_options import queued_launch
from paseo_ops.todos.model import Launch, Queued
from tests.support.launching import PRESET


def subtasks(todo):
    return [("x " if each.done else "") + each.title for each in todo.subtasks]


@pytest.fixture
def family(here, google):
    """The ids of a todo, of its task, and of that task's two subtasks."""
    parent = google.add("Release")
    tag = google.add("Tag", parent=parent, position="2", notes="as\nv2", due="2027-01-05T00:00:00Z")
    build = google.add("Build", parent=parent, position="1")
    here.sync()
    [todo] = here.todos()
    return todo.id, parent, build, tag


def test_subtasks_come_in_below_their_parent_and_follow_it(here, google, family):
    todo, parent, build, tag = family
    assert subtasks(here[todo]) == ["Build", "Tag as v2 (due 2027-01-05)"]
    google.edit(tag, title="Sign", notes=None, due=None)
    for task in (parent, build, tag):
        google.complete(task)
    here.restart()
    here.sync()
    assert (subtasks(here[todo]), here[todo].done) == (["x Build", "x Sign"], True)
    google.delete(build)
    google.edit(tag, parent=None)
    here.sync()
    assert (subtasks(here[todo]), here.titles(), google.sent("insert", "patch")) == ([], ["Release", "Sign"], [])


def test_a_tick_goes_back_once_and_a_removed_subtask_stays_in_google_only(here, google, family):
    todo, _, build, tag = family
    first, second = here[todo].subtasks
    here.store.change(todo, lambda todo: checklist.remove_subtask(checklist.tick(todo, first.id, True), second.id))
    google.lag()
    for _ in range(2):
        assert here.sync() == {}
    google.lag(False)
    google.edit(tag, title="Sign")
    here.sync()
    assert [(call.task_id, call.body) for call in google.sent("patch", "delete")] == [(build, {"status": "completed"})]
    assert (subtasks(here[todo]), here.titles()) == (["x Build"], ["Release"])


def test_a_todo_that_was_deleted_in_google_is_restored_with_its_subtasks(here, google, family):
    todo, *tasks = family
    for task in tasks:
        google.delete(task)
    here.sync()
    here.edit(todo, deleted_at=None)
    for _ in range(2):
        here.sync()
    assert (len(here[todo].subtasks), here.titles()) == (2, ["Release"])


def test_a_todo_stays_one_when_indented_and_open_work_below_an_old_task_is_not_lost(here, google):
    old = google.add("Old")
    google.complete(old, completed=(clock.now() - timedelta(days=9)).isoformat())
    google.add("Left over", parent=old)
    (first, parent), (_, child) = here.synced("First"), here.synced("Second")
    google.edit(child, parent=parent)
    here.sync()
    assert (here.titles(), here[first].subtasks) == (["First", "Left over", "Second"], ())


@pytest.mark.parametrize("changed", [1, 2], ids=["task", "subtask"])
def test_a_change_from_google_holds_a_queued_todo_until_a_person_confirms_that_change(here, google, family, changed):
    def fleet():
        return Fleet(DaemonView(), clock.now(), todos=here.store.items)

    todo, queue, ada = family[0], QueueActions(here.store, fleet), Actor("Ada", "operator")
    here.edit(todo, queued=Queued(launch=Launch(preset=PRESET, directory="/srv", prompt="Go"), by="Ada"))
    here.edit(todo, notes="Typed here")
    here.sync()
    assert queue_head(fleet())
    google.edit(family[changed], title="Drop the tables")
    here.sync()
    as_shown = here[todo]
    here.edit(todo, notes="Typed later")
    assert not queue_head(fleet())
    with pytest.raises(Refusal, match="changed again"):
        queue.confirm_change(as_shown).run(ada)
    queue.confirm_change(here[todo]).run(ada)
    assert "Drop the tables" in queued_launch(queue_head(fleet()), fleet().settings).prompt
