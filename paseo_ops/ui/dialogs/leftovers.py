"""Dialogs that show processes that outlived their agent, and end the ones that are ticked."""

from collections.abc import Callable, Sequence

import humanize
import streamlit as st

from paseo_ops.actions.runner import Action
from paseo_ops.daemon.agent import Agent
from paseo_ops.memory.known import KnownAgent
from paseo_ops.memory.leftovers import GRACE_SECONDS, Leftover
from paseo_ops.ui.components import board
from paseo_ops.ui.dialogs.frame import DialogState, as_dialog
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside, callout, escape_markdown, verbatim
from paseo_ops.views.memory import DEPARTED, measured_size
from paseo_ops.views.rows import Row
from paseo_ops.words import escape_controls, processes, shortened

GENTLY = f"Each is asked to stop, and killed if it is still there after {GRACE_SECONDS:.0f} s."
AT_ONCE = "This system cannot ask a process to stop. Each is killed at once, and loses whatever it has not saved."


@as_dialog("End leftovers", "medium")
def end(dialog: DialogState, agent: Agent) -> None:
    dialog.receipt_for = agent.name
    dialog.agents("agent", [agent])
    what = "These outlived their agent"
    if agent.loaded:
        what = "These are from before the agent was last started, and it keeps running"
    _choose(dialog, agent.id, what, lambda chosen: services().actions.reclaim.end_leftovers(agent, chosen))


@as_dialog("End leftovers", "medium")
def end_for_departed(dialog: DialogState, known: KnownAgent) -> None:
    dialog.receipt_for, workspace = known.name, dialog.fleet.workspace_label(known.workspace_id)
    board(dialog.key("agent"), [Row(known.id, known.name, DEPARTED, (workspace,))])
    actions = services().actions.reclaim
    what = "These outlived their agent"
    _choose(dialog, known.id, what, lambda chosen: actions.end_leftovers_of_departed(known, chosen))


@as_dialog("Show processes", "medium")
def identify(dialog: DialogState, agent_id: str) -> None:
    callout(
        f"They carry the marker of an agent that this paseo-ops never met, {shortened(agent_id, 80)}. "
        "It may be at work under another daemon, so they cannot be ended from here."
    )
    for leftover in _found(dialog, agent_id):
        st.text(_facts(leftover))
        _describe(leftover)
    dialog.done()


def _choose(dialog: DialogState, agent_id: str, what: str, action: Callable[[Sequence[Leftover]], Action]) -> None:
    if not (found := _found(dialog, agent_id)):
        return dialog.done()
    st.write(f"{what}. Any that may be in use starts unticked, with the reason.")
    chosen = []
    for leftover in found:
        key = dialog.key(f"process{leftover.member.pid}")
        reasons = f" :orange[{escape_markdown('May be in use: ' + '; '.join(leftover.signs_of_use))}]"
        label = escape_markdown(_facts(leftover)) + ("  \n" + reasons if leftover.signs_of_use else "")
        if st.checkbox(label, not leftover.signs_of_use, key):
            chosen.append(leftover)
        _describe(leftover)
    st.caption(GENTLY if services().actions.reclaim.ends_gently else AT_ONCE)
    return dialog.confirm(f"End {processes(len(chosen))}", lambda: action(chosen), not chosen)


def _found(dialog: DialogState, agent_id: str) -> list[Leftover]:
    with st.spinner("Looking at the processes…"):
        found = dialog.once("found", lambda: services().actions.reclaim.leftovers(agent_id))
    if not found:
        st.write("They have already ended.")
    return found


def _facts(leftover: Leftover) -> str:
    member = leftover.member
    age = "age unknown" if member.age is None else f"running for {humanize.naturaldelta(member.age)}"
    return " · ".join((member.name, f"pid {member.pid}", measured_size(member.figures.size, member.estimated), age))


def _describe(leftover: Leftover) -> None:
    with st.container(gap="xxsmall"):
        verbatim(leftover.command)
        aside(f"In {escape_controls(leftover.directory)}" if leftover.directory else "Its directory cannot be read.")
