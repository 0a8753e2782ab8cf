"""Where a branch stands against its base: empty, unmerged, in conflict or merged."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from paseo_ops import clock
from paseo_ops.clock import Moment
from paseo_ops.git.diff import Diff, empty_tree
from paseo_ops.git.repository import LOCAL, Base, Ref, Repository
from paseo_ops.words import escape_controls

MAX_CONFLICTS = 50
"""The most conflicting files to name."""
MAX_CANDIDATES = 500
"""How many of the base's latest commits to the same files are searched for a squash."""
_MADE_HERE = re.compile(r"(commit|cherry-pick|revert|am)\b|[^:]*\((pick|reword|edit|squash|fixup|continue)\):")
"""The reflog entries that make a commit, as opposed to moving to one that exists."""


class Landing(StrEnum):
    EMPTY = "empty"
    UNMERGED = "unmerged"
    CONFLICTS = "conflicts"
    MERGED = "merged"
    DISCARDED = "discarded"
    """A person turned the commit down. Git never gives this one."""


PENDING = (Landing.UNMERGED, Landing.CONFLICTS)


@dataclass(frozen=True)
class Squash:
    """Commits of a branch whose changes the base has, though not the commits themselves.

    Git cannot see that, so it takes a later change to the same lines for a conflict, and drops a later undoing.
    """

    last_commit: str
    base_commit: str
    """The commit that brought their changes into the base."""


@dataclass(frozen=True)
class BranchState:
    """What git says of one commit of a branch."""

    landing: Landing
    commit: str = ""
    """Empty if only the time of the branch's merge is known."""
    fork: str = ""
    """The commit or tree that the branch's own work is compared with."""
    files: int = 0
    added: int = 0
    removed: int = 0
    conflicts: tuple[str, ...] = ()
    against: str = ""
    """The local or fetched base branch that it conflicts with, or was merged into."""
    merge_commit: str = ""
    """The commit that brought it into the base."""
    merged_at: Moment | None = None
    squash: Squash | None = None
    """The earlier commits, the branch's own or a predecessor's, that were squashed into the base."""


class TrialMerge(NamedTuple):
    tree: str
    conflicts: tuple[str, ...]


def trial_merge(repository: Repository, base: str, commit: str, squash: Squash | None = None) -> TrialMerge:
    """Merges two commits in the object store, touching no checkout."""
    if squash and repository.contains(base, squash.base_commit):
        identity = ("-c", "user.name=paseo-ops", "-c", "user.email=paseo-ops@localhost")
        parents = ("-p", base, "-p", squash.last_commit)
        base = repository.text(*identity, "commit-tree", *parents, "-m", "Trial merge", f"{base}^{{tree}}")
    options = ("--write-tree", "--name-only", "--no-messages", "--allow-unrelated-histories", "-z")
    code, data = repository.run("merge-tree", *options, base, commit, codes=(0, 1))
    tree, *paths = data.decode(errors="backslashreplace").rstrip("\0").split("\0")
    # Git can also find a conflict that belongs to no file, as when a folder was split in two.
    return TrialMerge(tree, tuple(map(escape_controls, paths or ["(a renamed folder)"])) if code else ())


def read_state(
    repository: Repository,
    branch: Ref,
    base: Base,
    below: Sequence[str] = (),
    earlier: BranchState | None = None,
    predecessor: BranchState | None = None,
) -> BranchState:
    """Compares a branch with its base. `below` has commits that are not its work: its start, and its predecessor's.

    `earlier` is its last known state. Once its commits are on the base, git alone cannot always tell whose they were.
    `predecessor` is the state of the branch that it builds on.
    """
    tip = branch.commit
    holder = next((ref for ref in base.refs if repository.contains(ref.commit, tip)), None)
    if earlier and earlier.landing == Landing.MERGED and earlier.merge_commit and (earlier.commit == tip or holder):
        kept = repository.resolve(earlier.merge_commit)
        if kept and any(repository.contains(commit, kept) for commit in base.commits):
            # A fast-forward to the base adds nothing of its own, but a later commit that was merged in its turn does.
            news = holder and earlier.commit != tip and _has_own_commits(repository, branch, [earlier.commit], None)
            if not news:
                return replace(earlier, commit=tip) if earlier.commit != tip else earlier
    if holder:
        if not _has_own_commits(repository, branch, below, earlier):
            return BranchState(Landing.EMPTY, tip, tip)
        arrival = _arrival(repository, tip, holder.commit)
        fork = fork_point(repository, tip, [*below, *([f"{arrival}^"] if arrival != tip else [])] or [f"{tip}^"])
        fork = earlier.fork if earlier and earlier.commit == tip and earlier.fork else fork
        state = _merged(repository, _measured(Diff.between(repository, fork, tip)), holder, arrival)
        return replace(state, merged_at=earlier.merged_at) if earlier and not earlier.commit else state

    squash = _squashed_part(repository, tip, base, earlier) or _squashed_part(repository, tip, base, predecessor)
    landed = [*base.commits, *([squash.last_commit] if squash else [])]
    diff = Diff.between(repository, fork_point(repository, tip, [*landed, *below]), tip)
    if not diff.files:
        # The branch has only caught up with the base since its merge.
        if squash and earlier and earlier.landing == Landing.MERGED:
            return replace(earlier, commit=tip)
        return BranchState(Landing.EMPTY, tip, diff.old, squash=squash)
    state = replace(_measured(diff), squash=squash)
    for ref in {ref.commit: ref for ref in reversed(base.refs)}.values():
        trial = trial_merge(repository, ref.commit, tip, squash)
        changes_nothing = not trial.conflicts and trial.tree == repository.tree(ref.commit)
        # After a squash the base can change the same lines again, and the trial merge then conflicts.
        twin = _commit_with_diff(repository, diff, ref.commit) if changes_nothing or trial.conflicts else ""
        # Merging also changes nothing if the branch only undoes the unmerged work that it builds on.
        if twin or (changes_nothing and diff.old == fork_point(repository, tip, landed)):
            return _merged(repository, state, ref, twin or ref.commit)
        if trial.conflicts:
            state = replace(
                state, landing=Landing.CONFLICTS, conflicts=trial.conflicts[:MAX_CONFLICTS], against=ref.name
            )
    return state


