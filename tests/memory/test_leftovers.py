"""Signs that someone uses a process, on real ones. `System` is the path that macOS takes."""

import sys
import uuid

import psutil
import pytest

from paseo_ops.memory.leftovers import inspect
from paseo_ops.memory.linux import Linux
from paseo_ops.memory.scanner import Scanner
from paseo_ops.memory.system import System
from tests.support.processes import LEAVE_MAIN_THREAD, marked
from tests.support.waiting import until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the processes use Linux's calls")
either_way = pytest.mark.parametrize("system", [Linux, System])

AGENT = str(uuid.uuid4())
TAKE_A_TERMINAL = "kept = os.openpty(); os.open(os.ttyname(kept[1]), os.O_RDWR)"
SERVE = "kept = socket.create_server(('127.0.0.1', 0))"


@pytest.fixture
def start(cleanup):
    return lambda *args: cleanup.enter_context(marked(AGENT, *args))


def look(system, cpu=0.0, only=None):
    members = Scanner(system).scan(None).of_agent(AGENT).members
    chosen = [member._replace(cpu=cpu) for member in members if only in (None, member.pid)]
    return {each.member.pid: each for each in inspect(system, chosen)}


def signs(system, **options):
    return {pid: "; ".join(each.signs_of_use) for pid, each in look(system, **options).items()}


def port(process):
    return psutil.Process(process.pid).net_connections()[0].laddr.port


@either_way
def test_whatever_it_listens_on_is_a_sign_and_a_pipe_to_a_friend_is_not(start, system, tmp_path):
    tcp, udp = start(SERVE), start("kept = socket.socket(type=socket.SOCK_DGRAM); kept.bind(('127.0.0.1', 0))")
    unix = start(f"os.chdir({str(tmp_path)!r}); kept = socket.socket(socket.AF_UNIX); kept.bind('db'); kept.listen()")
    client = start(f"kept = socket.create_connection(('127.0.0.1', {port(tcp)}))")
    paired = start("kept = socket.socketpair()")
    assert signs(system()) == {
        tcp.pid: f"listens on {port(tcp)}",
        udp.pid: f"listens on {port(udp)}/udp",
        unix.pid: "listens on db",
        client.pid: "has 1 network connection",
        paired.pid: "",
    }


@pytest.mark.parametrize("name", ["my db", f"\0{AGENT}"], ids=["with a space", "abstract"])
def test_a_unix_socket_of_any_name_is_found(start, name, tmp_path):
    server = start(f"os.chdir({str(tmp_path)!r}); s = socket.socket(socket.AF_UNIX); s.bind({name!r}); s.listen()")
    assert signs(Linux()) == {server.pid: "listens on " + name.replace("\0", "@")}


@either_way
def test_a_terminal_that_was_opened_after_the_first_look_is_seen(start, system):
    system, plain = system(), start()
    assert signs(system) == {plain.pid: ""}
    editor = start(TAKE_A_TERMINAL)
    assert signs(system) == {plain.pid: "", editor.pid: "has a terminal"}


@either_way
def test_a_shell_on_a_terminal_speaks_for_all_above_it_but_not_for_those_beside_it(start, system):
    shell = f"os.setsid(); {TAKE_A_TERMINAL}; open('/proc/self/comm', 'wb', 0).write(b'shell'); hold()"
    root = start(f"os.fork() or hold()\nif not os.fork():\n    os.fork() and hold()\n    {shell}", 4)
    [user] = (pid for pid in root.pids if psutil.Process(pid).name() == "shell")
    server = psutil.Process(user).ppid()
    [bystander] = set(root.pids) - {root.pid, server, user}
    above = f"its descendant shell (pid {user}) has a terminal"
    assert signs(system()) == {root.pid: above, server: above, user: "has a terminal", bystander: ""}
    assert signs(system(), only=root.pid) == {root.pid: above}


def test_holding_the_far_end_of_a_terminal_is_a_sign(start):
    multiplexer = start("kept = os.openpty()")
    assert signs(Linux()) == {multiplexer.pid: "has a terminal"}


def test_the_helper_of_a_server_is_in_use_too(start):
    server = start(f"os.fork() or hold()\n{SERVE}", 2)
    [helper] = set(server.pids) - {server.pid}
    assert signs(Linux())[helper].endswith(f"(pid {server.pid}), which listens on {port(server)}")


def test_a_server_whose_main_thread_has_exited_is_still_identified(start, tmp_path):
    server = start(f"os.chdir({str(tmp_path)!r}); {SERVE}\n{LEAVE_MAIN_THREAD}")
    until(lambda: psutil.Process(server.pid).status() == psutil.STATUS_ZOMBIE)
    [found] = look(Linux()).values()
    assert found.signs_of_use[0].startswith("listens on")
    assert (found.directory, "pthread_exit" in found.command) == (str(tmp_path), True)


def test_cpu_use_and_whatever_cannot_be_read_are_signs(start):
    class Denied(Linux):
        def _read(self, name, *limit):
            if "/net/" in name:
                raise PermissionError
            return super()._read(name, *limit)

    plain = start("kept = socket.socketpair()")
    assert [signs(Linux(), cpu=cpu)[plain.pid] for cpu in (0, 30, None)] == ["", "uses 30% CPU", "has unknown CPU use"]
    assert signs(Denied()) == {plain.pid: "cannot be read"}


def test_a_short_command_that_ends_during_the_look_is_no_sign(start):
    loop = start("os.fork() or hold()\nsignal.signal(signal.SIGCHLD, signal.SIG_IGN)", 2)
    [command] = set(loop.pids) - {loop.pid}

    class Overtaken(Linux):
        def holds(self, process):
            if process.pid == command:
                psutil.Process(command).kill()
                until(lambda: not psutil.pid_exists(command))
            return super().holds(process)

    assert signs(Overtaken(), only=loop.pid) == {loop.pid: ""}
