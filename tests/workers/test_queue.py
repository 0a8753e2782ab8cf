import pytest

from paseo_ops.fleet import progress
from paseo_ops.memory.model import Host
from paseo_ops.storage.settings import Settings
from paseo_ops.todos import prompts
from paseo_ops.todos.formats import upgrade_todo
from paseo_ops.todos.launch_options import LaunchOptions, queued_launch
from paseo_ops.todos.model import Subtask, Todo
from paseo_ops.views.todos import waits_for
from tests.support.launching import BLOCKED, DONE, PRESET, WORK
from tests.support.waiting import until

GIB = 1 << 30


def queued(desk):
    return [todo.title for todo in progress.queue(desk.services.snapshot())]


def holds(desk, reason):
    def reasons(fleet):
        return [found for todo in progress.queue(fleet) if (found := waits_for(fleet, todo))]

    until(lambda: reasons(desk.services.snapshot()) == [reason])
    desk.settle()


def test_todos_start_in_order_as_slots_come_free(desk):
    desk.set(max_running=2)
    a, _, c, _ = desk.enqueue(a=WORK, b=WORK, c=WORK, d=WORK)
    holds(desk, "Waits for a free slot: 2 running, and the limit is 2.")
    assert (desk.launched(), queued(desk)) == (["a", "b"], ["c", "d"])
    desk.tell(desk.agent(a), DONE)
    desk.reaches(c, "working")
    assert (desk.launched(), queued(desk)) == (["a", "b", "c"], ["d"])
    assert desk.services.stored.activity.search("launch queue", 1)[0][1].who == "The queue, for Ada"


def test_agents_at_work_take_a_slot_whatever_became_of_their_todos(desk):
    desk.set(max_running=3)
    actions, reviewed = desk.services.actions.todos, desk.reaches(desk.launch(DONE), "delivered")
    desk.tell(desk.agent(reviewed), WORK)
    desk.mirrored(reviewed, lambda agent: agent.running)
    for change in (actions.complete, actions.delete):
        desk.do(change(desk.reaches(desk.launch(WORK), "working")))
    [last] = desk.enqueue(last=DONE)
    holds(desk, "Waits for a free slot: 3 running, and the limit is 3.")
    assert queued(desk) == ["last"]
    desk.tell(desk.agent(reviewed), DONE)
    desk.reaches(last, "delivered")


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (BLOCKED, "Waits for you: 1 todo waits for a person, and the limit is 1."),
        ("@ask make clean", "Waits for a free slot: 1 running, and the limit is 1."),
    ],
)
def test_the_queue_waits_while_too_many_wait_for_a_person_and_a_request_keeps_its_slot(desk, script, reason):
    desk.set(max_running=1, max_waiting=1)
    a, b = desk.enqueue(a=script, b=DONE)
    until(lambda: progress.todo_counts(desk.services.snapshot())["waiting"])
    holds(desk, reason)
    assert desk.launched() == ["a"]
    desk.tell(desk.agent(a), DONE)
    desk.reaches(b, "delivered")


def test_each_admission_takes_a_fresh_sample_and_stops_at_the_floor(desk, monkeypatch):
    monkeypatch.setattr("paseo_ops.workers.queue.RECHECK_SECONDS", 0.1)
    free = [4 * GIB]
    sampler = desk.services.sampler
    monkeypatch.setattr(
        sampler.scanner.system, "host", lambda *_: Host(8 * GIB, free[0] - 2 * GIB * len(desk.launched()))
    )
    desk.set(sample_seconds=0, memory_floor_mb=3_072)
    sampler.fresh()
    _, b = desk.enqueue(a=WORK, b=WORK)
    holds(desk, "Waits for memory: 2.0 GiB is free, and the floor is 3.0 GiB.")
    assert desk.launched() == ["a"]
    free[0] = 5 * GIB
    desk.reaches(b, "working")


def test_a_paused_queue_is_reordered_and_survives_a_restart(desk):
    desk.set(queue_paused=True)
    a, b, c, d, e, f = desk.enqueue(**dict.fromkeys("abcdef", DONE))
    actions = desk.services.actions.queue
    desk.do(desk.services.actions.todos.move(d, None))
    desk.do(desk.services.actions.todos.move(c, b))
    desk.do(actions.remove(a))
    desk.do(desk.services.actions.todos.complete(e))
    desk.do(desk.services.actions.todos.delete(f))
    desk.restart()
    holds(desk, "The queue is paused.")
    assert (desk.launched(), queued(desk)) == ([], ["d", "c", "b"])
    desk.set(queue_paused=False)
    desk.reaches(b, "delivered")
    assert desk.launched() == ["d", "c", "b"]


def test_a_failed_launch_shows_its_error_and_does_not_block_the_rest(desk):
    desk.set(max_running=1, max_waiting=1)
    a, b = desk.add("a"), desk.add("b")
    desk.do(desk.services.actions.queue.add([(a, desk.options(DONE, directory="/no/shop")), (b, desk.options(DONE))]))
    desk.reaches(b, "delivered")
    assert ([run.note for run in desk.now(a).runs], queued(desk)) == (["Directory not found: /no/shop"], [])


