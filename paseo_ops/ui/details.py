"""What an opened agent row adds from the daemon and the run history."""

from dataclasses import replace

from paseo_ops.daemon import timeline
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.errors import DaemonError
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.ui import session
from paseo_ops.views import run_rows
from paseo_ops.views.controls import agents as on_agent
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls.control import present
from paseo_ops.views.rows import Block, Row
from paseo_ops.words import shortened

CARDS_SHOWN = 3
LONGEST_MESSAGE = 20_000
HEADING = "Latest messages"


def opened(fleet: Fleet, row: Row, agent: Agent) -> Row:
    blocks, buttons = [*row.blocks], [*row.buttons]
    if served := fleet.runs.get(agent.id):
        todo, run = served
        blocks += map(run_rows.card_block, session.services().stored.cards.of_run(run.id, CARDS_SHOWN))
        buttons += present(on_page.SHOW_TODO.button(fleet, todo.id))
    if not fleet.daemon.connected:
        blocks.append(Block(HEADING, "They cannot be read while the daemon is away."))
    elif agent.loaded:
        blocks += _messages(agent)
    elif start := on_agent.WAKE.button(fleet, agent):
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
