"""What each control does. A click names its target by id, and the control finds it and rechecks that it is offered."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import streamlit as st
from pydantic import BaseModel

from paseo_ops.actions.runner import Action, Actor
from paseo_ops.actions.settings import restore_last_good
from paseo_ops.backend import Actions
from paseo_ops.daemon.agent import Agent
from paseo_ops.errors import Refusal
from paseo_ops.ui import components, navigation, session
from paseo_ops.ui.acting import at_once
from paseo_ops.ui.dialogs import agents, answer, launch, leftovers, merge, review, runs, settings, todos
from paseo_ops.ui.dialogs.confirm import Form, Offer, ask, ask_for_marked
from paseo_ops.views.controls import agents as on_agent
from paseo_ops.views.controls import memory as on_memory
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import review as on_review
from paseo_ops.views.controls import settings as on_settings
from paseo_ops.views.controls import todos as on_todo
from paseo_ops.views.controls.control import Control, Marked, MarkedRow
from paseo_ops.views.controls.todos import QUEUE_SEVERAL
from paseo_ops.views.inbox import MARK_ALL_AS_SEEN, unseen

T = TypeVar("T")


class Click(BaseModel):
    """A control's name and its target's ids, as the browser sent them. Neither can be trusted."""

    control: str
    ids: list[str]


class BulkClick(BaseModel):
    control: str
    rows: list[MarkedRow]


@dataclass(frozen=True)
class Handler(Generic[T]):
    control: Control[T]
    handle: Callable[[T], object]
    handle_marked: Callable[[Marked[T]], object] | None = None


def on(
    control: Control[T], handle: Callable[[T], object], marked: Callable[[Marked[T]], object] | None = None
) -> Handler[Any]:
    return Handler(control, handle, marked)


def with_form(control: Control[T], form: Form[T]) -> Handler[Any]:
    """A handler that asks for confirmation, with the fields that `form` draws."""
    return Handler(control, partial(ask, control, form), partial(ask_for_marked, control, form))


def confirmed(control: Control[T], action: Callable[[Actions, T], Action]) -> Handler[Any]:
    """A handler that asks for confirmation, and then runs the action for each target."""
    return with_form(
        control, lambda _, targets: Offer(lambda: [action(session.services().actions, it) for it in targets])
    )


def unconfirmed(
    control: Control[T], action: Callable[[Actions, T], Action], unless: Callable[[T], object] = lambda _: False
) -> Handler[Any]:
    """A handler for easily undone changes that touch no agent. It asks only for marked rows, or if `unless` holds."""
    asking = confirmed(control, action)

    def handle(target: T) -> object:
        return asking.handle(target) if unless(target) else at_once(action(session.services().actions, target))

    return Handler(control, handle, asking.handle_marked)


def redrawing(control: Control[T], change: Callable[[T], object]) -> Handler[Any]:
    """A handler that changes what this tab shows, and then reruns the page."""

    def handle(target: T) -> None:
        change(target)
        st.rerun()

    return Handler(control, handle)


def _nudge(agent: Agent) -> None:
    if briefing := runs.briefing_of(agent):
        runs.reply(*briefing, agent, on_agent.NUDGE.label)
    else:
        ask(on_agent.NUDGE, agents.nudge, agent)


def _pause_queue(do: Actions, paused: bool) -> Action:
    return do.settings.change(session.services().fleet().settings, {"queue_paused": paused})


def _restore_file(do: Actions, noun: str) -> Action:
    if not (store := session.services().health().files.get(noun)):
        raise Refusal("There is no such file.")
    return restore_last_good(store)


HANDLERS = (
    # Navigation
    on(on_page.SHOW_AGENT, lambda agent: navigation.go("crew", agent=agent.id)),
    on(on_page.OPEN_AGENT, lambda agent: navigation.go("agent", id=agent.id)),
    on(on_page.OPEN_TURN, lambda ids: navigation.go("agent", id=ids[0], turn=ids[1])),
    on(on_page.OPEN_PAGE, navigation.open_page),
    on(on_page.SHOW_CREW, navigation.show_crew),
    on(on_page.SHOW_WORKSPACE, lambda workspace_id: navigation.go("crew", workspace=workspace_id)),
    on(on_page.SHOW_ACTIVE, lambda _: navigation.go("crew", state="needs_input,working")),
    on(on_page.SHOW_TODO, lambda todo_id: navigation.go("todos", todo=todo_id)),
    on(on_page.SHOW_MEMORY, lambda _: navigation.go("memory")),
    redrawing(on_page.SHOW_MORE, components.show_more),
    redrawing(on_page.SELECT_AGENT, lambda agent_id: session.toggle_param("agent", agent_id)),
    redrawing(on_page.SELECT_TODO, lambda todo_id: session.toggle_param("todo", todo_id)),
    redrawing(on_page.FOLD, navigation.toggle_fold),
    redrawing(on_page.FILTER_STATE, navigation.toggle_tile),
    redrawing(on_page.SHOW_ALL_CARDS, navigation.show_all_cards),
    redrawing(on_page.PICK_WORKSPACE, partial(navigation.choose_place, "workspace")),
    redrawing(on_page.PICK_PROJECT, partial(navigation.choose_place, "project")),
    redrawing(on_page.AUTO_OPEN, navigation.open_next),
    redrawing(on_page.REDRAW, lambda _: None),
    # Agents
    on(MARK_ALL_AS_SEEN, lambda query: agents.mark_all_seen(*unseen(session.services().fleet(), query))),
    on(on_agent.ANSWER, lambda it: answer.answer(*it), answer.answer_marked),
    on(on_agent.NUDGE, _nudge, partial(ask_for_marked, on_agent.NUDGE, agents.nudge)),
    with_form(on_agent.REDIRECT, agents.redirect),
    confirmed(on_agent.STOP, lambda do, agent: do.agents.stop(agent)),
    confirmed(on_agent.RELOAD, lambda do, agent: do.agents.reload(agent)),
    confirmed(on_agent.WAKE, lambda do, agent: do.agents.wake(agent)),
    on(on_agent.CHANGE_MODE, agents.change_mode),
    confirmed(on_agent.DETACH, lambda do, agent: do.agents.detach(agent)),
    with_form(on_agent.ARCHIVE, agents.archive),
    unconfirmed(on_agent.MARK_AS_SEEN, lambda do, news: do.agents.mark_seen({news.agent.id: news.at}, news.agent.name)),
    # Memory
    on(on_memory.SAMPLE_NOW, lambda _: session.services().sample_now()),
    confirmed(on_agent.CLOSE, lambda do, agent: do.reclaim.close(agent)),
    on(on_memory.END_LEFTOVERS, leftovers.end),
    on(on_memory.END_LEFTOVERS_OF_DEPARTED, leftovers.end_for_departed),
    on(on_memory.IDENTIFY, leftovers.identify),
    unconfirmed(on_memory.ACKNOWLEDGE_ALARM, lambda do, agent: do.reclaim.acknowledge_alarm(agent)),
    with_form(on_memory.RECLAIM, agents.reclaim_all),
    with_form(on_todo.RELEASE, agents.release),
    # Todos
    on(on_todo.EDIT, todos.edit),
    unconfirmed(on_todo.COMPLETE, lambda do, todo: do.todos.complete(todo), unless=lambda todo: todo.open_subtasks),
    unconfirmed(on_todo.REOPEN, lambda do, todo: do.todos.reopen(todo)),
    unconfirmed(on_todo.FORGET_CONFLICTS, lambda do, todo: do.todos.forget_conflicts(todo)),
    with_form(on_todo.DELETE, todos.delete),
    unconfirmed(on_todo.RESTORE, lambda do, todo: do.todos.restore(todo)),
    confirmed(on_todo.PURGE, lambda do, todo: do.todos.purge(todo)),
    on(on_todo.AFTER, todos.after),
    with_form(on_todo.MOVE_TO_PROJECT, todos.move),
    unconfirmed(on_todo.MOVE_UP, lambda do, it: do.todos.move(*it)),
    unconfirmed(on_todo.MOVE_DOWN, lambda do, it: do.todos.move(*it)),
    unconfirmed(on_todo.MOVE_TO_TOP, lambda do, todo: do.todos.move(todo, None)),
    on(on_todo.RENAME_SUBTASK, lambda it: todos.rename_subtask(*it)),
    on(on_todo.ADD_SUBTASK, lambda todo: todos.add_subtasks(todo, None)),
    on(on_todo.ADD_SUBTASK_BELOW, lambda it: todos.add_subtasks(it.todo, it.subtask.id)),
    confirmed(on_todo.REMOVE_SUBTASK, lambda do, it: do.todos.remove_subtask(it.todo, it.subtask.id)),
    unconfirmed(on_todo.TICK, lambda do, it: do.todos.tick(it.todo, it.subtask.id, True)),
    unconfirmed(on_todo.UNTICK, lambda do, it: do.todos.tick(it.todo, it.subtask.id, False)),
    # Launching and the queue
    on(on_todo.LAUNCH, launch.launch),
    on(on_todo.QUEUE, lambda todo: launch.queue([todo]), lambda it: launch.queue(it.targets, it.left_out)),
    on(on_todo.CONFIRM_CHANGE, launch.confirm_change),
    on(QUEUE_SEVERAL, lambda _: launch.queue()),
    unconfirmed(on_settings.PAUSE_QUEUE, lambda do, _: _pause_queue(do, True)),
    unconfirmed(on_settings.RESUME_QUEUE, lambda do, _: _pause_queue(do, False)),
    unconfirmed(on_todo.RESUME_PROVIDER, lambda do, outage: do.settings.resume_provider(*outage)),
    unconfirmed(on_todo.UNQUEUE, lambda do, todo: do.queue.remove(todo)),
    # Runs
    unconfirmed(on_todo.ACCEPT, lambda do, it: do.runs.accept(it.todo)),
    unconfirmed(on_todo.SET_ASIDE, lambda do, it: do.runs.set_aside(it.todo)),
    on(on_todo.REPLY, lambda it: runs.reply(*it)),
    with_form(on_todo.ASK_FOR_REVIEW, runs.review),
    with_form(on_todo.RESUME, runs.resume),
    confirmed(on_todo.READ_RESULT, lambda do, it: do.runs.read_result(it.todo, it.agent)),
    # Reviewing
    on(on_review.REVIEW_CHANGES, lambda agent: navigation.go("agent", id=agent.id, view="changes")),
    on(on_review.READ_AGAIN, lambda _: st.rerun()),
    on(on_review.NEXT_DELIVERY, lambda agent_id: navigation.go("agent", id=agent_id, view="changes")),
    on(on_review.MERGE, merge.merge, merge.merge_several),
    on(on_review.PUSH, merge.push),
    on(on_review.OPEN_PULL_REQUEST, merge.open_pull_request),
    on(on_review.CLEAN_UP, review.clean_up),
    confirmed(on_review.DISCARD, lambda do, it: do.review.discard(it)),
    on(on_review.ASK_TO_RESOLVE, review.ask_to_resolve),
    on(on_review.ASK_TO_COMMIT, review.ask_to_commit),
    # No dialog: the row shows what is sent.
    unconfirmed(on_review.SEND_BACK, lambda do, it: do.review.send_failure_back(it)),
    unconfirmed(on_review.RUN_CHECK, lambda do, it: do.review.run_check(it)),
    unconfirmed(on_review.CANCEL, lambda do, it: do.review.cancel_job(it.agent_id)),
    on(on_review.EDIT_PROJECT, settings.edit_project),
    # Settings
    on(on_settings.FIRST_PRESET, settings.first_preset),
    unconfirmed(on_settings.SYNC_NOW, lambda do, _: session.services().google.sync_now()),
    unconfirmed(on_settings.RESTORE_FILE, _restore_file),
    on(on_settings.EDIT_PRESET, settings.edit_preset),
    confirmed(on_settings.DELETE_PRESET, lambda do, preset: do.settings.delete_preset(preset)),
)
_BY_NAME = {handler.control.name: handler for handler in HANDLERS}


def handle_click(click: Click | BulkClick) -> None:
    if not (handler := _BY_NAME.get(click.control)):
        return
    control, fleet, actor = handler.control, session.services().fleet(), session.actor()
    try:
        if isinstance(click, Click):
            handler.handle(control.clicked(fleet, actor, click.ids))
        elif control.bulk and handler.handle_marked:
            handler.handle_marked(control.clicked_for_several(fleet, actor, click.rows))
    except Refusal as refusal:
        target_id = " ".join(click.ids) if isinstance(click, Click) else "marked rows"
        names = control.names(fleet, [click.ids] if isinstance(click, Click) else (row.ids for row in click.rows))
        at_once(Action(control.label, target_id, names, partial(_refuse, refusal)))


def _refuse(refusal: Refusal, actor: Actor) -> str:
    raise refusal
