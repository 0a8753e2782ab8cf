"""What every list says about a run or a held queue, and the controls that it offers."""

from collections import Counter
from datetime import tzinfo

from paseo_ops.crew.state import State
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet import progress
from paseo_ops.fleet.deliveries import Verdict, to_review, verdict
from paseo_ops.fleet.outages import outages
from paseo_ops.fleet.progress import effective_status, has_delivered, is_briefed, message_hold
from paseo_ops.fleet.queue import TROUBLES, StuckQueue, outage_of
from paseo_ops.fleet.snapshot import Fleet, stall
from paseo_ops.fleet.unattended import due_steps
from paseo_ops.todos.cards import Card
from paseo_ops.todos.model import CLAIMS, Run, RunStatus, Todo, TodoRun
from paseo_ops.turns.model import Turn, TurnOutcome
from paseo_ops.views import agent_rows, delivery_rows
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import review as on_review
from paseo_ops.views.controls import todos as on_todo
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.targets import Outage, RunAgent
from paseo_ops.views.markup import markdown
from paseo_ops.views.markup.safe import Html, as_typed
from paseo_ops.views.rows import Badge, Block, Button, Note, Row
from paseo_ops.words import counted, shortened

BADGES = {
    RunStatus.LAUNCHING: Badge("Launching", "blue", "rocket_launch"),
    RunStatus.QUEUED: Badge("Queued", "violet", "schedule"),
    RunStatus.WORKING: Badge("Working", "blue", "autorenew"),
    RunStatus.WAITING: Badge("Waiting for you", "orange", "front_hand"),
    RunStatus.BLOCKED: Badge("Blocked", "orange", "block"),
    RunStatus.REPORTED: Badge("Reported done", "orange", "rule"),
    RunStatus.UNREAD: Badge("Result unread", "orange", "mark_chat_unread"),
    RunStatus.CHECKING: delivery_rows.BADGES[Verdict.CHECKING],
    RunStatus.NOT_PASSED: delivery_rows.BADGES[Verdict.CHECK_FAILED],
    RunStatus.PARTIAL: Badge("Delivered, subtasks open", "orange", "checklist"),
    RunStatus.DELIVERED: Badge("Delivered", "green", "task_alt"),
    RunStatus.STOPPED: Badge("Stopped", "gray", "stop_circle"),
    RunStatus.FAILED: Badge("Failed", "red", "error"),
    RunStatus.ARCHIVED: agent_rows.ARCHIVED,
}
FAILED_SINCE = Badge("Delivered, then failed", "red", "error")
EXPLANATIONS = {
    RunStatus.WAITING: "Its agent has stopped with no status. Reply shows what it last said.",
    RunStatus.REPORTED: "Its last reply says DONE, but that turn was not seen to complete.",
    RunStatus.UNREAD: "A turn ended while paseo-ops was not watching. Reading it starts the agent.",
}
HELD = Badge("Held", "red", "pause_circle")


def badge(fleet: Fleet, run: Run) -> Badge:
    if run.status != RunStatus.PARTIAL and (found := evidence(fleet, run)) and not failure_since_delivery(fleet, run):
        return delivery_rows.BADGES[found]
    if (agent := fleet.agent_of(run)) and (stalled := stall(fleet, agent)):
        return agent_rows.STALL_BADGES[stalled.kind]
    return FAILED_SINCE if failure_since_delivery(fleet, run) else BADGES[effective_status(fleet, run).status]


def evidence(fleet: Fleet, run: Run) -> Verdict | None:
    """The verdict of git and the check, once the agent has reported DONE or a person has discarded its work."""
    status, found = effective_status(fleet, run).status, verdict(fleet, run)
    return found if status in CLAIMS or (status == RunStatus.STOPPED and found == Verdict.DISCARDED) else None


def failure_since_delivery(fleet: Fleet, run: Run) -> str:
    """Why a turn after the delivery failed, if one did. A crashed review must not look like one that found nothing."""
    agent, now = fleet.agent_of(run), effective_status(fleet, run)
    if not (agent and now.delivered and not now.under_way and not agent.archived_at):
        return ""
    if fleet.is_dead(agent) or fleet.outcome_of(agent) == TurnOutcome.CUT_OFF:
        return "Its turn after the delivery was cut off."
    if fleet.outcome_of(agent) == TurnOutcome.FAILED:
        return f"Its turn after the delivery failed: {fleet.error_of(agent) or 'no reason was given.'}"
    return ""


