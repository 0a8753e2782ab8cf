"""An agent's conversation as passages: from the daemon while the agent is loaded, and else from the journal."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Literal
from weakref import WeakKeyDictionary

import humanize
from pydantic import BaseModel, Field

from paseo_ops.backend import Backend
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.timeline import (
    ASIDES,
    ASSISTANT,
    FAILURE_PREFIX,
    JOB_ENDED,
    NOTIFICATION,
    TOOL,
    USER,
    TimelineItem,
)
from paseo_ops.errors import OpsError
from paseo_ops.fleet.endings import TurnEnding, by_turn, endings, matched
from paseo_ops.todos.prompts import PROTOCOL
from paseo_ops.turns.conversation import REASONING, Conversation, ConversationStep
from paseo_ops.turns.model import Turn, TurnOutcome, without_quoted_code
from paseo_ops.views import agent_rows, run_rows, tool_calls
from paseo_ops.views.live import Context, live
from paseo_ops.views.markup import markdown
from paseo_ops.views.markup.safe import Html, as_typed, beginning
from paseo_ops.views.markup.sections import Rendered, Section, rest_label, shown
from paseo_ops.views.rows import Badge, Content, as_json
from paseo_ops.views.tool_calls import call_sections
from paseo_ops.words import counted, escape_controls, shortened
from paseo_ops.workers.lookups import PAGE

RENDERING_SECONDS = 0.4
"""The time budget for rendering Markdown. Past it, older messages are sent as plain text and rendered next time."""
MAX_SUBJECT = 200
PROTOCOL_START = PROTOCOL.partition(".")[0]
CALL_BADGES = {
    "running": Badge("Running", "blue", "autorenew"),
    "failed": Badge("Failed", "red", "error"),
    "canceled": Badge("Cancelled", "gray", "stop_circle"),
}
LEVELS = {"error": ("Error", "error"), "warning": ("Warning", "warning")}
"""The label and icon of an error or a notification."""
WAITING = Badge("Waiting for you", "orange", "front_hand")
UNFINISHED = Badge("Unfinished", "gray", "stop_circle")
OUTCOME_BADGES = {
    TurnOutcome.COMPLETED: Badge(TurnOutcome.COMPLETED.label, "green", "check_circle"),
    TurnOutcome.FAILED: Badge(TurnOutcome.FAILED.label, "red", "error"),
    TurnOutcome.STOPPED: agent_rows.STOPPED,
    TurnOutcome.CUT_OFF: agent_rows.CUT_OFF,
    TurnOutcome.UNKNOWN: Badge("Ended unseen", "gray", "visibility_off"),
}
JOURNAL = "journal"
JOURNAL_PAGE = 10


@dataclass(frozen=True)
class Passage:
    id: str
    kind: Literal["prompt", "reply", "line", "outcome", "card"]
    label: str = ""
    subject: str = ""
    icon: str = ""
    badge: Badge | None = None
    at: datetime | None = None
    folds: bool = False
    """Whether the passage is a line that can be unfolded. It has its `html` only while unfolded."""
    html: Html | None = None
    rest: str = ""
    """The label of the button that shows what was cut."""
    provisional: bool = False

    @cached_property
    def json(self) -> str:
        return as_json(self)


@dataclass(frozen=True)
class Reader:
    """What one tab may see, and which passages it has opened or asked to see whole."""

    sees_tools: bool
    opened: Collection[str] = ()
    whole: Collection[str] = ()
    render_by: float = field(default_factory=lambda: time.monotonic() + RENDERING_SECONDS)


_rendered: WeakKeyDictionary[ConversationStep, dict[tuple[bool, ...], Passage]] = WeakKeyDictionary()


def live_passages(
    steps: Sequence[ConversationStep], endings: Sequence[TurnEnding], agent: Agent, reader: Reader
) -> list[Passage]:
    passages = {step: _passage(step, agent.cwd, reader) for step in reversed(steps) if _has_content(step)}
    turns, active = [turn for turn in by_turn(steps, endings) if not _is_phantom(turn)], agent.active_turn
    running = agent.running and bool(turns) and (not active or active.turn_id == turns[-1][0].turn_id)
    ends = matched(turns[:-1] if running else turns, endings)
    found, asking = [], {request.call_id for request in agent.pending_permissions}
    for place, turn in enumerate(turns):
        ended = place < len(ends)
        ending = ends[place] if ended else None
        repeats = turn[-1].item.type == ASSISTANT and _is_its_error(turn[-1].text, ending)
        for step in turn[:-1] if repeats else turn:
            if step in passages:
                found.append(_with_call_status(passages[step], step.item, asking, ended and not _completed(ending)))
        if ended and any(step.item.type not in ASIDES for step in turn):
            found += _ending(f"after:{turn[-1].seq}", ending)
    return found


def journal_passages(endings: Sequence[TurnEnding], reader: Reader) -> list[Passage]:
    """A closed agent's conversation, from the journal: each turn's prompt, last message and outcome."""
    found = []
    for ending in reversed(endings):
        key = f"turn:{ending.turn.id}" if ending.turn else f"card:{ending.card and ending.card.position}"
        if ending.turn and ending.turn.prompt.strip():
            prompt = Passage(f"prompt:{key}", "prompt", "Prompt", at=ending.turn.started_at)
            found.append(_with_body(prompt, _prose(ending.turn.prompt, prompt.id in reader.whole, _prompt_html)))
        if ending.last_message.strip() and not _is_its_error(ending.last_message, ending):
            said = _prose(ending.last_message, key in reader.whole, markdown.rendered)
            found.append(_with_body(Passage(key, "reply"), said))
        found += _ending(f"after:{key}", ending)
    return found


def _is_phantom(turn: Sequence[ConversationStep]) -> bool:
    """Whether a turn is only the bookkeeping of Claude's prompt queue, which Paseo replays as a job's end."""
    return len(turn) == 1 and not turn[0].turn_id and turn[0].item.name == JOB_ENDED


def _is_its_error(message: str, ending: TurnEnding | None) -> bool:
    """Whether a reply only repeats the turn's error, which the outcome below it already shows."""
    error = ending and ending.turn and ending.turn.error
    return bool(error) and (message.startswith(FAILURE_PREFIX) or message.strip() == error)


