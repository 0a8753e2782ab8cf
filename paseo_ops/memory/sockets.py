"""What a Linux process's sockets are for, from the kernel's tables."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

TCP_ESTABLISHED, TCP_LISTEN, UDP_UNCONNECTED = "01", "0A", "07"
UNIX_ACCEPTS = 0x10000
UNIX_STREAM = "0001"


def listening(table: Callable[[str], str], inodes: Collection[str]) -> set[str]:
    """The ports and paths. `table` reads a file of the process's own `net` folder: it may have a network to itself."""
    found = {_port(row[1]) for row in _rows(table, "tcp", inodes) if row[3] == TCP_LISTEN}
    found |= {f"{_port(row[1])}/udp" for row in _rows(table, "udp", inodes) if row[3] == UDP_UNCONNECTED}
    for row in (line.split(maxsplit=7) for line in table("unix").splitlines()[1:]):
        # Datagram sockets accept no connections: one with a name takes messages from anyone.
        if len(row) == 8 and row[6] in inodes and (int(row[3], 16) & UNIX_ACCEPTS or row[4] != UNIX_STREAM):
            found.add(row[7])
    return found


def connections(table: Callable[[str], str], inodes: Collection[str]) -> int:
    return sum(row[3] == TCP_ESTABLISHED for row in _rows(table, "tcp", inodes))


def _rows(table: Callable[[str], str], protocol: str, inodes: Collection[str]) -> Iterator[list[str]]:
    for name in (protocol, f"{protocol}6"):
        with suppress(FileNotFoundError):  # A kernel without IPv6.
            yield from (row for row in map(str.split, table(name).splitlines()[1:]) if row[9] in inodes)


def _port(address: str) -> str:
    return str(int(address.rpartition(":")[2], 16))
