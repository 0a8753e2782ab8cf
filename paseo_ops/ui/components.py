"""The browser-side parts. They are plain JavaScript and CSS files in `assets`, with no build step."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files

import streamlit as st


@cache
def asset(name: str) -> str:
    return files("paseo_ops.ui").joinpath("assets", name).read_text("utf-8")


@cache
def component(name: str, css: str = "") -> Callable[..., object]:
    """Registered at first use, because that needs a running server.

    Give it `data` as a list: for a dictionary Streamlit imports pandas and Arrow to look for tables in it.
    """
    return st.components.v2.component(name, js=asset(f"{name}.js"), css=asset(css) if css else None)
