from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date

import pytest

from paseo_ops.config import Config
from paseo_ops.fleet import progress
from paseo_ops.services import Services
from paseo_ops.storage import folder
from paseo_ops.storage.database import Database
from paseo_ops.todos import checklist
from paseo_ops.todos.launch_options import LaunchOptions
from paseo_ops.todos.model import MAX_DEPTH, MAX_NOTES, MAX_SUBTASKS, MAX_TITLE
from paseo_ops.todos.store import TodoStore
from paseo_ops.views.todos import SHOWN_BY, UNFINISHED, group_of, matching_todos
from tests.support.acting import VIEWER, do, refusal
from tests.support.launching import PRESET


@pytest.fixture
def services(tmp_path):
    """Not started: the list needs no daemon and no worker."""
    with folder.held(tmp_path) as hold, closing(Database(tmp_path)) as database:
        yield Services(Config(paseo_ops_data_dir=tmp_path), hold, database, "", None)


@pytest.fixture
def actions(services):
    return services.actions.todos


@pytest.fixture
def todo(services, actions):
    """Gives the one todo as it is now."""
    do(services, actions.add("Coupons"))
    [todo_id] = services.todos.items
    return lambda: services.todos.items[todo_id]


def titles(services, show="Open"):
    fleet = services.snapshot()
    return [todo.title for todo in matching_todos(fleet) if group_of(fleet, todo) in SHOWN_BY.get(show, UNFINISHED)]


def test_a_paste_is_logged_by_the_todos_that_it_made(services, actions):
    do(services, actions.add("## Backend\n- [ ] Schema\n  - Tables\n- [x] Shipped\n- API\n---"))
    refusal(services, actions.add("- Again\n" * 6_000))
    logged = [(entry.target, entry.outcome) for _, entry in services.stored.activity.search("Add todo", 9)]
    assert logged == [("No todo", "refused"), ("Schema; API", "done")]


def test_a_change_to_a_subtask_names_it(services, actions, todo):
    assert do(services, actions.add_subtasks(todo(), "- Tabels\n- Index", None)) == "Added “Tabels”, “Index”."
    first, second = todo().subtasks
    assert do(services, actions.rename_subtask(todo(), first, "Tables ")) == "Renamed “Tabels” to “Tables”."
    assert do(services, actions.tick(todo(), first.id, True)) == "Ticked “Tables”."
    assert do(services, actions.remove_subtask(todo(), second.id)) == "Removed “Index”."


def ticked(todo):
    return {each.title for each in todo.subtasks if each.done}


def nest(services, todo, *names):
    """Each below the one before. Returns their ids."""
    ids = [None]
    for name in names:
        do(services, services.actions.todos.add_subtasks(todo(), name, ids[-1]))
        ids.append(todo().subtasks[-1].id)
    return ids[1:]


def test_a_pasted_list_keeps_its_order_and_loses_its_bullets(services, actions):
    pasted = "\ufeff- [ ] One\r\n\r\n2) Two\n• Three\n-\n[x] Four\n-5 °C alarm\n3.5 mm jack\n[docs] Seven\nOne"
    assert do(services, actions.add(pasted)) == "Added 7 todos. Skipped 1 ticked item."
    assert titles(services) == ["One", "Two", "Three", "-5 °C alarm", "3.5 mm jack", "[docs] Seven", "One"]


@pytest.mark.parametrize(
    ("pasted", "message"),
    [
        (" \n- \n[ ]", "Type a title, or paste up to 1,000 of them, one per line."),
        ("a\n" * 1_001, "Type a title, or paste up to 1,000 of them, one per line."),
        ("Fine\n" + "x" * (MAX_TITLE + 1), "Line 2: Title: should have at most 2000 characters."),
    ],
    ids=["empty", "too many", "too long"],
)
def test_a_bad_paste_adds_nothing(services, actions, pasted, message):
    assert (refusal(services, actions.add(pasted)), titles(services)) == (message, [])


