"""Importing and exporting todos, with their status cards, turns and the settings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from paseo_ops.daemon.wire import Json, decode
from paseo_ops.errors import Refusal
from paseo_ops.storage.documents import FORMAT
from paseo_ops.storage.folder import StorageError
from paseo_ops.storage.settings import DEFAULTS, Preset, Settings, SettingsStore
from paseo_ops.todos import plugin_format, sequence
from paseo_ops.todos.cards import Card, Cards
from paseo_ops.todos.formats import upgrade_export
from paseo_ops.todos.model import MAX_TODOS, Todo
from paseo_ops.todos.plugin_format import OURS
from paseo_ops.todos.store import TodoStore
from paseo_ops.turns.journal import Journal
from paseo_ops.turns.model import Turn
from paseo_ops.validation import M, Record, checked, revised
from paseo_ops.words import quoted, size

PROBLEMS_LISTED = 200


@dataclass
class Imported:
    added: int = 0
    known: int = 0
    settings: int = 0
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        summary = f"Todos imported: {self.added}. Already here: {self.known}. Settings imported: {self.settings}."
        unlisted = len(self.problems) - PROBLEMS_LISTED
        return "\n".join([summary, *self.problems[:PROBLEMS_LISTED], *[f"And {unlisted:,} more."] * (unlisted > 0)])


class _Turn(Record):
    turn: Turn


def plugin_file(paseo_home: Path) -> Path:
    return paseo_home / "plugin-data" / "paseo-agent-todos" / "todos.json"


@dataclass(frozen=True)
class Transfer:
    todos: TodoStore
    settings: SettingsStore
    cards: Cards
    journal: Journal
    """The journal has the turns of the todos' agents and their descendants, which give the report its cost and time."""

    def export(self) -> Json:
        if damage := self.todos.damage or self.settings.damage:
            raise StorageError(damage)
        settings = self.settings.current
        todos = self.todos.items.values()
        cards = [card for todo in todos for run in todo.runs for card in self.cards.of_run(run.id)]
        agents = _agents(todos, self.journal.parents())
        turns = [turn for agent_id in agents for turn in self.journal.of_agent(agent_id, -1)[::-1]]
        return {
            "version": 1,
            "todos": [plugin_format.write_todo(todo, settings.google_list_id) for todo in todos if not todo.deleted_at],
            OURS: {
                "format": FORMAT,
                "deleted": [plugin_format.write_todo(todo, "") for todo in todos if todo.deleted_at],
                "cards": [card.model_dump(mode="json") for card in cards],
                "turns": [_Turn(turn=turn).model_dump(mode="json") for turn in turns],
                "settings": settings.model_dump(mode="json", exclude_defaults=True),
            },
        }

    def import_file(self, file: Path, paseo_home: Path) -> Imported:
        """Adds what is not here yet. It never changes a todo that is, or a setting that someone has chosen."""
        records, ours = _load_todos(file)
        result = Imported()
        new = self._new_todos(records, result)
        self.todos.check_room(len(new))
        cards = list(_readable(Card, "Card", _listed(ours or {}, "cards"), result))
        turns = [each.turn for each in _readable(_Turn, "Turn", _listed(ours or {}, "turns"), result)]
        run_ids = {run.id for todo in new.values() for run in todo.runs}
        self.cards.put(card for card in cards if card.run_id in run_ids)
        crews = _agents(new.values(), {turn.agent_id: turn.parent_id for turn in turns if turn.parent_id})
        # Not `journal.latest`, which leaves out archived and deleted agents, whose turns would be added twice.
        agents = {agent_id for agent_id in crews if not self.journal.of_agent(agent_id, 1)}
        self.journal.add([turn for turn in turns if turn.agent_id in agents])
        values = ours.get("settings") if ours else _plugin_settings(paseo_home, result)
        values = values if isinstance(values, dict) else {}
        if any(todo.queued for todo in new.values()):
            values["queue_paused"] = True  # Reading a file must not start agents.
        for directory, project in projects.items() if isinstance(projects := values.get("projects"), dict) else ():
            if isinstance(project, dict) and project.pop("check", None):  # Reading a file must not run commands either.
                result.problems.append(f"The check of {directory} was left out. Set it with: paseo-ops project")
        self.settings.change(lambda current: _new_settings(current, values, result))
        self.todos.add(new.values())
        result.added = len(new)
        return result

    def _new_todos(self, records: list[Any], result: Imported) -> dict[str, Todo]:
        here = self.todos.items
        owners = {link.task_id: todo for todo in here.values() for link in todo.google.values() if link.task_id}
        new: dict[str, Todo] = {}
        last = max([0, *(todo.order for todo in here.values())])
        for position, record in enumerate(records, 1):
            dropped: list[str] = []
            try:
                todo = plugin_format.read_todo(record, dropped)
                if todo.id in new:
                    raise Refusal("It has the id of an earlier one.")
            except Refusal as refusal:
                result.problems.append(f"Todo {position} was left out. {refusal}")
                continue
            if todo.id in here:
                result.known += 1
                continue
            result.problems += [f"Todo {position} came in without this. {cause}" for cause in dropped]
            # With two owners of one task, deleting the spare would delete the task and then the other todo.
            if twin := next((owners[link.task_id] for link in todo.google.values() if link.task_id in owners), None):
                todo = todo.replace(google={}, sync_to_google=False)
                result.problems.append(
                    f'Todo {position} came in with Google sync off: its task is already here as "{twin.title}". '
                    "Delete the one you do not want."
                )
            new[todo.id] = todo.replace(order=todo.order + last) if todo.order > 0 else todo
        for todo_id in sequence.in_or_behind_a_cycle({**here, **new}) & new.keys():
            result.problems.append(f"{quoted(new[todo_id].title)} came in after no other: they formed a cycle.")
            new[todo_id] = new[todo_id].replace(after=())
        return new


