"""Which rows the Todos page has, in what order, and what each offers."""

from datetime import date, timedelta

import pytest

from paseo_ops.clock import EPOCH
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.view import DaemonView
from paseo_ops.fleet.progress import todo_counts
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.storage.settings import Settings
from paseo_ops.todos.cards import Card
from paseo_ops.todos.model import Launch, Queued, Run, Subtask, Todo
from paseo_ops.views.queue_view import queue_rows
from paseo_ops.views.todo_view import TodoQuery, todo_rows, unmerged_rows
from tests.support import fleets
from tests.support.launching import PRESET

TODAY = date(2026, 3, 10)
ALWAYS = {
    "after",
    "complete",
    "review-changes",
    "move-to-project",
    "move-up",
    "move-down",
    "move-to-top",
    "edit",
    "add-subtask",
    "delete",
    "show-agent",
    "",
}
LAUNCH = {"launch", "queue"}


def todo(name, day=0, **fields):
    return Todo(id=name, title=name, created_at=EPOCH + timedelta(days=day), **fields)


def with_run(name, status, **fields):
    done = EPOCH if status == "delivered" else None
    return todo(name, completed_at=done, runs=(Run(id=f"{name} run", agent_id="agent", status=status, **fields),))


def fleet_of(*todos, connected=True, agent=None, **settings):
    agents = {"agent": Agent(**{"id": "agent", "status": "idle", "loaded": True, **(agent or {})})}
    return Fleet(
        DaemonView(connected, agents=agents), EPOCH, None, {each.id: each for each in todos}, Settings(**settings)
    )


def rows(fleet, **query):
    def cards(run_id, limit):
        return [Card(run_id=run_id, position=0, at=EPOCH, outcome="waiting", reply="Which currency?")]

    return todo_rows(fleet, TodoQuery(TODAY, **query), cards, {})[0]


def ids(fleet, **query):
    return [row.id for row in rows(fleet, **query)]


def commands(row):
    return {button.command for button in row.buttons} - ALWAYS


def test_todos_never_given_a_place_are_listed_by_due_date_then_newest():
    fleet = fleet_of(todo("old"), todo("new", 1), todo("later", 2, due=date(2027, 1, 1)), todo("soon", due=TODAY))
    assert ids(fleet) == ["soon", "later", "new", "old"]


def test_each_tab_lists_its_own():
    fleet = fleet_of(todo("open", 1), todo("done", completed_at=EPOCH), todo("gone", deleted_at=EPOCH))
    tabs = [ids(fleet, tab=tab) for tab in ("Open", "Done", "All", "Deleted")]
    assert tabs == [["open"], ["done"], ["open", "done"], ["gone"]]
    assert commands(rows(fleet, tab="Deleted")[0]) == {"restore", "purge"}


def test_a_search_needs_every_word_in_any_case_and_any_field():
    fleet = fleet_of(todo("Straße", notes="refund", subtasks=(Subtask(title="Index"),)), todo("other", notes="refund"))
    assert ids(fleet, search="STRASSE index Refund") == ["Straße"]


def test_only_an_open_todo_due_before_today_is_overdue():
    past = TODAY - timedelta(days=1)
    fleet = fleet_of(todo("late", due=past), todo("today", due=TODAY), todo("done", due=past, completed_at=EPOCH))
    assert [row.id for row in rows(fleet, tab="All") if any(note.tone == "red" for note in row.notes)] == ["late"]


def test_the_selected_todo_opens_into_subtasks_and_runs_even_past_the_page():
    subtasks = (Subtask(id="a", title="a"), Subtask(id="b", title="b"), Subtask(id="c", title="c", parent_id="a"))
    fleet = fleet_of(todo("new", 1), todo("old", subtasks=subtasks, runs=(Run(id="first"), Run(id="second"))))
    assert ids(fleet, selected="old", limit=1) == ["old", "old:a", "old:c", "old:b", "second", "first", "new"]


def test_a_briefing_shows_on_its_todo_without_opening_it():
    [row] = rows(fleet_of(with_run("t", "waiting", briefing=True, cursor={"turns": 1})))
    assert [block.html for block in row.blocks] == ["<p>Which currency?</p>\n"]
    assert [button.command for button in row.buttons if button.prominent] == ["reply"]


