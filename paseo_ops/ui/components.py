"""The browser-side parts. They are plain JavaScript and CSS files in `assets`, with no build step."""

from collections.abc import Callable
from functools import cache

import streamlit as st

from paseo_ops.ui import served

# Streamlit runs a component's script from a blob, where only a whole URL can be imported.
# It takes a single line for a file's name.
LOADER = 'const module = await import(location.origin + "{path}")\nexport default module.default'


def asset(name: str) -> str:
    return served.texts()[name]


@cache
def component(name: str, *stylesheets: str, isolated: bool = True) -> Callable[..., object]:
    """Registered at first use, because that needs a running server.

    Give it `data` as a list: for a dictionary Streamlit imports pandas and Arrow to look for tables in it.
    """
    loader = LOADER.format(path=served.script_path(f"{name}.js"))
    css = "".join(map(asset, stylesheets)) or None
    return st.components.v2.component(name, js=loader, css=css, isolate_styles=isolated)
