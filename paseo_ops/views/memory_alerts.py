"""Low memory and runaway agents, as rows for the Inbox and for Memory."""

from paseo_ops.fleet import reclaim
from paseo_ops.fleet.inbox import InboxItem
from paseo_ops.fleet.memory import Runaway, closable, memory_shortage, runaway_reason
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.views.controls import agents as on_agent
from paseo_ops.views.controls import memory as on_memory
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls.control import present
from paseo_ops.views.memory_view import heaviest, measured_size
from paseo_ops.views.rows import Badge, Button, Note, Row
from paseo_ops.words import shortened, size

LOW_MEMORY = Badge("Low memory", "red", "memory")
TOO_LARGE = Badge("Too large", "red", "memory")
GROWING = Badge("Growing fast", "red", "trending_up")


def shortage_row(fleet: Fleet, *buttons: Button | None) -> Row:
    floor = size(fleet.settings.memory_floor)
    reclaim_all = on_memory.RECLAIM.button(
        fleet, None, True, f"Reclaim {size(reclaim.held_by(fleet, closable(fleet)))}"
    )
    title = f"{size(memory_shortage(fleet) or 0)} is free, under the floor of {floor}"
    return Row("memory", title, LOW_MEMORY, buttons=present(reclaim_all, *buttons))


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
