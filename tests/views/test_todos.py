"""Which rows the Todos page has, in what order, and what each offers."""

from datetime import date, timedelta

import pytest

from paseo_ops.clock import EPOCH
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.mirror import DaemonView
from paseo_ops.fleet.progress import todo_counts
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.storage.settings import Settings
from paseo_ops.todos.cards import Card
from paseo_ops.todos.model import Launch, Queued, Run, Subtask, Todo
from paseo_ops.views.todos import SHOWN_BY, TodoQuery, todo_rows, todo_tiles
from tests.support import fleets
from tests.support.launching import PRESET

TODAY = date(2026, 3, 10)
ALWAYS = {
    "after",
    "complete",
    "reopen",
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


def with_headings(fleet, show=None, **query):
    def cards(run_id, limit):
        return [Card(run_id=run_id, position=0, at=EPOCH, outcome="waiting", reply="Which currency?")]

    return todo_rows(fleet, TodoQuery(TODAY, frozenset(SHOWN_BY.get(show, ())), **query), cards, {})[0]


def rows(fleet, **query):
    return [row for row in with_headings(fleet, **query) if row.style != "group"]


def ids(fleet, **query):
    return [row.id for row in rows(fleet, **query)]


def commands(row):
    return {button.command for button in row.buttons} - ALWAYS


def test_todos_never_given_a_place_are_listed_by_due_date_then_newest():
    fleet = fleet_of(todo("old"), todo("new", 1), todo("later", 2, due=date(2027, 1, 1)), todo("soon", due=TODAY))
    assert ids(fleet) == ["soon", "later", "new", "old"]


def test_each_tab_lists_its_own():
    fleet = fleet_of(todo("open", 1), todo("done", completed_at=EPOCH), todo("gone", deleted_at=EPOCH))
    tabs = [ids(fleet, show=tab) for tab in ("Open", "Done", "All", "Deleted")]
    assert tabs == [["open"], ["done"], ["open", "done"], ["gone"]]
    assert commands(rows(fleet, show="Deleted")[0]) == {"restore", "purge"}


def test_a_search_needs_every_word_in_any_case_and_any_field():
    fleet = fleet_of(todo("Straße", notes="refund", subtasks=(Subtask(title="Index"),)), todo("other", notes="refund"))
    assert ids(fleet, search="STRASSE index Refund") == ["Straße"]


def test_only_an_open_todo_due_before_today_is_overdue():
    past = TODAY - timedelta(days=1)
    fleet = fleet_of(todo("late", due=past), todo("today", due=TODAY), todo("done", due=past, completed_at=EPOCH))
    assert [row.id for row in rows(fleet, show="All") if any(note.tone == "red" for note in row.notes)] == ["late"]


def test_the_selected_todo_opens_into_subtasks_and_runs_even_past_the_page():
    subtasks = (Subtask(id="a", title="a"), Subtask(id="b", title="b"), Subtask(id="c", title="c", parent_id="a"))
    fleet = fleet_of(
        todo("new", 1), todo("old", subtasks=subtasks, runs=(Run(id="first"), Run(id="second", status="stopped")))
    )
    assert ids(fleet, selected="old", limit=1) == ["old", "old:a", "old:c", "old:b", "second", "first", "new"]


def test_a_briefing_shows_on_its_todo_without_opening_it():
    [row] = rows(fleet_of(with_run("t", "waiting", briefing=True, cursor={"turns": 1})))
    assert [note.text for note in row.notes if note.quoted] == ["Which currency?"]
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
        delivered("deleted").replace(deleted_at=EPOCH),
    ]
    fleet = fleets.fleet(fleets.agent("agent"), todos={each.id: each for each in todos})

    assert ids(fleet) == ["waits", "builds on it"]
    assert (ids(fleet, search="WAIT"), ids(fleet, search="other")) == (["waits"], [])
    assert set(ids(fleet, show="Done")) == {"merged", "archived in Paseo", "on the base"}


