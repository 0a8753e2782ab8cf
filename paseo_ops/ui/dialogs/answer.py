"""The dialog that answers a request, and by its keys one waiting request after another."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

import streamlit as st

from paseo_ops.actions.path import Action, Outcome
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.errors import DaemonError
from paseo_ops.daemon.permission import Permission, answers, decision
from paseo_ops.errors import Refusal
from paseo_ops.fleet.inbox import inbox
from paseo_ops.loop import in_background
from paseo_ops.turns.conversation import Conversation
from paseo_ops.ui import acting
from paseo_ops.ui.components import component
from paseo_ops.ui.dialogs import questions
from paseo_ops.ui.dialogs.frame import Opening, dialog
from paseo_ops.ui.markup import markup
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside, callout, plain
from paseo_ops.views import request_view
from paseo_ops.views.controls.targets import Asking
from paseo_ops.views.markup import markdown
from paseo_ops.views.markup.safe import Html
from paseo_ops.views.markup.sections import rest_label, shown
from paseo_ops.views.request_view import Way
from paseo_ops.words import counted, shortened, unmasked

KEYS = 9
SAID_REM = 11
PATIENCE, PATIENCE_FOR_A_CHANGE = 0.5, 5.0
"""Seconds to wait for the conversation: for what the agent said, and for an edit that its request leaves out."""
SEE_ALL_FIRST = "Only a part of it is shown. Show the rest before you allow it."


class Answer(NamedTuple):
    label: str
    action: Callable[[], Action]
    allows: bool
    style: Literal["primary", "secondary"] = "secondary"
    """Only what sends typed text is primary, and so pressed by Ctrl+Enter. Allowing never stands out."""


@dataclass
class Round:
    """The requests of one opening of the dialog."""

    opening: Opening
    asking: Asking
    answered: set[tuple[str, str]] = field(default_factory=set)
    """The mirror may still list them."""
    last: str = ""
    """What came of the one before."""

    def others(self) -> list[Asking]:
        """In the Inbox's order, from the present request on and then from the top."""
        items = inbox(services().fleet()).needs
        waiting = {
            (each.agent.id, each.request.id): Asking(each.agent, each.request)
            for each in items
            if each.agent and each.request
        }
        order, this = list(waiting), _ids(self.asking)
        place = order.index(this) if this in order else 0
        return [waiting[ids] for ids in order[place:] + order[:place] if ids != this and ids not in self.answered]

    def go_on(self, outcome: Outcome) -> None:
        if not (others := self.others()):
            return
        self.answered.add(_ids(self.asking))
        self.last = f"{shortened(self.asking.agent.name, 60)}: {outcome.message}"
        self.opening, self.asking = Opening(services().fleet()), others[0]
        st.rerun(scope="fragment")


def _ids(asking: Asking) -> tuple[str, str]:
    return asking.agent.id, asking.request.id


@dialog("Answer", "medium")
def answer(first: Opening, agent: Agent, request: Permission) -> None:
    round_ = first.once("round", lambda: Round(first, Asking(agent, request)))
    opening, (agent, request) = round_.opening, round_.asking
    with st.container(key=opening.key("request")):
        if round_.last:
            aside(round_.last)
        opening.agents("agent", [agent])
        seen_whole = _show(opening, agent, request)
        buttons, keys = _answers(opening, agent, request)
        notice = st.empty()
        with st.container(horizontal=True):
            clicked = [
                each
                for place, each in enumerate(buttons)
                if st.button(
                    plain(each.label),
                    opening.key(f"answer{place}"),
                    type=each.style,
                    disabled=each.allows and not seen_whole,
                )
            ]
            opening.cancel()
        pressed = _pressed(round_, keys[:KEYS])
    chosen = pressed or next(iter(clicked), None)
    action = chosen and (_refuse_unseen if chosen.allows and not seen_whole else chosen.action)
    with notice:
        opening.settle(action, round_.go_on if pressed else None)


def _refuse_unseen() -> Action:
    raise Refusal(SEE_ALL_FIRST)