def fork_point(repository: Repository, tip: str, others: Sequence[str]) -> str:
    """What to compare a commit with, to leave out all that it shares with the others."""
    known = [commit for other in dict.fromkeys(others) if (commit := repository.resolve(other))]
    bases = repository.run("merge-base", "--all", tip, *known, codes=(0, 1)).data.decode().split() if known else []
    if len(bases) > 1:  # The branch has merged in newer commits from both the base and its predecessor.
        trial = trial_merge(repository, bases[0], bases[1])
        return bases[0] if trial.conflicts else trial.tree
    return bases[0] if bases else empty_tree(repository)


def _squashed_part(repository: Repository, tip: str, base: Base, known: BranchState | None) -> Squash | None:
    """What this commit shares with the work that a known state shows to have been squashed."""
    squash = known and (Squash(known.commit, known.merge_commit) if known.landing == Landing.MERGED else known.squash)
    if not (squash and repository.resolve(squash.base_commit)):
        return None
    shared = repository.resolve(fork_point(repository, tip, [squash.last_commit]))
    holders = [commit for commit in base.commits if repository.contains(commit, squash.base_commit)]
    if shared and holders and not any(repository.contains(commit, shared) for commit in holders):
        return Squash(shared, squash.base_commit)
    return None


def _measured(diff: Diff) -> BranchState:
    added, removed = sum(file.added for file in diff.files), sum(file.removed for file in diff.files)
    return BranchState(Landing.UNMERGED, diff.new or "", diff.old, len(diff.files), added, removed)


def _merged(repository: Repository, state: BranchState, into: Ref, commit: str) -> BranchState:
    # A fast-forward makes no commit, so nothing records when it happened.
    at = clock.now() if commit == state.commit else repository.log(commit, "-1")[0].at
    return replace(state, landing=Landing.MERGED, conflicts=(), against=into.name, merge_commit=commit, merged_at=at)


def _has_own_commits(repository: Repository, branch: Ref, below: Sequence[str], earlier: BranchState | None) -> bool:
    """Whether a branch whose tip is on the base made commits. One that only caught up is empty, not merged."""
    known = [commit for each in below if (commit := repository.resolve(each))]
    if not (since := set(repository.text("rev-list", branch.commit, "--not", *known, "--").split())):
        return False
    if earlier and earlier.landing != Landing.EMPTY and (earlier.commit in since or not earlier.commit):
        return True
    entries = repository.reflog(branch.full_name) if branch.full_name.startswith(LOCAL) else []
    if repository.is_linked_worktree:
        entries += repository.reflog("HEAD")
    return not entries or any(commit in since and _MADE_HERE.match(action) for commit, action in entries)


def _arrival(repository: Repository, commit: str, base: str) -> str:
    """The merge commit that brought a commit into the base, or the commit itself after a fast-forward."""
    descendants = set(repository.text("rev-list", "--ancestry-path", f"{commit}..{base}", "--").split())
    for line in repository.text("rev-list", "--first-parent", "--parents", f"{commit}..{base}", "--").splitlines():
        child, parent, *_ = line.split()
        if parent not in descendants:
            return commit if parent == commit else child
    return commit


def _commit_with_diff(repository: Repository, diff: Diff, base: str) -> str:
    """The base's commit that has exactly this diff, or the last of those that have its commits one by one."""
    tip = diff.new or ""
    paths = [f":(literal){file.path}" for file in diff.files] if len(diff.files) <= 20 else []
    candidates = repository.run("rev-list", "--no-merges", f"-{MAX_CANDIDATES}", base, f"^{tip}", "--", *paths).data
    if not candidates:
        return ""
    on_base = _patch_ids(repository, "--stdin", stdin=candidates)
    # A branch that builds on another may have been squashed alone, or together with that one.
    for fork in {diff.old, fork_point(repository, tip, [base])}:
        if found := on_base.keys() & _patch_ids(repository, fork, tip):
            return on_base[found.pop()]
    own = repository.run("rev-list", "--parents", tip, f"^{base}", "--").data
    if all(len(line.split()) == 2 for line in own.splitlines()):  # A merge commit can hold changes of its own.
        picked = _patch_ids(repository, "--stdin", stdin=own)
        if picked and picked.keys() <= on_base.keys():
            return on_base[next(iter(picked))]
    return ""


def _patch_ids(repository: Repository, *revisions: str, stdin: bytes = b"") -> dict[str, str]:
    """Commits by the id of their patch, in which white space counts and the lines around a change do not."""
    patches = repository.run("diff-tree", "-r", "--patch", "--full-index", "-U0", *revisions, stdin=stdin).data
    lines = repository.run("patch-id", "--verbatim", stdin=patches).data.decode().splitlines()
    return dict(map(str.split, lines))
