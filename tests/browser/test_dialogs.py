from playwright.sync_api import expect

from tests.support.fleets import add
from tests.support.waiting import until


def test_a_click_in_a_dialog_counts_when_it_arrives_together_with_a_redraw_of_the_list_behind(run, sim, visit):
    add(sim)
    tab, held, holding = visit(run(sim), "about:blank"), [], []

    def relay(socket):
        server = socket.connect_to_server()
        socket.on_message(lambda frame: held.append((server, frame)) if holding else server.send(frame))

    def hold_until(count):
        until(lambda: tab.page.evaluate("true") and len(held) >= count)  # Playwright relays only during a call.

    tab.page.route_web_socket("**/_stcore/stream", relay)
    tab.page.goto("/crew")
    tab.act("Lead", "Nudge")
    expect(tab.dialog.get_by_role("button", name="Send")).to_be_visible()
    tab.settled()
    holding.append(True)
    add(sim, "Asker", script="@ask ls")
    hold_until(2)  # The sidebar and the list ask to be redrawn.
    tab.dialog.get_by_role("button", name="Send").click()
    hold_until(len(held) + 1)
    holding.clear()
    for server, frame in held:
        server.send(frame)
    tab.toasted("Message sent")
