"""The options of the drop-down filters above a list."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from paseo_ops.fleet.projects import agents_projects, known_projects, project_names
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls.control import Control
from paseo_ops.views.inbox import inbox_projects
from paseo_ops.views.live import Context, live
from paseo_ops.views.rows import Content

ListName = Literal["agents", "inbox", "todos"]
PROJECTS: dict[ListName, Callable[[Fleet], Iterable[str]]] = {
    "agents": agents_projects,
    "inbox": inbox_projects,
    "todos": known_projects,
}


@dataclass(frozen=True, kw_only=True)
class Picker(Content):
    """What `picker.js` draws."""

    label: str
    command: str
    """The control that a choice is sent to."""
    options: list[tuple[str, str]]
    """Values with their labels."""
    chosen: str


def _places(context: Context, *args: object) -> object:
    """The stamp of the pickers: the data behind their options, which an agent's own changes do not touch."""
    fleet = context.fleet
    return fleet.daemon.workspaces, fleet.known_workspaces, fleet.todos, fleet.states.keys()


@live(stamp=_places)
def workspace_picker(context: Context, chosen: str) -> Picker:
    labels = {chosen: context.fleet.workspace_label(chosen)} if chosen else {}
    return _picker(on_page.PICK_WORKSPACE, labels | context.fleet.workspace_labels, chosen)


@live(stamp=_places)
def project_picker(context: Context, listed: ListName, chosen: str) -> Picker:
    labels = project_names(context.fleet, {*PROJECTS[listed](context.fleet), chosen})
    return _picker(on_page.PICK_PROJECT, labels, chosen)


def _picker(control: Control[str], labels: Mapping[str, str], chosen: str) -> Picker:
    options = [("", f"All {control.label.lower()}s"), *sorted(labels.items(), key=lambda pair: pair[1].casefold())]
    return Picker(label=control.label, command=control.name, options=options, chosen=chosen)
