"""What the queue does without asking, what bounds it, and what it tells someone who is away."""

import json
from datetime import timedelta

import pytest

from paseo_ops.clock import EPOCH
from paseo_ops.fleet import progress, unattended
from paseo_ops.fleet.inbox import inbox
from paseo_ops.fleet.queue import stuck
from paseo_ops.todos import prompts
from paseo_ops.views.todos import group_of
from paseo_ops.workers.notifier import Notifier
from tests.support.launching import BLOCKED, DONE, WORK
from tests.support.receiver import Receiver
from tests.support.reviewing import ReviewDesk
from tests.support.waiting import until

UNATTENDED = {"unattended": True}
THEN_DONE = "\n@later say TODO-STATUS: DONE"
COMMITS = f"@commit Work\n{DONE}"


@pytest.fixture
def receiver(cleanup):
    return cleanup.enter_context(Receiver())


@pytest.fixture
def desk(serve, sim, receiver, monkeypatch):
    monkeypatch.setattr(Notifier, "burst_seconds", 0)
    monkeypatch.setattr("paseo_ops.workers.queue.POLL_SECONDS", 0.1)
    monkeypatch.setattr(unattended, "OVERLOAD_PAUSE", timedelta())
    return ReviewDesk(serve, sim, paseo_ops_notify=receiver.url)


def steps(desk, todo):
    return [step.kind for run in desk.now(todo).runs for step in run.steps]


def needs(desk):
    return [item.kind for item in inbox(desk.services.snapshot()).needs]


def told(receiver, words):
    return [line for body in receiver.accepted for line in body["message"].splitlines() if words in line]


@pytest.mark.parametrize(
    ("script", "status", "taken", "item"),
    [
        ("@say Hm.", "waiting", ["reminder"], "todo"),
        ("@fail Overloaded\n@later fail Overloaded", "failed", ["after_overload"], "failure"),
        (
            "@fail Rate limit. Try again in 1s\n@later fail Rate limit. Try again in 0.2s",
            "failed",
            ["after_reset"] * 3,
            "failure",
        ),
        ("@fail Rate limit", "failed", [], "failure"),
        ("@fail Disk full", "failed", [], "failure"),
        (BLOCKED, "blocked", [], "todo"),
    ],
)
def test_each_step_is_bounded_and_logged_and_then_the_todo_needs_a_person(desk, script, status, taken, item):
    [todo] = desk.enqueue(UNATTENDED, a=script)
    desk.reaches(todo, status, turns=len(taken) + 1)
    desk.restart()
    desk.settle()
    assert (steps(desk, todo), len(desk.prompts(todo)), needs(desk)) == (taken, len(taken) + 1, [item])
    assert len(desk.services.stored.activity.search("queue Ada Message sent", 9)) == len(taken)


def test_an_attended_todo_gets_no_step(desk):
    [todo] = desk.enqueue(a="@say Hm.")
    desk.reaches(todo, "waiting")
    desk.settle()
    assert len(desk.prompts(todo)) == 1


@pytest.mark.parametrize(("check", "sent_back"), [("test ! -e changes", 2), ("false", 0), ("no-such-command", 0)])
def test_a_check_is_sent_back_twice_and_only_if_the_work_is_at_fault(desk, check, sent_back):
    desk.configure(check=check)
    [todo] = desk.enqueue(UNATTENDED, a=COMMITS + THEN_DONE)
    run = desk.reaches(todo, "not_passed", turns=sent_back + 1).run
    desk.settle()
    assert (run.delivery.sent_back, needs(desk)) == (sent_back, ["todo"])
    assert [check in prompt for prompt in desk.prompts(todo)[1:]] == [True] * sent_back


def test_uncommitted_work_is_sent_back_unless_a_person_left_it(desk):
    [todo] = desk.enqueue(UNATTENDED, a=f"@ask Go\n{DONE}\n@later commit Rest{THEN_DONE}")
    until(lambda: desk.now(todo).run and desk.now(todo).run.agent_id)
    [request] = desk.mirrored(todo, lambda agent: agent.pending_permissions).pending_permissions
    (forgotten := desk.work(todo).directory / "forgotten.py").write_text("x = 1\n")
    desk.sim.do(desk.agent(todo).answer, request.id, {"behavior": "allow"})
    assert desk.reaches(todo, "delivered", turns=2).done
    assert "forgotten.py" in desk.prompts(todo)[1]
    forgotten.write_text("x = 2\n")
    desk.actions.branches.refresh([desk.served(todo)])
    desk.settle()
    assert (steps(desk, todo), bool(desk.now(todo).run.branch.uncommitted)) == (["send_back"], True)


@pytest.mark.parametrize("crash", [True, False])
def test_a_turn_that_a_restart_cut_off_is_continued_once(desk, sim, crash):
    [todo] = desk.enqueue(UNATTENDED, a=f"@say Working.\n{WORK}\n@later sleep 600")
    for turns in (0, 1):
        desk.reaches(todo, "working", turns)
        # A run is working from before its message is sent.
        until(lambda: ((cursor := desk.now(todo).run.cursor).watched_start or EPOCH) > (cursor.read_until or EPOCH))
        before = desk.services.client.view.server
        sim.restart(crash)
        until(lambda old=before: (view := desk.services.client.view).connected and view.server is not old)
    desk.reaches(todo, "stopped", turns=2)
    desk.settle()
    assert (desk.prompts(todo)[1:], needs(desk)) == ([prompts.CONTINUE], ["cut_off"])


