"""The dialogs that answer requests: one after another, or several for the same command at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, NamedTuple

import streamlit as st

from paseo_ops.actions.runner import Action, ActionOutcome
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.errors import DaemonError
from paseo_ops.daemon.permission import Permission, Question, answers
from paseo_ops.errors import Refusal
from paseo_ops.fleet.inbox import inbox
from paseo_ops.loop import in_background
from paseo_ops.turns.conversation import Conversation
from paseo_ops.ui import acting
from paseo_ops.ui.components import component, markup
from paseo_ops.ui.dialogs.confirm import Offer, ask_for_marked
from paseo_ops.ui.dialogs.frame import DialogState, as_dialog
from paseo_ops.ui.session import services
from paseo_ops.ui.text import callout, escape_markdown
from paseo_ops.views.controls.agents import ANSWER
from paseo_ops.views.controls.control import LeftOut, Marked
from paseo_ops.views.controls.targets import AgentRequest
from paseo_ops.views.markup.safe import Html
from paseo_ops.views.markup.sections import Section, rest_label, shown
from paseo_ops.views.request import (
    NO_CHANGE,
    AnswerOption,
    answer_options,
    call_to_look_up,
    command_of,
    has_a_form,
    one_time_option,
    raw_request,
    request_sections,
    said_before,
)
from paseo_ops.words import counted, escape_controls, shortened

KEYS = 9
TIMEOUT, CHANGE_TIMEOUT = 0.5, 5.0
"""Seconds to wait for the conversation: for what the agent said, and for an edit that its request leaves out."""
SEE_ALL_FIRST = "Only a part of it is shown. Show the rest before you allow it."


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
        return services().actions.agents.answer(self.agent, request, option.response(words), label)

    def _send_back(self) -> Action:
        return services().actions.agents.send_plan_back(self.agent, self.request, self._typed("words"))


def _label(text: str) -> str:
    return escape_markdown(escape_controls(text))


@dataclass
class RequestSequence:
    """The requests that are answered one after another while the dialog stays open."""

    dialog: DialogState
    asking: AgentRequest
    answered: set[tuple[str, str]] = field(default_factory=set)
    """The agent and request ids of those answered, which the mirror may still list."""
    last: str = ""
    """The outcome of the previous answer."""
    pressed: object = None
    """The token of the request on screen and the number of its answer, from a key or a click, until it is acted on."""

    def others(self) -> list[AgentRequest]:
        """The other waiting requests in the Inbox's order, starting after the current one and wrapping around."""
        items = inbox(services().fleet()).needs
        waiting = {
            (each.agent.id, each.request.id): AgentRequest(each.agent, each.request)
            for each in items
            if each.agent and each.request
        }
        order, this = list(waiting), _ids(self.asking)
        place = order.index(this) if this in order else 0
        return [waiting[ids] for ids in order[place:] + order[:place] if ids != this and ids not in self.answered]

    def answer_if_pressed(self) -> None:
        """Sends the pressed answer before anything is drawn. A rerun for it could be displaced by a live update."""
        keyed = AnswerForm(self.dialog, *self.asking).keyed()
        match self.pressed:
            # A press names the request that was on screen, so one that arrives late answers nothing.
            case [self.dialog.token, int(number)] if 0 < number <= len(keyed):
                if outcome := self.dialog.perform(_if_seen(self.dialog, keyed[number - 1])):
                    self._advance(outcome)
        self.pressed = None

    def _advance(self, outcome: ActionOutcome) -> None:
        if not (others := self.others()):
            return self.dialog.close(outcome)
        self.answered.add(_ids(self.asking))
        self.last = f"{shortened(self.asking.agent.name, 60)}: {outcome.message}"
        self.dialog, self.asking = DialogState(services().fleet()), others[0]
        return None


def _ids(asking: AgentRequest) -> tuple[str, str]:
    return asking.agent.id, asking.request.id


@as_dialog("Answer", "medium")
def answer(first: DialogState, agent: Agent, request: Permission) -> None:
    # Fields get new keys with each request. Components keep the first one's, since mounting one is slow.
    sequence = first.once("round", lambda: RequestSequence(first, AgentRequest(agent, request)))
    sequence.answer_if_pressed()
    dialog, (agent, request) = sequence.dialog, sequence.asking
    replace(dialog, token=first.token).agents("agent", [agent])
    _show(dialog, first.key("request"), agent, request)
    form = AnswerForm(dialog, agent, request)
    with st.container():
        form.draw()
        with st.container():
            dialog.settle(None)
        _offer_buttons(sequence, form)
        _offer_raw(dialog, request)
    _offer_keys(first.key("keys"), sequence, form.keyed()[:KEYS])


