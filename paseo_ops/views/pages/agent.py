"""The live views of an agent's page, above and below its conversation."""

from paseo_ops.views.agent_foot import foot_rows
from paseo_ops.views.agent_header import header_row, relatives
from paseo_ops.views.changes_view import ShownBranch, branch_row
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls.targets import agent_name
from paseo_ops.views.live import Context, live
from paseo_ops.views.rows import Board, Link, Notice
from paseo_ops.views.sidebar import PAGES, address
from paseo_ops.words import shortened


@live()
def agent_header(context: Context, agent_id: str, was_known: bool) -> Board:
    """The agent's header. It reruns the page when the agent appears or goes, since the rest needs a known agent."""
    fleet = context.fleet
    context.services.archive_fetcher.want([agent_id])
    agent = fleet.agents.get(agent_id)
    redraw = None if was_known == bool(agent) else on_page.REDRAW.button(fleet, "known" if agent else "gone")
    if not agent:
        return Board(
            title="Agent",
            notices=[Notice(_why_unknown(context, agent_id), "orange")],
            links=[Link("Find it in Crew", address("crew"), PAGES["Crew"])],
            auto_press=redraw,
        )
    links = [Link(each.label, address(each.page, **each.query), each.icon) for each in relatives(fleet, agent_id)]
    return Board([header_row(fleet, agent_id)], title=shortened(agent.name, 140), links=links, auto_press=redraw)


@live()
def agent_branch(context: Context, shown: ShownBranch) -> Board:
    context.services.archive_fetcher.want([shown.agent_id])
    fleet = context.fleet
    todo_run = fleet.runs.get(shown.agent_id)
    title = todo_run.todo.title if todo_run else agent_name(fleet, shown.agent_id)
    return Board([branch_row(fleet, shown)] if context.can_act else (), title=shortened(title, 140))


@live()
def agent_foot(context: Context, agent_id: str) -> Board:
    return Board(foot_rows(context.fleet, agent_id, context.can_act) if agent_id in context.fleet.agents else ())


def _why_unknown(context: Context, agent_id: str) -> str:
    if not agent_id:
        return "This address names no agent. Open one by its title in the Inbox or in Crew."
    if not context.fleet.daemon.connected:
        return "This agent is unknown while the daemon is away."
    if not context.services.archive_fetcher.is_unknown(agent_id):
        return "Looking for it among the archived agents."
    return f"This daemon has no agent with the id {shortened(agent_id, 80)}. It was deleted, or is on another host."
