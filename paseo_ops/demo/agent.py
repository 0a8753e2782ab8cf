"""One simulated agent: its record, its processes and its turns. `script.py` says what a turn does."""

import asyncio
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Coroutine, Mapping
from pathlib import Path
from typing import Any

from paseo_ops.daemon.timeline import ASSISTANT, FAILURE_PREFIX, JOB_ENDED, REPLACED, TOOL, USER
from paseo_ops.daemon.wire import Json
from paseo_ops.demo import records
from paseo_ops.demo.records import new_id, stamp
from paseo_ops.demo.timeline import SimTimeline

HOLDER = Path(__file__).with_name("holder.py")
Push = Callable[[str, Json], None]
Play = Callable[["SimAgent", str], Coroutine[Any, Any, None]]
"""Carries out the script of one turn."""


class StandInProcess:
    """A real, small process that carries Paseo's markers, so that the scanner runs unchanged."""

    def __init__(self, markers: Mapping[str, str], name: str, megabytes: int, *flags: str) -> None:
        self.detached = "detach" in flags
        # Python cannot start on Windows without SYSTEMROOT.
        environment = {"SYSTEMROOT": os.environ.get("SYSTEMROOT", ""), **markers}
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", str(HOLDER), name, str(megabytes), *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )
        assert self._process.stdout
        self._process.stdout.readline()
        threading.Thread(target=self._process.wait, daemon=True).start()  # Leaves no zombie if it is signalled.

    def end(self) -> None:
        assert self._process.stdin and self._process.stdout
        if not self._process.stdin.closed:
            self._process.stdin.close()
            self._process.stdout.read()  # Ends with the process, even a detached one.
            self._process.stdout.close()


