"""What lists add to an agent's row: its todo's status, its last result and its cost. Also matches it to a search."""

from paseo_ops.crew.ledger import Spend
from paseo_ops.crew.state import State
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.deliveries import to_review
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos.markers import without_markers
from paseo_ops.views import agent_rows, run_rows
from paseo_ops.views.markup.first_lines import first_lines
from paseo_ops.views.rows import Badge, Note
from paseo_ops.words import has_terms, size


def badge(fleet: Fleet, agent: Agent) -> Badge:
    """An agent's badge in a list. While its todo is unsettled, the run's status replaces Ready or Idle."""
    own, todo_run = agent_rows.badge(fleet, agent), fleet.runs.get(agent.id)
    at_rest = own in (agent_rows.BADGES[State.READY], agent_rows.BADGES[State.IDLE])
    if not (at_rest and todo_run and todo_run.run is todo_run.todo.run and not todo_run.todo.deleted_at):
        return own
    return (
        own if todo_run.todo.done and todo_run.todo.id not in to_review(fleet) else run_rows.badge(fleet, todo_run.run)
    )


def result_notes(fleet: Fleet, agent: Agent) -> list[Note]:
    """The first lines of the agent's unread result."""
    if fleet.states.get(agent.id) != State.READY or not (turn := fleet.turn_of(agent)):
        return []
    return [Note(text, quoted=True)] if (text := first_lines(without_markers(turn.last_message))) else []


def matches(fleet: Fleet, agent: Agent, terms: list[str], *more: str) -> bool:
    if not terms:
        return True
    labels = (f"{key}={value}" for key, value in agent.labels.items())
    workspace = fleet.workspace_label(agent.workspace_id)
    return has_terms(terms, agent.name, agent.id, agent.runtime, agent.cwd, workspace, *labels, *more)


def cost_text(spend: Spend) -> str:
    """A cost in dollars, or empty if no agent reports one: unknown is not zero."""
    share = "" if spend.reporting == spend.agents else f" ({spend.reporting} of {spend.agents} report cost)"
    return f"${spend.dollars:,.2f}{share}" if spend.reporting else ""


def spend_text(spend: Spend) -> str:
    return ", ".join(filter(None, (cost_text(spend), size(spend.memory) if spend.memory else "")))
