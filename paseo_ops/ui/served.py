"""The app's scripts, served as modules so that they can import each other, and are not sent again with each redraw."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

PATH = "/_ops/assets/{version}/{name}"
_IMPORT = re.compile(r'from "\./(.+)"')


@cache
def texts() -> dict[str, str]:
    """Of every file in `assets`, by name."""
    folder = files("paseo_ops.ui").joinpath("assets")
    return {file.name: file.read_text("utf-8") for file in sorted(folder.iterdir(), key=str) if file.is_file()}


@cache
def _version() -> str:
    return hashlib.sha256(repr(texts()).encode()).hexdigest()[:12]


def script_path(name: str) -> str:
    """It changes when any asset does, so a browser may keep what it fetched for good."""
    return PATH.format(version=_version(), name=name)


def with_imports(names: Iterable[str]) -> list[str]:
    found = list(names)
    for name in found:  # Grows as it is read.
        found += [each for each in _IMPORT.findall(texts()[name]) if each not in found]
    return found


async def _script(request: Request) -> Response:
    name = request.path_params["name"]
    if not name.endswith(".js") or name not in texts():
        return Response(status_code=404)
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    return Response(texts()[name], headers=headers, media_type="text/javascript")


SCRIPTS = Route(PATH, _script)
