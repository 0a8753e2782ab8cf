import re
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.fleets import add, tell
from tests.support.launching import WORK
from tests.support.tab import Tab
from tests.support.waiting import until


def test_an_explicit_destination_wins_and_a_search_stays_where_it_was_typed(run, sim, visit, settings):
    lead = add(sim, "Lead")
    add(sim, "Helper", lead, script=WORK, megabytes=1)  # With no process, a slow run would find it dead.
    settings(auto_open=True)
    tab = visit(run(sim), "/?q=nothing")
    search = tab.page.get_by_label("Search", exact=True)
    expect(search).to_have_value("nothing")
    add(sim, "Waiting its turn", workspace="docs", script="@fail Now")
    steps = tab.page.evaluate("history.length")
    search.fill("")
    expect(tab.titles()).to_have_text(["Waiting its turn"])
    tab.tile("Failed or dead").click()
    expect(tab.page).to_have_url(re.compile(r"/\?state=failed$"))
    expect(search).to_have_value("")
    assert tab.page.evaluate("history.length") == steps + 1
    tab.filter_by("Project", "shop")
    expect(tab.titles()).to_have_text([])
    search.fill("hides all")
    expect(tab.page).to_have_url(re.compile("q=hides"))

    tab.sidebar.get_by_text("Active crews: 1").click()
    jump = tab.sidebar.get_by_role("button", name="Lead")
    jump.click()
    expect(tab.titles()).to_have_text(["Lead", "Helper"])
    tab.act("Lead", "Fold")
    expect(tab.titles()).to_have_text(["Lead"])
    search.fill("hides all")
    expect(tab.titles()).to_have_text([])
    jump.click()
    expect(tab.titles()).to_have_text(["Lead", "Helper"])
    expect(search).to_have_value("")

    tab.tile("Closed").click()
    search.fill("hides all")
    expect(tab.page).to_have_url(re.compile("q=hides"))
    add(sim, "Newcomer", workspace="api")
    expect(tab.titles()).to_have_text(["Newcomer"])
    expect(search).to_have_value("")
    search.fill("new")
    expect(tab.page).to_have_url(re.compile("q=new"))
    tab.go("Todos")
    expect(search).to_have_value("")
    tab.page.go_back()
    expect(search).to_have_value("new")


def test_the_sidebar_keeps_the_focus_and_its_open_list_while_counts_and_pages_change(run, sim, visit):
    add(sim, "Helper", add(sim, "Lead"), script=WORK, megabytes=1)
    tab = visit(run(sim), "/todos?show=Done")
    crews, inbox = tab.sidebar.get_by_role("button", name="Active crews"), tab.sidebar.get_by_role("link", name="Inbox")
    crews.press("Enter")
    expect(crews).to_have_attribute("aria-expanded", "true")
    inbox.focus()
    add(sim, "Asker", add(sim, "Other lead"), script="@ask make")
    expect(tab.sidebar.locator(".title")).to_have_text(["Other lead", "Lead"])
    expect(inbox).to_contain_text("1")

    tab.page.keyboard.press("Enter")
    expect(tab.titles()).to_have_text(["Asker"])
    expect(inbox).to_have_attribute("aria-current", "page")
    expect(crews).to_have_attribute("aria-expanded", "true")
    tab.page.go_back()
    expect(tab.main).to_contain_text("No todo matches.")
    tab.go("Todos")
    expect(tab.main).to_contain_text("Nothing is open.")
    crews.click()
    expect(tab.sidebar.locator(".title")).to_have_count(0)


