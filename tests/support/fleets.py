"""Made-up fleets for the pure rules, and short ways to fill a simulator and see it mirrored."""

from datetime import UTC, datetime, timedelta

from paseo_ops.daemon.agent import PARENT_LABEL, Agent
from paseo_ops.daemon.handshake import Server
from paseo_ops.daemon.mirror import DaemonView
from paseo_ops.daemon.permission import Permission
from paseo_ops.daemon.workspace import Workspace
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.memory.model import Figures, Host, Instance, Member, Owner, OwnerKind, Sample, total
from tests.support.waiting import until

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)
MB = 1 << 20
ROOMY = Host(32_768 * MB, 16_384 * MB)
REQUEST = Permission(id="p1", kind="tool", name="Bash", input={"command": "make clean"})
ASKING = {"status": "running", "pending_permissions": (REQUEST,)}


def ago(minutes=0, **more):
    return NOW - timedelta(minutes=minutes, **more)


def unread(reason="finished", minutes=1):
    return {"requires_attention": True, "attention_reason": reason, "attention_timestamp": ago(minutes)}


def agent(name, parent=None, workspace="shop", status="idle", labels=None, **fields):
    """Made an hour ago, and loaded unless it is closed."""
    defaults = {"title": name, "provider": "claude", "created_at": ago(60), "updated_at": ago(1)}
    labels = {**(labels or {}), **({PARENT_LABEL: parent} if parent else {})}
    fields = {**defaults, "loaded": status != "closed", **fields}
    return Agent(id=name, status=status, workspace_id=workspace, labels=labels, **fields)


def instance(*sizes, cpu=0.0, protected=False, **fields):
    """Each size is megabytes of commit, or a process's name and its megabytes. Resident is half of it."""
    named = [size if isinstance(size, tuple) else ("node", size) for size in sizes]
    members = tuple(
        Member((pid, 1), name, Figures(size * MB, size * MB // 2), cpu, protected)
        for pid, (name, size) in enumerate(named, 100)
    )
    return Instance(members, total([member.figures for member in members]), cpu, **fields)


def sample(instances, at=NOW, host=ROOMY):
    """Keyed by an owner, or by an agent's id."""
    owned = {key if isinstance(key, Owner) else Owner(OwnerKind.AGENT, key): each for key, each in instances.items()}
    return Sample(at, host, owned)


def fleet(*agents, holding=None, connected=True, features=("agentDetach",), **fields):
    view = DaemonView(
        connected,
        server=Server(server_id="srv", features=dict.fromkeys(features, True)),
        agents={each.id: each for each in agents},
        workspaces={key: Workspace(id=key, title=key.title()) for each in agents if (key := each.workspace_id)},
    )
    return Fleet(view, NOW, **({} if holding is None else {"sample": sample(holding)}), **fields)


def commands(row):
    """What its buttons do; a link is named by its label."""
    return [button.command or button.label for button in row.buttons]


def add(sim, title="Lead", parent=None, workspace="shop", script=None, **fields):
    """A simulated agent, in a workspace that is made when it is first named."""

    def make():
        world = sim.world
        known = (each for each in world.workspaces.values() if each["title"] == workspace)
        home = workspace and (next(known, None) or world.add_workspace(f"/srv/{workspace}", workspace))
        made = world.add_agent(home, title, parent, **fields)
        if script:
            world.message(made, script)
        return made

    return sim.do(make)


def tell(sim, simulated, script):
    sim.do(sim.world.message, simulated, script)


def prompts(simulated):
    return [row["item"]["text"] for row in simulated.rows if row["item"]["type"] == "user_message"]


def allow(sim, simulated):
    """Answers its first pending request, as Paseo's own app does."""
    sim.do(simulated.answer, simulated.record["pendingPermissions"][0]["id"], {"behavior": "allow"})


def delete(sim, simulated):
    """As Paseo's own app does. What it had detached lives on."""
    sim.do(simulated.close)
    sim.do(sim.world.agents.pop, simulated.id)
    sim.do(sim.world.push, "agent_update", {"kind": "remove", "agentId": simulated.id})


def restart(sim, services, crash=False):
    before = services.client.view.server
    sim.restart(crash)
    reconnected(services, before)


def reconnected(services, before):
    """Waits for a connection after the one to `before`. Agents show as closed earlier, from its last records."""
    until(lambda: (view := services.fleet().daemon).connected and view.server is not before)


def shown(services, simulated, condition=lambda agent: agent.status != "initializing"):
    """The agent as a page would show it, once it meets the condition."""
    return until(lambda: (found := services.fleet().agents.get(simulated.id)) and condition(found) and found)
