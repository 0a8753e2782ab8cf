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
    document = json.loads((samples / store.file.name).read_bytes())
    stored = document[store.file.stem]
    assert store.damage is None
    items = {key: item.model_dump(mode="json") for key, item in store.items.items()}
    if document["meta"]["1"]["format"] < 3:
        for key, item in items.items():
            item |= {"runs": [flat(run) for run in item.get("runs", ())], "receipt": item.get("idempotency_key")}
            for run in stored[key].get("runs", ()):
                del run["read_turns"]  # Hashes of the replies that the run's cards hold.
            if queued := stored[key].get("queued"):
                position = queued.pop("position")
                assert item["order"] == stored[key].get("order", position - 2e12)
    assert narrowed(items, stored) == stored


def flat(run):
    """A run under the names that formats 1 and 2 gave its values."""
    branch = run["branch"] or dict.fromkeys(("name", "started_from", "stacked_on", "state", "cleaned_at"))
    merged_at = (branch["state"] or {}).get("merged_at")
    return run | run["launch"] | run["cursor"] | branch | {"branch": branch["name"], "merged_at": merged_at}
