"""Random edits on both sides, lost replies, lag and restarts end with one copy of each todo on each side."""

import random
from contextlib import suppress
from datetime import date, timedelta

import pytest

from paseo_ops import clock
from paseo_ops.todos.google.errors import GoogleError
from paseo_ops.todos.google.sync import UPLOAD_GRACE
from tests.support.fake_google import NO_REPLY

STEPS = 80


def name(title):
    """A title's first word never changes, so it tells copies apart without the sync's own links."""
    return title.split()[0]


class Story:
    def __init__(self, seed, google, here):
        self.random, self.google, self.here = random.Random(seed), google, here
        self.made, self.deleted, self.last_notes = set(), set(), {}
        google.enforces_etag = self.random.choice([True, False])
        google.deleted_answer = self.random.choice([200, 404, 410])

    def add(self, step):
        self.random.choice([self.here.add, self.google.add])(f"n{step}")
        self.made.add(f"n{step}")

    def change_here(self, step):
        for todo in self.pick(self.here.store.items.values()):
            change = self.change(step, todo.title)
            if "done" in change:
                change = {"completed_at": clock.now() if change["done"] else None}
            if "deleted" in change:
                change = {"deleted_at": None if todo.deleted_at else clock.now(), "deleted_by": "Ada"}
            self.here.edit(todo.id, **change)

    def change_there(self, step):
        for task in self.pick(self.google.tasks()):
            change = self.change(step, task["title"])
            if "done" in change:
                change = {"status": "completed" if change["done"] else "needsAction", "hidden": True}
            if change.get("due"):
                change["due"] = str(change["due"])
            if "notes" in change:
                # With both its tag and its text gone, nothing could tell an upload from a new task.
                tag, end, _ = task.get("notes", "").partition("]\n")
                change["notes"] = (tag + end if end else "") + change["notes"]
            self.google.edit(task["id"], **change)

    def change(self, step, title):
        field = self.random.choice(["title", "notes", "notes", "due", "done", "deleted"])
        values = {
            "title": [f"{name(title)} v{step}"],
            "notes": [f"note {step}"],
            "due": [None, date(2027, 1, 1) + timedelta(step)],
            "done": [True, False],
            "deleted": [True],
        }
        if field == "deleted":
            self.deleted.add(name(title))
        if field == "notes":
            self.last_notes[name(title)] = f"note {step}"
        return {field: self.random.choice(values[field])}

    def trouble(self, step):
        call = self.random.choice(["insert", "insert", "patch", "patch", "delete", "get", "list"])
        status = self.random.choice([NO_REPLY, NO_REPLY, 503, 429])
        self.google.fail(call, status, carried_out=status != 429 and self.random.random() < 0.7)

    def lag(self, step):
        self.google.lag(self.random.random() < 0.4)

    def restart(self, step):
        self.here.restart()

    def sync(self, step):
        with suppress(GoogleError):
            self.here.sync(grace=self.random.choice([timedelta(0), UPLOAD_GRACE]))

    def pick(self, items):
        return self.random.sample(list(items), min(1, len(items)))

    def play(self):
        moves = [self.add, self.change_here, self.change_there, self.trouble, self.lag, self.restart, self.sync]
        for step, move in enumerate(self.random.choices(moves, [2, 4, 4, 3, 1, 1, 5], k=STEPS)):
            move(step)


@pytest.mark.parametrize("seed", range(25))
def test_both_sides_converge_with_one_copy_of_each_todo(google, here, seed):
    story = Story(seed, google, here)
    story.play()
    google.faults.clear()
    google.lag(False)
    assert here.sync() == here.sync() == {}

    kept = here.store.items.values()
    assert len({name(todo.title) for todo in kept}) == len(kept)
    assert {name(todo.title) for todo in here.todos()} >= story.made - story.deleted
    assert sorted((todo.title, todo.notes, str(todo.due or ""), todo.done) for todo in here.todos()) == sorted(
        (task["title"], task.get("notes", ""), task.get("due", "")[:10], "completed" in task) for task in google.tasks()
    )
    for todo in here.todos():
        if name(todo.title) in story.last_notes.keys() - story.deleted:
            assert story.last_notes[name(todo.title)] in (todo.notes, *(each.value for each in todo.conflicts))
    google.calls.clear()
    here.sync()
    assert not google.sent("insert", "patch", "delete")
