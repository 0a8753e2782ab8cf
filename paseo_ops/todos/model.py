"""A todo and its parts, as they are stored."""

import uuid
from collections.abc import Sequence
from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, Field, StringConstraints

from paseo_ops import clock
from paseo_ops.checks.model import CheckResult
from paseo_ops.clock import Moment
from paseo_ops.git.landing import PENDING, BranchState, Landing
from paseo_ops.storage.settings import Directory, Preset
from paseo_ops.todos import jira
from paseo_ops.validation import Record

MAX_TITLE = 2_000
MAX_NOTES = 100_000
MAX_SUBTASKS = 500
MAX_DEPTH = 8
MAX_TODOS = 50_000
MAX_AFTER = 50

Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TITLE)]
SyncedField = Literal["title", "notes", "due", "done"]
SYNCED_FIELDS: tuple[SyncedField, ...] = ("title", "notes", "due", "done")


def new_id() -> str:
    return str(uuid.uuid4())


class Subtask(Record):
    id: str = Field(default_factory=new_id)
    title: Title
    parent_id: str | None = None
    source: Literal["user", "agent"] = "user"
    added_by: str = ""
    created_at: Moment = Field(default_factory=clock.now)
    completed_at: Moment | None = None

    @property
    def done(self) -> bool:
        return self.completed_at is not None


class RunStatus(StrEnum):
    LAUNCHING = "launching"
    QUEUED = "queued"
    """Its agent's next message waits for a free slot."""
    WORKING = "working"
    WAITING = "waiting"
    BLOCKED = "blocked"
    REPORTED = "reported"
    """History holds a DONE, but cannot show that its turn was not cancelled."""
    UNREAD = "unread"
    """A turn ended unseen, and reading it would start the agent."""
    CHECKING = "checking"
    """Its agent reported DONE, and the project's check has yet to judge that."""
    NOT_PASSED = "not_passed"
    """Its agent reported DONE, but the check failed or cannot run."""
    PARTIAL = "partial"
    DELIVERED = "delivered"
    STOPPED = "stopped"
    FAILED = "failed"
    ARCHIVED = "archived"


RUNNING = (RunStatus.LAUNCHING, RunStatus.WORKING)
DELIVERIES = (RunStatus.PARTIAL, RunStatus.DELIVERED)
AWAITS_CHECK = (RunStatus.CHECKING, RunStatus.NOT_PASSED)
CLAIMS = (*DELIVERIES, *AWAITS_CHECK)
"""The statuses in which the agent was seen to report DONE, or a person accepted that it did."""
SAID_DONE = (*CLAIMS, RunStatus.REPORTED)
WAITS_FOR_A_PERSON = (
    RunStatus.WAITING,
    RunStatus.BLOCKED,
    RunStatus.REPORTED,
    RunStatus.UNREAD,
    RunStatus.NOT_PASSED,
    RunStatus.PARTIAL,
)


class RunLaunch(Record):
    """How and where a run was started."""

    preset_label: str = ""
    runtime: str = ""
    project: str = ""
    """The directory that it was launched in."""
    directory: str = ""
    """Where its agent works: the project, or a worktree of it."""
    mode: str | None = None
    mode_label: str = ""
    """The daemon's name for that mode, which it gives only while the agent is loaded."""
    unsent_prompt: str | None = None
    from_queue: bool = False
    refused_by_provider: bool = False
    """Whether the launch failed in starting the agent, so the run's note has the provider's words and not git's."""


class Branch(Record):
    """The branch of the worktree that was made for a run, as git last gave it."""

    name: str
    """The branch that the worktree is on now."""
    repository: str = ""
    """The directory of the repository's own checkout. Empty until git has been read."""
    base: str = ""
    started_from: str | None = None
    """The local or fetched branch that it was cut from."""
    start_commit: str = ""
    stacked_on: str | None = None
    """The todo whose unmerged branch it was cut from."""
    state: BranchState | None = None
    problem: str = ""
    """Why git could not be read. The rest is then as it was last known."""
    uncommitted: str = ""
    """The first few of the files in its worktree that are not committed."""
    operation: str = ""
    """The git operation that is unfinished there, such as a rebase."""
    detached: bool = False
    pushed: bool | None = None
    """Whether a remote has its commit. None if the repository has fetched nothing from an origin."""
    cleaned_at: Moment | None = None
    """When its worktree was found to be gone."""

    @property
    def commit(self) -> str:
        return self.state.commit if self.state else ""

    @property
    def obstacle(self) -> str:
        """Why the branch's commit may not hold all of the agent's work. Empty if nothing suggests that."""
        if self.problem:
            return self.problem
        if self.operation:
            return f"A {self.operation} is unfinished in its worktree."
        if self.detached:
            return "Its worktree is on no branch."
        return f"Its worktree has uncommitted work: {self.uncommitted}." if self.uncommitted else ""


class Delivery(Record):
    """What the project's check and people have made of a run's work."""

    check: CheckResult | None = None
    """The latest result, which may be about an earlier commit."""
    passed_first_time: bool | None = None
    last_command_failed: bool = False
    """Whether the DONE turn's last command failed. With no check, that is the only sign that tests may fail."""
    sent_back: int = 0
    discarded_commit: str | None = None
    pull_request: str = ""
    """The URL of the pull request that was opened from here."""


