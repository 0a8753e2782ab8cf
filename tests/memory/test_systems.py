"""Each system's readings, made up: psutil's documented shapes for Windows and macOS, and files for Linux."""

import os
import sys
from types import SimpleNamespace as Shape
from unittest.mock import Mock

import psutil
import pytest

from paseo_ops.memory.linux import Linux, smaps_figures
from paseo_ops.memory.model import DAEMON, Figures, Host, OpenResources
from paseo_ops.memory.scanner import Scanner
from paseo_ops.memory.system import System
from paseo_ops.memory.windows import Windows
from tests.support.fleets import MB, agent, ago, fleet

# Above any system's largest pid, so that none is the pid of the tests themselves.
LEAD, CHILD, SYSTEM, GONE, ZOMBIE = range(1 << 23, (1 << 23) + 5)
DENIED = psutil.AccessDenied()
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads the real totals beside the made-up files")


class Handle:
    def __init__(self, **readings):
        usual = {"create_time": 5.0, "ppid": 0, "name": "node", "status": psutil.STATUS_RUNNING, "environ": {}}
        self.readings = {**usual, "cpu_times": Shape(user=1.0, system=0.5), **readings}
        self.asked = set()

    def __getattr__(self, name):
        def read(*arguments):
            self.asked.add(name)
            if isinstance(self.readings[name], Exception):
                raise self.readings[name]
            return self.readings[name]

        return read

    def as_dict(self, names):
        self.asked |= set(names)
        return {name: None if self.readings[name] is DENIED else getattr(self, name)() for name in names}


def source(memory, **more):
    lead = {"environ": {"PASEO_AGENT_ID": "lead"}, "memory_info": memory}
    handles = {
        LEAD: Handle(**lead),
        CHILD: Handle(ppid=LEAD, create_time=6.0, environ=DENIED, memory_info=memory),
        SYSTEM: Handle(environ=OSError(22, "Invalid argument"), memory_info=DENIED, cpu_times=DENIED, name=DENIED),
        GONE: Handle(**lead, status=psutil.NoSuchProcess(GONE)),
        ZOMBIE: Handle(**lead, status=psutil.STATUS_ZOMBIE),
    }
    host = {
        "virtual_memory": lambda: Shape(total=16_000 * MB, available=9_000 * MB),
        "swap_memory": lambda: Shape(used=100 * MB, total=2_000 * MB),
    }
    parents = {pid: handle.readings["ppid"] for pid, handle in handles.items() if pid not in (GONE, ZOMBIE)}
    find = {**handles, os.getpid(): Handle()}.get
    return Shape(pids=handles.keys, Process=find, _ppid_map=Mock(return_value=parents), **{**host, **more})


def performance_info(pointer, size):
    pointer.contents.PageSize, pointer.contents.CommitTotal, pointer.contents.CommitLimit = 4_096, 256_000, 384_000
    return 1


def test_macos_has_no_commit_and_is_sorted_by_resident():
    sample = Scanner(System(source(Shape(rss=50 * MB, vms=400_000 * MB, pfaults=1, pageins=1)))).scan(None)
    [lead] = sample.instances.values()
    assert [member.key for member in lead.members] == [(LEAD, 5.0), (CHILD, 6.0)]
    assert (lead.figures, lead.figures.size, sample.unreadable) == (Figures(None, 100 * MB), 100 * MB, 2)
    assert sample.host == Host(16_000 * MB, 9_000 * MB, 100 * MB, 2_000 * MB)


def test_on_macos_an_empty_environment_is_unreadable_so_no_live_agent_is_taken_for_dead():
    made_up = source(Shape(rss=MB, vms=MB))
    made_up.Process(LEAD).readings["environ"] = {"PATH": "/bin"}
    running = agent("lead", status="running", updated_at=ago(5))

    def dead(environment):
        made_up.Process(CHILD).readings["environ"] = environment
        instances = Scanner(System(made_up)).scan(LEAD).instances
        return fleet(running, holding={DAEMON: instances[DAEMON]}).is_dead(running)

    assert (dead({}), dead({"PATH": "/bin"})) == (False, True)


