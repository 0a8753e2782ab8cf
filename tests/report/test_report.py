"""A report's sums, from a real database. The period is 2 to 8 March, and hours count from its start."""

import csv
import io
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from markdown_it import MarkdownIt

from paseo_ops.errors import Refusal
from paseo_ops.report.build import build
from paseo_ops.report.model import Effort, Period
from paseo_ops.report.text import as_csv, as_markdown
from paseo_ops.storage.database import Database
from paseo_ops.todos.cards import Card, Cards
from paseo_ops.todos.model import Run, RunLaunch, Todo
from paseo_ops.turns.journal import Journal
from paseo_ops.turns.model import Turn, TurnOutcome

WEEK = Period(date(2026, 3, 2), date(2026, 3, 8), UTC)
HOUR, END = 3_600, 168


def at(hours):
    return None if hours is None else datetime(2026, 3, 2, tzinfo=UTC) + timedelta(hours=hours)


def turn(agent, start, end, before=None, cost=None, **fields):
    fields = {"outcome": TurnOutcome.COMPLETED, "provider": "claude", "model": "opus", "project": "/srv/shop", **fields}
    return Turn(agent, started_at=at(start), ended_at=at(end), cost=cost, cost_before=before, **fields)


def todo(name, status=None, changed=1, done=None, deleted=None, created=-100, runtime="claude/opus", **run):
    """Its run and its agent have its name."""
    fields = {"id": name, "agent_id": name, "launch": RunLaunch(runtime=runtime), "started_at": at(created), **run}
    runs = (Run(status=status, changed_at=at(changed), **fields),) if status else ()
    times = {"created_at": at(created), "completed_at": at(done), "deleted_at": at(deleted)}
    return Todo(id=name, title=name, project="/srv/shop", runs=runs, **times)


def report_of(folder, turns=(), todos=(), cards=(), period=WEEK, now=1_000):
    with closing(Database(folder)) as database:
        Journal(database).add(turns)
        Cards(database).put(
            Card(run_id=run, position=place, at=at(hours), outcome=outcome)
            for place, (run, hours, outcome) in enumerate(cards)
        )
        return build(database, todos, period, at(now))


def rows(report):
    return {row["id"]: row for row in csv.DictReader(io.StringIO(as_csv(report).decode("utf-8-sig")))}


def test_each_todo_counts_once_as_it_stood_when_the_period_ended(tmp_path):
    todos = [
        todo("delivered", "delivered", done=1),
        todo("delivered, then deleted", "delivered", done=1, deleted=2),
        todo("delivered, reopened later", "working", changed=END + 5),
        todo("blocked", "blocked", changed=-50, note="no key"),
        todo("blocked, delivered later", "delivered", changed=END + 5, done=END + 5),
        todo("failed", "failed", note="Rate limit"),
        todo("failed, then archived", "archived", changed=9),
        todo("subtasks open", "partial"),
        todo("never launched"),
        todo("ticked", "blocked", done=3),
        todo("old", "delivered", changed=-5, done=-5),
        todo("old, with a chat", "delivered", changed=-5, done=-5),
        todo("deleted", "blocked", deleted=3),
        todo("too new", created=END),
    ]
    cards = [("delivered, reopened later", 4, "delivered"), ("blocked, delivered later", 4, "blocked")]
    cards += [("failed, then archived", 4, "failed")]
    report = report_of(tmp_path, [turn("old, with a chat", 1, 2, 5, 6)], todos, cards)
    assert {name: row["status"] for name, row in rows(report).items()} == {
        **dict.fromkeys(["delivered", "delivered, then deleted", "delivered, reopened later"], "delivered"),
        **dict.fromkeys(["blocked", "blocked, delivered later"], "blocked"),
        **dict.fromkeys(["subtasks open", "never launched"], "open"),
        **dict.fromkeys(["failed", "failed, then archived"], "failed"),
        "ticked": "done_by_hand",
        "old, with a chat": "done_earlier",
    }
    assert "3 delivered, 2 blocked, 2 failed and 2 still open. Cost: $1.00." in as_markdown(report)
    assert "- **blocked** (shop): no key" in as_markdown(report)
    assert {group.name: group.results["open"] for group in report.models} == {"claude/opus": 1, "No agent": 1}


def test_cost_is_the_rise_of_each_running_total_and_unknown_is_not_zero(tmp_path):
    turns = [
        turn("a", -2, -1, 0, 40),
        turn("a", 1, 2, 40, 41.5),
        turn("a", 3, 4, 0, 0.25),  # Its provider began to count again.
        turn("a", END - 1, END + 1, 0.25, 9),
        turn("older than the journal", 1, 2, None, 70),
        turn("b", 1, 2, provider="codex", model="gpt-5", project="/srv/api"),
    ]
    report = report_of(tmp_path, turns, [todo("a", "working"), todo("b", "working", runtime="codex/gpt-5")])
    assert report.total.effort == Effort(turns=4, unpriced=2, dollars=1.75, working=5 * HOUR)
    assert {group.name: group.effort.cost for group in report.models} == {"claude/opus": 1.75, "codex/gpt-5": None}
    assert [(name, row["cost_usd"]) for name, row in rows(report).items()] == [("a", "1.7500"), ("b", "")]
    text = as_markdown(report)
    assert "Cost: at least $1.75." in text and "| not reported |" in text
    assert "No cost was reported for: claude/opus, 1 of 3 turns; codex/gpt-5, 1 of 1 turn." in text


