"""Clicks at random, often twice without waiting, while the fleet changes twenty times a second."""

import os
import random
import re
import threading
from itertools import count

from playwright.sync_api import expect

from paseo_ops.todos.model import Todo
from paseo_ops.todos.store import TodoStore
from tests.support.fleets import add, prompts, tell
from tests.support.waiting import until

SEED, ROUNDS = int(os.environ.get("CLICK_SEED", 1)), int(os.environ.get("CLICK_ROUNDS", 3))
HELD_MS = 60
"""Longer than the time between two changes."""


def keep_changing(sim, stopped):
    choose, busy = random.Random(SEED).choice, [add(sim, f"Busy {number}", workspace="api") for number in range(8)]
    for number in count():
        if stopped.wait(0.05):
            return
        tell(sim, choose(busy), choose(["@ask ls", "@fail No quota", f"@say Done {number}", "@sleep 600"]))


class Person:
    """Each step ends by checking that every click in it took effect, and that the controls agree with the content."""

    def __init__(self, tab, agent):
        self.tab, self.agent, self.random = tab, agent, random.Random(SEED)
        self.messages = []

    def some(self, options):
        return self.random.choices(options, k=self.random.randint(1, 3))

    def turn_pages(self, *last):
        pages = [*self.some(["Inbox", "Crew", "Memory", "Todos", "Activity", "Settings"]), *last]
        for page in pages:
            self.tab.sidebar.get_by_role("link", name=page).click(delay=HELD_MS)
        expect(self.tab.main.get_by_role("heading", level=1)).to_have_text(pages[-1])
        expect(self.tab.sidebar.locator("[aria-current]")).to_contain_text(pages[-1])
        self.tab.settled()

    def press_tiles(self):
        self.turn_pages("Crew")
        pressed = set()
        for label in self.some(["Failed", "Working", "Idle", "Closed"]):
            self.tab.tile(label).click(delay=HELD_MS)
            pressed ^= {label}
        for label in ("Failed", "Working", "Idle", "Closed"):
            expect(self.tab.tile(label)).to_have_attribute("aria-pressed", str(label in pressed).lower())
        expect(self.tab.row("Sleeper")).to_have_count(int(not pressed or "Closed" in pressed))

    def press_todo_counts(self):
        self.turn_pages("Todos")
        pressed = set()
        for label in self.some(["Backlog", "Done"]):
            self.tab.tile(label).click(delay=HELD_MS)
            pressed ^= {label}
        for label in ("Backlog", "Done"):
            expect(self.tab.tile(label)).to_have_attribute("aria-pressed", str(label in pressed).lower())
        expect(self.tab.titles()).to_have_text(["To do"] * (pressed != {"Done"}) + ["Finished"] * ("Done" in pressed))

    def open_the_agent(self):
        self.turn_pages("Crew")
        self.tab.filter_by("Workspace", "shop")
        expect(self.tab.titles()).to_have_count(2)
        self.tab.row("Lead").locator(".title").click(delay=HELD_MS)
        expect(self.tab.main.get_by_role("heading", level=1)).to_have_text("Lead")

    def switch_agent_tabs(self):
        self.open_the_agent()
        for name in (names := self.some(["Conversation", "Changes"]) + self.some(["Conversation", "Changes"])):
            # Until a run ends, the last view's links can still stand beside the new one's.
            self.tab.main.get_by_role("link", name=name).first.click(delay=HELD_MS)
        expect(self.tab.main.locator(".agent-tabs [aria-current]")).to_have_text(names[-1:])
        self.tab.settled()
        expect(self.tab.main.get_by_role("region", name="Conversation")).to_have_count(int(names[-1] == "Conversation"))
        assert ("view=changes" in self.tab.page.url) == (names[-1] == "Changes")

    def use_a_dialog(self):
        self.open_the_agent()
        for way in self.some(["Send", "Cancel", "Escape"]):
            self.tab.act("shop", "Nudge")
            box, text = self.tab.dialog.get_by_role("textbox"), f"@say {self.random.randrange(1000)}"
            expect(box).to_have_value(re.compile("carry on"))
            box.fill("")
            box.press_sequentially(text, delay=20)
            expect(box).to_have_value(text)
            if way == "Escape":
                box.press("Escape")
            else:
                self.tab.dialog.get_by_role("button", name=way).click(delay=HELD_MS)
            expect(self.tab.dialog).to_be_hidden()
            self.messages += [text] * (way == "Send")
            until(lambda: prompts(self.agent) == self.messages)
            # A dialog that opened before the page showed the last message would rightly be refused.
            expect(self.tab.main.locator(".is-outcome")).to_have_count(len(self.messages))


def test_no_click_is_lost_and_no_control_disagrees_with_its_content(run, sim, visit, data, cleanup):
    agent = add(sim)
    add(sim, "Sleeper", status="closed")
    to_do = Todo(title="To do")
    TodoStore(data).add([to_do, Todo(title="Finished", completed_at=to_do.created_at)])
    server, stopped = run(sim), threading.Event()
    changes = threading.Thread(target=keep_changing, args=(sim, stopped))
    changes.start()
    cleanup.callback(changes.join)
    cleanup.callback(stopped.set)

    person = Person(tab := visit(server), agent)
    steps = [person.press_tiles, person.press_todo_counts, person.switch_agent_tabs, person.use_a_dialog]
    for step in person.random.sample(steps * ROUNDS, len(steps) * ROUNDS):
        step()
        expect(tab.page.get_by_test_id("stException").or_(tab.page.locator(".ops-warning"))).to_have_count(0)
    assert "Traceback" not in server.output