def test_on_macos_a_system_error_makes_only_that_process_unreadable():
    made_up, error = source(Shape(rss=MB, vms=MB)), SystemError("returned a result with an exception set")
    made_up.Process(CHILD).readings |= {"environ": error, "name": error}
    sample = Scanner(System(made_up)).scan(None)
    assert ([member.name for member in sample.of_agent("lead").members], sample.unreadable) == (["node", ""], 2)


def test_on_macos_a_process_keeps_its_identity_when_the_clock_is_corrected():
    system = System(made_up := source(Shape(rss=MB, vms=MB)))
    before = [process.key for process in system.processes()]
    for pid in (*made_up.pids(), os.getpid()):
        made_up.Process(pid).readings["create_time"] += 3
    assert [process.key for process in system.processes()] == before


def test_windows_takes_one_snapshot_a_scan_and_asks_nothing_that_would_take_another():
    made_up = source(Shape(rss=MB, vms=MB))
    sample = Scanner(Windows(made_up, performance_info)).scan(None)
    assert (len(sample.of_agent("lead").members), sample.unreadable, made_up._ppid_map.call_count) == (2, 2, 1)
    assert not {"ppid", "status"} & (made_up.Process(LEAD).asked | made_up.Process(CHILD).asked)
    assert made_up.Process(SYSTEM).asked == {"environ"}


def test_the_windows_scan_finds_this_process_and_its_parent_through_the_real_psutil():
    found = {process.pid: process for process in Windows(psutil, performance_info).processes()}
    assert found[os.getpid()].parent == os.getppid()


def test_windows_keeps_an_unreadable_child_after_its_parent_has_gone():
    made_up = source(Shape(rss=MB, vms=MB))
    scanner = Scanner(Windows(made_up, performance_info))
    scanner.scan(None)
    del made_up._ppid_map.return_value[LEAD]
    assert [member.key for member in scanner.scan(None).of_agent("lead").members] == [(CHILD, 6.0)]


def test_windows_cannot_say_who_has_a_console_and_has_no_gentle_stop():
    made_up = source(Shape(rss=MB, vms=MB))
    made_up.Process(LEAD).readings["net_connections"] = [Shape(laddr=Shape(port=80), status=psutil.CONN_LISTEN)]
    windows = Windows(made_up, performance_info)
    assert (windows.holds(windows.process(LEAD)), windows.ends_gently) == (
        OpenResources(None, frozenset({"80"})),
        False,
    )


def test_windows_counts_private_bytes_against_a_limit_that_it_enforces():
    memory = Shape(rss=50 * MB, vms=80 * MB, wset=50 * MB, pagefile=80 * MB, private=80 * MB)
    sample = Scanner(Windows(source(memory), performance_info)).scan(None)
    assert sample.of_agent("lead").figures == Figures(160 * MB, 100 * MB)
    assert (sample.host.commit, sample.host.commit_limit, sample.host.headroom) == (1_000 * MB, 1_500 * MB, 500 * MB)


def test_windows_does_without_the_figures_that_it_is_refused():
    def no_counters():
        raise RuntimeError("PdhAddEnglishCounterW failed")

    sample = Scanner(Windows(source(DENIED, swap_memory=no_counters), lambda pointer, size: 0)).scan(None)
    assert (sample.of_agent("lead").figures, sample.host) == (Figures(None, 0), Host(16_000 * MB, 9_000 * MB))


