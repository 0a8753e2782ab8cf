"""Makes Streamlit deliver all of a run before it redraws a fragment.

When a fragment reruns, Streamlit drops whatever it has not yet sent of that fragment's last drawing, and still reports
the page's run as complete. The browser then removes the fragment as left over, all below it moves up a place, and the
new drawing lands on a neighbour, or past the end, which leaves the page blank for good.
"""

from streamlit.runtime.app_session import AppSession

_clear_queue = AppSession._clear_queue


def keep_unsent() -> None:
    AppSession._clear_queue = _clear_before_full_run  # type: ignore[method-assign]


def _clear_before_full_run(self: AppSession, fragment_ids_this_run: list[str] | None = None) -> None:
    # An empty list drops nothing. The call still keeps the new run's drawing from being merged into the old one's.
    _clear_queue(self, [] if fragment_ids_this_run else None)
