"""Frozen models, and building them from what people typed with a refusal that they can read."""

from functools import reduce
from operator import getitem
from typing import Any, Self, TypeVar, cast, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from paseo_ops.errors import Refusal

M = TypeVar("M", bound=BaseModel)
Location = tuple[int | str, ...]

_PLAINER = {
    "int_from_float": "should be a whole number",
    "int_type": "should be a whole number",
    "float_type": "should be a number",
    "model_type": "should be a JSON object",
    "date_from_datetime_parsing": "should be a date such as 2026-11-20",
    "datetime_from_date_parsing": "should be a time such as 2026-11-20T09:30:00Z",
    "too_long": "should have at most {max_length} items",
}
"""Plainer messages by pydantic's error type, where its own would speak of its internals."""


class Record(BaseModel):
    """A frozen model."""

    model_config = ConfigDict(frozen=True)

    def replace(self, **changes: Any) -> Self:
        """A changed copy. The values are not validated, so what a person typed goes through `revised` instead."""
        if unknown := changes.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no field {', '.join(unknown)}.")
        return self.model_copy(update=changes)


def checked(model: type[M], fields: Any) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise Refusal(_described(model, error.errors()[0])) from None


def salvaged(model: type[M], record: Any, dropped: list[str]) -> M:
    """Validates `record` without its optional parts that are at fault, and says in `dropped` what was wrong."""
    try:
        return model.model_validate(record)
    except ValidationError as error:
        faults = [fault for fault in error.errors() if fault["type"] != "default_factory_not_called"]
    causes: dict[Location, str] = {}
    for fault in faults:
        if not (part := _optional_part(model, record, fault["loc"])):
            raise Refusal(_described(model, fault))
        causes.setdefault(part, _described(model, fault))
    for *path, last in sorted(causes, reverse=True):  # Delete from the end, so that list indexes stay valid.
        del reduce(getitem, path, record)[last]
    dropped += causes.values()
    return checked(model, record)


def _optional_part(model: type[BaseModel] | None, record: Any, place: Location) -> Location:
    """The smallest part around a place that can be left out: a field with a default, or an entry of a collection."""
    part: Location = ()
    for length, step in enumerate(place, 1):
        if not isinstance(record, list) and not (isinstance(record, dict) and step in record):
            break
        fields = model.model_fields.items() if model else ()
        field = next((info for name, info in fields if step in (name, info.alias)), None)
        if not (field and field.is_required()):
            part = place[:length]
        model, record = _model_in(field.annotation) if field else model, cast(Any, record)[step]
    return part


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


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
