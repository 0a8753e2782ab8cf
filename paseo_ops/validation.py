"""Building models from what people typed, with a refusal that they can read."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from paseo_ops.errors import Refusal

M = TypeVar("M", bound=BaseModel)

_PLAINER = {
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
        fault = error.errors()[0]
        parts = (str(part + 1) if isinstance(part, int) else part.replace("_", " ") for part in fault["loc"])
        field = " ".join(parts) or "The record"
        cause = fault["msg"].removeprefix("Value error, ").removeprefix("String ").removeprefix("Input ")
        cause = _PLAINER.get(fault["type"], "").format_map(fault.get("ctx", {})) or cause
        raise Refusal(f"{field[0].upper()}{field[1:]}: {cause[0].lower()}{cause[1:]}.") from None


def revised(item: M, **changes: Any) -> M:
    return checked(type(item), {**dict(item), **changes})
