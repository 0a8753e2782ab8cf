"""The Inbox's filters, what its rows add, the palette and marked rows."""

from collections import Counter
from dataclasses import replace

import pytest

from paseo_ops.daemon.workspace import Workspace
from paseo_ops.errors import Refusal
from paseo_ops.fleet.projects import agents_projects, project_names
from paseo_ops.todos.model import Run, Todo
from paseo_ops.turns.model import Turn, TurnOutcome
from paseo_ops.views import palette
from paseo_ops.views.controls import agents as on_agent
from paseo_ops.views.controls.control import MarkedRow
from paseo_ops.views.crew import CrewQuery, crew_view
from paseo_ops.views.inbox import InboxQuery, inbox_tiles, needs_list, results_list
from paseo_ops.views.markup.markdown import first_lines
from tests.support.acting import OPERATOR, VIEWER
from tests.support.fleets import ASKING, agent, ago, fleet, unread

SHOP = {"projectDisplayName": "shop", "projectRootPath": "/srv/shop"}
WORKTREE = {"workspaceKind": "worktree", "title": "Add coupons", "gitRuntime": {"currentBranch": "todo/coupons"}}
WORKSPACES = (
    {"id": "shop", "name": "main", **SHOP},
    {"id": "tree", **SHOP, **WORKTREE},
    {"id": "fork", "name": "main", "projectDisplayName": "shop", "projectRootPath": "/home/ada/shop"},
)


@pytest.fixture
def busy():
    agents = agent("asks", **ASKING), agent("ready", None, "tree", **unread()), agent("broken", None, "fork", "error")
    made = fleet(*agents, todos={"t": Todo(id="t", title="Ready the shop")})
    workspaces = {each["id"]: Workspace.model_validate(each) for each in WORKSPACES}
    return replace(made, daemon=replace(made.daemon, workspaces=workspaces))


def titles(rows):
    return [row.title for row in rows]


def test_a_worktree_reads_as_its_project_and_branch_and_filters_with_its_project(busy):
    rows = crew_view(busy, CrewQuery(project="/srv/shop")).rows
    assert titles(rows) == ["asks", "ready"]
    assert "shop · todo/coupons" in rows[1].facts
    assert set(project_names(busy, agents_projects(busy)).values()) == {"shop (/srv/shop)", "shop (/home/ada/shop)"}


@pytest.mark.parametrize(
    ("query", "listed", "counts"),
    [
        (InboxQuery(frozenset({"failed", "results"})), ["broken", "ready"], "110001"),
        (InboxQuery(project="/srv/shop"), ["asks", "ready"], "100001"),
        (InboxQuery(search="COUPONS"), ["ready"], "000001"),
        (InboxQuery(search="make clean"), [], "000000"),
    ],
)
def test_the_inbox_filters_and_its_tiles_count_what_pressing_them_would_show(busy, query, listed, counts):
    assert titles(needs_list(busy, 9, query).rows + results_list(busy, 9, query).rows) == listed
    assert "".join(tile.value for tile in inbox_tiles(busy, query)) == counts


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("## Done\n\nI **fixed** `a < b`.\n\n- one\n- two", "Done\nI fixed a < b.\n• one"),
        ("```py\nx = 1\n```\n2. [See](http://example.test)", "x = 1\n2. See"),
        ("<b>raw</b>", "<b>raw</b>"),
        ("x" * 50_000, "x" * 399 + "…"),
    ],
    ids=range(4),
)
def test_a_replys_first_lines_are_plain_text(reply, shown):
    assert first_lines(reply) == shown


def test_a_result_shows_its_first_lines_and_its_todos_state():
    turn = Turn("a", TurnOutcome.COMPLETED, ago(5), ago(1), last_message="All **green**.")
    todo = Todo(title="Coupons", runs=(Run(agent_id="a", status="delivered"),))
    [row] = results_list(fleet(agent("a", **unread()), latest_turns={"a": turn}, todos={todo.id: todo}), 9).rows
    assert ([note.text for note in row.notes], row.badge.label) == (["All green."], "Delivered")


def test_no_row_offers_one_key_for_two_controls(busy):
    for row in crew_view(busy, CrewQuery()).rows + needs_list(busy, 9).rows + results_list(busy, 9).rows:
        keys = Counter(key for key, _ in {(button.key, button.command) for button in row.buttons} if key)
        assert max(keys.values()) == 1
        assert not keys.keys() & set("jkxo./?")


@pytest.mark.parametrize(
    ("text", "can_act", "found"),
    [
        ("", True, ["Memory", "asks", "broken", "ready"]),
        ("READY", True, ["ready", "Ready the shop"]),
        ("add coup", True, ["shop · todo/coupons"]),
        ("todo/coup", True, ["shop · todo/coupons", "ready"]),
        ("st asks", True, ["Stop: asks"]),
        ("st asks", False, []),
        ("stop ready", True, []),
    ],
)
def test_the_palette_finds_by_name_and_offers_only_what_a_row_would(busy, text, can_act, found):
    assert titles(palette.found(busy, text, {"Memory": "memory"}, can_act)) == found


def test_a_control_is_offered_first_for_the_agent_that_was_named_and_not_the_most_urgent():
    crew = fleet(agent("Opencode job", **unread()), agent("Old codex job"), agent("Codex job", status="closed"))
    found = titles(palette.found(crew, "nudge cod", {}, True))
    assert found == ["Nudge: Codex job", "Nudge: Old codex job", "Nudge: Opencode job"]


def test_marked_rows_stand_or_fall_one_by_one_and_none_for_a_viewer(busy):
    rows = [MarkedRow(*each) for each in (("A", ("asks",)), ("A", ("asks",)), ("R", ("ready",)), ("B", None))]
    marked = on_agent.STOP.clicked_for_several(busy, OPERATOR, rows)
    assert [each.id for each in marked.targets] == ["asks"]
    assert marked.left_out == [("R", "Its turn has already ended."), ("B", "Stop does not apply to it.")]
    with pytest.raises(Refusal, match="only look"):
        on_agent.STOP.clicked_for_several(busy, VIEWER, rows)
