import pytest

from paseo_ops.crew.remembered import Remembered
from paseo_ops.crew.state import State
from paseo_ops.daemon.agent import Usage
from paseo_ops.views.crew import CrewQuery, crew_view
from tests.support.fleets import ASKING, REQUEST, agent, ago, commands, fleet, unread

ACROSS = (
    agent("boss", workspace="billing"),
    agent("lead", "boss"),
    agent("away", "lead", "docs", **ASKING),
    agent("homeless", "lead", None),
    agent("cousin", "boss", "billing"),
    agent("drifter", workspace=None),
    agent("gone", archived_at=ago(5)),
    agent("orphan", "gone"),
)


def view(*agents, **query):
    return crew_view(fleet(*agents), CrewQuery(**query))


def ids(shown):
    return [row.id for row in shown.rows]


def counts(shown):
    return [int(tile.value) for tile in shown.tiles]


def test_siblings_sort_by_state_then_age_then_id():
    wanted = [
        agent("z asks", **ASKING),
        agent("y failed", status="error"),
        agent("x ready", **unread()),
        agent("w working", status="running"),
        agent("v older", created_at=ago(90)),
        agent("t idle"),
        agent("u idle"),
        agent("s closed", status="closed", created_at=ago(900)),
    ]
    shown = view(*reversed(wanted))
    assert ids(shown) == [each.id for each in wanted]
    assert counts(shown) == [1, 1, 1, 1, 3, 1]


def test_a_workspace_shows_descendants_anywhere_dims_foreign_ancestors_and_prunes_the_rest():
    shown = view(*ACROSS, workspace_id="shop")
    assert [(row.id, row.rails, row.style) for row in shown.rows] == [
        ("boss", "", "dim"),
        ("lead", "L", ""),
        ("away", " +", ""),
        ("homeless", " L", ""),
        ("orphan", "", ""),
    ]
    assert counts(shown) == [1, 0, 0, 0, 3, 0]
    assert (commands(shown.rows[0]), shown.rows[0].select.command) == (["Open in Paseo"], "open-agent")


def test_all_workspaces_list_everyone_who_is_not_archived():
    assert ids(view(*ACROSS)) == ["boss", "cousin", "lead", "away", "homeless", "drifter", "orphan"]


@pytest.mark.parametrize("search", ["", "orphan"])
def test_a_foreign_ancestor_can_only_be_opened_even_when_the_address_selects_it(search):
    shown = view(*ACROSS, workspace_id="shop", selected="boss", search=search)
    assert [commands(row) for row in shown.rows if row.id == "boss"] == [["Open in Paseo"]]


@pytest.mark.parametrize("search", ["COUPONS", "leaf", "codex", "gpt-9", "/srv/manual", "docs", "team=red", "red leaf"])
def test_search_covers_every_field_and_keeps_ancestors(search):
    fields = {
        "title": "Coupons",
        "provider": "codex",
        "model": "gpt-9",
        "cwd": "/srv/manual",
        "labels": {"team": "red"},
    }
    crew = agent("top"), agent("mid", "top"), agent("leaf", "mid", "docs", **fields), agent("other", "top")
    shown = view(*crew, search=search, folded=frozenset({"top"}))
    assert (ids(shown), sum(counts(shown))) == (["top", "mid", "leaf"], 1)


def test_a_state_filters_the_rows_and_not_the_counts():
    shown = view(*ACROSS, states=frozenset({State.NEEDS_INPUT}))
    assert (ids(shown), counts(shown)) == (["boss", "lead", "away"], [1, 0, 0, 0, 6, 0])
    assert [tile.label for tile in shown.tiles if tile.pressed] == ["Needs input"]


def test_a_folded_branch_says_how_many_it_hides_and_who_needs_a_person():
    shown = view(*ACROSS, folded=frozenset({"boss"}))
    assert ids(shown) == ["boss", "drifter", "orphan"]
    assert "4 descendants" in shown.rows[0].facts
    assert [note.text for note in shown.rows[0].notes] == ["1 hidden member needs you"]


def test_a_root_sorts_by_its_most_urgent_member():
    buried = agent("z root", status="closed"), agent("child", "z root"), agent("grandchild", "child", **ASKING)
    assert ids(view(agent("a failed", status="error"), *buried)) == ["z root", "child", "grandchild", "a failed"]


@pytest.mark.parametrize(
    ("query", "counted"),
    [({"workspace_id": "shop"}, "3 descendants shown"), ({"search": "away"}, "2 descendants shown")],
)
def test_a_partial_tree_counts_the_rows_that_it_shows_and_has_no_total(query, counted):
    costly = [each.model_copy(update={"last_usage": Usage(total_cost_usd=1)}) for each in ACROSS]
    assert view(*costly, **query).rows[0].facts[2:] == (counted,)


def test_a_crew_that_a_link_names_comes_first_only_if_the_page_would_cut_it_off():
    agents = *(agent(f"a{n}") for n in range(5)), agent("top"), agent("lead", "top"), agent("helper", "lead")
    assert ids(view(*agents, selected="lead", limit=7))[:4] == ["top", "lead", "helper", "a0"]
    assert ids(view(*agents, selected="lead", limit=8))[5:] == ["top", "lead", "helper"]


def test_a_chain_thousands_deep_is_paged_and_its_selected_end_is_shown():
    names = [f"a{n}" for n in range(3_000)]
    shown = view(*map(agent, names, [None, *names]), selected="a2999")
    assert (ids(shown), shown.more) == (["a2999", *names[:100]], 2_900)
    assert max(len(row.rails) for row in shown.rows) == 8


@pytest.mark.parametrize(
    ("fields", "offered"),
    [
        ({}, "nudge close"),
        ({"parent": "lead"}, "nudge close detach"),
        ({"parent": "missing"}, "nudge close"),
        ({"status": "running"}, "redirect stop close"),
        (ASKING, "answer nudge stop close"),
        ({"status": "error", "pending_permissions": (REQUEST,)}, "answer nudge seen close"),
        ({"status": "closed", **unread()}, "nudge seen"),
        ({"status": "running", "loaded": False}, "reload"),
    ],
)
def test_a_row_offers_what_applies_to_it(fields, offered):
    [row] = (row for row in view(agent("lead"), agent("a", **fields)).rows if row.id == "a")
    assert set(commands(row)) == {*offered.split(), "archive", "review-changes", "select-agent", "Open in Paseo"}


def test_nothing_is_offered_that_the_daemon_cannot_do_now():
    crew = agent("lead"), agent("child", "lead", **ASKING)
    assert "detach" not in commands(crew_view(fleet(*crew, features=()), CrewQuery()).rows[1])
    assert commands(crew_view(fleet(*crew, connected=False), CrewQuery()).rows[1]) == ["Open in Paseo", "select-agent"]


def test_a_failed_agent_keeps_its_error_after_a_close():
    closed = fleet(agent("a", status="closed", **unread("error")), remembered={"a": Remembered(error="quota exceeded")})
    [row] = crew_view(closed, CrewQuery()).rows
    assert (row.badge.label, [note.text for note in row.notes]) == ("Failed", ["quota exceeded"])
