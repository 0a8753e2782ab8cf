"""A week of made-up memory history for the demo, with a few bad moments to find the culprits of."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from paseo_ops import clock
from paseo_ops.demo.scenario import Scenario
from paseo_ops.memory.history import SPANS, MemoryHistory, Peak
from paseo_ops.memory.known import KnownNames, KnownWorkspace
from paseo_ops.memory.model import Sample
from paseo_ops.memory.scanner import Scanner, this_system
from paseo_ops.storage.database import Database

MINUTE, HOUR = 60, 3_600
SERVER_OFF = range(9 * HOUR, 14 * HOUR)
"""When the server was off, in seconds ago. This leaves a gap in the charts."""
ARCHIVED = "search-spike"


class Surge(NamedTuple):
    """A process that grew for a while, and then ended. An agent that is not in the scenario has been deleted since."""

    agent: str
    workspace: str
    process: str
    megabytes: int
    ended_ago: int
    lasted: int


SURGES = (
    Surge("Checkout browser tests", "storefront", "chrome", 620, 17 * MINUTE, 9 * MINUTE),
    Surge("Upgrade React Native", "mobile", "java", 410, 38 * MINUTE, 6 * MINUTE),
    Surge("Regenerate the API client", "billing-api", "tsc", 1_900, 5 * HOUR, 1 * HOUR),
    Surge("Reindex the product catalogue", ARCHIVED, "python3", 5_800, 16 * HOUR, 4 * HOUR),
    Surge("Load-test the basket", "storefront", "k6", 3_300, 4 * 24 * HOUR, 7 * HOUR),
)


def store_history(data: Path, scenario: Scenario) -> None:
    """Stores the history. It is based on a real scan, so that it joins up with the server's first sample."""
    now, sample = clock.now(), Scanner(this_system()).scan(None)
    ids = {name: workspace["id"] for name, workspace in scenario.workspaces.items()} | {ARCHIVED: ARCHIVED}
    # Each span is filled at its own step.
    steps = {ago: step for seconds, step in reversed(SPANS.values()) for ago in range(step, seconds, 3 * step)}
    with closing(Database(data)) as database:
        database.query("PRAGMA synchronous = OFF")  # The folder is thrown away afterwards.
        KnownNames(database).workspaces.update({ARCHIVED: KnownWorkspace(ARCHIVED, now)})
        history = MemoryHistory(database)
        for ago in sorted(steps, reverse=True):
            if ago not in SERVER_OFF:
                agents, sizes = list(_agents(scenario, sample, now.timestamp(), ago)), Counter[str]()
                for each in agents:
                    sizes[ids[each.workspace]] += each.size
                figures = {key: (size, _resident(size)) for key, size in sizes.items()}
                history.record(now.timestamp() - ago, 3 * steps[ago], figures, agents)


def _agents(scenario: Scenario, sample: Sample, now: float, ago: int) -> Iterator[Peak]:
    names = {workspace["id"]: name for name, workspace in scenario.workspaces.items()}
    surging = {each.agent: each for each in SURGES if 0 <= ago - each.ended_ago < each.lasted}

    def held(agent_id: str, title: str, workspace: str, process: str, usual: int) -> Peak:
        size = heaviest = usual
        if surge := surging.pop(title, None):
            grown = 1 - (ago - surge.ended_ago) / surge.lasted
            process, heaviest = surge.process, int((surge.megabytes << 20) * grown)
            size += heaviest
        return Peak(agent_id, title, workspace, now - ago, size, _resident(size), process, heaviest)

    for agent in scenario.world.agents.values():
        if (instance := sample.of_agent(agent.id)) and (workspace := names.get(agent.record["workspaceId"])):
            swing = math.sin(math.sqrt(ago) / len(workspace) / 1.7) * math.cos(ago / 9_000)
            usual = int(instance.figures.size * (1 - 0.4 * swing))
            yield held(agent.id, agent.record["title"], workspace, instance.members[0].name, usual)
    for surge in list(surging.values()):
        yield held(surge.agent, surge.agent, surge.workspace, surge.process, 180 << 20)


def _resident(size: int) -> int:
    return size * 19 // 20
