"""Where Paseo's push would send a branch."""

from typing import NamedTuple

from paseo_ops.errors import Refusal
from paseo_ops.git.repository import LOCAL, Repository


class PushTarget(NamedTuple):
    remote: str
    branch: str

    def __str__(self) -> str:
        return f"{self.remote}/{self.branch}"


def push_target(repository: Repository, branch: str) -> PushTarget:
    """The target that Paseo's `pushCurrentBranch` picks. Raises a Refusal if there is none, or it would force."""

    def setting(name: str) -> list[str]:
        return repository.fields("config", "--null", "--get-all", name, codes=(0, 1))

    for remote in setting(f"branch.{branch}.pushRemote")[-1:]:
        for refspec in setting(f"remote.{remote}.push")[-1:]:
            if refspec.removeprefix("+").startswith(f"HEAD:{LOCAL}") and setting(f"remote.{remote}.url"):
                return PushTarget(remote, refspec.partition(LOCAL)[2])
    for remote in setting(f"branch.{branch}.remote")[-1:]:
        for upstream in setting(f"branch.{branch}.merge")[-1:]:
            if upstream.startswith(LOCAL) and setting(f"remote.{remote}.url"):
                return PushTarget(remote, upstream.removeprefix(LOCAL))
    return origin_target(repository, branch)


def origin_target(repository: Repository, branch: str) -> PushTarget:
    """The target of `git push origin BRANCH`. Refuses if origin's push refspecs could force or redirect it."""
    if not repository.answers_yes("config", "remote.origin.url"):
        raise Refusal("This repository has no remote called origin. Add one with: git remote add origin URL")
    plain = ("HEAD", "refs/heads/*", "refs/heads/*:refs/heads/*")
    for refspec in repository.fields("config", "--null", "--get-all", "remote.origin.push", codes=(0, 1)):
        if refspec not in plain and "refs/tags/" not in refspec:
            raise Refusal(f"remote.origin.push is {refspec}, which could force or redirect this push. Push it by hand.")
    return PushTarget("origin", branch)