def test_each_todo_is_listed_and_counted_once_in_the_order_of_the_work():
    queued = Queued(launch=Launch(preset=PRESET, directory="/shop", prompt="Go"), by="Ada")
    todos = [
        todo("idea"),
        todo("next", queued=queued),
        with_run("busy", "working"),
        with_run("delivery", "delivered", branch={"name": "todo/delivery"}, workspace_id="shop"),
        with_run("broken", "failed"),
        todo("finished", completed_at=EPOCH),
    ]
    fleet = fleets.fleet(fleets.agent("agent"), todos={each.id: each for each in todos})
    assert " ".join(row.title for row in with_headings(fleet)) == (
        "Needs you broken To review delivery Running busy Queued next Backlog idea"
    )
    assert [tile.value for tile in todo_tiles(fleet, TodoQuery(TODAY))] == ["1"] * 6
    assert ids(fleet, limit=1, selected="finished") == ["broken", "finished"]


def test_a_running_todo_has_the_start_of_its_turn_and_stop():
    at_work = {"status": "running", "active_turn": {"turnId": "1", "startedAt": EPOCH.isoformat()}}
    [row] = rows(fleet_of(with_run("t", "working"), agent=at_work))
    assert (row.at, row.running, [each.label for each in row.buttons if each.prominent]) == (EPOCH, True, ["Stop"])


def test_a_jira_key_is_a_link_only_with_a_browse_url():
    for url, links in (("", []), ("https://acme.example", ["https://acme.example/browse/SHOP-1"])):
        [row] = rows(fleet_of(todo("SHOP-1"), jira_url=url))
        assert [button.href for button in row.buttons if button.href] == links


@pytest.mark.parametrize(
    ("status", "agent", "offered"),
    [
        ("working", {"status": "running"}, {"stop"}),
        ("waiting", {}, {"reply", "review", "set-aside", *LAUNCH}),
        ("blocked", {"status": "closed", "loaded": False}, {"reply", "resume", "set-aside", *LAUNCH}),
        ("reported", {}, {"accept", "reply", "review", "set-aside", *LAUNCH}),
        ("unread", {"status": "closed", "loaded": False}, {"read-result", "set-aside", *LAUNCH}),
        ("delivered", {}, {"reply", "review", "release"}),
        ("delivered", {"status": "closed", "loaded": False}, {"reply", "review", "resume"}),
    ],
)
def test_a_run_offers_what_applies_to_it(status, agent, offered):
    [row] = rows(fleet_of(with_run("t", status), agent=agent), show="All")
    assert commands(row) == offered


def test_with_the_daemon_away_only_what_needs_no_daemon_is_offered():
    [row] = rows(fleet_of(with_run("t", "reported"), connected=False))
    assert commands(row) == {"accept", "set-aside"}


def test_each_todo_is_counted_once_and_a_pending_request_counts_as_waiting():
    todos = [with_run(status, status) for status in ("working", "blocked", "failed", "delivered")]
    asking = {"status": "running", "pending_permissions": [{"id": "p"}]}
    assert todo_counts(fleet_of(*todos)) == {"running": 1, "waiting": 1, "open": 1, "done": 1}
    assert todo_counts(fleet_of(*todos, agent=asking)) == {"waiting": 2, "open": 1, "done": 1}


def test_only_the_head_of_the_queue_says_what_it_waits_for_and_a_todo_moves_within_its_group():
    queued = Queued(launch=Launch(preset=PRESET, directory="/shop", prompt="Go", worktree=True), by="Ada")
    todos = [todo("b", order=7, queued=queued), todo("between", order=5), todo("a", order=3, queued=queued)]
    head, second, _ = rows(fleet_of(*todos))
    assert (head.id, head.notes[0].text[:42], second.notes) == ("a", "The memory of the daemon's host is unknown", ())
    assert [each.ids for each in second.buttons if each.command in ("move-up", "move-down")] == [("b", "a")]
