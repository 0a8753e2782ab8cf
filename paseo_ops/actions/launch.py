"""Starting an agent for a todo, now or through the queue.

A launch happens once: its intent is stored first, and the agent is labelled with it.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count

from paseo_ops.actions.branches import Branches
from paseo_ops.actions.runner import Action, Actor
from paseo_ops.actions.todos import editing
from paseo_ops.daemon.checkouts import Checkouts
from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.errors import DaemonError, NoReply, NotConnected, Rejected, Unreachable
from paseo_ops.daemon.workspace import Workspace
from paseo_ops.errors import Refusal
from paseo_ops.fleet.progress import is_under_way, queue_hold
from paseo_ops.fleet.queue import passed_over
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.command import GitError
from paseo_ops.git.repository import LOCAL, ORIGIN, Repository
from paseo_ops.storage.folder import StorageError
from paseo_ops.todos import order, sequence
from paseo_ops.todos.model import Branch, Launch, Queued, Run, RunLaunch, RunStatus, Todo, Unattended
from paseo_ops.todos.prompts import MAX_MESSAGE, TOO_LONG, fingerprint
from paseo_ops.todos.runs import InFlight
from paseo_ops.todos.status import Event, transition
from paseo_ops.todos.store import TodoStore, existing
from paseo_ops.validation import revised
from paseo_ops.words import counted

RUN_LABEL = "paseo-ops.run"
TODO_LABEL = "paseo-ops.todo"


def check_launchable(fleet: Fleet, todo: Todo, as_shown: Todo, launch: Launch) -> None:
    if len(launch.prompt) > MAX_MESSAGE:
        raise Refusal(TOO_LONG)
    if todo.done or todo.deleted_at:
        raise Refusal(f"That todo is {'deleted' if todo.deleted_at else 'done'} now.")
    # A launch that failed before it had an agent, as with a mistyped directory, can be retried in the same dialog.
    newer = [run for run in todo.runs[len(as_shown.runs) :] if run.agent_id or run.status != RunStatus.FAILED]
    if newer or is_under_way(fleet, todo):
        raise Refusal("That todo has already been launched.")
    if todo.prompt_fields != as_shown.prompt_fields:
        raise Refusal("That todo has been edited since you looked, so its prompt is out of date. Open it again.")
    if (todo.queued and todo.queued.launch) != (as_shown.queued and as_shown.queued.launch):
        raise Refusal("That todo is in the queue now." if todo.queued else "That todo has left the queue.")


def _branch_name(todo: Todo, run: Run) -> str:
    words = re.findall(r"[a-z0-9]+", todo.title.lower())
    return f"todo/{'-'.join([*words[:6], run.id[:6]])[-60:].lstrip('-')}"


@dataclass(frozen=True)
class Launcher:
    commands: Commands
    checkouts: Checkouts
    todos: TodoStore
    fleet: Callable[[], Fleet]
    branches: Branches
    in_flight: InFlight

    def launch(self, as_shown: Todo, launch: Launch) -> Action:
        def run(actor: Actor) -> str:
            if not self.commands.client.view.connected:
                raise NotConnected
            preset = launch.preset
            self.branches.refresh(sequence.earlier_branches(self.todos.items, as_shown))
            if launch.worktree and (hold := sequence.start_of(self.todos.items, as_shown, launch.directory).hold):
                raise Refusal(hold)
            server = self.commands.client.view.server
            how = RunLaunch(
                preset_label=preset.label,
                runtime=preset.runtime,
                directory=launch.directory,
                project=launch.directory,
                mode=launch.mode or preset.mode,
                unsent_prompt=launch.prompt,
                from_queue=as_shown.queued is not None,
            )
            run = Run(server_id=server.server_id if server else None, launch=how, briefing=launch.briefing)
            if launch.unattended:
                by = as_shown.queued.by if as_shown.queued else actor.name
                run = run.replace(unattended=Unattended(by=by, launch=launch.replace(prompt="")))
            # The branch's name is stored before the request, so a worktree whose reply is lost can be found.
            if launch.worktree:
                run = run.replace(branch=Branch(name=_branch_name(as_shown, run)))

            def intend(todo: Todo) -> Todo:
                check_launchable(fleet := self.fleet(), todo, as_shown, launch)
                # Recheck under the todos' lock: a go-ahead may have taken the slot.
                if todo.queued and (hold := queue_hold(fleet) or passed_over(fleet, todo)):
                    raise Refusal(hold)
                if todo.after != as_shown.after:
                    raise Refusal("What it comes after has changed since you looked. Open it again.")
                return todo.replace(runs=(*todo.runs, run), queued=None)

            with self.in_flight.holding(run):
                self.todos.change(as_shown.id, intend)
                self._start(as_shown, run, launch)
            return "Launched. It will read the task and brief you first." if launch.briefing else "Launched."

        return Action("Launch", as_shown.id, as_shown.title, run)

    def planned_branch(self, directory: str, todo: Todo, name: str = "") -> tuple[Branch, str]:
        """A new worktree's branch, with the full name of the base's newest ref. Raises GitError if there is no base.

        Where git cannot be used, as with a daemon on another host, that name is empty and Paseo chooses the base.
        """
        fleet = self.fleet()
        start = sequence.start_of(fleet.todos, todo, directory)
        branch, below = Branch(name=name), start.unmerged.run.branch if start.unmerged else None
        if start.unmerged and below:
            branch = branch.replace(started_from=below.name, stacked_on=start.unmerged.todo.id)
        try:
            project = Repository.containing(directory).main() if fleet.daemon.local else None
        except GitError:
            project = None
        if not project:
            return branch, ""
        root, refs = str(project.directory), project.refs()
        base = project.base(below.base if below else fleet.settings.project(root).base, refs)
        states = (run.branch.state for _, run in start.merged if run.branch)
        merges = [commit for state in states if state and (commit := project.resolve(state.merge_commit))]
        complete = tuple(ref for ref in base.refs if all(project.contains(ref.commit, each) for each in merges))
        newest = project.newest(complete or base.refs)
        # Paseo would start from a branch of that name, with its old commits.
        names = chain([name], (f"{name}-{number}" for number in count(2)))
        name = next(each for each in names if LOCAL + each not in refs and ORIGIN + each not in refs)
        started_from = branch.started_from or newest.name
        return branch.replace(name=name, repository=root, base=base.name, started_from=started_from), newest.full_name

    def _start(self, todo: Todo, run: Run, launch: Launch) -> None:
        def update(edit: Callable[[Run], Run], project: str = "") -> None:
            self.todos.change(
                todo.id,
                lambda now: now.with_run(edit(now.find_run(run.id) or run)).replace(project=now.project or project),
            )

        commands, preset, worktree, is_set_up = self.commands, launch.preset, None, False
        try:
            if run.branch:
                branch, base = self.planned_branch(launch.directory, todo, run.branch.name)
                update(lambda now: now.replace(branch=branch))
                below = (branch.started_from or "") if branch.stacked_on else ""
                workspace = worktree = self.checkouts.create_worktree(
                    launch.directory, todo.title, branch.name, base, below
                )
                if base:
                    branch = branch.replace(
                        start_commit=Repository.containing(workspace.directory or "").resolve("HEAD")
                    )
                made = run.launch.replace(directory=workspace.directory or "")
                update(lambda now: now.replace(workspace_id=workspace.id, branch=branch, launch=made))
                self.checkouts.await_setup(workspace.id)
            else:
                workspace = commands.open_workspace(launch.directory)
            is_set_up = True
            config = {"provider": preset.provider, "model": preset.model, "thinkingOptionId": preset.thinking}
            labels = {TODO_LABEL: todo.id, RUN_LABEL: run.id}
            # With no mode, some providers default to full access.
            mode = run.launch.mode or commands.asking_mode(preset.provider, launch.directory)
            agent = commands.create(workspace, todo.title, config | {"modeId": mode}, labels)
            # The directory becomes the todo's project only now, so that a mistyped one does not stick.
            made = run.launch.replace(directory=agent.cwd, mode_label=agent.mode_label)
            sent = fingerprint(launch.prompt)
            update(
                lambda now: now.with_last_sent(sent).replace(agent_id=agent.id, workspace_id=workspace.id, launch=made),
                launch.directory,
            )
            # The prompt goes separately and last, so that even the fastest first turn is seen whole.
            commands.send(agent.id, launch.prompt)
        except StorageError as error:
            if worktree and self._discard(worktree):
                raise
            raise StorageError(f"The agent was made but did not get its prompt, because of this: {error}") from None
        except NoReply:
            raise  # The agent may be at work. The run tracker finds out.
        except Unreachable:
            update(lambda now: now.with_last_sent(""))
            raise  # The launch was cut off between two steps. The run tracker finds out how far it got.
        except (DaemonError, GitError) as error:
            cause, refused = str(error), is_set_up and isinstance(error, Rejected)
            with suppress(StorageError):
                if worktree and self._discard(worktree):
                    update(lambda now: run.replace(branch=None))
                update(lambda now: now.replace(launch=now.launch.replace(refused_by_provider=refused)))
                update(lambda now: transition(now, Event.LAUNCH_FAILED, cause))
            raise

    def _discard(self, worktree: Workspace) -> bool:
        """Archives a failed launch's worktree and agent. The agent has had no prompt, so no work is lost."""
        try:
            self.checkouts.archive_workspace(worktree.id)
        except DaemonError:
            return False
        return True


