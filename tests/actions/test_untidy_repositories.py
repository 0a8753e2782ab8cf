"""Review, checks and merges in repositories that are laid out or used in less usual ways."""

import pytest

from paseo_ops.demo.repository import MADE_UP, DemoRepository
from paseo_ops.todos.model import Branch
from tests.support.launching import DONE
from tests.support.repositories import add_hook
from tests.support.reviewing import ReviewDesk


@pytest.fixture
def desk(serve, sim):
    return ReviewDesk(serve, sim)


def adopt(desk, checkout):
    """Makes it the project, with the settings that `DemoRepository.create` gives."""
    desk.project = checkout
    for name, value in {MADE_UP: "true", "user.name": "Demo", "user.email": "demo@example.com"}.items():
        desk.shop.git("config", name, value)


def squash(desk, todo):
    desk.shop.git("merge", "--squash", todo.run.branch.name)
    desk.shop.git("commit", "-m", "Squashed")
    desk.lands(todo, "merged")


def test_work_that_undoes_part_of_a_squash_is_unmerged_and_is_merged_as_shown(desk):
    first = desk.deliver("First", {"draft.py": "draft", "rates.py": "rate = 1\n"})
    second = desk.deliver("Second", {}, after=first)
    desk.work(second).git("rm", "draft.py")
    desk.work(second).commit("Second", {})
    squash(desk, first)
    assert desk.look(second).state.landing == "unmerged"
    desk.do(desk.merge(second))
    assert desk.shop.git("ls-files").split() == ["README.md", "rates.py"]

    third = desk.deliver("Third", {"rates.py": "rate = 2\n"})
    squash(desk, third)
    desk.work(third).commit("Once more", {"rates.py": "rate = 3\n"})
    assert [commit.subject for commit in desk.look(third).commits] == ["Once more"]
    desk.do(desk.merge(third))
    assert desk.shop.git("show", "main:rates.py") == "rate = 3"


def test_work_that_undoes_its_unmerged_predecessor_is_not_merged(desk):
    first = desk.deliver("First", {"draft.py": "draft"})
    second = desk.deliver("Second", {}, after=first)
    desk.work(second).git("revert", "--no-edit", "HEAD")
    assert desk.look(second).state.landing == "unmerged"


def test_a_branch_that_the_worktree_only_visited_is_not_deleted(desk):
    desk.shop.git("branch", "release")
    todo = desk.deliver("Coupons", {"a": ""})
    desk.do(desk.merge(todo))
    desk.work(todo).git("switch", "release")
    desk.do(desk.clean_up(todo))
    assert desk.shop.has_branch("release")


def test_a_follower_has_the_work_of_a_predecessor_however_it_names_the_repository(desk, tmp_path):
    first = desk.deliver("First", {"first.py": ""})
    (tmp_path / "link").symlink_to(desk.project)
    second = desk.reaches(desk.follow("Second", first, worktree=True, directory=str(tmp_path / "link")), "delivered")
    assert (desk.work(second).directory / "first.py").exists()


def test_a_project_that_is_a_submodule_has_its_checkout_moved_with_the_base(desk, tmp_path):
    outer = DemoRepository.create(tmp_path / "outer", {})
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", str(desk.project), "shop")
    adopt(desk, outer.directory / "shop")
    todo = desk.deliver("Coupons", {"a": ""})
    desk.do(desk.merge(todo))
    assert desk.shop.git("status", "--porcelain") == "" and (desk.project / "a").exists()


def test_clean_up_does_not_deliver_a_todo_that_failed_its_check(desk):
    desk.configure(check="test ! -e broken")
    todo = desk.deliver("Coupons", {"broken": ""}, status="not_passed")
    desk.do(desk.clean_up(todo))
    desk.settle()
    assert desk.now(todo).run.status == "not_passed"


def test_a_check_may_make_temporary_files(desk):
    desk.configure(check="trap 'rm -f tmp; exit' TERM; touch tmp; sleep 1.2 & wait; rm tmp")
    assert desk.deliver("Coupons", {"a": ""}).run.delivery.check.passed


