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
from paseo_ops.storage.settings import Preset, Project, SettingsStore
from paseo_ops.todos.cards import Card, Cards
from paseo_ops.todos.model import Cursor, Run, RunLaunch, RunStatus, Subtask, Todo, new_id
from paseo_ops.todos.store import TodoStore


def store_todos(data: Path, scenario: Scenario, delivered: list[Todo]) -> None:
    now = clock.now()
    shop, billing = (scenario.workspaces[name]["workspaceDirectory"] for name in ("storefront", "billing-api"))
    preset = Preset(label="Opus", provider="claude", model="opus", thinking="high", mode="default", directory=shop)
    SettingsStore(data).change(
        lambda _: {
            "presets": (preset,),
            "projects": {str(Path(shop).resolve()): Project(check=CHECK)},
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
        run = run.but(agent_id=agent.id, workspace_id=agent.record["workspaceId"], launch=launch)
        return Todo(title=agent.record["title"], project=agent.record["cwd"], runs=(run,))

    # The server reads the first two agents' turns itself, as it does after any downtime.
    working = Run(status=RunStatus.WORKING, started_at=now - timedelta(hours=1))
    delivery = Run(
        status=RunStatus.DELIVERED,
        started_at=working.started_at,
        cursor=Cursor(turns=1, read_until=now),
        overridden=True,
    )
    steps = (Subtask(title="Pick the columns", completed_at=now), Subtask(title="Stream large exports"))
    TodoStore(data).add(
        [
            handed_to(scenario.blocked, working),
            handed_to(scenario.briefed, working.but(id=new_id(), briefing=True)),
            handed_to(scenario.delivered, delivery).but(completed_at=now),
            *delivered,
            Todo(title="Export orders as CSV", project=shop, due=now.date() + timedelta(days=3), subtasks=steps),
            Todo(title="Retry failed payouts", notes="At most three times, an hour apart.", project=billing),
            Todo(title="Remove the old coupon code", project=shop, due=now.date() - timedelta(days=2)),
        ]
    )
    with closing(Database(data)) as database:
        reply = f"Eleven links were broken, and all are fixed.\n\n{DONE_LINE}"
        card = Card(run_id=delivery.id, position=0, at=now, outcome=delivery.status, line=DONE_LINE, reply=reply)
        Cards(database).put([card])
