"""An agent's changes as data: where its branch stands, its commits, and its files."""

from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, replace

from paseo_ops.fleet import deliveries
from paseo_ops.fleet.deliveries import Verdict
from paseo_ops.fleet.review import Review, merge_first
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.diff import ABSENT, EXECUTABLE, FILE, SUBMODULE, SYMLINK, Diff, FileChange
from paseo_ops.git.landing import PENDING, Landing
from paseo_ops.git.worktree import WorktreeItem
from paseo_ops.todos import sequence
from paseo_ops.views import agent_rows, delivery_rows
from paseo_ops.views.controls import review as on_review
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.review import BranchTip
from paseo_ops.views.controls.targets import agent_name
from paseo_ops.views.live import Context, live
from paseo_ops.views.markup import markdown
from paseo_ops.views.markup.diff import diff_html, patch_lines
from paseo_ops.views.markup.safe import Html
from paseo_ops.views.rows import PAGE, Badge, Block, Board, Button, Note, Row, link
from paseo_ops.words import counted, escape_controls, listed, quoted, shortened, size

LARGE_FILE = 400
OPEN_AT_FIRST = 2_000
"""In changed lines: the most that one file, and that all files together, may have to start unfolded."""
MAX_OPEN_FILES = 60
"""With more files than this, all start folded. Each takes a run of git to show."""

NO_BRANCH = Badge("No branch of its own", "gray", "commit")
_VERDICTS = {
    Landing.EMPTY: Verdict.EMPTY,
    Landing.UNMERGED: Verdict.UNCHECKED,
    Landing.CONFLICTS: Verdict.CONFLICTS,
    Landing.MERGED: Verdict.MERGED,
}
_MODES = {FILE: "file", EXECUTABLE: "executable", SYMLINK: "symlink", SUBMODULE: "submodule"}


@dataclass(frozen=True)
class FileCard:
    key: str
    path: str
    label: str
    facts: tuple[str, ...]
    added: int
    removed: int
    opened: bool = False
    html: Html | None = None
    """The diff, which is None while the file is folded."""
    note: str = ""
    """Shown in place of the diff if there are no lines to show."""


@dataclass(frozen=True)
class About:
    """The panel beside the diff."""

    texts: list[tuple[str, Html]]
    """The task and the agent's summary, each with its heading."""
    commits: list[Row]
    commit_count: int


@dataclass(frozen=True)
class ShownBranch:
    """What the branch's live row needs of the review that is on screen."""

    agent_id: str
    commit: str
    title: str
    facts: tuple[str, ...]
    notes: tuple[str, ...]
    verdict: Verdict | None
    can_merge: bool
    last_turn: int | None
    """The journal's id of the agent's latest turn at the time that the review was read."""


def shown_branch(fleet: Fleet, review: Review) -> ShownBranch:
    state, name, todo_run = review.state, review.branch.name, fleet.runs.get(review.agent_id)
    branch = todo_run.run.branch if todo_run else None
    start = branch.started_from if branch and branch.started_from != review.base.name else ""
    facts = (review.branch.commit[:7], f"started from {start}" if start else "")
    verdict = _VERDICTS[state.landing] if state else None
    if review.operation or (review.uncommitted and review.uncommitted.files):
        verdict = Verdict.UNFINISHED if review.operation else Verdict.UNCOMMITTED
    turn = fleet.latest_turns.get(review.agent_id)
    return ShownBranch(
        review.agent_id,
        review.branch.commit,
        escape_controls(f"{name} → {review.base.name}" if state else name or "Detached HEAD"),
        tuple(filter(None, facts)),
        tuple(_review_notes(fleet, review, is_tracked=branch is not None)),
        verdict,
        state is not None and state.landing in PENDING,
        turn.id if turn else None,
    )


