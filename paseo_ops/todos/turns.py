"""What a finished turn does to its run and its todo."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Literal

from paseo_ops.daemon.timeline import FAILURE_PREFIX, USER, Turn
from paseo_ops.errors import Refusal
from paseo_ops.todos import checklist, markers
from paseo_ops.todos.cards import MAX_REPLY, Card
from paseo_ops.todos.model import DELIVERIES, Run, RunStatus, Todo

REMEMBERED_TURNS = 100
FINGERPRINTED = 200
MAX_NOTE = 1_000
LAST_TICK = "It ticked its last subtask, but that turn was not seen to complete."
Ending = Literal["completed", "canceled", "failed", "unseen"]


@dataclass(frozen=True)
class Ended:
    turn: Turn
    ending: Ending
    at: datetime
    """On the daemon's clock, and not before the turn's user message."""
    error: str | None = None


def fingerprint(turn: Turn) -> str:
    """Of the end of its reply, which is what survives: a restart drops ids and errors, and a page cuts off the start.

    Turn ids will not do: Claude, Codex and OpenCode count theirs anew each time that an agent is loaded.
    """
    reply = "".join(message.partition(FAILURE_PREFIX)[0] for message in turn.messages)
    return hashlib.sha256("".join(reply.split())[-FINGERPRINTED:].encode()).hexdigest()[:12]


def by_message(history: Iterable[Turn]) -> list[Turn]:
    """Cut at every user message, since history cannot tell a steer from a new turn with a repeated id."""
    pieces = []
    for turn in history:
        cuts = [index for index, item in enumerate(turn.items) if index and item.type == USER]
        pieces += [Turn(turn.id, turn.items[start:end]) for start, end in pairwise([0, *cuts, None])]
    return pieces


def reaches_back(run: Run, history: Sequence[Turn], expected: bool) -> bool:
    """Whether the end of a history is enough for `unread`."""
    earlier = history[:-1] if expected else history
    return run.read_turns[-1] in map(fingerprint, earlier) if run.read_turns else bool(run.turns and earlier)


def unread(run: Run, history: Sequence[Turn], expected: bool) -> Sequence[Turn]:
    """The turns after those that the run has read. `expected` says that the agent is known to have had one."""
    if run.turns and not run.read_turns:  # An imported run has had turns that left no trace here.
        return history[-1:] if expected else ()
    # Replies can repeat, so the whole sequence is lined up, and not only its last.
    matcher = SequenceMatcher(None, run.read_turns, [fingerprint(turn) for turn in history], autojunk=False)
    ours, theirs, size = ((0, 0, 0), *matcher.get_matching_blocks())[-2]
    unmatched = len(run.read_turns) - ours - size
    start = theirs + size + unmatched
    if expected:
        return history[max(theirs + size, min(start, len(history) - 1)) :]
    return [turn for turn in history[start:] if turn.messages]


def started(todo: Todo, run: Run) -> Todo:
    """A turn was seen to start: what it says is newer than any override, and a second turn ends the briefing."""
    if run.status not in DELIVERIES:
        run = run.became(RunStatus.WORKING)
    return todo.with_run(run.but(overridden=False, unsent_prompt=None, briefing=run.briefing and run.turns == 0))


def finish(todo: Todo, run: Run, ended: Ended) -> tuple[Todo, Card]:
    briefing = run.briefing and run.turns == 0
    error = _error(ended)
    report = markers.Report() if error or ended.ending == "canceled" else markers.read(ended.turn.messages)
    decides = todo.run is not None and todo.run.id == run.id and not run.overridden

    note, line = None, report.line
    if error:
        outcome, line, note = RunStatus.FAILED, error, error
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

    if not _stands(run, outcome):
        if decides and run.status in DELIVERIES:
            todo = todo.but(completed_at=None)
        run = run.became(outcome, note and note[:MAX_NOTE]).but(changed_at=ended.at, decided_at=ended.at)
    todo, changes = _apply(todo.with_run(run), report.subtasks if decides else ())
    run = todo.find_run(run.id) or run
    if changes and ended.ending == "unseen" and run.status in DELIVERIES and not (todo.done or todo.open_subtasks):
        # Its last tick would complete the todo, and the turn may have been cancelled.
        run, outcome = run.became(RunStatus.REPORTED, LAST_TICK), RunStatus.REPORTED
    if outcome == RunStatus.DELIVERED and todo.open_subtasks:
        outcome = RunStatus.PARTIAL

    reply = "\n".join(ended.turn.messages)
    card = Card(
        run_id=run.id,
        position=run.turns,
        at=ended.at,
        outcome=outcome,
        line=line[:MAX_NOTE],
        changes=changes,
        reply=reply if len(reply) <= MAX_REPLY else f"…{reply[-MAX_REPLY:]}",
    )
    run = run.but(
        briefing=briefing,
        unsent_prompt=None,
        turns=run.turns + 1,
        read_until=ended.at,
        read_turns=(*run.read_turns, *map(fingerprint, by_message([ended.turn])))[-REMEMBERED_TURNS:],
    )
    return checklist.settle(todo.with_run(run)), card


def _error(ended: Ended) -> str | None:
    """History shows a failure only by its last message."""
    last = "".join(ended.turn.messages[-1:])
    told = last.removeprefix(FAILURE_PREFIX).strip().partition("\n")[0] if last.startswith(FAILURE_PREFIX) else None
    failed = ended.ending == "failed" or (ended.ending == "unseen" and told is not None)
    return (ended.error or told or "The turn failed") if failed else None


def _stands(run: Run, outcome: RunStatus) -> bool:
    """A later chat does not undo a delivery: only the agent's own BLOCKED does, and never over a person's word."""
    if run.status in DELIVERIES:
        return outcome != RunStatus.BLOCKED or run.overridden
    return run.set_aside or (run.status, outcome) == (RunStatus.REPORTED, RunStatus.WAITING)


def _apply(todo: Todo, lines: Iterable[markers.SubtaskLine]) -> tuple[Todo, tuple[str, ...]]:
    changes: list[str] = []
    for line in lines:
        try:
            todo, changed = checklist.apply_line(todo, line)
        except Refusal as refusal:
            changed = [f"Not added: {refusal}"]
        changes += changed
    return todo, tuple(dict.fromkeys(changes))
