"""Starting and stopping all that is measured."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import httpx
import psutil

from benchmark.daemon import Daemon, DaemonProcess
from paseo_ops.crew.ledger import LedgerStore
from paseo_ops.daemon.home import Home
from paseo_ops.storage.database import Database
from paseo_ops.todos.model import Subtask, Todo
from paseo_ops.todos.store import TodoStore

ROOT = Path(__file__).parents[2]
PROCESSES = 1_000
WARM_SECONDS = 30
"""A new server first reads the history of its 200 loaded agents, which would swell a baseline."""
EMPTY_APP = """\
import streamlit as st
st.title("Empty")
"""
BARE_FRAME = """\
import streamlit as st
st.sidebar.text("Sidebar")
st.text_input("Search")
draw = "({parentElement}) => { parentElement.innerHTML = '<p class=board><b class=title>Row' }"
st.components.v2.component("list", js=f"export default {draw}\\n")()
"""


@dataclass(frozen=True)
class Rig:
    daemon: Daemon
    folder: Path
    server: psutil.Process
    url: str
    start_seconds: float

    @property
    def megabytes(self) -> float:
        return self.server.memory_info().rss / 1e6

    @property
    def cpu_seconds(self) -> float:
        times = self.server.cpu_times()
        return times.user + times.system

    def metric(self, name: str) -> float:
        found = re.search(rf"^paseo_ops_{name} (\S+)", httpx.get(f"{self.url}/metrics", trust_env=False).text, re.M)
        return float(found[1]) if found else 0.0


@contextmanager
def rig(agents: int = 2_000, todos: int = 1_000, archived: int = 0) -> Iterator[Rig]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="paseo-bench-")))
        daemon = stack.enter_context(DaemonProcess(ctx=get_context("spawn"))).Daemon(folder / "home", agents)
        stack.callback(daemon.stop)
        stack.enter_context(_bystanders(PROCESSES - len(psutil.pids())))
        (data := folder / "data").mkdir()
        steps = (Subtask(title="Write the test"), Subtask(title="Make it pass"))
        notes = "What the task is about, in a few sentences. " * 5
        TodoStore(data).add([Todo(title=f"Todo {number}", notes=notes, subtasks=steps) for number in range(todos)])
        with closing(Database(data)) as database:
            ledger = LedgerStore(database, lambda: None)
            ledger.open(Home(folder / "home").server_id())
            ledger.update(daemon.archive_copies(archived), set())

        began = time.monotonic()
        variables = {
            "PASEO_HOME": str(folder / "home"),
            "PASEO_HOST": daemon.address(),
            "PASEO_OPS_DATA_DIR": str(data),
        }
        server, url = stack.enter_context(streamlit(ROOT / "app.py", variables))
        wait_for(lambda: httpx.get(f"{url}/healthz", trust_env=False, timeout=60).json()["daemon"] == "connected")
        yield Rig(daemon, folder, server, url, time.monotonic() - began)


@contextmanager
def other_app(folder: Path, source: str) -> Iterator[str]:
    """With the same Streamlit configuration."""
    (file := Path(tempfile.mkdtemp(dir=folder)) / "other.py").write_text(source)
    with streamlit(file, {}) as (_, url):
        yield url


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 180
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.01)


@contextmanager
def streamlit(app: Path, variables: Mapping[str, str]) -> Iterator[tuple[psutil.Process, str]]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PASEO_")}
    command = [sys.executable, "-m", "streamlit", "run", str(app), "--server.port", "0", "--logger.level", "warning"]
    with subprocess.Popen(command, cwd=ROOT, env={**inherited, **variables}, stdout=subprocess.DEVNULL) as process:
        server = psutil.Process(process.pid)

        def ports() -> list[int]:
            return [each.laddr.port for each in server.net_connections() if each.status == psutil.CONN_LISTEN]

        try:
            wait_for(ports)
            yield server, f"http://127.0.0.1:{ports()[0]}"
        finally:
            process.terminate()


@contextmanager
def _bystanders(count: int) -> Iterator[None]:
    """Processes that are nobody's. They end when the pipe that they read does."""
    reading, writing = os.pipe()
    started = [subprocess.Popen(["cat"], stdin=reading) for _ in range(count)]
    try:
        yield
    finally:
        os.close(reading)
        os.close(writing)
        for process in started:
            process.wait()
