"""The demo's fleet: every state, a crew across workspaces and leftovers, in under 500 MB of real processes."""

import asyncio
import json
import random
import re
from datetime import timedelta
from pathlib import Path

from paseo_ops import clock
from paseo_ops.daemon.wire import Json
from paseo_ops.demo import records
from paseo_ops.demo.agent import SimAgent
from paseo_ops.demo.processes import Held
from paseo_ops.demo.world import World

CLAUDE = {"provider": "claude", "model": "opus"}
CODEX = {"provider": "codex", "model": "gpt-5"}
FOR_EVER = "@sleep 604800"
QUESTION = {
    "kind": "question",
    "name": "AskUserQuestion",
    "input": {
        "questions": [
            {
                "header": "Rollout",
                "question": "How should the new checkout be rolled out?",
                "allowOther": True,
                "options": [
                    {"label": "Behind a flag", "description": "5% of sessions first"},
                    {"label": "All at once", "description": "With Thursday's release"},
                ],
            }
        ]
    },
}
PLAN = {
    "kind": "plan",
    "name": "CodexPlanApproval",
    "title": "Plan",
    "input": {"plan": "1. Add an index on invoices(customer_id, due)\n2. Backfill in batches\n3. Drop the old view"},
    "actions": [
        {"id": "dismiss", "label": "Dismiss", "behavior": "deny"},
        {"id": "implement", "label": "Implement", "behavior": "allow"},
    ],
}
BRIEFING = (
    "I have read the code that this touches. I plan to write a failing test, make the smallest change that passes it, "
    "and update the docs.\\n\\nOne question: must the old behaviour stay available behind a setting?"
)
CHORES = (
    ("Run the suite again.", "@tool test\n@sleep 14\n@cost 0.06\n@say All 214 tests pass."),
    ("Check the edge cases.", "@tool read\n@sleep 22\n@cost 0.11\n@say Two were missing. Both have tests now."),
    ("Tidy up.", "@sleep 6\n@ask git clean -fd tests/output\n@sleep 8\n@cost 0.04\n@say Tidied."),
)
BEAT_SECONDS = 9


class Scenario:
    """Made on the simulator's event loop."""

    def __init__(self, world: World, root: Path) -> None:
        self.world = world
        self._ages: dict[SimAgent, float] = {}
        modes = {"default": "Always ask", "acceptEdits": "Accept edits", "plan": "Plan only"}
        world.providers = [
            records.provider("claude", ["opus", "sonnet"], modes, ("low", "medium", "high")),
            records.provider("codex", ["gpt-5"], {"auto": "Default", "read-only": "Read only"}, ("medium", "high")),
        ]
        world.improvise = improvise
        self.workspaces = {}
        for name in ("storefront", "billing-api", "mobile", "docs"):
            (root / name).mkdir()
            self.workspaces[name] = world.add_workspace(str(root / name), name)
        world.terminals.append(Held({"PASEO_WORKSPACE_ID": self.workspaces["docs"]["id"]}, "zsh", 1))
        self._cast_the_crew()
        self._cast_the_others()
        self._cast_for_todos()
        self._beat = asyncio.create_task(self._keep_moving())

    def backdate(self) -> None:
        """Once the first turns have been played."""
        for agent, minutes in self._ages.items():
            at = records.stamp(clock.now() - timedelta(minutes=minutes))
            attention = at if agent.record["requiresAttention"] else None
            agent.record |= {"createdAt": at, "updatedAt": at, "lastUserMessageAt": at, "attentionTimestamp": attention}
        for agent in self._long_read:
            agent.record |= {"requiresAttention": False, "attentionReason": None}
        for agent in self._closed:
            agent.close()
        self._dead.kill_process()

    def _cast_the_crew(self) -> None:
        lead = self._agent(
            "storefront", "Rebuild the checkout", 0, f"@cost 4.12\n@say Three are on it.\n{FOR_EVER}", 34
        )
        form = self._agent("storefront", "Payment form", 4, f"@cost 1.30\n@request {json.dumps(QUESTION)}", 14, lead)
        tests = self._agent("storefront", "Checkout browser tests", 0, CHORES[0][1], 10, form, CODEX)
        for _ in range(3):
            tests.spawn("chrome", 8)
        api = self._agent("billing-api", "Idempotent charges", 0, CHORES[1][1], 18, lead)
        migrate = "@ask psql billing_dev -c 'DROP TABLE charges_old'\n@sleep 5\n@say The migration is applied."
        self._agent("billing-api", "Migrate the charges table", 12, migrate, 8, api, CODEX)
        self._busy = [tests, api]

    def _cast_the_others(self) -> None:
        self._agent("billing-api", "Speed up the invoice list", 7, f"@request {json.dumps(PLAN)}", 6, None, CODEX)
        self._agent("mobile", "Upgrade React Native", 25, "@cost 2.05\n@fail 429 Please try again in 2 hours.", 12)
        self._agent("docs", "Write the release notes", 9, "@cost 0.38\n@say The notes are in CHANGELOG.md.", 4)
        self._dead = self._agent("mobile", "Profile the app's start", 41, FOR_EVER, 1)
        spike = self._agent("storefront", "Spike: search suggestions", 26 * 60, "@cost 0.92\n@say It works.", 36)
        flaky = self._agent("mobile", "Find the flaky login test", 15 * 60, "@say A race in the fixture.", 22)
        preview = self._agent("docs", "Preview the new theme", 3 * 1440, "@say The preview server is up.", 1)
        preview.spawn("vite", 14, "detach", "listen")
        preview.spawn("esbuild", 4, "detach")
        old = self._agent("billing-api", "Bump the dependencies", 5 * 1440, "@say Bumped.", None)
        self._long_read, self._closed = [spike, flaky, preview, old], [preview, old]

    def _cast_for_todos(self) -> None:
        blocked = "@cost 0.44\n@say The code is ready.\\n\\nTODO-STATUS: BLOCKED: I need the sandbox's signing secret"
        self.blocked = self._agent("billing-api", "PAY-412 Verify webhook signatures", 18, blocked, 4)
        self.briefed = self._agent("mobile", "Add a dark theme to the settings screen", 3, f"@say {BRIEFING}", 4)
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
    ) -> SimAgent:
        agent = self.world.add_agent(self.workspaces[workspace], title, parent, megabytes, config)
        agent.message(f"{title}.", records.new_id(), script)
        self._ages[agent] = minutes_ago
        return agent

    async def _keep_moving(self) -> None:
        """It leaves alone whoever a person has closed or archived."""
        while True:
            await asyncio.sleep(BEAT_SECONDS)
            if idle := [agent for agent in self._busy if agent.loaded and agent.record["status"] == "idle"]:
                text, script = random.choice(CHORES)
                random.choice(idle).message(text, records.new_id(), script)


def improvise(prompt: str) -> str:
    """A believable turn for whatever a person sends."""
    if "change nothing" in prompt:
        return f"@tool read\n@sleep 4\n@cost 0.08\n@say {BRIEFING}"
    if "TODO" not in prompt:
        return "@tool read\n@sleep 6\n@cost 0.05\n@say Understood. That is done."
    ticks = "".join(f"TODO-SUBTASK-DONE: {title}\\n" for title in re.findall(r"- \[ \] (.+)", prompt))
    return f"@tool edit\n@sleep 8\n@cost 0.41\n@say The change is made and tested.\\n\\n{ticks}TODO-STATUS: DONE"
