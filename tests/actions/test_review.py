"""Reading changes, sending them back, discarding and cleaning up, on real git repositories."""

import pytest

from paseo_ops.errors import Refusal
from paseo_ops.fleet.review import agents_of
from paseo_ops.todos import prompts
from tests.support.acting import OPERATOR
from tests.support.launching import DONE, WORK
from tests.support.reviewing import ReviewDesk
from tests.support.waiting import until


@pytest.fixture
def desk(serve, sim):
    return ReviewDesk(serve, sim)


def paths(diff):
    return [file.path for file in diff.files]


def test_reading_wakes_nobody(desk):
    todo = desk.deliver("Coupons", {"coupons.py": "rate = 1\n"})
    desk.work(todo).write({"README.md": "Changed\n", "notes.txt": "draft\n"})
    desk.sim.do(desk.agent(todo).close)
    review = desk.look(todo)
    assert [commit.subject for commit in review.commits] == ["Coupons"]
    assert (paths(review.committed), paths(review.uncommitted)) == (["coupons.py"], ["README.md", "notes.txt"])
    assert not desk.agent(todo).loaded


def test_an_agent_on_the_base_branch_shows_what_was_committed_since_it_started(desk):
    desk.shop.git("rebase", "--root", "--exec", "GIT_COMMITTER_DATE=2020-01-01T00:00Z git commit --amend --no-edit")
    todo = desk.reaches(desk.launch(DONE), "delivered")
    desk.shop.commit("Add coupons", {"coupons.py": "rate = 1\n"})
    review = desk.look(todo)
    assert (paths(review.committed), [each.subject for each in review.commits]) == (["coupons.py"], ["Add coupons"])
    assert "nothing to merge" in desk.refusal(desk.merge(todo))
    with pytest.raises(Refusal, match="already been cleaned up"):
        desk.clean_up(todo)


def test_with_the_daemon_on_another_host_it_names_the_remedy(desk):
    todo = desk.deliver("Coupons", {"coupons.py": ""})
    (desk.sim.home / "server-id").write_text("another")
    desk.restart()
    for read in (desk.look, desk.clean_up):
        with pytest.raises(Refusal, match=r"another host.*Run paseo-ops on that host"):
            read(todo)


def test_after_requested_changes_it_offers_only_what_changed_since(desk):
    todo = desk.deliver("Coupons", {"coupons.py": "1", "rates.py": "1"})
    desk.do(desk.actions.send_back(desk.mirrored(todo), "Request changes", DONE, todo.run.branch.commit))
    desk.reaches(todo, "delivered", turns=3)
    desk.shop.commit("Elsewhere", {"other.py": ""})
    desk.work(todo).git("merge", "main")
    desk.work(todo).commit("As asked", {"rates.py": "2"})
    desk.restart()
    review = desk.look(todo)
    assert (paths(review.since_review), paths(review.committed)) == (["rates.py"], ["coupons.py", "rates.py"])


def test_a_discarded_delivery_keeps_its_branch_until_a_new_commit_revives_it(desk):
    todo = desk.deliver("Coupons", {"coupons.py": ""})
    outdated = desk.actions.discard(desk.served(todo))
    desk.work(todo).commit("More", {"more.py": ""})
    assert "has moved" in desk.refusal(outdated)
    desk.do(desk.actions.discard(desk.served(todo)))
    assert (desk.now(todo).run.landing, desk.now(todo).done, desk.to_review()) == ("discarded", False, [])
    desk.work(todo).commit("Another try", {"more.py": "2"})
    desk.lands(todo, "unmerged")
    desk.do(desk.clean_up(todo))
    assert desk.shop.subjects(todo.run.branch.name)[0] == "Another try"


def test_nothing_is_merged_or_removed_under_an_agent_at_work(desk):
    todo = desk.deliver("Coupons", {"coupons.py": ""})
    actions = desk.merge(todo), desk.clean_up(todo, discard=True)
    desk.tell(desk.agent(todo), WORK)
    desk.mirrored(todo, lambda agent: agent.running)
    assert all("“Coupons” is still working" in desk.refusal(action) for action in actions)


def test_requested_changes_reopen_the_todo_until_it_is_delivered_again(desk):
    todo = desk.deliver("Coupons", {"coupons.py": ""})
    assert desk.do(desk.actions.send_back(desk.mirrored(todo), "Request changes", WORK)).endswith("open again.")
    reopened = desk.reaches(todo, "working")
    assert not reopened.done and reopened.run.delivery.sent_back == 1
    desk.tell(desk.agent(todo), DONE)
    assert desk.reaches(todo, "delivered").done


