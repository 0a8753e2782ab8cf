from datetime import date

import pytest

from paseo_ops.storage.settings import Settings
from paseo_ops.todos import markers
from paseo_ops.todos.model import Subtask, Todo
from paseo_ops.todos.prompts import BUILT_IN, GO_AHEAD, PROTOCOL, go_ahead, render

EVERY = "{{title}}|{{ notes }}|{{due}}|{{jira}}|{{jiraReview}}"


def body(template, todo, extra="", **settings):
    prompt = render("start_template", todo, Settings(start_template=template, **settings), extra)
    assert prompt.endswith(PROTOCOL)
    return prompt.removesuffix(f"\n\n{PROTOCOL}")


def test_every_placeholder_is_filled_in():
    todo = Todo(title="SHOP-1 Coupons", notes="One an order.", due=date(2026, 11, 20))
    assert body(EVERY, todo, jira_url="https://acme.example").split("|") == [
        "SHOP-1 Coupons",
        "One an order.",
        "Due: 2026-11-20",
        "First read the Jira ticket SHOP-1 at https://acme.example/browse/SHOP-1: it is part of the task.",
        " and the Jira ticket SHOP-1",
    ]


def test_what_a_todo_lacks_is_empty_and_an_unknown_placeholder_stays():
    assert body(EVERY + "{{owner}}", Todo(title="Coupons")) == "Coupons||||{{owner}}"


def test_text_that_was_filled_in_is_never_filled_in_again():
    todo = Todo(title=r"Print {{notes}} \1", notes="{{title}}\n\n\n  indented \\g<0>")
    assert body("{{title}}: {{notes}}", todo, "{{title}}") == f"{todo.title}: {todo.notes}\n\n{{{{title}}}}"


def test_a_bare_todo_leaves_no_gaps_in_the_built_in_prompt():
    assert body("", Todo(title="Coupons")) == (
        "Task: Coupons\n\nCarry this task out now. Before you report, check your work against the task."
    )


def test_extra_instructions_and_the_nested_subtasks_follow_any_template():
    schema, docs = Subtask(title="Schema"), Subtask(title="Docs")
    index = Subtask(title="Index", parent_id=schema.id, completed_at="2026-01-01T00:00Z")
    assert body("Go.", Todo(title="Coupons", subtasks=(schema, docs, index)), " Use pnpm.\n") == (
        "Go.\n\nUse pnpm.\n\nSubtasks, all of which must be ticked:\n- [ ] Schema\n  - [x] Index\n- [ ] Docs"
    )


@pytest.mark.parametrize("name", BUILT_IN)
def test_an_agent_that_repeats_a_built_in_prompt_reports_nothing(name):
    prompt = render(name, Todo(title="SHOP-1 Coupons", subtasks=(Subtask(title="Schema"),)), Settings())
    assert "Jira ticket SHOP-1" in prompt and "{{" not in prompt
    assert markers.read([prompt]) == markers.MarkerReport()


def test_the_go_ahead_follows_the_answer_if_there_is_one():
    assert (go_ahead(" Use EUR.\n"), go_ahead(" ")) == (f"Use EUR.\n\n{GO_AHEAD}", GO_AHEAD)
