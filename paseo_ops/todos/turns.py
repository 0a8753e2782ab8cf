"""What a finished turn does to its run and its todo."""

from collections.abc import Iterable
from datetime import datetime

from paseo_ops.errors import Refusal
from paseo_ops.todos import checklist, markers
from paseo_ops.todos.cards import MAX_REPLY, Card
from paseo_ops.todos.model import DELIVERIES, Run, RunStatus, Todo
from paseo_ops.turns.model import Outcome, Turn
from paseo_ops.turns.transcript import CLIPPED

MAX_NOTE = 1_000
LAST_TICK = "It ticked its last subtask, but that turn was not seen to complete."
CUT_OFF = "Its turn was cut off when the daemon stopped."


def report_of(turn: Turn) -> markers.Report:
    """A turn that did not run to its end reports nothing, whatever it said on the way."""
    return markers.read(turn.messages) if turn.outcome in (Outcome.COMPLETED, Outcome.UNKNOWN) else markers.Report()


def started(run: Run, at: datetime) -> Run:
    """A turn was heard to start: what it says is newer than any override, and it may end the briefing."""
    if run.watched_start == at:
        return run
    if run.status not in DELIVERIES:
        run = run.became(RunStatus.WORKING)
    return run.but(overridden=False, unsent_prompt=None, briefing=run.next_turn_plans, watched_start=at)


def finish(todo: Todo, run: Run, turn: Turn, report: markers.Report) -> tuple[Todo, Card]:
    if turn.watched:
        run = started(run, turn.started_at)
    briefing = run.next_turn_plans
    decides = todo.run is not None and todo.run.id == run.id and not run.overridden
    # Without its start, a message may be the inside of a code block.
    doubtful = turn.outcome == Outcome.UNKNOWN or any(each.startswith(CLIPPED) for each in turn.messages)

    note, line = None, report.line
    if turn.error:
        outcome, line, note = RunStatus.FAILED, turn.error, turn.error
    elif turn.outcome == Outcome.STOPPED:
        outcome, line = RunStatus.STOPPED, "The turn was cancelled"
    elif turn.outcome == Outcome.CUT_OFF:
        outcome, line, note = RunStatus.STOPPED, "The turn was cut off", CUT_OFF
    elif briefing:
        outcome, line = RunStatus.WAITING, "Briefing: it waits for your go-ahead"
    elif report.status == "blocked":
        outcome, note = RunStatus.BLOCKED, report.reason or None
    elif report.status == "done":
        turned_down = run.overridden and not todo.done
        outcome = RunStatus.REPORTED if doubtful or turned_down else RunStatus.DELIVERED
    else:
        outcome, line = RunStatus.WAITING, "No status line"

    if not _stands(run, outcome):
        if decides and run.status in DELIVERIES:
            todo = todo.but(completed_at=None)
        run = run.became(outcome, note and note[:MAX_NOTE]).but(changed_at=turn.ended_at, decided_at=turn.ended_at)
    todo, changes = _apply(todo.with_run(run), report.subtasks if decides else ())
    run = todo.find_run(run.id) or run
    if changes and doubtful and run.status in DELIVERIES and not (todo.done or todo.open_subtasks):
        # Its last tick would complete the todo, and the turn may have been cancelled.
        run, outcome = run.became(RunStatus.REPORTED, LAST_TICK), RunStatus.REPORTED
    if outcome == RunStatus.DELIVERED and todo.open_subtasks:
        outcome = RunStatus.PARTIAL

    reply = "\n".join(turn.messages)
    card = Card(
        run_id=run.id,
        position=run.turns,
        at=turn.ended_at,
        outcome=outcome,
        line=line[:MAX_NOTE],
        changes=changes,
        reply=reply if len(reply) <= MAX_REPLY else f"…{reply[-MAX_REPLY:]}",
    )
    run = run.but(briefing=briefing, unsent_prompt=None, turns=run.turns + 1, read_until=turn.ended_at, read_turns=())
    if briefing and (turn.error or turn.outcome == Outcome.CUT_OFF):
        run = run.but(briefing_turns=run.turns + 1)  # There is no plan yet, so a "continue" is no go-ahead.
    return checklist.settle(todo.with_run(run)), card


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
