"""Changes to the settings, a project's included, and the way back from a damaged file."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from paseo_ops.actions.runner import Action, Actor
from paseo_ops.errors import Refusal
from paseo_ops.git.command import GitError
from paseo_ops.git.repository import Repository
from paseo_ops.storage.documents import DocumentFile
from paseo_ops.storage.folder import StorageError
from paseo_ops.storage.settings import (
    LastOptions,
    Preset,
    ProjectSettings,
    Settings,
    SettingsStore,
    has_bad_port,
    title_of,
)
from paseo_ops.todos import prompts
from paseo_ops.todos.launch_options import LaunchOptions
from paseo_ops.validation import checked, revised
from paseo_ops.words import as_directory, counted

PROJECTS_REMEMBERED = 200


def _logged(value: object) -> str:
    """A setting's value for the log. Text is left out, since a URL can hold a token."""
    if isinstance(value, bool):
        return ": on" if value else ": off"
    return f": {value:,}" if isinstance(value, int | float) else ""


@dataclass(frozen=True)
class SettingsActions:
    store: SettingsStore

    def change(self, as_shown: Settings, fields: Mapping[str, Any]) -> Action:
        """Saves only what differs from `as_shown`, and refuses to overwrite someone else's change of the same field."""
        changes = {name: value for name, value in fields.items() if value != getattr(as_shown, name)}

        def edit(settings: Settings) -> dict[str, Any]:
            if changes.get("google_enabled") or "google_list_id" in changes:
                raise Refusal("Sync is started, or moved to another list, from its preview.")
            for name in changes.keys() & prompts.BUILT_IN:
                if unknown := prompts.unknown_placeholders(changes[name]):
                    raise Refusal(f"{unknown[0]} is not a placeholder. These are: {', '.join(prompts.PLACEHOLDERS)}.")
            wanted = revised(settings, **changes)
            for name in changes:
                if getattr(settings, name) not in (getattr(as_shown, name), getattr(wanted, name)):
                    raise Refusal(f"{title_of(name)}: someone else changed it meanwhile. Copy yours, then discard it.")
                if name.endswith("_url") and has_bad_port(getattr(wanted, name)):
                    raise Refusal(f"{title_of(name)}: its port must be a number from 1 to 65535.")
            return changes

        named = (title_of(name) + _logged(value) for name, value in changes.items())
        return self._saving("Change settings", "; ".join(named), edit, "Saved." if changes else "Nothing had changed.")

    def start_sync(self, credentials: str, list_id: str, list_name: str = "") -> Action:
        def edit(settings: Settings) -> dict[str, Any]:
            if not list_id:
                raise Refusal("Pick a task list first.")
            since = {"google_since": settings.sync_start(list_id)}
            return {"google_enabled": True, "google_credentials": credentials, "google_list_id": list_id} | since

        return self._saving("Start Google sync", list_name, edit, "Sync is on.")

    def save_preset(self, fields: Mapping[str, Any]) -> Action:
        def edit(settings: Settings) -> dict[str, Any]:
            preset = checked(Preset, fields)
            if any(each.label == preset.label and each.id != preset.id for each in settings.presets):
                raise Refusal("Another preset has that name.")
            return {"presets": tuple(({each.id: each for each in settings.presets} | {preset.id: preset}).values())}

        return self._saving("Save preset", str(fields.get("label")), edit, "Preset saved.")

    def remembering(self, options: LaunchOptions, projects: Sequence[str], action: Action) -> Action:
        """Wraps an action so that, if it succeeds, its launch options become these projects' defaults."""
        last = LastOptions.model_validate(dict(options) | {"preset_id": options.preset.id})
        if options.unattended:  # Unattended is chosen anew each time, and so is the skipped briefing it implies.
            last = last.replace(briefing=True)

        def edit(settings: Settings) -> dict[str, Any]:
            others = [pair for pair in settings.last_options.items() if pair[0] not in projects]
            return {"last_options": dict([*others, *((project, last) for project in projects)][-PROJECTS_REMEMBERED:])}

        def run(actor: Actor) -> str:
            message = action.run(actor)
            with suppress(StorageError):  # The launch has happened, and must not be reported as failed.
                self.store.change(edit)
            return message

        return replace(action, run=run)

    def resume_provider(self, provider: str, failed_at: datetime) -> Action:
        """Ends a provider's outage as of the failure that the person saw. A newer failure still holds the queue."""

        def edit(settings: Settings) -> dict[str, Any]:
            resumed = settings.resumed_providers
            return {"resumed_providers": resumed | {provider: max(failed_at, resumed.get(provider, failed_at))}}

        return self._saving(
            "Resume a provider's todos", provider, edit, "Resumed. Its todos hold again if it fails again."
        )

    def delete_preset(self, preset: Preset) -> Action:
        def edit(settings: Settings) -> dict[str, Any]:
            return {"presets": [each for each in settings.presets if each.id != preset.id]}

        return self._saving("Delete preset", preset.label, edit, "Preset deleted.")

    def _saving(self, verb: str, target: str, edit: Callable[[Settings], dict[str, Any]], message: str) -> Action:
        def run(actor: Actor) -> str:
            self.store.change(edit)
            return message

        return Action(verb, "settings", target, run)


def restore_last_good(store: DocumentFile[Any]) -> Action:
    def run(actor: Actor) -> str:
        if not store.damage:
            raise Refusal("The file has already been restored.")
        kept = store.restore()
        return f"Restored. The file that could not be read is kept as {kept.name}." if kept else "Restored."

    return Action("Restore the last good copy", store.file.name, store.file.name, run)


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


def describe_project(repository: Repository, project: ProjectSettings) -> Iterator[str]:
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
            projects = settings.projects | {root: project}
            return {"projects": {key: it for key, it in projects.items() if it != ProjectSettings()}}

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
