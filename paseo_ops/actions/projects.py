"""A project's settings: its base branch and its check. A project is one git repository, with all its worktrees."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from paseo_ops.actions.runner import Action, Actor
from paseo_ops.errors import Refusal
from paseo_ops.git.command import GitError
from paseo_ops.git.repository import Repository
from paseo_ops.storage.settings import ProjectSettings, Settings, SettingsStore
from paseo_ops.validation import revised
from paseo_ops.words import as_directory, counted


def find_project(directory: str) -> Repository:
    try:
        return Repository.containing(as_directory(directory)).main()
    except GitError as error:
        raise Refusal(f"{directory} cannot be read as a git repository on this host. {error}") from None


def suggested_check(repository: Repository) -> str:
    """The `test` script in paseo.json. Agents can write that file, so it is only offered, never run unasked."""
    with suppress(OSError, ValueError):
        match json.loads((repository.directory / "paseo.json").read_bytes()):
            case {"scripts": {"test": {"command": str(command)}}}:
                return command
    return ""


def describe(repository: Repository, project: ProjectSettings) -> Iterator[str]:
    yield f"Project: {repository.directory}"
    yield f"Base branch: {project.base or f'{repository.default_base()} (the default)'}"
    if project.check:
        yield f"Check: {project.check}"
        yield f"Time limit: {counted(project.check_minutes, 'minute')}"
    else:
        suggestion = suggested_check(repository)
        yield f"Check: none.{f' Its paseo.json suggests: {suggestion}' if suggestion else ''}"


def save_project(store: SettingsStore, directory: str, changes: Mapping[str, Any]) -> Action:
    def run(actor: Actor) -> str:
        repository = find_project(directory)
        root = str(repository.directory)

        def edit(settings: Settings) -> dict[str, Any]:
            project = revised(settings.project(root), **changes)
            if project.base and "base" in changes:
                project = revised(project, base=_existing_branch(repository, project.base))
            return {
                "projects": {
                    key: it for key, it in (settings.projects | {root: project}).items() if it != ProjectSettings()
                }
            }

        store.change(edit)
        return "Saved."

    # The command is left out of the log, which viewers read.
    named = ", ".join(str(ProjectSettings.model_fields[name].title).lower() for name in changes)
    return Action("Change a project", "settings", f"{directory}: {named}", run)


def _existing_branch(repository: Repository, typed: str) -> str:
    for name in (typed, typed.removeprefix("origin/")):
        with suppress(GitError):
            return repository.base(name).name
    raise Refusal(f"{repository.directory} has no branch {typed}, here or fetched from origin.")