def _show(opening: Opening, agent: Agent, request: Permission) -> bool:
    """Says whether all of the request is on the page."""
    call_id = request_view.call_to_look_up(request)
    patience = PATIENCE_FOR_A_CHANGE if call_id else PATIENCE
    conversation = opening.once("conversation", lambda: _conversation(agent, patience))
    if conversation and (said := conversation.latest_words) and said.strip() != (request.plan or "").strip():
        quoted = f'<p class="caption">Just before, it said:</p><blockquote>{markdown.excerpt(said)}</blockquote>'
        markup(opening.key("said"), Html(quoted), SAID_REM)

    call = conversation.call(call_id) if conversation and call_id else None
    whole = bool(st.session_state.get(opening.key("whole")))
    body = opening.once(f"body:{whole}", lambda: shown(request_view.request_sections(request, agent.cwd, call), whole))
    if body.html:
        markup(opening.key("body"), body.html)
    if body.left_out:
        callout(SEE_ALL_FIRST, "orange")
        st.button(
            rest_label(body.left_out),
            opening.key("rest"),
            on_click=st.session_state.update,
            args=({opening.key("whole"): True},),
        )
    raw = st.expander("Raw request", key=opening.key("raw"), on_change="rerun", type="compact")
    if raw.open:
        with raw:
            markup(
                opening.key("json"), opening.once("raw", lambda: shown(request_view.raw_sections(request), True)).html
            )
    return not body.left_out


def _conversation(agent: Agent, patience: float) -> Conversation | None:
    """The request can be answered without it."""
    with suppress(TimeoutError, DaemonError):
        return _read_ahead(agent).result(patience)
    return None


def _read_ahead(agent: Agent) -> Future[Conversation | None]:
    return in_background(partial(services().lookups.conversations.read, agent.id))


def _answers(opening: Opening, agent: Agent, request: Permission) -> tuple[list[Answer], list[Answer]]:
    """Draws the fields, and gives the answers that get a button and those that get a key."""
    buttons, keys = _question_answers(opening, agent, request) if request.kind == "question" else ([], [])
    is_plan, words = request.kind == "plan", ""
    if is_plan:
        words = st.text_area("Comments, to send it back with", key=opening.key("comments"), height=80).strip()
    elif request.takes_reason:
        words = st.text_input("Reason, if you deny it (optional)", key=opening.key("reason")).strip()

    def decide(way: Way) -> Action:
        if is_plan and words and (way.allows or not request.takes_reason):
            raise Refusal(f"{way.label} would not send your comments. Send the plan back, or delete them.")
        return services().actions.agents.answer(agent, request, decision(way.allows, way.choice, words), way.label)

    rest = [Answer(way.label, partial(decide, way), way.allows) for way in request_view.ways(request)]
    if is_plan:
        send_back = partial(services().actions.steering.send_plan_back, agent, request, words)
        rest.append(Answer("Send back with comments", send_back, False, "primary"))
    return buttons + rest, keys + rest


def _question_answers(opening: Opening, agent: Agent, request: Permission) -> tuple[list[Answer], list[Answer]]:
    if not request_view.has_a_form(request):
        callout("This question has a form that paseo-ops cannot read. Answer it in Paseo.", "orange")
        return [], []
    asked, given = request.questions, {}
    for place, question in enumerate(asked):
        key = opening.key(f"question{place}")
        given[question.header] = (questions.pick(question, key), questions.own_words(question, key))

    def send(option: str | None = None) -> Action:
        chosen = {header: [*([option] if option else picked), *words] for header, (picked, words) in given.items()}
        if missing := [each.header for each in asked if not chosen[each.header] and not each.allow_empty]:
            raise Refusal(f"Answer this first: {', '.join(missing)}.")
        return services().actions.agents.answer(agent, request, answers(request, chosen), "Answers sent")

    form = [Answer("Send answers", send, True, "primary")]
    one_choice = asked[0].options if len(asked) == 1 and not asked[0].multi_select else ()
    return form, [*(Answer(unmasked(each.label), partial(send, each.label), True) for each in one_choice), *form]


def _pressed(round_: Round, keys: list[Answer]) -> Answer | None:
    """A key names the request that was on screen, so one that arrives late answers nothing."""
    token, others = round_.opening.token, round_.others()
    if others:
        round_.opening.once("next", lambda: _read_ahead(others[0].agent))
    afterwards = f"and then the next of {counted(len(others), 'other request')}" if others else ""
    data = [token, acting.new_token(), [shortened(each.label, 40) for each in keys], afterwards]
    name = round_.opening.key("keys")
    component("answer_keys", "answer_keys.css")(key=name, data=data, on_key_change=lambda: None)
    match st.session_state[name].get("key"):
        case [str(shown_token), int(number)] if shown_token == token and 0 < number <= len(keys):
            return keys[number - 1]
    return None
