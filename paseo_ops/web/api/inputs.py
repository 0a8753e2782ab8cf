"""What a caller may send, and the error that names the field at fault."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from paseo_ops.errors import Refusal
from paseo_ops.storage.settings import Directory
from paseo_ops.words import as_directory, shortened

PAGE_SIZE = 100
MAX_PAGE_SIZE = 1_000
TypedDirectory = Annotated[Directory, BeforeValidator(lambda it: as_directory(it) if isinstance(it, str) else it)]


class BadField(Refusal):
    def __init__(self, field: str, cause: str) -> None:
        super().__init__(f"{field}: {cause}")
        self.field = field
        self.cause = cause


class KeyReused(BadField):
    pass


class Input(BaseModel):
    # A misspelt option that was ignored would add a todo that is not what was asked for.
    model_config = ConfigDict(frozen=True, extra="forbid")


class StatusQuery(Input):
    peers: bool = False


class PageQuery(Input):
    limit: int = Field(PAGE_SIZE, ge=1, le=MAX_PAGE_SIZE)
    cursor: str = ""


class TodoPageQuery(PageQuery):
    done: bool | None = None
    unfinished: bool = False
    """Only those that are not done, or whose delivery waits for a review."""


class Placement(Input):
    """The options that adding and queueing share."""

    model_config = ConfigDict(strict=True)

    project: TypedDirectory | None = None
    after: Annotated[list[str] | None, BeforeValidator(lambda ids: [ids] if isinstance(ids, str) else ids)] = None
    queue: str | None = None
    worktree: bool = False
    start_now: bool = False
    unattended: bool = False


class _Text(Input):
    text: str


class NewTodos(Placement, _Text):
    """A request to add todos. `text` stays the first field, since stored idempotency hashes depend on the order."""

    idempotency_key: str | None = Field(None, min_length=1, max_length=255)


class ToQueue(Placement):
    ids: list[str] = Field(min_length=1, max_length=MAX_PAGE_SIZE)


class ProjectChange(Input):
    model_config = ConfigDict(strict=True)

    directory: TypedDirectory
    base: str | None = None
    check: str | None = None
    check_minutes: int | None = None


class Import(Input):
    file: Path


M = TypeVar("M", bound=Input)


def read(model: type[M], fields: Any) -> M:
    if not isinstance(fields, dict):
        raise BadField("body", "It must be a JSON object.")
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        # An unknown name comes first: if it is a misspelling, it explains the field that is missing.
        fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        causes = {
            "extra_forbidden": f"There is no such field. These are: {', '.join(model.model_fields)}",
            "missing": "It is required",
        }
        cause = causes.get(fault["type"]) or fault["msg"].replace("Value error,", "It").replace("Input", "It")
        raise BadField(shortened(str(next(iter(fault["loc"]), "body")), 60), f"{cause}.") from None
