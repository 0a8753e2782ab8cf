"""Merging and pushing deliveries, and what git then says of them."""

import json

import pytest

from paseo_ops.demo.repository import DemoRepository
from paseo_ops.errors import Refusal
from paseo_ops.fleet.inbox import inbox
from tests.support.acting import OPERATOR
from tests.support.launching import DONE
from tests.support.repositories import add_hook, add_origin
from tests.support.reviewing import ReviewDesk
from tests.support.waiting import until


@pytest.fixture
def desk(serve, sim):
    return ReviewDesk(serve, sim)


def merge_several(desk, *todos, meanwhile=lambda: None):
    merger, by_agent = desk.services.actions.merger, {todo.run.agent_id: todo for todo in todos}
    actions = merger.merge_several([desk.plan(by_agent[each], True) for each in merger.in_order(list(by_agent))])
    futures = desk.services.runner.submit(OPERATOR, "token", actions)
    meanwhile()
    return {action.target: future.result() for action, future in zip(actions[1:], futures[1:], strict=True)}


def test_stacked_todos_merge_in_order_and_each_shows_only_its_own_work(desk):
    first = desk.deliver("First", {"first.py": ""})
    second = desk.deliver("Second", {"second.py": ""}, after=first)
    third = desk.deliver("Third", {"third.py": ""}, after=second)
    assert "Merge “First”, then “Second” first" in desk.refusal(desk.merge(third))
    review = desk.look(third)
    assert ([file.path for file in review.committed.files], len(review.gained)) == (["third.py"], 3)

    assert desk.do(desk.merge(first, clean_up=True)).endswith(f"Deleted the branch {first.run.branch.name}.")
    assert "Merge “Second” first" in desk.refusal(desk.merge(third))
    desk.shop.git("merge", second.run.branch.name)  # By hand.
    desk.do(desk.merge(third))
    assert desk.shop.subjects("main") == ["Third", "Second", "First", "Begin"]
    assert desk.now(first).run.branch.cleaned_at and desk.now(first).done and desk.to_review() == []
    assert [item.agent.name for item in inbox(desk.services.snapshot()).results] == ["Second"]
    assert "already" in desk.refusal(desk.merge(third))
    desk.work(third).commit("Afterthought", {"third.py": "more"})
    desk.lands(third, "unmerged")
    assert desk.to_review() == ["Third"]


def test_a_merge_is_refused_if_git_has_changed_since_the_look(desk):
    todo = desk.deliver("Coupons", {"coupons.py": ""})
    work, shop = desk.work(todo), desk.shop
    for change, reason in [
        (lambda: work.commit("More", {"more.py": ""}), "Its branch has moved"),
        (lambda: work.git("checkout", "-b", "other"), "Its branch has moved"),
        (lambda: shop.commit("Elsewhere", {}), "main has moved"),
        (lambda: shop.write({"coupons.py": "Mine"}), "would replace coupons.py"),
        (lambda: work.write({"notes.txt": "draft"}), "leave out uncommitted work: notes.txt"),
    ]:
        action = desk.merge(todo)
        change()
        assert reason in desk.refusal(action)
    assert desk.shop.subjects("main") == ["Elsewhere", "Begin"]


def test_a_conflict_shows_with_nobody_looking(desk):
    todo = desk.deliver("Coupons", {"README.md": "Theirs\n"})
    desk.shop.commit("Ours", {"README.md": "Ours\n"})
    assert desk.lands(todo, "conflicts").branch.state.conflicts == ("README.md",)
    assert "It conflicts with main in README.md." in desk.refusal(desk.merge(todo))
    desk.work(todo).git("merge", "-X", "ours", "main")
    desk.do(desk.merge(todo))
    assert (desk.project / "README.md").read_text() == "Theirs\n"


def test_a_worktree_starts_from_the_newest_of_the_projects_base_and_a_merge_names_all_that_it_brings(desk):
    desk.shop.git("branch", "develop")
    elsewhere = add_origin(desk.shop)
    elsewhere.git("switch", "develop")
    elsewhere.commit("Theirs", {"theirs.py": ""})
    elsewhere.git("push")
    desk.shop.git("fetch")
    desk.configure(base="origin/develop")
    todo = desk.deliver("Coupons", {"coupons.py": ""})
    review = desk.look(todo)
    assert (todo.run.branch.started_from, [file.path for file in review.committed.files]) == (
        "origin/develop",
        ["coupons.py"],
    )
    assert [commit.subject for commit in review.gained] == ["Coupons", "Theirs"]
    assert "It is 1 commit ahead of origin" in desk.do(desk.merge(todo))
    assert (desk.shop.subjects("develop"), desk.shop.subjects("main")) == (["Coupons", "Theirs", "Begin"], ["Begin"])
    assert desk.begin("Next").run.branch.started_from == "develop"


def test_a_branch_name_that_is_taken_is_not_used(desk):
    desk.shop.git("branch", "todo/coupons")
    start = desk.services.actions.launcher.planned_branch
    assert start(str(desk.project), desk.add(), "todo/coupons")[0].name == "todo/coupons-2"


def test_the_prompt_waits_for_the_set_up_and_a_failed_one_shows_its_log(desk, tmp_path):
    setup = f"while [ ! -e {tmp_path}/go ]; do sleep 0.02; done; echo no network; exit 1"
    desk.shop.write({"paseo.json": json.dumps({"worktree": {"setup": setup}})})
    todo = desk.add()
    launch = desk.services.actions.launcher.launch(todo, desk.options(DONE, worktree=True))
    [outcome] = desk.services.runner.submit(OPERATOR, "token", [launch])
    until(lambda: desk.sim.requests["workspace_setup_status_request"] > 1)
    (tmp_path / "go").touch()
    assert "no network" in outcome.result().message and "no network" in desk.now(todo).run.note
    assert (desk.launched(), len(desk.shop.checkouts())) == ([], 1)