def test_a_request_shows_on_its_todo():
    [row] = rows(fleet_of(with_run("t", "working"), agent=fleets.ASKING))
    assert [note.text for note in row.notes] == ["make clean"]


def test_a_delivery_stays_in_sight_for_as_long_as_it_waits_in_its_worktree():
    def delivered(name, **fields):
        return with_run(name, "delivered", **{"branch": {"name": f"todo/{name}"}, "workspace_id": "shop", **fields})

    todos = [
        delivered("builds on it", started_at=EPOCH + timedelta(hours=1)),
        delivered("waits", started_at=EPOCH),
        delivered("merged", branch={"name": "todo/merged", "state": {"landing": "merged"}}),
        delivered("archived in Paseo", workspace_id="gone"),
        delivered("on the base", branch=None),
        delivered("deleted").but(deleted_at=EPOCH),
        delivered("reopened").but(completed_at=None),
    ]
    fleet = fleets.fleet(fleets.agent("agent"), todos={each.id: each for each in todos})

    def listed(**query):
        return [row.id for row in unmerged_rows(fleet, TodoQuery(TODAY, **query))[0]]

    assert listed() == ["waits", "builds on it"]
    assert (listed(search="WAIT"), listed(selected="waits")) == (["waits"], ["builds on it"])
    assert listed(search="other") == listed(tab="Done") == []


def test_a_jira_key_is_a_link_only_with_a_browse_url():
    for url, links in (("", []), ("https://acme.example", ["https://acme.example/browse/SHOP-1"])):
        [row] = rows(fleet_of(todo("SHOP-1"), jira_url=url))
        assert [button.href for button in row.buttons if button.href] == links


@pytest.mark.parametrize(
    ("status", "agent", "offered"),
    [
        ("working", {"status": "running"}, set()),
        ("waiting", {}, {"reply", "review", "set-aside", *LAUNCH}),
        ("blocked", {"status": "closed", "loaded": False}, {"reply", "resume", "set-aside", *LAUNCH}),
        ("reported", {}, {"accept", "reply", "review", "set-aside", *LAUNCH}),
        ("unread", {"status": "closed", "loaded": False}, {"read-result", "set-aside", *LAUNCH}),
        ("delivered", {}, {"reply", "review", "release"}),
        ("delivered", {"status": "closed", "loaded": False}, {"reply", "review", "resume"}),
    ],
)
def test_a_run_offers_what_applies_to_it(status, agent, offered):
    [row] = rows(fleet_of(with_run("t", status), agent=agent), tab="All")
    assert commands(row) == offered


def test_with_the_daemon_away_only_what_needs_no_daemon_is_offered():
    [row] = rows(fleet_of(with_run("t", "reported"), connected=False))
    assert commands(row) == {"accept", "set-aside"}


def test_each_todo_is_counted_once_and_a_pending_request_counts_as_waiting():
    todos = [with_run(status, status) for status in ("working", "blocked", "failed", "delivered")]
    asking = {"status": "running", "pending_permissions": [{"id": "p"}]}
    assert todo_counts(fleet_of(*todos)) == {"running": 1, "waiting": 1, "open": 1, "done": 1}
    assert todo_counts(fleet_of(*todos, agent=asking)) == {"waiting": 2, "open": 1, "done": 1}


def test_only_the_head_of_the_queue_says_what_it_waits_for_and_only_the_rest_can_move():
    launch = Launch(preset=PRESET, directory="/shop", prompt="Go")
    todos = [todo(name, order=place, queued=Queued(launch=launch, by="Ada")) for name, place in (("b", 7), ("a", 3))]
    head, second = queue_rows(fleet_of(*todos))
    assert (head.id, commands(head), head.notes[0].text[:42]) == (
        "queued:a",
        {"unqueue"},
        "The memory of the daemon's host is unknown",
    )
    assert (second.id, commands(second), second.notes) == ("queued:b", {"queue-move", "queue-first", "unqueue"}, ())
