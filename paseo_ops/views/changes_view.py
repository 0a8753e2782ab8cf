"""An agent's changes as data: where its branch stands, its commits, and its files."""

from collections.abc import Iterator, Set
from dataclasses import dataclass

from paseo_ops.daemon.git import Commit, FileDiff
from paseo_ops.fleet.review import Checkout, Review, merge_obstacle, stack
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos.sequence import quoted
from paseo_ops.views import agent_rows
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import review as on_review
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.targets import Reading
from paseo_ops.views.markup.diff import DiffLine, Kind, diff_html
from paseo_ops.views.markup.safe import Html
from paseo_ops.views.rows import Badge, Button, Note, Row, Tone, link
from paseo_ops.words import counted, shortened, unmasked

LARGE_FILE = 400
OPEN_AT_FIRST = 2_500
"""Both in lines of diff."""

MERGED = Badge("Merged", "violet", "merge")
NOT_MERGED = Badge("Not merged", "blue", "fork_right")
UNCOMMITTED = Badge("Uncommitted work", "orange", "edit_note")
CLEAN = Badge("Nothing uncommitted", "gray", "check")
KINDS: dict[str, Kind] = {"add": "add", "remove": "remove", "context": "context"}
NO_DIFF = {"binary": "A binary file.", "too_large": "Too large for Paseo to compare."}


@dataclass(frozen=True)
class FileCard:
    key: str
    path: str
    label: str
    tone: Tone
    facts: tuple[str, ...]
    added: int
    removed: int
    opened: bool = False
    html: Html | None = None
    """Left out while a file is folded, unless it has no diff to unfold."""
    note: str = ""


def branch_row(fleet: Fleet, review: Review) -> Row:
    checkout, status = review.checkout, review.checkout.status
    agent = fleet.agents.get(review.agent.id, review.agent)
    has_own_branch = bool(status.branch and status.base) and status.branch != status.base
    can_merge = has_own_branch and bool(checkout.unmerged or checkout.is_dirty or not checkout.log)
    obstacle = merge_obstacle(fleet, review) if can_merge else None
    facts = (
        counted(len(review.commits), "commit") if review.commits else "",
        f"{counted(status.behind, 'commit')} behind {status.base}" if status.behind and can_merge else "",
        status.root,
    )
    buttons = present(
        *agent_rows.answer_buttons(fleet, agent),
        on_review.MERGE.button(fleet, Reading(review.agent.id, review.read_at.isoformat()), True)
        if can_merge
        else None,
        on_review.CLEAN_UP.button(fleet, agent, True),
        *_earlier_reviews(fleet, review),
        *_pull_request(review),
        on_review.READ_AGAIN.button(fleet, None, True),
    )
    return Row(
        "branch",
        f"{status.branch} → {status.base}" if has_own_branch else status.branch or "Detached HEAD",
        _badge(fleet, review),
        tuple(filter(None, facts)),
        at=review.read_at,
        at_label="read",
        notes=(*([Note(obstacle, "orange")] if obstacle else []), *_notes(fleet, review)),
        buttons=buttons,
    )


def commit_row(commit: Commit) -> Row:
    return Row(commit.sha, shortened(commit.subject), facts=(commit.sha[:7], commit.author_name), at=commit.author_date)


def file_cards(review: Review, unfolded: Set[str]) -> list[FileCard]:
    """Uncommitted work comes first: it is what a merge leaves out."""
    labelled: list[tuple[str, Tone, FileDiff]] = [
        *((_uncommitted_label(file), "orange", file) for file in review.checkout.uncommitted),
        *((f"Committed in {it.sha[:7]}" if it else "Committed", "green", file) for file, it in review.committed),
    ]
    cards, room = [], OPEN_AT_FIRST
    for label, tone, file in labelled:
        key, length = f"{label}:{file.path}", sum(len(hunk.lines) for hunk in file.hunks)
        fits = 0 < length <= min(LARGE_FILE, room)
        room -= length * fits
        opened = fits or (length > 0 and key in unfolded)
        html = diff_html(list(_lines(file)), file.path) if opened else None
        note = "" if length else NO_DIFF.get(file.status, "No lines changed.")
        facts = tuple(_file_facts(file, length, is_committed=tone == "green"))
        path = unmasked(file.path)
        cards.append(FileCard(key, path, label, tone, facts, file.additions, file.deletions, opened, html, note))
    return cards


