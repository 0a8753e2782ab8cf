"""What is let go of, once an hour."""

from contextlib import closing
from datetime import datetime

from paseo_ops import clock
from paseo_ops.crew.remembered import Remembered
from paseo_ops.crew.state import State
from paseo_ops.memory import known
from paseo_ops.storage.database import Database
from paseo_ops.storage.key_values import KeyValueStore
from tests.support.acting import do
from tests.support.fleets import add, delete
from tests.support.launching import DONE, Desk
from tests.support.turns import becomes, full_journal, outcomes
from tests.support.waiting import until


def test_the_janitor_forgets_the_deleted_shelves_the_archived_and_drops_orphaned_cards(serve, sim):
    desk = Desk(serve, sim)
    services = desk.services
    todos = [desk.reaches(desk.launch(f"@cost 1\n{DONE}"), "delivered") for _ in range(3)]
    live, archived, deleted = agents = [desk.agent(todo) for todo in todos]
    until(lambda: len(services.fleet().remembered) == 3)
    do(services, services.actions.agents.mark_seen({each.id: clock.now() for each in agents}, "3 results"))
    with services.todos.editing() as items:
        del items[todos[2].id]
    desk.stop()
    sim.do(sim.world.archive, archived)
    sim.do(sim.world.agents.pop(deleted.id).close)
    desk.start()
    services, journal = desk.services, desk.services.stored.journal
    services.janitor.sweep()
    assert set(journal.latest) == set(journal.bookmarks) == {live.id}
    assert set(services.snapshot().acknowledged) - {archived.id} == {live.id}
    assert deleted.id not in services.snapshot().remembered
    assert len(services.stored.cards.run_ids()) == 3
    services.janitor.sweep()
    assert services.stored.cards.run_ids() == {todo.run.id for todo in todos[:2]}
    do(services, services.actions.agents.nudge(services.actions.agents.commands.agent(archived.id), "@say Back."))
    becomes(lambda: outcomes(services, archived), ["completed", "completed"])
    until(lambda: services.fleet().states.get(archived.id) == State.READY)


def test_the_cards_of_the_last_todo_go_with_it_but_outlast_a_missing_file(serve, sim):
    desk = Desk(serve, sim)
    todo = desk.reaches(desk.launch(DONE), "delivered")
    services = desk.services
    with services.todos.editing() as items:
        items.clear()
    away = services.todos.file.rename(services.todos.file.with_name("away"))
    for _ in range(2):
        services.janitor.sweep()
    assert services.stored.cards.run_ids() == {todo.run.id}
    away.rename(services.todos.file)
    for _ in range(2):
        services.janitor.sweep()
    assert services.stored.cards.run_ids() == set()


def test_what_is_kept_about_an_agent_that_this_daemon_never_had_stays(serve, sim, data):
    with closing(Database(data)) as database:
        KeyValueStore(database, "seen", datetime).update({"elsewhere": clock.now()})
        KeyValueStore(database, "remembered", Remembered).update({"elsewhere": Remembered(cost=2)})
    services = serve(sim, paseo_ops_data_dir=data)
    services.janitor.sweep()
    assert list(services.snapshot().acknowledged) == list(services.snapshot().remembered) == ["elsewhere"]


def test_the_entries_of_a_workspace_go_when_its_name_does(serve, sim):
    listed = add(sim).record["workspaceId"]
    services = serve(sim)
    services.stop()
    kinds = {"opened": True, "colour": 3}
    with closing(Database(services.config.data_dir)) as database:
        known.KnownNames(database).workspaces.update({"archived": known.KnownWorkspace("Shop", clock.now())})
        for kind, value in kinds.items():
            KeyValueStore(database, kind, type(value)).update(dict.fromkeys((listed, "archived", "forgotten"), value))
    services = serve(sim)
    services.janitor.sweep()
    for kind, value in kinds.items():
        assert KeyValueStore(services.database, kind, type(value)).items.keys() == {listed, "archived"}


def test_a_round_that_cannot_write_is_not_repeated_at_every_snapshot(services, sim):
    gone = add(sim, script="@say Done.")
    until(lambda: outcomes(services, gone))
    delete(sim, gone)
    until(lambda: gone.id not in services.client.view.agents)
    services.janitor.loop.stop()
    services.janitor._due = 0
    with full_journal(services):
        assert services.janitor._step() > 0
        asked = sim.requests["fetch_agent_request"]
        assert gone.id in services.stored.journal.bookmarks
        assert services.janitor._step() > 0
        assert sim.requests["fetch_agent_request"] == asked
