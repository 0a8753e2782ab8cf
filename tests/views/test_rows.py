import pytest

from paseo_ops.views.inbox import needs_list
from paseo_ops.views.sidebar import crew_rows, sidebar
from paseo_ops.words import distinct
from tests.support.fleets import agent, commands, fleet


@pytest.mark.parametrize(
    "fields",
    [
        {"input": {"command": "deploy --token hunter2"}},
        {"title": "deploy --token hunter2"},
        {"name": "WebFetch", "detail": {"url": "https://example.test/?token=hunter2"}},
        {"kind": "plan", "input": {"plan": "Run deploy --token hunter2"}},
    ],
)
def test_a_viewer_is_shown_no_part_of_a_request_and_no_button_that_changes_anything(fields):
    [row] = needs_list(fleet(agent("lead", pendingPermissions=[{"id": "r", "kind": "tool", **fields}])), 10).rows
    assert "hunter2" in repr(row)
    assert "hunter2" not in repr(row.for_viewers)
    assert commands(row.for_viewers) == ["Open in Paseo", "show-agent"]


def test_the_sidebar_says_how_many_active_crews_it_leaves_out_and_counts_no_lone_agent():
    leads = [agent(f"lead-{number}", status="running") for number in range(33)]
    shown = fleet(agent("alone", status="running"), *leads, *(agent(f"under {each.id}", each.id) for each in leads))
    rows = crew_rows(shown)
    assert (sidebar(shown).crews, len(rows), rows[-1].title) == ("Active crews: 33", 31, "3 more, on Crew")


def test_names_that_repeat_are_told_apart():
    assert distinct({"a-0001": "Work", "a-0002": "Work", "b": "Home"}) == {
        "a-0001": "Work (0001)",
        "a-0002": "Work (0002)",
        "b": "Home",
    }


def test_a_plan_is_summed_up_without_its_markup():
    request = {
        "id": "r",
        "kind": "plan",
        "name": "CodexPlanApproval",
        "input": {"plan": "## Index\n\nIt takes **4 s**."},
    }
    [row] = needs_list(fleet(agent("lead", pendingPermissions=[request])), 10).rows
    assert [note.text for note in row.notes] == ["Plan: Index · It takes 4 s."]
