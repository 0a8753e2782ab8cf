"""Dialogs that talk to a todo's agent."""

from functools import partial

import streamlit as st

from paseo_ops.actions.agents import check_message
from paseo_ops.actions.path import Action
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.progress import is_briefed
from paseo_ops.todos import prompts
from paseo_ops.todos.model import Run, Todo
from paseo_ops.ui.dialogs.agents import nudge, show_message, warn_of_a_message
from paseo_ops.ui.dialogs.frame import OnDone, Opening, dialog
from paseo_ops.ui.markup import markup
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside
from paseo_ops.views.markup import markdown

SAID_REM = 20


@dialog("Reply", "medium")
def reply(opening: Opening, todo: Todo, run: Run, agent: Agent, typed: str = "", on_sent: OnDone | None = None) -> None:
    if run.launch.unsent_prompt:
        return _send(opening, todo, agent, "Send the prompt", run.launch.unsent_prompt)
    opening.agents("agent", [agent])
    for card in opening.once("cards", lambda: services().stored.cards.of_run(run.id, 1)):
        aside("Its briefing" if is_briefed(opening.fleet, run) else "Its last reply")
        markup(opening.key("said"), markdown.excerpt(card.reply), SAID_REM)
    warn_of_a_message(agent)
    briefed, say = is_briefed(opening.fleet, run), partial(services().actions.runs.message, todo, agent)
    text = st.text_area("Your answers and corrections" if briefed else "Your reply", typed, key=opening.key("text"))
    if not run.briefing:
        return opening.confirm("Reply", lambda: say("Reply", text))

    def plan() -> Action:
        return say("Keep planning", prompts.keep_planning(check_message(text)), plans=True)

    aside(f"Keep planning adds: {prompts.KEEP_PLANNING}")
    if not briefed:
        return opening.confirm("Keep planning", plan)
    aside(f"Go ahead needs no text, and adds: {prompts.GO_AHEAD}")
    notice = st.empty()
    with st.container(horizontal=True):
        goes = st.button("Go ahead", opening.key("go"), type="primary")
        plans = st.button("Keep planning", opening.key("plan"))
        opening.cancel()
    with notice:
        return opening.settle(
            plan if plans else partial(say, "Go ahead", prompts.go_ahead(text)) if goes else None, on_sent
        )


def briefing_of(agent: Agent) -> tuple[Todo, Run] | None:
    """The run that waits for a go-ahead. A plain message would end its briefing, which is for Go ahead to do."""
    fleet = services().fleet()
    todo, run = fleet.runs.get(agent.id, (None, None))
    return (todo, run) if todo and run and is_briefed(fleet, run) and not todo.done else None


def nudge_or_reply(agent: Agent) -> None:
    if briefing := briefing_of(agent):
        reply(*briefing, agent)
    else:
        nudge(agent)


@dialog("Ask for a review", "medium")
def review(opening: Opening, todo: Todo, agent: Agent) -> None:
    _send(opening, todo, agent, "Ask for a review", prompts.render("review_template", todo, opening.fleet.settings))


@dialog("Resume", "medium")
def resume(opening: Opening, todo: Todo, run: Run, agent: Agent) -> None:
    text = prompts.keep_planning(prompts.RECAP) if run.briefing else prompts.RECAP
    _send(opening, todo, agent, "Resume", text, plans=run.briefing)


@dialog("Read the result")
def read_result(opening: Opening, todo: Todo, agent: Agent) -> None:
    opening.agents("agent", [agent])
    st.write("Paseo must start its process to read what it said. It is sent nothing, and holds memory until closed.")
    opening.confirm("Start and read", lambda: services().actions.runs.read_result(todo, agent))


def _send(opening: Opening, todo: Todo, agent: Agent, verb: str, text: str, plans: bool = False) -> None:
    show_message(opening, agent, text)
    opening.confirm(verb, lambda: services().actions.runs.message(todo, agent, verb, text, plans))
