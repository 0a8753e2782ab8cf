"""What each control does. A click names its target by id, and the control finds it and rechecks that it is offered."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import streamlit as st
from pydantic import BaseModel

from paseo_ops.actions.path import Action, Actor
from paseo_ops.actions.settings import restore_last_good
from paseo_ops.backend import Actions
from paseo_ops.errors import Refusal
from paseo_ops.ui import auto_open, board, filters, navigation, session
from paseo_ops.ui.acting import at_once
from paseo_ops.ui.dialogs import (
    agents,
    answer,
    launch,
    leftovers,
    marked_agents,
    merge,
    planning,
    reclaim,
    review,
    runs,
    settings,
    steering,
    todos,
)
from paseo_ops.views.controls import agents as on_agent
from paseo_ops.views.controls import lists as on_list
from paseo_ops.views.controls import memory as on_memory
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import review as on_review
from paseo_ops.views.controls import runs as on_run
from paseo_ops.views.controls import settings as on_settings
from paseo_ops.views.controls import todos as on_todo
from paseo_ops.views.controls.control import Control, Marked, MarkedRow
from paseo_ops.views.pages.inbox import unseen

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


def on(control: Control[T], handle: Callable[[T], object]) -> Handler[Any]:
    return Handler(control, handle)


@dataclass(frozen=True)
class BulkHandler(Generic[T]):
    control: Control[T]
    handle: Callable[[Marked[T]], object]


def on_marked(control: Control[T], handle: Callable[[Marked[T]], object]) -> BulkHandler[Any]:
    return BulkHandler(control, handle)


def unconfirmed(control: Control[T], action: Callable[[Actions, T], Action]) -> Handler[Any]:
    """For changes that touch no agent and are easily undone."""
    return Handler(control, lambda target: at_once(action(session.services().actions, target)))


def redrawing(control: Control[T], change: Callable[[T], object]) -> Handler[Any]:
    """For changes to what this tab shows, after which its page must run again."""

    def handle(target: T) -> None:
        change(target)
        st.rerun()

    return Handler(control, handle)


def _pause_queue(do: Actions, paused: bool) -> Action:
    return do.settings.change(session.services().fleet().settings, {"queue_paused": paused})


def _restore_file(do: Actions, noun: str) -> Action:
    if not (store := session.services().health().files.get(noun)):
        raise Refusal("There is no such file.")
    return restore_last_good(store)


HANDLERS = (
    # Getting around
    on(on_page.SHOW_AGENT, lambda agent: navigation.go("crew", agent=agent.id)),
    on(on_page.OPEN_AGENT, lambda agent: navigation.go("agent", id=agent.id)),
    on(on_page.OPEN_TURN, lambda ids: navigation.go("agent", id=ids[0], turn=ids[1])),
    on(on_page.OPEN_PAGE, navigation.open_page),
    on(on_page.SHOW_CREW, navigation.show_crew),
    on(on_page.SHOW_WORKSPACE, lambda workspace_id: navigation.go("crew", workspace=workspace_id)),
    on(on_page.SHOW_ACTIVE, lambda _: navigation.go("crew", state="needs_input,working")),
    on(on_page.SHOW_TODO, lambda todo_id: navigation.go("todos", todo=todo_id)),
    on(on_page.SHOW_MEMORY, lambda _: navigation.go("memory")),
    redrawing(on_page.SHOW_MORE, board.show_more),
    redrawing(on_page.SELECT_AGENT, lambda agent_id: session.toggle_param("agent", agent_id)),
    redrawing(on_page.SELECT_TODO, lambda todo_id: session.toggle_param("todo", todo_id)),
    redrawing(on_page.FOLD, navigation.toggle_fold),
    redrawing(on_page.FILTER_STATE, filters.toggle_tile),
    redrawing(on_page.SHOW_ALL_CARDS, navigation.show_all_cards),
    redrawing(on_page.PICK_WORKSPACE, partial(filters.choose_place, "workspace")),
    redrawing(on_page.PICK_PROJECT, partial(filters.choose_place, "project")),
    redrawing(on_page.AUTO_OPEN, auto_open.open_next),
    redrawing(on_page.REDRAW, lambda _: None),
    # Agents
    on(on_list.MARK_ALL_AS_SEEN, lambda query: agents.mark_all_seen(*unseen(session.services().fleet(), query))),
    on(on_agent.ANSWER, lambda it: answer.answer(*it)),
    on(on_agent.NUDGE, runs.nudge_or_reply),
    on(on_agent.REDIRECT, agents.redirect),
    on(on_agent.STOP, agents.stop),
    on(on_agent.RELOAD, agents.reload),
    on(on_agent.WAKE, agents.wake),
    on(on_agent.CHANGE_MODE, steering.change_mode),
    on(on_agent.DETACH, agents.detach),
    on(on_agent.ARCHIVE, agents.archive),
    unconfirmed(on_agent.MARK_AS_SEEN, lambda do, news: do.agents.mark_seen({news.agent.id: news.at}, news.agent.name)),
    # Memory
    on(on_memory.SAMPLE_NOW, lambda _: session.services().sample_now()),
    on(on_agent.CLOSE, reclaim.close),
    on(on_memory.END_LEFTOVERS, leftovers.end),
    on(on_memory.END_LEFTOVERS_OF_DEPARTED, leftovers.end_for_departed),
    on(on_memory.IDENTIFY, leftovers.identify),
    unconfirmed(on_memory.ACKNOWLEDGE_ALARM, lambda do, agent: do.reclaim.acknowledge_alarm(agent)),
    on(on_memory.RECLAIM, reclaim.reclaim_all),
    on(on_todo.RELEASE, reclaim.release),
    # Todos
    on(on_todo.EDIT, todos.edit),
    on(on_todo.COMPLETE, todos.complete),
    unconfirmed(on_todo.REOPEN, lambda do, todo: do.todos.reopen(todo)),
    unconfirmed(on_todo.FORGET_CONFLICTS, lambda do, todo: do.todos.forget_conflicts(todo)),
    on(on_todo.DELETE, todos.delete),
    unconfirmed(on_todo.RESTORE, lambda do, todo: do.todos.restore(todo)),
    on(on_todo.PURGE, todos.purge),
    on(on_todo.AFTER, planning.after),
    on(on_todo.MOVE_TO_PROJECT, lambda todo: planning.move_marked(Marked([todo]))),
    unconfirmed(on_todo.MOVE_UP, lambda do, it: do.todos.move(*it)),
    unconfirmed(on_todo.MOVE_DOWN, lambda do, it: do.todos.move(*it)),
    unconfirmed(on_todo.MOVE_TO_TOP, lambda do, todo: do.todos.move(todo, None)),
    on(on_todo.RENAME_SUBTASK, lambda it: todos.rename_subtask(*it)),
    on(on_todo.ADD_SUBTASK, lambda todo: todos.add_subtasks(todo, None)),
    on(on_todo.ADD_SUBTASK_BELOW, lambda it: todos.add_subtasks(it.todo, it.subtask.id)),
    on(on_todo.REMOVE_SUBTASK, lambda it: todos.remove_subtask(it.todo, it.subtask.id)),
    unconfirmed(on_todo.TICK, lambda do, it: do.todos.tick(it.todo, it.subtask.id, True)),
    unconfirmed(on_todo.UNTICK, lambda do, it: do.todos.tick(it.todo, it.subtask.id, False)),
    # Launching and the queue
    on(on_todo.LAUNCH, launch.launch),
    on(on_todo.QUEUE, lambda todo: launch.queue([todo])),
    on(on_list.QUEUE_SEVERAL, lambda _: launch.queue()),
    unconfirmed(on_settings.PAUSE_QUEUE, lambda do, _: _pause_queue(do, True)),
    unconfirmed(on_settings.RESUME_QUEUE, lambda do, _: _pause_queue(do, False)),
    unconfirmed(on_todo.QUEUE_UP, lambda do, todo: do.queue.move(todo, to_front=False)),
    unconfirmed(on_todo.QUEUE_FIRST, lambda do, todo: do.queue.move(todo, to_front=True)),
    unconfirmed(on_todo.RESUME_PROVIDER, lambda do, outage: do.settings.resume_provider(*outage)),
    unconfirmed(on_todo.UNQUEUE, lambda do, todo: do.queue.remove(todo)),
    # Runs
    unconfirmed(on_run.ACCEPT, lambda do, it: do.runs.accept(it.todo)),
    unconfirmed(on_run.SET_ASIDE, lambda do, it: do.runs.set_aside(it.todo)),
    on(on_run.REPLY, lambda it: runs.reply(*it)),
    on(on_run.ASK_FOR_REVIEW, lambda it: runs.review(it.todo, it.agent)),
    on(on_run.RESUME, lambda it: runs.resume(*it)),
    on(on_run.READ_RESULT, lambda it: runs.read_result(it.todo, it.agent)),
    # Reviewing
    on(on_review.REVIEW_CHANGES, lambda agent: navigation.go("agent", id=agent.id, view="changes")),
    on(on_review.READ_AGAIN, lambda _: st.rerun()),
    on(on_review.NEXT_DELIVERY, lambda agent_id: navigation.go("agent", id=agent_id, view="changes")),
    on(on_review.MERGE, merge.merge),
    on(on_review.PUSH, merge.push),
    on(on_review.OPEN_PULL_REQUEST, merge.open_pull_request),
    on(on_review.CLEAN_UP, review.clean_up),
    on(on_review.DISCARD, review.discard),
    on(on_review.ASK_TO_RESOLVE, review.ask_to_resolve),
    on(on_review.ASK_TO_COMMIT, review.ask_to_commit),
    unconfirmed(on_review.SEND_BACK, lambda do, it: do.review.send_failure_back(it)),  # Its row shows what is sent.
    unconfirmed(on_review.RUN_CHECK, lambda do, it: do.review.run_check(it)),
    unconfirmed(on_review.CANCEL, lambda do, it: do.review.cancel_job(it.agent_id)),
    on(on_review.EDIT_PROJECT, settings.edit_project),
    # Settings
    on(on_settings.FIRST_PRESET, settings.first_preset),
    unconfirmed(on_settings.SYNC_NOW, lambda do, _: session.services().google.sync_now()),
    unconfirmed(on_settings.RESTORE_FILE, _restore_file),
    on(on_settings.EDIT_PRESET, settings.edit_preset),
    on(on_settings.DELETE_PRESET, settings.delete_preset),
)
BULK_HANDLERS = (
    on_marked(on_review.MERGE, merge.merge_several),
    on_marked(on_todo.QUEUE, lambda marked: launch.queue(marked.targets, marked.left_out)),
    on_marked(on_todo.MOVE_TO_PROJECT, planning.move_marked),
    on_marked(on_todo.COMPLETE, planning.complete_marked),
    on_marked(on_todo.DELETE, planning.delete_marked),
    on_marked(on_agent.NUDGE, marked_agents.nudge),
    on_marked(on_agent.STOP, marked_agents.stop),
    on_marked(on_agent.CLOSE, marked_agents.close),
    on_marked(on_agent.ARCHIVE, marked_agents.archive),
    on_marked(on_agent.MARK_AS_SEEN, marked_agents.mark_seen),
)
_BY_NAME = {handler.control.name: handler for handler in HANDLERS}
_BULK_BY_NAME = {handler.control.name: handler for handler in BULK_HANDLERS}


def handle_click(click: Click | BulkClick) -> None:
    if not (handler := _BY_NAME.get(click.control)):
        return  # From a page that an earlier release drew.
    control, fleet, actor = handler.control, session.services().fleet(), session.actor()
    try:
        if isinstance(click, Click):
            handler.handle(control.clicked(fleet, actor, click.ids))
        elif bulk := _BULK_BY_NAME.get(control.name):
            bulk.handle(control.clicked_for_several(fleet, actor, click.rows))
    except Refusal as refusal:
        target_id = " ".join(click.ids) if isinstance(click, Click) else "marked rows"
        names = control.names(fleet, [click.ids] if isinstance(click, Click) else (row.ids for row in click.rows))
        at_once(Action(control.label, target_id, names, partial(_refuse, refusal)))


def _refuse(refusal: Refusal, actor: Actor) -> str:
    raise refusal
