import re
from datetime import timedelta

import pytest
from apprise.plugins.custom_json import NotifyJSON

from paseo_ops import clock
from paseo_ops.demo import session
from paseo_ops.fleet.inbox import inbox
from paseo_ops.workers import notifier
from tests.support.acting import OPERATOR
from tests.support.launching import BLOCKED, DONE, Desk
from tests.support.receiver import Receiver
from tests.support.waiting import until

OWN_URL = "http://127.0.0.1:8501"
MORE_THAN_ANY_HOST_HAS = 10**9


@pytest.fixture
def receiver(cleanup):
    return cleanup.enter_context(Receiver())


@pytest.fixture
def desk(serve, sim, receiver, monkeypatch):
    monkeypatch.setattr(notifier.Notifier, "burst_seconds", 0)
    monkeypatch.setattr(notifier, "RETRY_SECONDS", 0.05)
    Desk(serve, sim).stop()  # Stores its settings, so that a host that is really short of memory sends nothing.
    monkeypatch.setenv("PASEO_OPS_NAME", "build")
    return Desk(serve, sim, paseo_ops_notify=receiver.url)


@pytest.fixture
def jump(monkeypatch, desk):
    """Sets the wall clock this far from the true time, for the server and its daemon alike."""
    true_time = clock.now

    def by(**offset):
        monkeypatch.setattr(clock, "now", lambda: true_time() + timedelta(**offset))
        desk.services.sampler.fresh()
        desk.services.publisher.publish()

    return by


def heard(receiver, count):
    """The notices so far, without their links, once there are that many."""

    def lines():
        return [line for body in receiver.accepted for line in body["message"].splitlines()[:-1]]

    until(lambda: len(lines()) >= count)
    return lines()


def agent_does(desk, title, script):
    agent = desk.sim.do(desk.sim.world.add_agent, None, title)
    desk.sim.do(desk.sim.world.message, agent, script)
    until(lambda: agent.record["pendingPermissions"] or agent.record["status"] != "running")
    return agent


def test_a_todo_is_announced_once_for_each_outcome_across_chats_and_restarts(desk, receiver):
    todo = desk.launch(BLOCKED)
    heard(receiver, 1)
    assert receiver.accepted[0]["message"] == f'The todo "Add coupons" is blocked.\n{OWN_URL}/todos'
    desk.tell(desk.agent(todo), DONE)
    heard(receiver, 2)
    desk.tell(desk.agent(todo), "@say You are welcome.")
    desk.reaches(todo, "delivered", 3)
    desk.restart()
    agent_does(desk, "Last", "@fail quota")
    assert heard(receiver, 3)[1:] == ['The todo "Add coupons" was delivered.', '"Last" failed.']


def test_each_kind_can_be_off_and_a_burst_is_one_message_with_no_secret(desk, receiver):
    desk.set(notify_kinds=(), notify_after_minutes=0, memory_floor_mb=MORE_THAN_ANY_HOST_HAS)
    desk.set(dashboard_url="https://ops.example/")
    agent_does(desk, "Asker @all", "@ask curl -u s3cret")
    agent_does(desk, "Faller", "@fail bad key s3cret")
    desk.reaches(desk.launch("@say TODO-STATUS: BLOCKED: is s3cret the key?"), "blocked")
    desk.set(notify_kinds=("memory",))
    [low] = heard(receiver, 1)
    assert low.startswith("Memory is low: ")
    desk.set(notify_kinds=("request", "failure", "todo", "memory"))
    heard(receiver, 4)
    [_, burst] = receiver.accepted
    assert burst["title"] == "paseo-ops on build: 3 updates"
    assert burst["message"].splitlines() == [
        '"Asker @\u200ball" has waited 0 min for an answer.',
        '"Faller" failed.',
        'The todo "Add coupons" is blocked.',
        "https://ops.example/",
    ]


def test_failures_moments_apart_become_one_short_message(desk, receiver, monkeypatch):
    monkeypatch.setattr(notifier.Notifier, "burst_seconds", 1.5)
    for number in range(notifier.LINES + 2):
        agent_does(desk, str(number), "@fail quota")
    assert heard(receiver, 1)[-1] == "And 2 more."
    assert [body["title"] for body in receiver.accepted] == ["paseo-ops on build: 17 updates"]


def test_a_request_is_announced_after_its_minutes_and_once_however_the_clock_jumps(desk, receiver, jump):
    agent_does(desk, "Asker", "@ask ls")
    agent_does(desk, "First", "@fail quota")
    assert heard(receiver, 1) == ['"First" failed.']
    jump(minutes=11)
    heard(receiver, 2)
    for count, days in enumerate((400, -400, 0), 3):
        jump(days=days)
        agent_does(desk, f"At {days}", "@fail quota")
        heard(receiver, count)
    assert heard(receiver, 5)[1:] == [
        '"Asker" has waited 11 min for an answer.',
        '"At 400" failed.',
        '"At -400" failed.',
        '"At 0" failed.',
    ]


def test_low_memory_is_news_again_only_after_it_has_been_over_for_a_while(desk, receiver, jump):
    desk.set(memory_floor_mb=MORE_THAN_ANY_HOST_HAS)
    heard(receiver, 1)
    for floor, minutes, count in ((0, 1, 2), (MORE_THAN_ANY_HOST_HAS, 2, 3), (0, 60, 4)):
        desk.set(memory_floor_mb=floor)
        jump(minutes=minutes)
        agent_does(desk, "Between", "@fail quota")
        heard(receiver, count)
    desk.set(memory_floor_mb=MORE_THAN_ANY_HOST_HAS)
    assert [line.startswith("Memory is low") for line in heard(receiver, 5)] == [True, False, False, False, True]