def test_back_returns_to_the_same_search_filter_and_scroll(run, sim, visit):
    for number in range(120):
        add(sim, f"Worker {number:03}", status="closed")
    add(sim, "Other", status="closed")
    tab = visit(run(sim), "/crew")
    search = tab.page.get_by_label("Search", exact=True)
    tab.tile("Closed").click()
    expect(tab.page).to_have_url(re.compile("state=closed"))
    search.fill("worker")
    tab.press("Show 20 more")
    expect(tab.titles()).to_have_count(120)
    title = tab.titles().nth(110)
    title.click(trial=True)
    name, address, place = title.inner_text(), tab.page.url, title.bounding_box()["y"]
    title.click()
    expect(tab.main.get_by_role("heading", level=1)).to_have_text(name)

    tab.page.go_back()
    expect(search).to_have_value("worker")
    expect(tab.tile("Closed")).to_have_attribute("aria-pressed", "true")
    expect(title).to_be_in_viewport()
    until(lambda: abs(title.bounding_box()["y"] - place) < 2)
    assert tab.page.url == address


def test_a_page_says_when_either_of_its_connections_hangs_and_catches_up_by_itself(run, sim, visit):
    agent = add(sim)
    tab = visit(run(sim), "about:blank")
    page, hung = tab.page, set()

    def relay(socket):
        name = "feed" if "/_ops/" in socket.url else "streamlit"
        socket.connect_to_server().on_message(lambda message: name in hung or socket.send(message))

    def after_a_while(condition):
        until(lambda: page.clock.fast_forward(2_000) or page.wait_for_timeout(100) or condition())

    page.clock.install()
    page.route_web_socket(re.compile("/_stcore/stream|/_ops/feed"), relay)
    page.goto("/")
    calm, warning = page.get_by_text("Nobody needs you"), page.get_by_role("alert").filter(has_text="Not up to date")
    expect(calm).to_be_visible()

    hung.add("feed")
    tell(sim, agent, "@ask ls")
    after_a_while(warning.count)
    expect(warning).to_contain_text(re.compile(r"no connection.*from \d+ s ago"))
    expect(calm).to_be_hidden()
    expect(page).to_have_title(re.compile(r"^\(\?\) Inbox"))
    hung.clear()
    after_a_while(tab.row("Lead").count)
    expect(page).to_have_title(re.compile(r"^\(1\) Inbox"))

    hung.add("streamlit")
    tab.act("Lead", "Answer")
    after_a_while(page.get_by_role("alert").filter(has_text="did not get through").count)


def test_ten_tabs_stay_live_and_a_hidden_one_is_sent_only_its_count(run, sim, visit):
    agent, server = add(sim), run(sim)
    hidden = visit(server, "about:blank")
    received = []

    def listen(socket):
        if "/_ops/" in socket.url:
            socket.on("framereceived", lambda frame: received.append(frame))

    hidden.page.on("websocket", listen)
    tabs = [hidden, *(Tab(hidden.page.context.new_page(), server.url) for _ in range(9))]
    for tab in tabs:
        tab.page.goto("/crew")
        expect(tab.row("Lead")).to_be_visible()

    def hide(is_hidden):
        """Headless Chromium shows every tab."""
        hidden.page.evaluate(
            """value => { Object.defineProperty(document, "hidden", { value, configurable: true })
            document.dispatchEvent(new Event("visibilitychange")) }""",
            is_hidden,
        )

    hide(True)
    tell(sim, agent, "@ask make deploy")
    for tab in tabs[1:]:
        expect(tab.row("Lead")).to_contain_text("make deploy")
    expect(hidden.page).to_have_title(re.compile(r"^\(1\) Crew"))
    assert "make deploy" not in "".join(received)
    hide(False)
    expect(hidden.row("Lead")).to_contain_text("make deploy")


def test_a_page_carries_on_after_the_server_restarts(run, sim, visit):
    agent, first = add(sim), run(sim)
    tab = visit(first, "/crew?q=lead")
    expect(tab.row("Lead")).to_contain_text("Idle")
    first.kill()
    tell(sim, agent, "@ask make deploy")
    run(sim, port=urlsplit(first.url).port)
    expect(tab.row("Lead")).to_contain_text("make deploy")
    expect(tab.page.locator("[data-test-connection-state=CONNECTED]")).to_be_attached()
    tab.act("Lead", "Answer")
    tab.confirm("Allow once", "Answered")
    expect(tab.page.get_by_label("Search", exact=True)).to_have_value("lead")
