"""Import and export."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paseo_ops.daemon.wire import Json
from paseo_ops.errors import Refusal
from paseo_ops.storage.folder import StorageError
from paseo_ops.storage.settings import DEFAULTS, Preset, Settings, SettingsStore
from paseo_ops.todos import plugin_format
from paseo_ops.todos.cards import Card, Cards
from paseo_ops.todos.model import Todo
from paseo_ops.todos.plugin_format import OURS
from paseo_ops.todos.store import TodoStore
from paseo_ops.validation import checked, revised

MAX_FILE_MB = 200


@dataclass
class Imported:
    added: int = 0
    known: int = 0
    settings: int = 0
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        summary = f"Todos imported: {self.added}. Already here: {self.known}. Settings imported: {self.settings}."
        return "\n".join([summary, *self.problems])


def plugin_file(paseo_home: Path) -> Path:
    return paseo_home / "plugin-data" / "paseo-agent-todos" / "todos.json"


@dataclass(frozen=True)
class Transfer:
    todos: TodoStore
    settings: SettingsStore
    cards: Cards

    def export(self) -> Json:
        if damage := self.todos.damage or self.settings.damage:
            raise StorageError(damage)
        settings = self.settings.current
        todos = self.todos.items.values()
        cards = [card for todo in todos for run in todo.runs for card in self.cards.of_run(run.id)]
        return {
            "version": 1,
            "todos": [plugin_format.write_todo(todo, settings.google_list_id) for todo in todos if not todo.deleted_at],
            OURS: {
                "format": 1,
                "deleted": [plugin_format.write_todo(todo, "") for todo in todos if todo.deleted_at],
                "cards": [card.model_dump(mode="json") for card in cards],
                "settings": settings.model_dump(mode="json", exclude_defaults=True),
            },
        }

    def import_file(self, file: Path, paseo_home: Path) -> Imported:
        """Adds what is not here yet. It never changes a todo that is, or a setting that someone has chosen."""
        document = _load(file)
        match document:
            case {"version": 1, "todos": list(records)}:
                ours = document.get(OURS, {"format": 1})
            case {"version": version, "todos": list()}:
                raise Refusal(f"{file} is version {version!r} of the format. This paseo-ops reads version 1.")
            case _:
                raise Refusal(f'{file} is not a todo file: it needs "version": 1 and a list of "todos".')
        if not isinstance(ours, dict) or ours.get("format") != 1:
            raise Refusal(f"{file} was exported by a newer paseo-ops. Upgrade to import it.")

        result = Imported()
        new: dict[str, Todo] = {}
        for position, record in enumerate([*records, *_listed(ours, "deleted")], 1):
            try:
                todo = plugin_format.read_todo(record)
                if todo.id in new:
                    raise Refusal("It has the id of an earlier one.")
            except Refusal as refusal:
                result.problems.append(f"Todo {position} was left out. {refusal}")
                continue
            if todo.id in self.todos.items:
                result.known += 1
            else:
                new[todo.id] = todo
        self._import_cards(_listed(ours, "cards"), {run.id for todo in new.values() for run in todo.runs}, result)
        values = ours.get("settings") if OURS in document else _plugin_settings(paseo_home, result)
        values = values if isinstance(values, dict) else {}
        if any(todo.queued for todo in new.values()):
            values["queue_paused"] = True  # Reading a file must not start agents.
        self.settings.change(lambda current: _new_settings(current, values, result))
        self.todos.add(new.values())
        result.added = len(new)
        return result

    def _import_cards(self, records: list[Any], run_ids: set[str], result: Imported) -> None:
        cards = []
        for position, record in enumerate(records, 1):
            try:
                cards.append(checked(Card, record))
            except Refusal as refusal:
                result.problems.append(f"Card {position} was left out. {refusal}")
        self.cards.put(card for card in cards if card.run_id in run_ids)


def _load(file: Path) -> Any:
    try:
        if file.stat().st_size > MAX_FILE_MB << 20:
            raise Refusal(f"{file} is over the limit of {MAX_FILE_MB} MB.")
        return json.loads(file.read_bytes())
    except OSError as error:
        raise Refusal(f"{file} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{file} is not valid JSON: {error}.") from None


def _listed(record: Json, key: str) -> list[Any]:
    return value if isinstance(value := record.get(key), list) else []


def _plugin_settings(paseo_home: Path, result: Imported) -> Json:
    for file in sorted(paseo_home.glob("plugin-settings/*/agent-todos.json")):
        try:
            match _load(file):
                case {"values": dict(values)}:
                    return plugin_format.read_settings(values)
            raise Refusal(f'{file} has no "values".')
        except Refusal as refusal:
            result.problems.append(f"The plugin's settings were left out. {refusal}")
    return {}


def _new_settings(current: Settings, values: Json, result: Imported) -> Json:
    settings = current
    for position, record in enumerate(_listed(values, "presets"), 1):
        try:
            preset = checked(Preset, record)
        except Refusal as refusal:
            result.problems.append(f"Preset {position} was left out. {refusal}")
            continue
        if all(preset.id != each.id and preset.label != each.label for each in settings.presets):
            settings = revised(settings, presets=(*settings.presets, preset))
    for name in sorted(values.keys() & Settings.model_fields.keys() - {"presets", "google_enabled"}):
        try:
            if getattr(current, name) == getattr(DEFAULTS, name):
                settings = revised(settings, **{name: values[name]})
        except Refusal as refusal:
            result.problems.append(f"A setting was left out. {refusal}")
    changed = {name: value for name, value in settings if value != getattr(current, name)}
    result.settings = len(changed)
    return changed
