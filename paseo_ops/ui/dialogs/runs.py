"""Dialogs that reply to an agent."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from paseo_ops.actions.agents import check_message
from paseo_ops.actions.runner import Action
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.progress import is_briefed
from paseo_ops.todos import prompts
from paseo_ops.todos.model import Run, Todo
from paseo_ops.ui.components import markup
from paseo_ops.ui.dialogs.agents import show_message, show_recipient
from paseo_ops.ui.dialogs.confirm import Offer
from paseo_ops.ui.dialogs.frame import DialogState, OnDone, as_dialog
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside
from paseo_ops.views.controls.targets import RunAgent
from paseo_ops.views.markup import markdown
from paseo_ops.views.run_rows import reply_label

SAID_REM = 20


def reply(todo: Todo, run: Run, agent: Agent, title: str = "", typed: str = "", on_sent: OnDone | None = None) -> None:
    """Opens the reply dialog, titled after the button that opened it: by default, the one on the todo's row."""
    as_dialog(title or reply_label(services().fleet(), run), "medium")(_reply)(todo, run, agent, typed, on_sent)


def _reply(dialog: DialogState, todo: Todo, run: Run, agent: Agent, typed: str, on_sent: OnDone | None) -> None:
    briefed, say = is_briefed(dialog.fleet, run), partial(services().actions.runs.message, todo, agent)
    show_recipient(dialog, agent)
    if unsent := run.launch.unsent_prompt:
        show_message(unsent)
        return dialog.confirm("Send the prompt", lambda: say("Send the prompt", unsent))
    for card in dialog.once("cards", lambda: services().stored.cards.of_run(run.id, 1)):
        aside("Its briefing" if briefed else "Its last reply")
        markup(dialog.key("said"), markdown.excerpt(card.reply), SAID_REM)
    text = st.text_area("Your answers and corrections" if briefed else "Your reply", typed, key=dialog.key("text"))
    if not run.briefing:
        return dialog.confirm("Reply", lambda: say("Reply", text))

    def plan() -> Action:
        return say("Keep planning", prompts.keep_planning(check_message(text)), plans=True)

    aside(f"Keep planning adds: {prompts.KEEP_PLANNING}")
    if not briefed:
        return dialog.confirm("Keep planning", plan)
    aside(f"Go ahead needs no text, and adds: {prompts.GO_AHEAD}")
    notice = st.empty()
    with st.container(horizontal=True):
        goes = st.button("Go ahead", dialog.key("go"), type="primary")
        plans = st.button("Keep planning", dialog.key("plan"))
        dialog.cancel()
    with notice:
        return dialog.settle(
            plan if plans else partial(services().actions.runs.go_ahead, todo, agent, text) if goes else None, on_sent
        )


def briefing_of(agent: Agent) -> tuple[Todo, Run] | None:
    """The run that waits for a go-ahead. A plain message would end its briefing, which is for Go ahead to do."""
    fleet = services().fleet()
    todo, run = fleet.runs.get(agent.id, (None, None))
    return (todo, run) if todo and run and is_briefed(fleet, run) and not todo.done else None


def send_typed(agent: Agent, text: str, on_sent: OnDone) -> None:
    """Confirms a reply that was typed on the agent's page."""
    if briefing := briefing_of(agent):
        reply(*briefing, agent, "Reply", text, on_sent)
    else:
        _confirm_typed(agent, text, on_sent)


@as_dialog("Reply", "medium")
def _confirm_typed(dialog: DialogState, agent: Agent, text: str, on_sent: OnDone) -> None:
    show_recipient(dialog, agent)
    show_message(text)
    dialog.confirm("Send", lambda: services().actions.agents.reply(agent, text), on_done=on_sent)


def review(dialog: DialogState, targets: Sequence[RunAgent]) -> Offer:
    [(todo, _, agent)] = targets
    text = prompts.render("review_template", todo, dialog.fleet.settings)
    show_message(text)
    return Offer(lambda: [services().actions.runs.message(todo, agent, "Ask for a review", text)])


def resume(dialog: DialogState, targets: Sequence[RunAgent]) -> Offer:
    [(todo, run, agent)] = targets
    text = prompts.keep_planning(prompts.RECAP) if run.briefing else prompts.RECAP
    show_message(text)
    return Offer(lambda: [services().actions.runs.message(todo, agent, "Resume", text, run.briefing)])
