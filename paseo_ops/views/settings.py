"""The live parts of Settings, and the guide to a first run."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import blake2s

import humanize

from paseo_ops.daemon.errors import DaemonError
from paseo_ops.daemon.handshake import NEWEST_READ
from paseo_ops.daemon.provider import Option, Provider
from paseo_ops.fleet.projects import known_projects, project_names
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.storage.settings import Preset, Settings
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import review as on_review
from paseo_ops.views.controls import settings as on_settings
from paseo_ops.views.controls.control import present
from paseo_ops.views.live import Context, live
from paseo_ops.views.rows import Board, Link, Note, Notice, Row
from paseo_ops.views.sidebar import PAGES, address
from paseo_ops.words import counted, shortened

PROVIDERS_OFFERED = 6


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
    rows, directories = [], dict.fromkeys([*fleet.settings.projects, *known_projects(fleet)])
    for directory, name in project_names(fleet, directories).items():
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


@live()
def first_run(context: Context, link_to_todos: bool) -> Board:
    """The guide that a page shows until there is a daemon, a preset and a todo."""
    fleet, daemon, presets = context.fleet, context.fleet.daemon, context.fleet.settings.presets
    version = f"Paseo {shortened(daemon.server.version or 'daemon', 30)}" if daemon.server else ""
    parts = {
        "a connection to the daemon": version and f"{version} with {counted(len(fleet.states), 'agent')}",
        "a preset": counted(len(presets), "preset") if presets else "",
        "a todo": counted(len(fleet.todos), "todo") if fleet.todos else "",
    }
    found, missing = ", ".join(filter(None, parts.values())), [name for name, text in parts.items() if not text]
    never_answered = daemon.problem and not daemon.server  # A connection that was lost is left to the banner.
    is_damaged = any(store.damage for store in context.services.health().files.values())
    if not (missing and context.can_act and (daemon.connected or never_answered)) or is_damaged:
        return Board()
    step, offered = next_step(fleet, _providers(context) if daemon.connected and not presets else None)
    offers = (on_settings.FIRST_PRESET.button(fleet, each.id, label=f"Use {each.name}") for each in offered)
    needs_a_todo = daemon.connected and presets
    return Board(
        notices=[Notice(step, "blue", "Next step:", present(*offers))],
        links=[Link("Go to Todos", address("todos"), PAGES["Todos"])] if needs_a_todo and link_to_todos else [],
        footnote=f"Found: {found or 'nothing yet'}. Missing: {', '.join(missing)}.",
    )


def next_step(fleet: Fleet, providers: Sequence[Provider] | None) -> tuple[str, list[Provider]]:
    """What a new user should do next, and the providers to offer a first preset with."""
    if not fleet.daemon.connected:
        return "Get the daemon connected, as the red banner says. If that does not do it, run: paseo-ops doctor", []
    if fleet.settings.presets:
        return "Add a todo, then launch it to hand it to an agent.", []
    ready = [each for each in providers or () if each.ready]
    loading = ", ".join(each.name for each in providers or () if each.loading)
    if providers is not None and not (ready or loading):
        advice = "Install one on its host, such as Claude Code, and sign in."
        return f"The daemon has no provider that is ready. {advice}", []
    step = "Save a preset, which says which of the daemon's providers a todo is launched with."
    if providers is None or loading:
        step += f" The daemon is still checking {loading or 'which are ready'}."
    return step, ready[:PROVIDERS_OFFERED]


def _providers(context: Context) -> list[Provider] | None:
    with suppress(DaemonError):
        return context.services.lookups.providers()
    return None
