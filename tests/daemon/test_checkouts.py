"""What merging and cleaning up rely on. It is part of the contract, so it runs against a real daemon too."""

from pathlib import Path

import pytest

from paseo_ops.daemon.checkouts import Checkouts
from paseo_ops.daemon.errors import MergeConflict, Rejected
from paseo_ops.demo.repository import Repository
from tests.support.contract import CONFIG
from tests.support.waiting import until


@pytest.fixture
def checkouts(daemon):
    return Checkouts(daemon.client)


@pytest.fixture
def shop(tmp_path):
    shop = Repository.create(tmp_path / "shop", {"rates.py": "rate = 1\n", "old.txt": "a\nb\nc\n"})
    shop.git("config", "user.name", "Test")  # For the daemon's merge commits.
    shop.git("config", "user.email", "test@example.com")
    return shop


@pytest.fixture
def worktree(checkouts, shop):
    def create(branch, start_from=None):
        workspace = checkouts.create_worktree(shop.root, "Add coupons", branch, start_from)
        assert (workspace.title, Repository(workspace.directory).branch) == ("Add coupons", branch)
        made = Repository(workspace.directory)
        made.workspace = workspace
        return made

    return create


def test_a_checkout_tells_committed_from_uncommitted_work(checkouts, shop, worktree, tmp_path):
    work = worktree("todo/coupons")
    assert not checkouts.status(work.root).is_dirty
    work.git("mv", "old.txt", "né w.txt")
    work.commit("Raise the rate", {"rates.py": "rate = 2\n"})
    work.write({"rates.py": "rate = 3\n", "logo.png": "\0\1", "dump.sql": "x" * 99 + "\n" * (1 << 20)})
    shop.commit("Elsewhere", {"other.py": ""})

    status = checkouts.status(work.root)
    assert (status.branch, status.base, status.is_dirty, status.behind) == ("todo/coupons", "main", True, 1)
    assert (status.root, status.main_root) == (work.root, shop.root)
    listed = [(commit.subject, commit.is_on_base) for commit in checkouts.commits(work.root)]
    assert listed == [("Raise the rate", False), ("Begin", True)]
    renamed, edited = checkouts.diff(work.root, "base")
    assert (renamed.old_path, renamed.path, edited.path) == ("old.txt", "né w.txt", "rates.py")
    assert [(line.type, line.content) for line in edited.hunks[0].lines[1:]] == [
        ("remove", "rate = 1"),
        ("add", "rate = 2"),
    ]
    newest = checkouts.commits(work.root)[0]
    assert [file.path for file in newest.files] == ["né w.txt", "rates.py"]
    assert checkouts.commit_diff(work.root, newest.sha, "rates.py").hunks == edited.hunks
    uncommitted = [(file.path, file.is_new, file.status) for file in checkouts.diff(work.root, "uncommitted")]
    assert uncommitted == [("dump.sql", True, "too_large"), ("logo.png", True, "binary"), ("rates.py", False, "ok")]
    assert checkouts.pull_request(work.root) is None

    work.git("checkout", "--detach")
    assert (checkouts.status(work.root).branch, checkouts.commits(work.root)) == ("", ())
    assert not checkouts.status(str(tmp_path)).is_git
    with pytest.raises(Rejected, match=r"^Not a git repository"):
        checkouts.diff(str(tmp_path), "base")
    with pytest.raises(Rejected, match="requires a git repository"):
        checkouts.create_worktree(str(tmp_path), "Outside", "todo/outside")


def test_a_diff_follows_a_workspaces_files_and_lags_elsewhere(checkouts, shop, worktree):
    def uncommitted(checkout):
        checkouts.status(checkout.root)
        return [file.path for file in checkouts.diff(checkout.root, "uncommitted")]

    work = worktree("todo/coupons")
    assert uncommitted(work) == uncommitted(shop) == []
    for each in (work, shop):
        each.write({"notes.txt": "draft"})
    assert (checkouts.status(shop.root).is_dirty, uncommitted(shop), uncommitted(work)) == (True, [], ["notes.txt"])


def test_a_worktree_that_starts_from_a_branch_still_merges_into_the_default_one(checkouts, shop, worktree):
    first = worktree("todo/first")
    first.commit("First", {"first.py": ""})
    second = worktree("todo/second", "todo/first")
    second.commit("Second", {"second.py": ""})
    assert [each.subject for each in checkouts.commits(second.root) if not each.is_on_base] == ["Second", "First"]
    with pytest.raises(Rejected, match="Base ref mismatch"):
        checkouts.merge(second.root, "todo/first")

    checkouts.merge(first.root, "main")
    checkouts.archive_workspace(first.workspace.id)
    assert [each.subject for each in checkouts.commits(second.root) if not each.is_on_base] == ["Second"]
    checkouts.merge(second.root, checkouts.status(second.root).base)
    assert [commit["subject"] for commit in shop.log("main")] == ["Second", "First", "Begin"]


def test_a_conflict_is_undone_and_so_is_a_merge_that_a_person_was_resolving(checkouts, shop, worktree):
    work = worktree("todo/clash")
    work.commit("Theirs", {"rates.py": "rate = 2\n"})
    shop.commit("Ours", {"rates.py": "rate = 3\n"})
    with pytest.raises(MergeConflict):
        checkouts.merge(work.root, "main")
    assert not shop.git("status", "--porcelain")

    shop.git("merge", "todo/clash", check=False)
    shop.write({"rates.py": "rate = 5\n"})
    with pytest.raises(MergeConflict):
        checkouts.merge(work.root, "main")
    assert (shop.directory / "rates.py").read_text() == "rate = 3\n"


def test_archiving_a_worktree_deletes_uncommitted_work_and_keeps_the_branch(daemon, checkouts, shop, worktree):
    work = worktree("todo/draft")
    agent = daemon.create(work.workspace, "Contract", CONFIG, {})
    work.commit("Kept", {"kept.py": ""})
    work.write({"draft.txt": "lost"})
    assert checkouts.status(work.root).is_dirty
    with pytest.raises(Rejected, match="uncommitted changes"):
        checkouts.merge(work.root, "main")

    checkouts.archive_workspace(work.workspace.id)
    daemon.wait(agent.id, lambda agent: agent.archived_at)
    until(lambda: work.workspace.id not in daemon.client.view.workspaces)
    assert not Path(work.directory).exists() and not checkouts.status(str(work.directory)).is_git
    assert shop.log("todo/draft")[0]["subject"] == "Kept"