def explanation(fleet: Fleet, run: Run) -> str:
    if is_briefed(fleet, run):
        return "It has read the task and waits for your go-ahead."
    if run.go_ahead:
        return f"It has your go-ahead, and is first in line. {message_hold(fleet, run) or ''}".rstrip()
    if step := due_steps(fleet).get(run.id):
        return f"{step.reason} The queue's next step: {step.kind.label}. {message_hold(fleet, run) or ''}".rstrip()
    if run.status == RunStatus.NOT_PASSED:
        return ""  # The verdict of git and the check gives the reason.
    now = effective_status(fleet, run)
    if (run.status, now.status) == (RunStatus.WAITING, RunStatus.WORKING):
        return agent_rows.BACKGROUND_TEXT
    return "" if now.under_way else failure_since_delivery(fleet, run) or run.note or EXPLANATIONS.get(now.status, "")


def card_block(card: Card) -> Block:
    html = Html((as_typed("\n".join(card.changes)) if card.changes else "") + markdown.excerpt(card.reply))
    return Block(f"Turn {card.position + 1}: {card.line}", at=card.at, badge=BADGES[card.outcome], html=html)


def reply_label(fleet: Fleet, run: Run) -> str:
    return "Send the prompt" if run.launch.unsent_prompt else "Go ahead" if is_briefed(fleet, run) else "Reply"


def buttons(fleet: Fleet, todo: Todo, run: Run) -> tuple[Button, ...]:
    """The buttons for a run. The prominent ones are the next step."""
    accept = on_todo.ACCEPT.button(fleet, TodoRun(todo, run), run.status == RunStatus.REPORTED)
    of_its_branch = delivery_rows.buttons(fleet, TodoRun(todo, run)) if evidence(fleet, run) else ()
    set_aside = on_todo.SET_ASIDE.button(fleet, TodoRun(todo, run))
    if not (agent := fleet.agent_of(run)):
        return present(*of_its_branch, accept, set_aside)
    target, decides = RunAgent(todo, run, agent), on_todo.decides(todo, run)
    needs_none = effective_status(fleet, run).status in (RunStatus.REPORTED, RunStatus.STOPPED, RunStatus.QUEUED)
    awaits_reply = decides and not of_its_branch and (run.stopped_at_limit or not needs_none)
    return present(
        accept,
        *agent_rows.answer_buttons(fleet, agent),
        *agent_rows.stall_buttons(fleet, agent),
        *of_its_branch,
        on_todo.READ_RESULT.button(fleet, target, decides),
        on_todo.REPLY.button(fleet, target, awaits_reply, reply_label(fleet, run)),
        None if of_its_branch else on_review.REVIEW_CHANGES.button(fleet, agent, has_delivered(fleet, agent)),
        on_todo.ASK_FOR_REVIEW.button(fleet, target),
        on_todo.RESUME.button(fleet, target),
        set_aside,
        on_page.SHOW_AGENT.button(fleet, agent),
        *agent_rows.open_in_paseo(fleet, agent.id),
    )


def agent_badge(fleet: Fleet, agent: Agent) -> Badge:
    """An agent's badge in a list. While its todo is unsettled, the run's status replaces Ready or Idle."""
    own, todo_run = agent_rows.badge(fleet, agent), fleet.runs.get(agent.id)
    at_rest = own in (agent_rows.BADGES[State.READY], agent_rows.BADGES[State.IDLE])
    if not (at_rest and todo_run and todo_run.run is todo_run.todo.run and not todo_run.todo.deleted_at):
        return own
    return own if todo_run.todo.done and todo_run.todo.id not in to_review(fleet) else badge(fleet, todo_run.run)


def outage_rows(fleet: Fleet, zone: tzinfo) -> list[Row]:
    """One row for each provider whose outage holds queued todos."""
    held = Counter(turn.provider for todo in progress.queue(fleet) if (turn := outage_of(fleet, todo)))
    return [_outage_row(fleet, outages(fleet)[provider], count, zone) for provider, count in held.items()]


def stuck_row(fleet: Fleet, held: StuckQueue) -> Row:
    return Row(
        "queue",
        "The queue cannot move",
        HELD,
        (counted(progress.todo_counts(fleet)["queued"], "todo waits", "todos wait"),),
        at=held.since,
        notes=(Note(f"{held.cause} {held.detail}".rstrip()),),
        buttons=present(on_page.SHOW_TODO.button(fleet, held.first.id, True)),
    )


def _outage_row(fleet: Fleet, turn: Turn, held: int, zone: tzinfo) -> Row:
    until = f"{turn.resets_at.astimezone(zone):%a %d %b, %H:%M}, or until " if turn.resets_at else ""
    return Row(
        f"outage:{turn.provider}",
        f"{turn.provider} {TROUBLES[turn.cause]}",
        HELD,
        (f"{counted(held, 'todo waits', 'todos wait')} until {until}you resume",),
        at=turn.ended_at,
        at_label="failed",
        notes=(Note(shortened(turn.error or "")),),
        buttons=present(on_todo.RESUME_PROVIDER.button(fleet, Outage(turn.provider, turn.ended_at), True)),
    )
