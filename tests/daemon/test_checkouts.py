"""What launching, pushing and cleaning up rely on. It is part of the contract, so it runs against a real daemon too."""

import json

import pytest

from paseo_ops.daemon.checkouts import Checkouts
from paseo_ops.daemon.errors import Rejected
from paseo_ops.demo.repository import DemoRepository
from tests.support.contract import CONFIG
from tests.support.repositories import add_hook, add_origin
from tests.support.waiting import until


@pytest.fixture
def checkouts(daemon):
    return Checkouts(daemon.client)


@pytest.fixture
def shop(tmp_path):
    return DemoRepository.create(tmp_path / "shop", {"rates.py": "rate = 1\n"})


@pytest.fixture
def worktree(checkouts, shop):
    def create(branch, base="refs/heads/main", stacked_on=""):
        workspace = checkouts.create_worktree(shop.root, "Add coupons", branch, base, stacked_on)
        assert (workspace.title, DemoRepository(workspace.directory).branch) == ("Add coupons", branch)
        made = DemoRepository(workspace.directory)
        made.workspace = workspace
        return made

    return create


def test_a_worktree_starts_from_the_ref_or_the_branch_that_is_named(checkouts, shop, worktree, tmp_path):
    elsewhere = add_origin(shop)
    elsewhere.commit("Theirs", {})
    elsewhere.git("push")
    shop.git("fetch")
    first = worktree("todo/first", "refs/remotes/origin/main")
    first.commit("First", {"first.py": ""})
    assert worktree("todo/second", stacked_on="todo/first").subjects("HEAD") == ["First", "Theirs", "Begin"]
    with pytest.raises(Rejected, match="requires a git repository"):
        checkouts.create_worktree(str(tmp_path), "Outside", "todo/outside")


def test_a_set_up_is_waited_for_and_a_failed_one_gives_its_log(checkouts, shop, worktree):
    shop.write({"paseo.json": json.dumps({"worktree": {"setup": "sleep 0.3; touch installed"}})})
    work = worktree("todo/fine")
    checkouts.await_setup(work.workspace.id)
    assert (work.directory / "installed").exists() and (work.directory / "paseo.json").exists()
    shop.write({"paseo.json": json.dumps({"worktree": {"setup": "echo no such $((6 * 7)); exit 1"}})})
    with pytest.raises(Rejected, match="no such 42"):
        checkouts.await_setup(worktree("todo/broken").workspace.id)


def test_a_push_is_not_forced_and_a_refusal_has_gits_words(checkouts, shop, worktree):
    add_origin(shop)
    work, origin = worktree("todo/tax", "refs/remotes/origin/main"), DemoRepository(f"{shop.directory}.git")
    work.commit("Tax", {"tax.py": ""})
    checkouts.push(work.root)
    assert (origin.subjects("todo/tax"), origin.subjects("main")) == (["Tax", "Begin"], ["Begin"])
    work.git("commit", "--amend", "-m", "Reworded")
    with pytest.raises(Rejected, match="non-fast-forward"):
        checkouts.push(work.root)
    work.git("reset", "--hard", "origin/todo/tax")
    work.commit("More", {})
    add_hook(origin, "pre-receive", "echo frozen for the release; exit 1", "hooks")
    with pytest.raises(Rejected, match="frozen for the release"):
        checkouts.push(work.root)
    assert "knows no forge" in checkouts.forge_problem(work.root)


def test_archiving_a_worktree_deletes_uncommitted_work_and_keeps_the_branch(daemon, checkouts, shop, worktree):
    work = worktree("todo/draft")
    agent = daemon.create(work.workspace, "Contract", CONFIG, {})
    work.commit("Kept", {"kept.py": ""})
    work.write({"draft.txt": "lost"})
    checkouts.archive_workspace(work.workspace.id)
    daemon.wait(agent.id, lambda agent: agent.archived_at)
    until(lambda: work.workspace.id not in daemon.client.view.workspaces)
    assert not work.directory.exists() and shop.subjects("todo/draft")[0] == "Kept"
