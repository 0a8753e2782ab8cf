"""A large simulated daemon, in a process of its own so that the scanner does not count Chromium as its child."""

import asyncio
import random
import time
from itertools import cycle, islice
from multiprocessing.managers import BaseManager
from pathlib import Path

from paseo_ops.crew.ledger import LedgerEntry
from paseo_ops.daemon.timeline import ASSISTANT, USER
from paseo_ops.demo import stories
from paseo_ops.demo.records import stamp
from paseo_ops.demo.simulator import Simulator

AGENT_PROCESSES = 200
AGENTS_A_WORKSPACE = 20
PLAYED_TURNS = 5


class Daemon:
    """One agent in five is a root, and 200 are loaded with a process each. Of those, some work, wait or have failed."""

    def __init__(self, home: Path, agents: int) -> None:
        self._simulator = Simulator(home).__enter__()
        self._churn: asyncio.Task[None] | None = None
        self._simulator.do(self._populate, agents)

    def address(self) -> str:
        return self._simulator.address

    def requests(self) -> int:
        return self._simulator.requests.total()

    def rename(self, title: str) -> float:
        """Renames the agent at the top of Crew and the Inbox, and says when."""
        at = time.time()
        self._simulator.do(self._first.update, title=title)
        return at

    def converse(self, entries: int) -> str:
        """Adds an agent that has said and done so much, in turns of ten, and is still at work. Returns its id."""
        agent = self._simulator.do(self._simulator.world.add_agent, None, f"{entries} entries", None, 1)
        for number in range(entries - 10 * PLAYED_TURNS):  # Only history has these, as if from before the server.
            kind = ASSISTANT if number % 10 else USER
            item = {"type": kind, "text": stories.INVOICE_PLAN, "messageId": str(number)}
            agent.timeline.add(item, f"earlier-{number // 10}", agent.record["createdAt"])
        edits = [stories.edit("charges.py", stories.CHARGE, stories.CHARGE_ONCE) for _ in range(6)]
        for number in range(1, PLAYED_TURNS + 1):
            last = "@sleep 9999" if number == PLAYED_TURNS else ""
            self._simulator.do(agent.message, "Go on", str(number), stories.script(*edits, stories.RELEASE_NOTES, last))
        return agent.id

    def say(self, agent_id: str, text: str) -> float:
        """Adds to the agent's reply, and says when."""
        at, item = time.time(), {"type": ASSISTANT, "text": text, "messageId": "growing"}
        self._simulator.do(self._simulator.world.agents[agent_id].emit, item)
        return at

    def ask_to_edit(self, count: int) -> None:
        """Replaces the fleet's requests with so many edits, each by an agent of its own."""
        for number, agent in enumerate(self._loaded[:count]):
            self._simulator.do(agent.message, "Go on", f"edit-{number}", stories.CHARGES)

    def archive_copies(self, count: int) -> dict[str, LedgerEntry]:
        """Adds so many archived children of the fleet's agents, and returns what a ledger would hold of them."""

        def add() -> dict[str, LedgerEntry]:
            world, entries = self._simulator.world, {}
            for parent in islice(cycle(list(world.agents.values())), count):
                workspace = world.workspaces[parent.record["workspaceId"]]
                agent = world.add_agent(workspace, "Done with", parent, status="closed", archivedAt=stamp())
                entries[agent.id] = LedgerEntry(parent.id, workspace["id"], 0.25)
            return entries

        return self._simulator.do(add)

    def churn(self, per_second: int) -> None:
        """Agents are created, fail and are deleted, and loaded ones report news."""

        def start() -> None:
            self._churn = asyncio.create_task(self._keep_changing(per_second))

        self._simulator.do(start)

    def stream(self, agents: int, chunks_a_second: int) -> None:
        """So many begin a turn that goes on talking."""
        for agent in self._loaded[-agents:]:
            self._simulator.do(self._simulator.world.message, agent, f"@stream {chunks_a_second} 3600")

    def stop(self) -> None:
        self._simulator.__exit__()

    def _populate(self, count: int) -> None:
        world, every = self._simulator.world, count // AGENT_PROCESSES
        self._loaded = []
        for number in range(count):
            if number % AGENTS_A_WORKSPACE == 0:
                workspace = world.add_workspace(f"/srv/project-{number}", f"Project {number // AGENTS_A_WORKSPACE}")
            title = f"Agent {number}: look into the flaky checkout test"
            parent = None if number % 5 == 0 else world.agents[next(reversed(world.agents))]
            if number % every:
                world.add_agent(workspace, title, parent, status="closed")
            else:
                self._loaded.append(world.add_agent(workspace, title, parent, megabytes=1))
        scripts = ["@ask make test"] * 10 + ["@fail Rate limit"] * 10 + ["@sleep 9999"] * 30 + ["@say Done"] * 50
        for agent, script in zip(self._loaded, scripts, strict=False):
            world.message(agent, script)
        self._first = self._loaded[0]

    async def _keep_changing(self, per_second: int) -> None:
        world, choose = self._simulator.world, random.Random(1).choice
        while True:
            passing = world.add_agent(choose(list(world.workspaces.values())), f"Passing at {time.time()}")
            world.message(passing, "@fail Rate limit")
            for _ in range(per_second):
                await asyncio.sleep(1 / per_second)
                choose(self._loaded).update(lastUsage={"totalCostUsd": time.time() % 10})
            del world.agents[passing.id]
            world.push("agent_update", {"kind": "remove", "agentId": passing.id})


class DaemonProcess(BaseManager):
    Daemon: type[Daemon]


DaemonProcess.register("Daemon", Daemon)
