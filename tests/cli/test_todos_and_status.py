import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from paseo_ops.storage.activity import ActivityLog
from paseo_ops.storage.database import Database
from paseo_ops.storage.settings import SettingsStore
from paseo_ops.todos.store import TodoStore
from paseo_ops.web.api.routes import MAX_BODY_BYTES
from tests.support.commands import paseo_ops
from tests.support.fleets import add
from tests.support.samples import PLUGIN_TODOS
from tests.support.waiting import until

TRICK = "Ship\x1b]52;c;aGk=\x07 it\x9b2J\r\u202e"


def printable(text):
    return text.replace("\n", "").isprintable()


def slow_imports(*arguments):
    """What a command imports decides how soon it starts."""
    traced = paseo_ops(*arguments, PYTHONPROFILEIMPORTTIME=1).stderr
    imports = {line.rpartition("|")[2].strip() for line in traced.splitlines()}
    return imports & {"streamlit", "pandas", "plotly", "httpx", "apprise", "google.auth", "paseo_ops.services"}


def logged(data):
    with closing(Database(data)) as database:
        return [(each.who, each.verb, each.outcome) for _, each in ActivityLog(database, None).search("", 99)]


def test_with_no_server_todos_are_added_queued_and_listed(data, tmp_path, monkeypatch):
    monkeypatch.setenv("PASEO_OPS_DATA_DIR", str(data))
    SettingsStore(data).change(lambda _: {"presets": [{"label": "Quick", "provider": "claude"}]})
    with ThreadPoolExecutor() as pool:
        one, listed = pool.map(
            lambda text: paseo_ops("add", text, input="\ufeff- [ ] Café\r\n  - Step\r\n- [x] Old\r\n- Two\r\n"),
            [TRICK.replace("\r", ""), "-"],
        )
    assert (one.returncode, one.stderr, listed.stderr) == (0, "", "Skipped 1 ticked item.\n")
    [first], (cafe, two) = one.stdout.splitlines(), listed.stdout.splitlines()

    options = ["--project", ".", "--after", cafe, "--worktree", "--start-now"]
    refused = paseo_ops("add", "Last", *options, "--queue", "Slow")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert refused.stderr == "--queue: There is no preset called “Slow”. The presets are: Quick.\n"
    refused = paseo_ops("add", "Last", "--after", "nope")
    assert (refused.returncode, f"{two}  Two" in refused.stderr, printable(refused.stderr)) == (1, True, True)
    last = paseo_ops("add", "Last", "one", *options, "--queue", "Quick", cwd=tmp_path).stdout.strip()

    todos = TodoStore(data).items
    assert todos.keys() == {first, cafe, two, last}
    launch = todos[last].queued.launch
    assert (todos[last].after, launch.directory, launch.worktree, launch.briefing) == (
        (cafe,),
        str(tmp_path),
        True,
        False,
    )
    table = paseo_ops("list").stdout
    assert (printable(table), table.splitlines()[-1], "Café" in table) == (True, f"{last}  queued  Last one", True)
    assert logged(data).count(("Command line", "Add todo", "done")) == 3

    assert paseo_ops("queue", first).stderr == "--queue: Name a preset to queue with. The presets are: Quick.\n"
    assert paseo_ops("queue", first, last, "--queue", "Quick", "--project", ".").stderr.endswith(
        "already in the queue.\n"
    )
    queued = paseo_ops("queue", two, cafe, "--queue", "Quick", "--project", "~/shop", "--after", first, "--unattended")
    assert (queued.stdout, "can stop to ask" in queued.stderr) == ("Queued 2 todos.\n", True)
    todos = TodoStore(data).items
    launch = todos[two].queued.launch
    assert (launch.unattended, launch.briefing, launch.directory) == (True, False, str(tmp_path / "user" / "shop"))
    assert (todos[two].after, todos[first].queued, todos[two].order < todos[cafe].order) == ((first,), None, True)


def test_with_no_server_status_asks_the_daemon_and_never_says_nobody_without_one(sim):
    away = paseo_ops("status")
    assert (away.returncode, away.stdout, away.stderr.startswith("No connection to the Paseo daemon")) == (1, "", True)
    add(sim, TRICK, script="@ask make \x1b[2Jclean")
    told = paseo_ops("status", PASEO_HOST=sim.address, PASEO_OPS_NAME="laptop").stdout
    assert (told.splitlines()[0], "clean" in told, printable(told)) == ("laptop: 1 item needs you.", True, True)
    assert set(sim.requests) <= {"fetch_agents_request", "fetch_workspaces_request"}


def test_with_no_server_a_command_imports_no_slow_library():
    assert (slow_imports("--help"), slow_imports("status")) == (set(), {"httpx", "paseo_ops.services"})


def test_beside_a_server_commands_go_through_it_with_no_password(run, sim, data, tmp_path, monkeypatch):
    monkeypatch.setenv("PASEO_OPS_DATA_DIR", str(data))
    preset = {"label": "Quick", "provider": "scripted", "mode": "ask", "directory": str(tmp_path)}
    SettingsStore(data).change(lambda _: {"presets": [preset], "memory_floor_mb": 0})
    server = run(sim, PASEO_OPS_PASSWORD="act")

    queued = paseo_ops("add", "Fix it", "--queue", "Quick").stdout.strip()
    until(lambda: (started := TodoStore(data).items[queued].run) and started.agent_id)
    assert paseo_ops("add", "No", "--start-now").stderr.startswith("--start-now: It applies only")
    too_large_to_post = tmp_path / "todos.json"
    too_large_to_post.write_bytes(PLUGIN_TODOS.read_bytes() + b" " * MAX_BODY_BYTES)
    imported = paseo_ops("import", too_large_to_post)
    assert (imported.returncode, imported.stdout.startswith("Todos imported: ")) == (0, True)
    assert {todo["id"] for todo in json.loads(paseo_ops("list", "--json", "--all").stdout)} == set(
        TodoStore(data).items
    )
    assert {("Command line", "Add todo", "done"), ("Command line", "Import", "done")} <= set(logged(data))

    asker = add(sim, TRICK, script="@ask make")
    printed = until(lambda: asker.id in (found := paseo_ops("status", "--json").stdout) and found)
    assert printable(printed)
    assert f"{server.url}/agent?id={asker.id}" in [each["link"] for each in json.loads(printed)["inbox"]]

    assert slow_imports("status") == {"httpx"}

    server.kill()
    assert paseo_ops("add", "After a crash").stdout.strip() in TodoStore(data).items