def _review_notes(fleet: Fleet, review: Review, is_tracked: bool) -> Iterator[str]:
    """Notes on the reviewed branch. Those that a todo's run keeps up to date itself are left out if `is_tracked`."""
    state, base = review.state, review.base.name
    if not is_tracked and review.operation:
        yield f"A {review.operation} is unfinished in its checkout."
    if not is_tracked and state and state.conflicts:
        yield f"It conflicts with {state.against} in {listed(state.conflicts)}."
    if not state and review.commits and review.branch.name == base:
        yield f"It works on {base} itself, so these are all commits made since it started."
    if state and state.landing == Landing.MERGED:
        yield f"The changes below were merged into {state.against} as {state.merge_commit[:7]}."
        if review.unpushed:
            yield f"{base} is {counted(review.unpushed, 'commit')} ahead of origin."
    if state and state.landing in PENDING:
        yield from carried_along(fleet, review.agent_id)
        yield from filter(None, [review.base_problem])


def carried_along(fleet: Fleet, agent_id: str) -> Iterator[str]:
    """Warnings about unmerged work of earlier todos in the stack that no longer blocks this merge, and merges too."""
    for todo, run in sequence.stack(fleet.todos, todo_run.run) if (todo_run := fleet.runs.get(agent_id)) else ():
        if run.landing not in (Landing.MERGED, Landing.EMPTY) and not sequence.is_pending(todo, run):
            yield f"It builds on work of {quoted(todo.title)} that is unmerged. That is shown, and merges too."


def branch_row(fleet: Fleet, shown: ShownBranch) -> Row:
    agent, todo_run = fleet.agents.get(shown.agent_id), fleet.runs.get(shown.agent_id)
    branch, turn = todo_run.run.branch if todo_run else None, fleet.latest_turns.get(shown.agent_id)
    verdict, facts, notes = shown.verdict, shown.facts, [*map(Note, shown.notes)]
    if todo_run and branch:
        verdict, facts = deliveries.verdict(fleet, todo_run.run), (*facts, *delivery_rows.facts(fleet, todo_run.run))
        notes += delivery_rows.notes(fleet, todo_run.run, whole_output=True)
        buttons = present(*delivery_rows.buttons(fleet, todo_run, False), *_earlier_review(fleet, shown.agent_id))
    else:
        job = deliveries.job_of(fleet, shown.agent_id, shown.commit)
        notes += delivery_rows.job_notes(job, whole_output=True) if job else ()
        buttons = _buttons_without_a_todo(fleet, shown)
    if buttons and buttons[0].prominent and buttons[0].command != on_review.CANCEL.name:
        buttons = (replace(buttons[0], primary=True), *buttons[1:])
    if has_moved := branch is not None and branch.commit != shown.commit:
        buttons = ()  # The buttons would act on a newer commit than the one whose diff is shown.
    if is_outdated := has_moved or (turn.id if turn else None) != shown.last_turn:
        notes.insert(0, Note("Its agent has worked, or its branch has moved, since this was read.", "blue"))
    asked = map(agent_rows.request_note, agent.pending_permissions if agent else ())
    following = _next_to_review(fleet, shown.agent_id)
    return Row(
        "branch",
        shown.title,
        delivery_rows.BADGES[verdict] if verdict else NO_BRANCH,
        facts,
        notes=(*asked, *(note for note in notes if not note.code)),
        blocks=tuple(Block("Output", note.text) for note in notes if note.code),
        buttons=present(
            *(agent_rows.answer_buttons(fleet, agent) if agent else ()),
            *buttons,
            on_review.READ_AGAIN.button(fleet, None, is_outdated),
            on_review.NEXT_DELIVERY.button(fleet, following, True) if following else None,
        ),
    )


def _buttons_without_a_todo(fleet: Fleet, shown: ShownBranch) -> tuple[Button, ...]:
    work, agent = BranchTip(shown.agent_id, shown.commit), fleet.agents.get(shown.agent_id)
    pull_request = delivery_rows.pull_request_of(fleet, agent.workspace_id if agent else None)
    return present(
        on_review.MERGE.button(fleet, work, True) if shown.can_merge else None,
        on_review.CANCEL.button(fleet, work, True),
        *link("Pull request", pull_request, True),
        on_review.PUSH.button(fleet, work) if shown.can_merge else None,
        on_review.OPEN_PULL_REQUEST.button(fleet, work) if shown.can_merge and not pull_request else None,
        on_review.CLEAN_UP.button(fleet, work, not shown.can_merge),
    )


