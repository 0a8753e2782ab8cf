"""The Crew page's live views."""

import math

from paseo_ops.fleet.cost import workspace_spend
from paseo_ops.views.agent_facts import spend_text
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.crew_view import CrewQuery, crew_view
from paseo_ops.views.live import Context, live
from paseo_ops.views.rows import Board
from paseo_ops.views.tiles import unless_all_zero

COLUMNS = ("Agent", "Current step", "Time", "Cost")


@live()
def crew_counts(context: Context, query: CrewQuery) -> Board:
    return Board(tiles=unless_all_zero(crew_view(context.fleet, query).tiles))


@live()
def crew(context: Context, query: CrewQuery) -> Board:
    fleet = context.fleet
    context.services.archive_fetcher.want([query.selected])
    view, footnote = crew_view(fleet, query), ""
    if not fleet.daemon.connected:
        empty = "Unknown while the daemon is away."
    elif query.search or query.states or query.project:
        empty = "No agent matches. Clear the search or the project, or press a chosen state again."
    else:
        empty = "No agents here yet. Start one in Paseo, or launch a todo."
    if not query.project and (spend := spend_text(workspace_spend(fleet, query.workspace_id))):
        footnote = f"{'This workspace, with its descendants' if query.workspace_id else 'All workspaces'}: {spend}"
    return Board(view.rows, columns=COLUMNS, more=view.more, empty=empty, footnote=footnote)


def _due(context: Context, chosen_at: float | None) -> str | None:
    return context.services.auto_open.due(chosen_at or -math.inf) if context.can_act else None


@live(stamp=_due)
def new_workspace(context: Context, chosen_at: float | None) -> Board:
    """Opens a workspace that has appeared since the person last chose what the Crew page shows."""
    workspace_id = _due(context, chosen_at)
    return Board(auto_press=on_page.AUTO_OPEN.button(context.fleet, workspace_id) if workspace_id else None)
