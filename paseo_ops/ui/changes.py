"""The changes view of an agent's page. It is read at each full run, and then holds still under the reader."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from pydantic import TypeAdapter, ValidationError

from paseo_ops.errors import OpsError
from paseo_ops.fleet.review import Review
from paseo_ops.git.command import GitError
from paseo_ops.git.diff import Diff, FileChange
from paseo_ops.todos.feedback import Comment
from paseo_ops.ui import session
from paseo_ops.ui.board import board, limit, live_board
from paseo_ops.ui.components import component
from paseo_ops.ui.dialogs import review as dialogs
from paseo_ops.ui.text import callout
from paseo_ops.views.changes_view import commit_row, file_cards, shown_branch
from paseo_ops.views.controls import review as on_review
from paseo_ops.views.controls.control import present
from paseo_ops.views.pages.agent import agent_branch
from paseo_ops.views.rows import Row, as_json

COMMITS_OPEN = 5
COMMENTS = TypeAdapter(list[Comment])


def show(agent_id: str) -> None:
    services = session.services()
    if not session.actor().can_act:
        callout("Changes are for operators, since source code can hold secrets.")
        return
    try:
        with st.spinner("Reading the changes…"):
            review = services.actions.review.read(agent_id)
    except OpsError as error:
        callout(str(error), "orange", "There are no changes to show.")
        if buttons := present(on_review.CLEAN_UP.button(services.fleet(), on_review.Work(agent_id, ""), True)):
            board("branch", [Row("branch", "Paseo still lists its worktree", buttons=buttons)])
        return
    # Reading may have found a new commit, which the live row must not take for a later one.
    live_board("branch", agent_branch, shown_branch(services.publisher.publish().fleet, review))
    if review.commits:
        shown = review.commits[: limit("commits")]
        with st.expander(f"Commits: {len(review.commits):,}", expanded=len(review.commits) <= COMMITS_OPEN):
            board("commits", [*map(commit_row, shown)], more=len(review.commits) - len(shown))
    patches: dict[tuple[int, str], str | None] = {}

    def patch(diff: Diff, file: FileChange) -> str | None:
        if (key := (id(diff), file.path)) not in patches:
            patches[key] = diff.patch(file)
        return patches[key]

    _files(review, patch)


@st.fragment
def _files(review: Review, patch: Callable[[Diff, FileChange], str | None]) -> None:
    """Comments are drafted in the browser, and arrive with the click that sends them, so none is left behind."""
    agent_id, key, committed = review.agent_id, "changed_files", review.committed
    unfolded: set[str] = session.kept(f"unfolded:{agent_id}", set)

    def unfold() -> None:
        unfolded.update(map(str, _sent(key, "unfold") or ()))

    def request() -> None:
        st.session_state.requested_changes = _sent(key, "request")

    if not session.actor().can_act:
        return
    if review.since_review and st.toggle("Only what changed since your last review", key=f"since_review:{agent_id}"):
        committed = review.since_review
    try:
        files = as_json(file_cards(review.uncommitted, committed, unfolded, patch))
    except GitError as error:
        callout(str(error), "orange", "The files could not be read.")
        return
    agent = session.services().fleet().agents.get(agent_id) if review.uncommitted else None
    data = {"agent": agent_id, "files": files, "sent": dialogs.sent_comments(), "can_request": agent is not None}
    draw = component("changes", "markup.css", "changes.css")
    draw(key=key, data=[data], on_unfold_change=unfold, on_request_change=request)
    if (drafts := st.session_state.pop("requested_changes", None)) is not None and agent:
        try:
            dialogs.request_changes(agent, review, COMMENTS.validate_python(drafts.get("comments")))
        except (ValidationError, AttributeError):
            callout("The comments could not be read. Load the page again.", "red")


def _sent(key: str, trigger: str) -> Any:
    return st.session_state[key].get(trigger)
