"""Live views: functions that the feed calls again whenever their result may have changed."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta, timezone, tzinfo
from functools import cached_property
from types import GenericAlias
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, get_type_hints
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter

from paseo_ops.backend import Backend
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.views.rows import Content

P = ParamSpec("P")
C = TypeVar("C", bound=Content, covariant=True)


@dataclass(frozen=True)
class Context:
    """What a live view reads from. Tabs with the same role, time zone and arguments share one result."""

    services: Backend
    fleet: Fleet
    revision: int
    can_act: bool
    zone: tzinfo


@dataclass(frozen=True)
class LiveView(Generic[P, C]):
    build: Callable[Concatenate[Context, P], C]
    stamp: Callable[..., object]
    poll_seconds: float | None

    @cached_property
    def arguments(self) -> TypeAdapter[tuple[Any, ...]]:
        """Carries the arguments after the context to the browser as JSON, and checks them on their way back."""
        _, *types, _ = get_type_hints(self.build).values()
        as_tuple: Any = GenericAlias(tuple, tuple(types))
        return TypeAdapter(as_tuple)

    def subscription(self, *args: P.args, **kwargs: P.kwargs) -> list[object]:
        """What a component passes to `watch` in `feed.js`. Give the arguments by position."""
        return [self.build.__name__, self.arguments.dump_python(args, mode="json")]


VIEWS: dict[str, LiveView[..., Content]] = {}
"""Live views by name. Any signed-in tab can ask for any, with any arguments, so each must heed `Context.can_act`."""


def _revision(context: Context, *args: object) -> int:
    return context.revision


def live(
    stamp: Callable[..., object] = _revision, poll_seconds: float | None = None
) -> Callable[[Callable[Concatenate[Context, P], C]], LiveView[P, C]]:
    """Declares a live view. It runs in a thread, so it may block, and an OpsError is shown in its place.

    It is built again when its `stamp` differs: by default, at each snapshot. A stamp takes the view's arguments, and
    must not block. It is checked at each snapshot, and every `poll_seconds` for what changes without one.
    """

    def declare(build: Callable[Concatenate[Context, P], C]) -> LiveView[P, C]:
        view = LiveView(build, stamp, poll_seconds)
        if VIEWS.setdefault(build.__name__, view) is not view:
            raise ValueError(f"There is already a live view named {build.__name__}.")
        return view

    return declare


def browser_zone(name: str, minutes_behind_utc: int) -> tzinfo:
    """A browser's time zone, with its rules for daylight saving where this host knows them."""
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return timezone(-timedelta(minutes=minutes_behind_utc))
