"""What the demo's data folder starts with: a preset and todos."""

from contextlib import closing
from datetime import timedelta
from pathlib import Path

from paseo_ops import clock
from paseo_ops.demo.agent import SimAgent
from paseo_ops.demo.deliveries import CHECK
from paseo_ops.demo.scenario import Scenario
from paseo_ops.demo.stories import DONE_LINE
from paseo_ops.storage.database import Database
from paseo_ops.storage.settings import DEFAULTS, Preset, ProjectSettings, SettingsStore
from paseo_ops.todos.cards import Card, Cards
from paseo_ops.todos.drafts import LaunchOptions
from paseo_ops.todos.model import (
    Cursor,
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


def store_todos(data: Path, scenario: Scenario, delivered: list[Todo]) -> None:
    now = clock.now()
    shop, billing = (scenario.workspaces[name]["workspaceDirectory"] for name in ("storefront", "billing-api"))
    preset = Preset(label="Opus", provider="claude", model="opus", thinking="high", mode="default", directory=shop)
    SettingsStore(data).change(
        lambda _: {
            "presets": (preset,),
            "projects": {str(Path(shop).resolve()): ProjectSettings(check=CHECK)},
            "memory_floor_mb": 256,
        }
    )

    def handed_to(agent: SimAgent, run: Run) -> Todo:
        launch = RunLaunch(
            preset_label=preset.label,
            runtime="claude/opus",
            directory=agent.record["cwd"],
            mode=preset.mode,
            mode_label="Always ask",
        )
        run = run.replace(agent_id=agent.id, workspace_id=agent.record["workspaceId"], launch=launch)
        return Todo(title=agent.record["title"], project=agent.record["cwd"], runs=(run,))

    # The server reads the blocked and the briefed agents' turns itself, as it does after any downtime.
    working = Run(status=RunStatus.WORKING, started_at=now - timedelta(hours=1))
    overnight = LaunchOptions(preset=preset, worktree=True, briefing=False, unattended=True)
    blocked = handed_to(scenario.blocked, working)
    dependent = Todo(title="Announce the change to customers", project=blocked.project, after=(blocked.id,))
    launch = overnight.launch(dependent, blocked.project, DEFAULTS)
    delivery = Run(
        status=RunStatus.DELIVERED,
        started_at=working.started_at,
        cursor=Cursor(turns=2, read_until=now),
        overridden=True,
        unattended=Unattended(by="Demo", launch=launch),
        steps=(
            Step(
                kind=StepKind.REMINDER, reason="Its turn ended with no status.", turn=1, at=now - timedelta(minutes=2)
            ),
        ),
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
