"""The sidebar as data."""

from paseo_ops.crew.state import State
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.fleet.summary import Summary, active_crews
from paseo_ops.views.agent_rows import BADGES
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.rows import Row
from paseo_ops.words import counted, shortened

CREWS_LISTED = 30


def memory_line(figures: Summary) -> str:
    return f"{counted(figures.instances, 'instance')} · {figures.held}" if figures.held else "Memory unknown"


@derived
def crew_rows(fleet: Fleet) -> list[Row]:
    crews = active_crews(fleet)
    rows = [_row(fleet, fleet.agents[root_id], state) for root_id, state in crews[:CREWS_LISTED]]
    if unlisted := len(crews) - len(rows):
        rows.append(Row("more", f"{unlisted:,} more, on Crew", select=on_page.SHOW_ACTIVE.button(fleet, None)))
    return rows


def _row(fleet: Fleet, root: Agent, state: State) -> Row:
    workspace, select = fleet.workspace_label(root.workspace_id), on_page.SHOW_CREW.button(fleet, root.id)
    return Row(root.id, shortened(root.name, 80), BADGES[state], (workspace,), select=select)
