import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from paseo_ops.actions.runner import Action, ActionOutcome, ActionRunner
from paseo_ops.daemon.errors import Unreachable
from paseo_ops.errors import Refusal
from paseo_ops.storage.activity import ActivityLog
from tests.support.acting import OPERATOR, VIEWER
from tests.support.waiting import until


@pytest.fixture
def log(database):
    return ActivityLog(database, lambda: None)


@pytest.fixture
def path(log):
    path = ActionRunner(log)
    yield path
    path.stop()


@pytest.fixture
def gate(path):
    gate = threading.Event()
    yield gate
    gate.set()


@pytest.fixture
def started():
    return []


@pytest.fixture
def action(started):
    def make(name, target="agent-1", then=lambda: None):
        def run(actor):
            started.append(name)
            then()
            return f"{name} done."

        return Action(name, target, "Checkout", run)

    return make


def raising(error):
    def then():
        raise error

    return then


def logged(log):
    """Oldest first, without the time."""
    return [entry[1:] for _, entry in reversed(log.search("", 100))]


def test_an_action_is_logged_with_who_did_what_to_which_target(path, log, action):
    assert path.run(OPERATOR, action("Stop")) == ActionOutcome("done", "Stop done.")
    assert logged(log) == [("Ada", "127.0.0.1", "Stop", "agent-1", "Checkout", "done", "Stop done.")]


def test_a_viewer_is_refused_and_logged(path, log, action, started):
    outcome = path.submit(VIEWER, "token", [action("Stop")])[0].result(10)
    assert (outcome.status, started) == ("refused", [])
    assert logged(log) == [("Vic", "127.0.0.2", "Stop", "agent-1", "Checkout", "refused", outcome.message)]


def test_a_token_runs_once_during_and_after_the_action(path, log, action, started, gate):
    def click(_=None):
        return path.submit(OPERATOR, "token", [action("Stop", then=gate.wait)])[0]

    with ThreadPoolExecutor(8) as browsers:
        clicks = list(browsers.map(click, range(8)))
    gate.set()
    assert {future.result(10) for future in clicks} == {click().result(10)} == {ActionOutcome("done", "Stop done.")}
    assert (started, len(logged(log))) == (["Stop"], 1)


def test_one_target_takes_one_action_at_a_time_and_holds_up_no_other(path, log, action, started, gate):
    path.submit(OPERATOR, "1", [action("First", then=gate.wait)])
    until(lambda: started)
    [second] = path.submit(OPERATOR, "2", [action("Second")])
    path.submit(OPERATOR, "3", [action("Elsewhere", "agent-2")])[0].result(10)
    assert started == ["First", "Elsewhere"]
    gate.set()
    second.result(10)
    assert [entry[2] for entry in logged(log)] == ["Elsewhere", "First", "Second"]


def test_a_batch_goes_on_past_each_kind_of_failure_and_shows_no_internals(path, action, caplog):
    errors = [Refusal("It has changed."), Unreachable("No daemon."), KeyError("internals")]
    batch = [*(action("Close", then=raising(error)) for error in errors), action("Close")]
    assert [future.result(10) for future in path.submit(OPERATOR, "token", batch)] == [
        ActionOutcome("refused", "It has changed."),
        ActionOutcome("failed", "No daemon."),
        ActionOutcome("failed", "paseo-ops hit a fault of its own. The server's log has the details."),
        ActionOutcome("done", "Close done."),
    ]
    assert "KeyError: 'internals'" in caplog.text


def test_stopping_lets_a_submitted_batch_finish(path, log, action, gate):
    path.submit(OPERATOR, "token", [action("First", then=lambda: gate.wait(0.05)), action("Second")])
    path.stop()
    assert [entry[2] for entry in logged(log)] == ["First", "Second"]


def test_a_click_while_the_server_stops_is_refused(path, action, started):
    path.stop()
    [future] = path.submit(OPERATOR, "token", [action("Stop")])
    assert (future.result(10), started) == (ActionOutcome("refused", "paseo-ops is stopping. Nothing was done."), [])


def test_an_action_whose_reply_never_came_is_unknown_and_is_not_sent_again(sim, services):
    agent = sim.do(sim.world.add_agent, None, "Checkout")
    nudge = services.actions.agents.nudge(until(lambda: services.fleet().agents.get(agent.id)), "Go on")
    server = services.client.view.server
    sim.unanswered.add("send_agent_message_request")
    [future] = services.runner.submit(OPERATOR, "token", [nudge])
    until(lambda: sim.requests["send_agent_message_request"])
    sim.send_raw(None)
    outcome = future.result(10)
    assert outcome.status == "unknown" and outcome.message.startswith("Outcome unknown.")

    until(lambda: services.client.view.connected and services.client.view.server is not server)
    assert services.runner.submit(OPERATOR, "token", [nudge])[0].result(10) == outcome
    assert sim.requests["send_agent_message_request"] == 1
    assert [entry[5] for entry in logged(services.stored.activity)] == ["unknown"]
