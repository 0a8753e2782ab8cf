import pytest

from paseo_ops.actions.launch import RUN_LABEL, TODO_LABEL
from paseo_ops.demo import records
from paseo_ops.todos.prompts import MAX_MESSAGE
from paseo_ops.workers.run_tracker import NO_AGENT, NO_PROMPT
from tests.support.acting import OPERATOR
from tests.support.launching import DONE, PRESET, WORK
from tests.support.waiting import until


def click(desk, todo, token="click", prompt=DONE, **changes):
    action = desk.services.actions.launcher.launch(todo, desk.options(prompt, **changes))
    return desk.services.runner.submit(OPERATOR, token, [action])[0]


def test_the_agent_starts_in_the_project_with_what_was_confirmed(desk, sim):
    sim.world.providers.append(records.provider("deep", ["s", "l"], {"ask": "Ask", "auto": "Auto"}, ("high",)))
    preset = PRESET.model_copy(update={"provider": "deep", "model": "l", "thinking": "high"})
    todo = desk.launch(f"Task\n{WORK}", preset=preset, mode="auto")
    [workspace], record = sim.world.workspaces.values(), desk.agent(todo).record
    fields = ("title", "provider", "model", "thinkingOptionId", "currentModeId", "workspaceId")
    assert [record[name] for name in fields] == ["Add coupons", "deep", "l", "high", "auto", workspace["id"]]
    assert record["labels"] == {TODO_LABEL: todo.id, RUN_LABEL: todo.run.id}
    assert desk.prompts(todo) == [f"Task\n{WORK}"]
    run = desk.reaches(todo, "working").run
    assert (run.launch.runtime, run.launch.mode, run.launch.mode_label, run.launch.unsent_prompt) == (
        "deep/l",
        "auto",
        "Auto",
        None,
    )
    assert run.launch.directory == todo.project == workspace["workspaceDirectory"] == str(desk.project)


@pytest.mark.parametrize(
    ("tiers", "expected"),
    [
        ({"plan": "planning", "default": "safe", "auto": "moderate", "bypassPermissions": "dangerous"}, "default"),
        ({"auto": "moderate", "auto-review": "moderate", "full-access": "dangerous"}, "auto"),
        ({"full": "dangerous", "write": "moderate", "ask": "safe"}, "ask"),
        ({"yolo": None, "default": None}, "default"),
        ({"yolo": None, "default": "dangerous"}, None),
    ],
    ids=["Claude", "Codex", "Oh My Pi", "unrated", "none asks"],
)
def test_a_preset_with_no_mode_gets_one_that_asks(desk, sim, tiers, expected):
    sim.world.providers[0]["modes"] = [{"id": mode, "label": mode, "colorTier": tier} for mode, tier in tiers.items()]
    todo = desk.add("Add coupons")
    outcome = click(desk, todo, preset=PRESET.model_copy(update={"mode": None}), mode=None).result()
    assert [agent.record["currentModeId"] for agent in sim.world.agents.values()] == ([expected] if expected else [])
    assert expected or "Choose a permission mode" in outcome.message


def test_each_worktree_is_its_own_and_the_todo_keeps_its_project(desk):
    todos = [desk.launch(DONE, desk.add(title), worktree=True) for title in ("Fix: a/b..c", "Fix: a/b..c", "日本語")]
    stems = ("fix-a-b-c-", "fix-a-b-c-", "")
    for todo, stem in zip(todos, stems, strict=True):
        assert (
            todo.run.launch.directory
            == desk.agent(todo).record["cwd"]
            == f"{desk.project}-todo-{stem}{todo.run.id[:6]}"
        )
        assert (todo.project, desk.agent(todo).record["currentModeId"]) == (str(desk.project), "ask")


def test_a_double_click_and_a_second_browser_launch_once(desk, sim):
    todo = desk.add()
    clicks = [click(desk, todo, token) for token in ("first", "first", "second")]
    assert clicks[0] is clicks[1]
    assert sorted(each.result().message for each in clicks[1:]) == ["Launched.", "That todo has already been launched."]
    assert (len(sim.world.agents), len(desk.now(todo).runs), desk.prompts(todo)) == (1, 1, [DONE])


def test_a_launch_that_no_longer_applies_makes_no_agent(desk, sim):
    done, deleted, wordy = desk.add(), desk.add(), desk.add()
    desk.do(desk.services.actions.todos.complete(done))
    desk.do(desk.services.actions.todos.delete(deleted))
    assert click(desk, done, "1").result().message == "That todo is done now."
    assert click(desk, deleted, "2").result().message == "That todo is deleted now."
    assert click(desk, wordy, "3", "x" * (MAX_MESSAGE + 1)).result().message.startswith("A prompt can have at most")
    sim.go_away()
    until(lambda: not desk.services.client.view.connected)
    assert click(desk, wordy, "4").result().message == "The daemon is not connected."
    assert (sim.world.agents, desk.now(wordy).runs) == ({}, ())


