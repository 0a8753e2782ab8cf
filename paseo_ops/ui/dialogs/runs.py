"""Dialogs that talk to a todo's agent."""

import streamlit as st

from paseo_ops.daemon.agent import Agent
from paseo_ops.todos import prompts
from paseo_ops.todos.model import Run, Todo
from paseo_ops.ui.dialogs.agents import warn_of_a_message
from paseo_ops.ui.dialogs.frame import Opening, dialog
from paseo_ops.ui.markup import markup
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside, scrolling
from paseo_ops.views import run_rows
from paseo_ops.views.markup import markdown

SAID_REM = 20


@dialog("Reply", "medium")
def reply(opening: Opening, todo: Todo, run: Run, agent: Agent) -> None:
    if run.unsent_prompt:
        return _send(opening, todo, agent, "Send the prompt", run.unsent_prompt)
    opening.agents("agent", [agent])
    for card in opening.once("cards", lambda: services().stored.cards.of_run(run.id, 1)):
        aside("Its briefing" if run.briefing else run_rows.card_block(card).heading)
        markup(opening.key("said"), markdown.excerpt(card.reply), SAID_REM)
    warn_of_a_message(agent)
    label = "Your answers and corrections (optional)" if run.briefing else "Your reply"
    text = st.text_area(label, key=opening.key("text"))
    if run.briefing:
        aside(f"This is added: {prompts.GO_AHEAD}")
    verb, message = ("Go ahead", prompts.go_ahead(text)) if run.briefing else ("Reply", text)
    return opening.confirm(verb, lambda: services().actions.runs.message(todo, agent, verb, message))


@dialog("Ask for a review", "medium")
def review(opening: Opening, todo: Todo, agent: Agent) -> None:
    _send(opening, todo, agent, "Ask for a review", prompts.render("review_template", todo, opening.fleet.settings))


@dialog("Resume", "medium")
def resume(opening: Opening, todo: Todo, agent: Agent) -> None:
    _send(opening, todo, agent, "Resume", prompts.RECAP)


@dialog("Read the result")
def read_result(opening: Opening, todo: Todo, agent: Agent) -> None:
    opening.agents("agent", [agent])
    st.write("Paseo must start its process to read what it said. It is sent nothing, and holds memory until closed.")
    opening.confirm("Start and read", lambda: services().actions.runs.read_result(todo, agent))


def _send(opening: Opening, todo: Todo, agent: Agent, verb: str, text: str) -> None:
    opening.agents("agent", [agent])
    warn_of_a_message(agent)
    aside("It is sent exactly this:")
    scrolling(text)
    opening.confirm(verb, lambda: services().actions.runs.message(todo, agent, verb, text))
