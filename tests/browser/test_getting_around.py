import re
from itertools import count

from playwright.sync_api import expect

from tests.support.fleets import add, tell
from tests.support.launching import WORK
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
    tab.choose("Project", "shop")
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
    expect(tab.main).to_contain_text("Nothing is done yet.")
    tab.go("Todos")
    expect(tab.main).to_contain_text("Nothing is open.")
    crews.click()
    expect(tab.sidebar.locator(".title")).to_have_count(0)


def test_a_page_says_when_either_of_its_connections_hangs_and_recovers_by_itself(run, sim, visit):
    agent = add(sim)
    tab = visit(run(sim), "about:blank")
    page, hung = tab.page, set()

    def relay(socket):
        hung.discard("socket")
        socket.connect_to_server().on_message(lambda message: "socket" in hung or socket.send(message))

    def after_a_while(condition):
        """The page's clock runs ahead, by less than a poll's time-out at a step."""
        until(lambda: page.clock.fast_forward(2_000) or page.wait_for_timeout(100) or condition())

    page.clock.install()
    page.route_web_socket("**/_stcore/stream", relay)
    page.route("**/_ops/revisions*", lambda route: "poll" in hung or route.continue_())
    page.goto("/")
    calm, warning = page.get_by_text("Nobody needs you"), page.get_by_role("alert").filter(has_text="Not up to date")
    expect(calm).to_be_visible()

    hung.add("poll")
    after_a_while(warning.count)
    expect(warning).to_contain_text(re.compile(r"no connection.*from \d+ s ago"))
    expect(calm).to_be_hidden()
    expect(page).to_have_title(re.compile(r"^\(\?\) Inbox"))
    hung.clear()
    after_a_while(calm.is_visible)
    expect(page).to_have_title(re.compile("^Inbox"))

    # From here the page's time moves only in steps, which cannot pass over the 4 s between warning and reloading.
    times = count(int(page.evaluate("Date.now()") / 1_000) + 1, 3)
    page.clock.set_fixed_time(next(times))
    hung.add("socket")
    tell(sim, agent, "@ask ls")

    def step():
        page.wait_for_event("requestfinished")
        if not (warned := warning.filter(has_text="stopped redrawing").count()):
            page.clock.set_fixed_time(next(times))
        return warned

    until(step, 60)
    page.clock.set_fixed_time(next(times) + 5)
    expect(tab.row("Lead")).to_contain_text("Needs input")
    expect(warning).to_be_hidden()
