"""What one turn does to a todo."""

from datetime import timedelta
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paseo_ops import clock
from paseo_ops.todos import checklist, turns
from paseo_ops.todos.cards import MAX_REPLY
from paseo_ops.todos.model import MAX_DEPTH, MAX_TITLE, Run, Todo
from paseo_ops.turns.model import Turn, TurnOutcome
from paseo_ops.turns.transcript import CLIPPED

DONE = "TODO-STATUS: DONE"
BLOCKED = "TODO-STATUS: BLOCKED: no key"
MOMENTS = (clock.now() + timedelta(seconds=n) for n in count())


def end(todo, reply, ending="completed"):
    at, error = next(MOMENTS), reply if ending == "failed" else None
    turn = Turn("a", TurnOutcome(ending), at, at, error=error, messages=(reply,), watched=ending != "unknown")
    return turns.finish(todo, todo.run, turn, turns.report_of(turn))


def after(*replies):
    todo = Todo(title="Coupons", runs=(Run(),))
    for reply in replies:
        todo, _ = end(todo, reply)
    return todo


def outline(todo):
    return [(depth, each.title, each.done) for each, depth in checklist.outline(todo)]


def test_a_subtask_is_added_once_and_ticked_in_any_letter_case():
    todo, card = end(after("TODO-SUBTASK: Add tests"), "TODO-SUBTASK: add  tests\nTODO-SUBTASK-DONE: ADD TESTS")
    assert (outline(todo), card.changes) == ([(0, "Add tests", True)], ("Ticked: Add tests",))


def test_a_path_nests_only_below_a_subtask():
    todo = after(
        "TODO-SUBTASK: API\nTODO-SUBTASK: api > Auth\nTODO-SUBTASK-DONE: API > Auth > Keys\nTODO-SUBTASK: a > b"
    )
    assert outline(todo) == [(0, "API", False), (1, "Auth", False), (2, "Keys", True), (0, "a > b", False)]


def test_a_nested_subtask_is_ticked_by_its_bare_title_and_ticks_no_other():
    todo = after("TODO-SUBTASK: API\nTODO-SUBTASK: API > Auth\nTODO-SUBTASK: API > Docs", "TODO-SUBTASK-DONE: Auth")
    assert outline(todo) == [(0, "API", False), (1, "Auth", True), (1, "Docs", False)]


def test_a_title_with_formatting_of_its_own_is_ticked_and_not_added_again():
    todo = checklist.add_subtask(after(), "`make lint`", None, "user")
    todo = checklist.add_subtask(todo, "__init__", None, "user")
    todo, _ = end(todo, f"TODO-SUBTASK-DONE: `make lint`\nTODO-SUBTASK-DONE: __init__\n{DONE}")
    assert (outline(todo), todo.done) == ([(0, "`make lint`", True), (0, "__init__", True)], True)


def test_a_subtask_past_a_limit_is_reported_and_the_rest_apply():
    paths = [" > ".join("abcdefghi"[: depth + 1]) for depth in range(MAX_DEPTH + 1)]
    _, card = end(after(), "\n".join(f"TODO-SUBTASK: {title}" for title in (*paths, "x" * (MAX_TITLE + 1), "z")))
    assert card.changes[MAX_DEPTH:] == (
        "Not added: Subtasks can nest at most 8 deep.",
        "Not added: Title: should have at most 2000 characters.",
        "Added: z",
    )


@pytest.mark.parametrize(
    ("reply", "ending", "status", "done"),
    [
        ("You are welcome.", "completed", "delivered", True),
        (BLOCKED, "stopped", "delivered", True),
        ("[System Error] quota", "failed", "delivered", True),
        (BLOCKED, "completed", "blocked", False),
        ("TODO-SUBTASK: One more", "completed", "partial", False),
    ],
)
def test_only_the_agents_own_marker_takes_back_a_delivery(reply, ending, status, done):
    todo, _ = end(after(DONE), reply, ending)
    assert (todo.run.status, todo.done) == (status, done)


@pytest.mark.parametrize(
    ("ending", "status", "done"),
    [("completed", "delivered", True), ("stopped", "partial", False), ("unknown", "reported", False)],
)
def test_the_last_tick_completes_a_delivery_only_in_a_turn_seen_to_complete(ending, status, done):
    todo, _ = end(after(f"TODO-SUBTASK: Docs\n{DONE}"), "TODO-SUBTASK-DONE: Docs", ending)
    assert (todo.run.status, todo.done) == (status, done)


def test_a_chat_after_it_in_history_leaves_a_reported_done_to_be_accepted():
    todo, _ = end(after(), DONE, "unknown")
    todo, _ = end(todo, "You are welcome.", "unknown")
    assert (todo.run.status, todo.done) == ("reported", False)


def test_a_done_at_the_end_of_a_message_too_long_to_keep_is_only_reported():
    assert end(after(), f"{CLIPPED}\n{DONE}")[0].run.status == "reported"


def test_a_card_keeps_the_end_of_a_long_reply():
    reply = "x" * MAX_REPLY + f"\n{DONE}"
    assert end(after(), reply)[1].reply == f"…{reply[-MAX_REPLY:]}"


LINES = [DONE, BLOCKED, "ok", "TODO-SUBTASK: a", "TODO-SUBTASK: a > b", "TODO-SUBTASK-DONE: a", "TODO-SUBTASK-DONE: b"]
TURNS = st.tuples(st.lists(st.sampled_from(LINES), max_size=3), st.sampled_from(["completed", "stopped", "unknown"]))


@given(st.lists(TURNS, max_size=8))
def test_a_todo_becomes_done_only_by_a_completed_turn_and_with_no_open_subtask(steps):
    todo = after()
    for lines, ending in steps:
        was_done = todo.done
        todo, _ = end(todo, "\n".join(lines), ending)
        assert not todo.done or ((was_done or ending == "completed") and not todo.open_subtasks)