def test_a_paste_is_added_last_with_its_project_subtasks_and_predecessor_and_queued_in_order(services, actions, todo):
    added, options = [], LaunchOptions(preset=PRESET, worktree=True)
    action = actions.add("- A\n  - [x] One\n  - Two\n    - Below\n- B", "/srv/shop", [todo().id], options, added.extend)
    assert do(services, action) == "Added and queued 2 todos with 3 subtasks."
    assert (titles(services), progress.queue(services.snapshot())) == (["Coupons", "A", "B"], added)
    outline = [(each.title, each.done, depth) for each, depth in checklist.outline(added[0])]
    assert outline == [("One", True, 0), ("Two", False, 0), ("Below", False, 1)]
    assert {(each.project, each.after, each.queued.launch.directory) for each in added} == {
        ("/srv/shop", (todo().id,), "/srv/shop")
    }
    do(services, actions.edit(added[0], {"project": "/srv/api"}))
    assert services.todos.items[added[0].id].queued.launch.directory == "/srv/api"


def test_a_move_or_a_new_name_is_refused_once_someone_else_has_made_one(services, actions, todo):
    do(services, actions.add("Docs"))
    first, second = matching_todos(services.snapshot())
    do(services, actions.move(second, first))
    assert refusal(services, actions.move(second, first)) == "The order has changed since you looked. Look again."
    assert titles(services) == ["Docs", "Coupons"]
    nest(services, todo, "Tabels")
    [subtask] = todo().subtasks
    do(services, actions.rename_subtask(todo(), subtask, " Tables "))
    assert "renamed meanwhile" in refusal(services, actions.rename_subtask(todo(), subtask, "Mine"))
    assert todo().subtasks == (subtask.replace(title="Tables"),)


def test_a_viewer_changes_nothing(services, actions):
    assert (services.runner.run(VIEWER, actions.add("Coupons")).status, titles(services)) == ("refused", [])


def test_the_longest_title_and_notes_reach_the_disk(services, actions, todo, tmp_path):
    do(services, actions.edit(todo(), {"title": "題" * MAX_TITLE, "notes": "🙂" * MAX_NOTES}))
    assert list(TodoStore(tmp_path).items.values()) == [todo()]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"title": "  "}, "Title: should have at least 1 character."),
        ({"notes": "x" * (MAX_NOTES + 1)}, "Notes: should have at most 100000 characters."),
        ({"project": "shop"}, "Project: must be an absolute path."),
        ({"jira_override": "142"}, "Jira key: must be a key such as ABC-123, or empty."),
    ],
)
def test_a_bad_edit_names_its_field_and_saves_no_other(services, actions, todo, fields, message):
    as_shown = todo()
    assert (refusal(services, actions.edit(as_shown, {"due": date(2026, 1, 2), **fields})), todo()) == (
        message,
        as_shown,
    )


def test_two_people_editing_different_fields_both_keep_their_change(services, actions, todo):
    as_shown, form = todo(), {"title": "Coupons", "notes": "", "due": None}
    assert do(services, actions.edit(as_shown, form | {"notes": "Percent only"})) == "Saved notes."
    assert do(services, actions.edit(as_shown, form | {"due": date(2026, 1, 2)})) == "Saved due date."
    assert (todo().title, todo().notes, todo().due) == ("Coupons", "Percent only", date(2026, 1, 2))


def test_the_second_edit_of_one_field_is_refused_unless_it_agrees(services, actions, todo):
    as_shown = todo()
    do(services, actions.edit(as_shown, {"notes": "First"}))
    do(services, actions.edit(as_shown, {"notes": "First"}))
    assert refusal(services, actions.edit(as_shown, {"notes": "Second"})).startswith("Someone else changed the notes")
    assert todo().notes == "First"


def test_subtasks_added_at_the_same_moment_all_arrive(services, actions, todo):
    adds = [actions.add_subtasks(todo(), str(number), None) for number in range(12)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda action: do(services, action), adds))
    assert sorted(int(each.title) for each in todo().subtasks) == list(range(12))
    assert {(each.source, each.added_by) for each in todo().subtasks} == {("user", "Ada")}