class SimAgent:
    def __init__(self, record: Json, push: Push, play: Play, megabytes: int | None) -> None:
        """With `megabytes` None it has no process, which keeps a large fleet cheap."""
        self.record = record
        self.id: str = record["id"]
        self.megabytes = megabytes
        self.processes: list[StandInProcess] = []
        self.timeline = SimTimeline(self.provider)
        self.cost = 0.0
        """The cost in dollars. As with a real provider, the total goes on across a close."""
        self.helpers: list[Json] = []
        """The provider's own subagents."""
        self.loads = 0
        self.responses: list[Json] = []
        self.message_ids: set[str] = set()
        self._push = push
        self._play = play
        self._killed = False
        self._turn: asyncio.Task[None] | None = None
        self._turns_since_load = 0
        self._answers: dict[str, asyncio.Future[Json]] = {}
        self._saved_questions: list[Json] = []

    @property
    def loaded(self) -> bool:
        return "activeTurn" in self.record

    @property
    def provider(self) -> str:
        return str(self.record["provider"])

    @property
    def turn_id(self) -> str | None:
        return (self.record.get("activeTurn") or {}).get("turnId")

    @property
    def rows(self) -> list[Json]:
        return self.timeline.rows

    def update(self, **fields: Any) -> None:
        self.record |= {"updatedAt": stamp(), **fields}
        self._push("agent_update", {"kind": "upsert", "agent": self.record})

    def spawn(self, name: str, megabytes: int, *flags: str) -> None:
        markers = {"PASEO_AGENT_ID": self.id, "PASEO_AGENT_CWD": self.record["cwd"]}
        self.processes.append(StandInProcess(markers, name, megabytes, *flags))

    def load(self, keep_attention: bool = False) -> None:
        if not self.loaded:
            self.loads += 1
            self._killed, self._turns_since_load = False, 0
            self.update(status="initializing", activeTurn=None, **({} if keep_attention else _attention(None)))
            if self.megabytes is not None:
                self.spawn(self.record["provider"], self.megabytes)
            self.update(status="idle", pendingPermissions=self._saved_questions)

    def close(self) -> None:
        self.vanish()
        self.update(status="closed", activeTurn=None, updatedAt=self.record["updatedAt"])
        del self.record["activeTurn"]  # The push of a close still has the key; later listings do not.

    def vanish(self) -> None:
        """Drops the runtime with no notification, as in a daemon crash."""
        self.kill_process()
        if self.loaded:
            self._saved_questions = self._lasting_requests()
        self.record["pendingPermissions"] = []
        for key in ("activeTurn", "lastError", "lastUsage"):
            self.record.pop(key, None)

    def kill_process(self) -> None:
        """Kills the agent's processes. Detached ones survive, and the status does not change."""
        if self._turn:
            self._turn.cancel()
        self._turn = None
        self._killed = True
        for process in self.processes:
            if not process.detached:
                process.end()
        self.processes = [process for process in self.processes if process.detached]

    def message(self, text: str, message_id: str, script: str) -> None:
        self._begin({"type": USER, "text": text, "messageId": message_id}, script)

    def hear_from_agent(self, script: str) -> None:
        """Starts a turn from another agent's prompt, which from Paseo 0.12 is not a user message."""
        self._begin({"type": TOOL, "callId": new_id(), "name": "agent_message", "status": "completed"}, script)

    def wake_by_itself(self, script: str) -> None:
        """Starts a turn with no prompt, as Claude does when its background job ends."""
        notification = {"type": TOOL, "callId": new_id(), "name": JOB_ENDED, "status": "completed"}
        self._begin(notification, script, autonomous=True)

    def stop(self) -> None:
        if self._cancel_turn():
            self._settle("idle", "finished")

    def read_in_app(self) -> None:
        """Simulates someone opening the agent in Paseo's own app."""
        self.load()
        self.update(**_attention(None))

    def rewind(self) -> None:
        """Simulates someone discarding the last prompt and all that followed, in Paseo's own app."""
        del self.rows[max(place for place, row in enumerate(self.rows) if row["item"]["type"] == USER) :]
        self.timeline.replay()
        self._push(REPLACED, {"agentId": self.id, "epoch": self.timeline.epoch})

    def ask(self, request: Json) -> asyncio.Future[Json]:
        request = {"id": new_id(), **request}
        self._answers[request["id"]] = answer = asyncio.get_running_loop().create_future()
        self.update(pendingPermissions=[*self.record["pendingPermissions"], request])
        return answer

    def answer(self, request_id: str, response: Json) -> bool:
        pending = self.record["pendingPermissions"]
        if not any(request["id"] == request_id for request in pending):
            return False
        self.responses.append(response)
        self.update(pendingPermissions=[request for request in pending if request["id"] != request_id])
        if (answer := self._answers.pop(request_id, None)) and not answer.done():
            answer.set_result(response)
        return True

    def emit(self, item: Json, in_turn: bool = True) -> None:
        """Adds a timeline item. As in Paseo, that moves `updatedAt` without pushing the record."""
        self.record["updatedAt"] = stamp()
        turn_id = self.turn_id if in_turn else None
        self.timeline.add(item, turn_id, self.record["updatedAt"])
        self._stream(
            {"seq": self.timeline.seq, "epoch": self.timeline.epoch}, type="timeline", item=item, turnId=turn_id
        )

    def complete(self, output_tokens: int) -> None:
        usage = {"outputTokens": output_tokens, **({"totalCostUsd": self.cost} if self.cost else {})}
        self._stream(type="turn_completed", usage=usage)
        self._settle("idle", "finished")

    def fail(self, error: str) -> None:
        self.emit({"type": ASSISTANT, "text": f"{FAILURE_PREFIX} {error}"}, in_turn=False)
        self._stream(type="turn_failed", error=error)
        self.record["lastError"] = error
        self._settle("error", "error")

    def _begin(self, prompt: Json, script: str, autonomous: bool = False) -> None:
        self.record["archivedAt"] = None
        self.load()
        self._cancel_turn()
        self.record.pop("lastError", None)
        self._turns_since_load += 1
        turn_id = records.turn_id(self.provider, self._turns_since_load, autonomous)
        self.record["activeTurn"] = {"turnId": turn_id, "startedAt": stamp()}
        if prompt["type"] == USER:
            self.record["lastUserMessageAt"] = stamp()
        self._stream(type="turn_started")
        self.emit(prompt)
        self.update(status="running")
        if not self._killed:  # The daemon does not notice, and the turn runs for ever.
            self._turn = asyncio.create_task(self._play(self, script))

    def _cancel_turn(self) -> bool:
        self.record["pendingPermissions"] = self._lasting_requests()
        if not self.turn_id:
            return False
        if self._turn:
            self._turn.cancel()
        self._stream(type="turn_canceled", reason="Interrupted")
        return True

    def _lasting_requests(self) -> list[Json]:
        return [each for each in self.record["pendingPermissions"] if each.get("name") == records.ASYNC_QUESTION]

    def _stream(self, position: Json | None = None, **fields: Any) -> None:
        fields = {"provider": self.provider, "turnId": self.turn_id, **fields}
        event = {key: value for key, value in fields.items() if value is not None}
        self._push("agent_stream", {"agentId": self.id, "event": event, "timestamp": stamp(), **(position or {})})

    def _settle(self, status: str, reason: str) -> None:
        # An unread flag is never renewed, which is how its reason goes stale.
        self.update(status=status, activeTurn=None, **({} if self.record["requiresAttention"] else _attention(reason)))


def _attention(reason: str | None) -> Json:
    return {"requiresAttention": bool(reason), "attentionReason": reason, "attentionTimestamp": reason and stamp()}