def uncommitted_list(checkout: Checkout) -> str:
    return "\n".join(f"{_what_happened(file):8} {file.path}" for file in checkout.uncommitted)


def carried_along(fleet: Fleet, review: Review) -> Iterator[str]:
    """Of the todos below it that no longer hold it back, though they were not merged from here."""
    for todo, run in stack(fleet, review.agent):
        if (
            run.branch
            and not run.branch.merged_at
            and (todo.deleted_at or run.workspace_id not in fleet.daemon.workspaces)
        ):
            fate = "deleted" if todo.deleted_at else "cleaned up"
            yield f"It builds on {quoted(todo)}, which was {fate}. Any commits of that which are listed here merge too."


def _badge(fleet: Fleet, review: Review) -> Badge:
    served = fleet.runs.get(review.agent.id)
    if review.checkout.is_dirty:
        return UNCOMMITTED
    if review.checkout.unmerged:
        return NOT_MERGED
    return MERGED if served and served.run.branch and served.run.branch.merged_at else CLEAN


def _notes(fleet: Fleet, review: Review) -> Iterator[Note]:
    checkout, then = review.checkout, review.agent
    now = fleet.agents.get(then.id, then)
    yield from map(agent_rows.request_note, now.pending_permissions)
    if (now.last_user_message_at, now.running) != (then.last_user_message_at, then.running):
        yield Note("The agent has worked since this was read. Refresh to see what it did.", "blue")
    if _badge(fleet, review) is MERGED:
        yield Note(f"Its commits are on {checkout.status.base}, and were not pushed. Clean up removes its worktree.")
    if review.merge_first:
        yield Note("Until then, the commits and files below include that work.")
    if checkout.unmerged:
        yield from (Note(text, "orange") for text in carried_along(fleet, review))
    if review.commits and not checkout.unmerged:
        yield Note(f"It works on {checkout.status.branch} itself, so these are all commits made since it started.")
    if review.gap:
        yield Note(review.gap, "red")
    if checkout.unlisted:
        yield Note(f"The uncommitted changes could not be read: {checkout.unlisted}", "red")


def _earlier_reviews(fleet: Fleet, review: Review) -> Iterator[Button | None]:
    first = review.merge_first[:1]
    for todo, run in stack(fleet, review.agent):
        if first and todo.id == first[0].id:
            agent, label = fleet.agents.get(run.agent_id or ""), f"Review “{shortened(todo.title, 30)}”"
            yield (
                on_review.REVIEW_CHANGES.button(fleet, agent, True, label)
                if agent
                else on_page.SHOW_TODO.button(fleet, todo.id, True)
            )


def _pull_request(review: Review) -> tuple[Button, ...]:
    if not (request := review.pull_request) or not request.url.startswith(("https://", "http://")):
        return ()
    number, state = f"#{request.number}" if request.number else "", "merged" if request.is_merged else request.state
    return link(" ".join(filter(None, ("Pull request", number, state and f"({state.lower()})"))), request.url, True)


def _uncommitted_label(file: FileDiff) -> str:
    return "New, uncommitted" if file.is_new else "Uncommitted"


def _what_happened(file: FileDiff) -> str:
    return "new" if file.is_new else "deleted" if file.is_deleted else "renamed" if file.old_path else "changed"


def _file_facts(file: FileDiff, length: int, is_committed: bool) -> Iterator[str]:
    if file.old_path:
        yield f"renamed from {unmasked(file.old_path)}"
    elif file.is_deleted or (file.is_new and is_committed):
        yield f"{_what_happened(file)} file"
    if file.status == "binary":
        yield "binary"
    elif file.status == "too_large" or length > LARGE_FILE:
        yield "large"


def _lines(file: FileDiff) -> Iterator[DiffLine]:
    for hunk in file.hunks:
        old, new = hunk.old_start, hunk.new_start
        for line in hunk.lines:
            kind = KINDS.get(line.type, "header")
            in_old, in_new = kind in ("remove", "context"), kind in ("add", "context")
            yield DiffLine(kind, line.content.removesuffix("\r"), old if in_old else None, new if in_new else None)
            old, new = old + in_old, new + in_new
