"""The changes view of an agent's page. It is read at each full run, and then holds still under the reader."""

from typing import Any

import streamlit as st
from pydantic import TypeAdapter, ValidationError

from paseo_ops.daemon.errors import DaemonError
from paseo_ops.fleet.review import Review
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos.feedback import Comment
from paseo_ops.ui import session
from paseo_ops.ui.board import board, limit
from paseo_ops.ui.components import component
from paseo_ops.ui.dialogs import review as dialogs
from paseo_ops.ui.text import callout
from paseo_ops.views.changes_view import branch_row, commit_row, file_cards
from paseo_ops.views.controls import review as on_review
from paseo_ops.views.controls.control import present
from paseo_ops.views.rows import Row, as_json

COMMITS_OPEN = 5
COMMENTS = TypeAdapter(list[Comment])


def show(agent_id: str) -> None:
    services = session.services()
    fleet = services.fleet()
    if not (agent := fleet.agents.get(agent_id)):
        return
    if not session.actor().can_act:
        callout("Changes are for operators, since source code can hold secrets.")
        return
    try:
        with st.spinner("Reading the changes…"):
            review = services.actions.review.read(agent)
    except DaemonError as error:
        callout(str(error), "red", "The changes could not be read.")
        st.button("Try again", icon=":material/refresh:")
        return
    dialogs.keep_as_shown(review)

    if not review.checkout.status.is_git:
        _outside_git(fleet, review)
        return
    board("branch", [branch_row(fleet, review)])
    if review.commits:
        shown = review.commits[: limit("commits")]
        with st.expander(f"Commits: {len(review.commits):,}", expanded=len(review.commits) <= COMMITS_OPEN):
            board("commits", [*map(commit_row, shown)], more=len(review.commits) - len(shown))
    _files(review)


def _outside_git(fleet: Fleet, review: Review) -> None:
    agent, served = review.agent, fleet.runs.get(review.agent.id)
    if served and (branch := served.run.branch) and branch.cleaned_at:
        fate = "was merged" if branch.merged_at else "keeps its commits"
        callout(f"Its worktree has been cleaned up. The branch {branch.name} {fate}.", "green")
        return
    callout(f"{agent.cwd} is not in a git repository, or no longer exists, so there are no changes to show.")
    if buttons := present(on_review.CLEAN_UP.button(fleet, agent, True)):
        board("branch", [Row("branch", "Paseo still lists its worktree", buttons=buttons)])


@st.fragment
def _files(review: Review) -> None:
    """Comments are drafted in the browser, and arrive with the click that sends them, so none is left behind."""
    agent_id, key = review.agent.id, "changed_files"
    unfolded: set[str] = session.kept(f"unfolded:{agent_id}", set)

    def unfold() -> None:
        unfolded.update(map(str, _sent(key, "unfold") or ()))

    def request() -> None:
        st.session_state.requested_changes = _sent(key, "request")

    if not session.actor().can_act:
        return
    data = {"agent": agent_id, "files": as_json(file_cards(review, unfolded)), "sent": dialogs.sent_comments()}
    draw = component("changes", "markup.css", "changes.css")
    draw(key=key, data=[data], on_unfold_change=unfold, on_request_change=request)
    if (drafts := st.session_state.pop("requested_changes", None)) is not None:
        try:
            dialogs.request_changes(review, COMMENTS.validate_python(drafts.get("comments")))
        except (ValidationError, AttributeError):
            callout("The comments could not be read. Load the page again.", "red")


def _sent(key: str, trigger: str) -> Any:
    return st.session_state[key].get(trigger)
