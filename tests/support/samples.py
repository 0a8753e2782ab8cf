"""The samples of each released format. When the format changes, add new ones and leave these alone."""

import json
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "fixtures"
PLUGIN_TODOS = FIXTURES / "plugin-todos.json"


def narrowed(value, like):
    """Without the keys that later releases have added."""
    if isinstance(like, dict):
        return {key: narrowed(value[key], each) for key, each in like.items()}
    if isinstance(like, list):
        return [narrowed(*pair) for pair in zip(value, like, strict=True)]
    return value


def assert_whole(store, samples):
    stored = json.loads((samples / store.file.name).read_bytes())[store.file.stem]
    assert store.damage is None
    assert narrowed({key: item.model_dump(mode="json") for key, item in store.items.items()}, stored) == stored
