"""Which events to notify about. A notification never has a command, error or reply, which can hold secrets."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from paseo_ops.clock import EPOCH
from paseo_ops.crew.state import begun_at
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.deliveries import check_status
from paseo_ops.fleet.inbox import inbox
from paseo_ops.fleet.memory import memory_shortage, runaway_reason, runaways
from paseo_ops.fleet.progress import effective_status
from paseo_ops.fleet.queue import queue_summary, stuck
from paseo_ops.fleet.snapshot import Fleet, Stall, stall
from paseo_ops.fleet.unattended import budget_hold, due_steps
from paseo_ops.storage.settings import NoticeKind
from paseo_ops.todos.model import Run, RunStatus, Todo
from paseo_ops.words import shortened, size

LOW_MEMORY = "memory"
QUEUE, SUMMARY = "queue:", "morning:"
"""Key prefixes of the notifications about a stuck queue and an emptied one."""
MAX_EVENT_AGE = timedelta(days=1)
"""The oldest event to announce, so that enabling notifications or an import does not replay last month."""
MAX_TITLE = 80
_CHAT_MARKUP = re.compile(r"<|\](?=\()|@(?=(?:all|channel|everyone|here|room)\b)|(?<![\w/])@(?![\w-]+/)")
"""Mentions and links in chat markup. It skips addresses and paths, such as `@types/node` and `app/[id]`."""
_TROUBLES = {"failure": "failed", "dead": "is dead", "cut_off": "was cut off"}
_OUTCOMES = {
    RunStatus.BLOCKED: "is blocked",
    RunStatus.REPORTED: "is reported done",
    RunStatus.NOT_PASSED: "is not delivered",
    RunStatus.PARTIAL: "was delivered, with subtasks open",
    RunStatus.DELIVERED: "was delivered",
}


class Notification(NamedTuple):
    key: str
    """Identifies the event, so that it is sent only once."""
    kind: NoticeKind
    text: str
    page: str = ""


def notifications(fleet: Fleet, last_summary: datetime = EPOCH) -> Iterator[Notification]:
    """Every notification that applies now. `last_summary` is when the last queue summary was sent."""
    timeout = timedelta(minutes=fleet.settings.notify_after_minutes)
    for item in inbox(fleet).needs:
        # A background agent's plugin looks after it, so notify only about its memory, which affects the host.
        if not (agent := item.agent) or (fleet.is_background(agent) and item.kind != "runaway"):
            continue
        age, name = fleet.now - item.since, _quoted(agent.name)
        if item.request and age >= timeout:
            key = f"{item.id}:{agent.turn_start_of(item.request).isoformat()}"
            text = f"{name} has waited {age // timedelta(minutes=1)} min for an answer."
            yield Notification(key, "request", text)
        elif item.kind in _TROUBLES and age < MAX_EVENT_AGE:
            if (todo_run := fleet.runs.get(agent.id)) and todo_run.run.id in due_steps(fleet):
                continue  # The queue will handle it unattended.
            # A turn whose runtime is gone is one event, whether it is first found dead or cut off.
            event = "failure" if item.kind == "failure" else "dead"
            key = f"{event}:{agent.id}:{begun_at(agent, fleet.turn_of(agent)).isoformat()}"
            yield Notification(key, "failure", f"{name} {_TROUBLES[item.kind]}.")
        elif item.kind in ("silent", "looping") and (stalled := stall(fleet, agent)):
            yield _stall_notification(fleet, agent, stalled)
        elif item.kind == "runaway":
            text = f"{name} {runaway_reason(fleet, runaways(fleet)[agent.id])}."
            yield Notification(f"{item.id}:{item.since.isoformat()}", "memory", text)
    if (headroom := memory_shortage(fleet)) is not None:
        yield Notification(LOW_MEMORY, "memory", f"Memory is low: {size(headroom)} is free.", "memory")
    for todo, run in fleet.newest_runs:
        if not run.overridden:
            yield from _run_notifications(fleet, todo, run)
    yield from _queue_notifications(fleet, last_summary)


def _queue_notifications(fleet: Fleet, last_summary: datetime) -> Iterator[Notification]:
    if held := stuck(fleet):
        key = f"{QUEUE}{held.first.id}:{len(held.first.runs)}:{held.cause}"
        text = f"The queue cannot move. {held.cause}"
        yield Notification(key, "failure", f"{text} {budget_hold(fleet) or ''}".rstrip(), "todos")
    if night := queue_summary(fleet, last_summary):
        names = ("to review", "failed", "blocked", "waiting", *["done"] * bool(night.counts["done"]))
        counts, spend = ", ".join(f"{night.counts[name]} {name}" for name in names), night.spend
        share = f" ({spend.reporting} of {spend.agents} agents report it)" * (spend.reporting < spend.agents)
        cost = f"Cost: ${spend.dollars:,.2f}{share}." if spend.reporting else "No agent reported a cost."
        yield Notification(f"{SUMMARY}{night.last_run.id}", "todo", f"The queue has run empty: {counts}. {cost}")


def _stall_notification(fleet: Fleet, agent: Agent, stalled: Stall) -> Notification:
    activity, name = stalled.activity, _quoted(agent.name)
    if stalled.kind == "silent":
        text = f"{name} has been silent for {activity.silence // timedelta(minutes=1)} min."
        return Notification(f"silent:{agent.id}:{stalled.since.isoformat()}", "failure", text)
    # Identify a loop by its calls: after a restart its start may lie beyond the history that is read.
    key = f"looping:{agent.id}:{fleet.last_used(agent).isoformat()}:{min(each.digest for each in activity.loop)}"
    return Notification(key, "failure", f"{name} is looping: it keeps making the same tool calls.")


def _run_notifications(fleet: Fleet, todo: Todo, run: Run) -> Iterator[Notification]:
    status = effective_status(fleet, run).status
    if todo.queued or status == RunStatus.QUEUED:
        return
    if run.failed_to_launch and fleet.now - run.started_at < MAX_EVENT_AGE:
        yield Notification(f"launch:{run.id}", "failure", f"The launch of {_quoted(todo.title)} failed.", "todos")
    elif run.stopped_at_limit and fleet.now - (run.changed_at or EPOCH) < MAX_EVENT_AGE:
        text = f"The todo {_quoted(todo.title)} was stopped. {run.note}"
        yield Notification(f"limit:{run.id}:{run.cursor.turns}", "failure", text, "todos")
    elif status in _OUTCOMES and run.cursor.decided_at and fleet.now - run.cursor.decided_at < MAX_EVENT_AGE:
        # Key on the turn that decided the status, so a later chat, tick or acceptance does not notify again.
        key = f"todo:{run.id}:{run.cursor.decided_at.isoformat()}"
        key += ":not-passed" * (status == RunStatus.NOT_PASSED)  # The same DONE can still pass, or fail, later.
        text = f"The todo {_quoted(todo.title)} {_OUTCOMES[status]}."
        if run.landing and status != RunStatus.BLOCKED:
            text += f" Landing: {run.landing}. Check: {check_status(fleet, run) or 'none'}."
        yield Notification(key, "todo", text, "todos")


def _quoted(title: str) -> str:
    """A short, quoted title. Zero-width spaces keep chat services from reading mentions or links in it."""
    text = " ".join(title.split())
    if len(text) > MAX_TITLE:
        # Cut between words, since a truncated URL leads somewhere else.
        start = text[: MAX_TITLE - 1].rpartition(" ")[0]
        text = f"{start} …" if start else shortened(text, MAX_TITLE)
    return '"' + _CHAT_MARKUP.sub("\\g<0>\u200b", text) + '"'
