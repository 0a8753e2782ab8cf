"""Where this server listens, and the names under which it answers."""

import ipaddress
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

import psutil

from paseo_ops.daemon.address import is_loopback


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
        return self._url({"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.address, self.address))

    def _url(self, host: str) -> str:
        return f"{'https' if self.tls else 'http'}://{f'[{host}]' if ':' in host else host}:{self.port}"


class AllowedHosts:
    """The Host headers that the server accepts, as a guard against DNS rebinding."""

    def __init__(self, allowed: str) -> None:
        own = socket.gethostname()
        short = own.partition(".")[0]
        names = ("localhost", own, short, f"{short}.local", socket.getfqdn(), *allowed.replace(",", " ").split())
        self._names = set(map(_name, names)) - {""}

    def admits(self, host: str) -> bool:
        try:
            return bool(ipaddress.ip_address(_name(host)))
        except ValueError:
            return _name(host) in self._names


def is_same_origin(origin: str, host: str) -> bool:
    return origin.lower() in (f"http://{host.lower()}", f"https://{host.lower()}")


def _name(text: str) -> str:
    """The host name in a Host header, or in an entry of the allowed list, which people also write as a URL."""
    try:
        return (urlsplit(text if "://" in text else f"//{text}").hostname or "").rstrip(".")
    except ValueError:
        return ""
