"""Showing what `views/markup` has rendered, in a page or a dialog."""

from paseo_ops.ui.components import component
from paseo_ops.views.markup.safe import Html


def markup(key: str, html: Html, tallest_rem: int = 0) -> None:
    """It scrolls beyond `tallest_rem`, so give none for what a person is about to allow."""
    component("markup", "markup.css")(key=key, data=[html, tallest_rem])
