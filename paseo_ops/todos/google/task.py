"""A task as Google has it, and our values in Google's terms."""

import re
from collections.abc import Iterable
from datetime import date
from typing import Annotated
from urllib.parse import quote, unquote

from pydantic import BeforeValidator

from paseo_ops.clock import Moment
from paseo_ops.daemon.wire import Json, Wire
from paseo_ops.todos.model import SyncedField, SyncedValues
from paseo_ops.words import cut_to_utf16

GOOGLE = "Google Tasks"
"""The author's name for a change that came from Google."""
MAX_TITLE = 1_024
MAX_NOTES = 8_192
"""Google's limits, in UTF-16 code units: the stricter reading of its "characters"."""
# Google has no idempotency key and no field for our id. So an upload carries the id at the top of its notes until
# its link is stored: if the reply is lost, the next listing shows which task it became.
_TAG = re.compile(r"\[paseo-ops:([^\]\s]+)\]\n?")


class TaskList(Wire):
    id: str
    title: str = ""


class Task(Wire):
    id: str
    updated: Moment
    etag: str | None = None
    title: str = ""
    notes: str = ""
    status: str = "needsAction"
    due: Annotated[date, BeforeValidator(lambda text: str(text)[:10])] | None = None
    """The due date, which Google writes as midnight UTC. Converting its zone would move it by a day."""
    completed: Moment | None = None
    deleted: bool = False
    parent: str | None = None
    position: str = ""
    """The task's sort key among those with the same parent."""

    @property
    def tag(self) -> str | None:
        return unquote(match[1]) if (match := _TAG.search(self.notes)) else None

    @property
    def values(self) -> SyncedValues:
        return SyncedValues(
            title=self.title.strip(), notes=_TAG.sub("", self.notes), due=self.due, done=self.status == "completed"
        )


def fitted(values: SyncedValues, todo_id: str = "") -> SyncedValues:
    """The values cut to Google's limits, leaving room for the tag of an upload."""
    notes = cut_to_utf16(values.notes, MAX_NOTES - len(_tag(todo_id)))
    return values.replace(title=cut_to_utf16(values.title, MAX_TITLE).strip(), notes=notes)


def body(values: SyncedValues, fields: Iterable[SyncedField], todo_id: str = "") -> Json:
    """The request body for these fields. Only an explicit null clears a field."""
    parts: dict[SyncedField, Json] = {
        "title": {"title": values.title},
        "notes": {"notes": _tag(todo_id) + values.notes},
        "due": {"due": values.due and f"{values.due}T00:00:00.000Z"},
        "done": {"status": "completed"} if values.done else {"status": "needsAction", "completed": None},
    }
    return {key: value for name in fields for key, value in parts[name].items()}


def _tag(todo_id: str) -> str:
    return f"[paseo-ops:{quote(todo_id)}]\n" if todo_id else ""
