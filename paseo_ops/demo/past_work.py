"""The demo's made-up ten days of finished todos and their turns, for the Report."""

import random
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from paseo_ops import clock
from paseo_ops.demo.scenario import Scenario
from paseo_ops.demo.stories import DONE_LINE
from paseo_ops.git.landing import BranchState, Landing
from paseo_ops.storage.database import Database
from paseo_ops.todos.cards import Card, Cards
from paseo_ops.todos.model import Branch, Cursor, Delivery, Run, RunLaunch, RunStatus, Todo, new_id
from paseo_ops.todos.store import TodoStore
from paseo_ops.turns.journal import Journal
from paseo_ops.turns.model import Turn, TurnOutcome

TITLES = (
    ("storefront", "Cache the category pages"),
    ("billing-api", "Reject duplicate invoice numbers"),
    ("mobile", "Restore the basket after a crash"),
    ("storefront", "Let guests track an order"),
    ("docs", "Document the webhook retries"),
    ("billing-api", "Page the ledger endpoint"),
    ("storefront", "Lazy-load product images"),
    ("mobile", "Ask before turning on notifications"),
    ("billing-api", "Refund part of an order"),
    ("docs", "Add a quick start for Python"),
    ("storefront", "Sort search results by stock"),
    ("mobile", "Sign in with a passkey"),
    ("billing-api", "Send a reminder before a card expires"),
    ("storefront", "Validate postcodes while typing"),
    ("mobile", "Shrink the Android bundle"),
    ("storefront", "Remember the last delivery address"),
)
RUNTIMES = (("claude", "opus", 0.09), ("claude", "sonnet", 0.03), ("codex", "gpt-5", None))
"""With dollars a minute. Codex reports none."""
HOURS_APART = 15
SENT_BACK, DISCARDED = (3, 8, 13), 10
"""Places in `TITLES`. All but the discarded one were merged."""
BRIEFED, DONE = "Here is my plan.", f"It is done.\n\n{DONE_LINE}"


def store_past_work(data: Path, scenario: Scenario) -> None:
    chance, todos, turns, cards = random.Random(3), [], [], []
    for place, (name, title) in enumerate(TITLES):
        began = clock.now() - timedelta(hours=HOURS_APART * (len(TITLES) - place))
        provider, model, rate = RUNTIMES[place % len(RUNTIMES)]
        project, agent_id = scenario.workspaces[name]["workspaceDirectory"], new_id()
        (briefed, delivered) = spans = _spans(chance, began)
        totals = [0.0]
        for start, end in spans:
            totals.append(totals[-1] + (rate or 0) * (end - start).total_seconds() / 60)
            cost_before, cost = totals[-2:] if rate else (None, None)
            turns.append(
                Turn(
                    agent_id,
                    TurnOutcome.COMPLETED,
                    start,
                    end,
                    cost=cost,
                    cost_before=cost_before,
                    waited=chance.uniform(0, 120),
                    agent_name=title,
                    provider=provider,
                    model=model,
                    project=project,
                )
            )
        run = Run(
            agent_id=agent_id,
            launch=RunLaunch(runtime=f"{provider}/{model}", project=project, directory=project),
            started_at=began,
            changed_at=delivered[1],
            status=RunStatus.DELIVERED,
            cursor=Cursor(turns=len(spans), read_until=delivered[1]),
        )
        cards += [
            Card(run_id=run.id, position=0, at=briefed[1], outcome=RunStatus.WAITING, line="Briefing", reply=BRIEFED),
            Card(run_id=run.id, position=1, at=delivered[1], outcome=run.status, line=DONE_LINE, reply=DONE),
        ]
        run = _reviewed(run, place, delivered[1])
        completed_at = None if run.set_aside else delivered[1]
        todos.append(Todo(title=title, project=project, runs=(run,), created_at=began, completed_at=completed_at))
    TodoStore(data).add(todos)
    with closing(Database(data)) as database:
        Journal(database).add(turns)
        Cards(database).put(cards)


def _reviewed(run: Run, place: int, at: datetime) -> Run:
    """Gives a run a branch that was merged or discarded. It is cleaned up, so the server never looks for it in git."""
    commit, sent_back = f"{place:040x}", place in SENT_BACK
    state = BranchState(Landing.MERGED, commit, files=2 + place % 5, added=40 + place * 9, merged_at=at, against="main")
    delivery = Delivery(passed_first_time=not sent_back, sent_back=int(sent_back))
    if place == DISCARDED:
        state, delivery = BranchState(Landing.UNMERGED, commit), delivery.replace(discarded_commit=commit)
        run = run.replace(status=RunStatus.STOPPED, overridden=True)
    branch = Branch(name=f"todo/{place}", repository=run.launch.project, base="main", state=state, cleaned_at=at)
    return run.replace(branch=branch, delivery=delivery)


def _spans(chance: random.Random, began: datetime) -> list[tuple[datetime, datetime]]:
    """A briefing, and after a person's go-ahead the work."""
    briefed = began + timedelta(minutes=chance.uniform(3, 6))
    resumed = briefed + timedelta(minutes=chance.uniform(2, 50))
    return [(began, briefed), (resumed, resumed + timedelta(minutes=chance.uniform(15, 95)))]
