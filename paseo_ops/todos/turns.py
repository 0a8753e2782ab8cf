"""What a finished turn does to its run and its todo."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from paseo_ops.daemon.timeline import FAILURE_PREFIX, Turn
from paseo_ops.errors import Refusal
from paseo_ops.todos import checklist, markers
from paseo_ops.todos.cards import MAX_REPLY, Card
from paseo_ops.todos.model import DELIVERIES, Run, RunStatus, Todo

REMEMBERED_TURNS = 20
MAX_NOTE = 1_000
Ending = Literal["completed", "canceled", "failed", "unseen"]


@dataclass(frozen=True)
class Ended:
    turn: Turn
    ending: Ending
    at: datetime
    """On the daemon's clock, and not before the turn's user message."""
    error: str | None = None


def fingerprint(turn: Turn) -> str:
    """A restart drops turn ids and errors and may merge messages, but the words of a reply stay."""
    reply = "".join(message for message in turn.messages if not message.startswith(FAILURE_PREFIX))
    return hashlib.sha256("".join(reply.split()).encode()).hexdigest()[:12]


def unread(run: Run, history: Sequence[Turn], has_new_message: bool) -> Sequence[Turn]:
    """The turns of `history` after the last one that the run has read."""
    if not run.read_turns:
        return history[-1:] if run.turns else history  # An imported run has had turns that left no trace here.
    ids = {turn_id for turn_id, _ in run.read_turns if turn_id}
    prints = {each for _, each in run.read_turns} - {fingerprint(Turn(None, ()))}
    for index in reversed(range(len(history))):
        turn = history[index]
        # After a new message the last turn is new, even if its reply repeats an earlier one.
        must_be_new = has_new_message and index == len(history) - 1
        if turn.id in ids if turn.id else fingerprint(turn) in prints and not must_be_new:
            return history[index + 1 :]
    return history


def started(todo: Todo, run: Run) -> Todo:
    """A turn was seen to start: what it says is newer than any override, and a second turn ends the briefing."""
    if run.status not in DELIVERIES:
        run = run.became(RunStatus.WORKING)
    return todo.with_run(run.but(overridden=False, unsent_prompt=None, briefing=run.briefing and run.turns == 0))


def finish(todo: Todo, run: Run, ended: Ended) -> tuple[Todo, Card]:
    messages = ended.turn.messages
    briefing = run.briefing and run.turns == 0
    failure = next((text for text in messages[-1:] if text.startswith(FAILURE_PREFIX)), "")
    failed = ended.ending == "failed" or (ended.ending == "unseen" and bool(failure))
    report = markers.Report() if failed or ended.ending == "canceled" else markers.read(messages)
    decides = todo.run is not None and todo.run.id == run.id and not run.overridden

    note, line = None, report.line
    if failed:
        outcome = RunStatus.FAILED
        line = note = (
            ended.error or failure.removeprefix(FAILURE_PREFIX).strip().partition("\n")[0] or "The turn failed"
        )
    elif ended.ending == "canceled":
        outcome, line = RunStatus.STOPPED, "The turn was cancelled"
    elif briefing:
        outcome, line = RunStatus.WAITING, "Briefing: it waits for your go-ahead"
    elif report.status == "blocked":
        outcome, note = RunStatus.BLOCKED, report.reason or None
    elif report.status == "done":
        turned_down = run.overridden and not todo.done
        outcome = RunStatus.REPORTED if ended.ending == "unseen" or turned_down else RunStatus.DELIVERED
    else:
        outcome, line = RunStatus.WAITING, "No status line"

    # A later chat does not undo a delivery. Only the agent's own BLOCKED does.
    keeps_delivery = run.status in DELIVERIES and (outcome != RunStatus.BLOCKED or run.overridden)
    set_aside = run.overridden and run.status == RunStatus.STOPPED
    if not keeps_delivery and not set_aside:
        if decides and run.status in DELIVERIES:
            todo = todo.but(completed_at=None)
        run = run.became(outcome, note and note[:MAX_NOTE]).but(changed_at=ended.at)
    position = run.turns
    run = run.but(
        briefing=briefing,
        unsent_prompt=None,
        turns=position + 1,
        read_until=ended.at,
        read_turns=(*run.read_turns, (ended.turn.id, fingerprint(ended.turn)))[-REMEMBERED_TURNS:],
    )
    todo = todo.with_run(run)

    changes: list[str] = []
    for subtask_line in report.subtasks if decides else ():
        try:
            todo, changed = checklist.apply_line(todo, subtask_line)
        except Refusal as refusal:
            changed = [f"Not added: {refusal}"]
        changes += changed
    todo = checklist.settle(todo)
    if outcome == RunStatus.DELIVERED and todo.open_subtasks:
        outcome = RunStatus.PARTIAL
    reply = "\n".join(messages)
    card = Card(
        run_id=run.id,
        position=position,
        at=ended.at,
        outcome=outcome,
        line=line[:MAX_NOTE],
        changes=tuple(dict.fromkeys(changes)),
        reply=reply if len(reply) <= MAX_REPLY else f"…{reply[-MAX_REPLY:]}",
    )
    return todo, card
