"""The memory sample as a file for a spreadsheet."""

import csv
import io

from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.holdings import holdings, owner_name
from paseo_ops.fleet.liveness import is_dead
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.memory.model import Figures, Instance
from paseo_ops.words import inert

MEMORY_CSV = "/_ops/memory.csv"


def memory_csv(fleet: Fleet) -> bytes:
    """With a byte order mark, without which Excel misreads anything but ASCII."""
    text = io.StringIO()
    table = csv.writer(text)
    names = "workspace title agent_id status runtime directory last_used"
    table.writerow(f"{names} processes commit_bytes resident_bytes swap_bytes cpu_percent estimated".split())

    def write(texts: list[str], instance: Instance) -> None:
        figures: Figures = instance.figures
        cpu = None if instance.cpu is None else round(instance.cpu, 1)
        table.writerow([*map(inert, texts), len(instance.members), *figures, cpu, int(instance.estimated)])

    held = holdings(fleet)
    for group in held.groups:
        for holder in group.holders:
            agent, used = holder.agent, holder.last_used[0].isoformat(timespec="seconds")
            status = _status(fleet, agent)
            write([group.label, agent.name, agent.id, status, agent.runtime, agent.cwd, used], holder.instance)
    for known, instance in held.departed:
        write([fleet.workspace_label(known.workspace_id), known.name, known.id, "Gone", "", "", ""], instance)
    for owner, instance in held.others:
        write(["", owner_name(fleet, owner), "", "", "", "", ""], instance)
    return text.getvalue().encode("utf-8-sig")


def _status(fleet: Fleet, agent: Agent) -> str:
    return "Archived" if agent.archived_at else "Dead" if is_dead(fleet, agent) else fleet.states[agent.id].label
