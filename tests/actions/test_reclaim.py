import re
import signal

import pytest

from paseo_ops.actions import reclaim
from paseo_ops.actions.runner import ActionOutcome
from paseo_ops.fleet.memory import departed_agent
from paseo_ops.memory import sampler, scanner
from tests.support.acting import OPERATOR, do
from tests.support.fleets import add, delete, shown, tell
from tests.support.processes import marked
from tests.support.waiting import until

OLD = {"createdAt": "2020-01-01T00:00:00Z"}


@pytest.fixture
def actions(services, monkeypatch):
    monkeypatch.setattr(reclaim, "RESCANS", (0, 0.05, 0.1))
    for module in (sampler, scanner):
        monkeypatch.setattr(module, "MIN_CPU_WINDOW", 0.3)
    return services.actions.reclaim


@pytest.fixture
def leave(cleanup):
    """Starts a process that the simulator knows nothing of, as one that an agent detached."""
    return lambda simulated, *args: cleanup.enter_context(marked(simulated.id, *args))


def run(services, action):
    return services.runner.run(OPERATOR, action)


def untouched(process):
    process.stdin.close()
    return process.wait() == 0


def test_a_close_reports_what_was_freed_and_what_survived_and_keeps_the_record(sim, services, actions, leave):
    lead = add(sim, megabytes=60)
    survivor = leave(lead, "held = b'x' * (20 << 20)")
    report = do(services, actions.close(shown(services, lead)))
    shape = (
        r"Closed\. Freed (\d+) MiB of commit, (\d+) MiB resident\. 1 process survived, holding (\d+) MiB: see Memory\."
    )
    # Python itself adds a few megabytes.
    assert [int(figure) // 20 for figure in re.fullmatch(shape, report).groups()] == [3, 3, 1]
    assert (lead.record["status"], lead.record["archivedAt"], untouched(survivor)) == ("closed", None, True)


def test_a_close_stops_looking_once_all_is_gone_and_needs_no_sampling_interval(sim, services, actions):
    services.settings.change(lambda _: {"sample_seconds": 0})
    until(lambda: services.sampler.latest)
    lead, scans = add(sim, megabytes=1, script="@sleep 60"), services.sampler.scanner.scans
    report = do(services, actions.close(shown(services, lead, lambda agent: agent.status == "running")))
    assert re.fullmatch(r"Closed\. Freed \d+ MiB of commit, \d+ MiB resident\.", report)
    assert services.sampler.scanner.scans - scans == 2


def test_a_close_that_cannot_be_done_or_measured_says_so(sim, services, actions):
    lead, closed = shown(services, add(sim)), shown(services, add(sim, status="closed"))
    nothing = "The daemon has not loaded this agent, so there is nothing to close."
    assert run(services, actions.close(closed)) == ActionOutcome("refused", nothing)
    sim.mcp_enabled = False
    assert run(services, actions.close(lead)).message.startswith("Closing needs the daemon's MCP route, which is off.")
    sim.mcp_enabled = True
    assert do(services, actions.close(lead)) == "Closed. It had no process on this host to measure."


def test_a_close_that_something_undid_is_not_reported_as_one(sim, services, actions):
    lead = add(sim)
    as_shown = shown(services, lead)

    def wake_it(kind, payload):
        if lead.record["status"] == "closed" and lead.loads == 1:
            sim._loop.call_soon(lead.load)

    sim.do(sim.world.listeners.append, wake_it)
    undone = "The daemon accepted the close, but the agent is loaded. Something may have started it again."
    assert run(services, actions.close(as_shown)) == ActionOutcome("failed", undone)


def test_reclaim_all_rechecks_each_at_its_turn_and_signals_nothing(sim, services, actions, leave):
    idle, used, parent, busy, fresh = crew = [add(sim, megabytes=1, **old) for old in (OLD, OLD, OLD, OLD, {})]
    child = add(sim, "Child", parent)
    detached = leave(idle)
    leave(busy, "import threading\ndef spin():\n    while True: pass\nthreading.Thread(target=spin).start()")
    # Starting a process costs CPU too, which must not fall in the window.
    until(lambda: services.sampler.latest)
    services.sampler.scanner._cpu.clear()
    batch = [actions.close_if_idle(shown(services, each), must_be_stale=True) for each in crew]
    tell(sim, used, "@say hello")
    tell(sim, child, "@sleep 60")
    shown(services, child, lambda agent: agent.running)

    outcomes = [future.result(30) for future in services.runner.submit(OPERATOR, "token", batch)]
    assert [each.status for each in outcomes] == ["done", "refused", "refused", "refused", "refused"]
    reasons = ["1 process survived", "another message", "descendant is working", "% CPU", "no longer counts"]
    assert [reason for reason, each in zip(reasons, outcomes, strict=True) if reason not in each.message] == []
    assert [each.loaded for each in (idle, used, parent, busy, fresh)] == [False, True, True, True, True]
    assert untouched(detached)


def test_only_the_ticked_leftovers_of_that_agent_are_ended(sim, services, actions, leave):
    lead, other = add(sim, status="closed"), add(sim, status="closed")
    ticked, unticked, foreign = leave(lead), leave(lead), leave(other)
    as_shown = shown(services, lead)
    listed = {each.member.pid: each for each in actions.leftovers(as_shown.id)}
    assert set(listed) == {ticked.pid, unticked.pid}
    [foreign_leftover] = actions.leftovers(shown(services, other).id)

    assert run(services, actions.end_leftovers(as_shown, [])) == ActionOutcome("refused", "Tick at least one process.")
    end = actions.end_leftovers(as_shown, [listed[ticked.pid], foreign_leftover])
    assert re.fullmatch(rf"Ended 1 process and freed .+ resident: \S+ \(pid {ticked.pid}\)\.", do(services, end))
    assert run(services, end) == ActionOutcome("refused", "They have already ended.")
    assert (ticked.wait(), untouched(unticked), untouched(foreign)) == (-signal.SIGTERM, True, True)


def test_leftovers_are_left_when_their_agent_is_back_or_unknown_or_the_daemon_cannot_be_told(
    sim, services, actions, leave
):
    lead = add(sim, status="closed")
    process, as_shown = leave(lead), shown(services, lead)
    end = actions.end_leftovers(as_shown, actions.leftovers(as_shown.id))
    (sim.home / "paseo.pid").write_text("")
    assert run(services, end).message.startswith("The daemon's pid file does not say which process it is.")
    sim.do(lead.load)
    assert run(services, end).message.startswith("The agent has been started again")
    sim.do(sim.world.agents.pop, lead.id)
    assert run(services, end) == ActionOutcome("refused", "The agent no longer exists.")
    assert untouched(process)


def test_a_daemon_started_from_the_agent_and_its_ancestors_are_never_ended(sim, services, actions, leave):
    lead = add(sim, status="closed")
    shell = leave(lead, "os.fork()", 2)
    as_shown = shown(services, lead)
    found = actions.leftovers(as_shown.id)
    assert {each.member.pid for each in found} == set(shell.pids)
    [daemon_pid] = set(shell.pids) - {shell.pid}
    (sim.home / "paseo.pid").write_text(f'{{"pid": {daemon_pid}}}')
    assert actions.leftovers(as_shown.id) == []
    assert run(services, actions.end_leftovers(as_shown, found)).status == "refused"
    assert all(services.sampler.scanner.system.process(pid) for pid in shell.pids)


def test_a_resumed_agent_keeps_the_leftovers_of_its_earlier_life_and_gains_no_others(sim, services, actions):
    lead = add(sim, megabytes=1)
    sim.do(lead.spawn, "earlier", 1, "detach")
    sim.do(lead.close)
    shown(services, lead, lambda agent: not agent.loaded)
    assert [each.member.name for each in actions.leftovers(lead.id)] == ["earlier"]
    sim.do(lead.load)
    sim.do(lead.spawn, "present", 1, "detach")
    as_shown = shown(services, lead, lambda agent: agent.loaded)
    [leftover] = actions.leftovers(lead.id)
    assert ": earlier (pid" in do(services, actions.end_leftovers(as_shown, [leftover]))
    names = [member.name for member in services.sampler.fresh().of_agent(lead.id).members]
    assert (len(names), "present" in names, lead.loaded) == (2, True, True)


def test_what_came_into_use_while_the_dialog_was_open_is_not_ended_unseen(sim, services, actions, leave):
    lead = add(sim, status="closed")
    listen = "global kept; kept = socket.create_server(('127.0.0.1', 0)); print(flush=True)"
    server = leave(lead, f"def listen(*_): {listen}\nsignal.signal(signal.SIGUSR1, listen)")
    as_shown = shown(services, lead)
    end = actions.end_leftovers(as_shown, actions.leftovers(lead.id))
    server.send_signal(signal.SIGUSR1)
    server.stdout.readline()
    assert "has come into use since you looked: listens on" in run(services, end).message
    do(services, actions.end_leftovers(as_shown, actions.leftovers(lead.id)))
    assert server.wait() == -signal.SIGTERM


def test_leftovers_of_an_agent_that_is_no_longer_listed_are_ended_unless_the_daemon_runs_it(
    sim, services, actions, leave
):
    lead = add(sim, "Doomed", status="closed")
    process = leave(lead)
    until(lambda: lead.id in services.fleet().known_agents)
    delete(sim, lead)
    known = until(lambda: departed_agent(services.fleet(), lead.id))
    end = actions.end_leftovers_of_departed(known, actions.leftovers(lead.id))

    sim.do(sim.world.agents.update, {lead.id: lead})
    sim.do(lead.load)
    assert run(services, end).message.startswith("The agent has been started again")
    delete(sim, lead)
    until(lambda: departed_agent(services.fleet(), lead.id))
    assert (end.target, do(services, end)[:15], process.wait()) == ("Doomed", "Ended 1 process", -signal.SIGTERM)
