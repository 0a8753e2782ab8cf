"""A tool's input and output as sections. Fields with no known layout are listed, so that nothing is hidden."""

import json
import re
from collections.abc import Iterator
from typing import Any

from paseo_ops.daemon.wire import Json
from paseo_ops.views.markup.sections import Section
from paseo_ops.words import folder_name, strip_ansi

MOST_LISTED = 8
"""More fields than this are shown as one piece of JSON."""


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
        if len(self._remaining) > MOST_LISTED:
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
