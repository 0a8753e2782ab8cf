from concurrent.futures import ThreadPoolExecutor

from paseo_ops.daemon.commands import Commands
from paseo_ops.demo.stories import call, run, say, script, think
from paseo_ops.turns.conversation import Conversation
from paseo_ops.workers.lookups import PAGE
from tests.support.fleets import add, shown, tell
from tests.support.launching import WORK
from tests.support.turns import go_on, journal_of
from tests.support.waiting import until

FETCH = "fetch_agent_timeline_request"


def said(conversation):
    return [(step.seq, step.item.text, step.item.status, step.item.detail) for step in conversation.steps]


def read_until(services, agent, words):
    return until(lambda: (found := services.lookups.conversations.read(agent.id)).latest_words == words and found)


def test_the_stream_makes_what_history_would_say_with_one_fetch_for_all_viewers(sim, services):
    agent = add(sim, script="@say Hello")
    shown(services, agent)
    with ThreadPoolExecutor() as pool:
        assert len(set(map(id, pool.map(services.lookups.conversations.read, [agent.id] * 8)))) == 1
    slow = {"type": "shell", "command": "make"}
    steps = [call("Bash", slow, "running", "slow"), say("long " * 30), call("Bash", slow, "failed", "slow")]
    fetches = sim.requests[FETCH]
    tell(sim, agent, script(think("Hm"), *steps, say("More"), run("ls", "a.py", seconds=0.01), say("Done")))
    live = read_until(services, agent, "Done")
    assert sim.requests[FETCH] == fetches
    assert said(live) == said(Conversation.of(Commands(services.client).timeline(agent.id, 50)))


def test_only_the_latest_page_is_read_until_someone_asks_for_more(sim, services):
    agent = add(sim, script="@tool read\n" * 129 + "@say Done")
    shown(services, agent, lambda now: now.status == "idle")
    latest = services.lookups.conversations.read(agent.id)
    assert (len(latest.steps), latest.has_older) == (50, True)
    more = services.lookups.conversations.read(agent.id, latest.steps[0].seq, 50)
    assert (len(more.steps), more.has_older) == (100, True)
    everything = services.lookups.conversations.read(agent.id, 1)
    assert ([step.seq for step in everything.steps], everything.has_older) == (list(range(1, 132)), False)


def test_a_closed_agent_is_not_started_by_reading(sim, services):
    agent = add(sim, status="closed")
    shown(services, agent)
    assert services.lookups.conversations.read(agent.id) is None
    assert agent.loads == 0


def test_a_conversation_is_read_anew_after_a_close(sim, services):
    agent = add(sim, script="@say One")
    shown(services, agent)
    before = read_until(services, agent, "One")
    sim.do(agent.close)
    until(lambda: services.lookups.conversations.read(agent.id) is None)
    sim.do(agent.timeline.replay)
    sim.do(agent.load)
    assert until(lambda: services.lookups.conversations.read(agent.id)).epoch != before.epoch


def test_what_was_said_while_the_connection_was_down_or_before_a_reload_is_caught_up(sim, services):
    agent = add(sim, script="@say One")
    shown(services, agent)
    read_until(services, agent, "One")
    sim.go_away()
    until(lambda: not services.client.view.connected)
    tell(sim, agent, "@say Two")
    assert services.lookups.conversations.read(agent.id).latest_words == "One"
    sim.come_back()
    before = read_until(services, agent, "Two")
    Commands(services.client).reload(agent.id)
    tell(sim, agent, "@say Three")
    after = read_until(services, agent, "Three")
    assert (after.epoch != before.epoch, len(after.steps)) == (True, 6)


def test_a_long_tool_call_shows_once_after_scrolling_back_to_its_start(sim, services):
    agent, helper = add(sim), {"type": "sub_agent", "description": "Survey"}
    tell(sim, agent, script(call("Task", helper, "running", "long"), *["@tool"] * 2 * PAGE, say("Waiting"), WORK))
    shown(services, agent)
    assert len(read_until(services, agent, "Waiting").steps) == PAGE
    go_on(sim, agent, script(call("Task", helper, "completed", "long"), say("Done")))
    read_until(services, agent, "Done")
    tail = Conversation.of(Commands(services.client).timeline(agent.id, PAGE))
    assert len(tail.steps) > 2 * PAGE
    assert said(services.lookups.conversations.read(agent.id, 1))[1:] == said(tail)


def test_a_rewind_discards_its_messages_and_asides_leave_no_hole(simulate, serve):
    services = serve(sim := simulate(modern=True))
    agent = add(sim, script="@say One")
    shown(services, agent)
    read_until(services, agent, "One")
    until(lambda: journal_of(services, agent))
    fetches = sim.requests[FETCH]
    asides = ['@item {"type": "notification", "level": "warning", "message": "Slow"}', '@item {"type": "plugin"}']
    tell(sim, agent, script(*asides, say("Two")))
    types = [step.item.type for step in read_until(services, agent, "Two").steps]
    assert (types[-3:], sim.requests[FETCH]) == (["notification", "plugin", "assistant_message"], fetches)
    sim.do(agent.rewind)
    assert len(read_until(services, agent, "One").steps) == 2
