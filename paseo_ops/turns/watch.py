"""One agent's turns, from its stream, its record and its history. It does no input or output of its own.

Paseo's attention flag cannot replace this: one turn raises it, and its reason and time then stand still until a Paseo
client clears it.
"""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from enum import Enum, auto

from paseo_ops.clock import EPOCH
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.timeline import ASIDES, Streamed, TimelineEntry
from paseo_ops.turns.bookmark import RECORD_LAG, SLACK, Bookmark, has_moved_on
from paseo_ops.turns.builder import TurnBuilder
from paseo_ops.turns.history import TurnHistory
from paseo_ops.turns.model import Turn, TurnOutcome
from paseo_ops.turns.transcript import REMEMBERED_FINGERPRINTS

ENDINGS = {
    "turn_completed": TurnOutcome.COMPLETED,
    "turn_failed": TurnOutcome.FAILED,
    "turn_canceled": TurnOutcome.STOPPED,
}
TICK = timedelta(microseconds=1)


class AgentPhase(Enum):
    AT_REST = auto()
    IN_TURN = auto()
    CATCHING_UP = auto()
    """The agent is loaded, and its history must be read."""
    ENDING_UNHEARD = auto()
    """The agent's record has moved past a turn whose end has not come on the stream."""
    UNLOADING = auto()
    """The agent lost its runtime with a turn still to be written. Only the daemon's next message tells why."""
    UNREAD = auto()
    """The agent has a turn to read, and reading would start the agent."""