def test_a_request_that_is_not_sent_leaves_the_todo_delivered(desk):
    todo = desk.deliver("Coupons", {})
    before = desk.mirrored(todo)
    desk.tell(desk.agent(todo), "@say Anything else?")
    desk.reaches(todo, "delivered", turns=3)
    assert "another message" in desk.refusal(desk.actions.send_back(before, "Request changes", "Rename it"))
    assert (desk.now(todo).completed_at, desk.now(todo).run.status) == (todo.completed_at, "delivered")


def test_comments_make_one_message_that_names_each_place():
    comments = [
        prompts.Comment(path="a.py", line=3, quote="    rate = 1", text="Name it. "),
        prompts.Comment(path="a.py", line=9, removed=True, quote="", text="Keep this."),
        prompts.Comment(text="Add tests."),
    ]
    assert prompts.change_request(comments, on_a_branch=False, for_a_todo=False).split("\n\n")[1:] == [
        "a.py:3\n> rate = 1\nName it.",
        "a.py:9 (a removed line)\nKeep this.",
        "The whole change\nAdd tests.",
    ]


def test_uncommitted_work_is_discarded_only_by_choice_and_only_as_it_was_shown(desk):
    todo = desk.deliver("Coupons", {"coupons.py": ""})
    work, while_clean = desk.work(todo), desk.clean_up(todo, discard=True)
    work.write({"notes.txt": "draft"})
    assert "has changed since you looked" in desk.refusal(while_clean)
    assert "choose to delete" in desk.refusal(desk.clean_up(todo))
    of_the_draft = desk.clean_up(todo, discard=True)
    work.write({"notes.txt": "a day's work"})
    assert "has changed since you looked" in desk.refusal(of_the_draft)

    assert desk.do(desk.clean_up(todo, discard=True)) == "Cleaned up, deleting 1 item of work."
    assert not work.directory.exists() and desk.agent(todo).record["archivedAt"]
    assert desk.shop.subjects(todo.run.branch.name)[0] == "Coupons"


def test_a_stopped_rebase_bars_the_merge_and_its_commits_are_not_deleted_unasked(desk):
    todo = desk.deliver("Coupons", {"coupons.py": ""})
    desk.work(todo).commit("Theirs", {"README.md": "Theirs"})
    desk.shop.commit("Ours", {"README.md": "Ours"})
    desk.work(todo).git("rebase", "main", check=False)
    assert "A rebase is unfinished" in desk.refusal(desk.merge(todo))
    assert "choose to delete" in desk.refusal(desk.clean_up(todo))
    assert desk.now(todo).run.branch.operation == "rebase"


def test_cleaning_up_after_a_squash_deletes_the_branch_and_still_shows_what_was_merged(desk):
    todo = desk.deliver("Coupons", {"coupons.py": "1"})
    desk.shop.git("merge", "--squash", todo.run.branch.name)
    desk.shop.git("commit", "-m", "Squashed")
    assert desk.do(desk.clean_up(todo)) == f"Cleaned up. Deleted the branch {todo.run.branch.name}."
    desk.shop.git("gc", "--prune=now")
    review = desk.look(todo)
    assert (paths(review.committed), review.state.merge_commit) == (["coupons.py"], desk.shop.git("rev-parse", "main"))
    assert (desk.now(todo).run.landing, desk.to_review()) == ("merged", [])


def test_a_clean_up_minds_newcomers_and_says_when_the_directory_stayed(desk):
    todo = desk.deliver("Coupons", {})
    action, world = desk.clean_up(todo), desk.sim.world
    desk.sim.do(world.add_agent, world.workspaces[todo.run.workspace_id], "Newcomer")
    until(lambda: [each.running for each in agents_of(desk.services.snapshot(), todo.run.workspace_id)] == [False] * 2)
    assert "Another agent has joined" in desk.refusal(action)
    desk.sim.do(world.add_workspace, todo.run.launch.directory, "Second tab", "main", str(desk.project))
    assert desk.do(desk.clean_up(todo)).startswith(f"Archived, but Paseo kept {todo.run.launch.directory}.")


def test_a_launch_that_fails_leaves_no_worktree(desk):
    todo = desk.add()
    launch = desk.services.actions.launcher.launch(todo, desk.options(DONE, worktree=True, mode="no-such-mode"))
    assert "Invalid mode" in desk.services.runner.run(OPERATOR, launch).message
    assert list(desk.shop.checkouts().values()) == ["main"]
    run = desk.now(todo).run
    assert (run.status, run.branch, run.workspace_id) == ("failed", None, None)
