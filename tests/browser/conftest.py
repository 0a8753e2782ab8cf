import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from paseo_ops.storage.settings import SettingsStore
from tests.support.tab import Tab

TIMEOUT_MS = 30_000
expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="package")
def chromium():
    """The headless shell, which takes a fifth less CPU than the whole browser; else that; else Playwright's own."""
    path = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    with sync_playwright() as playwright:
        no_gpu = ["--disable-gpu", "--disable-software-rasterizer"]  # Emulating one costs a sixth of each test.
        yield playwright.chromium.launch(executable_path=path, args=no_gpu)


@pytest.fixture
def settings(data):
    def change(**fields):
        SettingsStore(data).change(lambda _: fields)

    change(memory_floor_mb=0)  # The host's own free memory must decide nothing.
    change(sample_seconds=3_600)  # Or a slow test's working agents, which have no process, would be found dead.
    return change


@pytest.fixture
def visit(chromium, cleanup, settings):
    """Opens a page in a browser profile of its own. A script error, or a request to anywhere else, fails the test."""

    def open_tab(server, path="/", **options):
        usual = {"viewport": {"width": 1280, "height": 1100}, "reduced_motion": "reduce"}
        context = chromium.new_context(base_url=server.url, **usual | options)
        context.set_default_timeout(TIMEOUT_MS)
        tab = Tab(context.new_page(), server.url)
        cleanup.callback(close, tab)
        tab.page.goto(path)
        return tab

    def close(tab):
        tab.page.context.close()
        assert tab.faults == []

    return open_tab
