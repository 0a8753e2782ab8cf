"""The banners for problems of the whole app, such as a lost daemon or a damaged file."""

import humanize

from paseo_ops.backend import Health
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.views.controls import settings as on_settings
from paseo_ops.views.controls.control import present
from paseo_ops.views.live import Context, live
from paseo_ops.views.rows import Board, Notice
from paseo_ops.words import counted

DEMO = Notice("These agents are simulated, and all that you do here is gone when it stops.", "blue", "This is a demo.")


@live()
def banners(context: Context) -> Board:
    """The banners for problems of the whole app, such as a lost daemon or a damaged file."""
    fleet, health = context.fleet, context.services.health()
    notices = [DEMO] if context.services.config.paseo_ops_demo else []
    if fleet.daemon.problem:
        notices.append(Notice(_no_daemon(fleet), "red", "No connection to the Paseo daemon."))
    elif not fleet.daemon.connected:
        notices.append(Notice("Connecting to the Paseo daemon…"))
    notices += [Notice(text, "red", consequences) for text, consequences in _troubles(health)]
    for noun, store in health.files.items():
        if not store.damage:
            continue
        restore = None
        if (count := store.last_good_count()) is not None:
            holding = f" ({counted(count, 'todo')})" if noun == "todos" else ""
            label = f"Restore the last good copy of the {noun}{holding}"
            restore = on_settings.RESTORE_FILE.button(fleet, noun, label=label)
        notices.append(Notice(store.damage, "red", f"The {noun} cannot be shown or changed.", present(restore)))
    return Board(notices=notices)


def _troubles(health: Health) -> list[tuple[str, str]]:
    """Each problem with all its consequences, grouped because a full disk stops several workers at once."""
    by_cause: dict[str | None, list[str]] = {}
    if health.folder_problem:
        by_cause[health.folder_problem] = ["Nothing is being saved."]
    elif health.database_problem:
        by_cause[health.database_problem] = ["History is not being saved."]
    if health.history_loss:
        by_cause[health.history_loss] = ["Some history is missing."]
    for worker in health.failing:
        by_cause.setdefault(worker.problem, []).append(worker.consequence)
    retried = {worker.problem for worker in health.failing}
    return [
        (f"{cause} It keeps trying." if cause in retried else f"{cause}", " ".join(consequences))
        for cause, consequences in by_cause.items()
    ]


def _no_daemon(fleet: Fleet) -> str:
    daemon = fleet.daemon
    looked = f"{daemon.problem}\nLooked at {daemon.where}."
    if daemon.lost_at:
        age = humanize.naturaldelta(fleet.now - daemon.lost_at)
        return f"{looked} What is shown is from {age} ago. It keeps trying."
    shown = "What is shown comes from its records on disk. " if daemon.agents else ""
    return f"{looked} {shown}It keeps trying.\nTo look around without a daemon, run: paseo-ops demo"
