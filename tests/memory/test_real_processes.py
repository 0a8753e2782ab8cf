"""Other tests' marked processes run beside these, so each looks only at an agent id of its own."""

import signal
import sys
import time
import uuid

import psutil
import pytest

from paseo_ops.memory import leftovers
from paseo_ops.memory.leftovers import inspect
from paseo_ops.memory.linux import Linux
from paseo_ops.memory.scanner import Scanner
from paseo_ops.memory.system import System
from tests.support.fleets import MB
from tests.support.processes import LEAVE_MAIN_THREAD, marked
from tests.support.waiting import until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the figures are Linux's")


@pytest.fixture
def agent_id():
    return str(uuid.uuid4())


@pytest.fixture
def start(cleanup, agent_id):
    return lambda *args: cleanup.enter_context(marked(agent_id, *args))


@pytest.fixture
def scan(agent_id):
    scanner = Scanner(Linux())
    return lambda: scanner.scan(None).of_agent(agent_id)


def pids(instance):
    return {member.pid for member in instance.members}


def test_forked_workers_are_not_counted_five_times_in_resident(start, scan):
    family = start("held = b'x' * (60 << 20)\nfor _ in range(4): os.fork() or hold()", 5)
    instance = scan()
    assert pids(instance) == set(family.pids)
    assert 60 * MB < instance.figures.resident < 80 * MB


def test_the_survivor_of_a_fork_is_charged_for_what_it_shared(start, scan):
    parent = start("held = b'x' * (60 << 20)\nos.fork()", 2)
    scan()
    parent.kill()
    parent.wait()
    [survivor] = scan().members
    assert 60 * MB < survivor.figures.resident < 80 * MB


def test_a_child_with_a_wiped_environment_stays_attributed_after_its_parent_dies(start, scan, agent_id):
    parent = start("subprocess.Popen(['/bin/cat'], env={})")
    [child] = pids(scan()) - {parent.pid}
    parent.kill()
    parent.wait()
    assert pids(scan()) == {child}
    assert Scanner(Linux()).scan(None).of_agent(agent_id) is None


def test_a_reservation_of_address_space_weighs_nothing_but_promised_memory_does(start, scan):
    reserver = start("kept = mmap.mmap(-1, 8 << 30, mmap.MAP_PRIVATE, prot=0)")
    promised = start("kept = mmap.mmap(-1, 100 << 20, mmap.MAP_PRIVATE)")
    user = start("held = b'x' * (40 << 20)")
    members = scan().members
    assert [member.pid for member in members] == [promised.pid, user.pid, reserver.pid]
    assert members[0].figures.resident < 20 * MB and members[2].figures.commit < 20 * MB


@pytest.mark.parametrize("reaped", [True, False])
@pytest.mark.parametrize("moment", ["stat", "environ", "smaps"])
def test_a_process_that_exits_mid_scan_is_left_out(start, agent_id, moment, reaped):
    staying, leaving = start(), start()

    class Interrupted(Linux):
        def _read(self, name, *limit):
            if name == f"{leaving.pid}/{moment}":
                leaving.kill()
                leaving.wait() if reaped else leaving.stdout.read()
            return super()._read(name, *limit)

    assert pids(Scanner(Interrupted()).scan(None).of_agent(agent_id)) == {staying.pid}


def test_a_name_with_brackets_and_broken_text_is_read(start, scan):
    start("open('/proc/self/comm', 'wb', 0).write(b'a) Z (b\\xff')")
    assert [member.name for member in scan().members] == ["a) Z (b\ufffd"]


def test_the_psutil_path_finds_the_same_processes_with_no_commit_figure(start, scan, agent_id):
    start("subprocess.Popen(['/bin/cat'], env={})")
    instance = Scanner(System()).scan(None).of_agent(agent_id)
    assert (pids(instance), instance.figures.commit) == (pids(scan()), None)


def test_a_reused_pid_is_neither_inspected_nor_signalled(start, scan):
    bystander = start()
    [member] = scan().members
    earlier_holder = member._replace(key=(bystander.pid, member.key[1] - 1))
    assert inspect(Linux(), [earlier_holder]) == []
    assert leftovers.end(Linux(), [earlier_holder.key]) == set()
    bystander.stdin.close()
    assert bystander.wait() == 0


def test_only_what_ignores_a_request_to_end_is_killed(start, scan):
    polite, stubborn = start(), start("signal.signal(signal.SIGTERM, signal.SIG_IGN)")
    keys = [member.key for member in scan().members if member.pid in (polite.pid, stubborn.pid)]
    assert leftovers.end(Linux(), keys, grace=0.5) == set()
    assert (polite.wait(), stubborn.wait()) == (-signal.SIGTERM, -signal.SIGKILL)


def test_a_process_whose_main_thread_has_exited_is_counted_and_can_be_ended(start, scan):
    process = start(f"held = b'x' * (40 << 20)\n{LEAVE_MAIN_THREAD}")
    until(lambda: psutil.Process(process.pid).status() == psutil.STATUS_ZOMBIE)
    [member] = scan().members
    assert (member.pid, 40 * MB < member.figures.resident < 60 * MB) == (process.pid, True)
    assert leftovers.end(Linux(), [member.key]) == set()
    assert process.wait() == -signal.SIGTERM


def test_a_process_with_too_many_regions_is_estimated_and_marked_beside_an_exact_one(start, scan):
    regions = "kept = [mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, prot=1 + 2 * (each % 2)) for each in range(30_000)]"
    fragmented, plain = start(f"held = b'x' * (40 << 20)\n{regions}"), start()
    members = scan().members
    assert [(each.pid, each.estimated) for each in members] == [(fragmented.pid, True), (plain.pid, False)]
    assert 40 * MB < members[0].figures.commit < 60 * MB


def test_uptime_is_the_age_of_the_oldest_process(start, scan):
    began = time.monotonic()
    start()
    assert 0 <= scan().uptime <= time.monotonic() - began + 0.02  # The kernel counts in hundredths.
