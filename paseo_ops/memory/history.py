"""Memory over time, by workspace and by agent, in bounded space: about a thousand steps, whatever the uptime."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from paseo_ops.memory.model import Instance
from paseo_ops.storage.database import Database


class Span(NamedTuple):
    seconds: int
    step: int


SPANS = {"1 h": Span(3_600, 10), "24 h": Span(86_400, 300), "7 days": Span(604_800, 1_800)}
PEAKS = 5
"""How many of the heaviest agents are kept with their names, in each step and so in any range."""
AGENTS_CHARTED = 250
"""How many of each sample's largest agents have their figures stored."""
Sizes = Mapping[str, tuple[int, int]]
"""Commit and resident, by the id of a workspace or an agent."""

_LAST_WRITTEN = (
    "SELECT bucket, at, interval, total, figures, peaks FROM memory "
    "WHERE rowid = (SELECT max(rowid) FROM memory WHERE step = ?)"
)
_KEEP_AGENT_MAX = (
    "INSERT INTO agent_memory VALUES (?, ?, ?, ?, ?) ON CONFLICT (step, bucket, agent_id) "
    "DO UPDATE SET size = max(size, excluded.size), resident = max(resident, excluded.resident)"
)
_IN_RANGE = "WHERE step = ? AND at BETWEEN ? AND ? ORDER BY bucket"


class Point(NamedTuple):
    at: float
    figures: Sizes
    after_gap: bool


class Peak(NamedTuple):
    """What an agent held at one moment. It stores names, so it stays readable once the agent and workspace are gone."""

    agent_id: str
    name: str
    workspace: str
    at: float
    size: int
    resident: int
    process: str
    """The name of the agent's heaviest process."""
    process_size: int
    estimated: bool = False

    @classmethod
    def of(cls, agent_id: str, name: str, workspace: str, at: float, instance: Instance) -> "Peak":
        held, top = instance.figures, instance.members[0]
        return cls(
            agent_id, name, workspace, at, held.size, held.resident, top.name, top.figures.size, instance.estimated
        )


class MemoryHistory:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, at: float, interval: int, workspaces: Sizes, agents: Sequence[Peak] = ()) -> None:
        """Each step keeps the highest figure of each workspace and of each agent, so no peak hides another."""
        agents = _highest(agents, AGENTS_CHARTED)
        with self._database.writing() as sql:
            for span in SPANS.values():
                bucket = int(at // span.step)
                _merge_into_step(sql, span.step, bucket, at, interval, workspaces, agents[:PEAKS])
                rows = ((span.step, bucket, each.agent_id, each.size, each.resident) for each in agents)
                sql.executemany(_KEEP_AGENT_MAX, rows)
                # By count and not by age, so that a clock that jumps ahead erases nothing.
                oldest = "SELECT step, bucket FROM memory WHERE step = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?"
                _drop(sql, sql.execute(oldest, [span.step, span.seconds // span.step + 1]).fetchall())

    def read(self, span: Span, now: float) -> list[Point]:
        """The chart's points, with figures by workspace."""
        rows = self._database.query(f"SELECT bucket, at, interval, figures FROM memory {_IN_RANGE}", _range(span, now))
        return _points(span, ((bucket, at, interval, _sizes(figures)) for bucket, at, interval, figures in rows))

    def of_agent(self, agent_id: str, span: Span, now: float) -> list[Point]:
        """One agent's points. A step in which it held nothing has no figures."""
        rows = self._database.query(
            "SELECT memory.bucket, at, interval, size, resident FROM memory LEFT JOIN agent_memory AS own "
            "ON (own.step, own.bucket, agent_id) = (memory.step, memory.bucket, ?) "
            "WHERE memory.step = ? AND at BETWEEN ? AND ? ORDER BY memory.bucket",
            [agent_id, *_range(span, now)],
        )
        steps = (
            (bucket, at, interval, {agent_id: (size, resident)} if size else {})
            for bucket, at, interval, size, resident in rows
        )
        return _points(span, steps)

    def peaks(self, span: Span, now: float) -> list[Peak]:
        """The heaviest agents of the range, each at its highest."""
        rows = self._database.query(f"SELECT peaks FROM memory {_IN_RANGE}", _range(span, now))
        return _highest((peak for (text,) in rows for peak in _peaks(text)), PEAKS)


def _merge_into_step(
    sql: sqlite3.Connection, step: int, bucket: int, at: float, interval: int, sizes: Sizes, peaks: Sequence[Peak]
) -> None:
    """Merges a sample into its step, keeping the maxima. A step's time is that of its highest total."""
    total = sum(commit for commit, _ in sizes.values())
    last = sql.execute(_LAST_WRITTEN, [step]).fetchone()
    if last and last[0] == bucket:
        if last[3] > total:
            at, interval, total = last[1:4]
        sizes, peaks = _higher(_sizes(last[4]), sizes), _highest([*_peaks(last[5]), *peaks], PEAKS)
    else:
        _drop(sql, [(step, bucket)])  # Only the row written last is this step's. Any other is from a clock set back.
    row = [step, bucket, at, interval, total, json.dumps(sizes), json.dumps(peaks)]
    sql.execute("REPLACE INTO memory VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def _drop(sql: sqlite3.Connection, steps: Sequence[tuple[int, int]]) -> None:
    sql.executemany("DELETE FROM memory WHERE step = ? AND bucket = ?", steps)
    sql.executemany("DELETE FROM agent_memory WHERE step = ? AND bucket = ?", steps)


def _higher(one: Sizes, other: Sizes) -> Sizes:
    both = {key: (max(one[key][0], other[key][0]), max(one[key][1], other[key][1])) for key in one.keys() & other}
    return {**one, **other, **both}


def _highest(peaks: Iterable[Peak], count: int) -> list[Peak]:
    by_agent: dict[str, Peak] = {}
    for peak in sorted(peaks, key=lambda peak: -peak.size):
        by_agent.setdefault(peak.agent_id, peak)
    return list(by_agent.values())[:count]


def _points(span: Span, rows: Iterable[tuple[int, float, int, Sizes]]) -> list[Point]:
    points, previous, previous_interval = [], None, 0
    for bucket, at, interval, figures in rows:
        allowed = 1.5 * max(interval, previous_interval)
        points.append(Point(at, figures, previous is not None and (bucket - previous - 1) * span.step > allowed))
        previous, previous_interval = bucket, interval
    return points


def _range(span: Span, now: float) -> list[float]:
    return [span.step, now - span.seconds, now]


def _sizes(text: str) -> Sizes:
    return {key: tuple(pair) for key, pair in json.loads(text).items()}


def _peaks(text: str) -> list[Peak]:
    return [Peak(*fields) for fields in json.loads(text)]