def test_linux_counts_an_accounted_region_in_full_and_any_other_by_what_is_touched():
    def region(flags, **sizes):
        fields = {"Size": 0, "KernelPageSize": 4, "Pss": 0, "Pss_Dirty": 7, "Anonymous": 0, "Swap": 0, "SwapPss": 0}
        lines = "".join(f"{name}: {size:>12} kB\n" for name, size in (fields | sizes).items())
        return f"7f00-7f10 rw-p 00000000 00:00 0\n{lines}VmFlags: {flags} \n"

    smaps = (
        region("rd wr ac", Size=1_000, Pss=10, Anonymous=10)
        + region("rd wr nr", Size=6_000_000, Pss=200, Anonymous=400, Swap=50, SwapPss=25)
        + region("rd ex", Size=900, Pss=90)
    )
    assert smaps_figures(smaps.encode()) == Figures(1_450 << 10, 300 << 10, 25 << 10)


def linux_host(root, files, daemon_pid=None):
    usual = {"proc/meminfo": "Committed_AS: 3072 kB\nCommitLimit: 4096 kB", "proc/sys/vm/overcommit_memory": 0}
    for name, content in {**usual, **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{content}\n")
    return Linux(root).host(daemon_pid)


@linux_only
@pytest.mark.parametrize("mode", [0, 2])
def test_the_commit_limit_binds_only_where_the_kernel_enforces_it(tmp_path, mode):
    host = linux_host(tmp_path, {"proc/sys/vm/overcommit_memory": mode})
    assert (host.commit, host.commit_limit, host.headroom) == (3 * MB, 4 * MB, MB if mode else host.available)


@linux_only
@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/pod/box",
            "sys/fs/cgroup/pod/box/memory.max": "max",
            "sys/fs/cgroup/pod/memory.max": 100 * MB,
            "sys/fs/cgroup/pod/memory.current": 90 * MB,
            "sys/fs/cgroup/pod/memory.stat": f"anon 1\ninactive_file {30 * MB}",
        },
        {
            "proc/self/cgroup": "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": 100 * MB,
            "sys/fs/cgroup/memory/memory.usage_in_bytes": 90 * MB,
            "sys/fs/cgroup/memory/memory.stat": f"total_inactive_file {30 * MB}",
        },
    ],
    ids=["v2", "v1"],
)
def test_a_container_limit_is_found_above_the_own_group_and_spare_cache_is_not_use(tmp_path, files):
    host = linux_host(tmp_path, files)
    assert (host.container_limit, host.container_used, host.headroom) == (100 * MB, 60 * MB, 40 * MB)


def group(path, used, **limits):
    files = {"memory.current": used * MB, "memory.stat": "inactive_file 0", "memory.max": "max", "memory.high": "max"}
    files |= {f"memory.{name}": size * MB for name, size in limits.items()}
    return {f"sys/fs/cgroup/{path}/{name}": content for name, content in files.items()}


@linux_only
@pytest.mark.parametrize(
    ("groups", "limit", "headroom"),
    [
        pytest.param(group("slice/paseo", 30, max=100), 100, 70, id="its own"),
        pytest.param(group("slice/paseo", 30, high=80), 80, 50, id="only high"),
        pytest.param(group("slice/paseo", 30, max=100, high=80), 80, 50, id="high under max"),
        pytest.param(group("slice/paseo", 90, high=80), 80, 0, id="past high"),
        pytest.param(group("slice/paseo", 30, max=100) | group("slice", 190, high=200), 200, 10, id="a fuller parent"),
    ],
)
def test_the_limit_is_the_daemons_and_not_the_dashboards(tmp_path, groups, limit, headroom):
    members = {"proc/77/cgroup": "0::/slice/paseo", "proc/self/cgroup": "0::/ops"}
    host = linux_host(tmp_path, members | group("ops", 4, max=5) | groups, daemon_pid=77)
    assert (host.container_limit, host.headroom) == (limit * MB, headroom * MB)


@linux_only
def test_a_daemon_outside_the_dashboards_cgroup_namespace_is_not_given_its_limit(tmp_path):
    files = {"proc/77/cgroup": "0::/../paseo"} | group(".", 4, max=5)
    assert linux_host(tmp_path, files, daemon_pid=77).container_limit is None
