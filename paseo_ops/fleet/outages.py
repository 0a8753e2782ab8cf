"""Providers that will fail whatever is started on them now, so that the queue does not spend its todos there."""

from datetime import datetime

from paseo_ops.clock import EPOCH
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.turns.model import Cause, Outcome, Turn

LASTING = (Cause.LIMIT, Cause.NO_CREDIT, Cause.BAD_KEY)


@derived
def outages(fleet: Fleet) -> dict[str, Turn]:
    """By provider, the latest failure that still holds, of any agent and not only a todo's.

    It ends at its reset time, when a person resumes the provider, or when the same model completes a turn begun since.
    """
    worked_at: dict[tuple[str, str], datetime] = {}
    failures = []
    for turn in fleet.latest_turns.values():
        if turn.cause in LASTING:
            failures.append(turn)
        elif turn.outcome == Outcome.COMPLETED and turn.started_at > worked_at.get((turn.provider, turn.model), EPOCH):
            worked_at[turn.provider, turn.model] = turn.started_at
    return {
        turn.provider: turn
        for turn in sorted(failures, key=lambda turn: turn.ended_at)
        if turn.ended_at > fleet.settings.resumed_providers.get(turn.provider, EPOCH)
        and turn.ended_at > worked_at.get((turn.provider, turn.model), EPOCH)
        and not (turn.resets_at and turn.resets_at <= fleet.now)
    }


def next_reset(fleet: Fleet) -> datetime | None:
    return min((turn.resets_at for turn in outages(fleet).values() if turn.resets_at), default=None)
