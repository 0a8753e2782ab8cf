"""Outcomes with figures in them, which stay at the top of the page until they are dismissed."""

import streamlit as st

from paseo_ops.ui.text import callout
from paseo_ops.words import shortened

KEPT = 5


def add(token: str, subject: str, message: str) -> None:
    receipts = st.session_state.get("receipts", {}) | {token: (shortened(subject, 140), message)}
    st.session_state.receipts = dict(list(receipts.items())[-KEPT:])


@st.fragment
def show() -> None:
    receipts: dict[str, tuple[str, str]] = st.session_state.get("receipts", {})
    for token, (subject, message) in receipts.items():
        with st.container(horizontal=True, vertical_alignment="center", key=f"receipt_{token}"):
            callout(message, "green", f"{subject}:")
            st.button("Dismiss", key=f"dismiss_{token}", type="tertiary", on_click=_dismiss, args=(token,))


def _dismiss(token: str) -> None:
    st.session_state.receipts.pop(token, None)
