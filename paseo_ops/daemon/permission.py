"""A request that an agent waits on, the answers to it, and how the latest requests were resolved."""

import threading
from collections import OrderedDict
from typing import Annotated

from pydantic import AliasChoices, BeforeValidator, Field, ValidationError

from paseo_ops.daemon.connection import Message
from paseo_ops.daemon.wire import Json, Lenient, Wire

Verbatim = Annotated[Json, BeforeValidator(lambda value: value if isinstance(value, dict) else {"value": value})]
"""A field that is kept whatever its shape, because nobody should allow what they were not shown."""
RESOLUTIONS_KEPT = 500


class Choice(Wire):
    """One of the provider's own answers, such as "Allow once"."""

    id: str
    label: str
    behavior: str


class QuestionOption(Wire):
    label: str
    description: str | None = None


class Question(Wire):
    header: str
    question: str
    options: tuple[QuestionOption, ...] = ()
    multi_select: bool = Field(False, validation_alias=AliasChoices("multiSelect", "multiple"))
    answered_with_a_list: bool = Field(False, validation_alias="multiple")
    """OpenCode 2 sets `multiple` and takes the chosen labels as a list. Other providers take them as one text."""
    allow_other: bool = Field(False, validation_alias=AliasChoices("allowOther", "isOther"))
    allow_empty: bool = False

    @property
    def takes_text(self) -> bool:
        return self.allow_other or not self.options


class Permission(Wire):
    id: str
    provider: str = ""
    """The built-in provider, also when the agent runs under a profile that extends it."""
    kind: str = "other"
    name: str = ""
    # Claude's tool requests have no title and no actions; ACP providers' and OpenCode 2's have no input.
    title: str | None = None
    description: str | None = None
    input: Verbatim | None = None
    detail: Verbatim | None = None
    metadata: Verbatim | None = None
    actions: Lenient[tuple[Choice, ...]] = ()

    @property
    def blocks(self) -> bool:
        """Whether the agent waits for the answer. From 0.8 Codex can ask and work on; that request survives a close."""
        return self.name != "request_user_input_async"

    @property
    def takes_reason(self) -> bool:
        """Whether the reason for a denial reaches the agent. Codex, OpenCode 2 and ACP providers get a bare no."""
        return self.provider == "claude" or (self.provider == "opencode" and self.kind == "tool" and bool(self.input))

    @property
    def tool(self) -> str:
        """The tool's name. Empty for an ACP call of no kind, which is named by its title, possibly the command."""
        return "" if self.name == self.title else self.name

    @property
    def call_id(self) -> str | None:
        """The id of the tool call that waits on this request. Each provider puts it in a different field."""
        named = (_text(self.metadata, key) for key in ("toolUseId", "itemId", "toolCallId", "callID"))
        tool = (self.input or {}).get("tool")
        return next(filter(None, named), None) or (_text(tool, "callID") if isinstance(tool, dict) else None)

    @property
    def command(self) -> str | None:
        return _text(self.detail, "command") or _text(self.input, "command")

    @property
    def plan(self) -> str | None:
        return _text(self.input, "plan") or _text(self.metadata, "planText")

    @property
    def questions(self) -> tuple[Question, ...]:
        """The request's questions. Empty unless it is a question request whose whole form can be read."""
        if self.kind != "question":
            return ()
        try:
            questions = tuple(map(Question.model_validate, (self.input or {}).get("questions", ())))
        except (ValidationError, TypeError):
            return ()
        # Answers go by header, so of two questions that share one, only the last could be answered.
        return questions if len({each.header for each in questions}) == len(questions) else ()

    @property
    def summary(self) -> str:
        asked = " ".join(question.question for question in self.questions)
        described = (self.description or "").removeprefix("Scope: ")
        subject = self.plan or _text(self.detail, "filePath") or _text(self.detail, "url") or described
        return self.command or asked or ": ".join(filter(None, (self.title or self.name, subject))) or self.kind


def _text(record: Json | None, key: str) -> str | None:
    value = (record or {}).get(key)
    return value if isinstance(value, str) else None


def decision(allow: bool, choice: Choice | None = None, reason: str = "") -> Json:
    response: Json = {"behavior": "allow" if allow else "deny"}
    if choice:
        response["selectedActionId"] = choice.id
    if reason and not allow:
        response["message"] = reason
    return response


def answers(request: Permission, by_header: dict[str, list[str]]) -> Json:
    """The response to a question request. On a bare allow Codex takes the first option, and others get no answer."""
    lists = {question.header for question in request.questions if question.answered_with_a_list}
    given = {header: labels if header in lists else ", ".join(labels) for header, labels in by_header.items()}
    return {"behavior": "allow", "updatedInput": {**(request.input or {}), "answers": given}}


class Resolutions:
    """How the latest requests were resolved, by anyone, so that a person whose answer came second can be told."""

    def __init__(self) -> None:
        self._heard = threading.Condition()
        self._behaviors: OrderedDict[tuple[str, str], str] = OrderedDict()

    def take(self, message: Message) -> None:
        """Records a resolution from an agent's stream. OpenCode 1 sends none: its requests just stop being pending."""
        match message.payload:
            case {
                "agentId": str(agent_id),
                "event": {"type": "permission_resolved", "requestId": str(key), "resolution": {"behavior": str(how)}},
            }:
                self.note(agent_id, key, how)

    def note(self, agent_id: str, request_id: str, behavior: str) -> None:
        with self._heard:
            self._behaviors[agent_id, request_id] = behavior
            if len(self._behaviors) > RESOLUTIONS_KEPT:
                self._behaviors.popitem(last=False)
            self._heard.notify_all()

    def behavior(self, agent_id: str, request_id: str, timeout: float = 0) -> str | None:
        """How a request was resolved: "allow", "deny" or None if unknown. A withdrawn request also reads "deny"."""
        with self._heard:
            return self._heard.wait_for(lambda: self._behaviors.get((agent_id, request_id)), timeout)
