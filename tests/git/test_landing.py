"""Whether a branch is empty, unmerged, in conflict or merged, however it came to be so."""

import pytest

from paseo_ops.git.command import GitError
from paseo_ops.git.repository import Repository
from tests.support.repositories import add_origin


def squash(shop, branch="todo"):
    shop.git("merge", "--squash", branch)
    shop.git("commit", "-m", "Squashed")


WAYS_TO_MERGE = {
    "fast-forward": lambda shop: shop.git("merge", "todo"),
    "merge commit": lambda shop: shop.git("merge", "--no-ff", "todo"),
    "squash": squash,
    "commit by commit": lambda shop: (shop.commit("First", {"x": ""}), shop.git("cherry-pick", "main..todo")),
}


@pytest.mark.parametrize("merge", WAYS_TO_MERGE.values(), ids=WAYS_TO_MERGE)
def test_a_merge_by_hand_counts_also_after_its_lines_change_again_and_until_a_new_commit(clone, merge):
    clone.work.commit("Raise", {"rates.py": "rate = 2\n"})
    clone.work.commit("Add", {"new.py": "a\nb\n"})
    assert clone.state().landing == "unmerged"
    merge(clone.shop)
    arrival = clone.shop.git("rev-parse", "HEAD")
    clone.shop.commit("Raise again", {"rates.py": "rate = 3\n"})
    state = clone.state()
    assert (state.landing, state.merge_commit, state.files, state.added, state.removed) == ("merged", arrival, 2, 3, 1)
    clone.work.commit("Only white space", {"rates.py": "rate  = 2\n"})
    assert clone.state(state).landing == "conflicts"


def test_a_squash_on_origin_counts_once_it_is_fetched(clone):
    elsewhere = add_origin(clone.shop)
    clone.work.commit("Raise", {"rates.py": "rate = 2\n"})
    clone.work.git("push", "origin", "todo")
    elsewhere.git("fetch")
    squash(elsewhere, "origin/todo")
    elsewhere.git("push")
    assert clone.state().landing == "unmerged"
    clone.shop.git("fetch")
    assert (clone.state().landing, clone.state().against) == ("merged", "origin/main")


def test_a_branch_with_no_change_of_its_own_is_empty(clone):
    assert clone.state().landing == "empty"
    clone.shop.commit("Elsewhere", {"other.py": ""})
    clone.work.git("merge", "main")
    assert clone.state().landing == "empty"
    clone.work.commit("Try", {"rates.py": "rate = 2\n"})
    tried = clone.state()
    clone.work.git("revert", "--no-edit", "HEAD")
    assert clone.state(tried).landing == "empty"
    clone.work.git("reset", "--hard", "main")
    assert clone.state(tried).landing == "empty"


def test_a_conflict_names_its_files_and_touches_no_checkout(clone):
    clone.work.commit("Theirs", {"rates.py": "rate = 2\n", 'a "b".txt': "1", "fine.py": ""})
    clone.shop.commit("Ours", {"rates.py": "rate = 3\n", 'a "b".txt': "2"})
    state = clone.state()
    assert (state.landing, state.against, state.conflicts) == ("conflicts", "main", ('a "b".txt', "rates.py"))
    assert clone.shop.git("status", "--porcelain") == clone.work.git("status", "--porcelain") == ""


def test_the_default_base_is_origins_or_else_the_one_checked_out(clone):
    clone.shop.git("switch", "-c", "develop")
    assert clone.repository.base("").name == "develop"
    add_origin(clone.shop)
    assert clone.repository.base("").name == "main"
    with pytest.raises(GitError, match="has no branch trunk"):
        clone.repository.base("trunk")


def test_an_old_git_is_refused_with_the_remedy(clone, tmp_path, monkeypatch):
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.34.1\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GitError, match=r"needs git 2.39 or later, and the server has git version 2.34.1. Install"):
        Repository.containing(clone.shop.directory)
