"""The fields of one request's dialog, and the answers that can be made from them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import streamlit as st

from paseo_ops.actions.runner import Action
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.permission import Permission, Question, answers, decision
from paseo_ops.errors import Refusal
from paseo_ops.ui.dialogs.frame import DialogState
from paseo_ops.ui.session import services
from paseo_ops.ui.text import callout, escape_markdown
from paseo_ops.views.request_view import AnswerOption, answer_options, has_a_form
from paseo_ops.words import escape_controls


class Answer(NamedTuple):
    label: str
    action: Callable[[], Action]
    allows: bool
    style: Literal["primary", "secondary"] = "secondary"
    """Only what sends typed text is primary, and so pressed by Ctrl+Enter. Allowing never stands out."""


@dataclass(frozen=True)
class AnswerForm:
    """A request's form. Answers read its fields from the session, so a key press is handled before it is drawn."""

    dialog: DialogState
    agent: Agent
    request: Permission

    def draw(self) -> None:
        if self.request.kind == "question" and not self._questions:
            callout("This question has a form that paseo-ops cannot read. Answer it in Paseo.", "orange")
        for number, question in enumerate(self._questions):
            self._draw_question(number, question)
        if self.request.kind == "plan":
            st.text_area("Comments, to send it back with", key=self.dialog.key("words"), height=80)
        elif self.request.takes_reason:
            st.text_input("Reason, if you deny it (optional)", key=self.dialog.key("words"))

    def buttons(self) -> list[Answer]:
        found = [Answer("Send answers", self._send_answers, True, "primary")] if self._questions else []
        found += [Answer(it.label, partial(self._decide, it), it.allows) for it in answer_options(self.request)]
        if self.request.kind == "plan":
            found.append(Answer("Send back with comments", self._send_back, False, "primary"))
        return found

    def keyed(self) -> list[Answer]:
        """The answers in the order of their shortcuts. Each option of a single-choice question has its own."""
        asked = self._questions
        options = asked[0].options if len(asked) == 1 and not asked[0].multi_select else ()
        chosen = [
            Answer(escape_controls(each.label), partial(self._send_answers, each.label), True) for each in options
        ]
        return chosen + self.buttons()

    @property
    def _questions(self) -> tuple[Question, ...]:
        return self.request.questions if has_a_form(self.request) else ()

    def _draw_question(self, number: int, question: Question) -> None:
        key, options, header = self.dialog.key, question.options, _label(question.header)
        st.text(escape_controls(question.question))
        if question.multi_select:
            for place, option in enumerate(options):
                text = " – ".join(filter(None, (option.label, option.description)))
                st.checkbox(_label(text), key=key(f"question{number}_{place}"))
        elif options:
            st.radio(
                header,
                range(len(options)),
                index=None,
                format_func=lambda place: _label(options[place].label),
                captions=[_label(each.description or "") for each in options],
                key=key(f"question{number}"),
                label_visibility="collapsed",
            )
        if question.takes_text:
            st.text_input(f"{header}: in your own words", key=key(f"question{number}_words"))

    def _value(self, name: str) -> Any:
        return st.session_state.get(self.dialog.key(name))

    def _typed(self, name: str) -> str:
        return str(self._value(name) or "").strip()

    def _picked(self, number: int, question: Question) -> list[str]:
        return [
            option.label
            for place, option in enumerate(question.options)
            if self._value(f"question{number}") == place or self._value(f"question{number}_{place}")
        ]

    def _send_answers(self, option: str | None = None) -> Action:
        given = {}
        for number, question in enumerate(self._questions):
            words = self._typed(f"question{number}_words")
            given[question.header] = ([option] if option else self._picked(number, question)) + [words] * bool(words)
        if missing := [each.header for each in self._questions if not given[each.header] and not each.allow_empty]:
            raise Refusal(f"Answer this first: {', '.join(missing)}.")
        return services().actions.agents.answer(self.agent, self.request, answers(self.request, given))

    def _decide(self, option: AnswerOption) -> Action:
        request, words = self.request, self._typed("words")
        if request.kind == "plan" and words and (option.allows or not request.takes_reason):
            raise Refusal(f"{option.label} would not send your comments. Send the plan back, or delete them.")
        label = option.label if request.kind == "plan" else option.log_label  # A plan's labels are Paseo's own.
        return services().actions.agents.answer(
            self.agent, request, decision(option.allows, option.choice, words), label
        )

    def _send_back(self) -> Action:
        return services().actions.agents.send_plan_back(self.agent, self.request, self._typed("words"))


def _label(text: str) -> str:
    return escape_markdown(escape_controls(text))
