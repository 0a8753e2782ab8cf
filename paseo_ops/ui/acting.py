"""Submits actions to the ActionRunner, and reports their outcomes as toasts and receipts."""

import uuid
from collections.abc import Sequence
from concurrent.futures import Future

import streamlit as st

from paseo_ops.actions.runner import Action, ActionOutcome
from paseo_ops.ui import session
from paseo_ops.ui.text import escape_markdown
from paseo_ops.views.activity import OUTCOMES
from paseo_ops.words import shortened

SHORT_TOAST = 60
RECEIPTS_SENT = 5


def new_token() -> str:
    return uuid.uuid4().hex


def start(actions: Sequence[Action], token: str) -> list[Future[ActionOutcome]]:
    return session.services().runner.submit(session.actor(), token, actions)


def perform(action: Action, token: str = "") -> ActionOutcome:
    outcome = start([action], token or new_token())[0].result()
    session.services().publisher.publish()
    return outcome


def at_once(action: Action) -> ActionOutcome:
    """Performs an action with no dialog, for changes that touch no agent and are easily undone."""
    outcome = perform(action)
    toast(outcome)
    return outcome


def toast(outcome: ActionOutcome) -> None:
    brief = outcome.status == "done" and len(outcome.message) < SHORT_TOAST
    # Streamlit drops a toast that equals one still on screen, so a second "Sent" would go with the first.
    count = st.session_state.toast_count = st.session_state.get("toast_count", 0) + 1
    text = escape_markdown(outcome.message) + "\N{ZERO WIDTH SPACE}" * (count % 8)
    st.toast(text, icon=f":material/{OUTCOMES[outcome.status].icon}:", duration="short" if brief else "long")


def toast_after_rerun(outcome: ActionOutcome) -> None:
    """Queues a toast for the next run, since one made just before a rerun is never shown."""
    st.session_state.setdefault("toasts", []).append(outcome)


def show_toasts() -> None:
    for outcome in st.session_state.pop("toasts", ()):
        toast(outcome)


def add_receipt(token: str, subject: str, message: str) -> None:
    """Records an outcome that holds figures. `receipts.js` shows it until it is dismissed."""
    receipt = {"token": token, "subject": shortened(subject, 140), "message": message}
    st.session_state.receipts = [*st.session_state.get("receipts", ()), receipt][-RECEIPTS_SENT:]
