"""A merge is all or nothing, and leaves a person's checkout as it found it."""

import os
import signal
import subprocess
import sys

import pytest

from paseo_ops.demo.repository import DemoRepository as Checkout
from paseo_ops.errors import Refusal
from paseo_ops.git.command import GitError
from paseo_ops.git.merge import copy_ignored_files
from tests.support.repositories import add_hook, contents
from tests.support.server import ROOT
from tests.support.waiting import until


@pytest.fixture
def clone(clone):
    """Its merge is a true one, and no fast-forward."""
    clone.work.commit("Raise", {"rates.py": "rate = 2\n"})
    clone.shop.commit("Elsewhere", {"other.py": "theirs"})
    return clone


def snapshot(checkout):
    return contents(checkout.directory), checkout.git("rev-parse", "main"), checkout.git("status", "--porcelain")


def refused(clone, scratch, checkout=None):
    before = snapshot(checkout or clone.shop)
    with pytest.raises((Refusal, GitError)) as refusal:
        clone.merge(scratch)
    assert snapshot(checkout or clone.shop) == before
    return str(refusal.value)


def test_unrelated_work_in_the_bases_checkout_neither_bars_it_nor_is_touched(clone, scratch):
    clone.shop.write({"README.md": "Mine", "notes.txt": "Mine", "staged.py": "Mine", ".env": "KEY"})
    clone.shop.git("add", "staged.py")
    clone.shop.git("config", "merge.autoStash", "true")
    files, _, status = snapshot(clone.shop)
    clone.merge(scratch)
    assert (contents(clone.shop.directory), snapshot(clone.shop)[2]) == (files | {"rates.py": b"rate = 2\n"}, status)
    assert clone.shop.subjects("main")[0] == "Merge branch 'todo' into main"
    assert len(clone.shop.checkouts()) == 2


@pytest.mark.parametrize(
    ("mine", "theirs", "named"),
    [
        ("data/only.csv", "data", "data/"),
        (".env", ".env", ".env"),
        ("data", "data/new.csv", "data"),
        ("notes.txt", "notes.txt", "notes.txt"),
    ],
)
@pytest.mark.parametrize("as_link", [False, True])
def test_no_file_that_git_does_not_track_is_replaced(clone, scratch, mine, theirs, named, as_link):
    clone.shop.write({mine: "the only copy"})
    (path := clone.work.directory / theirs).parent.mkdir(exist_ok=True)
    path.symlink_to("elsewhere") if as_link else path.write_text("theirs")
    clone.work.git("add", "--force", theirs)
    clone.work.commit("Take its place", {})
    assert f"would replace {named}, which git does not track" in refused(clone, scratch)


def test_an_edit_to_a_file_that_it_changes_bars_it(clone, scratch):
    clone.shop.write({"rates.py": "mine"})
    assert "uncommitted edits to rates.py" in refused(clone, scratch)


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
def test_a_half_made_resolution_in_any_worktree_is_untouched(clone, scratch, tmp_path, operation):
    clone.shop.git("switch", "-c", "mine", "main^")
    clone.shop.commit("Mine", {"other.py": "mine"})
    clone.shop.git("worktree", "add", str(tmp_path / "trunk"), "main")
    (trunk := Checkout(tmp_path / "trunk")).git(operation, "mine", check=False)
    trunk.write({"other.py": "half resolved"})
    assert f"{trunk.directory}, where a {operation} is unfinished" in refused(clone, scratch, trunk)


@pytest.mark.parametrize("folder", [".git/hooks", "data/hooks"])
def test_a_hook_can_refuse_it_and_sees_none_of_the_servers_secrets(clone, scratch, folder, monkeypatch):
    monkeypatch.setenv("PASEO_OPS_PASSWORD", "secret")
    clone.work.write({"node_modules/lint": "needs a ticket"})
    add_hook(clone.shop, "commit-msg", 'echo "$(cat node_modules/lint)$PASEO_OPS_PASSWORD."; exit 1', folder)
    clone.shop.git("config", "core.hooksPath", folder)
    assert "needs a ticket." in refused(clone, scratch)


def test_hooks_run_from_their_own_folder_and_post_merge_only_once_the_base_has_moved(clone, scratch, tmp_path):
    for name in ("commit-msg", "post-merge"):
        add_hook(clone.shop, name, f'echo "$(realpath "$0") $(git branch --show-current)" >> {tmp_path}/ran')
    clone.merge(scratch)
    hooks = clone.shop.directory / ".git/hooks"
    assert (tmp_path / "ran").read_text().splitlines() == [f"{hooks}/commit-msg ", f"{hooks}/post-merge main"]


def test_a_base_that_is_checked_out_nowhere_moves_alone(clone, scratch):
    clone.shop.git("switch", "-c", "mine")
    before = contents(clone.shop.directory)
    clone.merge(scratch)
    assert (clone.shop.git("show", "main:rates.py"), contents(clone.shop.directory)) == ("rate = 2", before)


def test_a_copied_virtual_environment_points_at_the_scratch_worktree(clone, scratch):
    work = clone.work.directory
    clone.work.write(
        {"data/pyvenv.cfg": "", "data/bin/pytest": f"#!{work}/data/bin/python", "data/lib/a.pth": f"{work}/src"}
    )
    with scratch.worktree(clone.repository, "main") as worktree:
        copy_ignored_files(clone.repository, worktree)
        assert (worktree.directory / "data/lib/a.pth").read_text() == f"{worktree.directory}/src"
        assert (worktree.directory / "data/bin/pytest").read_text() == f"#!{worktree.directory}/data/bin/python"


MERGING = """
import sys
from pathlib import Path
from paseo_ops.git.merge import Scratch
from tests.support.repositories import Clone, Repository
clone = Clone.__new__(Clone)
clone.repository = Repository.containing(Path(sys.argv[1], "work"))
clone.merge(Scratch(Path(sys.argv[1], "scratch")))
"""
STEPS = {
    "checking out the scratch worktree": ("reference-transaction", "[ $PWD != {shop} ]", False),
    "committing": ("commit-msg", "true", False),
    "after the commit": ("reference-transaction", "[ $1 = committed ] && grep -q ' HEAD'", False),
    "moving the base": ("reference-transaction", "[ $1 = prepared ] && grep -q refs/heads/main", True),
}


@pytest.mark.parametrize(("hook", "when", "merged"), STEPS.values(), ids=STEPS)
def test_a_kill_at_any_step_leaves_it_wholly_merged_or_not_at_all(clone, scratch, tmp_path, hook, when, merged):
    reached, go_on = tmp_path / "reached", tmp_path / "go-on"
    wait = f"touch {reached}; while [ ! -e {go_on} ]; do sleep 0.02; done; echo output; touch {tmp_path}/left"
    add_hook(clone.shop, hook, f"if {when.format(shop=clone.shop.directory)}; then {wait}; fi")
    before = snapshot(clone.shop)
    process = subprocess.Popen([sys.executable, "-c", MERGING, tmp_path], cwd=ROOT, start_new_session=True)
    until(reached.exists)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    go_on.touch()
    until((tmp_path / "left").exists)
    until(lambda: (snapshot(clone.shop)[1] != before[1]) == merged)
    files, _, status = snapshot(clone.shop)
    assert (files, status) == (before[0] | ({"rates.py": b"rate = 2\n"} if merged else {}), "")
    until(lambda: scratch.sweep() or len(clone.shop.checkouts()) == 2)
