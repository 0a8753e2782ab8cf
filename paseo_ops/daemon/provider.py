"""Providers, with the models and permission modes that an agent can be started with."""

import re
from collections.abc import Sequence

from pydantic import Field

from paseo_ops.daemon.wire import Wire

FULL_ACCESS = ("bypassPermissions", "full-access", "allow-all", "full")
"""The modes of Claude, Codex, Copilot and Oh My Pi that Paseo itself marks as never asking."""


class Option(Wire):
    id: str
    label: str = ""
    is_default: bool = False


class Model(Option):
    is_selectable: bool = True
    thinking_options: tuple[Option, ...] = ()


class ProviderMode(Option):
    color_tier: str | None = None
    """Paseo's rating: "safe", "moderate", "dangerous" or "planning". The modes of an ACP provider may have none."""


def asking_mode(modes: Sequence[ProviderMode]) -> str | None:
    """The permission mode that asks most and can still do work, or None if none can be told to ask.

    Paseo's own default is not it: that is full access for Oh My Pi, and a model's approval for Claude and Codex.
    """
    candidates = (
        *(mode for mode in modes if mode.color_tier == "safe"),
        *(mode for mode in modes if mode.color_tier == "moderate"),
        *(mode for mode in modes if not mode.color_tier and re.fullmatch("(?i)(always.?)?ask|default", mode.id)),
    )
    return candidates[0].id if candidates else None


class Provider(Wire):
    id: str = Field(validation_alias="provider")
    label: str = ""
    status: str
    enabled: bool = True
    models: tuple[Model, ...] = ()
    modes: tuple[ProviderMode, ...] = ()
    default_mode_id: str | None = None
    """The default is not always the first mode: Claude lists its plan mode first."""

    @property
    def usual_mode(self) -> str | None:
        """Paseo's default mode, or None if that is full access."""
        usual = (mode for mode in self.modes if mode.id == self.default_mode_id and mode.color_tier != "dangerous")
        return next((mode.id for mode in usual), None)

    @property
    def ready(self) -> bool:
        return self.enabled and self.status == "ready"

    @property
    def loading(self) -> bool:
        """Whether the daemon is still checking the provider, which can take 20 s for OpenCode."""
        return self.enabled and self.status == "loading"

    @property
    def name(self) -> str:
        return self.label.strip() or self.id
