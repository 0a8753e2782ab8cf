"""Search over a full journal."""

import os
import random
import string
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from functools import partial
from itertools import accumulate
from pathlib import Path

from playwright.sync_api import Browser

from benchmark.figures import Figure, timed
from paseo_ops import clock
from paseo_ops.fleet.search import turn_hits
from paseo_ops.storage.database import Database
from paseo_ops.turns.journal import Journal
from paseo_ops.turns.model import Turn, TurnOutcome

TURNS, VOCABULARY, HITS = 100_000, 30_000, 20
COMMONEST = ["the", "tests", "that", "change", "with"]
QUERIES = {
    "an identifier in one turn": "round_tax",
    "a path in 100": "src/module_7/views.py",
    "the commonest word": "the",
    "the five commonest words": " ".join(COMMONEST),
}


def search(browser: Browser) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(prefix="paseo-bench-") as folder, closing(Database(Path(folder))) as database:
        (journal := Journal(database)).add(list(_turns()))
        scan = "SELECT count(*) FROM turn_texts WHERE last_message LIKE '%round_tax%'"
        baseline = timed(partial(database.query, scan), 3)
        for name, text in QUERIES.items():
            assert turn_hits(journal, text, HITS)
            seconds = timed(partial(turn_hits, journal, text, HITS), 9)
            yield Figure(f"Searching 100,000 turns for {name}", seconds, "s", 0.1, baseline)

        variables = os.environ | {"PASEO_OPS_DATA_DIR": folder, "PASEO_HOME": folder, "PASEO_HOST": f"{folder}/none"}
        command = [str(Path(sys.executable).with_name("paseo-ops")), "search", "round_tax"]
        seconds = timed(lambda: subprocess.run(command, env=variables, check=True, stdout=subprocess.DEVNULL), 3)
        yield Figure("A search from the command line", seconds, "s", None)


def _turns() -> Iterator[Turn]:
    """Each has a prompt of 30 words and a reply of 150, whose frequencies follow Zipf's law, as in prose."""
    chance, now = random.Random(1), clock.now()
    made_up = ("".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(VOCABULARY))
    words = [*COMMONEST, *made_up]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for number in range(TURNS):
        prompt, reply = (" ".join(chance.choices(words, cum_weights=weights, k=count)) for count in (30, 150))
        reply += f" src/module_{number % 1_000}/views.py" + " round_tax" * (number == 7)
        at = now - timedelta(minutes=TURNS - number)
        yield Turn(f"agent-{number // 10}", TurnOutcome.COMPLETED, at, at, last_message=reply, prompt=prompt)
