"""Dialogs that merge branches, or hand one over to a remote."""

from collections.abc import Sequence
from contextlib import suppress

import streamlit as st

from paseo_ops.actions.merge import MergePlan
from paseo_ops.actions.runner import ActionOutcome
from paseo_ops.errors import OpsError
from paseo_ops.fleet.deliveries import summary_of
from paseo_ops.fleet.review import Review, merge_obstacle, reopened_by_feedback
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.repository import PushTarget
from paseo_ops.todos import prompts
from paseo_ops.ui import acting
from paseo_ops.ui.components import unmark
from paseo_ops.ui.dialogs.confirm import show_left_out
from paseo_ops.ui.dialogs.frame import DialogState, as_dialog
from paseo_ops.ui.dialogs.review import offer_message, read_once, review_of
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside, callout, escape_markdown, scrolling, verbatim
from paseo_ops.views.changes import carried_along, content_list
from paseo_ops.views.controls.control import LeftOut, Marked
from paseo_ops.views.controls.review import BranchTip
from paseo_ops.views.controls.targets import agent_name
from paseo_ops.words import counted, escape_controls, listed, quoted, shortened


@as_dialog("Merge", "medium")
def merge(dialog: DialogState, work: BranchTip) -> None:
    if not (plan := read_once(dialog, "plan", lambda: _plan(review_of(work)))):
        return
    review = plan.review
    if not (obstacle := merge_obstacle(dialog.fleet, review)):
        _confirm(dialog, [plan])
        return
    verbatim(f"{review.branch.name} → {review.base.name}")
    callout(obstacle, "orange")
    if review.state and review.state.conflicts and review.uncommitted and work.agent_id in dialog.fleet.agents:
        for_a_todo = reopened_by_feedback(dialog.fleet, work.agent_id) is not None
        message = prompts.conflict_request(review.branch.name, review.state.against, review.state.conflicts, for_a_todo)
        offer_message(dialog, work.agent_id, "Ask to resolve it", message, work.commit)
    else:
        dialog.cancel()


@as_dialog("Merge", "medium")
def merge_several(dialog: DialogState, marked: Marked[BranchTip]) -> None:
    with st.spinner("Reading git…"):
        plans, left_out = dialog.once("plans", lambda: _plans(dialog.fleet, marked.targets))
    show_left_out(dialog, [*marked.left_out, *left_out])
    if plans:
        _confirm(dialog, plans)
    else:
        dialog.cancel()


def _plan(review: Review) -> MergePlan:
    with suppress(OpsError):  # It has no worktree to clean up.
        return MergePlan(review, services().actions.review.plan_clean_up(review.agent_id, review))
    return MergePlan(review)


def _plans(fleet: Fleet, targets: Sequence[BranchTip]) -> tuple[list[MergePlan], list[LeftOut]]:
    plans, left_out, by_agent = list[MergePlan](), list[LeftOut](), {work.agent_id: work for work in targets}
    for agent_id in services().actions.merger.in_order(list(by_agent)):
        try:
            review = review_of(by_agent[agent_id])
        except OpsError as error:
            left_out.append(LeftOut(agent_name(fleet, agent_id), str(error)))
            continue
        if obstacle := merge_obstacle(fleet, review, [plan.review.agent_id for plan in plans]):
            left_out.append(LeftOut(review.title, obstacle))
        else:
            plans.append(_plan(review))
    return plans, left_out


def _confirm(dialog: DialogState, plans: Sequence[MergePlan]) -> None:
    merger, named = services().actions.merger, set[str]()
    for plan in plans:
        _show_gain(dialog.fleet, plan.review, named)
    checks = dict.fromkeys(check for plan in plans if (check := merger.project(plan.review).check))
    if checks:
        aside(f"The base moves only if the merged result passes the check: {'; '.join(checks)}")
    aside(
        "Nothing is pushed." if checks else "The project has no check, so nothing tests the result. Nothing is pushed."
    )
    plans = _offer_clean_up(dialog, plans)
    if len(plans) == 1 and not dialog.once("slow", lambda: merger.will_check(plans[0].review)):
        dialog.confirm("Merge", lambda: merger.merge(plans[0]), on_done=lambda _: unmark())
        return
    if dialog.buttons("Merge" if len(plans) == 1 else f"Merge {len(plans):,} branches"):
        started: ActionOutcome = acting.start(merger.merge_several(plans), dialog.token)[0].result()
        services().publisher.publish()
        dialog.close(started, lambda _: unmark())