def test_a_launch_that_the_daemon_rejects_shows_why_and_can_be_repeated(desk):
    todo = desk.add()
    outcome = click(desk, todo, directory="/no/such/shop").result()
    assert (outcome.status, outcome.message) == ("failed", "Directory not found: /no/such/shop")
    assert desk.reaches(todo, "failed").run.note == outcome.message
    todo = desk.reaches(desk.launch(DONE, todo), "delivered")
    assert ([run.status for run in todo.runs], todo.project) == (["failed", "delivered"], str(desk.project))


def test_no_agent_is_made_when_the_intent_cannot_be_stored(desk, sim):
    todo, file = desk.add(), desk.services.todos.file
    file.unlink()
    file.mkdir()  # Nothing can be renamed over a folder, even by root.
    assert (click(desk, todo).result().status, sim.world.agents, desk.now(todo).runs) == ("failed", {}, ())


def cut_off(desk, request):
    """Ends the server once the daemon has carried out this request of a launch, and starts another."""
    todo = desk.add()
    desk.sim.unanswered.add(request)
    clicked = click(desk, todo)
    until(lambda: desk.sim.requests[request])
    desk.stop()
    assert clicked.result().status == "unknown"
    assert desk.now(todo).run.status in ("launching", "working", "delivered")
    desk.sim.unanswered.clear()
    desk.start()
    return todo


def test_a_launch_cut_off_before_its_agent_was_made_has_failed_and_is_not_retried(desk, sim):
    todo = cut_off(desk, "open_project_request")
    assert (desk.reaches(todo, "failed").run.note, sim.world.agents) == (NO_AGENT, {})


def test_a_launch_is_not_given_up_on_the_word_of_the_connection_that_it_lost(desk, sim, caplog):
    todo = desk.add()
    sim.unanswered.add("open_project_request")
    click(desk, todo)
    until(lambda: sim.requests["open_project_request"])
    desk.services.client.stop()  # Its last view stays, as it does for a moment after any loss.
    until(lambda: "Could not check on the agent" in caplog.text or desk.now(todo).run.status == "failed")
    assert desk.now(todo).run.status == "launching"


def test_an_agent_that_the_daemon_makes_late_is_still_found_by_its_label(desk, sim):
    todo = desk.reaches(cut_off(desk, "open_project_request"), "failed")
    agent = sim.do(sim.world.add_agent, None, "Late", labels={RUN_LABEL: todo.run.id})
    assert desk.reaches(todo, "waiting").run.agent_id == agent.id


def test_a_launch_cut_off_after_its_agent_was_made_finds_it_and_offers_the_prompt(desk, sim):
    todo = desk.reaches(cut_off(desk, "create_agent_request"), "waiting")
    assert (todo.run.note, todo.run.launch.unsent_prompt, desk.prompts(todo)) == (NO_PROMPT, DONE, [])
    desk.do(desk.services.actions.runs.message(todo, desk.mirrored(todo), "Reply", todo.run.launch.unsent_prompt))
    assert desk.reaches(todo, "delivered").run.launch.unsent_prompt is None
    assert (len(sim.world.agents), desk.prompts(todo)) == (1, [DONE])


def test_a_prompt_whose_reply_was_lost_is_not_sent_again(desk, sim):
    todo = cut_off(desk, "send_agent_message_request")
    until(lambda: desk.now(todo).run.cursor.turns)
    assert (len(sim.world.agents), desk.prompts(todo), desk.now(todo).run.launch.unsent_prompt) == (1, [DONE], None)


def test_a_launch_that_failed_on_its_directory_can_be_corrected_from_the_same_look(desk):
    todo = desk.add()
    mistyped = desk.services.actions.launcher.launch(todo, desk.options(DONE, directory="/no/such/folder"))
    assert desk.services.runner.run(OPERATOR, mistyped).status == "failed"
    desk.do(desk.services.actions.launcher.launch(todo, desk.options(DONE)))
    assert [run.status for run in desk.reaches(todo, "delivered").runs] == ["failed", "delivered"]


def test_a_todo_that_was_edited_after_its_prompt_was_shown_is_not_launched(desk):
    todo = desk.add()
    desk.do(desk.services.actions.todos.edit(todo, {"notes": "Do not touch production."}))
    assert "has been edited" in desk.refusal(desk.services.actions.launcher.launch(todo, desk.options(DONE)))
    assert not desk.sim.world.agents
