import random
from datetime import timedelta

import pytest

from paseo_ops.clock import EPOCH
from paseo_ops.errors import Refusal
from paseo_ops.todos import order, sequence
from paseo_ops.todos.model import Run, Todo


def ids(todos):
    return [todo.id for todo in order.in_order(todos.values())]


@pytest.mark.parametrize("seed", range(10))
def test_any_moves_give_the_order_that_a_list_would_even_from_equal_places(seed):
    rng = random.Random(seed)
    todos = {name: Todo(id=name, title=name, order=rng.randint(1, 3)) for name in "abcdef"}
    expected = ids(todos)
    for _ in range(200):
        one, other, third = rng.sample(expected, 3)
        if rng.random() < 0.2:
            order.arrange(todos, picked := [one, other, third])
            expected = [picked.pop(0) if each in (one, other, third) else each for each in expected]
        else:
            past = rng.choice([other, other, None])
            order.move(todos, one, past)
            place = expected.index(past) if past else 0
            expected.remove(one)
            expected.insert(place, one)
        assert ids(todos) == expected


def test_two_neighbours_can_swap_for_ever():
    todos = {name: Todo(id=name, title=name, order=place) for place, name in enumerate("abc", 1)}
    for _ in range(200):
        first, second, third = ids(todos)
        order.move(todos, third, second)
        assert ids(todos) == [first, third, second]


def test_a_cycle_is_refused_by_name():
    todos = {name: Todo(id=name, title=name, after=after) for name, after in {"a": [], "b": ["a"], "c": ["b"]}.items()}
    sequence.check_after(todos, "c", ["a", "b"])
    for after, cause in (("c", "cycle: “c” already comes after “a”"), ("a", "after itself"), ("z", "no todo with")):
        with pytest.raises(Refusal, match=cause):
            sequence.check_after(todos, "a", [after])


def test_the_branch_to_start_from_is_the_last_unmerged_one_in_the_project():
    todos = {}

    def add(name, landing="unmerged", after=(), project="/shop"):
        at = EPOCH + timedelta(hours=len(todos))
        branch = {"name": name, "stacked_on": next(iter(after), None), "state": {"landing": landing, "merged_at": at}}
        run = Run(agent_id=name, launch={"project": project}, branch=branch, started_at=at)
        todos[name] = Todo(id=name, title=name, after=after, runs=[run])

    def start_from(*after):
        start = sequence.start_of(todos, Todo(title="Next", after=after), "/shop")
        return "held" if start.hold else start.unmerged.todo.id if start.unmerged else "base"

    add("merged first", "merged")
    add("a")
    add("b", after=["a"])
    add("docs", after=["b"], project="/docs")
    add("empty", "empty", after=["b"])
    add("apart")
    add("merged since", "merged")
    assert {start_from("a", "b"), start_from("docs"), start_from("empty"), start_from("b", "merged first")} == {"b"}
    assert start_from("merged first", "merged since") == "base"
    assert start_from("b", "apart") == start_from("b", "merged since") == "held"


def test_a_misspelt_field_is_not_silently_dropped():
    with pytest.raises(TypeError, match="Todo has no field ntoes"):
        Todo(title="a").replace(ntoes="misspelt")
