"""Where each todo stood in a period, and when it waited for a person. It is read from runs and their cards."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from math import inf
from typing import NamedTuple

from paseo_ops.report.model import Result
from paseo_ops.todos.model import DELIVERIES, WAITS_FOR_A_PERSON, Run, RunStatus, Todo

_OF_AN_OPEN_TODO: dict[str, Result] = {RunStatus.BLOCKED: Result.BLOCKED, RunStatus.FAILED: Result.FAILED}


class CardOutcome(NamedTuple):
    """When one of a run's turns ended, and the status that it gave the run."""

    at: float
    status: str


class Pause(NamedTuple):
    """A run waited for a person from `since`. It went on by `until`, and sooner if its agent began a turn."""

    agent_id: str
    since: float
    until: float


def seconds(moment: datetime | None) -> float:
    """A time as a Unix timestamp, or infinity for what has not happened."""
    return moment.timestamp() if moment else inf


def closed_at(todo: Todo) -> float:
    return min(seconds(todo.completed_at), seconds(todo.deleted_at))


def newest_run(todo: Todo, end: float) -> Run | None:
    return next((run for run in reversed(todo.runs) if run.started_at.timestamp() < end), None)


def result(
    todo: Todo, run: Run | None, outcomes: Mapping[str, Sequence[CardOutcome]], start: float, end: float
) -> Result:
    status, since = _status(run, outcomes.get(run.id, ()), end) if run else ("", inf)
    if (done := seconds(todo.completed_at)) < end:
        # Tidying a todo away does not undo its delivery.
        return (
            Result.DONE_EARLIER if done < start else Result.DELIVERED if status in DELIVERIES else Result.DONE_BY_HAND
        )
    if seconds(todo.deleted_at) < end:
        return Result.DELETED
    if status == RunStatus.DELIVERED:  # It has been reopened since.
        return Result.DONE_EARLIER if since < start else Result.DELIVERED
    return _OF_AN_OPEN_TODO.get(status, Result.OPEN)


def pauses(todo: Todo, outcomes: Mapping[str, Sequence[CardOutcome]]) -> Iterator[Pause]:
    for place, run in enumerate(todo.runs, 1):
        if not (run.agent_id and (turns := outcomes.get(run.id))):
            continue
        replaced = todo.runs[place].started_at.timestamp() if place < len(todo.runs) else inf
        decided = inf if run.status in WAITS_FOR_A_PERSON else seconds(run.changed_at or run.started_at)
        limit = min(closed_at(todo), replaced, decided)
        for turn, next_end in zip(turns, [*(each.at for each in turns[1:]), inf], strict=True):
            if turn.status in WAITS_FOR_A_PERSON and turn.at < limit:
                yield Pause(run.agent_id, turn.at, min(limit, next_end))


def _status(run: Run, outcomes: Sequence[CardOutcome], end: float) -> tuple[str, float]:
    """The run's status at `end` and since when: the present one if it is that old, or else its last turn's."""
    changed = (run.changed_at or run.started_at).timestamp()
    if changed < end and run.status != RunStatus.ARCHIVED:  # Archiving its agent does not make a failure open work.
        return run.status, changed
    return next(((each.status, each.at) for each in reversed(outcomes) if each.at < end), (RunStatus.WORKING, inf))