class Cursor(Record):
    """A run's place in the journal of turns."""

    turns: int = 0
    """How many turns have been applied to the run."""
    read_until: Moment | None = None
    """When the last applied turn ended."""
    watched_start: Moment | None = None
    """The last turn start that was applied, so that applying it again undoes no later override."""
    decided_at: Moment | None = None
    """When the turn ended that last set the status. A person's changes do not move it."""


class Launch(Record):
    """All that a person confirmed, so that a queued todo starts just as they saw it."""

    preset: Preset
    directory: Annotated[Directory, Field(min_length=1)]
    mode: str | None = None
    worktree: bool = False
    briefing: bool = True
    unattended: bool = False
    extra: str = ""
    """The extra instructions in the prompt, which are kept when an edit of the todo rewrites it."""
    prompt: str


class StepKind(StrEnum):
    PROMPT = "prompt"
    RELAUNCH = "relaunch"
    REMINDER = "reminder"
    SEND_BACK = "send_back"
    AFTER_RESTART = "after_restart"
    AFTER_OVERLOAD = "after_overload"
    AFTER_RESET = "after_reset"
    STOP = "stop"

    @property
    def label(self) -> str:
        return {
            StepKind.PROMPT: "Send the prompt",
            StepKind.RELAUNCH: "Queue again",
            StepKind.REMINDER: "Remind",
            StepKind.SEND_BACK: "Send it back",
            StepKind.STOP: "Stop at a limit",
        }.get(self, "Continue")


class Step(Record):
    """Something that the queue did about a run without asking. It is stored first, so that it is never done twice."""

    kind: StepKind
    reason: str
    turn: int
    """How many turns the run had finished, which is the position of the one that it starts or stops."""
    at: Moment = Field(default_factory=clock.now)


class Unattended(Record):
    """A person's permission for the queue to keep a run going."""

    by: str
    launch: Launch
    """The launch without its prompt, from which a launch that was cut off is queued again."""
    last_sent: str = ""
    """The fingerprint of the queue's last message, by which a person's is told from it."""
    left_commit: str = ""
    left_uncommitted: bool = False
    """With `left_commit`, the state of the branch at the end of the last turn."""
    ended: bool = False
    """Whether a person has taken over, by sending the agent a message or stopping it."""


class GoAhead(Record):
    """The message that ends a briefing, while it waits for a free slot."""

    text: str
    by: str


class Run(Record):
    """One attempt at a todo, by one agent."""

    id: str = Field(default_factory=new_id)
    agent_id: str | None = None
    server_id: str | None = None
    """The id of the daemon that ran it. An imported run gets it when its agent is next seen."""
    workspace_id: str | None = None
    launch: RunLaunch = RunLaunch()
    branch: Branch | None = None
    cursor: Cursor = Cursor()
    delivery: Delivery = Delivery()
    started_at: Moment = Field(default_factory=clock.now)
    changed_at: Moment | None = None
    status: RunStatus = RunStatus.LAUNCHING
    """Only `status.transition` changes it."""
    note: str | None = None
    overridden: bool = False
    """A person decided after the last turn that was seen to start, so nothing from before then may undo it."""
    briefing: bool = False
    briefing_turns: int = 1
    """How many turns belong to the briefing. Any later turn ends it, also one sent from Paseo's own app."""
    go_ahead: GoAhead | None = None
    unattended: Unattended | None = None
    steps: tuple[Step, ...] = ()

    @property
    def next_turn_plans(self) -> bool:
        return self.briefing and self.cursor.turns < self.briefing_turns

    @property
    def set_aside(self) -> bool:
        return self.overridden and self.status == RunStatus.STOPPED

    @property
    def landing(self) -> Landing | None:
        """Where its branch's present commit stands. None if it has no branch, or git cannot be read."""
        if not (self.branch and (state := self.branch.state)):
            return None
        if state.landing == Landing.MERGED:
            return state.landing
        if state.commit == self.delivery.discarded_commit:
            return Landing.DISCARDED
        return None if self.branch.problem else state.landing

    @property
    def merged_at(self) -> datetime | None:
        return self.branch.state.merged_at if self.branch and self.branch.state else None

    @property
    def failed_to_launch(self) -> bool:
        return self.status == RunStatus.FAILED and bool(not self.agent_id or self.launch.unsent_prompt)

    def limit_reached(self, turn: int) -> str | None:
        """Why the queue stopped the turn at that position, if it did."""
        return next((step.reason for step in self.steps if (step.kind, step.turn) == (StepKind.STOP, turn)), None)

    @property
    def stopped_at_limit(self) -> bool:
        return (
            self.status == RunStatus.STOPPED and not self.overridden and bool(self.limit_reached(self.cursor.turns - 1))
        )

    def with_step(self, kind: StepKind, reason: str) -> "Run":
        return self.replace(steps=(*self.steps, Step(kind=kind, reason=reason, turn=self.cursor.turns)))

    def with_last_sent(self, fingerprint: str) -> "Run":
        return self.replace(unattended=self.unattended and self.unattended.replace(last_sent=fingerprint))

    def with_prompt_sent(self) -> "Run":
        return self.replace(launch=self.launch.replace(unsent_prompt=None)) if self.launch.unsent_prompt else self


