"""Upgrading a todo that was stored or exported in format 1 or 2, where a run was one flat record."""

from typing import Any

_LAUNCH = (
    *("preset_label", "runtime", "project", "directory"),
    *("mode", "mode_label", "unsent_prompt", "refused_by_provider"),
)
_CURSOR = ("turns", "read_until", "read_turns", "watched_start", "decided_at")
_BRANCH = ("started_from", "stacked_on", "cleaned_at")


def upgrade_todo(record: Any) -> Any:
    """A record of the wrong shape is returned as it is, for validation to refuse."""
    if isinstance(record, dict) and isinstance(runs := record.get("runs"), list):
        return record | {"runs": [_upgrade_run(run) if isinstance(run, dict) else run for run in runs]}
    return record


def _upgrade_run(flat: dict[str, Any]) -> dict[str, Any]:
    run = dict(flat)
    launch, cursor, branch = ({key: run.pop(key) for key in keys if key in run} for keys in (_LAUNCH, _CURSOR, _BRANCH))
    name = run.get("branch")
    if merged_at := run.pop("merged_at", None):
        branch["state"] = {"landing": "merged", "merged_at": merged_at}
    return run | {"launch": launch, "cursor": cursor, "branch": {"name": name, **branch} if name else None}
