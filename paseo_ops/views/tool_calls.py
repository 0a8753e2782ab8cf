"""A tool call's line, and its input and output as sections. Unknown fields are listed, so that nothing is hidden."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from paseo_ops.daemon.timeline import JOB_ENDED, TimelineItem
from paseo_ops.daemon.wire import Json
from paseo_ops.views.markup.sections import Section
from paseo_ops.words import folder_name, strip_ansi

MAX_LISTED = 8
"""More fields than this are shown as one piece of JSON."""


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


class Fields:
    """A tool's fields without duplicates. One value can come under names that differ in case and underscores."""

    def __init__(self, *records: object) -> None:
        self._remaining: dict[tuple[str, str], tuple[str, Any]] = {}
        for record in records:
            for name, value in record.items() if isinstance(record, dict) else [("value", record)]:
                if value is not None:
                    self._remaining.setdefault((_normalized(name), as_text(value)), (name, value))

    def take(self, *names: str) -> str | None:
        """Removes and returns the first text under one of these names. Other values under them stay, to be listed."""
        texts = (
            value for name, value in self._remaining.values() if _normalized(name) in names and isinstance(value, str)
        )
        if (text := next(texts, None)) is not None:
            self.drop(text, *names)
        return text

    def drop(self, value: object, *names: str) -> None:
        for name in names:
            self._remaining.pop((name, as_text(value)), None)

    def sections(self, directory: str = "") -> list[Section]:
        return [*self._known_sections(directory), *self._listed()]

    def _known_sections(self, directory: str) -> Iterator[Section]:
        if (command := self.take("command")) is not None:
            directory = self.take("cwd", "workdir") or directory
            yield Section("code", command, directory and f"In {directory}", "bash")
        if plan := self.take("plan"):
            yield Section("markdown", plan)
        if (path := self.take("filepath")) is not None:
            yield from self._file_sections(path)

    def _file_sections(self, path: str) -> Iterator[Section]:
        name, before, after = folder_name(path), self.take("oldstring"), self.take("newstring")
        patch, content = self.take("unifieddiff", "diff"), self.take("content")
        if patch is not None:
            yield Section("patch", _without_preamble(patch, path), path, name)
        if before is not None or after is not None:
            yield Section("edit", after or "", path, name, before or "")
        if content is not None:
            yield Section("code", content, path, name)
        if all(each is None for each in (before, after, patch, content)):
            yield Section("text", "", path)

    def _listed(self) -> Iterator[Section]:
        if len(self._remaining) > MAX_LISTED:
            yield Section("code", "\n".join(f"{name}: {as_text(value)}" for name, value in self._remaining.values()))
            return
        for name, value in self._remaining.values():
            if isinstance(value, bool | int | float):
                yield Section("text", f"{_as_label(name)}: {as_text(value)}")
            else:
                yield Section("code", as_text(value), _as_label(name), "" if isinstance(value, str) else "json")


def _without_preamble(patch: str, path: str) -> str:
    """Drops the header in which OpenCode names a patch's file three times, which fills a phone's screen."""
    return patch.removeprefix(f"Index: {path}\n{'=' * 67}\n--- {path}\n+++ {path}\n")


def without(record: object, *names: str) -> object:
    return {name: value for name, value in record.items() if name not in names} if isinstance(record, dict) else record


def call_sections(detail: Json, error: object) -> list[Section]:
    """A tool call in a timeline: its input, then its output."""
    if detail.get("type") == "plan":
        return [Section("markdown", as_text(detail.get("text", "")))]
    sections = Fields(detail.get("input"), without(detail, "type", "icon", "input", "output")).sections()
    for caption, value in (("Output", detail.get("output")), ("Error", error)):
        value = without(value, "type", "is_error", "tool_use_id") if caption == "Error" else value
        if isinstance(value, dict) and len(value) == 1:
            (value,) = value.values()
        if value:
            sections.append(Section("code", strip_ansi(as_text(value)), caption))
    return sections


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


def _normalized(name: str) -> str:
    return name.replace("_", "").lower()


def _as_label(name: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])|_", " ", name).capitalize()
