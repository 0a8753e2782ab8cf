"""The icon, label and subject of a tool call's line in a conversation."""

from typing import NamedTuple

from paseo_ops.daemon.timeline import JOB_ENDED, TimelineItem
from paseo_ops.daemon.wire import Json


class CallKind(NamedTuple):
    icon: str
    label: str
    subject_field: str = ""


OTHER = CallKind("build", "Tool", "label")
QUESTION = CallKind("help", "Question", "text")
BY_DETAIL = {
    "shell": CallKind("terminal", "Command", "command"),
    "read": CallKind("description", "Read", "filePath"),
    "edit": CallKind("edit", "Edit", "filePath"),
    "write": CallKind("note_add", "Write", "filePath"),
    "search": CallKind("search", "Search", "query"),
    "fetch": CallKind("public", "Fetch", "url"),
    "sub_agent": CallKind("smart_toy", "Helper", "description"),
    "plan": CallKind("assignment", "Plan", "text"),
}
BY_NAME = {
    "AskUserQuestion": QUESTION,
    "request_user_input": QUESTION,
    "question": QUESTION,
    "ExitPlanMode": CallKind("assignment", "Plan", "plan"),
    "plan_approval": CallKind("assignment_turned_in", "Plan approved"),
}
"""The providers' tools that ask a person something. They go by name, since Paseo gives them no detail type."""


def kind_of(call: TimelineItem) -> CallKind:
    if call.is_prompt:
        return OTHER._replace(label="Background job" if call.name == JOB_ENDED else "Message between agents")
    return BY_NAME.get(call.name) or BY_DETAIL.get(str((call.detail or {}).get("type")), OTHER)


def subject_of(call: TimelineItem, directory: str) -> str:
    """What the tool was used on. A path is relative to the agent's directory, so that its file name is not cut off."""
    detail, field = call.detail or {}, kind_of(call).subject_field
    if call.name in BY_NAME:
        given = found if isinstance(found := detail.get("input"), dict) else detail
        return _questions(given) or str(given.get(field) or "")
    subject = str(detail.get(field) or call.name)
    return subject.removeprefix(f"{directory}/") if field == "filePath" and directory else subject


def _questions(given: Json) -> str:
    asked = found if isinstance(found := given.get("questions"), list) else []
    return " ".join(str(each.get("question", "")) for each in asked if isinstance(each, dict))
