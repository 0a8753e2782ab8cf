"""The changes view of an agent's page. Git is read at each full run only, so the diff does not move while read."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from pydantic import TypeAdapter, ValidationError

from paseo_ops.errors import OpsError
from paseo_ops.fleet.review import Review
from paseo_ops.git.command import GitError
from paseo_ops.git.diff import Diff, FileChange
from paseo_ops.todos.prompts import Comment
from paseo_ops.ui import session
from paseo_ops.ui.components import board, component, live_board
from paseo_ops.ui.dialogs import review as dialogs
from paseo_ops.ui.text import callout
from paseo_ops.views.agent import agent_header
from paseo_ops.views.changes import about, agent_branch, file_cards, shown_branch
from paseo_ops.views.controls import review as on_review
from paseo_ops.views.controls.control import present
from paseo_ops.views.rows import Note, Row, as_json

COMMENTS = TypeAdapter(list[Comment])


def show(agent_id: str) -> None:
    services = session.services()
    if not session.actor().can_act:
        return _without_changes(agent_id, "Changes are for operators, since source code can hold secrets.")
    try:
        with st.spinner("Reading the changes…"):
            review = services.actions.review.branches.review(agent_id)
    except OpsError as error:
        return _without_changes(agent_id, str(error))
    patches: dict[tuple[int, str], str | None] = {}

    def patch(diff: Diff, file: FileChange) -> str | None:
        if (key := (id(diff), file.path)) not in patches:
            patches[key] = diff.patch(file)
        return patches[key]

    # Reading may have found a new commit, which the live header must not take for a later one.
    fleet = services.publisher.publish().fleet
    header = agent_branch.subscription(shown_branch(fleet, review))
    return _draw(review, patch, {"agent": agent_id, "header": header, "about": as_json(about(fleet, review))})


def _without_changes(agent_id: str, reason: str) -> None:
    live_board("header", agent_header, agent_id, True)
    component("agent_tabs", "agent_tabs.css")(key="tabs", data=[agent_id, "Changes"])
    buttons = present(on_review.CLEAN_UP.button(session.services().fleet(), on_review.BranchTip(agent_id, ""), True))
    board("branch", [Row("branch", "There are no changes to show", notes=(Note(reason),), buttons=buttons)])


@st.fragment
def _draw(review: Review, patch: Callable[[Diff, FileChange], str | None], fixed: dict[str, object]) -> None:
    """Draws the files. Comments are drafted in the browser and come with the click that sends them, so none is lost."""
    agent_id, key = review.agent_id, "changed_files"
    unfolded: set[str] = session.kept(f"unfolded:{agent_id}", set)

    def choose_since() -> None:
        session.keep(f"since_review:{agent_id}", _sent(key, "since") == [True])

    def unfold() -> None:
        unfolded.update(map(str, _sent(key, "unfold") or ()))

    def request() -> None:
        st.session_state.requested_changes = _sent(key, "request")

    if not session.actor().can_act:
        return
    since = session.kept(f"since_review:{agent_id}", bool) if review.since_review else None
    committed, files, problem = (since and review.since_review) or review.committed, "[]", ""
    try:
        files = as_json(file_cards(review.uncommitted, committed, unfolded, patch))
    except GitError as error:
        problem = str(error)
    agent = session.services().fleet().agents.get(agent_id) if review.uncommitted else None
    data = fixed | {"files": files, "sent": dialogs.sent_comments(), "can_request": bool(agent), "since_review": since}
    draw = component("changes", "board.css", "markup.css", "agent_tabs.css", "changes.css")
    draw(key=key, data=[data], on_unfold_change=unfold, on_request_change=request, on_since_change=choose_since)
    if problem:
        callout(problem, "orange", "The files could not be read.")
    if (drafts := st.session_state.pop("requested_changes", None)) is not None and agent:
        try:
            dialogs.request_changes(agent, review, COMMENTS.validate_python(drafts.get("comments")))
        except (ValidationError, AttributeError):
            callout("The comments could not be read. Load the page again.", "red")


def _sent(key: str, trigger: str) -> Any:
    return st.session_state[key].get(trigger)
