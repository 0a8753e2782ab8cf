"""The sidebar as data."""

from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.fleet.summary import Summary, summary
from paseo_ops.views.agent_rows import BADGES
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.rows import Row
from paseo_ops.words import counted, shortened


def memory_line(figures: Summary) -> str:
    return f"{counted(figures.instances, 'instance')} · {figures.held}" if figures.held else "Memory unknown"


def crew_rows(fleet: Fleet) -> list[Row]:
    figures = summary(fleet)
    rows = [
        Row(
            crew.root_id,
            shortened(crew.name, 80),
            BADGES[crew.state],
            (crew.workspace,),
            select=on_page.SHOW_CREW.button(fleet, crew.root_id),
        )
        for crew in figures.crews
    ]
    if unlisted := (figures.active_crews or 0) - len(rows):
        rows.append(Row("more", f"{unlisted:,} more, on Crew", select=on_page.SHOW_ACTIVE.button(fleet, None)))
    return rows
