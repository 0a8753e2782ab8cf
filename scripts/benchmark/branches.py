"""Watching many branches, and opening the changes of a very large one."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx
from playwright.sync_api import Browser

from benchmark.figures import WINDOW, Figure, timed
from benchmark.rig import ROOT, streamlit, wait_for
from paseo_ops.demo.repository import DemoRepository
from paseo_ops.demo.requests.workspaces import add_worktree
from paseo_ops.demo.simulator import Simulator
from paseo_ops.demo.world import World
from paseo_ops.todos.model import Branch, Run, RunLaunch, RunStatus, Todo
from paseo_ops.todos.store import TodoStore

REPOSITORIES, BRANCHES_IN_EACH, FILES = 20, 10, 5_000


def branches(browser: Browser) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(prefix="paseo-bench-") as name, Simulator(Path(name, "home")) as simulator:
        folder = Path(name)
        todos = [
            todo
            for number in range(REPOSITORIES)
            for todo in simulator.do(_project, simulator.world, folder / str(number))
        ]
        unwatched = [todo.replace(runs=(todo.runs[0].replace(branch=None),)) for todo in todos]
        shares = []
        for data, stored in ((folder / "without", unwatched), (folder / "with", todos)):
            data.mkdir()
            TodoStore(data).add(stored)
            variables = {
                "PASEO_HOME": str(simulator.home),
                "PASEO_HOST": simulator.address,
                "PASEO_OPS_DATA_DIR": str(data),
            }
            with streamlit(ROOT / "app.py", variables) as (server, url):
                if stored is todos:
                    _await_landings(url, {"unmerged"})
                time.sleep(20)  # The server first reads each agent's history.
                before = sum(server.cpu_times()[:4])  # With that of git, its child.
                time.sleep(WINDOW)
                shares.append(100 * (sum(server.cpu_times()[:4]) - before) / WINDOW)
                if stored is todos:
                    yield Figure("Watching 200 branches in 20 repositories", shares[1], "%", shares[0] + 2, shares[0])
                    yield from _changes(browser, url, todos[0].runs[0])


def _changes(browser: Browser, url: str, run: Run) -> Iterator[Figure]:
    DemoRepository(run.launch.directory).commit(
        "Many", {f"src/{number}.py": f"n = {number}\n" for number in range(1, FILES)}
    )
    with browser.new_page() as page:

        def open_changes() -> None:
            page.goto(f"{url}/agent?id={run.agent_id}&view=changes")
            page.get_by_text(f"{FILES:,} files, +").last.wait_for()
            page.locator(".files .path").first.wait_for()

        yield Figure(f"Opening a branch of {FILES:,} files", timed(open_changes, 5), "s", 2)

    assert run.branch
    DemoRepository(run.launch.project).git("merge", run.branch.name)
    began = time.monotonic()
    _await_landings(url, {"merged", "unmerged"})
    yield Figure("From a merge by hand until the API says so", time.monotonic() - began, "s", 5)


def _await_landings(url: str, wanted: set[str]) -> None:
    def landings() -> set[str]:
        time.sleep(0.1)
        todos = httpx.get(f"{url}/api/v1/todos?limit=1000", trust_env=False, timeout=60).json()["todos"]
        return {todo["run"]["landing"] for todo in todos}

    wait_for(lambda: landings() == wanted)


def _project(world: World, directory: Path) -> list[Todo]:
    project, todos = DemoRepository.create(directory, {f"lib/{number}.py": "" for number in range(200)}), []
    for number in range(BRANCHES_IN_EACH):
        workspace = add_worktree(world, project, None, f"todo/{number}")
        DemoRepository(workspace["workspaceDirectory"]).commit("Work", {f"{number}.py": "n = 0\n"})
        run = Run(
            agent_id=world.add_agent(workspace, f"Todo {number}").id,
            workspace_id=workspace["id"],
            launch=RunLaunch(project=str(directory), directory=workspace["workspaceDirectory"]),
            branch=Branch(name=f"todo/{number}"),
            status=RunStatus.DELIVERED,
        )
        todos.append(Todo(title=f"Todo {number}", runs=(run,), completed_at=run.started_at))
    return todos
