"""Reading an agent and answering it."""

from collections.abc import Iterator
from statistics import median

from playwright.sync_api import Browser

from benchmark.figures import Figure
from benchmark.rig import Rig, rig
from benchmark.viewer import Viewer

OPENINGS = 5
REQUESTS = 12
LAST_REPLY = ".passage:last-child"
MOMENT = 0.8
"""Seconds: longer than a request must be on screen before a key answers it."""

# Resolves with the milliseconds from the key until the dialog names one request fewer as waiting.
ANSWER_BY_KEY = """async (left) => {
  const key = { code: "Digit1", key: "1", altKey: true }, began = Date.now()
  for (const type of ["keydown", "keyup"]) document.body.dispatchEvent(new KeyboardEvent(type, key))
  return (await when(".legend", `(${left} more)`)) - began
}"""


def reading(browser: Browser) -> Iterator[Figure]:
    with rig() as large:
        viewer = Viewer(browser, large.url)
        agents = [(large.daemon.converse(50), large.daemon.converse(5_000)) for _ in range(OPENINGS + 1)]
        viewer.rest(5)  # For the journal to take in their turns.
        # Each agent is opened once, so the server has none of it yet. The first pair fills the browser's cache.
        seconds = [[viewer.open(f"/agent?id={each}", LAST_REPLY) for each in pair] for pair in agents][1:]
        short, long = map(median, zip(*seconds, strict=True))
        yield Figure("Opening a conversation of 5,000 entries, against one of 50", long, "s", 1.5 * short, short)

        delays = [_new_text(large, viewer, agents[-1][1], f"word{number}. ") for number in range(40)]
        yield Figure("New text to screen, median", median(delays), "s", 0.5)
        yield Figure("New text to screen, slowest of 40", max(delays), "s", 0.5)

        large.daemon.ask_to_edit(REQUESTS + 1)
        viewer.open("/?state=requests")
        viewer.click("button.primary", ".legend", f"({REQUESTS} more)")
        yield Figure("An answer to the next request, median", median(_answers(viewer)), "s", 0.3)
        viewer.close()


def _new_text(large: Rig, viewer: Viewer, agent_id: str, text: str) -> float:
    viewer.rest(0.1)
    viewer.expect(text.strip(), LAST_REPLY)
    said_at = large.daemon.say(agent_id, text)
    return viewer.shown_at() - said_at


def _answers(viewer: Viewer) -> Iterator[float]:
    for left in range(REQUESTS - 1, 0, -1):
        viewer.rest(MOMENT)
        yield float(viewer.page.evaluate(ANSWER_BY_KEY, left)) / 1_000
