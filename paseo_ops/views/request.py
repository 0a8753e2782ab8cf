"""A request in a form that a person can judge, and the answers that it takes."""

import re
from typing import NamedTuple

from paseo_ops.daemon.permission import Choice, Permission, decision
from paseo_ops.daemon.timeline import TimelineItem
from paseo_ops.daemon.wire import Json
from paseo_ops.todos.markers import without_markers
from paseo_ops.views.markup import markdown
from paseo_ops.views.markup.code import code_block
from paseo_ops.views.markup.safe import CUT_CHARACTERS, Html
from paseo_ops.views.markup.sections import Section
from paseo_ops.views.tool_calls import Fields, as_text, call_sections, without
from paseo_ops.words import escape_controls, shortened

MAX_OPTIONS = 100
MAX_CHOICES = 20
ONLY_THE_FIRST_FILE = (
    "Codex's request does not hold its change. This is from its tool call, where Paseo reports only the first file."
)
NO_CHANGE = "Codex's request does not hold its change, and its tool call could not be read. Open the request again."
NO_PLAN = "The request holds no plan. If the agent wrote one, it is in the conversation."
ALSO_CHANGES_THE_MODE = "Implement also changes its mode, so that it edits files without asking."
HEADINGS = {"CodexBash": "CommandRequest", "CodexFileChange": "Edit"}
"""Headings for the tool names that Paseo makes up for Codex's requests."""


class AnswerOption(NamedTuple):
    """An answer to a request that needs no typed text, such as Allow or Deny."""

    label: str
    allows: bool
    choice: Choice | None = None

    @property
    def scope(self) -> str:
        """Whether the answer holds "once" or "always". Empty if the provider does not say."""
        told = f"{self.label} {self.choice and self.choice.id}".casefold()
        return next((word for word in ("always", "once") if word in told), "")

    def response(self, reason: str = "") -> Json:
        return decision(self.allows, self.choice, reason)

    @property
    def log_label(self) -> str:
        """A neutral label for the log, which viewers can read. A provider's own label can hold the command."""
        return f"{'Allow' if self.allows else 'Deny'} {self.scope}".strip()


def _answer_option(choice: Choice) -> AnswerOption:
    """A provider's choice as an option. "Reject" becomes "Deny", the word that the toast and the log use."""
    label, allows = escape_controls(shortened(choice.label)), choice.behavior == "allow"
    return AnswerOption(label if allows else re.sub(r"^Reject\b", "Deny", label), allows, choice)


def answer_options(request: Permission) -> list[AnswerOption]:
    """The answers to a request, the narrowest first: providers may list "always" before "once"."""
    own = request.actions[:MAX_CHOICES]
    found = [_answer_option(each) for each in own] or [AnswerOption("Allow", True)]
    if all(option.allows for option in found):
        found.append(AnswerOption("Deny", False))
    if request.kind == "question":
        found = [option for option in found if not option.allows]
    return sorted(found, key=lambda option: (not option.allows, option.scope == "always"))


def has_a_form(request: Permission) -> bool:
    """Whether the request is a question that is small enough to draw as a form."""
    questions = request.questions
    return (
        0 < sum(1 + len(each.options) for each in questions) <= MAX_OPTIONS
        and sum(len(each.model_dump_json()) for each in questions) <= 5 * CUT_CHARACTERS
    )


def call_to_look_up(request: Permission) -> str | None:
    """The id of the tool call that holds what this request leaves out. From Paseo 0.16 it holds the edit itself."""
    if request.name != "CodexFileChange":
        return None
    detail = request.detail or {}
    holds_the_edit = without(detail, "type", "input", "output") or without(detail.get("input"), "reason")
    return None if holds_the_edit else str(request.call_id)


def request_sections(request: Permission, directory: str, call: TimelineItem | None = None) -> list[Section]:
    """Everything that allowing the request would do. For a question with a form, everything but the form."""
    if has_a_form(request):
        return Fields(without(request.input, "questions")).sections()
    fields = _fields(request)
    fields.drop(request.description, "description", "reason")
    fields.drop(False, "replaceall")
    said = dict.fromkeys((request.title, request.description, fields.take("description")))
    heading = "Plan" if request.kind == "plan" else HEADINGS.get(request.name, request.name) or request.kind
    heads = [Section("text", text) for text in said if text and not _repeats(text, heading, request.command)]
    sections = fields.sections(directory)
    if call and call.detail:
        sections += [*call_sections(call.detail, None), Section("text", "", ONLY_THE_FIRST_FILE)]
    if request.kind == "plan" and not request.plan:
        sections.append(Section("text", "", NO_PLAN))
    if request.kind == "plan" and request.provider == "claude":
        sections.append(Section("text", "", ALSO_CHANGES_THE_MODE))
    return [Section("heading", heading), *heads, *sections]


class CommandRequest(NamedTuple):
    """A request to run a command. Two ask for the very same one if their sections are equal."""

    directory: str
    sections: list[Section]
    """The command with all its options, such as leaving the sandbox, but not where or why it would run."""


def command_of(request: Permission, directory: str) -> CommandRequest | None:
    if request.kind != "tool" or request.command is None:
        return None
    fields = _fields(request)
    fields.drop(request.description, "description", "reason")
    fields.take("description")
    directory = fields.take("cwd", "workdir") or directory
    return CommandRequest(directory, [Section("heading", HEADINGS.get(request.name, request.name)), *fields.sections()])


def one_time_option(request: Permission, allows: bool) -> AnswerOption | None:
    """The answer that settles this request and no later one."""
    return next((it for it in answer_options(request) if it.allows == allows and it.scope != "always"), None)


def raw_request(request: Permission) -> Html:
    return code_block(as_text(request.model_dump(by_alias=True, exclude_defaults=True)), "json")


def said_before(request: Permission, words: str) -> Html:
    """The agent's latest words, unless they are only the plan itself."""
    if not (words := without_markers(words)) or words == (request.plan or "").strip():
        return Html("")
    quote = f'<blockquote class="said">{markdown.excerpt(words)}</blockquote>'
    return Html(f'<p class="caption">Just before, it said:</p>{quote}')


def _fields(request: Permission) -> Fields:
    """A request's fields, without the provider's internal ones. Only known names go: a tool's inputs can have any."""
    detail = request.detail or {}
    records = [request.input, detail.get("input"), without(detail, "type", "icon", "input")]
    if request.provider == "opencode":
        inner = [each.get("metadata") for each in records if isinstance(each, dict)]
        records = [*inner, *(without(each, "metadata", "tool", "permission") for each in records)]
    if request.kind == "plan":
        records = [{"plan": request.plan}, *(without(each, "planFilePath") for each in records)]
    fields = Fields(*records)
    fields.drop(request.plan, "text")
    patterns = (request.input or {}).get("patterns")
    if isinstance(patterns, list) and (request.description or "").endswith(f"Scope: {', '.join(map(str, patterns))}"):
        fields.drop(patterns, "patterns")
    return fields


def _repeats(text: str, heading: str, command: str | None) -> bool:
    return text == heading or any(text == f"{lead}{command or ''}" for lead in ("", "Run command: ", "Scope: "))
