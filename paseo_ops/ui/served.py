"""The app's scripts, served as modules so that they can import each other, and are not sent again with each redraw."""

import hashlib
from functools import cache
from importlib.resources import files

from plotly.offline import get_plotlyjs, get_plotlyjs_version
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

PATH = "/_ops/assets/{version}/{name}"


@cache
def texts() -> dict[str, str]:
    """Of every file in `assets`, by name."""
    folder = files("paseo_ops.ui").joinpath("assets")
    return {file.name: file.read_text("utf-8") for file in sorted(folder.iterdir(), key=str) if file.is_file()}


@cache
def _version() -> str:
    return hashlib.sha256(repr((texts(), get_plotlyjs_version())).encode()).hexdigest()[:12]


def script_path(name: str) -> str:
    """It changes when any asset does, so a browser may keep what it fetched for good."""
    return PATH.format(version=_version(), name=name)


def _script(request: Request) -> Response:
    name = request.path_params["name"]
    if not (text := get_plotlyjs() if name == "plotly.js" else name.endswith(".js") and texts().get(name)):
        return Response(status_code=404)
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    return Response(text, headers=headers, media_type="text/javascript")


SCRIPTS = Route(PATH, _script)
