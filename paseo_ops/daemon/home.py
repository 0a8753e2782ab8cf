"""What the daemon keeps in PASEO_HOME. It is only ever read, and any file may be missing or half written."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.wire import decode, parse_each
from paseo_ops.daemon.workspace import Workspace


@dataclass(frozen=True)
class Home:
    path: Path

    def running_address(self) -> str | None:
        return _address(_lookup(self.path / "paseo.pid", "listen"))

    def configured_address(self) -> str | None:
        return _address(_lookup(self.path / "config.json", "daemon", "listen"))

    def has_password(self) -> bool:
        return bool(_lookup(self.path / "config.json", "daemon", "auth", "password"))

    def supervisor_pid(self) -> int | None:
        pid = _lookup(self.path / "paseo.pid", "pid")
        return pid if isinstance(pid, int) and 0 < pid < 1 << 31 and psutil.pid_exists(pid) else None

    def server_id(self) -> str:
        return _read(self.path / "server-id")

    def local_credential(self) -> str:
        return _read(self.path / "local-credential")

    def stored_agents(self) -> list[Agent]:
        return parse_each(Agent, map(_lookup, self.path.glob("agents/*/*.json")))

    def stored_workspaces(self) -> list[Workspace]:
        records = _lookup(self.path / "projects" / "workspaces.json")
        return parse_each(Workspace, records if isinstance(records, list) else [])


def _read(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig").strip()
    except (OSError, ValueError):
        return ""


def _lookup(file: Path, *keys: str) -> Any:
    try:
        value = decode(_read(file))
    except ValueError:
        return None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _address(value: Any) -> str | None:
    return str(value) if isinstance(value, str | int) and value else None
