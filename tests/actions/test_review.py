"""Sending back, merging and cleaning up, on real git repositories."""

import pytest

from paseo_ops.daemon.client import Timing
from paseo_ops.demo.repository import Repository
from paseo_ops.errors import Refusal
from paseo_ops.fleet.review import agents_of
from paseo_ops.todos import feedback
from tests.support.acting import OPERATOR
from tests.support.launching import DONE, WORK
from tests.support.reviewing import ReviewDesk
from tests.support.waiting import until


@pytest.fixture
def desk(serve, sim):
    return ReviewDesk(serve, sim)


def test_reading_wakes_nobody_and_leaves_no_subscription(desk):
    todo = desk.deliver("Coupons", {"coupons.py": "rate = 1\n"})
    desk.work(todo).write({"README.md": "Changed\n", "notes.txt": "draft\n"})
    desk.sim.do(desk.agent(todo).close)
    review = desk.look(todo)
    assert [commit.subject for commit in review.commits] == ["Coupons"]
    assert [each.file.path for each in review.committed] == ["coupons.py"]
    assert [(file.path, file.is_new) for file in review.checkout.uncommitted] == [
        ("README.md", False),
        ("notes.txt", True),
    ]
    assert not desk.agent(todo).loaded
    until(lambda: not any(slot.startswith("diff") for slot in desk.sim.sessions[0].subscriptions))


def test_an_agent_on_the_base_branch_shows_what_was_committed_since_it_started(desk):
    desk.shop.git("commit", "--amend", "--no-edit", "--date=2020-01-01T00:00Z")
    todo = desk.reaches(desk.launch(DONE), "delivered")
    desk.shop.commit("Add coupons", {"coupons.py": "rate = 1\n"})
    review = desk.look(todo)
    assert [(each.file.path, each.commit.subject) for each in review.committed] == [("coupons.py", "Add coupons")]
    assert "nothing to merge" in desk.refusal(desk.actions.merge(review))
    assert "already been cleaned up" in desk.refusal(desk.clean_up(todo, discard=True))
    assert desk.project.exists()


def test_stacked_todos_merge_in_order_and_end_up_on_the_base_branch(desk):
    first = desk.deliver("First", {"first.py": ""})
    second = desk.deliver("Second", {"second.py": ""}, after=first)
    third = desk.deliver("Third", {"third.py": ""}, after=second)
    assert "Merge “First”, then “Second” first" in desk.refusal(desk.merge(third))

    assert desk.do(desk.merge(first)) == f"Merged {first.run.branch.name} into main."
    desk.do(desk.clean_up(first))
    assert "Merge “Second” first" in desk.refusal(desk.merge(third))
    desk.shop.git("merge", second.run.branch.name)  # By hand.
    desk.do(desk.merge(third))
    assert [commit["subject"] for commit in desk.shop.log("main")] == ["Third", "Second", "First", "Begin"]
    run = desk.now(first).run
    assert run.branch.merged_at and run.branch.cleaned_at and run.status == "delivered" and desk.now(first).done
    assert "already" in desk.refusal(desk.merge(third))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda work, shop: work.commit("More", {"more.py": ""}), "coupons-.* has moved"),
        (lambda work, shop: work.git("commit", "--amend", "-m", "Reworded"), "coupons-.* has moved"),
        (lambda work, shop: work.git("checkout", "-b", "other"), "coupons-.* has moved"),
        (lambda work, shop: shop.commit("Elsewhere", {}), "main has moved"),
        (lambda work, shop: shop.git("commit", "--amend", "-m", "Reworded"), "main has moved"),
        (lambda work, shop: work.write({"notes.txt": "draft"}), r"leave out uncommitted work \(notes.txt\)"),
        (lambda work, shop: shop.write({"README.md": "Mine"}), r"main is checked out in .*\(README.md\)"),
    ],
)
def test_a_merge_is_refused_if_git_has_changed_since_the_look(desk, change, reason):
    todo = desk.deliver("Coupons", {"coupons.py": ""})
    desk.shop.commit("Earlier", {"earlier.py": ""})
    action = desk.merge(todo)
    change(desk.work(todo), desk.shop)
    with pytest.raises(Refusal, match=reason):
        action.run(OPERATOR)
    assert not desk.sim.requests["checkout_merge_request"] and not desk.now(todo).run.branch.merged_at


def test_a_target_that_is_checked_out_in_another_worktree_is_checked_too(desk, tmp_path):
    todo = desk.deliver("Coupons", {"coupons.py": ""})
    desk.shop.git("checkout", "-b", "mine")
    desk.shop.git("worktree", "add", str(tmp_path / "trunk"), "main")
    trunk = desk.sim.do(desk.sim.world.add_workspace, str(tmp_path / "trunk"), None, "main", str(desk.project))
    until(lambda: trunk["id"] in desk.services.snapshot().daemon.workspaces)
    Repository(tmp_path / "trunk").write({"README.md": "Mine"})
    assert f"checked out in {tmp_path / 'trunk'}" in desk.refusal(desk.merge(todo))


def test_a_merge_goes_through_as_soon_as_the_targets_work_is_stashed(desk):
    todo = desk.deliver("Coupons", {"coupons.py": ""})
    desk.shop.write({"README.md": "Mine"})
    assert "(README.md). Commit or stash that first" in desk.refusal(desk.merge(todo))
    desk.shop.git("stash")
    assert desk.do(desk.merge(todo)).startswith("Merged")


def test_nothing_is_merged_or_removed_under_an_agent_at_work(desk):
    todo = desk.deliver("Coupons", {"coupons.py": ""})
    actions = desk.merge(todo), desk.clean_up(todo, discard=True)
    desk.tell(desk.agent(todo), WORK)
    desk.mirrored(todo, lambda agent: agent.running)
    assert all("“Coupons” is still working" in desk.refusal(action) for action in actions)


