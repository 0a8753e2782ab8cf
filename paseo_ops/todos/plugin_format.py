"""The Agent Todos plugin's file format, both ways. What it has no place for goes under the key `paseoOps`."""

import uuid
from datetime import date
from typing import Any, Literal

from pydantic import Field

from paseo_ops import clock
from paseo_ops.clock import Moment
from paseo_ops.daemon.wire import Json, Wire
from paseo_ops.todos import checklist, jira
from paseo_ops.todos.model import MAX_DEPTH, SYNCED_FIELDS, Cursor, GoogleLink, Run, RunLaunch, RunStatus, Todo, new_id
from paseo_ops.validation import salvaged

OURS = "paseoOps"
_THEIR_STATUS = {
    RunStatus.WORKING: "running",
    RunStatus.WAITING: "waiting",
    RunStatus.BLOCKED: "blocked",
    RunStatus.PARTIAL: "partial",
    RunStatus.DELIVERED: "done",
    RunStatus.FAILED: "failed",
    RunStatus.ARCHIVED: "archived",
}
_OUR_STATUS = {theirs: ours for ours, theirs in _THEIR_STATUS.items()}


class _Subtask(Wire):
    id: str = Field(default_factory=new_id)
    title: str
    done: bool = False
    source: Literal["user", "agent"] = "user"
    created_at: Moment = Field(default_factory=clock.now)
    completed_at: Moment | None = None


class _Run(Wire):
    agent_id: str
    workspace_id: str | None = None
    preset_label: str = ""
    provider: str = ""
    cwd: str | None = None
    mode_id: str | None = None
    started_at: Moment
    ended_at: Moment | None = None
    status: Literal["running", "waiting", "blocked", "partial", "done", "failed", "archived"]
    note: str | None = None
    awaiting_context: bool = False


class _Google(Wire):
    task_id: str
    task_list_id: str
    remote_updated: Moment | None = None
    synced_at: Moment | None = None


class _Todo(Wire):
    id: str
    title: str
    notes: str | None = None
    jira_key: str | None = None
    due: date | None = None
    status: Literal["open", "in_progress", "done"] = "open"
    created_at: Moment = Field(default_factory=clock.now)
    updated_at: Moment = Field(default_factory=clock.now)
    completed_at: Moment | None = None
    sync_to_google: bool = True
    google: _Google | None = None
    cwd: str | None = None
    subtasks: list[_Subtask] = Field(default_factory=list)
    runs: list[_Run] = Field(default_factory=list)


def read_todo(record: Any, dropped: list[str]) -> Todo:
    """Reads one todo, listing in `dropped` what was left out. With no id or title, it raises a Refusal that says so."""
    if isinstance(record, dict) and isinstance(ours := record.get(OURS), dict):
        # The shared keys win, so that an export can be edited.
        shared = {name: record[name] for name in ("id", "title", "notes", "due") if name in record}
        return _well_nested(salvaged(Todo, ours | shared, dropped), dropped)
    theirs = salvaged(_Todo, record, dropped)
    notes = theirs.notes or ""
    done = theirs.status == "done"
    key = (theirs.jira_key or "").strip().upper()
    subtasks = [
        each.model_dump() | {"completed_at": (each.completed_at or theirs.updated_at) if each.done or done else None}
        for each in theirs.subtasks
    ]
    runs = [_read_run(theirs, run) for run in sorted(theirs.runs, key=lambda run: run.started_at)]
    if runs and not done and runs[-1].status == RunStatus.DELIVERED:
        runs[-1] = runs[-1].replace(status=RunStatus.STOPPED, note="Reopened after its delivery")
    fields = theirs.model_dump(include={"id", "title", "due", "created_at", "updated_at", "sync_to_google"}) | {
        "notes": notes,
        "project": theirs.cwd or "",
        "jira_override": None if key == jira.detect(theirs.title, notes) else key,
        "completed_at": (theirs.completed_at or theirs.updated_at) if done else None,
        "subtasks": subtasks,
        "runs": runs,
        "google": _read_link(theirs),
        "keep_in_google": not theirs.sync_to_google,
    }
    return _well_nested(salvaged(Todo, fields, dropped), dropped)


