"""What a finished turn does to its run and its todo."""

from collections.abc import Iterable
from datetime import datetime

from paseo_ops.errors import Refusal
from paseo_ops.todos import checklist, markers, prompts
from paseo_ops.todos.cards import MAX_REPLY, Card
from paseo_ops.todos.model import DELIVERIES, Run, RunStatus, StepKind, Todo
from paseo_ops.todos.status import Event, accepts, transition
from paseo_ops.turns.model import Turn, TurnOutcome
from paseo_ops.turns.transcript import CLIPPED

MAX_NOTE = 1_000
LAST_TICK = "It ticked its last subtask, but that turn was not seen to complete."
CUT_OFF = "Its turn was cut off when the daemon stopped."


def report_of(turn: Turn) -> markers.MarkerReport:
    """A turn's markers. A turn that did not run to its end reports nothing, whatever it said on the way."""
    ran_to_its_end = turn.outcome in (TurnOutcome.COMPLETED, TurnOutcome.UNKNOWN)
    return markers.read(turn.messages) if ran_to_its_end else markers.MarkerReport()


def started(run: Run, at: datetime) -> Run:
    """Applies a turn's start: what the turn says is newer than any override, and it may end the briefing."""
    if run.cursor.watched_start == at:
        return run
    run = run.replace(overridden=False, briefing=run.next_turn_plans, cursor=run.cursor.replace(watched_start=at))
    return transition(run.with_prompt_sent(), Event.TURN_UNDER_WAY)


def finish(todo: Todo, run: Run, turn: Turn, report: markers.MarkerReport, checked: bool = False) -> tuple[Todo, Card]:
    """Applies a finished turn. With `checked`, a DONE delivers the todo only once the project's check has passed."""
    if turn.watched:
        run = started(run, turn.started_at)
    run, briefing = _unattended_after(run, turn), run.next_turn_plans
    decides = todo.run is not None and todo.run.id == run.id and not run.overridden
    # A message whose start was cut off may begin inside a code block.
    doubtful = turn.outcome == TurnOutcome.UNKNOWN or any(each.startswith(CLIPPED) for each in turn.messages)

    note, line = None, report.line
    if turn.error:
        event, line, note = Event.TURN_FAILED, turn.error, turn.error
    elif turn.outcome == TurnOutcome.STOPPED:
        reason = run.limit_reached(run.cursor.turns)
        event, line, note = Event.TURN_STOPPED, reason or "The turn was cancelled", reason
    elif turn.outcome == TurnOutcome.CUT_OFF:
        event, line, note = Event.TURN_STOPPED, "The turn was cut off", CUT_OFF
    elif briefing:
        event, line = Event.SAID_NOTHING, "Briefing: it waits for your go-ahead"
    elif report.status == "blocked":
        event, note = Event.SAID_BLOCKED, report.reason or None
    elif report.status == "done":
        turned_down = run.overridden and not todo.done
        event = Event.SAID_DONE_TO_BE_CHECKED if checked else Event.SAID_DONE
        event = Event.MAY_HAVE_SAID_DONE if doubtful or turned_down else event
        # A check that failed runs again, since the agent may have mended what git ignores, such as its packages.
        check = run.delivery.check if run.delivery.check and run.delivery.check.passed else None
        delivery = run.delivery.replace(check=check, last_command_failed=turn.last_command_failed)
        run = run.replace(delivery=delivery if turned_down else delivery.replace(discarded_commit=None))
    else:
        event, line = Event.SAID_NOTHING, "No status line"

    outcome = event.leads_to
    if accepts(run, event):
        if decides and run.status in DELIVERIES:
            todo = todo.replace(completed_at=None)
        run = transition(run, event, note and note[:MAX_NOTE])
        run = run.replace(changed_at=turn.ended_at, cursor=run.cursor.replace(decided_at=turn.ended_at))
    todo, changes = _apply(todo.with_run(run), report.subtasks if decides else ())
    run = todo.find_run(run.id) or run
    if changes and doubtful and run.status in DELIVERIES and not (todo.done or todo.open_subtasks):
        # Ticking the last subtask would complete the todo, though the turn may have been cancelled.
        run, outcome = transition(run, Event.LAST_TICK_IN_DOUBT, LAST_TICK), RunStatus.REPORTED
    if outcome == RunStatus.DELIVERED and todo.open_subtasks:
        outcome = RunStatus.PARTIAL

    reply = "\n".join(turn.messages)
    card = Card(
        run_id=run.id,
        position=run.cursor.turns,
        at=turn.ended_at,
        outcome=outcome,
        line=line[:MAX_NOTE],
        changes=changes,
        reply=reply if len(reply) <= MAX_REPLY else f"…{reply[-MAX_REPLY:]}",
    )
    cursor = run.cursor.replace(turns=run.cursor.turns + 1, read_until=turn.ended_at)
    run = run.with_prompt_sent().replace(briefing=briefing, cursor=cursor)
    if briefing and (turn.error or turn.outcome == TurnOutcome.CUT_OFF):
        run = run.replace(briefing_turns=cursor.turns + 1)  # There is no plan yet, so a "continue" is no go-ahead.
    return checklist.settle(todo.with_run(run)), card


def _unattended_after(run: Run, turn: Turn) -> Run:
    """A person's message or Stop, from here or from Paseo's own app, ends the queue's steps for the run."""
    if not (unattended := run.unattended):
        return run
    sent_at = {0, *(step.turn for step in run.steps if step.kind != StepKind.STOP)}
    # After a gap in the stream, the text of the turn's prompt may be unknown.
    is_own = prompts.digest(turn.prompt) == unattended.last_sent if turn.prompt else run.cursor.turns in sent_at
    ended = unattended.ended or turn.outcome == TurnOutcome.STOPPED or (turn.prompted and not is_own)
    commit, uncommitted = (run.branch.commit, bool(run.branch.obstacle)) if run.branch else ("", False)
    return run.replace(unattended=unattended.replace(ended=ended, left_commit=commit, left_uncommitted=uncommitted))


def _apply(todo: Todo, lines: Iterable[markers.SubtaskLine]) -> tuple[Todo, tuple[str, ...]]:
    changes: list[str] = []
    for line in lines:
        try:
            todo, changed = checklist.apply_line(todo, line)
        except Refusal as refusal:
            changed = [f"Not added: {refusal}"]
        changes += changed
    return todo, tuple(dict.fromkeys(changes))