def test_ticking_takes_in_those_below_and_unticking_those_above(services, actions, todo):
    top, middle, _ = nest(services, todo, "top", "middle", "bottom")
    do(services, actions.tick(todo(), top, True))
    assert (ticked(todo()), todo().done) == ({"top", "middle", "bottom"}, False)
    do(services, actions.tick(todo(), middle, False))
    assert ticked(todo()) == {"bottom"}


def test_completing_ticks_every_subtask_and_a_new_one_reopens_what_is_above_it(services, actions, todo):
    top, _ = nest(services, todo, "top", "below")
    do(services, actions.complete(todo()))
    assert (ticked(todo()), titles(services, "Done")) == ({"top", "below"}, ["Coupons"])
    do(services, actions.add_subtasks(todo(), "late", top))
    assert (ticked(todo()), todo().done) == ({"below"}, False)


def test_a_subtask_that_a_person_has_not_seen_is_neither_ticked_nor_removed(services, actions, todo):
    [top] = nest(services, todo, "top")
    as_shown = todo()
    do(services, actions.add_subtasks(as_shown, "late", top))
    assert refusal(services, actions.complete(as_shown)) == "It has a new open subtask. Look again."
    for action in (actions.tick(as_shown, top, True), actions.remove_subtask(as_shown, top)):
        assert refusal(services, action) == "It has a new subtask below it. Look again."


def test_removing_a_subtask_removes_its_branch(services, actions, todo):
    _, middle, bottom = nest(services, todo, "top", "middle", "bottom")
    as_shown = todo()
    do(services, actions.remove_subtask(as_shown, middle))
    assert [(each.title, depth) for each, depth in checklist.outline(todo())] == [("top", 0)]
    assert refusal(services, actions.tick(as_shown, bottom, True)) == "That subtask has been removed."


def test_subtasks_are_refused_past_their_limits(services, actions, todo):
    deepest = nest(services, todo, *map(str, range(MAX_DEPTH)))[-1]
    assert refusal(services, actions.add_subtasks(todo(), "x", deepest)) == "Subtasks can nest at most 8 deep."
    do(services, actions.add_subtasks(todo(), "x\n" * (MAX_SUBTASKS - MAX_DEPTH - 1), None))
    assert (
        refusal(services, actions.add_subtasks(todo(), "x\ny", None)) == "Line 2: A todo can have at most 500 subtasks."
    )
    assert len(todo().subtasks) == MAX_SUBTASKS - 1


def test_a_delete_is_undone_whole(services, actions, todo):
    nest(services, todo, "top", "below")
    as_shown = todo()
    do(services, actions.delete(as_shown))
    assert (titles(services, "All"), titles(services, "Deleted")) == ([], ["Coupons"])
    assert refusal(services, actions.edit(as_shown, {"notes": "Late"})).startswith("That todo has been deleted by Ada.")
    do(services, actions.restore(todo()))
    assert todo().replace(updated_at=as_shown.updated_at) == as_shown


def test_only_a_todo_that_is_still_deleted_is_deleted_for_good(services, actions, todo):
    do(services, actions.delete(todo()))
    deleted = todo()
    do(services, actions.restore(deleted))
    assert refusal(services, actions.purge(deleted)) == "It is no longer among the deleted todos."
    do(services, actions.delete(todo()))
    do(services, actions.purge(todo()))
    assert refusal(services, actions.restore(deleted)) == "That todo has been deleted for good."


def test_turning_sync_off_keeps_the_google_task_unless_asked(services, actions, todo):
    for asked, kept in (({}, True), ({"keep_in_google": False}, False), ({}, True)):
        do(services, actions.edit(todo(), {"sync_to_google": False, **asked}))
        assert todo().keep_in_google == kept
        do(services, actions.edit(todo(), {"sync_to_google": True}))
