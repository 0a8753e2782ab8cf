"""Runs every change the same way: check the role, recheck the target, make the change, log it."""

import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal
from weakref import WeakValueDictionary

from paseo_ops.daemon.errors import NoReply
from paseo_ops.errors import OWN_FAULT, OpsError, Refusal
from paseo_ops.storage.activity import ActivityLog, LogEntry

log = logging.getLogger(__name__)

Role = Literal["operator", "viewer"]
TOKENS_KEPT = 2_000
ONLY_LOOKS = "A viewer can only look. Sign in with the operator's password to make changes."


@dataclass(frozen=True)
class Actor:
    name: str
    role: Role
    address: str = ""

    @property
    def can_act(self) -> bool:
        return self.role == "operator"


@dataclass(frozen=True)
class Action:
    verb: str
    target_id: str
    target: str
    run: Callable[[Actor], str]
    """Rechecks its target and raises a Refusal, or makes the change and says what happened."""


@dataclass(frozen=True)
class ActionOutcome:
    status: Literal["done", "refused", "failed", "unknown"]
    message: str


class ActionRunner:
    """Actions run in the server's own pool, so that a rerun or a closed tab cannot cut one off."""

    def __init__(self, activity: ActivityLog) -> None:
        self._activity = activity
        self._pool = ThreadPoolExecutor(32, "action")
        self._lock = threading.Lock()
        self._by_token: OrderedDict[str, list[Future[ActionOutcome]]] = OrderedDict()
        self._target_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def submit(self, actor: Actor, token: str, actions: Sequence[Action]) -> list[Future[ActionOutcome]]:
        """Runs the actions in order in the pool. A repeated idempotency token gets the first call's outcomes."""
        with self._lock:
            if token not in self._by_token:
                futures = self._by_token[token] = [Future[ActionOutcome]() for _ in actions]
                try:
                    self._pool.submit(self._run_all, actor, actions, futures)
                except RuntimeError:
                    for future in futures:
                        future.set_result(ActionOutcome("refused", "paseo-ops is stopping. Nothing was done."))
                if len(self._by_token) > TOKENS_KEPT:
                    self._by_token.popitem(last=False)
            return self._by_token[token]

    def run(self, actor: Actor, action: Action) -> ActionOutcome:
        """Runs and logs one action on the caller's thread, holding its target's lock."""
        with self._lock:
            target_lock = self._target_locks.setdefault(action.target_id, threading.Lock())
        with target_lock:
            outcome = _attempt(actor, action)
            # Viewers read the log. Further lines are a program's output, such as a hook's, which can quote code.
            what = (action.verb, action.target_id, action.target, outcome.status, outcome.message.partition("\n")[0])
            # Log under the lock, so that the log has a target's actions in the order in which they ran.
            self._activity.add(LogEntry(time.time(), actor.name, actor.address, *what))
        return outcome

    def stop(self) -> None:
        self._pool.shutdown()

    def _run_all(self, actor: Actor, actions: Sequence[Action], futures: list[Future[ActionOutcome]]) -> None:
        for action, future in zip(actions, futures, strict=True):
            future.set_result(self.run(actor, action))


def _attempt(actor: Actor, action: Action) -> ActionOutcome:
    if not actor.can_act:
        return ActionOutcome("refused", ONLY_LOOKS)
    try:
        return ActionOutcome("done", action.run(actor))
    except Refusal as refusal:
        return ActionOutcome("refused", str(refusal))
    except NoReply as error:
        return ActionOutcome("unknown", f"Outcome unknown. {error} It was not sent again: check before you repeat it.")
    except OpsError as error:
        return ActionOutcome("failed", str(error))
    except Exception:
        log.exception("%s failed", action.verb)
        return ActionOutcome("failed", OWN_FAULT)