def test_of_several_one_that_fails_with_another_is_left_out_with_what_builds_on_it(desk):
    desk.configure(check="ls; ! (test -e left && test -e right)")
    left, right = desk.deliver("Left", {"left": ""}), desk.deliver("Right", {"right": ""})
    above = desk.deliver("Above", {"above": ""}, after=right)
    clash, docs = desk.deliver("Clash", {"left": "other"}), desk.deliver("Docs", {"docs": ""})
    desk.work(left).commit("Fill", {"left": "mine"})
    until(lambda: desk.look(left) and desk.check(left) == "passed" and not desk.services.jobs.items)
    outcomes = merge_several(desk, above, left, right, clash, docs)
    assert [(title, outcome.status) for title, outcome in outcomes.items()] == [
        ("Left", "done"),
        ("Right", "refused"),
        ("Clash", "refused"),
        ("Docs", "done"),
        ("Above", "refused"),
    ]
    assert outcomes["Right"].message == "Merged with main, it fails the check (exit code 1). Nothing was merged."
    assert (
        "conflicts with main in left" in outcomes["Clash"].message
        and "Merge “Right” first" in outcomes["Above"].message
    )
    assert desk.shop.git("ls-files").split() == ["README.md", "docs", "left"]
    assert desk.to_review() == ["Right", "Above", "Clash"] and len(desk.shop.checkouts()) == 4
    assert "left\nright" in desk.services.jobs.items[right.run.agent_id].output


def test_a_tree_that_has_passed_is_not_checked_again_and_a_cancelled_merge_moves_nothing(desk, tmp_path):
    desk.configure(check=f"echo run >> {tmp_path}/runs; if test -e a && test -e b; then echo both; sleep 600; fi")
    a, b = desk.deliver("A", {"a": ""}), desk.deliver("B", {"b": ""})
    desk.restart()

    def cancel():
        until(lambda: getattr(desk.services.jobs.items.get(b.run.agent_id), "output", "") == "both")
        desk.do(desk.actions.cancel_job(b.run.agent_id))

    outcomes = merge_several(desk, a, b, meanwhile=cancel)
    assert (outcomes["A"].status, outcomes["B"].message) == ("done", "The check was cancelled. Nothing was merged.")
    assert ((tmp_path / "runs").read_text().count("run"), desk.shop.subjects("main")) == (3, ["A", "Begin"])


def test_a_pushed_branch_that_is_squashed_on_origin_leaves_the_review_and_its_follower_starts_from_there(desk):
    elsewhere, push = add_origin(desk.shop), desk.services.actions.push
    schema, docs = desk.deliver("Schema", {"sql": ""}), desk.deliver("Docs", {"md": ""})
    release = desk.follow("Release", schema, docs, worktree=True)
    for todo in (schema, docs):
        review = desk.look(todo)
        assert desk.now(todo).run.branch.pushed is False
        desk.do(push.push(review, push.target(review)))
        assert desk.now(todo).run.branch.pushed
        elsewhere.git("fetch")
        elsewhere.git("merge", "--squash", f"origin/{review.branch.name}")
        elsewhere.git("commit", "-m", todo.title)
    elsewhere.git("push")
    desk.shop.git("fetch")
    assert desk.reaches(release, "delivered").run.branch.started_from == "origin/main"
    assert desk.to_review() == ["Release"]


def test_a_push_that_cannot_be_safe_is_refused_before_the_click(desk):
    todo, push = desk.deliver("Coupons", {"coupons.py": ""}), desk.services.actions.push

    def refusal(for_pull_request=False):
        with pytest.raises(Refusal) as raised:
            push.target(desk.look(todo), for_pull_request)
        return str(raised.value)

    assert "no remote called origin" in refusal()
    add_origin(desk.shop)
    assert "knows no forge" in refusal(True)
    desk.work(todo).git("branch", "--set-upstream-to", "origin/main")
    assert "straight to the base branch" in refusal()
    desk.work(todo).git("branch", "--unset-upstream")
    desk.shop.git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*")
    assert "could force" in refusal()


def test_a_pull_request_has_the_persons_words_and_is_linked(desk):
    add_origin(desk.shop)
    todo, push = desk.deliver("Coupons", {"coupons.py": ""}), desk.services.actions.push
    opened = desk.sim.world.pull_requests = []
    target = push.target(outdated := desk.look(todo), True)
    desk.work(todo).commit("More", {})
    assert "has moved" in desk.refusal(push.open_pull_request(outdated, target, "Title", "Body"))
    assert "a title and a description" in desk.refusal(push.open_pull_request(desk.look(todo), target, "Title", " "))
    add_hook(origin := DemoRepository(f"{desk.project}.git"), "pre-receive", "echo frozen; exit 1", "hooks")
    assert "frozen" in desk.services.runner.run(OPERATOR, push.push(desk.look(todo), target)).message
    add_hook(origin, "pre-receive", "", "hooks")
    desk.do(push.open_pull_request(desk.look(todo), target, "Title", "Body"))
    assert [(each["title"], each["body"]) for each in opened] == [("Title", "Body")]
    assert desk.now(todo).run.delivery.pull_request == "https://forge.example/pull/1"
