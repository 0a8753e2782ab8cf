"""A browser tab that times itself, so that driving it is not part of any figure."""

from statistics import median

from playwright.sync_api import Browser

# Resolves with the time of the first frame in which the selector matches, also inside components.
WHEN = """
window.roots = () => [document, ...[...document.querySelectorAll(".stBidiComponent, .stBidiComponent div")]
  .map((host) => host.shadowRoot).filter(Boolean)]
window.when = (selector, text = "") => new Promise((resolve, reject) => {
  setTimeout(() => reject(Error(`Nothing matched ${selector}`)), 120000)
  const found = () => roots().some((root) => root.querySelector(selector)?.textContent.includes(text))
  const look = () => found() ? requestAnimationFrame(() => resolve(Date.now())) : setTimeout(look, 15)
  look()
})
"""
ROW = ".board:not(.narrow) .title"
PAGES = {
    "Inbox": ("/", ROW),
    "Crew": ("/crew", ROW),
    "Memory": ("/memory", ROW),
    "Memory, with its charts": ("/memory", ".st-key-history .scatterlayer .trace"),
    "Todos": ("/todos", ROW),
    "Report": ("/report", ".board:not(.narrow) :is(.tile, .empty)"),
    "Hosts": ("/hosts", ROW),
    "Activity": ("/activity", ".board:not(.narrow) :is(.title, .empty)"),
    "Settings": ("/settings", ".st-key-save_general"),
}
"""Each one's path, and what shows that it is there."""


class Viewer:
    def __init__(self, browser: Browser, url: str) -> None:
        context = browser.new_context(base_url=url, viewport={"width": 1280, "height": 900})
        context.add_init_script(WHEN)
        context.set_default_timeout(120_000)
        self.page = context.new_page()

    def open(self, path: str, selector: str = ROW) -> float:
        """Seconds from the start of the navigation."""
        self.page.goto("about:blank")
        self.page.goto(path, wait_until="commit")
        script = "async (selector) => (await when(selector)) - performance.timeOrigin"
        return float(self.page.evaluate(script, selector)) / 1_000

    def opening(self, path: str, selector: str = ROW) -> float:
        """The median of five, after one that fills the browser's cache."""
        return median([self.open(path, selector) for _ in range(6)][1:])

    def click(self, button: str, selector: str, text: str = "") -> float:
        """Seconds from a click on the first such button until the selector matches."""
        script = """async (button, [selector, text]) => {
          if (!text && document.querySelector(selector)) throw Error("It is already there.")
          const began = Date.now(); button.click(); return (await when(selector, text)) - began }"""
        return float(self.page.locator(button).first.evaluate(script, [selector, text])) / 1_000

    def switch(self, page: str, selector: str) -> float:
        """Seconds from a click on its link in the sidebar, once the page before has settled."""
        self.page.locator("[data-test-script-state=notRunning]").wait_for()
        self.rest(0.5)
        script = """async (link, [page, selector]) => {
          for (const root of roots()) for (const old of root.querySelectorAll(selector)) old.dataset.old = ""
          const began = Date.now(); link.click()
          return Math.max(...await Promise.all([when("h1", page), when(`${selector}:not([data-old])`)])) - began }"""
        link = self.page.get_by_test_id("stSidebar").get_by_role("link", name=page).first
        return float(link.evaluate(script, [page, selector])) / 1_000

    def expect(self, title: str, selector: str = ROW) -> None:
        self.page.evaluate("([selector, text]) => { window.shown = when(selector, text) }", [selector, title])

    def shown_at(self) -> float:
        return float(self.page.evaluate("shown")) / 1_000

    def rest(self, seconds: float) -> None:
        self.page.wait_for_timeout(1_000 * seconds)

    def close(self) -> None:
        self.page.context.close()
