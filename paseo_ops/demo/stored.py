"""What the demo's data folder starts with: a preset, todos, and ten days of finished work for the Report."""

import random
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from paseo_ops import clock
from paseo_ops.demo.agent import SimAgent
from paseo_ops.demo.deliveries import CHECK
from paseo_ops.demo.scenario import Scenario
from paseo_ops.demo.stories import DONE_LINE
from paseo_ops.git.landing import BranchState, Landing
from paseo_ops.storage.database import Database
from paseo_ops.storage.settings import DEFAULTS, Preset, ProjectSettings, SettingsStore
from paseo_ops.todos.cards import Card, Cards
from paseo_ops.todos.launch_options import LaunchOptions
from paseo_ops.todos.model import (
    Branch,
    Cursor,
    Delivery,
    Queued,
    Run,
    RunLaunch,
    RunStatus,
    Step,
    StepKind,
    Subtask,
    Todo,
    Unattended,
    new_id,
)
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


def store_todos(data: Path, scenario: Scenario, delivered: list[Todo]) -> None:
    now = clock.now()
    shop, billing = (scenario.workspaces[name]["workspaceDirectory"] for name in ("storefront", "billing-api"))
    preset = Preset(label="Opus", provider="claude", model="opus", thinking="high", mode="default", directory=shop)
    projects = {str(Path(shop).resolve()): ProjectSettings(check=CHECK)}
    SettingsStore(data).change(lambda _: {"presets": (preset,), "projects": projects, "memory_floor_mb": 256})
    how = RunLaunch(preset_label=preset.label, runtime=preset.runtime, mode=preset.mode, mode_label="Always ask")

    def handed_to(agent: SimAgent, run: Run) -> Todo:
        launch = how.replace(directory=agent.record["cwd"])
        run = run.replace(agent_id=agent.id, workspace_id=agent.record["workspaceId"], launch=launch)
        return Todo(title=agent.record["title"], project=agent.record["cwd"], runs=(run,))

    # The server reads the blocked and the briefed agents' turns itself, as it does after any downtime.
    working = Run(status=RunStatus.WORKING, started_at=now - timedelta(hours=1))
    overnight = LaunchOptions(preset=preset, worktree=True, briefing=False, unattended=True)
    blocked = handed_to(scenario.blocked, working)
    dependent = Todo(title="Announce the change to customers", project=blocked.project, after=(blocked.id,))
    launch = overnight.launch(dependent, blocked.project, DEFAULTS)
    reminder = Step(kind=StepKind.REMINDER, reason="Its turn ended with no status.", turn=1)
    delivery = Run(
        status=RunStatus.DELIVERED,
        started_at=working.started_at,
        cursor=Cursor(turns=2, read_until=now),
        overridden=True,
        unattended=Unattended(by="Demo", launch=launch),
        steps=(reminder.replace(at=now - timedelta(minutes=2)),),
    )
    steps = (Subtask(title="Pick the columns", completed_at=now), Subtask(title="Stream large exports"))
    TodoStore(data).add(
        [
            blocked,
            handed_to(scenario.briefed, working.replace(id=new_id(), briefing=True)),
            handed_to(scenario.delivered, delivery).replace(completed_at=now),
            handed_to(scenario.running, working.replace(id=new_id())),
            *delivered,
            dependent.replace(queued=Queued(launch=launch, by="Demo")),
            Todo(title="Export orders as CSV", project=shop, due=now.date() + timedelta(days=3), subtasks=steps),
            Todo(title="Retry failed payouts", notes="At most three times, an hour apart.", project=billing),
            Todo(title="Remove the old coupon code", project=shop, due=now.date() - timedelta(days=2)),
        ]
    )
    with closing(Database(data)) as database:
        reply = f"Eleven links were broken, and all are fixed.\n\n{DONE_LINE}"
        card = Card(run_id=delivery.id, position=1, at=now, outcome=delivery.status, line=DONE_LINE, reply=reply)
        first = card.replace(
            position=0, at=now - timedelta(minutes=3), outcome=RunStatus.WAITING, line="No status line"
        )
        on_branches = [card.replace(run_id=todo.runs[-1].id, reply=DONE_LINE) for todo in delivered]
        Cards(database).put([first.replace(reply="I have been through the links."), card, *on_branches])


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
            before, cost = totals[-2:] if rate else (None, None)
            turn = Turn(agent_id, TurnOutcome.COMPLETED, start, end, cost=cost, cost_before=before, project=project)
            turns.append(replace(turn, waited=chance.uniform(0, 120), agent_name=title, provider=provider, model=model))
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