def test_a_conflict_changes_nothing_and_can_be_sent_to_the_agent(desk):
    todo, conflicts = desk.deliver("Coupons", {"README.md": "Theirs\n"}), []
    desk.shop.commit("Ours", {"README.md": "Ours\n"})
    outcome = desk.services.path.run(OPERATOR, desk.actions.merge(desk.look(todo), lambda: conflicts.append(True)))
    assert (outcome.status, conflicts) == ("failed", [True])
    assert outcome.message == f"{todo.run.branch.name} conflicts with main. Nothing was merged."
    assert not desk.shop.git("status", "--porcelain") and not desk.now(todo).run.branch.merged_at

    desk.work(todo).git("merge", "-X", "ours", "main")
    desk.do(desk.merge(todo))
    assert (desk.project / "README.md").read_text() == "Theirs\n"


def test_requested_changes_reopen_the_todo_until_it_is_delivered_again(desk):
    todo = desk.deliver("Coupons", {"coupons.py": ""})
    desk.do(desk.merge(todo))
    assert desk.do(desk.actions.send_back(desk.mirrored(todo), "Request changes", WORK)).endswith("open again.")
    reopened = desk.reaches(todo, "working")
    assert not reopened.done and not reopened.run.branch.merged_at
    desk.tell(desk.agent(todo), DONE)
    assert desk.reaches(todo, "delivered").done


def test_a_request_that_is_not_sent_leaves_the_todo_delivered(desk):
    todo = desk.deliver("Coupons", {})
    before = desk.mirrored(todo)
    desk.tell(desk.agent(todo), "@say Anything else?")
    desk.reaches(todo, "delivered", turns=2)
    assert "another message" in desk.refusal(desk.actions.send_back(before, "Request changes", "Rename it"))
    assert (desk.now(todo).completed_at, desk.now(todo).run.status) == (todo.completed_at, "delivered")


def test_comments_make_one_message_that_names_each_place():
    comments = [
        feedback.Comment(path="a.py", line=3, quote="    rate = 1", text="Name it. "),
        feedback.Comment(path="a.py", line=9, removed=True, quote="", text="Keep this."),
        feedback.Comment(text="Add tests."),
    ]
    assert feedback.change_request(comments, on_a_branch=False, for_a_todo=False).split("\n\n")[1:] == [
        "a.py:3\n> rate = 1\nName it.",
        "a.py:9 (a removed line)\nKeep this.",
        "The whole change\nAdd tests.",
    ]


def test_uncommitted_work_is_discarded_only_by_choice_and_only_as_it_was_shown(desk):
    todo = desk.deliver("Coupons", {"coupons.py": ""})
    work, while_clean = desk.work(todo), desk.clean_up(todo, discard=True)
    work.write({"notes.txt": "draft"})
    assert "has changed since you looked" in desk.refusal(while_clean)
    assert "choose to discard" in desk.refusal(desk.clean_up(todo))
    of_the_draft = desk.clean_up(todo, discard=True)
    work.write({"notes.txt": "a day's work"})
    assert "has changed since you looked" in desk.refusal(of_the_draft)

    assert desk.do(desk.clean_up(todo, discard=True)) == "Cleaned up, discarding 1 uncommitted file."
    assert not work.directory.exists() and desk.agent(todo).record["archivedAt"]
    assert desk.shop.log(todo.run.branch.name)[0]["subject"] == "Coupons"


@pytest.mark.parametrize(
    "hide",
    [
        lambda work: (work.git("checkout", "--detach"), work.commit("On no branch", {})),
        lambda work: (work.git("config", "status.showUntrackedFiles", "no"), work.write({"notes.txt": "draft"})),
        lambda work: (work.directory / ".git").unlink(),
    ],
)
def test_work_that_the_status_does_not_show_needs_the_same_choice(desk, hide):
    todo = desk.deliver("Coupons", {})
    hide(desk.work(todo))
    assert "choose to discard" in desk.refusal(desk.clean_up(todo))


def test_a_clean_up_minds_newcomers_and_says_when_the_directory_stayed(desk):
    todo = desk.deliver("Coupons", {})
    action, world = desk.clean_up(todo), desk.sim.world
    desk.sim.do(world.add_agent, world.workspaces[todo.run.workspace_id], "Newcomer")
    until(lambda: [each.running for each in agents_of(desk.services.snapshot(), todo.run.workspace_id)] == [False] * 2)
    assert "Another agent has joined" in desk.refusal(action)
    desk.sim.do(world.add_workspace, todo.run.launch.directory, "Second tab", "main", str(desk.project))
    assert desk.do(desk.clean_up(todo)).startswith(f"Archived, but Paseo kept {todo.run.launch.directory}.")


def test_a_look_that_goes_unanswered_is_a_known_outcome(desk, sim):
    todo = desk.deliver("Coupons", {"coupons.py": ""})
    action, client = desk.merge(todo), desk.services.client
    sim.unanswered, client.timing = {"checkout_status_request"}, Timing(request=0.5)
    outcome = desk.services.path.run(OPERATOR, action)
    assert outcome.status == "failed" and outcome.message.endswith("Nothing was done.")


def test_a_launch_that_fails_leaves_no_worktree(desk):
    todo = desk.add()
    launch = desk.services.actions.launcher.launch(todo, desk.options(DONE, worktree=True, mode="no-such-mode"))
    assert "Invalid mode" in desk.services.path.run(OPERATOR, launch).message
    assert list(desk.shop.checkouts().values()) == ["main"]
    run = desk.now(todo).run
    assert (run.status, run.branch, run.workspace_id) == ("failed", None, None)
