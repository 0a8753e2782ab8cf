"""Memory by workspace over time, in bounded space: about a thousand rows, whatever the fleet."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from paseo_ops.storage.database import Database


class Span(NamedTuple):
    seconds: int
    step: int


SPANS = {"1 h": Span(3_600, 10), "24 h": Span(86_400, 300), "7 days": Span(604_800, 1_800)}
ByWorkspace = Mapping[str, tuple[int, int]]
"""Commit and resident."""
_LAST_WRITTEN = "SELECT bucket, total FROM memory WHERE rowid = (SELECT max(rowid) FROM memory WHERE step = ?)"


class Point(NamedTuple):
    at: float
    figures: ByWorkspace
    after_gap: bool


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, at: float, interval: int, figures: ByWorkspace) -> None:
        """Each step keeps its one sample with the highest total, so a peak is never averaged away."""
        total, text = sum(commit for commit, _ in figures.values()), json.dumps(figures)
        with self._database.writing() as sql:
            for seconds, step in SPANS.values():
                bucket = int(at // step)
                # Only the row written last can hold this step's peak. Any other is from before the clock went back.
                last = sql.execute(_LAST_WRITTEN, [step]).fetchone()
                if last and last[0] == bucket and last[1] > total:
                    continue
                sql.execute("REPLACE INTO memory VALUES (?, ?, ?, ?, ?, ?)", [step, bucket, at, interval, total, text])
                # By count and not by age, so that a clock that jumps ahead erases nothing.
                sql.execute(
                    "DELETE FROM memory WHERE rowid IN "
                    "(SELECT rowid FROM memory WHERE step = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                    [step, seconds // step + 1],
                )

    def read(self, span: Span, now: float) -> list[Point]:
        rows = self._database.query(
            "SELECT bucket, at, interval, figures FROM memory WHERE step = ? AND at BETWEEN ? AND ? ORDER BY bucket",
            [span.step, now - span.seconds, now],
        )
        points, previous, previous_interval = [], None, 0
        for bucket, at, interval, figures in rows:
            allowed = 1.5 * max(interval, previous_interval)
            after_gap = previous is not None and (bucket - previous - 1) * span.step > allowed
            points.append(Point(at, {key: tuple(pair) for key, pair in json.loads(figures).items()}, after_gap))
            previous, previous_interval = bucket, interval
        return points
