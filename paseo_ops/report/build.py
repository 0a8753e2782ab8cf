"""Builds a period's report: where each todo stood, and the sums of turns by project, by model and by todo."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from math import inf
from typing import NamedTuple

import pandas as pd

from paseo_ops.report.model import Deliveries, Effort, Period, ProjectDayCost, Report, ReportGroup, Result, TodoLine
from paseo_ops.storage.database import Database
from paseo_ops.todos.model import CLAIMS, DELIVERIES, WAITS_FOR_A_PERSON, Run, RunStatus, Todo
from paseo_ops.turns.journal import parent_ids
from paseo_ops.turns.model import TurnOutcome
from paseo_ops.words import folder_name

NO_PROJECT, NO_MODEL = "No project", "No agent"
FIGURES = list(Effort._fields)
TURN_COLUMNS = ("agent_id", "project", "provider", "model")
TURN_FIGURES = ("started_at", "ended_at", "waited", "spent", "timed")
# History that a provider has replayed is stamped with the time of the replay, which can be days after the turn.
_IS_TIMED = f"outcome != '{TurnOutcome.UNKNOWN}' AND (watched OR outcome != '{TurnOutcome.FAILED}')"
TURNS = (
    f"SELECT {', '.join(TURN_COLUMNS + TURN_FIGURES)} FROM (SELECT *, {_IS_TIMED} AS timed FROM turns) "
    "WHERE ended_at >= ? AND started_at < ?"
)
_CARDS = (
    "SELECT run_id, json_extract(card, '$.at'), json_extract(card, '$.outcome') FROM cards "
    "WHERE run_id IN (SELECT value FROM json_each(?)) ORDER BY run_id, position"
)
LISTED_ONLY_WITH_WORK = (Result.DONE_EARLIER, Result.DELETED)
_OF_AN_OPEN_TODO: dict[str, Result] = {RunStatus.BLOCKED: Result.BLOCKED, RunStatus.FAILED: Result.FAILED}


class _Owner(NamedTuple):
    todo: str
    project: str
    runtime: str


class CardOutcome(NamedTuple):
    """When one of a run's turns ended, and the status that it gave the run."""

    at: float
    status: str


class Pause(NamedTuple):
    """A run waited for a person from `since`. It went on by `until`, and sooner if its agent began a turn."""

    agent_id: str
    since: float
    until: float


def build(database: Database, todos: Iterable[Todo], period: Period, now: datetime) -> Report:
    start, end = period.start, period.end
    existing = [todo for todo in todos if todo.created_at.timestamp() < end]
    current = [todo for todo in existing if _closed_at(todo) >= start]
    outcomes = _outcomes(database, current)
    owners = _owners(existing, parent_ids(database))

    turns = _turns(database, start, end)
    pauses = [pause for todo in current for pause in _pauses(todo, outcomes) if pause.until > start]
    work = _with_owners(turns, owners)
    waits = _waits(pauses, turns, owners, start, min(end, now.timestamp()))
    effort_rows = pd.concat([work, waits]).fillna(dict.fromkeys(FIGURES, 0))

    by_todo, lines = _efforts(effort_rows, "todo"), []
    for todo in existing:
        run = _newest_run(todo, end)
        result = _result(todo, run, outcomes, start, end)
        if result not in LISTED_ONLY_WITH_WORK or todo.id in by_todo:
            lines.append(TodoLine(todo, run, _project(todo, run), result, by_todo.get(todo.id, Effort())))
    places = {result: place for place, result in enumerate(Result)}
    lines.sort(key=lambda line: (places[line.result], -line.effort.dollars, line.todo.order))

    projects = [line.project for line in lines]
    models = [(line.run and line.run.launch.runtime) or NO_MODEL for line in lines]
    names = _project_names({*projects, *effort_rows["project"].unique()})
    [(first,)] = database.query("SELECT min(ended_at) FROM turns")
    reported = [
        run
        for todo in current
        for run in todo.runs
        if run.branch and any(each.status in CLAIMS and start <= each.at < end for each in outcomes.get(run.id, ()))
    ]
    results, total = Counter(line.result for line in lines), _effort(effort_rows[FIGURES].sum())
    by_project, by_model = _efforts(effort_rows, "project"), _efforts(effort_rows, "runtime")
    return Report(
        period,
        ReportGroup("All", results, total, Deliveries.of(reported)),
        _groups(by_project, projects, lines, names, [(run.launch.project, run) for run in reported]),
        _groups(by_model, models, lines, {}, [(run.launch.runtime, run) for run in reported]),
        lines,
        _days(work, period, names),
        names,
        by_todo.get("", Effort()),
        None if first is None else datetime.fromtimestamp(first, UTC),
    )