@pytest.mark.parametrize("act", ["message", "stop"])
def test_a_persons_message_or_stop_ends_the_steps(desk, sim, act):
    [todo] = desk.enqueue(UNATTENDED, a=WORK if act == "stop" else BLOCKED)
    desk.reaches(todo, "working" if act == "stop" else "blocked")
    if act == "stop":
        sim.do(desk.agent(todo).stop)
        desk.reaches(todo, "stopped")
    desk.tell(desk.agent(todo), "@say Hm.")
    assert desk.reaches(todo, "waiting", turns=2).run.unattended.ended
    desk.settle()
    assert (steps(desk, todo), len(desk.prompts(todo))) == ([], 2)


@pytest.mark.parametrize(
    ("cut_at", "taken"),
    [
        ("workspace.create.request", ["relaunch"]),
        ("workspace_setup_status_request", ["relaunch"]),
        ("create_agent_request", ["prompt"]),
        ("send_agent_message_request", []),
    ],
)
def test_a_launch_cut_off_at_any_step_is_finished_with_one_prompt(desk, sim, cut_at, taken):
    sim.unanswered.add(cut_at)
    [todo] = desk.enqueue(UNATTENDED, a=f"@sleep 2\n{DONE}")
    until(lambda: cut_at in sim.requests)
    desk.stop()
    sim.unanswered.clear()
    desk.start()
    desk.reaches(todo, "delivered")
    assert (steps(desk, todo), desk.launched(), len(desk.prompts(todo))) == (taken, ["a"], 1)


def test_a_launch_is_finished_when_the_daemon_restarts_during_the_set_up(desk, sim, tmp_path):
    setup = f"until [ -e {tmp_path}/go ]; do sleep 0.05; done"
    desk.shop.commit("Set up", {"paseo.json": json.dumps({"worktree": {"setup": setup}})})
    [todo] = desk.enqueue(UNATTENDED, a=DONE)
    until(lambda: "workspace_setup_status_request" in sim.requests)
    sim.go_away()
    until(lambda: not desk.services.client.view.connected and not progress.queue(desk.services.snapshot()))
    (tmp_path / "go").touch()
    sim.come_back()
    desk.reaches(todo, "delivered")
    assert (desk.launched(), len(desk.prompts(todo))) == (["a"], 1)


def test_a_step_that_was_cut_off_is_not_taken_again(desk, sim):
    desk.set(queue_paused=True)
    todo = desk.reaches(desk.launch("@say Hm.", unattended=True), "waiting")
    sim.unanswered.add("send_agent_message_request")
    desk.set(queue_paused=False)
    until(lambda: len(desk.prompts(todo)) == 2)
    desk.stop()
    sim.unanswered.clear()
    desk.start()
    desk.settle()
    assert (steps(desk, todo), desk.prompts(todo)[1:]) == (["reminder"], [prompts.REMINDER])


@pytest.mark.parametrize(
    ("limit", "reason"),
    [
        ({"todo_minutes": 0.02}, "It worked for 0.02 min in one turn, which is the limit."),
        ({"todo_tool_calls": 2}, "It passed the limit of 2 tool calls in one turn."),
    ],
)
def test_a_limit_stops_the_turn_says_why_and_frees_its_slot(desk, receiver, limit, reason):
    desk.set(max_running=1, **limit)
    a, b = desk.enqueue(UNATTENDED, a="@tool\n" * 3 + WORK, b=DONE)
    desk.reaches(b, "delivered")
    assert (desk.reaches(a, "stopped").run.note, steps(desk, a), needs(desk)) == (reason, ["stop"], ["todo"])
    assert group_of(desk.services.snapshot(), desk.now(a)) == "waiting"
    assert until(lambda: told(receiver, "stopped")) == [f'The todo "a" was stopped. {reason}']


def test_the_budget_holds_the_queue_which_is_told_once_and_the_morning_follows_the_last_check(desk, receiver, tmp_path):
    desk.configure(check=f"until [ -e {tmp_path}/go ]; do sleep 0.05; done")
    desk.set(max_running=1, daily_budget_usd=1)
    *_, last = desk.enqueue(a=f"@cost 1.5\n{COMMITS}", b=BLOCKED, c="@fail Disk full", d="@say Hm.")
    until(lambda: told(receiver, "cannot move"))
    desk.restart()
    assert (desk.launched(), needs(desk)) == (["a"], ["queue"])
    desk.set(daily_budget_usd=0)
    desk.reaches(last, "waiting")
    desk.settle()
    assert told(receiver, "run empty") == []
    (tmp_path / "go").touch()
    until(lambda: told(receiver, "run empty"))
    desk.restart()
    desk.settle()
    assert told(receiver, "The queue") == [
        "The queue cannot move. The day's budget is spent. Held: today has cost $1.50, and the budget is $1.00.",
        "The queue has run empty: 1 to review, 1 failed, 1 blocked, 1 waiting. Cost: $1.50 (1 of 4 agents report it).",
    ]


def test_the_queue_is_stuck_only_when_nothing_that_it_waits_for_moves(desk):
    [first] = desk.enqueue(first=WORK)
    desk.reaches(first, "working")
    desk.follow("Second", first)
    assert stuck(desk.services.snapshot()) is None
    desk.tell(desk.agent(first), BLOCKED)
    assert until(lambda: stuck(desk.services.snapshot())).detail == "“Second”: Waits for “first”, which is blocked."
    desk.set(queue_paused=True)
    assert needs(desk) == ["todo"]
    desk.set(max_running=1, notify_after_minutes=0, queue_paused=False)
    desk.launch("@ask make clean")
    until(lambda: (held := stuck(desk.services.snapshot())) and held.cause == "Every agent that has a slot needs you.")