def test_a_tree_that_passed_and_then_failed_is_not_merged(desk, tmp_path):
    desk.configure(check=f"test ! -e {tmp_path}/broken")
    todo = desk.deliver("Coupons", {"a": ""})
    (tmp_path / "broken").touch()
    desk.do(desk.actions.run_check(desk.served(todo)))
    desk.reaches(todo, "not_passed")
    assert "Nothing was merged" in desk.refusal(desk.merge(todo))


def test_a_discarded_commit_that_is_delivered_again_is_to_review(desk):
    todo = desk.deliver("Coupons", {"a": ""})
    desk.do(desk.actions.discard(desk.served(todo)))
    desk.tell(desk.agent(todo), DONE)
    desk.reaches(todo, "delivered")
    assert desk.to_review() == ["Coupons"]


def test_the_agent_is_not_blamed_for_packages_that_its_worktree_lacks(desk):
    desk.shop.commit("Ignore", {".gitignore": "node_modules", "node_modules/a.js": ""})
    desk.configure(check="test -e node_modules")
    assert desk.deliver("Coupons", {"a": ""}, status="not_passed").run.delivery.check.outcome == "base_fails"


def test_a_check_that_keeps_rewriting_a_tracked_file_is_given_up(desk, monkeypatch):
    monkeypatch.setattr("paseo_ops.workers.checks.RETRY_SECONDS", 0)
    desk.configure(check="trap 'git checkout README.md; exit' TERM; echo more >> README.md; sleep 600 & wait")
    todo = desk.deliver("Coupons", {"a": ""}, status="not_passed")
    assert "keeps changing tracked files" in todo.run.note


def test_a_hooks_output_is_for_the_operator_and_not_for_the_log(desk):
    todo = desk.deliver("Coupons", {"a": ""})
    desk.shop.commit("Elsewhere", {"b": ""})
    add_hook(desk.shop, "commit-msg", "echo 'rate = 1  # too low'; exit 1")
    assert "rate = 1" in desk.refusal(desk.merge(todo))
    [(_, entry)] = desk.services.stored.activity.search("hooks", 9)
    assert entry.message == "Git or one of its hooks refused the merge."


def test_a_worktree_of_a_bare_repository_is_checked_merged_and_cleaned_up(desk, tmp_path):
    desk.shop.git("clone", "--bare", ".", str(tmp_path / "bare.git"))
    DemoRepository(tmp_path / "bare.git").git("worktree", "add", str(tmp_path / "main"), "main")
    adopt(desk, tmp_path / "main")
    desk.configure(check="test -e README.md")
    todo = desk.deliver("Coupons", {"a": ""})
    desk.shop.commit("Elsewhere", {"b": ""})
    assert "Deleted the branch" in desk.do(desk.merge(todo, clean_up=True))
    assert (desk.project / "a").exists() and desk.look(todo).state.landing == "merged"


def test_a_cleaned_up_branch_is_followed_through_a_rename_but_not_to_another_at_its_commit(desk):
    todo = desk.deliver("Coupons", {"a": ""})
    desk.do(desk.clean_up(todo))
    desk.shop.git("branch", "another", todo.run.branch.name)
    desk.shop.git("branch", "--move", todo.run.branch.name, "renamed")
    assert desk.look(todo).branch.name == "renamed"


def test_an_old_run_whose_reflog_has_partly_expired_keeps_its_work(desk):
    todo = desk.deliver("Coupons", {"a": ""})
    desk.shop.git("reflog", "delete", f"{todo.run.branch.name}@{{1}}")
    desk.stop()
    as_format_2 = todo.run.replace(branch=Branch(name=todo.run.branch.name))
    desk.services.todos.change(todo.id, lambda now: now.with_run(as_format_2))
    desk.start()
    assert desk.look(todo).state.landing == "unmerged"
