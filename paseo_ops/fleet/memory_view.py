"""The Memory page as data."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from paseo_ops.daemon import links
from paseo_ops.fleet import agent_rows, reclaim, words
from paseo_ops.fleet.cost import workspace_spend
from paseo_ops.fleet.holdings import Group, Holder, holdings
from paseo_ops.fleet.rows import Button, Note, Row, Tile, link, look
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.fleet.words import counted, size
from paseo_ops.memory.model import Figures, Host, Instance, Kind, Owner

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
    buttons = []
    if closable := reclaim.reclaimable(fleet, (holder.agent for holder in group.holders)):
        buttons.append(Button(f"Reclaim {len(closable)}", "reclaim", (group.workspace_id,), prominent=True))
    if group.workspace_id:
        buttons.append(look("Crew", "show-crew", group.workspace_id, prominent=True))
    if server := fleet.daemon.server:
        # The desktop app has no address for a workspace, so it opens at the workspace's largest agent.
        web = links.workspace_link(server.server_id, group.workspace_id, fleet.settings.paseo_web_url)
        desktop = agent_rows.open_in_paseo(fleet, group.holders[0].agent.id)
        buttons += link("Open in Paseo", web) if web and group.workspace_id else desktop
    at, at_label = max(holder.last_used for holder in group.holders)
    cost = workspace_spend(fleet, group.workspace_id).cost_text if group.workspace_id else ""
    return Row(
        f"workspace:{group.workspace_id}",
        words.shortened(group.label),
        facts=(counted(len(group.holders), "instance"), *filter(None, [cost])),
        at=at,
        at_label=at_label,
        figure=size(group.figures.size),
        buttons=tuple(buttons),
        style="heading",
    )


def _holder_row(fleet: Fleet, holder: Holder) -> Row:
    agent, instance = holder.agent, holder.instance
    notes, buttons = [Note(_heaviest(instance))], []
    stale, objection = reclaim.is_stale(fleet, agent), reclaim.objection(fleet, agent)
    if stale and objection:
        notes.append(Note(f"Long unused, but {objection}", "gray"))
    elif stale:
        notes.append(Note("Can close" if fleet.cpu(agent.id) is not None else "Can close (CPU use unknown)", "green"))
    if reclaim.has_leftovers(fleet, agent):
        notes.append(Note("Leftovers: these outlived their agent", "orange"))
        buttons.append(Button("End leftovers", "leftovers", (agent.id,), prominent=True))
    elif agent.loaded and fleet.daemon.connected:
        buttons.append(Button("Close", "close", (agent.id,), prominent=True))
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
        buttons=(*buttons, look("Show in Crew", "show-agent", agent.id), *agent_rows.open_in_paseo(fleet, agent.id)),
        style="highlight" if stale and not objection else "",
    )


def _other_name(fleet: Fleet, owner: Owner) -> str:
    names = {Kind.DAEMON: "Paseo daemon", Kind.TERMINAL: f"Terminals of {fleet.workspace_label(owner.id)}"}
    return words.shortened(names.get(owner.kind, f"Agent {owner.id}"))


def _other_row(fleet: Fleet, owner: Owner, instance: Instance) -> Row:
    return Row(
        f"{owner.kind}:{owner.id}",
        _other_name(fleet, owner),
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


def memory_csv(fleet: Fleet) -> bytes:
    """With a byte order mark, without which Excel misreads anything but ASCII."""
    text = io.StringIO()
    table = csv.writer(text)
    names = "workspace title agent_id status runtime directory last_used"
    table.writerow(f"{names} processes commit_bytes resident_bytes swap_bytes cpu_percent".split())

    def write(texts: list[str], instance: Instance) -> None:
        figures: Figures = instance.figures
        cpu = None if instance.cpu is None else round(instance.cpu, 1)
        table.writerow([*map(_inert, texts), len(instance.members), *figures, cpu])

    held = holdings(fleet)
    for group in held.groups:
        for holder in group.holders:
            agent, used = holder.agent, holder.last_used[0].isoformat(timespec="seconds")
            status = agent_rows.badge(fleet, agent).label
            write([group.label, agent.name, agent.id, status, agent.runtime, agent.cwd, used], holder.instance)
    for owner, instance in held.others:
        write(["", _other_name(fleet, owner), "", "", "", "", ""], instance)
    return text.getvalue().encode("utf-8-sig")


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@")) else text