def test_a_launch_cut_off_by_a_restart_is_not_repeated(desk, sim):
    sim.unanswered.add("create_agent_request")
    a, b = desk.enqueue(a=DONE, b=DONE)
    until(lambda: sim.world.agents)
    desk.stop()
    sim.unanswered.clear()
    desk.start()
    desk.reaches(b, "delivered")
    assert (desk.launched(), len(desk.reaches(a, "waiting").runs)) == (["a", "b"], 1)


def test_the_queue_waits_for_the_daemon(desk, sim):
    sim.go_away()
    until(lambda: not desk.services.client.view.connected)
    [a] = desk.enqueue(a=DONE)
    assert progress.queue_hold(desk.services.snapshot()) == "Waits for the daemon."
    sim.come_back()
    desk.reaches(a, "delivered")


def test_a_todo_queued_from_another_browser_is_neither_queued_nor_launched_again(desk):
    desk.set(queue_paused=True)
    [as_shown], other = desk.enqueue(a=DONE), desk.add("b")
    again = desk.services.actions.queue.add([(other, desk.options(DONE)), (as_shown, desk.options(DONE))])
    for action in (again, desk.services.actions.launcher.launch(as_shown, desk.options(DONE))):
        assert desk.refusal(action) == "That todo is in the queue now."
    assert queued(desk) == ["a"]


def test_with_no_worktree_todos_take_turns_in_one_directory_and_others_pass(desk):
    a, b = desk.enqueue({"worktree": False}, a=WORK, b=DONE)
    [c] = desk.enqueue(c=DONE)
    desk.reaches(c, "delivered")
    holds(desk, f"Waits for “a”, whose agent is at work in {desk.project}. With a worktree it would not wait.")
    assert desk.launched() == ["a", "c"]
    desk.tell(desk.agent(a), DONE)
    desk.reaches(b, "delivered")


def test_a_go_ahead_waits_first_in_line_also_across_a_restart(desk):
    desk.set(max_running=1)
    a, b = desk.enqueue({"briefing": True}, a="@say Plan", b="@say Plan")
    desk.reaches(b, "waiting")

    def go_ahead(todo):
        return desk.do(desk.services.actions.runs.go_ahead(desk.now(todo), desk.mirrored(todo), WORK))

    assert go_ahead(a) == "Message sent."
    desk.enqueue(c=DONE)
    assert go_ahead(b) == "It goes ahead before any queued todo. Waits for a free slot: 1 running, and the limit is 1."
    desk.restart()
    assert (len(desk.prompts(b)), progress.todo_status(desk.services.snapshot(), desk.now(b))) == (1, "queued")
    desk.tell(desk.agent(a), DONE)
    desk.mirrored(b, lambda agent: agent.running)
    holds(desk, "Waits for a free slot: 1 running, and the limit is 1.")
    assert (desk.prompts(b)[1:], queued(desk)) == ([prompts.go_ahead(WORK)], ["c"])


def test_an_edit_of_a_queued_todo_is_launched_with_its_extra_instructions(desk):
    desk.set(queue_paused=True)
    todo, actions = desk.add("Old title"), desk.services.actions
    launch = LaunchOptions(preset=PRESET, briefing=False, extra="Use EUR.").launch(todo, str(desk.project), Settings())
    desk.do(actions.queue.add([(todo, launch)]))
    desk.do(actions.todos.edit(desk.now(todo), {"title": "New title", "notes": "New notes"}))
    desk.do(actions.todos.add_subtasks(todo, "Test it", None))
    desk.set(queue_paused=False)
    desk.reaches(todo, "waiting")
    [prompt] = desk.prompts(todo)
    assert prompt == prompts.render("start_template", desk.now(todo), Settings(), "Use EUR.")
    assert "New title" in prompt


@pytest.mark.parametrize("briefing", [True, False])
@pytest.mark.parametrize("extra", ["", "Use EUR.\n\nKeep the old API."])
def test_a_todo_queued_in_an_earlier_format_keeps_its_instructions_and_takes_its_edits(briefing, extra):
    options = LaunchOptions(preset=PRESET, briefing=briefing, worktree=True, extra=extra)
    todo = Todo(title="SHOP-1 Coupons", notes="One\n\nTwo", subtasks=(Subtask(title="Test it"),))
    queued = {"by": "Ada", "launch": options.launch(todo, "/srv", Settings()).model_dump(exclude={"extra"})}

    def upgraded(**changes):
        return Todo.model_validate(upgrade_todo(todo.model_dump() | {"queued": queued} | changes))

    assert (upgraded().queued.launch.extra, upgraded().queued.edited) == (extra, False)
    edited = upgraded(notes="Three")
    assert queued_launch(edited, Settings()).prompt == options.prompt(edited, Settings())
    assert (edited.queued.unconfirmed, upgraded(notes="Three", google={"list": {}}).queued.unconfirmed) == (False, True)
