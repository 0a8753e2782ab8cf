"""The Settings page as data."""

from paseo_ops.daemon.handshake import NEWEST_READ
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.storage.settings import Preset
from paseo_ops.views.controls import settings as on_settings
from paseo_ops.views.controls.control import present
from paseo_ops.views.rows import Row


def preset_row(fleet: Fleet, preset: Preset) -> Row:
    facts = tuple(filter(None, (preset.runtime, preset.thinking, preset.mode, preset.directory)))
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