def _well_nested(todo: Todo, dropped: list[str]) -> Todo:
    """Flattens broken nesting, where a subtask could be neither seen nor ticked, and would keep its todo open."""
    depths = [depth for _, depth in checklist.outline(todo)]
    if len(depths) < len(todo.subtasks):
        dropped.append("The nesting of its subtasks: a parent is missing, or is below its child.")
    elif max(depths, default=0) >= MAX_DEPTH:
        dropped.append(f"The nesting of its subtasks: it can be at most {MAX_DEPTH} deep.")
    else:
        return todo
    return todo.replace(subtasks=tuple(each.replace(parent_id=None) for each in todo.subtasks))


def _read_run(todo: _Todo, run: _Run) -> Run:
    running = run.status == "running"
    return Run(
        id=str(uuid.uuid5(uuid.NAMESPACE_OID, f"{todo.id}/{run.agent_id}/{run.started_at}")),
        agent_id=run.agent_id,
        workspace_id=run.workspace_id,
        launch=RunLaunch(
            preset_label=run.preset_label, runtime=run.provider, directory=run.cwd or "", mode=run.mode_id
        ),
        started_at=run.started_at,
        changed_at=run.ended_at,
        status=_OUR_STATUS[run.status],
        note=run.note,
        briefing=run.awaiting_context,
        cursor=Cursor(
            turns=0 if running and run.awaiting_context else 1,
            read_until=None if running else max(run.ended_at or todo.updated_at, todo.updated_at),
        ),
        overridden=todo.status == "done" and run.status != "done",
    )


def _read_link(todo: _Todo) -> dict[str, GoogleLink]:
    if not (link := todo.google):
        return {}
    unsent = link.synced_at is None or todo.updated_at > link.synced_at
    edited = dict.fromkeys(SYNCED_FIELDS, todo.updated_at) if unsent else {}
    return {link.task_list_id: GoogleLink(task_id=link.task_id, remote_updated=link.remote_updated, edited=edited)}


def write_todo(todo: Todo, list_id: str) -> Json:
    link = todo.google.get(list_id)
    theirs = _Todo(
        **todo.model_dump(
            include={"id", "title", "notes", "due", "created_at", "updated_at", "completed_at", "sync_to_google"}
        ),
        jira_key=todo.jira_key() or None,
        status="done" if todo.done else "in_progress" if todo.run else "open",
        cwd=todo.project or None,
        google=_Google(
            task_id=link.task_id,
            task_list_id=list_id,
            remote_updated=link.remote_updated,
            synced_at=link.remote_updated,
        )
        if link and link.task_id
        else None,
        subtasks=[_Subtask(**each.model_dump(), done=each.done) for each, _ in checklist.outline(todo)],
        runs=[_write_run(run, run.agent_id) for run in todo.runs if run.agent_id],
    )
    ours = todo.model_dump(mode="json", exclude={"id", "title", "notes", "due"})
    return theirs.model_dump(mode="json", by_alias=True) | {OURS: ours}


def _write_run(run: Run, agent_id: str) -> _Run:
    fields = run.model_dump(include={"workspace_id", "started_at", "note"}) | {
        "agent_id": agent_id,
        "preset_label": run.launch.preset_label,
        "provider": run.launch.runtime,
        "cwd": run.launch.directory,
        "mode_id": run.launch.mode,
        "ended_at": None if run.status == RunStatus.WORKING else run.changed_at,
        "status": _THEIR_STATUS.get(run.status, "waiting"),
        "awaiting_context": run.briefing,
    }
    return _Run.model_validate(fields)


def read_settings(values: Json) -> Json:
    """The plugin's settings under our names. Sync stays off: two programs on one list would each upload copies."""
    google = values["google"] if isinstance(values.get("google"), dict) else {}
    presets = values["presets"] if isinstance(values.get("presets"), list) else []
    names = {"id": "id", "label": "label", "provider": "provider", "model": "model"}
    names |= {"modeId": "mode", "thinkingOptionId": "thinking", "cwd": "directory"}
    found = {
        "jira_url": values.get("jiraBrowseUrl"),
        "briefing_template": values.get("briefingTemplate"),
        "start_template": values.get("promptTemplate"),
        "review_template": values.get("reviewPromptTemplate"),
        "google_credentials": google.get("credentialsPath"),
        "google_list_id": google.get("taskListId"),
        "google_minutes": google.get("intervalMinutes"),
        "presets": [
            {ours: preset[theirs] for theirs, ours in names.items() if preset.get(theirs)}
            if isinstance(preset, dict)
            else preset
            for preset in presets
        ],
    }
    return {name: value for name, value in found.items() if value}
