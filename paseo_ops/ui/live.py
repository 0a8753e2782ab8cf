"""Parts of a page that redraw themselves. They are fragments, because a full rerun would close an open dialog."""

from collections.abc import Callable
from functools import wraps

import streamlit as st

from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.publisher import Topic
from paseo_ops.storage.folder import StorageError
from paseo_ops.ui import session
from paseo_ops.ui.board import take_click
from paseo_ops.ui.components import component
from paseo_ops.ui.handlers import handle_click
from paseo_ops.ui.text import callout

Draw = Callable[[Fleet], None]


def live(topic: Topic) -> Callable[[Draw], Callable[[], None]]:
    """Calls the function with the latest Fleet whenever the topic moves on."""

    def decorate(draw: Draw) -> Callable[[], None]:
        key = f"watch_{draw.__name__}"

        def woken() -> None:
            st.session_state.dialog_open = st.session_state[key].get("stale") == "under a dialog"

        @st.fragment
        @wraps(draw)
        def fragment() -> None:
            if click := take_click(key):
                handle_click(click)
            published = session.services().publisher.latest
            data = [topic, published.revisions[topic], st.session_state.moves]
            component("watch")(key=key, data=data, on_stale_change=woken)
            try:
                draw(published.fleet)
            except StorageError as error:
                callout(str(error), "red")

        return fragment

    return decorate


def after_the_rest(topic: Topic) -> bool:
    """False at a page's first run. The calling fragment then runs again, as soon as the browser has all the rest."""
    if session.kept("rest_drawn", bool):
        return True
    session.keep("rest_drawn", True)
    component("watch")(key="watch_the_rest", data=[topic, -1, st.session_state.moves], on_stale_change=lambda: None)
    return False


def after_opening(topic: Topic) -> bool:
    """Like `after_the_rest`, but only on the page that a tab opens with."""
    return st.session_state.moves > 1 or after_the_rest(topic)
