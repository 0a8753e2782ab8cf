"""The Memory page without its charts, and the Inbox's rows for low memory and runaway agents."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import humanize

from paseo_ops import words
from paseo_ops.daemon import agent
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet import reclaim
from paseo_ops.fleet.cost import workspace_spend
from paseo_ops.fleet.inbox import InboxItem
from paseo_ops.fleet.memory import (
    AgentMemory,
    Runaway,
    WorkspaceMemory,
    closable,
    memory_shortage,
    memory_usage,
    owner_name,
    runaway_reason,
    runaways,
)
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.memory.known import KnownAgent
from paseo_ops.memory.model import Host, Instance, Owner, OwnerKind, Sample
from paseo_ops.views import agent_rows
from paseo_ops.views.agent_rows import cost_text
from paseo_ops.views.controls import agents as on_agent
from paseo_ops.views.controls import memory as on_memory
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls.control import present
from paseo_ops.views.live import Context, live
from paseo_ops.views.reuse import reused
from paseo_ops.views.rows import Badge, Board, Button, Note, Notice, Row, Tile, link
from paseo_ops.words import counted, shortened, size

HEAVIEST = 4
DEPARTED = Badge("Deleted or archived", "gray", "delete")
ESTIMATE = "≈"
LOW_MEMORY = Badge("Low memory", "red", "memory")
TOO_LARGE = Badge("Too large", "red", "memory")
GROWING = Badge("Growing fast", "red", "trending_up")
ELSEWHERE = (
    "The daemon runs on another host, or with another PASEO_HOME, so this host's memory would say nothing about its "
    "agents. Run paseo-ops beside the daemon, with the same PASEO_HOME."
)


def measured_size(count: int, estimated: bool) -> str:
    return f"{ESTIMATE} {size(count)}" if estimated else size(count)


def sample_line(fleet: Fleet, sample: Sample) -> str:
    estimated = sum(member.estimated for instance in sample.instances.values() for member in instance.members)
    parts = (
        f"Sampled {humanize.naturaldelta(fleet.now - sample.at)} ago",
        "" if fleet.settings.sample_seconds else "sampling is manual",
        f"{words.processes(sample.unreadable)} could not be read" if sample.unreadable else "",
        f"{ESTIMATE} marks an estimate: {words.processes(estimated)} not measured exactly" if estimated else "",
    )
    return " · ".join(filter(None, parts))


def memory_tiles(fleet: Fleet, host: Host) -> list[Tile]:
    held = memory_usage(fleet)
    counts = f"{counted(len(held.holders), 'instance')} in {counted(len(held.groups), 'workspace')}"
    tiles = [
        Tile("Resident memory" if held.figures.commit is None else "Commit memory", _total(held.holders), counts),
        Tile("Available", size(host.available), f"of {size(host.total)}"),
    ]
    if host.commit is not None and host.commit_limit is not None:
        enforced = "" if host.commit_enforced else ", not enforced"
        tiles.append(Tile("System commit memory", size(host.commit), f"limit {size(host.commit_limit)}{enforced}"))
    if host.container_limit is not None and host.container_used is not None:
        tiles.append(Tile("Daemon's cgroup", size(host.container_used), f"limit {size(host.container_limit)}"))
    swap = (size(host.swap_used), f"of {size(host.swap_total)}") if host.swap_total else ("None", "")
    return [*tiles, Tile("Swap", *swap)]


@derived
def memory_rows(fleet: Fleet, limit: int) -> tuple[list[Row], int]:
    """The first rows, and how many more there are."""
    held = memory_usage(fleet)
    count = len(held.groups) + len(held.holders) + len(held.others) + len({owner.kind for owner, _ in held.others})
    count += len(held.departed) + bool(held.departed)
    return list(islice(_rows(fleet), limit)), max(0, count - limit)


def _rows(fleet: Fleet) -> Iterator[Row]:
    held = memory_usage(fleet)
    for group in held.groups:
        yield _group_row(fleet, group)
        yield from (_holder_row(fleet, holder) for holder in group.holders)
    if held.departed:
        total = size(sum(instance.figures.size for _, instance in held.departed))
        yield Row("departed", "Agents that are no longer listed", figure=total, style="heading")
        yield from (_departed_row(fleet, *each) for each in held.departed)
    headings = {
        OwnerKind.DAEMON: "The daemon and its shared servers",
        OwnerKind.TERMINAL: "Paseo's terminals",
        OwnerKind.AGENT: "Markers that this daemon does not know",
    }
    for kind, heading in headings.items():
        if others := [(owner, instance) for owner, instance in held.others if owner.kind == kind]:
            yield Row(kind, heading, figure=size(sum(each.figures.size for _, each in others)), style="heading")
            yield from (_other_row(fleet, owner, instance) for owner, instance in others)


def _group_row(fleet: Fleet, group: WorkspaceMemory) -> Row:
    label = f"Reclaim {len(closable(fleet, group.workspace_id))}"
    show_crew = on_page.SHOW_WORKSPACE.button(fleet, group.workspace_id)
    buttons = [on_memory.RECLAIM.button(fleet, group.workspace_id, True, label), show_crew]
    if server := fleet.daemon.server:
        # The desktop app has no address for a workspace, so it opens at the workspace's largest agent.
        web = agent.workspace_link(server.server_id, group.workspace_id, fleet.settings.paseo_web_url)
        desktop = agent_rows.open_in_paseo(fleet, group.holders[0].agent.id)
        buttons += link("Open in Paseo", web) if web and group.workspace_id else desktop
    at, at_label = max(holder.last_used for holder in group.holders)
    cost = cost_text(workspace_spend(fleet, group.workspace_id)) if group.workspace_id else ""
    return Row(
        f"workspace:{group.workspace_id}",
        words.shortened(group.label),
        facts=(counted(len(group.holders), "instance"), *filter(None, [cost])),
        at=at,
        at_label=at_label,
        figure=_total(group.holders),
        buttons=present(*buttons),
        select=show_crew,
        style="heading",
    )


def _holder_row(fleet: Fleet, holder: AgentMemory) -> Row:
    agent_id = holder.agent.id
    return reused(fleet, (_holder_row, agent_id), [agent_id], lambda: _new_holder_row(fleet, holder))


def _new_holder_row(fleet: Fleet, holder: AgentMemory) -> Row:
    agent, instance = holder.agent, holder.instance
    notes = [Note(heaviest(instance))]
    stale, objection = reclaim.is_stale(fleet, agent), reclaim.objection(fleet, agent)
    if stale and objection:
        notes.append(Note(f"Long unused, but {objection}", "gray"))
    elif stale:
        notes.append(Note("Can close" if fleet.cpu(agent.id) is not None else "Can close (CPU use unknown)", "green"))
    if reclaim.has_leftovers(fleet, agent):
        notes.append(Note(_leftovers(fleet, agent), "orange"))
    if runaway := runaways(fleet).get(agent.id):
        notes.append(Note(f"It {runaway_reason(fleet, runaway)}", "red"))
    can_close, close = stale and not objection, on_agent.CLOSE.button(fleet, agent, True)
    at, at_label = holder.last_used
    return Row(
        agent.id,
        words.shortened(agent.name),
        agent_rows.badge(fleet, agent) if fleet.daemon.server else None,
        (*_facts(instance, fleet.cpu(agent.id)), agent.runtime, _own_directory(fleet, agent)),
        at=at,
        at_label=at_label,
        figure=measured_size(instance.figures.size, instance.estimated),
        notes=tuple(notes),
        buttons=present(
            on_memory.END_LEFTOVERS.button(fleet, agent, True),
            close and replace(close, primary=can_close),
            on_page.SHOW_AGENT.button(fleet, agent),
            *agent_rows.open_in_paseo(fleet, agent.id),
        ),
        select=on_page.OPEN_AGENT.button(fleet, agent),
        style="highlight" if can_close else "",
    )


def _own_directory(fleet: Fleet, agent: Agent) -> str:
    """The agent's directory, or empty if it is the workspace's, which the heading already names."""
    workspace = fleet.daemon.workspaces.get(agent.workspace_id or "")
    return "" if workspace and workspace.directory == agent.cwd else agent.cwd


def _leftovers(fleet: Fleet, agent: Agent) -> str:
    if not agent.loaded:
        return "Leftovers: these outlived their agent"
    members = reclaim.leftovers(fleet, agent.id)
    held = size(sum(member.figures.size for member in members))
    return f"Leftovers: {words.processes(len(members))} from before it was last started, holding {held}"


def _departed_row(fleet: Fleet, known: KnownAgent, instance: Instance) -> Row:
    return Row(
        known.id,
        known.name,
        DEPARTED,
        (*_facts(instance, fleet.cpu(known.id)), fleet.workspace_label(known.workspace_id)),
        figure=measured_size(instance.figures.size, instance.estimated),
        notes=(Note(heaviest(instance)),),
        buttons=present(on_memory.END_LEFTOVERS_OF_DEPARTED.button(fleet, known, True)),
    )


def _other_row(fleet: Fleet, owner: Owner, instance: Instance) -> Row:
    return Row(
        f"{owner.kind}:{owner.id}",
        owner_name(fleet, owner),
        facts=_facts(instance, instance.cpu if fleet.recent_sample else None),
        figure=measured_size(instance.figures.size, instance.estimated),
        notes=(Note(heaviest(instance)),),
        buttons=present(on_memory.IDENTIFY.button(fleet, owner.id, True)) if owner.kind == OwnerKind.AGENT else (),
    )


def _total(holders: Sequence[AgentMemory]) -> str:
    instances = [holder.instance for holder in holders]
    return measured_size(sum(each.figures.size for each in instances), any(each.estimated for each in instances))


def _facts(instance: Instance, cpu: float | None) -> tuple[str, ...]:
    figures = instance.figures
    swap = (f"{size(figures.swap)} in swap",) if figures.swap else ()
    cpu_text = "CPU unknown" if cpu is None else f"{cpu:.0f}% CPU"
    up = () if instance.uptime is None else (f"up {humanize.naturaldelta(instance.uptime)}",)
    return words.processes(len(instance.members)), f"{size(figures.resident)} resident", *swap, cpu_text, *up


def heaviest(instance: Instance) -> str:
    """The heaviest process, then the next few with repeats folded."""
    first, *rest = instance.members
    by_name = defaultdict(list)
    for member in rest:
        by_name[member.name].append(member.figures.size)
    folded = sorted(by_name.items(), key=lambda pair: -sum(pair[1]))
    parts = [f"{first.name} {size(first.figures.size)}"]
    parts += [f"{f'{len(sizes)} × ' * (len(sizes) > 1)}{name} {size(sum(sizes))}" for name, sizes in folded[:HEAVIEST]]
    if unnamed := sum(len(sizes) for _, sizes in folded[HEAVIEST:]):
        parts.append(f"{unnamed} more")
    return " · ".join(parts)


def shortage_row(fleet: Fleet, *buttons: Button | None) -> Row:
    title = f"{size(memory_shortage(fleet) or 0)} is free, under the floor of {size(fleet.settings.memory_floor)}"
    return Row("memory", title, LOW_MEMORY, buttons=present(_reclaim_all(fleet, prominent=True), *buttons))


def _reclaim_all(fleet: Fleet, prominent: bool = False) -> Button | None:
    return on_memory.RECLAIM.button(fleet, None, prominent, f"Reclaim {size(reclaim.held_by(fleet, closable(fleet)))}")


def runaway_row(fleet: Fleet, item: InboxItem, runaway: Runaway) -> Row:
    agent, instance = runaway.agent, runaway.instance
    return Row(
        item.id,
        shortened(agent.name),
        TOO_LARGE if runaway.too_large else GROWING,
        (fleet.workspace_label(agent.workspace_id), agent.runtime),
        at=item.since,
        figure=measured_size(instance.figures.size, instance.estimated),
        notes=(Note(f"It {runaway_reason(fleet, runaway)}."), Note(heaviest(instance))),
        buttons=present(
            on_agent.STOP.button(fleet, agent, True),
            on_agent.CLOSE.button(fleet, agent, True),
            on_memory.END_LEFTOVERS.button(fleet, agent, True),
            on_memory.ACKNOWLEDGE_ALARM.button(fleet, agent, True),
            on_page.SHOW_MEMORY.button(fleet, None),
        ),
        select=on_page.OPEN_AGENT.button(fleet, agent),
    )


def measures(fleet: Fleet) -> tuple[str, ...]:
    """The memory measures that this system can chart. There are none until the first sample."""
    if not fleet.sample:
        return ()
    return ("Resident",) if memory_usage(fleet).figures.commit is None else ("Commit", "Resident")


@live()
def memory_totals(context: Context, drawn: tuple[str, ...]) -> Board:
    """The Memory page's head. It reruns the page if the charts' controls were `drawn` for other measures."""
    fleet = context.fleet
    redraw = None if measures(fleet) == drawn else on_page.REDRAW.button(fleet, " ".join(measures(fleet)))
    board = Board(title="Memory", auto_press=redraw)
    if not fleet.daemon.local:
        return replace(board, notices=[Notice(ELSEWHERE, "orange")])
    if not fleet.sample:
        return replace(board, caption="Taking the first sample…")
    reclaim_all = _reclaim_all(fleet)
    return replace(
        board,
        rows=[] if memory_shortage(fleet) is None else [shortage_row(fleet)],
        buttons=present(
            reclaim_all and replace(reclaim_all, primary=True),
            on_memory.SAMPLE_NOW.button(fleet, None),
            *link("CSV", "/_ops/memory.csv"),
        ),
        caption=sample_line(fleet, fleet.sample),
        tiles=memory_tiles(fleet, fleet.sample.host),
    )


@live()
def memory_instances(context: Context, limit: int) -> Board:
    rows, more = memory_rows(context.fleet, limit) if context.fleet.sample else ([], 0)
    return Board(rows, more=more, empty="No agent has a process now. One that Paseo loads will show here.")
