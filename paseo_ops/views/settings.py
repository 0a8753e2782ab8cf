"""The live parts of Settings."""

from collections.abc import Iterable
from hashlib import blake2s

import humanize

from paseo_ops.daemon.handshake import NEWEST_READ
from paseo_ops.daemon.provider import Option, Provider
from paseo_ops.fleet.projects import known_projects, project_names
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.storage.settings import Preset, Settings
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import review as on_review
from paseo_ops.views.controls import settings as on_settings
from paseo_ops.views.controls.control import present
from paseo_ops.views.first_run import _providers
from paseo_ops.views.live import Context, live
from paseo_ops.views.rows import Board, Note, Notice, Row
from paseo_ops.words import counted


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


def digest(settings: Settings) -> str:
    return blake2s(repr(settings).encode(), digest_size=8).hexdigest()


@live()
def settings_notices(context: Context, drawn: str) -> Board:
    """The notices on Settings. It reruns the page once the settings' digest differs from the one that was `drawn`."""
    fleet = context.fleet
    notice, stored = newer_daemon_notice(fleet), digest(fleet.settings)
    return Board(
        notices=[Notice(notice, "orange")] if notice else [],
        auto_press=None if stored == drawn else on_page.REDRAW.button(fleet, stored),
    )


@live()
def presets(context: Context) -> Board:
    fleet = context.fleet
    providers = _providers(context) if fleet.settings.presets and fleet.daemon.connected else None
    rows = [preset_row(fleet, preset, providers or ()) for preset in fleet.settings.presets]
    return Board(rows, empty="No presets yet. A preset says which provider and model a todo is launched with.")


@live()
def projects(context: Context) -> Board:
    return Board(project_rows(context.fleet), empty="No project yet. One shows here once a todo or a workspace has it.")


@live()
def google_status(context: Context) -> Board:
    fleet, sync = context.fleet, context.services.google
    if not fleet.settings.google_enabled:
        return Board()
    state, notices = sync.status, []
    if state.error:
        retry = humanize.naturaldelta(state.retry_seconds)
        notices.append(Notice(f"{state.error} It is tried again within {retry}.", "red"))
    elif state.refused:
        notices.append(Notice(f"{counted(len(state.refused), 'todo')} could not be synced. Each says why.", "orange"))
    last = (
        f"last synced {humanize.naturaldelta(fleet.now - state.synced_at)} ago" if state.synced_at else "not synced yet"
    )
    return Board(
        buttons=present(on_settings.SYNC_NOW.button(fleet, None)),
        caption=f"Google Tasks: {'syncing' if state.running else last} · {counted(sync.pending(), 'change')} pending",
        notices=notices,
    )
