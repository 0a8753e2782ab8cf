"""Pages of a list. A cursor holds a place in the order, so what is added or removed meanwhile shifts no page."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from bisect import bisect_right
from collections.abc import Callable, Iterable
from typing import TypeVar

from pydantic import TypeAdapter

from paseo_ops.web.api.inputs import BadField, PageQuery

T = TypeVar("T")
Place = tuple[float, float, str]
_PLACE = TypeAdapter(Place)


def page(items: Iterable[T], place: Callable[[T], Place], query: PageQuery) -> tuple[list[T], int, str | None]:
    """The page's items, how many there are in all, and the cursor of the next page."""
    ordered = sorted(items, key=place)
    try:
        after = _PLACE.validate_json(urlsafe_b64decode(f"{query.cursor}==")) if query.cursor else None
    except ValueError:
        raise BadField("cursor", "It must be the next_cursor of an earlier page.") from None
    start = bisect_right(ordered, after, key=place) if after else 0
    end = start + query.limit
    last = _PLACE.dump_json(place(ordered[end - 1])) if end < len(ordered) else None
    return ordered[start:end], len(ordered), urlsafe_b64encode(last).decode().rstrip("=") if last else None
