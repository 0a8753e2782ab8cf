import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from paseo_ops.storage.settings import SettingsStore
from tests.support.tab import Tab

PATIENCE_MS = 12_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def chromium():
    """The one on PATH, or else Playwright's own."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def settings(data):
    def change(**fields):
        SettingsStore(data).change(lambda _: fields)

    change(memory_floor_mb=0)  # The host's own free memory must decide nothing.
    return change


@pytest.fixture
def visit(chromium, cleanup, settings):
    """Opens a page in a browser profile of its own. A script error, or a request to anywhere else, fails the test."""

    def open_tab(server, path="/", **options):
        context = chromium.new_context(base_url=server.url, **{"viewport": {"width": 1280, "height": 1400}} | options)
        context.set_default_timeout(PATIENCE_MS)
        tab = Tab(context.new_page(), server.url)
        cleanup.callback(close, tab)
        tab.page.goto(path)
        return tab

    def close(tab):
        tab.page.context.close()
        assert tab.faults == []

    return open_tab
