"""Takes the manual's pictures from the demo, in Chromium."""

import io
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

IMAGES = Path(__file__).parents[1] / "docs" / "images"
WIDTH = 1440
TIMEOUT_SECONDS = 60


@contextmanager
def demo() -> Iterator[str]:
    """Serves the demo on a free port, and yields its address."""
    command = [str(Path(sys.executable).with_name("paseo-ops")), "demo", "--server.port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            yield f"http://127.0.0.1:{listening_port(psutil.Process(server.pid))}"
        finally:
            server.terminate()


def listening_port(server: psutil.Process) -> int:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        for connection in server.net_connections():
            if connection.status == psutil.CONN_LISTEN:
                return connection.laddr.port
        time.sleep(0.1)
    raise TimeoutError("The demo did not start.")


def capture(page: Page, name: str, height: int, *awaited: str) -> None:
    """Saves the page once it shows each awaited text, which for some means that a background worker has finished."""
    page.set_viewport_size({"width": WIDTH, "height": height})
    for text in awaited:
        expect(page.get_by_text(text).first).to_be_visible(timeout=TIMEOUT_SECONDS * 1_000)
    page.mouse.move(WIDTH - 1, 0)
    page.wait_for_load_state("networkidle")
    picture = Image.open(io.BytesIO(page.screenshot(animations="disabled"))).convert("RGB")
    # A palette cuts the file to about a third. The k-means pass keeps the rarer colours true.
    picture.quantize(kmeans=1).save(IMAGES / f"{name}.png", optimize=True)


def main() -> None:
    with demo() as url, sync_playwright() as playwright:
        # Grey antialiasing makes smaller files, which also scale without coloured fringes.
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-lcd-text"])
        page = browser.new_page(base_url=url)
        page.goto("/")
        capture(page, "inbox", 775, "Check failed", "Looping", "use no CPU")
        page.goto("/?state=review")
        capture(page, "to-review", 450, "Check passed", "Conflicts")
        page.get_by_text("Review changes").first.click()
        capture(page, "changes", 820, "class Coupon")
        page.goto("/todos")
        capture(page, "todos", 820, "Export orders")
        page.goto("/memory")
        capture(page, "memory", 815, "Can close", "400 MiB")


if __name__ == "__main__":
    main()