@pytest.mark.parametrize("step", ["open_project_request", "send_agent_message_request"])
def test_a_launch_that_fails_at_any_step_is_announced(desk, receiver, sim, monkeypatch, step):
    def refuse(self, request):
        raise session.Failed("no s3cret")

    monkeypatch.setitem(session._HANDLERS, step, (refuse, None))
    desk.restart()
    desk.services.runner.run(OPERATOR, desk.services.actions.launcher.launch(desk.add(), desk.options(DONE)))
    assert heard(receiver, 1) == ['The launch of "Add coupons" failed.']


def test_a_notice_that_was_not_accepted_is_sent_later_and_its_url_is_never_logged(desk, receiver, caplog):
    receiver.status = 500
    agent_does(desk, "Faller", "@fail quota")
    assert until(lambda: desk.services.notifier.problem).startswith("No service in PASEO_OPS_NOTIFY accepted")
    receiver.status = 200
    assert heard(receiver, 1) == ['"Faller" failed.']
    until(lambda: desk.services.notifier.problem is None)
    assert "s3cret" not in caplog.text


def test_a_burst_over_the_service_s_limit_is_split_and_a_refused_one_holds_up_no_other(desk, receiver, monkeypatch):
    monkeypatch.setattr(NotifyJSON, "body_maxlen", 200)
    monkeypatch.setattr(notifier, "RETRY_SECONDS", 3_600)
    receiver.refuses = lambda body: len(body["message"]) > 200 or "Refused" in body["message"]
    agent_does(desk, "Refused", "@fail quota")
    until(lambda: receiver.rejected)
    desk.set(notify_kinds=())
    titles = [str(number) * 70 for number in range(4)]
    for title in titles:
        agent_does(desk, title, "@fail quota")
    desk.set(notify_kinds=("failure",))
    until(lambda: all(f'"{title}" failed.' in str(receiver.accepted) for title in titles))
    assert len(receiver.rejected) == 1


def test_an_unknown_url_is_reported_and_the_others_still_get_each_notice(serve, sim, receiver):
    services = serve(sim, paseo_ops_notify=f"nope://x, {receiver.url}")
    assert services.runner.run(OPERATOR, services.notifier.test()).message == f"Sent. {notifier.UNKNOWN_URL}"
    assert [body for body in receiver.accepted if body["title"].endswith("test")]


def test_addresses_and_paths_arrive_as_written_also_where_they_are_read_as_markdown(desk, serve, sim, receiver):
    desk.stop()
    urls = f"{receiver.url} {receiver.url}?format=markdown mmost://127.0.0.1:{receiver.server_port}/token"
    title = "pkg/__init__.py app/[id]/a @types/node git@a.test:b https://a.test/@c_d"
    agent_does(Desk(serve, sim, paseo_ops_notify=urls), f"{title} https://a.test/too/long", "@fail quota")
    until(lambda: len(receiver.accepted) == 3)
    plain, markdown, chat = receiver.accepted
    assert plain["message"] == f'"{title} …" failed.\n{OWN_URL}/'
    assert markdown["message"] == plain["message"].replace("pkg/__init__.py", "`pkg/__init__.py`")
    assert chat["text"].endswith(markdown["message"])


def test_the_test_button_sends_a_message(desk, receiver):
    assert desk.do(desk.services.notifier.test()) == "Sent."
    assert [body["message"] for body in receiver.accepted] == [f"Notifications work.\n{OWN_URL}/"]


@pytest.mark.parametrize(
    ("urls", "cause"), [(None, "is not set"), ("nope://x", "has a URL that Apprise does not know")]
)
def test_the_test_button_says_what_is_wrong_with_the_variable(serve, sim, urls, cause):
    services = serve(sim, paseo_ops_notify=urls)
    assert services.runner.run(OPERATOR, services.notifier.test()).message == f"PASEO_OPS_NOTIFY {cause}."


def test_an_agent_over_the_size_limit_is_announced_once_across_samples_and_restarts_and_left_alone(desk, receiver):
    hog = desk.sim.do(desk.sim.world.add_agent, None, "Hog", None, 40)
    desk.set(agent_limit_mb=30)
    desk.services.sample_now()
    assert re.fullmatch(r'"Hog" holds 4\d MiB, over the limit of 30 MiB\.', heard(receiver, 1)[0])
    desk.services.sample_now()
    desk.restart()
    until(lambda: [item.kind for item in inbox(desk.services.fleet()).needs] == ["runaway"])
    agent_does(desk, "Last", "@fail quota")
    assert (heard(receiver, 2)[1:], hog.loaded) == (['"Last" failed.'], True)


def test_on_a_full_disk_notices_and_alarms_go_on_and_none_is_repeated_after_it(desk, receiver):
    desk.set(agent_limit_mb=30)
    database = desk.services.database
    database.query("PRAGMA query_only = ON")
    agent_does(desk, "Faller", "@fail quota")
    assert heard(receiver, 1) == ['"Faller" failed.']
    desk.sim.do(desk.sim.world.add_agent, None, "Hog", None, 40)
    desk.services.sample_now()
    assert heard(receiver, 2)[1].startswith('"Hog" holds')
    database.query("PRAGMA query_only = OFF")
    desk.services.sample_now()
    until(lambda: database.query("SELECT count(*) FROM marks WHERE kind IN ('sent', 'alarm')") == [(3,)])
    desk.restart()
    agent_does(desk, "Last", "@fail quota")
    assert heard(receiver, 3)[2:] == ['"Last" failed.']
