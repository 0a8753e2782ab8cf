"""What an agent can be started with."""

from pydantic import Field

from paseo_ops.daemon.wire import Wire


class Option(Wire):
    id: str
    label: str = ""
    is_default: bool = False


class Model(Option):
    is_selectable: bool = True
    thinking_options: tuple[Option, ...] = ()


class Provider(Wire):
    id: str = Field(validation_alias="provider")
    label: str = ""
    status: str
    enabled: bool = True
    models: tuple[Model, ...] = ()
    modes: tuple[Option, ...] = ()
    default_mode_id: str | None = None
    """Not always the first: Claude lists its plan mode first."""

    @property
    def ready(self) -> bool:
        return self.enabled and self.status == "ready"

    @property
    def loading(self) -> bool:
        """The daemon has yet to find out whether it is ready. OpenCode can take 20 s."""
        return self.enabled and self.status == "loading"

    @property
    def name(self) -> str:
        return self.label.strip() or self.id
