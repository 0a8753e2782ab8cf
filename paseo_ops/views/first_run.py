"""What a new user has, what is missing, and the one step to take next."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from paseo_ops.daemon.errors import DaemonError
from paseo_ops.daemon.provider import Provider
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.views.controls import settings as on_settings
from paseo_ops.views.controls.control import present
from paseo_ops.views.live import Context, live
from paseo_ops.views.rows import Board, Link, Notice
from paseo_ops.views.sidebar import PAGES, address
from paseo_ops.words import counted, shortened

PROVIDERS_OFFERED = 6


@dataclass(frozen=True)
class Guide:
    found: list[str]
    missing: list[str]
    step: str
    providers: Sequence[Provider] = ()
    """The providers to offer a first preset with."""
    is_a_todo: bool = False


def wants_providers(fleet: Fleet) -> bool:
    return fleet.daemon.connected and not fleet.settings.presets


def guide(fleet: Fleet, providers: Sequence[Provider] | None) -> Guide | None:
    """The first-run guide, or None once nothing is missing. A lost connection is left to the banner."""
    daemon, presets = fleet.daemon, fleet.settings.presets
    version = f"Paseo {shortened(daemon.server.version or 'daemon', 30)}" if daemon.server else ""
    parts = {
        "a connection to the daemon": version and f"{version} with {counted(len(fleet.states), 'agent')}",
        "a preset": counted(len(presets), "preset") if presets else "",
        "a todo": counted(len(fleet.todos), "todo") if fleet.todos else "",
    }
    found, missing = list(filter(None, parts.values())), [name for name, text in parts.items() if not text]
    if not missing or not (daemon.connected or (daemon.problem and not daemon.server)):
        return None
    if not daemon.connected:
        step = "Get the daemon connected, as the red banner says. If that does not do it, run: paseo-ops doctor"
        return Guide(found, missing, step)
    if presets:
        return Guide(found, missing, "Add a todo, then launch it to hand it to an agent.", is_a_todo=True)
    ready = [each for each in providers or () if each.ready]
    loading = ", ".join(each.name for each in providers or () if each.loading)
    if providers is not None and not (ready or loading):
        step = "The daemon has no provider that is ready. Install one on its host, such as Claude Code, and sign in."
        return Guide(found, missing, step)
    step = "Save a preset, which says which of the daemon's providers a todo is launched with."
    if providers is None or loading:
        step += f" The daemon is still checking {loading or 'which are ready'}."
    return Guide(found, missing, step, ready[:PROVIDERS_OFFERED])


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
