"""A turn being put together, and the one place where its outcome is decided."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

from paseo_ops.daemon.agent import Agent, Usage
from paseo_ops.daemon.timeline import ASSISTANT, FAILURE_PREFIX, TOOL, USER, TimelineEntry, TimelineItem
from paseo_ops.turns.activity import StepCounter
from paseo_ops.turns.bookmark import OpenTurn
from paseo_ops.turns.failures import failure, is_claude_error
from paseo_ops.turns.model import MAX_LAST_MESSAGE, MAX_PROMPT, Turn, TurnOutcome, without_quoted_code
from paseo_ops.turns.transcript import Transcript

CLAUDE_TURNS = ("foreground-turn-", "autonomous-turn-")
"""The prefixes of Claude's turn ids, which identify it even under a profile of another name."""


@dataclass(eq=False)
class TurnBuilder:
    id: str | None
    started_at: datetime
    heard_at: datetime
    watched: bool = False
    """Whether the turn's start came on the stream."""
    whole: bool = False
    """Whether the transcript has everything that the agent said in the turn."""
    outcome: TurnOutcome = TurnOutcome.UNKNOWN
    error: str | None = None
    usage: Usage | None = None
    requests: int = 0
    waited: float = 0.0
    waiting_since: datetime | None = None
    worked: float = 0.0
    silence: float = 0.0
    silent_since: datetime | None = None
    """The watchdog updates the three fields above. `TurnActivity` says what they count."""
    steps: StepCounter = field(default_factory=StepCounter)
    steps_restored: bool = False
    """Whether the steps from before a gap in the stream have been read from history."""
    prompted: bool = False
    prompt: str = ""
    is_command: bool = False
    last_command_failed: bool = False
    ends_in_a_reply: bool = False
    transcript: Transcript = field(default_factory=Transcript)
    _pending: frozenset[str] | None = frozenset()
    """The ids of the pending requests. None until it is known which were counted before a restart."""

    @classmethod
    def resumed(cls, stored: OpenTurn) -> Self:
        fields, pending = stored.model_dump(exclude={"tool_calls"}), None if stored.waiting_since else frozenset[str]()
        return cls(**fields, steps=StepCounter(stored.tool_calls), _pending=pending)

    @property
    def tool_calls(self) -> int:
        return self.steps.tool_calls

    def to_open_turn(self) -> OpenTurn:
        return OpenTurn.model_validate(self, from_attributes=True)

    def add(self, item: TimelineItem) -> None:
        if item.type == USER:
            self.prompted, self.is_command = True, item.text.startswith("/")
            self.prompt = f"{self.prompt}\n\n{without_quoted_code(item.text)}".strip()[:MAX_PROMPT]
        if item.type in (USER, ASSISTANT, TOOL):
            self.ends_in_a_reply = item.type == ASSISTANT
        if item.type == TOOL and item.detail and item.detail.get("type") == "shell":
            self.last_command_failed = item.status == "failed" or bool(item.detail.get("exitCode"))
        self.transcript.add(item)

    def fill(self, items: Iterable[TimelineItem]) -> None:
        """Replaces the prompt and the transcript with the turn's complete items from history."""
        self.transcript, self.prompt, self.whole = Transcript(), "", True
        for item in items:
            self.add(item)

    def restore_steps(self, entries: Iterable[TimelineEntry]) -> None:
        """Rebuilds the steps from history after a gap in the stream. History may lack a long turn's first steps."""
        steps = StepCounter()
        for entry in entries:
            steps.add(entry.item, entry.timestamp or self.heard_at)
        steps.tool_calls = max(steps.tool_calls, self.tool_calls)
        self.steps, self.steps_restored = steps, True

    def note_requests(self, pending: frozenset[str], at: datetime) -> None:
        self.requests += 0 if self._pending is None else len(pending - self._pending)
        self._pending = pending
        if pending:
            self.waiting_since = self.waiting_since or at
        elif self.waiting_since:
            self.waited += max(0.0, (at - self.waiting_since).total_seconds())
            self.waiting_since = None

    def end(self, outcome: TurnOutcome, at: datetime) -> None:
        self.outcome, self.heard_at = outcome, max(self.heard_at, at)
        self.note_requests(frozenset(), self.heard_at)

    def to_turn(self, agent: Agent) -> Turn:
        messages = self.transcript.messages()
        last = messages[-1] if messages else ""
        turn = Turn(
            agent.id,
            TurnOutcome.STOPPED if self._broke_off(agent) else self.outcome,
            self.started_at,
            self.heard_at,
            prompt=self.prompt,
            last_message=last[-MAX_LAST_MESSAGE:],
            messages=messages,
            cost=self.usage.total_cost_usd if self.usage else None,
            last_command_failed=self.last_command_failed,
            requests=self.requests,
            waited=self.waited,
            watched=self.watched,
            prompted=self.prompted,
            agent_name=agent.name,
            parent_id=agent.parent_id or "",
            provider=agent.provider,
            model=agent.model or "",
            workspace_id=agent.workspace_id or "",
            project=agent.cwd,
        )
        if (error := self._error(agent, last)) is None:
            return turn
        return replace(turn, outcome=TurnOutcome.FAILED, **failure(error, self.heard_at)._asdict())

    def _broke_off(self, agent: Agent) -> bool:
        """Whether the turn ended unseen with no closing reply. In a replay, which has no ids, that may be a failure."""
        needs_no_reply = self.is_command or bool(agent.pending_permissions)  # Codex can end with a plan to approve.
        is_unseen = self.outcome == TurnOutcome.UNKNOWN and self.whole and bool(self.id)
        return is_unseen and not (self.ends_in_a_reply or needs_no_reply)

    def _error(self, agent: Agent, last: str) -> str | None:
        # History shows a failure only by its last message.
        told = last.removeprefix(FAILURE_PREFIX).strip().partition("\n")[0] if last.startswith(FAILURE_PREFIX) else None
        if self.outcome == TurnOutcome.FAILED or (self.outcome == TurnOutcome.UNKNOWN and told is not None):
            return self.error or told or ""
        is_claude = "claude" in agent.provider or (self.id or "").startswith(CLAUDE_TURNS)
        if is_claude and last and self.outcome in (TurnOutcome.COMPLETED, TurnOutcome.UNKNOWN):
            silent = self.usage is not None and self.usage.output_tokens == 0 and not self.is_command
            return last if is_claude_error(last, self.transcript.last_message_id, silent) else None
        return None
