"""What is worth a notification. A notice never holds a command, an error or a reply, which can hold secrets."""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from paseo_ops.fleet.holdings import memory_shortage
from paseo_ops.fleet.inbox import inbox
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.fleet.words import shortened, size
from paseo_ops.storage.settings import NoticeKind
from paseo_ops.todos.model import RunStatus

STILL_NEWS = timedelta(days=1)
"""Switching notifications on, or an import, must not announce last month."""


class Notice(NamedTuple):
    key: str
    """The same for as long as it is the same event."""
    kind: NoticeKind
    text: str
    page: str


def notices(fleet: Fleet) -> Iterator[Notice]:
    patience = timedelta(minutes=fleet.settings.notify_after_minutes)
    for item in inbox(fleet).needs:
        age, name = fleet.now - item.since, _quoted(item.agent.name) if item.agent else ""
        if item.kind == "request" and age >= patience:
            yield Notice(item.id, "request", f"{name} has waited {age // timedelta(minutes=1)} min for an answer.", "")
        elif item.agent and item.kind in ("failure", "dead") and age < STILL_NEWS:
            key = f"{item.id}:{item.agent.last_used_at.isoformat()}"
            yield Notice(key, "failure", f"{name} {'failed' if item.kind == 'failure' else 'is dead'}.", "")
    if (headroom := memory_shortage(fleet)) is not None:
        yield Notice("memory", "memory", f"Memory is low: {size(headroom)} is free.", "memory")
    outcomes: dict[RunStatus, tuple[NoticeKind, str]] = {
        RunStatus.BLOCKED: ("todo", "is blocked"),
        RunStatus.DELIVERED: ("todo", "was delivered"),
        RunStatus.PARTIAL: ("todo", "was delivered"),
    }
    for todo in fleet.todos.values():
        run = todo.run
        if not run or todo.deleted_at or run.overridden or fleet.now - (run.changed_at or run.started_at) > STILL_NEWS:
            continue
        if run.status == RunStatus.FAILED and not run.agent_id:
            yield Notice(f"launch:{run.id}", "failure", f"The launch of {_quoted(todo.title)} failed.", "todos")
        elif run.status in outcomes:
            kind, what = outcomes[run.status]
            # A chat after a delivery is no new delivery, but each blocked turn is a new block.
            key = f"todo:{run.id}:{run.turns if run.status == RunStatus.BLOCKED else 'delivered'}"
            yield Notice(key, kind, f"The todo {_quoted(todo.title)} {what}.", "todos")


def _quoted(title: str) -> str:
    """A zero-width space keeps chat services from reading a mention or a link's markup in it."""
    text = shortened(" ".join(title.split()), 80)
    return '"' + text.translate({ord(char): f"{char}\u200b" for char in "@<]"}) + '"'
