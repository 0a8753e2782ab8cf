"""A simulated agent's timeline, as the daemon projects it."""

from collections.abc import Iterator
from itertools import groupby, takewhile

from paseo_ops.daemon.timeline import ASSISTANT, BOUNDARY, FAILURE_PREFIX, JOB_ENDED, TOOL
from paseo_ops.daemon.wire import Json
from paseo_ops.demo.records import new_id, stamp

_QUEUE_RECORDS = {"type": TOOL, "callId": "queue", "name": JOB_ENDED, "status": "completed"}
"""What Paseo makes of the records of Claude's prompt queue, although no job ran."""


class SimTimeline:
    def __init__(self, provider: str) -> None:
        self._provider = provider
        self.rows: list[Json] = []
        self.epoch = new_id()
        self.seq = 0

    def add(self, item: Json, turn_id: str | None, at: str) -> None:
        self.seq += 1
        if not (row := self._row_continued_by(item, turn_id)):
            self.rows.append(row := {"seqStart": self.seq, **({"turnId": turn_id} if turn_id else {})})
        joined = {**item, "text": row["item"]["text"] + item["text"]} if "item" in row and "text" in item else item
        row |= {"item": joined, "timestamp": at, "seqEnd": self.seq}

    def has_reply_in(self, turn_id: str | None) -> bool:
        return any(row["item"]["type"] == ASSISTANT for row in self._rows_back_through(turn_id))

    def replay(self) -> None:
        """Rebuilds the timeline as a reload does: a new epoch, no turn ids, errors or rules, and messages merged."""
        items = [row["item"] for row in self.rows if not row["item"].get("text", "").startswith(FAILURE_PREFIX)]
        if self._provider == "claude" and items and items[0] != _QUEUE_RECORDS:
            items.insert(0, _QUEUE_RECORDS)
        self.rows, self.epoch, self.seq = [], new_id(), 0
        for kind, group in groupby(items, key=lambda item: item["type"]):
            adjacent = list(group)
            if kind != TOOL and all("text" in item for item in adjacent):
                adjacent = [{**adjacent[-1], "text": "".join(item["text"].removeprefix(BOUNDARY) for item in adjacent)}]
            for item in adjacent:
                self.seq += 1
                self.rows.append({"item": item, "timestamp": stamp(), "seqStart": self.seq, "seqEnd": self.seq})

    def _rows_back_through(self, turn_id: str | None) -> Iterator[Json]:
        return takewhile(lambda row: row.get("turnId") == turn_id, reversed(self.rows))

    def _row_continued_by(self, item: Json, turn_id: str | None) -> Json | None:
        """The row that an item extends: the daemon joins the chunks of a message, and the states of a tool call."""
        turn = self._rows_back_through(turn_id)
        if item["type"] == TOOL:
            return next((row for row in turn if row["item"].get("callId") == item["callId"]), None)
        last = next(turn, None)
        same = last and last["seqEnd"] == self.seq - 1 and last["item"].get("messageId", "") == item.get("messageId")
        return last if same and item["type"] == ASSISTANT else None
