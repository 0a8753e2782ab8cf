from dataclasses import replace
from datetime import UTC, datetime, timedelta

from paseo_ops.turns.journal import Journal
from paseo_ops.turns.model import Cause, Turn, TurnOutcome

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def turn(agent_id, minutes, **fields):
    at = NOON + timedelta(minutes=minutes)
    return Turn(agent_id, TurnOutcome.COMPLETED, at - timedelta(seconds=30), at, **fields)


def test_a_turn_is_read_back_whole_after_a_restart(database):
    failed = replace(turn("a", 1, error="429", cause=Cause.LIMIT, resets_at=NOON, cost=1.5), outcome=TurnOutcome.FAILED)
    _, latest, other = Journal(database).add([turn("a", 0), failed, turn("b", 0, last_message="Done.")])
    assert latest == replace(failed, id=latest.id)
    assert Journal(database).latest == {"a": latest, "b": other}


def test_an_agents_turns_come_newest_first_in_pages(database):
    journal = Journal(database)
    journal.add([turn(agent_id, n, last_message=f"{agent_id}{n}") for n in range(3) for agent_id in "ab"])
    first = journal.of_agent("a", 2)
    assert [each.last_message for each in first] == ["a2", "a1"]
    assert [each.last_message for each in journal.of_agent("a", 2, first[-1].id)] == ["a0"]


def test_messages_are_read_back_only_for_those_who_apply_them(database):
    journal = Journal(database)
    said = [("TODO-SUBTASK: a", "ok"), ("ok",), ()]
    journal.add([turn("a", n, messages=each, last_message="".join(each[-1:])) for n, each in enumerate(said)])
    assert [each.messages for each in journal.since("a", NOON - timedelta(1), NOON + timedelta(1))] == said
    assert [each.messages for each in journal.since("a", NOON, NOON + timedelta(minutes=1))] == [("ok",)]
    assert journal.latest["a"].messages == ()


def test_pruning_spares_the_latest_turn_of_an_agent_that_exists_even_on_the_shelf(database):
    journal = Journal(database)
    journal.add([turn(name, n, last_message=str(n)) for name in ("live", "archived", "deleted") for n in (0, 1)])
    journal.shelve({"archived"})
    journal.forget({"deleted"})
    journal.prune(NOON + timedelta(days=1))
    kept = {name: [each.last_message for each in journal.of_agent(name, 9)] for name in ("live", "archived", "deleted")}
    assert kept == {"live": ["1"], "archived": ["1"], "deleted": []}
    assert database.query("SELECT count(*) FROM turn_texts") == [(2,)]
    assert list(Journal(database).latest) == list(journal.latest) == ["live"]
    assert journal.bookmark("archived").until == journal.latest["archived"].ended_at
