"""A night of twelve unattended todos on a real daemon, with no browser. It restarts that daemon."""

import sys
import uuid
from collections import Counter
from contextlib import suppress
from pathlib import Path
from subprocess import run as command
from types import SimpleNamespace

from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.errors import NoReply
from paseo_ops.daemon.home import Home
from paseo_ops.daemon.timeline import USER
from paseo_ops.demo.repository import DemoRepository
from paseo_ops.storage.settings import Preset, ProjectSettings, SettingsStore
from paseo_ops.todos.store import TodoStore
from tests.providers.conftest import HOME, PRESETS
from tests.support.commands import environment
from tests.support.receiver import Receiver
from tests.support.waiting import until

DONE = "say TODO-STATUS: DONE"
COMMIT = "run echo $$ > work-$$ && git add -A && git -c user.name=A -c user.email=a@example.com commit -qm Work"
BREAK, MEND = "run touch broken", "run rm broken"
FINISH = [COMMIT, DONE]
LATER = [f"later {line}" for line in FINISH]
NIGHT = {
    # title: (preset, script, status, steps)
    "Cut off": ("Claude", ["sleep 600", *LATER], "delivered", ["after_restart"]),
    "Cut off too": ("Scripted", ["say Working.", "sleep 600", *LATER], "delivered", ["after_restart"]),
    "Plain": ("Scripted", FINISH, "delivered", []),
    "Hang": ("Scripted", ["sleep 600"], "stopped", ["stop"]),
    "Loop": ("Scripted", [*["tool Read it"] * 30, "sleep 600"], "stopped", ["stop"]),
    "No marker": ("Codex", ["say All done.", f"later {DONE}"], "delivered", ["reminder"]),
    "Never a marker": ("Scripted", ["say Hm."], "waiting", ["reminder"]),
    "Check mended": ("Scripted", [BREAK, *FINISH, f"later {MEND}", *LATER], "delivered", ["send_back"]),
    "Check fails": ("Scripted", [BREAK, *FINISH, *LATER], "not_passed", ["send_back"] * 2),
    "Rate limit": ("Claude", ["fail 429 Usage limit reached. Try again in 10s.", *LATER], "delivered", ["after_reset"]),
    "Blocked": ("Scripted", ["say TODO-STATUS: BLOCKED: no key"], "blocked", []),
    "Uncommitted": ("Scripted", ["run touch forgotten", DONE, *LATER], "delivered", ["send_back"]),
}


def test_a_night_ends_in_review_or_on_the_inbox_and_sends_no_prompt_twice(scripted_model, run, connect, cleanup, data):
    home = Path(HOME).resolve()
    daemon = SimpleNamespace(address=Home(home).running_address(), home=home)
    (project := home / "scratch" / uuid.uuid4().hex).mkdir(parents=True)
    DemoRepository.create(project, {"README.md": "# Shop\n"})
    claude = PRESETS["claude"].model_copy(update={"mode": "bypassPermissions"})
    settings = {
        "presets": (claude, PRESETS["codex"], Preset(label="Scripted", provider="scripted", mode="auto")),
        "projects": {str(project): ProjectSettings(check="test ! -e broken")},
    }
    limits = {"memory_floor_mb": 0, "max_running": 2, "todo_minutes": 1, "todo_tool_calls": 20}
    SettingsStore(data).change(lambda _: settings | limits)
    receiver, client = cleanup.enter_context(Receiver()), connect(daemon.address)

    def paseo_ops(*arguments, text=None):
        program = [sys.executable, "-c", "from paseo_ops.cli import main; main()", *arguments]
        variables = environment(PASEO_OPS_DATA_DIR=data)
        done = command(program, input=text, env=variables, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr

    for title, (preset, script, *_) in NIGHT.items():
        options = ("--project", project, "--queue", preset, "--worktree", "--unattended")
        paseo_ops("add", "-", *options, text="\n".join([title, "```", *(f"@{line}" for line in script), "```"]))

    def runs():
        return {todo.title: todo.run for todo in TodoStore(data).items.values() if todo.run}

    def mornings():
        return [line for body in receiver.accepted for line in body["message"].splitlines() if "run empty" in line]

    server = run(daemon, PASEO_OPS_NOTIFY=receiver.url)
    until(lambda: [each.status for each in runs().values()] == ["working"] * 2, 120)
    with suppress(NoReply):
        client.request("restart_server_request", {})
    until(lambda: "Hang" in runs() and runs()["Hang"].status == "working", 240)
    server.kill()
    server = run(daemon, PASEO_OPS_NOTIFY=receiver.url)
    until(mornings, 480)

    ended = runs()
    assert {title: each.status for title, each in ended.items()} == {title: row[2] for title, row in NIGHT.items()}
    for title, each in ended.items():
        taken = [step.kind for step in each.steps if step.kind != "prompt"]  # The kill may have cut a launch off.
        entries = Commands(client).timeline(each.agent_id, 200).entries
        sent = Counter("task" if "Task: " in it.item.text else "step" for it in entries if it.item.type == USER)
        assert (title, taken, sent["task"]) == (title, NIGHT[title][3], 1)
        assert sent["step"] == len(taken) - taken.count("stop")
    assert ("1 min" in ended["Hang"].note, "20 tool calls" in ended["Loop"].note) == (True, True)
    with server.client() as http:
        status = http.get("/api/v1/status").json()
    waiting = {title for title, row in NIGHT.items() if row[2] != "delivered"}
    assert ({entry["title"] for entry in status["inbox"]}, status["counts"]["to_review"]) == (waiting, 7)
    [morning] = mornings()
    assert morning.startswith("The queue has run empty: 7 to review, 3 failed, 1 blocked, 1 waiting. Cost: $")
    for each in ended.values():
        Commands(client).archive(each.agent_id)
