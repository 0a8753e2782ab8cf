"""Building models from what people typed, with a refusal that they can read."""

from functools import reduce
from operator import getitem
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from paseo_ops.errors import Refusal

M = TypeVar("M", bound=BaseModel)
Place = tuple[int | str, ...]

_PLAINER = {
    "int_from_float": "should be a whole number",
    "int_type": "should be a whole number",
    "float_type": "should be a number",
    "model_type": "should be a JSON object",
    "date_from_datetime_parsing": "should be a date such as 2026-11-20",
    "datetime_from_date_parsing": "should be a time such as 2026-11-20T09:30:00Z",
    "too_long": "should have at most {max_length} items",
}
"""Where pydantic's own words are about its insides."""


def checked(model: type[M], fields: Any) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise Refusal(_described(model, error.errors()[0])) from None


def salvaged(model: type[M], record: Any, dropped: list[str]) -> M:
    """Drops from `record` whatever is at fault and can be done without, and says in `dropped` what was wrong."""
    causes: dict[Place, str] = {}
    while True:
        try:
            item = model.model_validate(record)
        except ValidationError as error:
            faults = [fault for fault in error.errors() if fault["type"] != "default_factory_not_called"]
            places = set()
            for fault in faults:
                # A part that lacks what it needs goes whole, for the reason that it came to lack it.
                cause = causes.pop(fault["loc"], None) or _described(model, fault)
                if not (place := _within(record, fault["loc"])):
                    raise Refusal(cause) from None
                causes.setdefault(place, cause)
                places.add(place)
            for *path, last in sorted(places, reverse=True):  # From the end, so that positions hold.
                del reduce(getitem, path, record)[last]
        else:
            dropped += causes.values()
            return item


def _within(record: Any, place: Place) -> Place:
    """As much of the way to a place as the record has."""
    for length, step in enumerate(place):
        if not (isinstance(record, dict) and step in record) and not (
            isinstance(record, list) and isinstance(step, int)
        ):
            return place[:length]
        record = cast(Any, record)[step]
    return place


def _described(model: type[BaseModel], fault: ErrorDetails) -> str:
    parts = [str(part + 1) if isinstance(part, int) else part.replace("_", " ") for part in fault["loc"]]
    if parts and (info := model.model_fields.get(str(fault["loc"][0]))) and info.title:
        parts[0] = info.title
    field = " ".join(parts) or "The record"
    cause = fault["msg"].removeprefix("Value error, ").removeprefix("String ").removeprefix("Input ")
    cause = _PLAINER.get(fault["type"], "").format_map(fault.get("ctx", {})) or cause
    return f"{field[0].upper()}{field[1:]}: {cause[0].lower()}{cause[1:]}."


def revised(item: M, **changes: Any) -> M:
    return checked(type(item), {**dict(item), **changes})
