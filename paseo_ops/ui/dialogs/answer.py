"""The dialog that answers one request."""

import json
from functools import partial

import streamlit as st

from paseo_ops.actions.path import Action
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.permission import Choice, Permission, Question, answers, decision
from paseo_ops.errors import Refusal
from paseo_ops.ui.dialogs.frame import Opening, dialog
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside, callout, plain, verbatim
from paseo_ops.words import unmasked


@dialog("Answer", "medium")
def answer(opening: Opening, agent: Agent, request: Permission) -> None:
    opening.agents("agent", [agent])
    _show(request, agent)
    chosen = {
        question.header: _ask(question, opening.key(f"question{place}"))
        for place, question in enumerate(request.questions)
    }
    reason = st.text_input("Reason, if you deny it (optional)", key=opening.key("reason"))

    def decide(label: str, allow: bool, choice: Choice | None = None) -> Action:
        return services().actions.agents.answer(agent, request, decision(allow, choice, reason.strip()), label)

    def send_answers() -> Action:
        if missing := [each.header for each in request.questions if not chosen[each.header] and not each.allow_empty]:
            raise Refusal(f"Answer this first: {', '.join(missing)}.")
        return services().actions.agents.answer(agent, request, answers(request, chosen), "Answers sent")

    own = [(each.label, each.behavior == "allow", each) for each in request.actions]
    ways: list[tuple[str, bool, Choice | None]] = [*own] or [("Allow", True, None)]
    if all(allow for _, allow, _ in ways):
        ways.append(("Deny", False, None))
    if request.kind == "question":
        ways = [way for way in ways if not way[1]]
        if not chosen:
            callout("This question has a form that paseo-ops cannot read. Answer it in Paseo.", "orange")
    # Providers may list "always" first. The narrowest answer goes there instead.
    ways.sort(key=lambda way: (not way[1], "always" in f"{way[0]} {way[2] and way[2].id}".casefold()))
    buttons = [(plain(way[0]), partial(decide, *way)) for way in ways]
    opening.choose([("Send answers", send_answers), *buttons] if chosen else buttons)


def _show(request: Permission, agent: Agent) -> None:
    """All of it. The command or plan comes first, then every field that holds anything but the questions."""
    main = request.command or request.plan
    aside(f"{request.name or request.kind} · in {agent.cwd}")
    for text in dict.fromkeys((request.title, request.description)):
        if text and text != main:
            st.text(unmasked(text))
    if main:
        verbatim(main)
    shown = [main, "shell"]
    for record in (request.input, request.detail):
        for name, value in (record or {}).items():
            if value not in shown and not (name == "questions" and request.questions):
                shown.append(value if isinstance(value, str) else main)
                aside(unmasked(name))
                verbatim(value if isinstance(value, str) else _as_json(value))
    if request.metadata:
        with st.expander("The provider's own record"):
            verbatim(_as_json(request.metadata))


def _as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _ask(question: Question, key: str) -> list[str]:
    st.text(unmasked(question.question))
    options, label = question.options, plain(question.header)
    if question.multi_select:
        texts = [" – ".join(filter(None, (each.label, each.description))) for each in options]
        picked = [place for place, text in enumerate(texts) if st.checkbox(plain(text), key=f"{key}_{place}")]
    elif options:
        place = st.radio(
            label,
            range(len(options)),
            index=None,
            format_func=lambda place: plain(options[place].label),
            captions=[plain(each.description or "") for each in options],
            key=key,
            label_visibility="collapsed",
        )
        picked = [] if place is None else [place]
    else:
        picked = []
    labels = [options[place].label for place in picked]
    if question.takes_text:
        typed = st.text_input(f"{label}: in your own words", key=f"{key}_text").strip()
        if typed:
            return [*labels, typed] if question.multi_select else [typed]
    return labels
