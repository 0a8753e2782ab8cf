"""Dialogs that send work back, merge it, and remove its worktree."""

from collections.abc import Sequence

import streamlit as st

from paseo_ops.actions.path import Action
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.errors import DaemonError
from paseo_ops.errors import Refusal
from paseo_ops.fleet.inbox import news
from paseo_ops.fleet.review import (
    Checkout,
    Review,
    agents_of,
    at_work_in,
    merge_obstacle,
    reopened_by_feedback,
    still_working,
    worktree_of,
)
from paseo_ops.todos import feedback
from paseo_ops.todos.feedback import Comment
from paseo_ops.ui import session
from paseo_ops.ui.acting import new_token, perform
from paseo_ops.ui.dialogs.agents import warn_of_a_message
from paseo_ops.ui.dialogs.frame import Opening, dialog
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside, callout, plain, scrolling, verbatim
from paseo_ops.views.changes_view import carried_along, uncommitted_list
from paseo_ops.words import counted

RESOLVE = "Ask the agent to resolve it"


def keep_as_shown(review: Review) -> None:
    session.keep("review", review)


def as_shown(read_at: str) -> Review:
    review: Review | None = session.kept("review", lambda: None)
    if not review or review.read_at.isoformat() != read_at:
        raise Refusal("The changes have been read again since you looked. Look again.")
    return review


def sent_comments() -> list[str]:
    """Their ids, so that the browser drops its drafts of them."""
    sent: list[str] = st.session_state.setdefault("sent_comments", [])
    return sent


@dialog("Request changes", "medium")
def request_changes(opening: Opening, review: Review, drafts: Sequence[Comment]) -> None:
    agent, status = _agent_now(opening, review), review.checkout.status
    opening.agents("agent", [agent])
    warn_of_a_message(agent)
    comments = [
        draft.model_copy(
            update={"text": st.text_area(plain(draft.place), draft.text, "content", key=opening.key(f"c{place}"))}
        )
        for place, draft in enumerate(drafts)
    ]
    comments = [each for each in (*comments, _new_comment(opening, review, bool(drafts))) if each.text.strip()]
    todo = reopened_by_feedback(opening.fleet, agent)
    aside(f"Your comments go as one message, each with its file and line.{' The todo is reopened.' if todo else ''}")

    def action() -> Action:
        if not comments:
            raise Refusal("Write a comment first.")
        message = feedback.change_request(comments, status.branch != status.base, todo is not None)
        return services().actions.review.send_back(agent, "Request changes", message)

    opening.confirm("Request changes", action, on_done=lambda _: sent_comments().extend(each.id for each in drafts))


def _new_comment(opening: Opening, review: Review, is_another: bool) -> Comment:
    text = st.text_area("Another comment (optional)" if is_another else "Comment", key=opening.key("text"))
    files = (*review.checkout.uncommitted, *(each.file for each in review.committed))
    left, right = st.columns([3, 1])
    paths = sorted({file.path for file in files})
    path = left.selectbox("File", paths, None, key=opening.key("file"), placeholder="The whole change")
    line = right.number_input("Line", 1, value=None, step=1, key=opening.key("line"), disabled=not path)
    return Comment(path=path or "", line=line, text=text)


@dialog("Merge", "medium")
def merge(opening: Opening, review: Review) -> None:
    status, conflicts = review.checkout.status, opening.once("conflicts", list[bool])
    if conflicts:
        _offer_to_resolve(opening, review)
        return
    verbatim(f"{status.branch} → {status.base}")
    if obstacle := merge_obstacle(opening.fleet, review):
        callout(obstacle, "orange")
    else:
        commits, files = counted(len(review.commits), "commit"), counted(len(review.committed), "file")
        aside(f"{commits} and {files}, up to {review.checkout.head[:7]}. Nothing is pushed, and the branch stays.")
        for warning in filter(None, (*carried_along(opening.fleet, review), review.gap)):
            callout(warning, "orange")
    actions = services().actions.review
    opening.confirm(
        "Merge",
        lambda: actions.merge(review, lambda: conflicts.append(True)),
        disabled=bool(obstacle),
        on_done=lambda _: _mark_as_seen(opening, review),
    )
    if conflicts:
        # With a new token its button is a new one, which a second click on Merge cannot press.
        opening.problem, opening.token = "", new_token()
        st.rerun(scope="fragment")


def _mark_as_seen(opening: Opening, review: Review) -> None:
    """Whoever merges a result has read it."""
    agent = _agent_now(opening, review)
    if (item := news(opening.fleet, agent)) and item.kind == "result":
        perform(services().actions.agents.mark_seen({agent.id: item.since}, agent.name))


def _offer_to_resolve(opening: Opening, review: Review) -> None:
    agent, status = _agent_now(opening, review), review.checkout.status
    callout(f"{status.branch} conflicts with {status.base}. Nothing was merged, and both are as they were.", "red")
    opening.agents("agent", [agent])
    warn_of_a_message(agent)
    todo = reopened_by_feedback(opening.fleet, agent)
    message = feedback.conflict_request(status.branch, status.base, todo is not None)
    aside(f"{'Its todo is reopened, and it' if todo else 'It'} is sent exactly this:")
    scrolling(message)
    opening.confirm(RESOLVE, lambda: services().actions.review.send_back(agent, "Ask to resolve a conflict", message))


@dialog("Clean up", "medium")
def clean_up(opening: Opening, agent: Agent) -> None:
    worktree = worktree_of(opening.fleet, agent)
    directory = (worktree and worktree.directory) or agent.cwd
    try:
        with st.spinner("Checking for uncommitted work…"):
            checkout = opening.once("checkout", lambda: services().actions.review.read_checkout(directory))
    except DaemonError as error:
        callout(str(error), "red", "The worktree could not be checked.")
        opening.cancel()
        return
    aside("This directory is deleted, with the files in it that git ignores:")
    verbatim(checkout.status.root or directory)
    if crew := agents_of(opening.fleet, agent.workspace_id):
        aside(f"Its terminals are closed, and {counted(len(crew), 'agent is', 'agents are')} archived:")
        opening.agents("crew", crew)
    _say_what_is_lost(checkout)
    if working := at_work_in(opening.fleet, directory):
        callout(still_working(working), "orange")
    discard = checkout.may_hold_only_copy and st.checkbox("Discard this work for good", key=opening.key("discard"))
    opening.confirm(
        "Clean up",
        lambda: services().actions.review.clean_up(agent, checkout, crew, discard),
        disabled=bool(working) or (checkout.may_hold_only_copy and not discard),
    )


def _say_what_is_lost(checkout: Checkout) -> None:
    status = checkout.status
    if checkout.unmerged:
        commits = counted(len(checkout.unmerged), "commit is", "commits are")
        callout(f"{commits} not on {status.base}. The branch {status.branch} stays, so none is lost.", "orange")
    elif not status.is_git:
        callout("Git cannot read it, so what it holds is unknown.", "red")
    elif not status.branch:
        callout("It is on no branch, so any commits that were made there would be lost.", "red")
    elif checkout.log:
        aside(f"All commits of {status.branch} are on {status.base}. The branch stays.")
    if checkout.uncommitted:
        callout(f"Uncommitted work would be lost, in {counted(len(checkout.uncommitted), 'file')}:", "red")
        scrolling(uncommitted_list(checkout))
    elif checkout.is_dirty:
        callout(f"Uncommitted work would be lost, and Paseo could not list it. {checkout.unlisted}", "red")


def _agent_now(opening: Opening, review: Review) -> Agent:
    return opening.fleet.agents.get(review.agent.id, review.agent)
