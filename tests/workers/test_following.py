"""Queued todos that come after others."""

import pytest

from paseo_ops.todos.model import Branch
from paseo_ops.todos.store import TodoStore
from tests.support.launching import BLOCKED, DONE, WORK
from tests.support.reviewing import ReviewDesk


@pytest.fixture
def desk(serve, sim):
    return ReviewDesk(serve, sim)


def test_a_todo_waits_for_its_predecessor_names_its_trouble_and_lets_others_pass(desk):
    actions, schema = desk.services.actions.todos, desk.add("Schema")
    api = desk.follow("API", schema)
    desk.queue_says("Waits for “Schema”, which is not queued.")
    desk.reaches(desk.follow("Docs"), "delivered")
    desk.launch(WORK, schema)
    desk.queue_says("Waits for “Schema”.")
    desk.tell(desk.agent(schema), BLOCKED)
    desk.queue_says("Waits for “Schema”, which is blocked.")
    desk.do(actions.delete(desk.now(schema)))
    desk.queue_says("Waits for “Schema”, which was deleted.")
    desk.do(actions.restore(desk.now(schema)))
    assert "cycle" in desk.refusal(actions.edit(desk.now(schema), {"after": (api.id,)}))
    assert not desk.now(api).runs
    desk.tell(desk.agent(schema), DONE)
    desk.reaches(api, "delivered")


def test_a_worktree_starts_from_the_unmerged_branch_by_its_present_name_and_cannot_start_from_two(desk):
    schema, docs = desk.deliver("Schema", {"sql": "create"}), desk.deliver("Docs", {"md": "text"})
    desk.work(schema).git("branch", "--move", "feature/schema")
    api = desk.reaches(desk.follow("API", schema, worktree=True), "delivered")
    assert (api.run.branch.stacked_on, api.run.branch.started_from) == (schema.id, "feature/schema")
    assert ((desk.work(api).directory / "sql").read_text(), api.run.landing) == ("create", "empty")

    release = desk.follow("Release", schema, docs, worktree=True)
    desk.queue_says("Waits for a merge: it can start from one unmerged branch, and “Schema” and “Docs” each have")
    desk.shop.git("merge", "--squash", docs.run.branch.name)
    desk.shop.git("commit", "-m", "Squashed")
    desk.queue_says("Waits for a merge of “Schema”, whose branch lacks the work of “Docs”.")
    desk.shop.git("merge", "feature/schema")
    assert desk.reaches(release, "delivered").run.branch.started_from == "main"
    assert {"sql", "md"} < {file.name for file in desk.work(release).directory.iterdir()}


def test_uncommitted_work_of_a_predecessor_holds_its_follower(desk):
    schema = desk.deliver("Schema", {})
    desk.work(schema).write({"sql": "create"})
    api = desk.follow("API", schema, worktree=True)
    desk.queue_says("Waits for “Schema”, since it would start without some of that work. Its worktree has uncommitted")
    assert not desk.now(api).runs
    desk.work(schema).commit("Schema", {})
    assert (desk.work(desk.reaches(api, "delivered")).directory / "sql").exists()


def test_a_deleted_branch_holds_its_follower(desk):
    schema = desk.deliver("Schema", {"sql": "create"})
    desk.do(desk.clean_up(schema))
    desk.shop.git("branch", "-D", schema.run.branch.name)
    desk.follow("API", schema, worktree=True)
    desk.queue_says(f"The branch {schema.run.branch.name} has been deleted, and was not merged into main.")


def test_a_branch_that_was_merged_by_hand_and_deleted_before_an_upgrade_holds_nothing(desk):
    schema = desk.deliver("Schema", {"sql": "create"})
    desk.do(desk.clean_up(schema))
    desk.stop()
    desk.shop.git("merge", schema.run.branch.name)
    desk.shop.git("branch", "-d", schema.run.branch.name)
    unread = schema.run.replace(branch=Branch(name=schema.run.branch.name))
    TodoStore(desk.services.config.data_dir).change(schema.id, lambda todo: todo.with_run(unread))
    desk.start()
    assert (desk.work(desk.reaches(desk.follow("API", schema, worktree=True), "delivered")).directory / "sql").exists()
