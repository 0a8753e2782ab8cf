"""What is wrong with the whole app, said on every page."""

import humanize
import streamlit as st

from paseo_ops.actions.settings import restore_last_good
from paseo_ops.backend import Health
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.ui import acting, session
from paseo_ops.ui.text import callout
from paseo_ops.words import counted


def show(fleet: Fleet) -> None:
    services = session.services()
    if services.config.paseo_ops_demo:
        callout(
            "These agents are simulated, and all that you do here is gone when it stops.", "blue", "This is a demo."
        )
    if fleet.daemon.problem:
        callout(_no_daemon(fleet), "red", "No connection to the Paseo daemon.")
    elif not fleet.daemon.connected:
        callout("Connecting to the Paseo daemon…")
    health = services.health()
    for text, consequences in _troubles(health):
        callout(text, "red", consequences)
    for noun, store in health.files.items():
        if not store.damage:
            continue
        count = store.last_good_count()
        callout(store.damage, "red", f"The {noun} cannot be shown or changed.")
        if count is not None and session.actor().can_act:
            holding = f" ({counted(count, 'todo')})" if noun == "todos" else ""
            if st.button(f"Restore the last good copy of the {noun}{holding}", help="The unreadable file is kept."):
                acting.toast_after_rerun(acting.perform(restore_last_good(store)))
                st.rerun()


def _troubles(health: Health) -> list[tuple[str, str]]:
    """One for each cause, with all that follows from it: a full disk stops several workers at once."""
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
