"""Over random histories and working trees, the landing agrees with git, and nothing is lost that was not named."""

import random
import shutil

import pytest

from paseo_ops.demo.repository import DemoRepository as Checkout
from paseo_ops.demo.repository import GitFailed
from paseo_ops.errors import Refusal
from paseo_ops.git.command import GitError
from paseo_ops.git.worktree import take_inventory
from tests.support.repositories import contents

NAMES = ["a", "b", "src/c", "src", "data", "data/d", ".env", "node_modules/e"]


def put(checkout, chance):
    """A file or a link with contents that no other has, in place of whatever is in its way."""
    path = checkout.directory / chance.choice(NAMES)
    if path.parent.is_symlink() or path.parent.is_file():
        path.parent.unlink()
    shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)
    path.parent.mkdir(exist_ok=True)
    text = str(chance.getrandbits(64))
    path.symlink_to(text) if chance.random() < 0.2 else path.write_text(text)


def commit(checkout, chance):
    put(checkout, chance)
    checkout.git("add", "--all", "--force")
    checkout.git("commit", "-m", "Change")


def attempt(checkout, *command):
    try:
        checkout.git(*command)
    except GitFailed:
        checkout.git("reset", "--hard")
        return False
    return True


def real_merge(clone, tmp_path):
    """What `git merge` itself does, in a copy: the base's tree afterwards, or None for a conflict."""
    clone.shop.git("worktree", "add", "--detach", str(tmp_path / "oracle"), "main")
    oracle = Checkout(tmp_path / "oracle")
    tree = oracle.git("rev-parse", "HEAD^{tree}") if attempt(oracle, "merge", "todo") else None
    clone.shop.git("worktree", "remove", "--force", str(oracle.directory))
    return tree


@pytest.mark.parametrize("seed", range(30))
def test_random_histories(clone, scratch, tmp_path, seed):
    chance, shop, work = random.Random(seed), clone.shop, clone.work
    state, has_worked, is_merged = None, False, False
    for _ in range(chance.randint(1, 6)):
        step = chance.choice(["work"] * 3 + ["base"] * 2 + ["merge", "squash", "catch up"])
        if step in ("work", "base"):
            commit(work if step == "work" else shop, chance)
            has_worked, is_merged = has_worked or step == "work", is_merged and step == "base"
        elif step == "catch up":
            attempt(work, "merge", "main")
        elif has_worked and not is_merged and attempt(shop, "merge", *["--squash"] * (step == "squash"), "todo"):
            attempt(shop, "commit", "-m", "Squashed")
            is_merged = True
        state = clone.state(state if chance.random() < 0.5 else None)

    merged_tree = real_merge(clone, tmp_path)
    expected = "merged" if is_merged else "empty" if not has_worked else "unmerged" if merged_tree else "conflicts"
    assert state.landing == expected

    for checkout in (shop, work):
        for _ in range(chance.randint(0, 3)):
            put(checkout, chance)
    before, tip = contents(shop.directory), shop.git("rev-parse", "main")
    unsaved = {name: data for name, data in before.items() if not is_committed(shop, name, data)}
    try:
        clone.merge(scratch)
    except (Refusal, GitError):
        assert (contents(shop.directory), shop.git("rev-parse", "main")) == (before, tip)
        assert unsaved or not merged_tree
    else:
        assert shop.git("rev-parse", "main^{tree}") == merged_tree
        assert contents(shop.directory).items() >= unsaved.items()

    named = take_inventory(str(work.directory)).contents
    for name, data in contents(work.directory).items():
        if not is_committed(work, name, data):
            [item] = [
                each for each in named if name == each.name or (each.name[-1] == "/" and name.startswith(each.name))
            ]
            assert item.is_work or name.startswith("node_modules") or (work.directory / name).is_symlink()


def is_committed(checkout, name, data):
    stored = checkout.git("cat-file", "blob", f"HEAD:{name}", check=False)
    return stored == (data.decode().removesuffix("\n") if isinstance(data, bytes) else str(data))
