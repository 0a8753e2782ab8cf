"""What each button of a row does. A command names its targets by id, and they are looked up when it arrives."""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from typing import TypeVar

import streamlit as st

from paseo_ops.actions.agents import ALREADY_ANSWERED
from paseo_ops.actions.path import ONLY_LOOKS, Action, Actor
from paseo_ops.actions.runs import MOVED_ON
from paseo_ops.daemon.agent import Agent
from paseo_ops.errors import Refusal
from paseo_ops.fleet import run_rows
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.storage.settings import Preset
from paseo_ops.todos.model import Run, Todo
from paseo_ops.ui import board, session
from paseo_ops.ui.acting import at_once
from paseo_ops.ui.dialogs import agents, answer, launch, reclaim, runs, settings, todos

T = TypeVar("T")
Commands = Mapping[str, Callable[..., object]]

LOOKS: Commands = {
    "more": board.show_more,
    "show-agent": lambda agent_id: st.switch_page("pages/crew.py", query_params={"agent": agent_id}),
    "show-crew": lambda workspace_id: st.switch_page("pages/crew.py", query_params={"workspace": workspace_id}),
    "show-todo": lambda todo_id: st.switch_page("pages/todos.py", query_params={"todo": todo_id}),
    "show-active": lambda: st.switch_page("pages/crew.py", query_params={"state": "needs_input,working"}),
    "show-memory": lambda: st.switch_page("pages/memory.py"),
    "jump": lambda workspace_id, agent_id: st.switch_page(
        "pages/crew.py", query_params={"workspace": workspace_id, "agent": agent_id}
    ),
}


def run(command: str, ids: list[str], of_the_page: Commands) -> None:
    session.count_move()
    try:
        if look := of_the_page.get(command) or LOOKS.get(command):
            look(*ids)
        elif session.actor().can_act:
            _found(_changes(), command, "command")(*ids)
        else:
            raise Refusal(ONLY_LOOKS)  # Now, and not at a dialog's button: a dialog shows what is for operators.
    except Refusal as refusal:
        at_once(Action(command.replace("-", " ").capitalize(), " ".join(ids), "", partial(_refuse, refusal)))


def _refuse(refusal: Refusal, actor: Actor) -> str:
    raise refusal


def _changes() -> Commands:
    services = session.services()
    todo_actions, run_actions, queue_actions = services.todo_actions, services.run_actions, services.queue_actions
    return {
        "answer": _answer,
        "nudge": lambda agent_id: agents.nudge(_agent(agent_id)),
        "redirect": lambda agent_id: agents.redirect(_agent(agent_id)),
        "stop": lambda agent_id: agents.stop(_agent(agent_id)),
        "reload": lambda agent_id: agents.reload(_agent(agent_id)),
        "wake": lambda agent_id: agents.wake(_agent(agent_id)),
        "detach": lambda agent_id: agents.detach(_agent(agent_id)),
        "archive": lambda agent_id: agents.archive(_agent(agent_id)),
        "seen": lambda agent_id, at: at_once(
            services.agent_actions.mark_seen({agent_id: datetime.fromisoformat(at)}, _agent(agent_id).name)
        ),
        "close": lambda agent_id: reclaim.close(_agent(agent_id)),
        "leftovers": lambda agent_id: reclaim.leftovers(_agent(agent_id)),
        "reclaim": reclaim.reclaim_all,
        "release": lambda todo_id: reclaim.release(_todo(todo_id)),
        "launch": lambda todo_id: launch.launch(_todo(todo_id)),
        "queue": lambda todo_id: launch.queue([_todo(todo_id)]),
        "queue-move": lambda todo_id, way: at_once(queue_actions.move(_todo(todo_id), way == "front")),
        "unqueue": lambda todo_id: at_once(queue_actions.remove(_todo(todo_id))),
        "edit": lambda todo_id: todos.edit(_todo(todo_id)),
        "complete": lambda todo_id: _complete(_todo(todo_id)),
        "reopen": lambda todo_id: at_once(todo_actions.reopen(_todo(todo_id))),
        "add-subtask": lambda todo_id, parent_id=None: todos.add_subtasks(_todo(todo_id), parent_id),
        "remove-subtask": lambda todo_id, subtask_id: todos.remove_subtask(_todo(todo_id), subtask_id),
        "tick": lambda todo_id, subtask_id: at_once(todo_actions.tick(_todo(todo_id), subtask_id, True)),
        "untick": lambda todo_id, subtask_id: at_once(todo_actions.tick(_todo(todo_id), subtask_id, False)),
        "forget-conflicts": lambda todo_id: at_once(todo_actions.forget_conflicts(_todo(todo_id))),
        "delete": lambda todo_id: todos.delete(_todo(todo_id)),
        "restore": lambda todo_id: at_once(todo_actions.restore(_todo(todo_id))),
        "purge": lambda todo_id: todos.purge(_todo(todo_id)),
        "accept": lambda *ids: at_once(run_actions.accept(_offering("accept", *ids))),
        "set-aside": lambda *ids: at_once(run_actions.set_aside(_offering("set-aside", *ids))),
        "reply": lambda *ids: runs.reply(*_run(*ids)),
        "review": lambda *ids: runs.review(*_served(*ids)),
        "resume": lambda *ids: runs.resume(*_served(*ids)),
        "read-result": lambda *ids: runs.read_result(*_served(*ids)),
        "edit-preset": lambda preset_id: settings.edit_preset(_preset(preset_id)),
        "delete-preset": lambda preset_id: settings.delete_preset(_preset(preset_id)),
    }


def _answer(agent_id: str, request_id: str) -> None:
    agent = _agent(agent_id)
    if (request := next((each for each in agent.pending_permissions if each.id == request_id), None)) is None:
        raise Refusal(ALREADY_ANSWERED)
    answer.answer(agent, request)


def _complete(todo: Todo) -> None:
    if todo.open_subtasks:
        todos.complete(todo)
    else:
        at_once(session.services().todo_actions.complete(todo))


def _fleet() -> Fleet:
    return session.services().fleet()


def _agent(agent_id: str) -> Agent:
    return _found(_fleet().agents, agent_id, "agent")


def _todo(todo_id: str) -> Todo:
    return _found(_fleet().todos, todo_id, "todo")


def _preset(preset_id: str) -> Preset:
    return _found({each.id: each for each in _fleet().settings.presets}, preset_id, "preset")


def _offering(command: str, todo_id: str, run_id: str) -> Todo:
    """With no dialog to show what holds now, the run must still offer the button that was clicked."""
    todo = _todo(todo_id)
    offered = run_rows.controls(_fleet(), todo, todo.run) if todo.run and todo.run.id == run_id else []
    if all(button.command != command for button in offered):
        raise Refusal(MOVED_ON)
    return todo


def _run(todo_id: str, run_id: str) -> tuple[Todo, Run, Agent]:
    todo = _todo(todo_id)
    run = _found({each.id: each for each in todo.runs}, run_id, "run")
    return todo, run, _agent(run.agent_id or "")


def _served(todo_id: str, run_id: str) -> tuple[Todo, Agent]:
    todo, _, agent = _run(todo_id, run_id)
    return todo, agent


def _found(items: Mapping[str, T], key: str, noun: str) -> T:
    if key not in items:
        raise Refusal(f"That {noun} no longer exists.")
    return items[key]
