"""Parsing at the edge: frames become small frozen models that ignore what they do not know."""

import json
import logging
from collections.abc import Callable, Iterable
from typing import Annotated, Any, TypeVar

from pydantic import ConfigDict, ValidationError, WrapValidator, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticUseDefault

from paseo_ops.daemon.errors import NoReply
from paseo_ops.validation import Record

log = logging.getLogger(__name__)

Json = dict[str, Any]


class Wire(Record):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, record: Any) -> Any:
        # The daemon writes "none" as null or by omission, and null labels must not hide an agent.
        if isinstance(record, dict):
            return {key: value for key, value in record.items() if value is not None}
        return record


def _or_default(value: Any, validate: Callable[[Any], Any]) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise PydanticUseDefault from None


W = TypeVar("W", bound=Wire)
T = TypeVar("T")
Lenient = Annotated[T, WrapValidator(_or_default)]
"""A field that falls back to its default if invalid, so that a changed detail cannot hide an agent that is waiting."""


def decode(frame: str | bytes) -> Any:
    try:
        value = json.loads(frame)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if not isinstance(frame, str) or "\\ud" in frame or "\\uD" in frame:
        # JavaScript that shortens a title can cut an emoji in half, and half of one is not valid text.
        value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value


def parse(model: type[W], record: Any) -> W:
    try:
        return model.model_validate(record)
    except ValidationError as error:
        # Field names only: a record can hold tokens.
        fields = ", ".join(".".join(map(str, fault["loc"])) or "all of it" for fault in error.errors())
        raise NoReply(f"The daemon sent an unreadable {model.__name__} record ({fields}).") from None


def parse_each(model: type[W], records: Iterable[Any]) -> list[W]:
    """The records that can be read. One that cannot is logged and skipped."""
    parsed = []
    for record in records:
        try:
            parsed.append(parse(model, record))
        except NoReply as error:
            log.warning("%s It was skipped.", error)
    return parsed