def _earlier_review(fleet: Fleet, agent_id: str) -> Iterator[Button | None]:
    for todo, run in merge_first(fleet, agent_id)[:1]:
        if agent := fleet.agent_of(run):
            yield on_review.REVIEW_CHANGES.button(fleet, agent, True, f"Review “{shortened(todo.title, 30)}”")


def _next_to_review(fleet: Fleet, agent_id: str) -> str | None:
    """The delivery after this agent's, going round from the last to the first."""
    agents = [run.agent_id for _, run in deliveries.deliveries(fleet)]
    place = agents.index(agent_id) if agent_id in agents else -1
    return next((other for other in (*agents[place + 1 :], *agents) if other != agent_id), None)


def about(fleet: Fleet, review: Review) -> About:
    todo_run, turn = fleet.runs.get(review.agent_id), fleet.latest_turns.get(review.agent_id)
    prompt = turn.prompt if turn else ""
    texts = {
        "Task" if todo_run else "Last prompt": (todo_run.todo.notes or todo_run.todo.title) if todo_run else prompt,
        "Summary": deliveries.summary_of(fleet, review.agent_id),
    }
    commits = [
        Row(it.id, shortened(it.subject), facts=(it.id[:7], it.author), at=it.at) for it in review.commits[:PAGE]
    ]
    said = [(heading, markdown.excerpt(text)) for heading, text in texts.items() if text.strip()]
    return About(said, commits, len(review.commits))


def file_cards(
    uncommitted: Diff | None, committed: Diff, unfolded: Set[str], patch: Callable[[Diff, FileChange], str | None]
) -> list[FileCard]:
    """One card for each changed file. Uncommitted files come first, since a merge leaves them out."""
    files = [(diff, file) for diff in (uncommitted, committed) if diff for file in diff.files]
    cards, room = [], OPEN_AT_FIRST if len(files) <= MAX_OPEN_FILES else 0
    for diff, file in files:
        path, length = escape_controls(file.path), file.added + file.removed
        label = "" if diff is committed else "New, uncommitted" if file.old_mode == ABSENT else "Uncommitted"
        key, fits = f"{label}:{path}", 0 < length <= min(LARGE_FILE, room)
        room -= length * fits
        opened = fits or (length > 0 and key in unfolded)
        html, note = None, "A binary file." if file.binary else "" if length else "No lines changed."
        if opened and (text := patch(diff, file)) is None:
            note = "Its diff is over 1 MB, which is too large to show."
        elif opened:
            lines = [
                line._replace(text=escape_controls(line.text.removesuffix("\r"))) for line in patch_lines(text or "")
            ]
            html = diff_html(lines, path)
        facts = tuple(_file_facts(file, length))
        cards.append(FileCard(key, path, label, facts, file.added, file.removed, opened, html, note))
    return cards


def _file_facts(file: FileChange, length: int) -> Iterator[str]:
    old, new = _MODES.get(file.old_mode), _MODES.get(file.new_mode)
    if file.old_path:
        yield f"renamed from {escape_controls(file.old_path)}"
    if not (old and new):
        yield f"new {new}" if new else f"deleted {old}"
    elif old != new:
        yield f"{old} → {new}"
    elif file.new_mode in (SYMLINK, SUBMODULE):
        yield new
    if file.binary:
        yield "binary"
    elif length > LARGE_FILE:
        yield "large"


def content_list(contents: list[WorktreeItem]) -> str:
    """One line for each thing that a clean-up deletes."""
    return "\n".join(
        f"{escape_controls(each.name)}  ({each.kind}{'' if each.size is None else f', {size(each.size)}'})"
        for each in contents
    )


@live()
def agent_branch(context: Context, shown: ShownBranch) -> Board:
    context.services.archive_fetcher.want([shown.agent_id])
    fleet = context.fleet
    todo_run = fleet.runs.get(shown.agent_id)
    title = todo_run.todo.title if todo_run else agent_name(fleet, shown.agent_id)
    return Board([branch_row(fleet, shown)] if context.can_act else (), title=shortened(title, 140))