@dataclass(frozen=True)
class QueueActions:
    store: TodoStore
    fleet: Callable[[], Fleet]

    def add(self, entries: Sequence[tuple[Todo, Launch]], chained: bool = False, after: Sequence[str] = ()) -> Action:
        def run(actor: Actor) -> str:
            if not entries:
                raise Refusal("Pick at least one todo.")
            with self.store.editing() as items:
                for as_shown, launch in entries:
                    todo = existing(items, as_shown.id)
                    check_launchable(self.fleet(), todo, as_shown, launch)
                    queued = Queued(launch=launch, by=actor.name)
                    sequence.check_after(items, todo.id, after)
                    todo = revised(todo, after=tuple(dict.fromkeys((*todo.after, *after))))
                    items[todo.id] = todo.replace(project=todo.project or launch.directory, queued=queued)
                ids = [todo.id for todo, _ in entries]
                order.arrange(items, ids)
                if chained:
                    sequence.chain(items, ids)
            return f"Queued {counted(len(entries), 'todo')}."

        return Action("Queue", "queue", "; ".join(todo.title for todo, _ in entries), run)

    def confirm_change(self, as_shown: Todo) -> Action:
        def edit(todo: Todo, actor: Actor) -> Todo:
            if not todo.queued:
                raise Refusal("That todo has left the queue.")
            if todo.prompt_fields != as_shown.prompt_fields:
                raise Refusal("That todo has changed again since you looked. Open it again.")
            return todo.replace(queued=todo.queued.replace(unconfirmed=False, by=actor.name))

        return editing(self.store, as_shown, "Confirm the change", edit, "Confirmed. It keeps its place in the queue.")

    def remove(self, as_shown: Todo) -> Action:
        def edit(todo: Todo, actor: Actor) -> Todo:
            if not todo.queued:
                raise Refusal("That todo has left the queue.")
            return todo.replace(queued=None)

        return editing(self.store, as_shown, "Remove from queue", edit, "Removed from the queue.")
