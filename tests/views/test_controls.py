"""The rule that draws a button is the one that admits its click."""

import pytest

from paseo_ops.errors import Refusal
from paseo_ops.fleet.inbox import inbox
from paseo_ops.fleet.progress import can_launch, todo_status
from paseo_ops.memory.known import KnownAgent
from paseo_ops.todos.model import Run, Subtask, Todo
from paseo_ops.views.controls import agents, navigation, review, todos
from tests.support.acting import OPERATOR, VIEWER
from tests.support.fleets import ASKING, NOW, agent, fleet

WORKING = agent("a", status="running")


def test_a_click_finds_the_target_as_it_is_now():
    button = agents.STOP.button(fleet(WORKING), WORKING)
    renamed = agent("a", status="running", title="Renamed")
    assert agents.STOP.clicked(fleet(renamed), OPERATOR, button.ids) is renamed


@pytest.mark.parametrize(
    ("now", "actor", "cause"),
    [
        (fleet(agent("a")), OPERATOR, "already ended"),
        (fleet(), OPERATOR, "no longer exists"),
        (fleet(WORKING), VIEWER, "only look"),
    ],
)
def test_a_click_that_is_late_or_not_allowed_is_refused(now, actor, cause):
    with pytest.raises(Refusal, match=cause):
        agents.STOP.clicked(now, actor, ["a"])


def test_a_refused_click_has_names_for_the_log_also_when_its_target_is_gone():
    todo, known = Todo(title="Coupons"), KnownAgent("b", "Departed", "shop", "srv", NOW)
    now = fleet(agent("a", title="Checkout"), todos={todo.id: todo}, known_agents={"b": known})
    assert agents.STOP.names(now, [["a"], None, ["b"], ["a"], ["c"]]) == "Checkout; Departed; An agent that is gone"
    assert agents.ANSWER.names(now, [["a", "answered"]]) == review.MERGE.names(now, [["a", "earlier"]]) == "Checkout"
    assert todos.TICK.names(now, [[todo.id, "removed"]]) == "Coupons"


def test_a_viewer_may_get_around():
    assert navigation.SHOW_AGENT.clicked(fleet(WORKING), VIEWER, ["a"]) is WORKING


@pytest.mark.parametrize(
    ("fields", "status", "items", "launchable"),
    [
        ({}, "waiting", ["todo"], True),
        ({"status": "running"}, "running", [], False),
        (ASKING, "waiting", ["request"], False),
    ],
)
def test_a_delivery_with_open_subtasks_stands_the_same_everywhere(fields, status, items, launchable):
    todo = Todo(title="Coupons", subtasks=(Subtask(title="Tests"),), runs=(Run(agent_id="a", status="partial"),))
    now = fleet(agent("a", **fields), todos={todo.id: todo})
    assert (todo_status(now, todo), [item.kind for item in inbox(now).needs]) == (status, items)
    assert can_launch(now, todo) == launchable
