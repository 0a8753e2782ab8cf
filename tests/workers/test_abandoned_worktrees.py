import pytest

from paseo_ops.daemon.checkouts import Checkouts
from paseo_ops.daemon.client import Timing
from paseo_ops.demo.repository import DemoRepository
from paseo_ops.todos.model import Run
from tests.support.acting import OPERATOR
from tests.support.launching import DONE
from tests.support.reviewing import ReviewDesk
from tests.support.waiting import until


@pytest.fixture
def desk(serve, sim):
    return ReviewDesk(serve, sim)


def removals(desk):
    return [entry for _, entry in desk.services.stored.activity.search("Remove the worktree", 50)]


def test_a_worktree_whose_reply_was_lost_is_removed(desk, sim):
    todo, client = desk.add(), desk.services.client
    sim.unanswered, client.timing = {"workspace.create.request"}, Timing(request=0.3)
    launch = desk.services.actions.launcher.launch(todo, desk.options(DONE, worktree=True))
    assert desk.services.runner.run(OPERATOR, launch).status == "unknown"
    client.timing = Timing()
    assert [entry.outcome for entry in until(lambda: removals(desk))] == ["done"]
    assert list(desk.shop.checkouts().values()) == ["main"]


def test_one_that_someone_has_written_in_is_kept_and_so_is_a_strangers(desk):
    todo, checkouts = desk.add(), Checkouts(desk.services.client)
    ours, _ = (checkouts.create_worktree(str(desk.project), "x", branch) for branch in ("todo/ours", "theirs"))
    DemoRepository(ours.directory).write({"notes.txt": "mine"})
    desk.services.todos.change(todo.id, lambda now: now.replace(runs=(Run(branch={"name": "todo/ours"}),)))
    assert [entry.outcome for entry in until(lambda: removals(desk))] == ["refused"]
    assert sorted(desk.shop.checkouts().values()) == ["main", "theirs", "todo/ours"]