class AgentWatch:
    def __init__(self, agent: Agent, bookmark: Bookmark, checked: bool) -> None:
        """`checked` says that no turn was missed, except any that the agent's record shows."""
        self.agent = agent
        self._bookmark = bookmark
        self._checked = checked
        self._missed = bookmark.behind
        self._open = TurnBuilder.resumed(bookmark.open) if bookmark.open else None
        self._predates_gap = self._open is not None
        """Whether the open turn is from before a gap in the stream, and so may be long over."""
        self._heard: list[TurnBuilder] = []
        """Turns whose end came on the stream, and that wait for earlier turns or for the rest of their text."""
        self._finished: list[Turn] = []
        self._last_ended: TurnBuilder | None = None

    @property
    def phase(self) -> AgentPhase:
        agent, turn = self.agent, self._open
        if not agent.loaded and (turn or self._heard):
            return AgentPhase.UNLOADING
        if not agent.loaded:
            return AgentPhase.UNREAD if self._missed else AgentPhase.AT_REST
        if agent.status == "initializing":
            return AgentPhase.IN_TURN if turn else AgentPhase.AT_REST
        if turn and not self._is_active(turn):
            return AgentPhase.ENDING_UNHEARD if agent.updated_at >= turn.started_at else AgentPhase.IN_TURN
        if self._missed or self._heard or not self._checked or (turn and not (turn.watched or turn.steps_restored)):
            return AgentPhase.CATCHING_UP
        return AgentPhase.IN_TURN if turn else AgentPhase.AT_REST

    @property
    def open_turn(self) -> TurnBuilder | None:
        """The open turn, if the agent's record also shows it as active."""
        return self._open if self._open and self._is_active(self._open) else None

    @property
    def is_urgent(self) -> bool:
        """Whether the agent's history is known to hold news, and is not read merely to make sure."""
        return self._missed or bool(self._heard or self._open)

    @property
    def bookmark(self) -> Bookmark:
        behind = self._missed or bool(self._heard) or bool(self._open and not self._checked)
        return self._bookmark.replace(open=self._open and self._open.to_open_turn(), behind=behind)

    def take_finished(self) -> list[Turn]:
        finished, self._finished = self._finished, []
        return finished

    def hear(self, streamed: Streamed) -> None:
        event, at, turn = streamed.event, streamed.timestamp, self._open
        if event.type == "turn_started":
            if turn and self._predates_gap:
                self._lose_track()
            elif turn and not turn.watched and turn.id == event.turn_id:
                self._open = None  # The agent's record showed this turn before the stream did.
            elif turn:
                self._end(turn, TurnOutcome.STOPPED, turn.heard_at)
            self._open = TurnBuilder(event.turn_id, at, at, watched=True, whole=True)
            return
        is_own = turn is not None and event.turn_id in (None, turn.id)
        if turn and is_own:
            turn.heard_at, self._predates_gap = max(turn.heard_at, at), False
            if event.item and event.item.type not in ASIDES:
                turn.add(event.item)
                turn.steps.add(event.item, at)
        if event.type not in ENDINGS:
            return
        if not turn or not is_own:
            if (turn and not self._predates_gap) or (self._last_ended and event.turn_id in (None, self._last_ended.id)):
                return  # The daemon reports a forced stop twice, the second time perhaps during the next turn.
            if turn:
                self._lose_track()
            turn = TurnBuilder(event.turn_id, at, at)
        turn.error, turn.usage = event.error, event.usage
        self._end(turn, ENDINGS[event.type], at)

    def see(self, agent: Agent) -> None:
        """Takes the agent's record, which is never newer than the events heard so far, but can be older."""
        self.agent, self._bookmark = agent, self._bookmark.after_exit(agent)
        if self._open and self._predates_gap:
            self._resume_after_gap(self._open)
        active, since = agent.active_turn, self._last_ended.heard_at if self._last_ended else self._bookmark.until
        if not self._open and agent.loaded and active and active.started_at > since:
            self._open = TurnBuilder(active.turn_id, active.started_at, active.started_at)
        if turn := self._open:
            if self._is_active(turn):
                turn.heard_at = max(turn.heard_at, agent.updated_at)
                turn.note_requests(frozenset(each.id for each in agent.blocking_requests), agent.updated_at)
        elif agent.status == "running" and not agent.loaded and agent.updated_at > since + RECORD_LAG:
            # The status that a crash leaves behind.
            self._cut_off(TurnBuilder(None, max(agent.prompted_at, since), agent.updated_at, prompted=True))
        elif not agent.running and not self._heard and has_moved_on(agent, self._bookmark.until):
            self._missed = True
            # Loading clears the attention flag, and replayed history has no errors.
            if agent.flagged_as_failed and not agent.loaded:
                self._note_ending(TurnOutcome.FAILED, agent.recorded_news_at)

    def gap(self) -> None:
        """Notes a lost connection. A daemon that shuts down closes its agents first, and answers nothing after."""
        if self._open and not self._predates_gap and not self.agent.loaded:
            self._cut_off(self._open)
        elif self._open:
            self._open.whole, self._predates_gap = False, True
        self._checked = False

    def closed(self) -> None:
        """Notes that a healthy daemon has confirmed that the agent is not loaded."""
        if self._open:
            self._end(self._open, TurnOutcome.STOPPED, self.agent.updated_at)
        self._write_heard()

    def give_up_on_its_end(self) -> None:
        if self._open:
            self._open.whole = False
            self._end(self._open, TurnOutcome.UNKNOWN, self._open.heard_at)

    def history(self, entries: Iterable[TimelineEntry]) -> TurnHistory:
        return TurnHistory(entries, self.agent, self._bookmark, self._heard)

    def catch_up(self, history: TurnHistory) -> None:
        agent = self.agent
        builders = history.unread(self._missed or has_moved_on(agent, self._bookmark.until))
        if builders and not agent.active_turn and (last := builders[-1]).outcome == TurnOutcome.UNKNOWN:
            last.heard_at = max(last.heard_at, agent.recorded_news_at)
            last.outcome = self._bookmark.unwritten_outcome(agent) or last.outcome
            if agent.status == "error":
                last.outcome, last.error = TurnOutcome.FAILED, agent.last_error
        for builder in builders:
            self._write(builder, is_latest=builder is builders[-1])
        if turn := self.open_turn:
            turn.restore_steps(history.under_way)
        until = self._bookmark.until if agent.active_turn else max(self._bookmark.until, agent.recorded_news_at)
        if agent.active_turn and self._bookmark.fingerprints is None:
            until = max(until, agent.active_turn.started_at - TICK)
        # The bookmark's time is trusted from now on, so move it past all that the run had read.
        if self._bookmark.inherited:
            until = max(until, history.ended_at)
        fingerprints = history.fingerprints[-REMEMBERED_FINGERPRINTS:]
        self._bookmark = self._bookmark.replace(until=until, fingerprints=fingerprints, inherited=False, ending=None)
        self._heard, self._missed, self._checked = [], False, True

    def _is_active(self, turn: TurnBuilder) -> bool:
        active = self.agent.active_turn
        # The same id can come again once the agent has been loaded anew.
        return active is not None and active.turn_id == turn.id and active.started_at <= turn.started_at + SLACK

    def _resume_after_gap(self, turn: TurnBuilder) -> None:
        """Decides what became of the open turn during a gap. A turn's end moves `updatedAt`, and a close does not."""
        agent = self.agent
        if self._is_active(turn):
            self._predates_gap = False
        elif not agent.loaded and (agent.status == "running" or agent.updated_at <= turn.heard_at + RECORD_LAG):
            flagged_at = agent.attention_timestamp or EPOCH
            if agent.prompted_at > turn.heard_at + RECORD_LAG or flagged_at > turn.started_at:
                self._lose_track()
            else:
                self._cut_off(turn)
        else:
            self._lose_track()

    def _lose_track(self) -> None:
        self._open, self._predates_gap, self._missed = None, False, True

    def _cut_off(self, turn: TurnBuilder) -> None:
        self._end(turn, TurnOutcome.CUT_OFF, max(self.agent.updated_at, self.agent.recorded_news_at))
        self._write_heard()

    def _end(self, turn: TurnBuilder, outcome: TurnOutcome, at: datetime) -> None:
        turn.end(outcome, at)
        self._open, self._predates_gap, self._last_ended = None, False, turn
        self._heard.append(turn)
        if self._checked and not self._missed and all(each.whole for each in self._heard):
            self._write_heard()
        else:
            self._note_ending(outcome, turn.heard_at)

    def _note_ending(self, outcome: TurnOutcome, at: datetime) -> None:
        self._bookmark = self._bookmark.replace(ending=(outcome, at))

    def _write_heard(self) -> None:
        """Writes the heard turns without reading history, which gives up any turn that was missed before them."""
        for builder in self._heard:
            self._write(builder, is_latest=builder is self._heard[-1])
        self._heard, self._missed = [], False

    def _write(self, builder: TurnBuilder, is_latest: bool) -> None:
        bookmark, turn = self._bookmark, builder.to_turn(self.agent)
        usage, cost, cost_before = self.agent.last_usage if is_latest else None, turn.cost, bookmark.cost
        if cost is None and usage:
            cost = usage.total_cost_usd
        # A record keeps its last total for as long as there is no other, so only a different one is a new reading.
        if cost is not None and (turn.cost is not None or cost != bookmark.cost):
            bookmark, cost_before = bookmark.after_reading(cost)
        # Readers keep their place by a turn's end, so an agent's turns end in order whatever its clock does.
        until = max(turn.ended_at, bookmark.until + TICK)
        turn = replace(turn, ended_at=until, server_id=bookmark.server_id, cost=cost, cost_before=cost_before)
        self._finished.append(turn)
        fingerprints = (*(bookmark.fingerprints or ()), *builder.transcript.fingerprints())[-REMEMBERED_FINGERPRINTS:]
        self._bookmark = bookmark.replace(until=until, fingerprints=fingerprints)


def first_bookmark(agent: Agent, server_id: str, inherited: Bookmark | None) -> Bookmark:
    """The bookmark of an agent that is new to the journal. Of an unread past, only the last turn will be read."""
    reading = agent.last_usage.total_cost_usd if agent.last_usage else None
    if inherited is None:
        inherited = Bookmark(fingerprints=None if agent.last_user_message_at or agent.requires_attention else ())
    elif agent.last_user_message_at and agent.last_user_message_at <= inherited.until:
        inherited = inherited.replace(until=max(inherited.until, agent.recorded_news_at), cost=reading)
    cost = 0.0 if inherited.fingerprints == () else inherited.cost
    return inherited.replace(server_id=server_id, cost=cost)
