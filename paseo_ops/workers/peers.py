"""Keeps the peers' status fresh. Each is asked on a thread of its own, so one that hangs holds up no other."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial

from paseo_ops.loop import Loop, in_background
from paseo_ops.peers.model import Peer, PeerAddress, PeerState
from paseo_ops.peers.reader import SILENT, TIMEOUT, PeerReader

log = logging.getLogger(__name__)


@dataclass
class _Watch:
    reader: PeerReader
    announced: Peer
    asked_at: float = 0.0
    answer: Future[None] | None = None


class PeerWatcher:
    interval = 2.5
    refused_interval = 30.0
    """Seconds between polls of a peer that refuses the token, since it throttles wrong tokens by address."""

    def __init__(self, addresses: Sequence[PeerAddress], on_change: Callable[[], None]) -> None:
        self.loop = Loop("peers", self._step)
        self._watches = [_Watch(reader, reader.peer) for reader in map(PeerReader, addresses)]
        self._on_change = on_change

    @property
    def peers(self) -> tuple[Peer, ...]:
        return tuple(watch.reader.peer for watch in self._watches)

    def read_once(self) -> None:
        """Reads every peer once and waits for the answers, for a command that runs with no server."""
        self._step()
        wait([watch.answer for watch in self._watches if watch.answer], TIMEOUT)
        for watch in self._watches:
            if watch.reader.peer.state == PeerState.CONNECTING:
                watch.reader.lose(PeerState.OFFLINE, SILENT)

    def close(self) -> None:
        for watch in self._watches:
            watch.reader.close()

    def _step(self) -> float | None:
        now = time.monotonic()
        for watch in self._watches:
            waited = now - watch.asked_at
            if watch.answer and not watch.answer.done():
                # A socket's time-out never ends a name lookup, or headers that trickle in.
                if waited > TIMEOUT:
                    self._announce(watch, watch.reader.lose(PeerState.OFFLINE, SILENT))
            elif watch.reader.peer.state != PeerState.REFUSING or waited >= self.refused_interval:
                watch.asked_at, watch.answer = now, in_background(partial(self._read, watch))
        return self.interval if self._watches else None

    def _read(self, watch: _Watch) -> None:
        self._announce(watch, watch.reader.read())

    def _announce(self, watch: _Watch, peer: Peer) -> None:
        before, watch.announced = watch.announced, peer
        if peer.problem and peer.problem != before.problem:
            log.warning("No status from the peer %s: %s", peer.url, peer.problem)
        if _news(peer) != _news(before):
            self._on_change()


def _news(peer: Peer) -> object:
    """The part of a peer's status whose change is worth a snapshot. Memory changes too often to count."""
    return peer.state, peer.problem, peer.status and peer.status.replace(memory=None)
