"""Streamlit's own HTML document, with what lets a page of this app open sooner."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from paseo_ops.ui import served

# Told where its server is and who may host it, the front end opens its socket at once. It would otherwise first probe
# for a base path, and then ask for this configuration.
CONFIGURATION = (
    "<script>window.__streamlit = {BACKEND_BASE_URL: location.origin, "
    "HOST_CONFIG: {allowedOrigins: [location.origin], useExternalAuthToken: false}}</script>"
)
FIRST_SCRIPTS = ("board.js", "shell.js", "sidebar.js", "watch.js")
FIRST_ELEMENTS = ("BidiComponent", "Html", "Selectbox", "TextInput")
"""Of Streamlit's, which it fetches only when the server has sent one."""


def page_routes(pages: Path) -> list[Route]:
    """For the scripts in that folder. Streamlit answers any other path itself, only more slowly."""
    return [Route(path, _respond) for path in ("/", *(f"/{page.stem}" for page in pages.glob("*.py")))]


async def _respond(request: Request) -> Response:
    return HTMLResponse(_document())


@cache
def _document() -> str:
    original = files("streamlit").joinpath("static", "index.html").read_text("utf-8")
    preloads = "".join(f'<link rel="modulepreload" crossorigin href="{path}">' for path in _first_modules())
    return original.replace("<title>Streamlit</title>", f"<title>paseo-ops</title>{CONFIGURATION}").replace(
        "</head>", f"{preloads}</head>"
    )


def _first_modules() -> Iterator[str]:
    yield from map(served.script_path, served.with_imports(FIRST_SCRIPTS))
    for chunk in files("streamlit").joinpath("static", "static", "js").iterdir():
        if chunk.name.partition(".")[0] in FIRST_ELEMENTS:
            yield f"./static/js/{chunk.name}"