def _show_gain(fleet: Fleet, review: Review, named: set[str]) -> None:
    """Lists the commits that the base gains, except those in `named`, which an earlier branch of the merge brings."""
    gained = [commit for commit in review.gained if commit.id not in named]
    named.update(commit.id for commit in gained)
    st.markdown(f"**{escape_markdown(shortened(review.title, 100))}**")
    aside(f"{review.base.name} gains {counted(len(gained), 'commit')} from {escape_controls(review.branch.name)}:")
    own = {commit.id for commit in review.commits}
    scrolling("\n".join(escape_controls(f"{it}{'' if it.id in own else '  (not its own work)'}") for it in gained))
    for warning in carried_along(fleet, review.agent_id):
        callout(warning, "orange")


def _offer_clean_up(dialog: DialogState, plans: Sequence[MergePlan]) -> list[MergePlan]:
    """Offers to clean up the worktrees that hold no work. Any other needs the Clean up dialog."""
    offered = {it.agent_id: it for plan in plans if (it := plan.clean_up) and not it.inventory.work}
    for it in (plan.clean_up for plan in plans):
        if it and (work := it.inventory.work):
            names = listed(escape_controls(each.name) for each in work)
            aside(f"The worktree of {quoted(it.title)} is kept, since only it holds {names}.")
    label = "Then clean up: archive the agents, and delete the worktrees and the merged branches"
    if not offered or not st.checkbox(label, True, key=dialog.key("clean_up")):
        return [MergePlan(plan.review) for plan in plans]
    with st.expander("What that deletes"):
        for review in (plan.review for plan in plans if plan.review.agent_id in offered):
            it = offered[review.agent_id]
            branch = "" if review.owns_branch else " Its branch stays, since it may be in use elsewhere."
            aside(f"Archived: {listed(agent.name for agent in it.agents) or 'no agent'}.{branch} Deleted:")
            scrolling(f"{it.inventory.directory}\n{content_list([*it.inventory.contents])}".strip())
    return [MergePlan(plan.review, offered.get(plan.review.agent_id)) for plan in plans]


@as_dialog("Push", "medium")
def push(dialog: DialogState, work: BranchTip) -> None:
    if found := read_once(dialog, "target", lambda: _target(work)):
        _show_push(*found)
        dialog.confirm("Push", lambda: services().actions.push.push(*found))


@as_dialog("Open a pull request", "medium")
def open_pull_request(dialog: DialogState, work: BranchTip) -> None:
    if not (found := read_once(dialog, "target", lambda: _target(work, True))):
        return
    review, todo_run = found[0], dialog.fleet.runs.get(work.agent_id)
    _show_push(*found)
    parts = (todo_run.todo.notes, summary_of(dialog.fleet, work.agent_id)) if todo_run else ()
    title = st.text_input("Title", shortened(review.title, 250), key=dialog.key("title"))
    body = st.text_area("Description", "\n\n".join(filter(None, parts)) or review.title, 200, key=dialog.key("body"))
    dialog.confirm("Open a pull request", lambda: services().actions.push.open_pull_request(*found, title, body))


def _target(work: BranchTip, for_pull_request: bool = False) -> tuple[Review, PushTarget]:
    review = review_of(work)
    return review, services().actions.push.target(review, for_pull_request)


def _show_push(review: Review, target: PushTarget) -> None:
    verbatim(f"{review.branch.name} at {review.branch.commit[:7]} → {target}")
    unpublished = review.repository.log(review.branch.commit, "--not", "--remotes")
    aside(f"It is never forced. The remote gains {counted(len(unpublished), 'commit')}{':' if unpublished else '.'}")
    if unpublished:
        scrolling("\n".join(escape_controls(str(commit)) for commit in unpublished))
    if review.uncommitted and (files := review.uncommitted.files):
        callout(f"Uncommitted work stays behind: {listed(escape_controls(file.path) for file in files)}.", "orange")