class Queued(Record):
    launch: Launch
    by: str
    edited: bool = False
    """The todo has changed since its prompt was written."""
    unconfirmed: bool = False
    """No person here has seen that change, as when it came from Google, so the queue does not start it."""


class SyncedValues(Record):
    """The fields that sync."""

    title: str = ""
    notes: str = ""
    due: date | None = None
    done: bool = False


class SubtaskLink(Record):
    """One of Google's subtasks, as last synced."""

    title: str
    done: bool
    updated: Moment


class GoogleLink(Record):
    task_id: str | None = None
    """The Google task's id. None before the upload is acknowledged, and after the task is deleted."""
    remote: SyncedValues | None = None
    """The task as last synced, or as uploaded. None for an imported link."""
    remote_updated: Moment | None = None
    edited: dict[SyncedField, Moment] = Field(default_factory=dict)
    """Local edits that Google does not have yet."""
    uploading_at: Moment | None = None
    tagged: bool = False
    """Whether the task's notes in Google still hold the upload's tag."""
    deleting: tuple[str, ...] = ()
    retired: tuple[str, ...] = ()
    """The todo's deleted tasks, which a lagging listing must not bring back."""
    subtasks: dict[str, SubtaskLink] = Field(default_factory=dict)
    """The subtasks that came from Google, by task id."""


class Conflict(Record):
    """The value that lost when both sides changed a field."""

    field: SyncedField
    value: str
    origin: Literal["here", "Google"]


def _first_order(fields: dict[str, Any]) -> float:
    """The default order, as for a todo from Google: before the rest, first by due date and then newest first."""
    if due := fields.get("due"):
        return float(due.toordinal() - 1e12)
    return -float(fields.get("created_at", clock.now()).timestamp())


class Todo(Record):
    id: str = Field(default_factory=new_id, min_length=1)
    title: Title
    notes: str = Field("", max_length=MAX_NOTES)
    due: date | None = None
    project: Directory = ""
    jira_override: Annotated[str, AfterValidator(jira.typed_key)] | None = Field(None, title="Jira key")
    """None to detect the key, and empty for "no key"."""
    created_at: Moment = Field(default_factory=clock.now)
    updated_at: Moment = Field(default_factory=clock.now)
    after: tuple[str, ...] = Field((), max_length=MAX_AFTER)
    """The todos that must be done before the queue starts it."""
    completed_at: Moment | None = None
    deleted_at: Moment | None = None
    deleted_by: str = ""
    subtasks: tuple[Subtask, ...] = Field((), max_length=MAX_SUBTASKS)
    runs: tuple[Run, ...] = ()
    queued: Queued | None = None
    sync_to_google: bool = Field(True, title="Google sync")
    keep_in_google: bool = False
    """Whether its Google task is left alone, instead of deleted, while the todo is deleted or its sync is off."""
    google: dict[str, GoogleLink] = Field(default_factory=dict)
    """The todo's links by task list, so that going back to an earlier list makes no copies."""
    conflicts: tuple[Conflict, ...] = ()
    order: float = Field(default_factory=_first_order, allow_inf_nan=False)
    """Its priority in the list and the queue, lowest first."""
    idempotency_key: str = ""
    """The hashes of the key and of the body of the API call that added it, if that call had a key."""

    @property
    def done(self) -> bool:
        return self.completed_at is not None

    @property
    def run(self) -> Run | None:
        """The newest run, which alone decides the todo's status."""
        return self.runs[-1] if self.runs else None

    @property
    def open_subtasks(self) -> list[Subtask]:
        return [subtask for subtask in self.subtasks if not subtask.done]

    def jira_key(self, projects: Sequence[str] = ()) -> str:
        if self.jira_override is not None:
            return self.jira_override
        return jira.detect(self.title, self.notes, projects=projects)

    @property
    def values(self) -> SyncedValues:
        return SyncedValues(title=self.title, notes=self.notes, due=self.due, done=self.done)

    @property
    def prompt_fields(self) -> tuple[object, ...]:
        """The fields that a prompt can contain, to tell whether an edit outdates a queued prompt."""
        subtasks = [(each.title, each.parent_id, each.done) for each in self.subtasks]
        return self.title, self.notes, self.due, self.jira_override, subtasks

    @property
    def directory(self) -> str:
        """The directory where the todo will run, or has work under way or to review. That need not be its project."""
        if self.queued:
            return self.queued.launch.directory
        is_live = self.run and self.run.agent_id and (not self.done or self.run.landing in PENDING)
        return (self.run.launch.project if self.run and is_live else "") or self.project

    def find_run(self, run_id: str) -> Run | None:
        return next((run for run in self.runs if run.id == run_id), None)

    def with_run(self, run: Run) -> "Todo":
        return self.replace(runs=tuple(run if each.id == run.id else each for each in self.runs))


class TodoRun(NamedTuple):
    todo: Todo
    run: Run