def _agents(todos: Iterable[Todo], parents: Mapping[str, str]) -> list[str]:
    """The todos' agents, then their descendants."""
    children = defaultdict(list)
    for child, parent in parents.items():
        children[parent].append(child)
    found = [run.agent_id for todo in todos for run in todo.runs if run.agent_id]
    for agent_id in found:  # The loop appends to the list that it iterates over.
        found += children.pop(agent_id, [])
    return list(dict.fromkeys(found))


def _readable(model: type[M], noun: str, records: list[Any], result: Imported) -> Iterator[M]:
    for position, record in enumerate(records, 1):
        try:
            yield checked(model, record)
        except Refusal as refusal:
            result.problems.append(f"{noun} {position} was left out. {refusal}")
            if len(result.problems) > 2 * MAX_TODOS:
                raise Refusal(f"Too much of the file cannot be read. {result.problems[-1]}") from None


def _load_todos(file: Path) -> tuple[list[Any], Json | None]:
    """The records, and our additions if the file is an export."""
    match document := load(file):
        case {"version": 1, "todos": list(records)}:
            ours = document.get(OURS)
        case {"version": version, "todos": list()}:
            raise Refusal(f"{file} is version {version!r} of the format. This paseo-ops reads version 1.")
        case _:
            raise Refusal(f'{file} is not a todo file: it needs "version": 1 and a list of "todos".')
    if ours is not None:
        if not isinstance(ours, dict) or ours.get("format") not in range(1, FORMAT + 1):
            raise Refusal(f"{file} was exported by a newer paseo-ops. Upgrade to import it.")
        records += _listed(ours, "deleted")
        if ours["format"] < FORMAT:
            upgrade_export(records, _listed(ours, "turns"))
    if len(records) > MAX_TODOS:
        raise Refusal(f"{file} holds {len(records):,} todos. There can be at most {MAX_TODOS:,}.")
    return records, ours


def _listed(record: Json, key: str) -> list[Any]:
    return value if isinstance(value := record.get(key), list) else []


def _plugin_settings(paseo_home: Path, result: Imported) -> Json:
    for file in sorted(paseo_home.glob("plugin-settings/*/agent-todos.json")):
        try:
            match load(file):
                case {"values": dict(values)}:
                    return plugin_format.read_settings(values)
            raise Refusal(f'{file} has no "values".')
        except Refusal as refusal:
            result.problems.append(f"The plugin's settings were left out. {refusal}")
    return {}


def _new_settings(current: Settings, values: Json, result: Imported) -> Json:
    settings = current
    for preset in _readable(Preset, "Preset", _listed(values, "presets"), result):
        if all(preset.id != each.id and preset.label != each.label for each in settings.presets):
            settings = revised(settings, presets=(*settings.presets, preset))
    names = values.keys() & Settings.model_fields.keys() - {"presets", "google_enabled"}
    if current.google_list_id:
        # These settings were chosen along with the task list, even if left at their defaults.
        names -= {"google_credentials", "google_since"}
    for name in sorted(names):
        try:
            if getattr(current, name) == getattr(DEFAULTS, name):
                settings = revised(settings, **{name: values[name]})
        except Refusal as refusal:
            result.problems.append(f"A setting was left out. {refusal}")
    changed = {name: value for name, value in settings if value != getattr(current, name)}
    result.settings = len(changed)
    return changed


COPIES_IN_MEMORY = 4
"""An import needs at least this many times the file's size."""
BYTES_A_CONTAINER = 64
"""The bytes that each parsed object or array takes on top of that, even an empty one."""


def load(file: Path) -> Any:
    try:
        needed = file.stat().st_size * COPIES_IN_MEMORY
        _check_memory(file, needed)
        data = file.read_bytes()
        _check_memory(file, needed + (data.count(b"{") + data.count(b"[")) * BYTES_A_CONTAINER)
        return decode(data)
    except OSError as error:
        raise Refusal(f"{file} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise Refusal(f"{file} is not valid JSON: {error}.") from None
    except MemoryError:
        raise Refusal(f"There is not enough free memory to read {file}.") from None


def _check_memory(file: Path, needed: int) -> None:
    if needed > (free := psutil.virtual_memory().available):
        raise Refusal(f"Importing {file} takes at least {size(needed)} of memory, and this host has {size(free)} free.")
