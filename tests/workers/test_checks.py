"""The project's check decides what is delivered."""

import psutil
import pytest

from paseo_ops.fleet import deliveries
from paseo_ops.fleet.inbox import inbox
from paseo_ops.fleet.notifications import notifications
from paseo_ops.views import delivery_rows
from tests.support.launching import DONE
from tests.support.reviewing import ReviewDesk
from tests.support.waiting import until

FAILED_COMMAND = (
    '{"type": "tool_call", "callId": "1", "status": "completed", "detail": {"type": "shell", "exitCode": 1}}'
)
CHECK = "cat result; grep -q pass result"


@pytest.fixture
def desk(serve, sim):
    desk = ReviewDesk(serve, sim)
    desk.shop.commit("Tests", {"result": "pass"})
    desk.configure(check=CHECK)
    return desk


@pytest.fixture
def gate(desk, tmp_path):
    """A check that notes its process, and then waits for this file."""
    desk.configure(
        check=f"echo $$ >> {tmp_path}/pids; echo waiting; while [ ! -e {tmp_path}/gate ]; do sleep 0.02; done"
    )
    (tmp_path / "pids").touch()
    return tmp_path / "gate"


def started(gate, count):
    return until(lambda: len(pids := gate.with_name("pids").read_text().split()) >= count and [*map(int, pids)])


def job(desk, todo):
    return desk.services.snapshot().jobs.get(todo.run.agent_id)


def test_a_failure_is_no_delivery_until_it_is_sent_back_and_mended(desk):
    todo = desk.deliver("Coupons", {"result": "2 tests fail"}, status="not_passed")
    follower = desk.follow("Receipt", todo, worktree=True)
    desk.queue_says("Waits for “Coupons”, which has not passed its check.")
    fleet = desk.services.snapshot()
    assert (todo.done, desk.check(todo), desk.to_review()) == (False, "failed", [])
    assert [item.todo.title for item in inbox(fleet).needs if item.kind == "todo"] == ["Coupons"]
    assert [note.text for note in delivery_rows.notes(fleet, todo.run)] == [
        "The check failed (exit code 1).",
        "2 tests fail",
    ]
    assert [it.text for it in notifications(fleet)] == [
        'The todo "Coupons" is not delivered. Landing: unmerged. Check: failed.',
        "The queue cannot move. Every queued todo waits for something that needs you.",
    ]

    desk.sim.world.improvise = lambda prompt: "@say Looking."
    desk.do(desk.actions.send_failure_back(desk.served(todo)))
    assert "2 tests fail" in desk.prompts(todo)[-1] and CHECK in desk.prompts(todo)[-1]
    desk.reaches(todo, "waiting")
    assert desk.services.stored.journal.search("fails the check", 9) and not desk.services.stored.journal.search(
        "grep", 9
    )
    desk.work(todo).commit("Mend", {"result": "pass now"})
    desk.tell(desk.agent(todo), DONE)
    delivery = desk.reaches(todo, "delivered").run.delivery
    assert (desk.check(todo), delivery.passed_first_time, delivery.sent_back) == ("passed", False, 1)
    desk.reaches(follower, "delivered")


def test_a_new_commit_is_checked_again_and_can_undo_the_delivery(desk):
    todo = desk.deliver("Coupons", {"coupons.py": ""})
    assert (todo.done, todo.run.delivery.passed_first_time, desk.to_review()) == (True, True, ["Coupons"])
    desk.work(todo).commit("Break", {"result": "fail"})
    assert not desk.reaches(todo, "not_passed").done
    desk.do(desk.services.actions.runs.accept(desk.now(todo)))
    desk.settle()
    assert (desk.now(todo).done, desk.check(todo)) == (True, "failed")


@pytest.mark.parametrize(
    ("check", "files", "outcome"),
    [
        ("no-such-program", {"a": ""}, "cannot_start"),
        ("false", {"a": ""}, "base_fails"),
        ("sh ./test.sh || exit $(( $? == 1 ? 1 : 127 ))", {"test.sh": "exit 1"}, "failed"),
    ],
)
def test_the_agent_is_blamed_only_for_its_own_failure(desk, check, files, outcome):
    desk.configure(check=check)
    todo = desk.deliver("Coupons", files, status="not_passed")
    assert todo.run.delivery.check.outcome == outcome
    desk.configure(check="")
    assert desk.reaches(todo, "delivered").done and desk.check(todo) is None


def test_an_empty_branch_is_not_checked_and_uncommitted_work_cannot_be(desk):
    empty = desk.deliver("Empty", {})
    assert (empty.run.landing, desk.check(empty)) == ("empty", None)
    todo = desk.begin("Coupons")
    desk.work(todo).write({"coupons.py": ""})
    desk.tell(desk.agent(todo), DONE)
    assert "uncommitted work: coupons.py" in desk.reaches(todo, "not_passed").run.note
    desk.work(todo).commit("Coupons", {})
    assert desk.reaches(todo, "delivered").run.delivery.check.passed


def test_checks_run_one_at_a_time_under_the_memory_floor_and_stream_their_output(desk, gate):
    desk.set(memory_floor_mb=1 << 30)
    first = desk.deliver("First", {"a": ""}, status="checking")
    until(lambda: job(desk, first) and "memory" in job(desk, first).stage)
    desk.set(memory_floor_mb=0)
    until(lambda: job(desk, first).output == "waiting")
    second = desk.deliver("Second", {"b": ""}, status="checking")
    until(lambda: job(desk, second) and job(desk, second).stage == "Waits for another check to end")
    assert (desk.check(first), first.done, len(started(gate, 1))) == ("running", False, 1)
    gate.touch()
    assert desk.reaches(second, "delivered").done


def test_a_result_counts_for_nothing_if_the_worktree_changed_or_the_server_stopped(desk, gate):
    todo = desk.deliver("Coupons", {"a": ""}, status="checking")
    started(gate, 1)
    desk.work(todo).commit("More", {"b": ""})
    started(gate, 2)
    desk.stop()
    assert not any(map(psutil.pid_exists, started(gate, 2)))
    desk.start()
    started(gate, 3)
    assert desk.now(todo).run.delivery.check is None
    gate.touch()
    assert desk.reaches(todo, "delivered").run.delivery.check.commit == desk.work(todo).git("rev-parse", "HEAD")


def test_a_cancelled_check_runs_again_only_when_asked(desk, gate):
    todo = desk.deliver("Coupons", {"a": ""}, status="checking")
    [pid] = started(gate, 1)
    desk.do(desk.actions.cancel_job(todo.run.agent_id))
    assert desk.reaches(todo, "not_passed").run.note == "The check was cancelled."
    assert (desk.check(todo), psutil.pid_exists(pid)) == (None, False)
    gate.touch()
    desk.do(desk.actions.run_check(desk.served(todo)))
    desk.reaches(todo, "delivered")


def test_without_a_check_a_delivery_is_unchecked_and_says_that_its_last_command_failed(desk):
    desk.configure(check="")
    todo = desk.begin("Coupons")
    desk.work(todo).commit("Coupons", {"a": ""})
    desk.tell(desk.agent(todo), f"@item {FAILED_COMMAND}\n{DONE}")
    run, fleet = desk.reaches(todo, "delivered").run, desk.services.snapshot()
    assert deliveries.verdict(fleet, run) == deliveries.Verdict.UNCHECKED
    assert "last command that its agent ran failed" in next(delivery_rows.notes(fleet, run)).text
    assert "Set a check" in [button.label for button in delivery_rows.buttons(fleet, desk.served(todo))]
