"""What an opened agent row adds from the daemon and the run history."""

from dataclasses import replace

from paseo_ops.daemon import timeline
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.errors import DaemonError
from paseo_ops.fleet import run_rows
from paseo_ops.fleet.rows import Block, Button, Row, look
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.fleet.words import shortened
from paseo_ops.ui import session

CARDS_SHOWN = 3
LONGEST_MESSAGE = 20_000
HEADING = "Latest messages"


def opened(fleet: Fleet, row: Row, agent: Agent) -> Row:
    blocks, buttons = [*row.blocks], [*row.buttons]
    if served := fleet.runs.get(agent.id):
        todo, run = served
        blocks += map(run_rows.card_block, session.services().cards.of_run(run.id, CARDS_SHOWN))
        buttons.append(look("Show the todo", "show-todo", todo.id))
    if not fleet.daemon.connected:
        blocks.append(Block(HEADING, "They cannot be read while the daemon is away."))
    elif agent.loaded:
        blocks += _messages(agent)
    elif not agent.archived_at:
        start = Button("Start the agent and read them", "wake", (agent.id,))
        blocks.append(Block(HEADING, "This agent is not loaded, and reading its messages starts it.", button=start))
    return replace(row, opened=True, blocks=tuple(blocks), buttons=tuple(buttons))


def _messages(agent: Agent) -> list[Block]:
    try:
        items = session.services().lookups.messages(agent)
    except DaemonError as error:
        return [Block(HEADING, str(error))]
    if not items:
        return [Block(HEADING, "Reading…" if items is None else "None yet.")]
    return [
        Block("It was told" if item.type == timeline.USER else "It said", shortened(item.text, LONGEST_MESSAGE))
        for item in items
    ]
