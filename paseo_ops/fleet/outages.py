"""Providers that will fail whatever is started on them now, so that the queue does not spend its todos there."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from paseo_ops.clock import EPOCH
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.turns.failures import failure
from paseo_ops.turns.journal import TURNS_KEPT_FOR
from paseo_ops.turns.model import Cause, Turn, TurnOutcome

LASTING_CAUSES = (Cause.LIMIT, Cause.NO_CREDIT, Cause.BAD_KEY)
REFUSALS_THAT_HOLD = 2
"""Refused launches that make an outage for other causes. One may be chance: OpenCode is at times slow to start."""


@derived
def outages(fleet: Fleet) -> dict[str, Turn]:
    """By provider, the failed turn that shows a current outage. Any agent's turn counts, not only a todo's.

    An outage ends at its reset time, when a person resumes the provider, or when the model completes a later turn.
    """
    refused = [turn for turn in _refused_launches(fleet) if not _has_worked_since(fleet, turn)]
    counts = Counter((turn.provider, turn.model) for turn in refused)
    failures = [turn for turn in (*fleet.latest_turns.values(), *refused) if turn.cause in LASTING_CAUSES] + [
        replace(turn, cause=Cause.OTHER)
        for turn in refused
        if turn.cause not in LASTING_CAUSES and counts[turn.provider, turn.model] >= REFUSALS_THAT_HOLD
    ]
    return {
        turn.provider: turn
        for turn in sorted(failures, key=lambda turn: turn.ended_at)
        if turn.ended_at > fleet.settings.resumed_providers.get(turn.provider, EPOCH)
        and not _has_worked_since(fleet, turn)
        # An older failure is ignored, since the turn that ended its outage may have been pruned.
        and fleet.now - turn.ended_at < TURNS_KEPT_FOR
        and not (turn.resets_at and turn.resets_at <= fleet.now)
    }


def _has_worked_since(fleet: Fleet, turn: Turn) -> bool:
    return turn.ended_at <= fleet.worked_at.get((turn.provider, turn.model), EPOCH)


def _refused_launches(fleet: Fleet) -> Iterator[Turn]:
    """Refused launches as failed turns: a provider can refuse before the journal has a turn to record."""
    for todo in fleet.todos.values():
        if (run := todo.run) and run.launch.refused_by_provider and run.failed_to_launch and (at := run.changed_at):
            provider, _, model = run.launch.runtime.partition("/")
            why = failure(run.note or "", at)._asdict()
            yield Turn(
                run.agent_id or "", TurnOutcome.FAILED, run.started_at, at, provider=provider, model=model, **why
            )


def next_reset(fleet: Fleet) -> datetime | None:
    return min((turn.resets_at for turn in outages(fleet).values() if turn.resets_at), default=None)
