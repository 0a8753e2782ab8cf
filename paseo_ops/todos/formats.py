"""Upgrading todos and exports of formats 1 and 2 as they are opened. No other code here knows those formats."""

import re
from contextlib import suppress
from typing import Any

from paseo_ops.todos.plugin_format import OURS

_LAUNCH = (
    *("preset_label", "runtime", "project", "directory"),
    *("mode", "mode_label", "unsent_prompt", "refused_by_provider"),
)
_CURSOR = ("turns", "read_until", "watched_start", "decided_at")
_BRANCH = ("started_from", "stacked_on", "cleaned_at")
_APPENDED = re.compile(
    r"(?:\n\nYou have a git worktree of your own\..*)?(?:\n\nSubtasks, all of which must be ticked:(?:\n.+)*)?"
    r"\n\nA program tracks this task by lines in your replies\."
)
_END_OF_A_BUILT_IN_TEMPLATE = re.compile(r"any questions\. Wait for my go-ahead\.|check your work against the task")


def upgrade_todo(record: Any) -> Any:
    """A record of the wrong shape is returned as it is, for validation to refuse."""
    with suppress(KeyError, TypeError, AttributeError):
        record = record | {"queued": _upgrade_queued(record)}
    with suppress(KeyError, TypeError):  # Format 1 had an order only in the queue, which comes before the rest.
        record = {"order": record["queued"]["position"] - 2e12} | record
    with suppress(KeyError, TypeError):
        record = record | {"idempotency_key": record["receipt"]}
    if isinstance(record, dict) and isinstance(runs := record.get("runs"), list):
        return record | {"runs": [_upgrade_run(run) if isinstance(run, dict) else run for run in runs]}
    return record


def upgrade_export(todos: list[Any], turns: list[Any]) -> None:
    """Upgrades an export's records in place."""
    for record in todos:
        with suppress(KeyError, TypeError):
            record[OURS] = upgrade_todo(record[OURS])
    for record in turns:
        with suppress(KeyError, TypeError):  # The last reading was kept even if the total had restarted from zero.
            if (turn := record["turn"])["cost"] < turn["cost_before"]:
                turn["cost_before"] = 0


def _upgrade_queued(todo: dict[str, Any]) -> dict[str, Any]:
    """Only the finished prompt was stored, so the extra instructions and any later edit are read from that."""
    queued: dict[str, Any] = todo["queued"]
    prompt = queued["launch"]["prompt"]
    written, *appended = _APPENDED.split(prompt)
    if not appended:
        return queued
    texts = [text.strip() for text in (todo.get("title", ""), todo.get("notes", ""))]
    edited = any(text not in prompt for text in (*texts, *(each["title"] for each in todo.get("subtasks", ()))))
    built_in = _END_OF_A_BUILT_IN_TEMPLATE.search(written)
    # The end of a person's own template cannot be told from the instructions, so it is kept with them.
    start = built_in.end() if built_in else max(written.find(text) + len(text) * (text in written) for text in texts)
    launch = queued["launch"] | {"extra": written[max(start, 0) :].partition("\n\n")[2]}
    in_doubt = bool(todo.get("google") or not built_in)
    return queued | {"launch": launch, "edited": edited, "unconfirmed": edited and in_doubt}


def _upgrade_run(flat: dict[str, Any]) -> dict[str, Any]:
    run = dict(flat)
    launch, cursor, branch = ({key: run.pop(key) for key in keys if key in run} for keys in (_LAUNCH, _CURSOR, _BRANCH))
    name = run.get("branch")
    if merged_at := run.pop("merged_at", None):
        branch["state"] = {"landing": "merged", "merged_at": merged_at}
    return run | {"launch": launch, "cursor": cursor, "branch": {"name": name, **branch} if name else None}
