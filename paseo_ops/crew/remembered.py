"""What the daemon forgets about an agent on a close or a restart, and paseo-ops keeps."""

from pydantic import BaseModel, ConfigDict, Field

from paseo_ops.clock import Moment
from paseo_ops.daemon.agent import Agent


class Remembered(BaseModel):
    model_config = ConfigDict(frozen=True)

    error: str | None = None
    cost: float | None = None
    asked_at: dict[str, Moment] = Field(default_factory=dict)
    """When each pending request was first seen. The daemon gives a request no time."""
    dropped_at: Moment | None = None
    """When it asked something that nobody can answer any more."""
    last_used_at: Moment | None = None

    def has_new_trouble(self, before: "Remembered") -> bool:
        return self.error not in (None, before.error) or self.dropped_at not in (None, before.dropped_at)


NOTHING = Remembered()


def remember(before: Remembered, agent: Agent) -> Remembered:
    moved_on = before.last_used_at != agent.last_used_at
    error = agent.last_error or (None if moved_on or agent.running else before.error)
    # A reading is cumulative: the latest replaces the one before.
    reported = agent.last_usage.total_cost_usd if agent.last_usage else None
    cost = before.cost if reported is None else reported
    asked_at = {each.id: before.asked_at.get(each.id, agent.updated_at) for each in agent.pending_permissions}
    dropped_at = before.dropped_at
    if moved_on or asked_at or agent.archived_at:
        dropped_at = None
    elif before.asked_at and not agent.loaded:
        first_asked_at = min(before.asked_at.values())
        # A turn that ended after it asked was answered somewhere else, while paseo-ops was not looking.
        ended = agent.attention_reason == "finished" and agent.news_at > first_asked_at
        dropped_at = None if ended else first_asked_at
    if not (error or asked_at or dropped_at) and cost is None:
        return NOTHING
    return Remembered(error=error, cost=cost, asked_at=asked_at, dropped_at=dropped_at, last_used_at=agent.last_used_at)