def test_a_todo_pays_for_all_its_runs_and_their_descendants_under_its_own_project(tmp_path):
    twice = todo("twice", "working")
    twice = twice.replace(runs=(todo("first try", "failed").run, twice.run))
    turns = [
        turn("first try", 1, 2, 0, 1, project="/worktrees/x"),
        turn("twice", 1, 2, 0, 2),
        turn("child", -9, -8, 0, 50, parent_id="twice"),
        turn("grandchild", 1, 2, 0, 4, parent_id="child", model="haiku", project="/srv/api"),
        turn("own parent", 1, 2, 0, 8, parent_id="own parent", project="/home/shop"),
    ]
    report = report_of(tmp_path, turns, [twice])
    assert (report.todos[0].effort.dollars, report.outside_todos.dollars) == (7, 8)
    assert {group.name: group.effort.dollars for group in report.projects} == {"/home/shop": 8, "/srv/shop": 7}
    assert {group.name: group.effort.dollars for group in report.models} == {"claude/opus": 11, "claude/haiku": 4}


def test_waiting_is_for_an_answer_within_a_turn_and_for_a_decision_between_turns(tmp_path):
    todos = [
        todo("answered", "delivered", changed=9, done=9),
        todo("still blocked", "blocked", changed=-3),
        todo("set aside", "stopped", changed=7),
        todo("answered before", "working", changed=-1),
    ]
    turns = [turn("answered", 1, 3, waited=HOUR / 2), turn("answered", 8, 9), turn("answered", 20, 21)]
    cards = [
        *[("answered", 3, "blocked"), ("answered", 9, "delivered"), ("answered", 21, "waiting")],
        *[("still blocked", -3, "blocked"), ("set aside", 5, "waiting"), ("answered before", -9, "waiting")],
    ]
    report = report_of(tmp_path, turns, todos, cards, now=30)
    hours = {line.todo.id: (line.effort.working / HOUR, line.effort.waiting / HOUR) for line in report.todos}
    assert hours == {"answered": (3.5, 5.5), "still blocked": (0, 30), "set aside": (0, 2), "answered before": (0, 0)}


def test_a_turn_that_ended_unseen_has_a_cost_and_no_length(tmp_path):
    turns = [
        turn("replayed", 1, 90, 0, 2, outcome=TurnOutcome.UNKNOWN),
        turn("failed unseen", 1, 90, 0, 1, outcome=TurnOutcome.FAILED),
        turn("failed in sight", 1, 2, 0, 1, outcome=TurnOutcome.FAILED, watched=True),
    ]
    report = report_of(tmp_path, turns)
    assert report.total.effort == Effort(turns=3, dollars=4, working=HOUR, untimed=2)
    assert "Working time leaves out 2 turns" in as_markdown(report)


@settings(max_examples=15)
@given(some.lists(some.integers(-30, END + 30), min_size=2, max_size=12, unique=True), some.integers(2, 7))
def test_two_periods_add_up_to_the_one_that_they_make(tmp_path_factory, moments, split):
    spans = list(pairwise(sorted(moments)))[::2]
    turns = [turn("a", start, end, start + 30, end + 30, waited=600) for start, end in spans]
    cards, todos = [("a", end, "blocked") for _, end in spans], [todo("a", "blocked", changed=spans[-1][1])]
    periods = (WEEK, Period(WEEK.first, date(2026, 3, split), UTC), Period(date(2026, 3, split + 1), WEEK.last, UTC))
    whole, first, second = (
        report_of(tmp_path_factory.mktemp("data"), turns, todos, cards, period).total.effort for period in periods
    )
    assert [one + other for one, other in zip(first, second, strict=True)] == pytest.approx(list(whole))


def test_days_are_those_of_the_readers_zone_across_a_change_of_the_clocks(tmp_path):
    period = Period(date(2026, 3, 7), date(2026, 3, 9), ZoneInfo("America/New_York"))
    ends = (5 * 24 + 4.9, 6 * 24 + 4.9, 7 * 24 + 4.1, 8 * 24 + 4.1)
    report = report_of(tmp_path, [turn("a", end - 0.1, end, 0, 1) for end in ends], period=period)
    assert [(each.day.day, each.dollars) for each in report.days] == [(7, 1), (9, 1)]


def test_an_empty_report_says_why(tmp_path):
    report = report_of(tmp_path)
    assert "No turn has been recorded yet" in as_markdown(report) and rows(report) == {}


def test_foreign_text_stays_text_in_markdown_and_in_a_spreadsheet(tmp_path):
    title = "=1+1 | ![x](http://example.com) <b>\x1b[2J\n# é"
    odd = todo("odd", "failed", note="@SUM(A1) *so*\x1b[2J").replace(title=title, project="/srv/a|b")
    report = report_of(tmp_path, todos=[odd])
    html = MarkdownIt().enable("table").render(as_markdown(report))
    assert "<td>a|b</td>" in html and not any(tag in html for tag in ("<img", "<b>", "<em>", "\x1b"))
    assert (rows(report)["odd"]["title"], rows(report)["odd"]["note"]) == (f"'{title}", "'@SUM(A1) *so*\\x1b[2J")


@pytest.mark.parametrize(
    ("first", "last", "problem"),
    [
        ("2026-03-09", "2026-03-01", "after its end"),
        ("Friday", None, "“Friday” is not a day"),
        (None, "0001-01-01", ""),
    ],
)
def test_a_period_that_cannot_be_is_refused(first, last, problem):
    with pytest.raises(Refusal, match=problem or "this century"):
        Period.read(first, last, at(0))
