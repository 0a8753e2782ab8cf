"""The Settings page as data."""

from collections.abc import Iterable

from paseo_ops.daemon.handshake import NEWEST_READ
from paseo_ops.daemon.provider import Option, Provider
from paseo_ops.fleet.projects import known_projects, project_names
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.storage.settings import Preset
from paseo_ops.views.controls import review as on_review
from paseo_ops.views.controls import settings as on_settings
from paseo_ops.views.controls.control import present
from paseo_ops.views.rows import Note, Row


def _label(options: Iterable[Option], option_id: str | None) -> str | None:
    return next((each.label for each in options if each.id == option_id), "") or option_id


def preset_row(fleet: Fleet, preset: Preset, providers: Iterable[Provider]) -> Row:
    own = [each for each in providers if each.id == preset.provider]
    models = (model for provider in own for model in provider.models if model.id == preset.model)
    thinking = _label((level for model in models for level in model.thinking_options), preset.thinking)
    mode = _label((mode for provider in own for mode in provider.modes), preset.mode)
    facts = tuple(filter(None, (preset.runtime, thinking and f"thinking: {thinking}", mode, preset.directory)))
    edit, delete = on_settings.EDIT_PRESET.button(fleet, preset, True), on_settings.DELETE_PRESET.button(fleet, preset)
    return Row(preset.id, preset.label, facts=facts, buttons=present(edit, delete))


def newer_daemon_notice(fleet: Fleet) -> str | None:
    if not ((server := fleet.daemon.server) and server.release and server.release > NEWEST_READ):
        return None
    return (
        f"This daemon is Paseo {server.version}, and paseo-ops was written for releases up to "
        f"{NEWEST_READ[0]}.{NEWEST_READ[1]}. If something here differs from Paseo's own app, trust Paseo, and look for "
        "a newer paseo-ops."
    )


def project_rows(fleet: Fleet) -> list[Row]:
    rows = []
    for directory, name in project_names(
        fleet, dict.fromkeys([*fleet.settings.projects, *known_projects(fleet)])
    ).items():
        project = fleet.settings.project(directory)
        facts = directory, f"base: {project.base or 'the default'}", "" if project.check else "no check"
        notes = (Note(project.check, code=True, for_viewers="It has a check."),) if project.check else ()
        edit = on_review.EDIT_PROJECT.button(fleet, directory, True)
        rows.append(Row(directory, name, facts=tuple(filter(None, facts)), notes=notes, buttons=present(edit)))
    return rows
