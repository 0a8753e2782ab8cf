"""The demo's fleet: every state, a crew across workspaces and leftovers, in under 500 MB of real processes."""

import asyncio
import random
from datetime import timedelta
from pathlib import Path

from paseo_ops import clock
from paseo_ops.daemon.wire import Json
from paseo_ops.demo import records, stories
from paseo_ops.demo.agent import SimAgent, StandInProcess
from paseo_ops.demo.stories import BRIEFING, CHORES
from paseo_ops.demo.world import World

CLAUDE = {"provider": "claude", "model": "opus", "modeId": "default"}
CODEX = {"provider": "codex", "model": "gpt-5", "modeId": "auto"}
FOR_EVER = "@sleep 604800"
BEAT_SECONDS = 9


class Scenario:
    """The demo's workspaces and agents. Create it on the simulator's event loop."""

    def __init__(self, world: World, root: Path) -> None:
        self.world = world
        self._ages: dict[SimAgent, float] = {}
        modes = {"plan": "Plan only", "default": "Always ask", "acceptEdits": "Accept edits"}
        world.providers = [
            records.provider("claude", ["opus", "sonnet"], modes, ("low", "medium", "high"), "default"),
            records.provider("codex", ["gpt-5"], {"auto": "Default", "read-only": "Read only"}, ("medium", "high")),
        ]
        world.improvise = stories.improvise
        self.workspaces = {}
        for name in ("storefront", "billing-api", "mobile", "docs"):
            (root / name).mkdir()
            self.workspaces[name] = world.add_workspace(str(root / name), name)
        world.terminals.append(StandInProcess({"PASEO_WORKSPACE_ID": self.workspaces["docs"]["id"]}, "zsh", 1))
        self._add_crew()
        self._add_lone_agents()
        self._add_todo_agents()
        self._beat = asyncio.create_task(self._keep_moving())

    def backdate(self) -> None:
        """Ages the agents, and closes or kills some. Call it once their first turns have been played."""
        for agent, minutes in self._ages.items():
            at = records.stamp(clock.now() - timedelta(minutes=minutes))
            attention = at if agent.record["requiresAttention"] else None
            agent.record |= {"createdAt": at, "updatedAt": at, "lastUserMessageAt": at, "attentionTimestamp": attention}
            if agent.turn_id:
                agent.record["activeTurn"]["startedAt"] = at
            for row in agent.rows:  # The journal takes a turn's times from these.
                row["timestamp"] = at
        for agent in self._long_read:
            agent.record |= {"requiresAttention": False, "attentionReason": None}
        for agent in self._closed:
            agent.close()
        self._dead.kill_process()

    def _add_crew(self) -> None:
        leading = stories.script(stories.LEAD, FOR_EVER)
        lead = self._agent("storefront", "Rebuild the checkout", 0, leading, 34, prompt=stories.LEAD_PROMPT)
        form = self._agent("storefront", "Payment form", 4, stories.FORM, 14, lead)
        tests = self._agent("storefront", "Checkout browser tests", 0, CHORES[0][1], 10, form, CODEX)
        for _ in range(3):
            tests.spawn("chrome", 8)
        api = self._agent("billing-api", "Idempotent charges", 2, stories.CHARGES, 18, lead)
        self._agent("billing-api", "Migrate the charges table", 12, stories.MIGRATION, 8, api, CODEX)
        self._busy = [tests, api]

    def _add_lone_agents(self) -> None:
        self._agent("billing-api", "Speed up the invoice list", 7, stories.INVOICES, 6, None, CODEX)
        self._agent("mobile", "Upgrade React Native", 25, "@cost 2.05\n@fail 429 Please try again in 2 hours.", 12)
        self._agent("docs", "Write the release notes", 9, stories.RELEASE_NOTES, 4)
        self._dead = self._agent("mobile", "Profile the app's start", 41, FOR_EVER, 1)
        self._agent("mobile", "Build the release for the store", 23, stories.script(stories.HUNG_BUILD, FOR_EVER), 3)
        self._agent("docs", "Fix the search index", 1, stories.script(stories.RETRIES, FOR_EVER), 3, None, CODEX)
        spike = self._agent("storefront", "Spike: search suggestions", 26 * 60, "@cost 0.92\n@say It works.", 36)
        flaky = self._agent(
            "mobile", "Find the flaky login test", 15 * 60, stories.FLAKY_TEST, 22, prompt=stories.FLAKY_PROMPT
        )
        preview = self._agent("docs", "Preview the new theme", 3 * 1440, "@say The preview server is up.", 1)
        preview.spawn("vite", 14, "detach", "listen")
        preview.spawn("esbuild", 4, "detach")
        old = self._agent("billing-api", "Bump the dependencies", 5 * 1440, "@say Bumped.", None)
        self._long_read, self._closed = [spike, flaky, preview, old], [preview, old]

    def _add_todo_agents(self) -> None:
        blocked = "@cost 0.44\n@say The code is ready.\\n\\nTODO-STATUS: BLOCKED: I need the sandbox's signing secret"
        self.blocked = self._agent("billing-api", "PAY-412 Verify webhook signatures", 18, blocked, 4)
        self.briefed = self._agent("mobile", "Add a dark theme to the settings screen", 3, BRIEFING, 4)
        work = stories.script(stories.WISH_LIST, FOR_EVER)
        self.running = self._agent("storefront", "Let shoppers keep a wish list", 6, work, 4)
        self.delivered = self._agent("docs", "Fix the broken links in the API guide", 50, "@cost 0.27\n@say Fixed.", 6)
        self._long_read.append(self.delivered)

    def _agent(
        self,
        workspace: str,
        title: str,
        minutes_ago: float,
        script: str,
        megabytes: int | None,
        parent: SimAgent | None = None,
        config: Json = CLAUDE,
        prompt: str = "",
    ) -> SimAgent:
        agent = self.world.add_agent(self.workspaces[workspace], title, parent, megabytes, config)
        agent.message(prompt or f"{title}.", records.new_id(), script)
        self._ages[agent] = minutes_ago
        return agent

    async def _keep_moving(self) -> None:
        """Gives an idle agent a chore now and then, unless a person has closed or archived it."""
        while True:
            await asyncio.sleep(BEAT_SECONDS)
            if idle := [agent for agent in self._busy if agent.loaded and agent.record["status"] == "idle"]:
                text, script = random.choice(CHORES)
                random.choice(idle).message(text, records.new_id(), script)
