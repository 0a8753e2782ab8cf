"""The memory limits of a Linux control group and of those above it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Limit(NamedTuple):
    size: int
    used: int


class _Files(NamedTuple):
    mount: str
    limits: tuple[str, ...]
    use: str
    spare_cache: str
    """The line of `memory.stat` for what the kernel would drop first."""


# Past `memory.high` nothing is killed, but the whole group is slowed to a crawl.
V2 = _Files("", ("memory.max", "memory.high"), "memory.current", "inactive_file")
V1 = _Files("memory", ("memory.limit_in_bytes",), "memory.usage_in_bytes", "total_inactive_file")


def limits(mounts: Path, membership: str) -> Iterator[Limit]:
    """`membership` is the text of a process's `cgroup` file."""
    for line in membership.splitlines():
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        # With "..", it is outside this process's cgroup namespace, so nothing that is mounted here is above it.
        if (controllers and "memory" not in controllers.split(",")) or ".." in group.parts:
            continue
        files = V1 if controllers else V2
        for folder in (mounts / files.mount / each for each in (group, *group.parents)):
            for name in files.limits:
                with suppress(OSError, ValueError):  # No such folder inside a container, or "max" for no limit.
                    yield Limit(int((folder / name).read_text()), _used(folder, files))


def _used(folder: Path, files: _Files) -> int:
    stat = dict(row.split() for row in (folder / "memory.stat").read_text().splitlines())
    return int((folder / files.use).read_text()) - int(stat.get(files.spare_cache, 0))
