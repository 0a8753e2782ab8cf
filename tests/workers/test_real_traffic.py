"""The recorded streams of the real Claude Code, Codex and OpenCode, through the socket and the follower."""

import json

from paseo_ops.demo import records
from paseo_ops.demo.agent import SimAgent
from paseo_ops.demo.script import play
from tests.support.samples import FIXTURES
from tests.support.turns import becomes, journal_of

RECORDING = FIXTURES / "recordings" / "real-providers.jsonl"
BEFORE = "2026-12-01T00:00:00.000Z"
EXPECTED = {
    "claude": [
        ("completed", None, "Done.", 0.09),
        ("completed", None, "Edited.", 0.225),
        ("completed", None, "Thanks.", 0.315),
        ("completed", None, "The tests are running.", 0.405),
        ("completed", None, "The tests are running.", 0.45),
        ("failed", "limit", "API Error: Request rejected", 0.45),
        ("failed", "overloaded", "API Error: 529 Overloaded. ", 0.45),
        ("failed", "no_credit", "Credit balance is too low", 0.45),
        ("failed", "bad_key", "Invalid API key · Fix exter", 0.45),
    ],
    "offline-codex": [("completed", None, "Done.", None), ("failed", "limit", "exceeded retry limit, last ", None)],
    "opencode": [
        ("completed", None, "Done.", 0.09),
        ("completed", None, "Edited.", 0.225),
        ("failed", "bad_key", "invalid x-api-key (401)", None),
    ],
}


def gist(turn):
    return turn.outcome, turn.cause, (turn.error or turn.last_message)[:27], turn.cost and round(turn.cost, 3)


def test_every_recorded_turn_is_written_as_what_it_was(sim, serve):
    frames = [
        line["receive"] for line in map(json.loads, RECORDING.read_text("utf-8").splitlines()) if "receive" in line
    ]
    streamed = [frame["message"]["payload"] for frame in frames if frame["message"]["type"] == "agent_stream"]
    ids = {each["event"]["provider"]: each["agentId"] for each in streamed if each["event"]["type"] == "turn_started"}
    agents = {}
    for provider, agent_id in ids.items():
        # Each goes by another name, as under a profile.
        record = records.agent({"provider": "profile", "cwd": "/"}, None, {})
        record |= {"id": agent_id, "status": "idle", "activeTurn": None, "createdAt": BEFORE, "updatedAt": BEFORE}
        agents[provider] = sim.world.agents[agent_id] = SimAgent(record, sim.world.push, play, None)
    services = serve(sim)
    for frame in frames:
        sim.send_raw(json.dumps(frame))
    becomes(lambda: {name: list(map(gist, journal_of(services, each))) for name, each in agents.items()}, EXPECTED)
    assert [turn.prompted for turn in journal_of(services, agents["claude"])[3:6]] == [True, False, True]
