"""Where this server listens, the names under which it answers, and which local user made a connection."""

import os
import socket
import struct
import sys
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from urllib.parse import urlsplit

import psutil
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection

from paseo_ops.daemon.address import Address, as_loopback, is_ip, is_loopback

Endpoint = tuple[str, int]

PROXY_HEADERS = ("x-forwarded-for", "forwarded", "x-real-ip", "via")
# From Linux's sock_diag(7).
NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, TCP_LISTEN = 4, 20, 1, 10
NETLINK_HEADER = struct.Struct("=IHH8x")
DIAG_REPLY = struct.Struct("=xB62xII")  # The state, uid and inode of an inet_diag_msg.


@dataclass(frozen=True)
class Listening:
    address: str
    """The bind address, or empty for all interfaces."""
    port: int
    tls: bool = False

    @property
    def is_private(self) -> bool:
        return bool(self.address) and is_loopback(self.address)

    def urls(self) -> list[str]:
        """The server's URLs, the best one to share first. Finding them sends nothing over the network."""
        hosts = [self.address]
        if self.address in ("", "0.0.0.0", "::"):
            cards = (each for card in psutil.net_if_addrs().values() for each in card)
            addresses = (each.address for each in cards if each.family == socket.AF_INET)
            hosts = [*(address for address in addresses if not is_loopback(address)), socket.gethostname()]
        return [self._url(host) for host in hosts]

    def from_this_host(self) -> str:
        return self._url(as_loopback(self.address))

    def _url(self, host: str) -> str:
        return Address(host, self.port, tls=self.tls).url("http", "")


class AllowedHosts:
    """The Host headers that the server accepts, as a guard against DNS rebinding."""

    def __init__(self, allowed: str) -> None:
        own = socket.gethostname()
        short = own.partition(".")[0]
        names = ("localhost", own, short, f"{short}.local", socket.getfqdn(), *allowed.replace(",", " ").split())
        self._names = set(map(_name, names)) - {""}

    def admits(self, host: str) -> bool:
        return is_ip(_name(host)) or _name(host) in self._names


def is_same_origin(origin: str, host: str) -> bool:
    return origin.lower() in (f"http://{host.lower()}", f"https://{host.lower()}")


def _name(text: str) -> str:
    """The host name in a Host header, or in an entry of the allowed list, which people also write as a URL."""
    try:
        return (urlsplit(text if "://" in text else f"//{text}").hostname or "").rstrip(".")
    except ValueError:
        return ""


class ConnectionOwner:
    def __init__(self) -> None:
        self._last_found: list[psutil.Process] = []

    async def is_own_user(self, request: HTTPConnection) -> bool:
        """Whether the user who runs this server made the connection. False whenever that cannot be told."""
        # A proxy connects for someone else, and Uvicorn replaces the client's address with what the header claims.
        if any(name in request.headers for name in PROXY_HEADERS) or not request.client:
            return False
        client, server = request.client, tuple(request.scope["server"])
        if sys.platform == "linux":
            with suppress(OSError):
                return socket_uid(client, server) == os.geteuid()
        return await run_in_threadpool(self.held_by_own_process, client, server)

    def held_by_own_process(self, client: Endpoint, server: Endpoint) -> bool:
        """The fallback without sock_diag. macOS lists sockets only by process, so try the last match first."""
        user = psutil.Process().username()
        for process in chain(self._last_found, psutil.process_iter()):
            with suppress(psutil.Error, OSError):
                held = process.net_connections("tcp") if process.username() == user else []
                if any((each.laddr, each.raddr) == (client, server) for each in held):
                    self._last_found = [process]
                    return True
        return False


def socket_uid(local: Endpoint, remote: Endpoint) -> int | None:
    """The owner of the TCP socket with these ends, or None if it is closed. Raises OSError if Linux finds none."""
    family = socket.AF_INET6 if ":" in local[0] else socket.AF_INET
    addresses = (socket.inet_pton(family, end[0]) for end in (local, remote))
    any_interface, no_cookie = 0, b"\xff" * 8
    query = struct.pack("=BB6x", family, socket.IPPROTO_TCP)
    query += struct.pack("!HH16s16sI8s", local[1], remote[1], *addresses, any_interface, no_cookie)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, NETLINK_SOCK_DIAG) as kernel:
        kernel.send(NETLINK_HEADER.pack(NETLINK_HEADER.size + len(query), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST) + query)
        reply = kernel.recv(4096, socket.MSG_DONTWAIT)
    if NETLINK_HEADER.unpack_from(reply)[1] != SOCK_DIAG_BY_FAMILY:
        raise OSError("sock_diag found no such socket.")
    state, uid, inode = DIAG_REPLY.unpack_from(reply, NETLINK_HEADER.size)
    # A closed socket lingers with no inode and uid 0. With no exact match, Linux answers with a listener on that port.
    return int(uid) if inode and state != TCP_LISTEN else None