def _block_reason(dialog: DialogState, chosen: Answer) -> str:
    """Why an answer is blocked, or empty. Nobody may allow a request that they were not shown in full."""
    return str(st.session_state.get(dialog.key("unseen"), SEE_ALL_FIRST)) if chosen.allows else ""


def _if_seen(dialog: DialogState, chosen: Answer) -> Callable[[], Action]:
    def action() -> Action:
        if reason := _block_reason(dialog, chosen):
            raise Refusal(reason)
        return chosen.action()

    return action


def _show(dialog: DialogState, key: str, agent: Agent, request: Permission) -> None:
    call_id = call_to_look_up(request)
    timeout = CHANGE_TIMEOUT if call_id else TIMEOUT
    conversation = dialog.once("conversation", lambda: _conversation(agent, timeout))
    call = conversation.call(call_id) if conversation and call_id else None
    said = said_before(request, conversation.latest_words if conversation else "")
    whole = dialog.key("whole") in st.session_state
    body = dialog.once(f"body:{whole}", lambda: shown(request_sections(request, agent.cwd, call), whole))
    markup(key, Html(said + body.html))
    unseen = NO_CHANGE if call_id and not call else SEE_ALL_FIRST if body.left_out else ""
    with st.container():
        if unseen:
            callout(unseen, "orange")
        if body.left_out:
            show_all = partial(st.session_state.update, {dialog.key("whole"): True})
            st.button(rest_label(body.left_out), dialog.key("rest"), on_click=show_all)
    st.session_state[dialog.key("unseen")] = unseen


def _offer_raw(dialog: DialogState, request: Permission) -> None:
    with (raw := st.expander("Raw request", key=dialog.key("raw"), on_change="rerun", type="compact")):
        if raw.open:
            markup(dialog.key("json"), dialog.once("raw", lambda: raw_request(request)))


def _offer_buttons(sequence: RequestSequence, form: AnswerForm) -> None:
    dialog, buttons = sequence.dialog, form.buttons()
    with st.container(horizontal=True):
        for number, each in enumerate(buttons, len(form.keyed()) - len(buttons) + 1):
            press = partial(setattr, sequence, "pressed", [dialog.token, number])
            key, blocked = dialog.key(f"answer{number}"), bool(_block_reason(dialog, each))
            st.button(escape_markdown(each.label), key, on_click=press, type=each.style, disabled=blocked)
        dialog.cancel()


def _conversation(agent: Agent, timeout: float) -> Conversation | None:
    """The agent's conversation, or None if it cannot be read in time. The request can be answered without it."""
    with suppress(TimeoutError, DaemonError):
        return _prefetch(agent).result(timeout)
    return None


def _prefetch(agent: Agent) -> Future[Conversation | None]:
    return in_background(partial(services().lookups.conversations.read, agent.id))


def _offer_keys(name: str, sequence: RequestSequence, keyed: list[Answer]) -> None:
    def pressed() -> None:
        sequence.pressed = st.session_state[name].get("key")

    if others := sequence.others():
        sequence.dialog.once("next", lambda: _prefetch(others[0].agent))
    afterwards = f"An answer opens the next request ({len(others):,} more)." if others else ""
    labels, run = [shortened(each.label, 40) for each in keyed], acting.new_token()
    data = [sequence.dialog.token, run, labels, afterwards, sequence.last]
    component("answer_keys", "answer_keys.css")(key=name, data=data, on_key_change=pressed)


def answer_marked(marked: Marked[AgentRequest]) -> None:
    """Takes the marked requests for the command that most of them share, and leaves the others out."""
    commands = [(it, command_of(it.request, it.agent.cwd)) for it in marked.targets]
    asked = [command.sections for _, command in commands if command]
    shared = max(asked, key=asked.count, default=[])
    same = [it for it, command in commands if command and command.sections == shared]
    if len(same) < 2 or shown(shared, False).left_out:
        return answer(*marked.targets[0])
    others = [LeftOut(it.agent.name, "It asks for something else.") for it in marked.targets if it not in same]
    return ask_for_marked(ANSWER, partial(_same_command, shared), Marked(same, [*others, *marked.left_out]))


def _same_command(sections: list[Section], dialog: DialogState, targets: Sequence[AgentRequest]) -> Offer:
    markup(dialog.key("command"), shown(sections, False).html)
    choice = st.radio("Answer each, for this once", ("Allow", "Deny"), None, key=dialog.key("way"), horizontal=True)

    def action(agent: Agent, request: Permission) -> Action:
        if not choice:
            raise Refusal("Choose Allow or Deny.")
        if not (option := one_time_option(request, choice == "Allow")):
            raise Refusal(f"{agent.name} offers no such answer for this once. Answer it on its own.")
        return services().actions.agents.answer(agent, request, option.response(), option.log_label)

    return Offer(lambda: [action(*it) for it in targets], f"{choice or 'Answer'} {counted(len(targets), 'request')}")
