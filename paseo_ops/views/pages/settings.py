"""The live views of Settings, and those about setting up that other pages show too."""

from contextlib import suppress
from hashlib import blake2s

import humanize

from paseo_ops.daemon.errors import DaemonError
from paseo_ops.daemon.provider import Provider
from paseo_ops.storage.settings import Settings
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import settings as on_settings
from paseo_ops.views.controls.control import present
from paseo_ops.views.first_run import guide, wants_providers
from paseo_ops.views.live import Context, live
from paseo_ops.views.rows import Board, Link, Notice
from paseo_ops.views.settings_view import newer_daemon_notice, preset_row, project_rows
from paseo_ops.views.sidebar import PAGES, address
from paseo_ops.words import counted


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
    fleet = context.fleet
    if not context.can_act or any(store.damage for store in context.services.health().files.values()):
        return Board()
    if not (shown := guide(fleet, _providers(context) if wants_providers(fleet) else None)):
        return Board()
    offers = (on_settings.FIRST_PRESET.button(fleet, each.id, label=f"Use {each.name}") for each in shown.providers)
    return Board(
        notices=[Notice(shown.step, "blue", "Next step:", present(*offers))],
        links=[Link("Go to Todos", address("todos"), PAGES["Todos"])] if shown.is_a_todo and link_to_todos else [],
        footnote=f"Found: {', '.join(shown.found) or 'nothing yet'}. Missing: {', '.join(shown.missing)}.",
    )


def _providers(context: Context) -> list[Provider] | None:
    with suppress(DaemonError):
        return context.services.lookups.providers()
    return None
