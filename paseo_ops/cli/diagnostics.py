"""The checks that `doctor` runs: the daemon, this host, the data folder, Google and the peers."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from paseo_ops.config import Config, reveal
from paseo_ops.daemon import mcp
from paseo_ops.daemon.client import DaemonClient
from paseo_ops.daemon.errors import DaemonError, PasswordRefused
from paseo_ops.daemon.handshake import NEWEST_READ, Server
from paseo_ops.errors import OpsError
from paseo_ops.memory.model import DAEMON, OwnerKind
from paseo_ops.memory.scanner import Scanner, this_system
from paseo_ops.peers.model import parse_peers
from paseo_ops.storage.contact import running_server
from paseo_ops.storage.database import Database
from paseo_ops.storage.folder import RANDOM_BYTES, StorageError, read_secret
from paseo_ops.storage.settings import DEFAULTS, SettingsStore
from paseo_ops.todos.google.api import TasksApi
from paseo_ops.todos.google.credentials import chosen_or_own, load_account, own_file
from paseo_ops.todos.store import TodoStore
from paseo_ops.words import counted, processes, shortened, size
from paseo_ops.workers.peers import PeerWatcher

OLDEST = (0, 5)
"""The first release of Paseo that docs/compatibility.md covers."""
LOW_DISK = 100 << 20
MCP_TIMEOUT = 10.0


class Finding(NamedTuple):
    verdict: Literal["ok", "warn", "FAIL", "skip"]
    subject: str
    text: str


def run(config: Config) -> Iterator[Finding]:
    yield from _daemon(config)
    yield _data_folder(config)
    yield _google(config)
    yield from _peers(config)


def _daemon(config: Config) -> Iterator[Finding]:
    settled = threading.Event()
    client = DaemonClient(config, settled.set)
    client.start()
    try:
        settled.wait(2 * client.timing.request)
        view = client.view
        if view.connected or isinstance(client.failure, PasswordRefused):
            yield Finding("ok", "Daemon address", f"A daemon answers at {view.where}.")
        else:
            problem = view.problem or "It does not list its agents. Restart it with 'paseo daemon restart'."
            yield Finding("FAIL", "Daemon address", f"Looked at {view.where or 'its address'}. {problem}")
        yield _password(client)
        if view.connected:
            yield from (_version(view.server), _mcp(client), _processes(client))
        else:
            for subject in ("Daemon version", "MCP endpoint", "Processes"):
                yield Finding("skip", subject, "It needs a connection.")
    finally:
        client.stop()


def _password(client: DaemonClient) -> Finding:
    subject = "Daemon password"
    if not client.view.connected:
        refused = isinstance(client.failure, PasswordRefused)
        return (
            Finding("FAIL", subject, str(client.failure)) if refused else Finding("skip", subject, "It needs a daemon.")
        )
    if client.password:
        return Finding("ok", subject, "One is set, and the daemon lets us in.")
    return Finding("ok", subject, "Its local credential lets us in." if client.has_password else "It needs none.")


def _version(server: Server | None) -> Finding:
    subject = "Daemon version"
    if not (server and (release := server.release)):
        return Finding("warn", subject, "It does not say. If something fails, upgrade Paseo.")
    name = f"Paseo {shortened(server.version or '', 40)}"
    if release < OLDEST:
        return Finding("warn", subject, f"{name} is older than paseo-ops knows. Upgrade Paseo.")
    if release > NEWEST_READ:
        advice = "If something fails, upgrade paseo-ops."
        return Finding("warn", subject, f"{name} is newer than paseo-ops knows. {advice}")
    return Finding("ok", subject, f"{name}.")


def _mcp(client: DaemonClient) -> Finding:
    try:
        mcp.check(client.address, client.password, MCP_TIMEOUT)
    except DaemonError as error:
        return Finding("warn", "MCP endpoint", f"Agents cannot be closed. {error}")
    return Finding("ok", "MCP endpoint", "It answers, so agents can be closed.")


def _processes(client: DaemonClient) -> Finding:
    subject = "Processes"
    if not client.view.local:
        return Finding(
            "warn",
            subject,
            f"The daemon is not the one of {client.home.path}, so memory is unknown. If it runs on this host, set "
            "PASEO_HOME to its home. If not, run paseo-ops there too, and list that one in PASEO_OPS_PEERS.",
        )
    sample = Scanner(this_system()).scan(client.home.supervisor_pid())
    daemon, known = sample.instances.get(DAEMON), client.view.agents
    agents = [each for owner, each in sample.instances.items() if owner.kind == OwnerKind.AGENT and owner.id in known]
    if daemon is None or (daemon.unreadable and not agents):
        return Finding(
            "warn",
            subject,
            "The daemon's processes cannot be read, so their memory cannot be told apart by agent. Run paseo-ops as "
            "the daemon's user, and in its container if it has one.",
        )
    found = f"{processes(sum(len(each.members) for each in agents))} of {counted(len(agents), 'agent')}"
    return Finding("ok", subject, f"The daemon is visible, with {found}.")


def _data_folder(config: Config) -> Finding:
    subject, path = "Data folder", config.data_dir.absolute()
    nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
    if not (nearest.is_dir() and os.access(nearest, os.R_OK | os.W_OK | os.X_OK)):
        return Finding("FAIL", subject, f"{path} cannot be written. Set PASEO_OPS_DATA_DIR to a folder that can.")
    if nearest != path:
        return Finding("ok", subject, f"{path} will be made at the first start.")
    todos = TodoStore(path)
    if damage := todos.damage or SettingsStore(path).damage:
        return Finding("FAIL", subject, damage)
    if problem := _history_problem(path):
        return Finding("FAIL", subject, problem)
    if damaged := [file for name in RANDOM_BYTES if (file := path / name).exists() and not read_secret(file)]:
        return Finding("warn", subject, f"{damaged[0]} is damaged. The server makes a new one when it next starts.")
    if (free := shutil.disk_usage(path).free) < LOW_DISK:
        return Finding("warn", subject, f"Only {size(free)} is free at {path}. Make room, or changes will be refused.")
    if os.name == "posix" and path.stat().st_mode & 0o077:
        return Finding("warn", subject, f"Other users can look into {path}. Run chmod 700 on it.")
    server = "A server is using it" if running_server(path) else "No server is using it"
    return Finding("ok", subject, f"{path} holds {counted(len(todos.items), 'todo')}. {server}.")


def _history_problem(folder: Path) -> str:
    try:
        with closing(Database(folder, read_only=True)) as database:
            return database.loss
    except StorageError as error:
        return str(error)


def _google(config: Config) -> Finding:
    subject = "Google Tasks"
    readable = os.access(config.data_dir, os.R_OK | os.X_OK)
    settings = SettingsStore(config.data_dir).current if readable else DEFAULTS
    if not (readable and (settings.google_enabled or own_file(config.data_dir).exists())):
        return Finding("skip", subject, "Sync is off. To set it up, start with: paseo-ops google-login")
    try:
        account = load_account(chosen_or_own(settings.google_credentials, config.data_dir))
        with closing(TasksApi(account, config.paseo_ops_google_api)) as api:
            lists = api.lists()
    except OpsError as error:
        return Finding("FAIL" if settings.google_enabled else "warn", subject, str(error))
    if not settings.google_enabled:
        return Finding("ok", subject, "The credentials work. Sync is off until you pick a list in Settings.")
    if settings.google_list_id not in {"@default", *(each.id for each in lists)}:
        return Finding("FAIL", subject, "The account no longer has the chosen list. Pick another in Settings.")
    return Finding("ok", subject, "The credentials work, and the list is there.")


def _peers(config: Config) -> Iterator[Finding]:
    try:
        addresses = parse_peers(reveal(config.paseo_ops_peers))
    except OpsError as error:
        yield Finding("FAIL", "Peers", str(error))
        return
    if not addresses:
        yield Finding("skip", "Peers", "PASEO_OPS_PEERS lists none.")
    with closing(PeerWatcher(addresses, lambda: None)) as watcher:
        watcher.read_once()
        for position, peer in enumerate(watcher.peers, 1):
            if peer.problem:
                yield Finding("FAIL", f"Peer {position}", f"{peer.url}: {peer.problem}")
            elif peer.trouble:
                yield Finding("warn", f"Peer {position}", f"{peer.url}: {peer.trouble} Run paseo-ops doctor there.")
            else:
                yield Finding("ok", f"Peer {position}", f"{peer.url} is online.")
