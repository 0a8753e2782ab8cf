"""One simulated agent: its record, its processes, and turns that follow a script.

Lines of a prompt that start with `@` are the script:

    @say TEXT       reply (`\\n` is a line break)      @tool TITLE    report a tool call
    @sleep SECONDS  keep the turn running              @fail TEXT     fail the turn
    @ask COMMAND    wait for permission to run it      @request JSON  wait on this request
    @child MB       start a child process              @orphan MB     start one that outlives the agent
    @cost DOLLARS   add to the reported cost           @item JSON     record this timeline item
"""

import asyncio
import json
from collections.abc import Callable
from itertools import groupby, takewhile
from typing import Any

from paseo_ops.daemon.wire import Json
from paseo_ops.demo import records
from paseo_ops.demo.processes import Held
from paseo_ops.demo.records import new_id, stamp

CHUNK = 40
Push = Callable[[str, Json], None]


class TurnFailed(Exception):
    pass


class SimAgent:
    def __init__(self, record: Json, push: Push, megabytes: int | None) -> None:
        """With `megabytes` None it has no process, which keeps a large fleet cheap."""
        self.record = record
        self.id: str = record["id"]
        self.megabytes = megabytes
        self.processes: list[Held] = []
        self.rows: list[Json] = []
        self.epoch = new_id()
        self.seq = 0
        self.loads = 0
        self.responses: list[Json] = []
        self.message_ids: set[str] = set()
        self._push = push
        self._killed = False
        self._turn: asyncio.Task[None] | None = None
        self._answer: asyncio.Future[Json] | None = None

    @property
    def loaded(self) -> bool:
        return "activeTurn" in self.record

    def update(self, **fields: Any) -> None:
        self.record |= {"updatedAt": stamp(), **fields}
        self._push("agent_update", {"kind": "upsert", "agent": self.record})

    def spawn(self, name: str, megabytes: int, *flags: str) -> None:
        markers = {"PASEO_AGENT_ID": self.id, "PASEO_AGENT_CWD": self.record["cwd"]}
        self.processes.append(Held(markers, name, megabytes, *flags))

    def load(self, keep_attention: bool = False) -> None:
        if not self.loaded:
            self.loads += 1
            self._killed = False
            self.update(status="initializing", activeTurn=None, **({} if keep_attention else _attention(None)))
            if self.megabytes is not None:
                self.spawn(self.record["provider"], self.megabytes)
            self.update(status="idle")

    def close(self) -> None:
        self.vanish()
        self.update(status="closed", activeTurn=None, updatedAt=self.record["updatedAt"])
        del self.record["activeTurn"]  # The push of a close still has the key; later listings do not.

    def vanish(self) -> None:
        """Loses the runtime without a word, as in a daemon crash."""
        self.kill_process()
        self.record["pendingPermissions"] = []
        for key in ("activeTurn", "lastError", "lastUsage"):
            self.record.pop(key, None)

    def kill_process(self) -> None:
        """Detached processes survive, and the status does not change."""
        if self._turn:
            self._turn.cancel()
        self._turn = self._answer = None
        self._killed = True
        for process in self.processes:
            if not process.detached:
                process.end()
        self.processes = [process for process in self.processes if process.detached]

    def forget_turns(self) -> None:
        """History as a provider replays it: a new epoch, no turn ids, no errors, adjacent messages merged."""
        self.epoch = new_id()
        items = [row["item"] for row in self.rows if not row["item"].get("text", "").startswith("[System Error]")]
        self.rows = []
        for kind, group in groupby(items, key=lambda item: item["type"]):
            adjacent = list(group)
            if kind != "tool_call":
                adjacent = [{"type": kind, "text": "".join(item["text"] for item in adjacent)}]
            self.rows += [{"item": item, "timestamp": stamp()} for item in adjacent]
        self.seq = len(self.rows)
        for seq, row in enumerate(self.rows, 1):
            row |= {"seqStart": seq, "seqEnd": seq}

    def message(self, text: str, message_id: str, script: str) -> None:
        self.record["archivedAt"] = None
        self.load()
        self._cancel_turn()
        self.record.pop("lastError", None)
        self.record |= {"activeTurn": {"turnId": new_id(), "startedAt": stamp()}, "lastUserMessageAt": stamp()}
        self._stream(type="turn_started")
        self._record({"type": "user_message", "text": text, "messageId": message_id})
        self.update(status="running")
        if not self._killed:  # The daemon does not notice, and the turn runs for ever.
            self._turn = asyncio.create_task(self._play(script))

    def stop(self) -> None:
        if self._cancel_turn():
            self._settle("idle", "finished")

    def answer(self, request_id: str, response: Json) -> bool:
        pending = self.record["pendingPermissions"]
        if not any(request["id"] == request_id for request in pending):
            return False
        self.responses.append(response)
        self.update(pendingPermissions=[request for request in pending if request["id"] != request_id])
        if self._answer and not self._answer.done():
            self._answer.set_result(response)
        return True

    def _cancel_turn(self) -> bool:
        self.record["pendingPermissions"] = []
        if not self.record.get("activeTurn"):
            return False
        if self._turn:
            self._turn.cancel()
        self._stream(type="turn_canceled", reason="Interrupted")
        return True

    async def _play(self, script: str) -> None:
        steps = [line[1:].partition(" ") for line in script.splitlines() if line.startswith("@")]
        try:
            for verb, _, argument in steps:
                await self._perform(verb, argument)
        except (TurnFailed, ValueError, TypeError) as failure:  # The last two are a mistyped script.
            self._record({"type": "assistant_message", "text": f"[System Error] {failure}"})
            self._stream(type="turn_failed", error=str(failure))
            self.record["lastError"] = str(failure)
            self._settle("error", "error")
        else:
            self._stream(type="turn_completed")
            self._settle("idle", "finished")

    async def _perform(self, verb: str, argument: str) -> None:
        match verb:
            case "say":
                self._say(argument.replace("\\n", "\n"))
            case "tool":
                self._record({"type": "tool_call", "callId": new_id(), "name": "read", "status": "completed"})
            case "item":
                self._record(json.loads(argument))
            case "sleep":
                await asyncio.sleep(float(argument))
            case "ask":
                allowed = await self._ask(records.shell_request(argument))
                self._say(f"answer: {allowed.get('selectedActionId', 'yes') if allowed else 'no'}\n")
            case "request":
                await self._ask(json.loads(argument))
            case "child":
                self.spawn("node", int(argument))
            case "orphan":
                self.spawn("node", int(argument), "detach")
            case "cost":
                cost = self.record.get("lastUsage", {}).get("totalCostUsd", 0) + float(argument)
                context = {
                    "contextWindowUsedTokens": min(int(cost * 30_000), 190_000),
                    "contextWindowMaxTokens": 200_000,
                }
                self.update(lastUsage={"totalCostUsd": cost, **context})
            case "fail":
                raise TurnFailed(argument)

    async def _ask(self, request: Json) -> Json | None:
        self._answer = asyncio.get_running_loop().create_future()
        self.update(pendingPermissions=[{**request, "id": new_id()}])
        response = await self._answer
        return response if response["behavior"] == "allow" else None

    def _say(self, text: str) -> None:
        last = self.rows[-1]["item"]
        message_id = last["messageId"] if last["type"] == "assistant_message" else new_id()
        for start in range(0, len(text), CHUNK):
            self._record({"type": "assistant_message", "text": text[start : start + CHUNK], "messageId": message_id})

    def _record(self, item: Json) -> None:
        """Streaming output moves `updatedAt` with no push."""
        self.record["updatedAt"] = stamp()
        self.seq += 1
        if not (row := self._row_continued_by(item)):
            self.rows.append(row := {"seqStart": self.seq, "turnId": self.record["activeTurn"]["turnId"]})
        joined = {**item, "text": row["item"]["text"] + item["text"]} if "item" in row and "text" in item else item
        row |= {"item": joined, "timestamp": stamp(), "seqEnd": self.seq}
        self._stream({"seq": self.seq, "epoch": self.epoch}, type="timeline", item=item)

    def _row_continued_by(self, item: Json) -> Json | None:
        """History joins the chunks of a message, and the states of a tool call."""
        turn = takewhile(lambda row: row.get("turnId") == self.record["activeTurn"]["turnId"], reversed(self.rows))
        if item["type"] == "tool_call":
            return next((row for row in turn if row["item"].get("callId") == item["callId"]), None)
        last = next(turn, None)
        same = last and last["seqEnd"] == self.seq - 1 and last["item"].get("messageId", "") == item.get("messageId")
        return last if same and item["type"] == "assistant_message" else None

    def _stream(self, position: Json | None = None, **event: Any) -> None:
        event |= {"provider": self.record["provider"], "turnId": self.record["activeTurn"]["turnId"]}
        self._push("agent_stream", {"agentId": self.id, "event": event, "timestamp": stamp(), **(position or {})})

    def _settle(self, status: str, reason: str) -> None:
        # An unread flag is never renewed, which is how its reason goes stale.
        self.update(status=status, activeTurn=None, **({} if self.record["requiresAttention"] else _attention(reason)))


def _attention(reason: str | None) -> Json:
    return {"requiresAttention": bool(reason), "attentionReason": reason, "attentionTimestamp": reason and stamp()}
