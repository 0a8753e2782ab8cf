"""Everything that only a worktree holds is named as work, and nothing else is."""

import os

import pytest

from paseo_ops.demo.repository import DemoRepository as Checkout
from paseo_ops.git.worktree import take_inventory


def work_in(clone):
    found = take_inventory(str(clone.work.directory)).work
    return {(each.kind, each.name[8:] if "commit" in each.kind else each.name) for each in found}


def with_submodule(clone):
    library = Checkout.create(clone.shop.directory.with_name("library"), {"lib.py": "", ".gitignore": "notes"})
    clone.work.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.directory), "vendor/lib")
    clone.work.commit("Add the library", {})
    return Checkout(clone.work.directory / "vendor/lib")


def test_the_usual_worktree_holds_no_work_and_all_of_it_is_still_named(clone):
    with_submodule(clone)
    for checkout in (clone.shop, clone.work):
        checkout.write({".env": "KEY=1"})
    caches = {"node_modules/a/index.js": "12345", "node_modules/b.js": "678", "app/__pycache__/a.pyc": "12"}
    clone.work.write({**caches, "env/pyvenv.cfg": "", "env/.gitignore": "*", "env/lib/a.py": ""})
    inventory = take_inventory(str(clone.work.directory))
    assert inventory.work == []
    sizes = {each.name: each.size for each in inventory.contents}
    assert sizes.items() >= {".env": 5, "node_modules/": 8, "app/__pycache__/": 2}.items()


def stopped_rebase(clone):
    clone.shop.commit("Ours", {"rates.py": "rate = 3\n"})
    clone.work.commit("Fine", {"fine.py": ""})
    clone.work.commit("Theirs", {"rates.py": "rate = 2\n"})
    clone.work.write({"README.md": "Stashed by the rebase"})
    clone.work.git("rebase", "--autostash", "main", check=False)


def left_behind(clone):
    clone.work.git("checkout", "--detach")
    clone.work.commit("Experiment", {"idea.py": ""})
    clone.work.git("checkout", "todo")


def committed_in_a_submodule(clone):
    with_submodule(clone).commit("Patch the library", {"lib.py": "fixed"})
    clone.work.commit("Use it", {})


def hidden_edit(flag):
    return lambda clone: (clone.work.git("update-index", flag, "rates.py"), clone.work.write({"rates.py": "mine"}))


def nested(path):
    def make(clone):
        clone.work.commit("A tracked folder", {"src/a.py": ""})
        clone.work.git("init", path)

    return make


def linked_from_the_project(clone):
    clone.work.write({".env": "KEY=1"})
    (clone.shop.directory / ".env").symlink_to(clone.work.directory / ".env")


CASES = {
    "edited .env": (
        lambda clone: (clone.shop.write({".env": "KEY=1"}), clone.work.write({".env": "KEY=2"})),
        {("ignored", ".env")},
    ),
    "linked .env": (linked_from_the_project, {("ignored", ".env")}),
    "ignored results": (lambda clone: clone.work.write({"data/run-1.csv": "1"}), {("ignored", "data/")}),
    "large new files": (
        lambda clone: clone.work.write({"a.sql": "x" * (3 << 20), "z.txt": "z"}),
        {("new", "a.sql"), ("new", "z.txt")},
    ),
    "assume-unchanged": (hidden_edit("--assume-unchanged"), {("changed", "rates.py")}),
    "skip-worktree": (hidden_edit("--skip-worktree"), {("changed", "rates.py")}),
    "left detached": (left_behind, {("commit on no branch", "Experiment")}),
    "submodule commit": (committed_in_a_submodule, {("commit in the submodule lib", "Patch the library")}),
    "submodule files": (
        lambda clone: with_submodule(clone).write({"lib.py": "edit", "notes": "n"}),
        {("changed", "vendor/lib/lib.py"), ("ignored", "vendor/lib/notes")},
    ),
    "repository in a cache": (nested("node_modules/fork"), {("holds a git repository", "node_modules/")}),
    "repository in a tracked folder": (nested("src"), {("holds a git repository", "src/.git/")}),
}


@pytest.mark.parametrize(("make", "expected"), CASES.values(), ids=CASES)
def test_work_is_named(clone, make, expected):
    make(clone)
    assert work_in(clone) == expected


def test_a_rebase_that_stopped_is_named_with_its_commits_and_its_stash(clone):
    stopped_rebase(clone)
    found = work_in(clone)
    assert found >= {("unfinished", "rebase"), ("commit on no branch", "Fine"), ("changed", "rates.py")}
    assert any("autostash" in name for _, name in found)
    assert clone.repository.branch() == "todo"


def test_a_directory_that_git_cannot_read_is_work(clone):
    (clone.work.directory / ".git").unlink()
    assert work_in(clone) == {("unreadable by git", str(clone.work.directory))}


@pytest.mark.parametrize("name", ["logo.png", "data/deep/x.bin", "node_modules/a.js"])
def test_any_later_edit_is_noticed_even_with_the_same_size_and_date(clone, name):
    clone.work.write({name: "\0a"})
    before, file = take_inventory(str(clone.work.directory)), clone.work.directory / name
    assert take_inventory(str(clone.work.directory)) == before
    times = file.stat()
    file.write_text("\0b")
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert take_inventory(str(clone.work.directory)) != before


def test_a_virtual_environment_made_in_a_tracked_folder_does_not_hide_what_else_is_there(clone):
    clone.work.commit("Backend", {"backend/app.py": "", "backend/.gitignore": "pyvenv.cfg"})
    clone.work.write({"backend/pyvenv.cfg": "", "backend/.env": "KEY=1"})
    assert ("ignored", "backend/.env") in work_in(clone)


def test_removing_another_link_to_an_installed_package_is_no_change(clone, tmp_path):
    clone.work.write({"node_modules/a.js": ""})
    for name in ("store", "other worktree"):
        (tmp_path / name).hardlink_to(clone.work.directory / "node_modules/a.js")
    before = take_inventory(str(clone.work.directory))
    (tmp_path / "other worktree").unlink()
    assert take_inventory(str(clone.work.directory)) == before