def _completed(ending: TurnEnding | None) -> bool:
    return bool(ending and ending.turn and ending.turn.outcome == TurnOutcome.COMPLETED)


def _with_call_status(
    passage: Passage, item: TimelineItem, asking: Collection[str | None], broken_off: bool
) -> Passage:
    """Corrects a tool call's badge. Paseo says "running" while it awaits permission, and for ever if cut off."""
    if item.type != TOOL or item.status != "running":
        return passage
    if item.call_id in asking:
        return replace(passage, badge=WAITING)
    return replace(passage, badge=UNFINISHED) if broken_off else passage


def _has_content(step: ConversationStep) -> bool:
    return step.item.type not in (ASSISTANT, REASONING) or bool(step.text.strip())


def _passage(step: ConversationStep, directory: str, reader: Reader) -> Passage:
    """Renders a step. The result is cached by step, so that it is rendered once however many tabs show it."""
    key, is_message = str(step.seq), step.item.type in (USER, ASSISTANT)
    opened, whole = key in reader.opened, key in reader.whole
    known, variant = _rendered.setdefault(step, {}), (step.item.type == ASSISTANT or reader.sees_tools, opened, whole)
    if variant in known:
        return known[variant]
    text = without_quoted_code(step.text) if step.item.type == USER and not reader.sees_tools else step.text
    if not is_message:
        line, sections = _line(key, step.item, directory, reader.sees_tools)
        line = replace(line, folds=bool(sections))
        known[variant] = _with_body(line, shown(sections, whole)) if opened and sections else line
    elif time.monotonic() < reader.render_by:
        render = _prompt_html if step.item.type == USER else markdown.rendered
        known[variant] = _with_body(_message(step), _prose(text, whole, render))
    else:
        return replace(_with_body(_message(step), _prose(text, False, as_typed)), provisional=True)
    return known[variant]


