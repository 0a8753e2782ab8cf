"""The report over a full journal."""

import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from playwright.sync_api import Browser

from benchmark.figures import Figure, timed
from paseo_ops import clock
from paseo_ops.report.build import TURNS
from paseo_ops.report.model import Period
from paseo_ops.report.text import as_markdown
from paseo_ops.storage.database import Database
from paseo_ops.todos.cards import Card, Cards
from paseo_ops.todos.model import Run, RunLaunch, RunStatus, Todo
from paseo_ops.todos.store import TodoStore
from paseo_ops.turns.journal import Journal
from paseo_ops.turns.model import Turn, TurnOutcome

AGENTS, TURNS_EACH, TODOS, DAYS = 10_000, 10, 2_000, 80
REPLY = "The change is made and tested. " * 20
ENDINGS = (RunStatus.DELIVERED,) * 7 + (RunStatus.BLOCKED, RunStatus.FAILED, RunStatus.WAITING)


def report(browser: Browser) -> Iterator[Figure]:
    from paseo_ops.report.build import build  # The other parts run without pandas.

    with tempfile.TemporaryDirectory(prefix="paseo-bench-") as folder, closing(Database(Path(folder))) as database:
        todos, now = _fill(Path(folder), database), clock.now()
        period = Period.read(str(now.date() - timedelta(DAYS + 2)), None, now)
        assert build(database, todos, period, now).total.effort.turns == AGENTS * TURNS_EACH

        reading = timed(lambda: database.query(TURNS, [period.start, period.end]), 3)
        making = timed(lambda: as_markdown(build(database, todos, period, now)), 3)
        yield Figure("A report of 100,000 turns", making, "s", 2, reading)

        variables = os.environ | {"PASEO_OPS_DATA_DIR": folder, "PASEO_HOME": folder, "PASEO_HOST": f"{folder}/none"}

        def run(*command: str | Path) -> float:
            return timed(lambda: subprocess.run(command, env=variables, check=True, stdout=subprocess.DEVNULL), 3)

        whole = run(Path(sys.executable).with_name("paseo-ops"), "report", "--from", str(period.first))
        yield Figure("The same from the command line", whole, "s", 2, run(sys.executable, "-c", "import pandas"))


def _fill(folder: Path, database: Database) -> list[Todo]:
    """A fifth of the agents serve a todo, a fifth are their children, and a third report no cost."""
    chance, todos, turns, cards = random.Random(1), [], [], []
    for number in range(AGENTS):
        agent_id, project, priced = f"agent-{number}", f"/srv/project-{number % 40}", bool(number % 3)
        provider, model = ("claude", f"model-{number % 4}") if priced else ("codex", "gpt-5")
        began = clock.now() - timedelta(days=1 + chance.random() * (DAYS - 1))
        starts = [began + timedelta(minutes=30 * count) for count in range(TURNS_EACH)]
        ends = [start + timedelta(minutes=20) for start in starts]
        turns += [
            Turn(
                agent_id,
                TurnOutcome.COMPLETED,
                starts[count],
                ends[count],
                last_message=REPLY,
                cost=0.2 * (count + 1) if priced else None,
                cost_before=0.2 * count if priced else None,
                waited=chance.random() * 60,
                provider=provider,
                model=model,
                project=project,
                parent_id=f"agent-{number - TODOS}" if TODOS <= number < 2 * TODOS else "",
            )
            for count in range(TURNS_EACH)
        ]
        if number < TODOS:
            status, runtime = chance.choice(ENDINGS), f"{provider}/{model}"
            run = Run(
                agent_id=agent_id,
                launch=RunLaunch(runtime=runtime),
                status=status,
                started_at=began,
                changed_at=ends[-1],
            )
            done = ends[-1] if status == RunStatus.DELIVERED else None
            todos.append(
                Todo(title=f"Todo {number}", project=project, runs=(run,), created_at=began, completed_at=done)
            )
            outcomes = [RunStatus.WAITING] * (TURNS_EACH - 1) + [status]
            cards += [
                Card(run_id=run.id, position=count, at=ends[count], outcome=outcome, reply=REPLY)
                for count, outcome in enumerate(outcomes)
            ]
    Journal(database).add(sorted(turns, key=lambda turn: turn.ended_at))
    Cards(database).put(cards)
    TodoStore(folder).add(todos)
    return todos
