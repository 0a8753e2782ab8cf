"""What the pages and the journal say of an agent's turns, and a way to end a simulated turn when a test chooses."""

import asyncio
from contextlib import contextmanager

from paseo_ops.demo.script import play
from paseo_ops.fleet.inbox import inbox
from paseo_ops.views import agent_rows
from tests.support.waiting import until


def go_on(sim, simulated, script):
    """Has a turn that is asleep go on with this script."""
    sim.do(lambda: asyncio.create_task(play(simulated, script)))


def told(services, simulated):
    """Its badge, then the kinds of its Inbox items."""
    fleet = services.fleet()
    if not (agent := fleet.agents.get(simulated.id)):
        return None
    box = inbox(fleet)
    kinds = [item.kind for item in (*box.needs, *box.results) if item.agent and item.agent.id == agent.id]
    return agent_rows.badge(fleet, agent).label, *kinds


def journal_of(services, simulated):
    """Oldest first."""
    return services.stored.journal.of_agent(simulated.id, 1_000)[::-1]


def outcomes(services, simulated):
    return [turn.outcome for turn in journal_of(services, simulated)]


def becomes(read, expected, context=""):
    try:
        until(lambda: read() == expected)
    except AssertionError:
        raise AssertionError(f"It is {read()}, and not {expected}. {context}") from None


@contextmanager
def full_journal(services):
    """No bookmark can be written or removed, and so no turn either."""
    changes = ("INSERT", "UPDATE", "DELETE")
    with services.database.writing() as sql:
        for each in changes:
            sql.execute(f"CREATE TRIGGER no_{each} BEFORE {each} ON bookmarks BEGIN SELECT RAISE(FAIL, 'full'); END")
    yield
    with services.database.writing() as sql:
        for each in changes:
            sql.execute(f"DROP TRIGGER no_{each}")


def is_heard_working(services, simulated):
    bookmark = services.stored.journal.bookmarks.get(simulated.id)
    return bookmark and bookmark.open and bookmark.open.id == simulated.turn_id and not bookmark.behind
