"""The route that `conversation.js` waits on.

Streamlit would send a whole conversation again for each word added to it. Here a tab names the passages that it has,
and gets only the others.
"""

import asyncio
import time
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from paseo_ops.backend import Backend
from paseo_ops.daemon.agent import Agent
from paseo_ops.errors import OpsError
from paseo_ops.fleet.endings import Ending, by_turn, endings
from paseo_ops.turns.conversation import Conversation
from paseo_ops.views.conversation_view import Passage, Reader, journal_passages, live_passages
from paseo_ops.web.revisions import LONGEST_WAIT
from paseo_ops.web.site import Site
from paseo_ops.workers.conversations import PAGE

JOURNAL = "journal"
JOURNAL_PAGE = 10
LOOK_EVERY = 0.06
LONGEST_QUERY = 4 << 20


class Query(BaseModel):
    agent: str
    stamp: str = ""
    """Of the last answer. The next waits until it would differ."""
    source: str = ""
    """The timeline's epoch, or the journal. What follows holds only within one source."""
    since: int | None = Field(None, ge=0, le=1 << 50)
    """Where the tab's part begins: a step's number, or how many turns back in the journal."""
    older: bool = False
    has: frozenset[str] = frozenset()
    opened: frozenset[str] = frozenset()
    whole: frozenset[str] = frozenset()


def conversation_route(site: Site) -> Route:
    async def respond(request: Request) -> Response:
        if not 0 < int(request.headers.get("content-length", 0)) <= LONGEST_QUERY:
            return PlainTextResponse("Send a JSON query of at most 4 MB, with its length.", 400)
        try:
            query = Query.model_validate_json(await request.body())
        except (ValidationError, ClientDisconnect):
            return PlainTextResponse("That is not a query for a conversation.", 400)
        services, deadline = site.services, time.monotonic() + LONGEST_WAIT
        while (stamp := _stamp(services, query.agent)) == query.stamp:
            if time.monotonic() > deadline:
                return Response(status_code=204)
            await asyncio.sleep(LOOK_EVERY)
        actor = site.access.actor(request.cookies)
        return await run_in_threadpool(_response, services, query, stamp, bool(actor and actor.can_act))

    return Route("/_ops/conversation", respond, methods=["POST"])


def _stamp(services: Backend, agent_id: str) -> str:
    fleet = services.fleet()
    if not (agent := fleet.agents.get(agent_id)):
        return "unknown"
    turn, served = fleet.latest_turns.get(agent_id), fleet.runs.get(agent_id)
    revision = services.lookups.conversations.revision(agent_id)
    requests = [request.id for request in agent.pending_permissions]
    state = (fleet.daemon.connected, agent.loaded, agent.status, agent.active_turn, requests)
    return repr((state, revision, turn and turn.id, served and served.run.cursor.turns))


def _response(services: Backend, query: Query, stamp: str, can_act: bool) -> Response:
    try:
        if not (agent := services.fleet().agents.get(query.agent)):
            raise OpsError("This agent no longer exists.")
        passages, place = _read(services, agent, query, can_act)
    except OpsError as error:
        return PlainTextResponse(str(error), 503)
    answer = {
        **place,
        "stamp": "" if any(each.provisional for each in passages) else stamp,
        "order": [(each.key, each.digest) for each in passages],
        "new": {each.digest: each.json for each in passages if each.digest not in query.has},
    }
    return JSONResponse(answer, headers={"Cache-Control": "no-store"})


def _read(services: Backend, agent: Agent, query: Query, can_act: bool) -> tuple[list[Passage], dict[str, Any]]:
    conversation = services.lookups.conversations.read(agent.id)
    source = conversation.epoch if conversation else JOURNAL
    if source != query.source:
        query = Query(agent=agent.id)
    if conversation and query.since is not None:
        conversation = services.lookups.conversations.read(agent.id, query.since, PAGE if query.older else 0)
    reader = Reader(can_act, query.opened, query.whole)
    if conversation:
        return _from_the_timeline(services, agent, conversation, query, reader)
    count = (query.since or 0) + (JOURNAL_PAGE if query.older or not query.since else 0)
    written = _written(services, agent, count + 1)
    place = {"source": JOURNAL, "since": count, "hasOlder": len(written) > count}
    return journal_passages(written[:count], reader), place


def _from_the_timeline(
    services: Backend, agent: Agent, conversation: Conversation, query: Query, reader: Reader
) -> tuple[list[Passage], dict[str, Any]]:
    steps = conversation.steps
    before = len(steps) - PAGE if query.since is None else sum(step.seq < query.since for step in steps)
    start = max(0, before - (PAGE if query.older else 0))
    # The journal can have turns that left nothing in the timeline.
    written = _written(services, agent, 2 * len(by_turn(steps[start:], ())) + JOURNAL_PAGE)
    place = {
        "source": conversation.epoch,
        "since": steps[start].seq if start < len(steps) else None,
        "hasOlder": start > 0 or conversation.has_older,
        "working": agent.running and not agent.pending_permissions and services.fleet().daemon.connected,
    }
    return live_passages(steps[start:], written, agent, reader), place


def _written(services: Backend, agent: Agent, limit: int) -> list[Ending]:
    served = services.fleet().runs.get(agent.id)
    cards = services.stored.cards.of_run(served.run.id, limit) if served else []
    return endings(services.stored.journal.of_agent(agent.id, limit), cards)[:limit]
