import random
from contextlib import closing, suppress
from itertools import count

from paseo_ops.storage.database import Database
from paseo_ops.storage.folder import locked
from paseo_ops.storage.key_values import KeyValueStore
from paseo_ops.todos.model import Todo
from paseo_ops.todos.store import TodoStore

KILLS = 30


def last_acknowledged(fork, write, chance):
    process, pipe = fork(write)
    last = pipe.recv()
    process.join(chance.uniform(0, 0.02))
    process.kill()
    process.join()
    assert process.exitcode == -9
    with suppress(EOFError):
        while True:
            last = pipe.recv()
    return last


def test_a_killed_writer_loses_no_acknowledged_todo_and_leaves_no_half_change(data, fork):
    def write(acknowledge):
        with locked(data):
            store = TodoStore(data)
            for number in count(int(store.items["a"].title) + 1):
                store.change_each("ab", lambda todo, number=number: todo.replace(title=str(number)))
                acknowledge(number)

    # Long notes make the write itself a likely place to be cut off.
    TodoStore(data).add(Todo(id=key, title="0", notes="x" * 100_000) for key in "abcde")
    chance = random.Random(1)
    for _ in range(KILLS):
        last = last_acknowledged(fork, write, chance)
        store = TodoStore(data)
        assert (store.damage, store.last_good_count()) == (None, 5)
        assert int(store.items["a"].title) == int(store.items["b"].title) in (last, last + 1)


def test_a_killed_writer_loses_no_acknowledged_row_of_the_database(data, fork):
    def write(acknowledge):
        marks = KeyValueStore(Database(data), "count", int)
        for number in count(marks.items.get("a", 0) + 1):
            marks.update({"a": number, "b": number})
            acknowledge(number)

    chance = random.Random(2)
    for _ in range(KILLS):
        last = last_acknowledged(fork, write, chance)
        with closing(Database(data)) as database:
            marks = KeyValueStore(database, "count", int).items
            assert database.query("PRAGMA integrity_check") == [("ok",)]
        assert marks["a"] == marks["b"] in (last, last + 1)
