"""The Inbox's live views."""

from dataclasses import replace

from paseo_ops.crew.state import State
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.hosts import elsewhere
from paseo_ops.fleet.progress import todo_counts
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.views import joined_inbox
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.lists import MARK_ALL_AS_SEEN
from paseo_ops.views.hosts_view import unknown_hosts
from paseo_ops.views.inbox_view import EVERYTHING, InboxQuery, delivery_row, filtered_deliveries, filtered_inbox
from paseo_ops.views.live import Context, live
from paseo_ops.views.pages.settings import first_run
from paseo_ops.views.rows import Board, Notice
from paseo_ops.views.tiles import unless_all_zero
from paseo_ops.words import counted


@live()
def inbox_preface(context: Context) -> Board:
    fleet = context.fleet
    board = Board() if fleet.states or fleet.todos or fleet.peers else first_run.build(context, True)
    unknown = unknown_hosts(fleet)
    return replace(board, notices=[*board.notices, Notice(unknown, "orange")]) if unknown else board


@live()
def inbox_counts(context: Context, query: InboxQuery) -> Board:
    return Board(tiles=unless_all_zero(joined_inbox.tiles(context.fleet, query)))


@live()
def inbox_needs(context: Context, query: InboxQuery, limit: int) -> Board:
    fleet = context.fleet
    rows, more = joined_inbox.needs(fleet, limit, query)
    return Board(rows, more=more, empty="" if rows else _nothing_needed(fleet, query))


@live()
def inbox_to_review(context: Context, query: InboxQuery, limit: int) -> Board:
    fleet = context.fleet
    found = filtered_deliveries(fleet, query)
    context.services.archive_fetcher.want(run.agent_id for _, run in found[:limit])
    rows = [*(delivery_row(fleet, each) for each in found[:limit]), *joined_inbox.reviews_elsewhere(fleet, query)]
    return Board(rows, heading="To review", count=len(found), more=len(found[limit:])) if rows else Board()


@live()
def inbox_results(context: Context, query: InboxQuery, limit: int) -> Board:
    fleet = context.fleet
    rows, more = joined_inbox.results(fleet, limit, query)
    if not rows:
        return Board()
    return Board(
        rows,
        heading="Unread results",
        count=len(rows) + more,
        buttons=present(MARK_ALL_AS_SEEN.button(fleet, query)) if any(unseen(fleet, query)) else (),
        more=more,
    )


def unseen(fleet: Fleet, query: InboxQuery) -> tuple[list[Agent], list[Agent]]:
    """The agents with unread results, and those with failures, that the filters leave."""
    box = filtered_inbox(fleet, query)
    failures = [item.agent for item in box.needs if item.agent and item.kind in ("failure", "dropped", "cut_off")]
    return [item.agent for item in box.results if item.agent], failures


def _nothing_needed(fleet: Fleet, query: InboxQuery) -> str:
    """The one line in place of the first list: why it is empty, and what is going on."""
    if not fleet.daemon.connected:
        return "Unknown while the daemon is away."
    if query != EVERYTHING:
        reviews = filtered_deliveries(fleet, query) or joined_inbox.reviews_elsewhere(fleet, query)
        return "" if reviews or joined_inbox.results(fleet, 1, query).rows else "Nothing here matches the filters."
    if elsewhere(fleet).unknown:
        calm = "Nothing on the hosts that answer."
    elif waiting := joined_inbox.to_review_count(fleet):
        calm = f"{counted(waiting, 'delivery waits', 'deliveries wait')} for your review."
    else:
        calm = "Nobody needs you right now."
    counts = {"working": len(fleet.in_state.get(State.WORKING, ())), "queued": todo_counts(fleet)["queued"]}
    going_on = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    return f"{calm} {going_on}." if going_on else calm
