"""Dialogs that send work back to its agent, discard it, and remove its worktree."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import streamlit as st

from paseo_ops.actions.review import BRANCH_MOVED, CleanUp, deletes_branch
from paseo_ops.actions.runner import Action
from paseo_ops.daemon.agent import Agent
from paseo_ops.errors import OpsError, Refusal
from paseo_ops.fleet.review import Review, at_work_in, reopened_by_feedback, still_working
from paseo_ops.git.landing import PENDING
from paseo_ops.todos import prompts
from paseo_ops.todos.model import TodoRun
from paseo_ops.todos.prompts import Comment
from paseo_ops.ui.dialogs.agents import show_message, show_recipient
from paseo_ops.ui.dialogs.frame import DialogState, as_dialog
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside, callout, escape_markdown, scrolling, verbatim
from paseo_ops.views.changes import content_list
from paseo_ops.views.controls.review import BranchTip
from paseo_ops.words import counted, escape_controls

T = TypeVar("T")


def read_once(dialog: DialogState, name: str, read: Callable[[], T]) -> T | None:
    """Reads git for a dialog, once. If that fails it says why, and the dialog can only be cancelled."""
    try:
        with st.spinner("Reading git…"):
            return dialog.once(name, read)
    except OpsError as error:
        callout(str(error), "orange")
        dialog.cancel()
        return None


def review_of(work: BranchTip) -> Review:
    review = services().actions.review.branches.review(work.agent_id)
    if review.branch.commit != work.commit:
        raise Refusal(BRANCH_MOVED)
    return review


def sent_comments() -> list[str]:
    """The ids of the review comments already sent, so that the browser drops its drafts of them."""
    sent: list[str] = st.session_state.setdefault("sent_comments", [])
    return sent


@as_dialog("Request changes", "medium")
def request_changes(dialog: DialogState, agent: Agent, review: Review, drafts: Sequence[Comment]) -> None:
    show_recipient(dialog, agent)
    comments = [
        draft.replace(text=st.text_area(escape_markdown(draft.place), draft.text, "content", key=dialog.key(f"c{at}")))
        for at, draft in enumerate(drafts)
    ]
    comments = [each for each in (*comments, _new_comment(dialog, review, bool(drafts))) if each.text.strip()]
    todo = reopened_by_feedback(dialog.fleet, agent.id)
    aside(f"Your comments go as one message, each with its file and line.{' The todo is reopened.' if todo else ''}")

    def action() -> Action:
        if not comments:
            raise Refusal("Write a comment first.")
        message = prompts.change_request(comments, review.state is not None, todo is not None)
        return services().actions.review.send_back(agent, "Request changes", message, review.branch.commit)

    dialog.confirm("Request changes", action, on_done=lambda _: sent_comments().extend(each.id for each in drafts))


def _new_comment(dialog: DialogState, review: Review, is_another: bool) -> Comment:
    text = st.text_area("Another comment (optional)" if is_another else "Comment", key=dialog.key("text"))
    paths = sorted(
        {escape_controls(file.path) for diff in (review.uncommitted, review.committed) if diff for file in diff.files}
    )
    left, right = st.columns([3, 1])
    path = left.selectbox("File", paths, None, key=dialog.key("file"), placeholder="The whole change")
    line = right.number_input("Line", 1, value=None, step=1, key=dialog.key("line"), disabled=not path)
    return Comment(path=path or "", line=line, text=text)


@as_dialog("Ask to resolve it", "medium")
def ask_to_resolve(dialog: DialogState, it: TodoRun) -> None:
    branch = it.run.branch
    assert branch and branch.state
    message = prompts.conflict_request(branch.name, branch.state.against, branch.state.conflicts, True)
    offer_message(dialog, it.run.agent_id or "", "Ask to resolve it", message, branch.commit)


@as_dialog("Ask to commit", "medium")
def ask_to_commit(dialog: DialogState, it: TodoRun) -> None:
    assert it.run.branch
    offer_message(dialog, it.run.agent_id or "", "Ask to commit", prompts.commit_request(it.run.branch.obstacle))


def offer_message(dialog: DialogState, agent_id: str, label: str, message: str, commit: str = "") -> None:
    agent = dialog.fleet.agents[agent_id]
    show_recipient(dialog, agent)
    show_message(message, "Its todo is reopened, and it" if reopened_by_feedback(dialog.fleet, agent_id) else "It")
    dialog.confirm(label, lambda: services().actions.review.send_back(agent, label, message, commit))


@as_dialog("Clean up", "medium")
def clean_up(dialog: DialogState, work: BranchTip) -> None:
    actions = services().actions.review
    if not (plan := read_once(dialog, "plan", lambda: actions.plan_clean_up(work.agent_id))):
        return
    aside("This directory is deleted:")
    verbatim(str(plan.inventory.directory))
    if plan.agents:
        aside(f"Its terminals are closed, and {counted(len(plan.agents), 'agent is', 'agents are')} archived:")
        dialog.agents("crew", plan.agents)
    if (review := plan.review) and deletes_branch(review):
        aside(f"The branch {review.branch.name} is merged, and is deleted too.")
    elif review and review.state:
        unmerged = (
            f", with its {counted(len(review.commits), 'unmerged commit')}" if review.state.landing in PENDING else ""
        )
        aside(f"The branch {review.branch.name} is kept{unmerged}.")
    show_contents(plan)
    if working := at_work_in(dialog.fleet, plan.inventory.directory):
        callout(still_working(working), "orange")
    has_work = bool(plan.inventory.work)
    chosen = has_work and st.checkbox("Delete this work for good", key=dialog.key("discard"))
    dialog.confirm("Clean up", lambda: actions.clean_up(plan, chosen), disabled=bool(working) or has_work != chosen)


def show_contents(plan: CleanUp) -> None:
    if work := plan.inventory.work:
        callout(f"It holds work that exists nowhere else, in {counted(len(work), 'place')}:", "red")
        scrolling(content_list(work))
    if rest := [each for each in plan.inventory.contents if not each.is_work]:
        aside("These go with it, and hold no work:")
        scrolling(content_list(rest))
