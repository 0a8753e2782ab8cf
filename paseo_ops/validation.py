"""Building models from what people typed, with a refusal that they can read."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from paseo_ops.errors import Refusal

M = TypeVar("M", bound=BaseModel)


def checked(model: type[M], fields: Any) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        field = " ".join(str(part).replace("_", " ") for part in fault["loc"]) or "The record"
        cause = fault["msg"].removeprefix("Value error, ").removeprefix("String ").removeprefix("Input ")
        raise Refusal(f"{field[0].upper()}{field[1:]}: {cause[0].lower()}{cause[1:]}.") from None


def revised(item: M, **changes: Any) -> M:
    return checked(type(item), {**dict(item), **changes})
