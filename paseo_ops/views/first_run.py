"""What a new user has, what is missing, and the one step to take next."""

from collections.abc import Sequence
from dataclasses import dataclass

from paseo_ops.daemon.provider import Provider
from paseo_ops.fleet.snapshot import Fleet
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