def _project(todo: Todo, run: Run | None) -> str:
    return (run and run.launch.project) or todo.project


def _outcomes(database: Database, todos: Sequence[Todo]) -> dict[str, list[CardOutcome]]:
    found = defaultdict(list)
    for run_id, at, status in database.query(_CARDS, [json.dumps([run.id for todo in todos for run in todo.runs])]):
        found[run_id].append(CardOutcome(datetime.fromisoformat(at).timestamp(), status))
    return found


def _owners(todos: Sequence[Todo], parents: Mapping[str, str]) -> dict[str, _Owner]:
    """The todo that each agent worked for. A child works for that of its nearest ancestor that has one."""
    launched = {
        run.agent_id: _Owner(todo.id, _project(todo, run), run.launch.runtime or NO_MODEL)
        for todo in todos
        for run in todo.runs
        if run.agent_id
    }
    owners = {**launched}
    for agent_id in parents:
        ancestor, met = agent_id, set()
        while ancestor not in launched and ancestor in parents and ancestor not in met:
            met.add(ancestor)
            ancestor = parents[ancestor]
        if ancestor in launched:
            owners[agent_id] = launched[ancestor]
    return owners


def _turns(database: Database, start: float, end: float) -> pd.DataFrame:
    """The period's turns. Time is split among the periods that a turn spans, and cost counts where it ends."""
    turns = pd.DataFrame(database.query(TURNS, [start, end]), columns=[*TURN_COLUMNS, *TURN_FIGURES])
    turns = turns.astype(dict.fromkeys(TURN_COLUMNS, "str") | dict.fromkeys(TURN_FIGURES, "float64"))
    length = (turns["ended_at"] - turns["started_at"]).clip(lower=0)
    inside = (turns["ended_at"].clip(upper=end) - turns["started_at"].clip(lower=start)).clip(lower=0) * turns["timed"]
    waiting = inside * (turns["waited"] / length).clip(upper=1).fillna(0)
    dollars, ended = turns["spent"], turns["ended_at"] < end
    return turns.assign(
        runtime=(turns["provider"] + "/" + turns["model"]).str.removesuffix("/"),
        turns=ended,
        unpriced=ended & dollars.isna(),
        dollars=dollars.where(ended).fillna(0),
        working=inside - waiting,
        waiting=waiting,
        untimed=ended & (turns["timed"] == 0),
    ).astype(dict.fromkeys(FIGURES, "float64"))


def _with_owners(turns: pd.DataFrame, owners: Mapping[str, _Owner]) -> pd.DataFrame:
    todo = turns["agent_id"].map({agent_id: owner.todo for agent_id, owner in owners.items()})
    project = turns["agent_id"].map({agent_id: owner.project for agent_id, owner in owners.items() if owner.project})
    found = turns.assign(todo=todo.astype(object).fillna(""), project=project.astype(object).fillna(turns["project"]))
    return found[["todo", "project", "runtime", "ended_at", *FIGURES]]


def _waits(
    pauses: Sequence[Pause], turns: pd.DataFrame, owners: Mapping[str, _Owner], start: float, end: float
) -> pd.DataFrame:
    """The time between a turn that left its todo to a person and the next."""
    waits = pd.DataFrame(
        [(*pause, *owners[pause.agent_id]) for pause in pauses], columns=Pause._fields + _Owner._fields
    )
    waits = waits.astype({"agent_id": "str", "since": "float64", "until": "float64"}).sort_values("since")
    starts = turns[["agent_id", "started_at"]].sort_values("started_at")
    waits = pd.merge_asof(waits, starts, left_on="since", right_on="started_at", by="agent_id", direction="forward")
    resumed = waits[["until", "started_at"]].min(axis=1).clip(upper=end)
    waits = waits.assign(waiting=resumed - waits["since"].clip(lower=start))
    return waits.loc[waits["waiting"] > 0, [*_Owner._fields, "waiting"]]


def _effort(sums: Iterable[float]) -> Effort:
    turns, unpriced, dollars, working, waiting, untimed = map(float, sums)
    # Sums taken in another order differ in their last bits, which would round half a cent both ways.
    return Effort(int(turns), int(unpriced), round(dollars, 6), working, waiting, int(untimed))


