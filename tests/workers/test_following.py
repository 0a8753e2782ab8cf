"""Queued todos that come after others."""

from pathlib import Path

from paseo_ops.demo.repository import Repository
from paseo_ops.views.queue_view import queue_rows
from tests.support.launching import BLOCKED, DONE, WORK
from tests.support.waiting import until


def follow(desk, title, *after, **options):
    todo, actions = desk.add(title), desk.services.actions
    desk.do(actions.todos.edit(todo, {"after": tuple(each.id for each in after)}))
    desk.do(actions.queue.add([(desk.now(todo), desk.options(DONE, **options))]))
    return todo


def says(desk, reason):
    until(lambda: [note.text for row in queue_rows(desk.services.snapshot()) for note in row.notes] == [reason])


def deliver(desk, title, **files):
    todo = desk.reaches(desk.launch(DONE, desk.add(title), worktree=True), "delivered")
    Repository(todo.run.launch.directory).commit(title, files)
    return todo


def test_a_todo_waits_for_its_predecessor_names_its_trouble_and_lets_others_pass(desk):
    actions, schema = desk.services.actions.todos, desk.add("Schema")
    api = follow(desk, "API", schema)
    says(desk, "Waits for “Schema”, which is not queued.")
    desk.reaches(follow(desk, "Docs"), "delivered")
    desk.launch(WORK, schema)
    says(desk, "Waits for “Schema”.")
    desk.tell(desk.agent(schema), BLOCKED)
    says(desk, "Waits for “Schema”, which is blocked.")
    desk.do(actions.delete(desk.now(schema)))
    says(desk, "Waits for “Schema”, which was deleted.")
    desk.do(actions.restore(desk.now(schema)))
    assert "cycle" in desk.refusal(actions.edit(desk.now(schema), {"after": (api.id,)}))
    assert not desk.now(api).runs
    desk.tell(desk.agent(schema), DONE)
    desk.reaches(api, "delivered")


def test_a_worktree_starts_from_the_unmerged_branch_and_cannot_start_from_two(desk):
    schema, docs = deliver(desk, "Schema", sql="create"), deliver(desk, "Docs", md="text")
    run = desk.reaches(follow(desk, "API", schema, worktree=True), "delivered").run
    assert (run.branch.stacked_on, run.branch.started_from) == (schema.id, schema.run.branch.name)
    assert (Path(run.launch.directory, "sql").read_text(), Repository(run.launch.directory).branch) == (
        "create",
        run.branch.name,
    )
    follow(desk, "Release", schema, docs, worktree=True)
    says(desk, "Waits for a merge: it can start from one unmerged branch, and “Schema” and “Docs” each have their own.")


def test_a_predecessor_that_committed_nothing_is_not_silently_left_out(desk):
    schema = desk.reaches(desk.launch(DONE, desk.add("Schema"), worktree=True), "delivered")
    Repository(schema.run.launch.directory).write({"sql": "create"})
    run = desk.reaches(follow(desk, "API", schema, worktree=True), "failed").run
    assert (run.note.startswith("“Schema” has committed none of its work"), run.agent_id) == (True, None)
