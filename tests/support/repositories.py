"""A project as people have them: a clone with an origin, ignored files and worktrees."""

import os

from paseo_ops.demo.repository import DemoRepository as Checkout
from paseo_ops.git.landing import read_state
from paseo_ops.git.merge import commit_merge, fast_forward
from paseo_ops.git.repository import LOCAL, Ref, Repository

FILES = {"README.md": "# Shop\n", "rates.py": "rate = 1\n", ".gitignore": ".env\nnode_modules\n__pycache__/\ndata\n"}


def add_origin(checkout):
    """Returns a second clone of the new origin, in which a colleague or a forge can work."""
    origin, other = (checkout.directory.with_name(f"{checkout.directory.name}{end}") for end in (".git", "-elsewhere"))
    checkout.git("clone", "--bare", ".", str(origin))
    checkout.git("remote", "add", "origin", str(origin))
    checkout.git("fetch", "origin")
    checkout.git("remote", "set-head", "origin", "main")
    checkout.git("clone", str(origin), str(other))
    return Checkout(other)


def add_hook(checkout, name, script, folder=".git/hooks"):
    checkout.write({f"{folder}/{name}": f"#!/bin/sh\n{script}\n"})
    (checkout.directory / folder / name).chmod(0o755)


def contents(directory):
    """Every file and link below a checkout, but for its git directory."""
    found = {}
    for folder, folders, files in os.walk(directory):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (directory / folder / name for name in (*folders, *files) if name != ".git"):
            if path.is_symlink() or path.is_file():
                found[str(path.relative_to(directory))] = path.readlink() if path.is_symlink() else path.read_bytes()
    return found


class Clone:
    """`shop` is the person's checkout, and `work` an agent's worktree on the branch `todo`."""

    def __init__(self, folder):
        self.shop = Checkout.create(folder / "shop", FILES)
        self.shop.git("worktree", "add", "-b", "todo", str(folder / "work"))
        self.work = Checkout(folder / "work")
        self.repository = Repository.containing(self.work.directory)
        self.start = self.repository.resolve("HEAD")

    @property
    def branch(self):
        return Ref(LOCAL + "todo", self.repository.resolve("todo"))

    def state(self, earlier=None):
        return read_state(self.repository, self.branch, self.repository.base("main"), [self.start], earlier)

    def merge(self, scratch):
        base = self.repository.base("main")
        with scratch.worktree(self.repository, base.tip) as worktree:
            fast_forward(self.repository, base, commit_merge(worktree, self.branch, base, self.repository))