def _efforts(effort_rows: pd.DataFrame, by: str) -> dict[str, Effort]:
    return {key: _effort(sums) for key, *sums in effort_rows.groupby(by)[FIGURES].sum().itertuples()}


def _groups(
    efforts: Mapping[str, Effort],
    keys: Sequence[str],
    lines: Sequence[TodoLine],
    names: Mapping[str, str],
    reported: Sequence[tuple[str, Run]],
) -> list[ReportGroup]:
    """The report's groups, the most expensive first. `keys` has the group of each line."""
    results: dict[str, Counter[Result]] = defaultdict(Counter)
    for key, line in zip(keys, lines, strict=True):
        results[key][line.result] += 1
    groups = []
    for key in {*efforts, *keys}:
        deliveries = Deliveries.of([run for its, run in reported if its == key])
        groups.append(ReportGroup(names.get(key, key), results[key], efforts.get(key, Effort()), deliveries))
    return sorted(groups, key=lambda group: (-group.effort.dollars, -group.effort.working, group.name))


def _days(work: pd.DataFrame, period: Period, names: Mapping[str, str]) -> list[ProjectDayCost]:
    days, paid = period.days, work[work["dollars"] > 0]
    place = pd.Index([period.midnight(day) for day in days]).searchsorted(paid["ended_at"], side="right") - 1
    sums = paid.assign(day=place).groupby(["day", "project"], as_index=False)[["dollars"]].sum()
    return [
        ProjectDayCost(days[day], names[project], dollars) for day, project, dollars in sums.itertuples(index=False)
    ]


def _project_names(directories: Iterable[str]) -> dict[str, str]:
    """Each project's display name: its folder's name, or its whole path if two folders have the same name."""
    names = {directory: folder_name(directory) or NO_PROJECT for directory in directories}
    uses = Counter(names.values())
    return {directory: name if uses[name] == 1 else directory or name for directory, name in names.items()}


def _timestamp(moment: datetime | None) -> float:
    """A time as a Unix timestamp, or infinity for what has not happened."""
    return moment.timestamp() if moment else inf


def _closed_at(todo: Todo) -> float:
    return min(_timestamp(todo.completed_at), _timestamp(todo.deleted_at))


def _newest_run(todo: Todo, end: float) -> Run | None:
    return next((run for run in reversed(todo.runs) if run.started_at.timestamp() < end), None)


def _result(
    todo: Todo, run: Run | None, outcomes: Mapping[str, Sequence[CardOutcome]], start: float, end: float
) -> Result:
    status, since = _status(run, outcomes.get(run.id, ()), end) if run else ("", inf)
    if (done := _timestamp(todo.completed_at)) < end:
        # Tidying a todo away does not undo its delivery.
        return (
            Result.DONE_EARLIER if done < start else Result.DELIVERED if status in DELIVERIES else Result.DONE_BY_HAND
        )
    if _timestamp(todo.deleted_at) < end:
        return Result.DELETED
    if status == RunStatus.DELIVERED:  # It has been reopened since.
        return Result.DONE_EARLIER if since < start else Result.DELIVERED
    return _OF_AN_OPEN_TODO.get(status, Result.OPEN)


def _pauses(todo: Todo, outcomes: Mapping[str, Sequence[CardOutcome]]) -> Iterator[Pause]:
    for place, run in enumerate(todo.runs, 1):
        if not (run.agent_id and (turns := outcomes.get(run.id))):
            continue
        replaced = todo.runs[place].started_at.timestamp() if place < len(todo.runs) else inf
        decided = inf if run.status in WAITS_FOR_A_PERSON else _timestamp(run.changed_at or run.started_at)
        limit = min(_closed_at(todo), replaced, decided)
        for turn, next_end in zip(turns, [*(each.at for each in turns[1:]), inf], strict=True):
            if turn.status in WAITS_FOR_A_PERSON and turn.at < limit:
                yield Pause(run.agent_id, turn.at, min(limit, next_end))


def _status(run: Run, outcomes: Sequence[CardOutcome], end: float) -> tuple[str, float]:
    """The run's status at `end` and since when: the present one if it is that old, or else its last turn's."""
    changed = (run.changed_at or run.started_at).timestamp()
    if changed < end and run.status != RunStatus.ARCHIVED:  # Archiving its agent does not make a failure open work.
        return run.status, changed
    return next(((each.status, each.at) for each in reversed(outcomes) if each.at < end), (RunStatus.WORKING, inf))
