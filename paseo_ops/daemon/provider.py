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

    @property
    def ready(self) -> bool:
        return self.enabled and self.status == "ready"
