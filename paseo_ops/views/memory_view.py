"""The Memory page as data."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from paseo_ops import words
from paseo_ops.daemon import links
from paseo_ops.fleet import reclaim
from paseo_ops.fleet.cost import workspace_spend
from paseo_ops.fleet.holdings import Group, Holder, closable, holdings, owner_name
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.memory.model import Host, Instance, Kind, Owner
from paseo_ops.views import agent_rows
from paseo_ops.views.controls import agents as on_agent
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls.control import present
from paseo_ops.views.rows import Note, Row, Tile, link
from paseo_ops.views.spend import cost_text
from paseo_ops.words import counted, size

HEAVIEST = 4


def memory_tiles(fleet: Fleet, host: Host) -> list[Tile]:
    held = holdings(fleet)
    counts = f"{counted(len(held.holders), 'instance')} in {counted(len(held.groups), 'workspace')}"
    tiles = [
        Tile("Agents' resident" if held.figures.commit is None else "Agents' commit", size(held.figures.size), counts),
        Tile("Available", size(host.available), f"of {size(host.total)}"),
    ]
    if host.commit is not None and host.commit_limit is not None:
        enforced = "" if host.commit_enforced else ", not enforced"
        tiles.append(Tile("System commit", size(host.commit), f"limit {size(host.commit_limit)}{enforced}"))
    if host.container_limit is not None and host.container_used is not None:
        tiles.append(Tile("Container", size(host.container_used), f"limit {size(host.container_limit)}"))
    swap = (size(host.swap_used), f"of {size(host.swap_total)}") if host.swap_total else ("None", "")
    return [*tiles, Tile("Swap", *swap)]


@derived
def memory_rows(fleet: Fleet, limit: int) -> tuple[list[Row], int]:
    """The first rows, and how many more there are."""
    held = holdings(fleet)
    count = len(held.groups) + len(held.holders) + len(held.others) + len({owner.kind for owner, _ in held.others})
    return list(islice(_rows(fleet), limit)), max(0, count - limit)


def _rows(fleet: Fleet) -> Iterator[Row]:
    held = holdings(fleet)
    for group in held.groups:
        yield _group_row(fleet, group)
        yield from (_holder_row(fleet, holder) for holder in group.holders)
    headings = {
        Kind.DAEMON: "The daemon and its shared servers",
        Kind.TERMINAL: "Paseo's terminals",
        Kind.AGENT: "Markers that this daemon does not know",
    }
    for kind, heading in headings.items():
        if others := [(owner, instance) for owner, instance in held.others if owner.kind == kind]:
            yield Row(kind, heading, figure=size(sum(each.figures.size for _, each in others)), style="heading")
            yield from (_other_row(fleet, owner, instance) for owner, instance in others)


def _group_row(fleet: Fleet, group: Group) -> Row:
    buttons = [
        on_agent.RECLAIM.button(fleet, group.workspace_id, True, f"Reclaim {len(closable(fleet, group.workspace_id))}"),
        on_page.SHOW_WORKSPACE.button(fleet, group.workspace_id, True),
    ]
    if server := fleet.daemon.server:
        # The desktop app has no address for a workspace, so it opens at the workspace's largest agent.
        web = links.workspace_link(server.server_id, group.workspace_id, fleet.settings.paseo_web_url)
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
        figure=size(group.figures.size),
        buttons=present(*buttons),
        style="heading",
    )


def _holder_row(fleet: Fleet, holder: Holder) -> Row:
    agent, instance = holder.agent, holder.instance
    notes = [Note(_heaviest(instance))]
    stale, objection = reclaim.is_stale(fleet, agent), reclaim.objection(fleet, agent)
    if stale and objection:
        notes.append(Note(f"Long unused, but {objection}", "gray"))
    elif stale:
        notes.append(Note("Can close" if fleet.cpu(agent.id) is not None else "Can close (CPU use unknown)", "green"))
    if reclaim.has_leftovers(fleet, agent):
        notes.append(Note("Leftovers: these outlived their agent", "orange"))
    at, at_label = holder.last_used
    return Row(
        agent.id,
        words.shortened(agent.name),
        agent_rows.badge(fleet, agent) if fleet.daemon.server else None,
        (*_facts(instance, fleet.cpu(agent.id)), agent.runtime, agent.cwd),
        at=at,
        at_label=at_label,
        figure=size(instance.figures.size),
        notes=tuple(notes),
        buttons=present(
            on_agent.END_LEFTOVERS.button(fleet, agent, True),
            on_agent.CLOSE.button(fleet, agent, True),
            on_page.SHOW_AGENT.button(fleet, agent),
            *agent_rows.open_in_paseo(fleet, agent.id),
        ),
        style="highlight" if stale and not objection else "",
    )


def _other_row(fleet: Fleet, owner: Owner, instance: Instance) -> Row:
    return Row(
        f"{owner.kind}:{owner.id}",
        owner_name(fleet, owner),
        facts=_facts(instance, instance.cpu if fleet.recent_sample else None),
        figure=size(instance.figures.size),
        notes=(Note(_heaviest(instance)),),
    )


def _facts(instance: Instance, cpu: float | None) -> tuple[str, ...]:
    figures = instance.figures
    swap = (f"{size(figures.swap)} in swap",) if figures.swap else ()
    cpu_text = "CPU unknown" if cpu is None else f"{cpu:.0f}% CPU"
    return words.processes(len(instance.members)), f"{size(figures.resident)} resident", *swap, cpu_text


def _heaviest(instance: Instance) -> str:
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
