"""What the daemon keeps in PASEO_HOME. It is only ever read, and any file may be missing or half written."""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import psutil

from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.errors import BadAddress
from paseo_ops.daemon.wire import decode, parse_each
from paseo_ops.daemon.workspace import Workspace

SUPERVISOR_NAME = "Paseo Supervisor"[:15]  # Linux keeps that much of a process's title.
START_SLACK = 2.0  # Seconds. Linux counts start times from a boot time that it rounds to one.


@dataclass(frozen=True)
class Home:
    path: Path

    def running_address(self) -> str | None:
        return None if self.has_stale_pid_file() else _address(_lookup(self.path / "paseo.pid", "listen"))

    def has_stale_pid_file(self) -> bool:
        """Whether the pid file outlived its daemon, as after a kill or a power cut."""
        return _lookup(self.path / "paseo.pid", "pid") is not None and self.supervisor_pid() is None

    def configured_address(self) -> str | None:
        """The address in config.json. An unreadable file is an error: the default address may be another daemon's."""
        file = self.path / "config.json"
        try:
            config = decode(file.read_text("utf-8-sig"))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            cause = f"cannot be read ({error.strerror})"
        except ValueError as error:
            cause = "is not valid JSON" + (f" (line {error.lineno})" if isinstance(error, json.JSONDecodeError) else "")
        else:
            return _address(_nested(config, "daemon", "listen"))
        raise BadAddress(f"{file} {cause}, so the daemon's address is unknown. Mend that file, or set PASEO_HOST.")

    def has_password(self) -> bool:
        return bool(_lookup(self.path / "config.json", "daemon", "auth", "password"))

    def supervisor_pid(self) -> int | None:
        """The pid in the daemon's pid file, or None unless that process is still the one that wrote the file."""
        file = self.path / "paseo.pid"
        record = _lookup(file)
        pid = _nested(record, "pid")
        if not (isinstance(pid, int) and 0 < pid < 1 << 31):
            return None
        try:
            process = psutil.Process(pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                return None
            # A program that inherited the number started later. So does the daemon seem to, on Linux, once the clock
            # has been set forward, which is why its name counts too.
            began = _timestamp(record.get("startedAt")) or file.stat().st_mtime
            is_writer = process.create_time() <= began + START_SLACK or process.name().startswith(SUPERVISOR_NAME)
        except (psutil.AccessDenied, SystemError):  # On macOS, psutil 7.2.2 raises the second for the first.
            return pid
        except (psutil.Error, OSError):
            return None
        return pid if is_writer else None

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
        return _nested(decode(_read(file)), *keys)
    except ValueError:
        return None


def _nested(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _address(value: Any) -> str | None:
    return str(value) if isinstance(value, str | int) and value else None


def _timestamp(value: Any) -> float | None:
    try:
        return datetime.fromisoformat(value).timestamp()
    except (TypeError, ValueError):
        return None