def _message(step: ConversationStep) -> Passage:
    if step.item.type == ASSISTANT:
        return Passage(str(step.seq), "reply")
    # In history that a provider replayed, the time is that of the replay.
    return Passage(str(step.seq), "prompt", "Prompt", at=step.at if step.turn_id else None)


def _prompt_html(text: str) -> Html:
    """Renders a prompt with its reporting protocol folded. That is found by its start, since the text may be cut."""
    task, start, rest = text.partition(PROTOCOL_START)
    protocol = f"<details><summary>How it is told to report</summary>{markdown.rendered(start + rest)}</details>"
    return Html(markdown.rendered(task) + (protocol if start else ""))


def _prose(text: str, whole: bool, render: Callable[[str], Html]) -> Rendered:
    kept = text if whole else beginning(text)
    return Rendered(render(kept), len(text) - len(kept))


def _with_body(passage: Passage, body: Rendered) -> Passage:
    return replace(passage, html=body.html, rest=rest_label(body.left_out) if body.left_out else "")


def _line(key: str, item: TimelineItem, directory: str, sees_tools: bool) -> tuple[Passage, list[Section]]:
    """A step's folded line, and the sections that it unfolds to."""
    if item.type == TOOL:
        kind = tool_calls.kind_of(item)
        line = Passage(key, "line", kind.label, icon=kind.icon, badge=CALL_BADGES.get(item.status))
        if not sees_tools:  # Viewers do not even get the tool's name: some providers put the command there.
            return line, []
        subject = _one_line(tool_calls.subject_of(item, directory))
        return replace(line, subject=subject), call_sections(item.detail or {}, item.error)
    if item.type == REASONING:
        return Passage(key, "line", "Thinking", _one_line(item.text), "psychology"), [Section("markdown", item.text)]
    if item.type == "todo":
        done = f"{sum(bool(each.get('completed')) for each in item.items)} of {len(item.items)} done"
        tasks = "\n".join(f"{'☑' if each.get('completed') else '☐'} {each.get('text', '')}" for each in item.items)
        return Passage(key, "line", "Checklist", done, "checklist"), [Section("text", tasks)] if sees_tools else []
    if item.type in ("error", NOTIFICATION):
        label, icon = LEVELS.get(item.level or item.type, ("Notice", "info"))
        return Passage(key, "line", label, _one_line(item.message), icon), [Section("text", item.message)]
    label = "Context compacted" if item.type == "compaction" else _one_line(item.type.replace("_", " ").capitalize())
    return Passage(key, "line", label, icon="info"), []


def _one_line(text: str) -> str:
    return escape_controls(" ".join(shortened(text, MAX_SUBJECT).split()))


def _ending(key: str, ending: TurnEnding | None) -> Iterator[Passage]:
    if ending is None:
        yield Passage(key, "outcome", "The turn ended. The journal has no record of how.")
        return
    if turn := ending.turn:
        error = as_typed(beginning(turn.error)) if turn.error else None
        yield Passage(key, "outcome", _figures(turn), badge=OUTCOME_BADGES[turn.outcome], at=ending.at, html=error)
    if card := ending.card:
        changes = as_typed(beginning("\n".join(card.changes))) if card.changes else None
        yield Passage(
            f"{key}:card", "card", "Todo", card.line, "checklist", run_rows.BADGES[card.outcome], html=changes
        )


def _figures(turn: Turn) -> str:
    took, spent = turn.ended_at - turn.started_at, turn.spent or 0
    is_timed = turn.outcome != TurnOutcome.UNKNOWN and took.total_seconds() >= 1
    figures = (
        f"took {humanize.naturaldelta(took)}" if is_timed else "",
        counted(turn.requests, "request") if turn.requests else "",
        f"${spent:,.2f}" if spent >= 0.005 else "",
    )
    return " · ".join(filter(None, figures))


