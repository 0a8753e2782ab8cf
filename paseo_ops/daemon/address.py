"""The daemon's address: where it is configured, and parsing it."""

import ipaddress
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlsplit

from paseo_ops.daemon.errors import BadAddress
from paseo_ops.daemon.home import Home

DEFAULT = "127.0.0.1:6767"
ADVICE = "Set PASEO_HOST to host:port, tcp://host:port or unix:///path."


@dataclass(frozen=True)
class Address:
    host: str = "localhost"
    port: int | None = None
    socket_path: str | None = None
    tls: bool = False
    password: str = field(default="", repr=False, compare=False)

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else host

    def url(self, scheme: str, path: str) -> str:
        return f"{scheme}{'s' if self.tls else ''}://{self.authority}{path}"

    def __str__(self) -> str:
        return self.socket_path or self.authority


def is_loopback(host: str) -> bool:
    return ipaddress.ip_address(host).is_loopback if is_ip(host) else host == "localhost"


def locate(home: Home, paseo_host: str) -> tuple[str, str]:
    """The daemon's address as text, and a description of where it was found."""
    if paseo_host:
        return paseo_host, "PASEO_HOST"
    if running := home.running_address():
        return running, str(home.path / "paseo.pid")
    stale = "; paseo.pid was left by a daemon that has ended" if home.has_stale_pid_file() else ""
    if configured := home.configured_address():
        return configured, f"{home.path / 'config.json'}{stale}"
    return DEFAULT, f"the default, as neither PASEO_HOST nor {home.path} names an address{stale}"


def parse(text: str) -> Address:
    """Parses a daemon address. Errors never repeat the text, which can hold a password."""
    text = text.strip()
    if text.startswith(("pipe://", "\\\\.\\pipe\\")):
        raise BadAddress(f"Windows named pipes are not supported. Let the daemon listen on a TCP port. {ADVICE}")
    if text.startswith("ssh://"):
        raise BadAddress(f"ssh:// addresses are not supported. Forward the daemon's port with ssh -L. {ADVICE}")
    if text.startswith(("unix://", "/")) and (path := text.removeprefix("unix://")):
        return Address(socket_path=path)
    host, _, port = text.rpartition(":")
    if port.isdecimal() and not host:
        text = f"127.0.0.1:{port}"
    elif ":" in host and is_ip(host):
        text = f"[{host}]:{port}"  # The daemon writes its pid file without the brackets.
    try:
        url = urlsplit(text if "://" in text else f"tcp://{text}")
        address = Address(url.hostname or "", url.port)
    except ValueError:
        raise BadAddress(f"The address is not valid. {ADVICE}") from None
    if url.scheme != "tcp" or not address.host or not address.port:
        raise BadAddress(f"This form of address is not supported. {ADVICE}")
    query = {name: values[0] for name, values in parse_qs(url.query).items()}
    return Address(as_loopback(address.host), address.port, None, query.get("ssl") == "true", query.get("password", ""))


def is_ip(host: str) -> bool:
    try:
        return bool(ipaddress.ip_address(host))
    except ValueError:
        return False


def as_loopback(host: str) -> str:
    """The address to dial for a bind address, which may stand for all interfaces."""
    return {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