class ConversationQuery(BaseModel):
    """Which part of the conversation a tab shows. `conversation.js` sets it."""

    source: str = ""
    """The timeline's epoch, or JOURNAL. The other fields are valid only within one source."""
    since: int | None = Field(None, ge=0, le=1 << 50)
    """Where the tab's part begins: a step's number, or how many turns back in the journal."""
    older: bool = False
    opened: frozenset[str] = frozenset()
    whole: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Excerpt(Content):
    rows: Sequence[Passage] = ()
    source: str = JOURNAL
    since: int | None = None
    has_older: bool = False
    working: bool = False
    below: str = ""
    """What the page shows under the conversation, which decides the conversation's height."""


def _stamp(context: Context, agent_id: str, query: ConversationQuery) -> object:
    fleet = context.fleet
    if not (agent := fleet.agents.get(agent_id)):
        return None
    turn, todo_run = fleet.latest_turns.get(agent_id), fleet.runs.get(agent_id)
    revision = context.services.lookups.conversations.revision(agent_id)
    state = (fleet.daemon.connected, agent.loaded, agent.status, agent.active_turn, agent.pending_permissions)
    return state, revision, turn and turn.id, todo_run and todo_run.run.cursor.turns


@live(stamp=_stamp, poll_seconds=0.06)
def conversation(context: Context, agent_id: str, query: ConversationQuery) -> Excerpt:
    if not (agent := context.fleet.agents.get(agent_id)):
        raise OpsError("This agent no longer exists.")
    excerpt = _read(context.services, agent, query, context.can_act)
    below = "note" if not agent.loaded else "request" if agent.pending_permissions else "reply"
    return replace(excerpt, below=below, provisional=any(each.provisional for each in excerpt.rows))


def _read(services: Backend, agent: Agent, query: ConversationQuery, can_act: bool) -> Excerpt:
    conversation = services.lookups.conversations.read(agent.id)
    source = conversation.epoch if conversation else JOURNAL
    if source != query.source:
        query = ConversationQuery()
    if conversation and query.since is not None:
        conversation = services.lookups.conversations.read(agent.id, query.since, PAGE if query.older else 0)
    reader = Reader(can_act, query.opened, query.whole)
    if conversation:
        return _from_the_timeline(services, agent, conversation, query, reader)
    count = (query.since or 0) + (JOURNAL_PAGE if query.older or not query.since else 0)
    written = _stored_endings(services, agent, count + 1)
    return Excerpt(journal_passages(written[:count], reader), since=count, has_older=len(written) > count)


def _from_the_timeline(
    services: Backend, agent: Agent, conversation: Conversation, query: ConversationQuery, reader: Reader
) -> Excerpt:
    steps = conversation.steps
    before = len(steps) - PAGE if query.since is None else sum(step.seq < query.since for step in steps)
    start = max(0, before - (PAGE if query.older else 0))
    # The journal can have turns that left nothing in the timeline.
    written = _stored_endings(services, agent, 2 * len(by_turn(steps[start:], ())) + JOURNAL_PAGE)
    return Excerpt(
        live_passages(steps[start:], written, agent, reader),
        source=conversation.epoch,
        since=steps[start].seq if start < len(steps) else None,
        has_older=start > 0 or conversation.has_older,
        working=agent.running and not agent.pending_permissions and services.fleet().daemon.connected,
    )


def _stored_endings(services: Backend, agent: Agent, limit: int) -> list[TurnEnding]:
    todo_run = services.fleet().runs.get(agent.id)
    cards = services.stored.cards.of_run(todo_run.run.id, limit) if todo_run else []
    return endings(services.stored.journal.of_agent(agent.id, limit), cards)[:limit]
