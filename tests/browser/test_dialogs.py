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


def test_what_was_typed_in_a_dialog_is_handed_back_after_the_connection_was_lost(run, sim, visit):
    add(sim)
    tab, sockets = visit(run(sim), "about:blank"), []
    page, rescue = tab.page, tab.page.get_by_role("dialog", name="A lost connection")
    page.route_web_socket("**/_stcore/stream", lambda socket: sockets.append(socket) or socket.connect_to_server())
    page.goto("/crew")
    tab.act("Lead", "Nudge")
    tab.dialog.get_by_role("textbox").fill("Never mind")
    tab.cancel()

    tab.act("Lead", "Nudge")
    tab.dialog.get_by_role("textbox").fill("A long explanation")
    sockets[-1].close()
    expect(rescue.get_by_role("textbox", name="Message")).to_have_value("A long explanation")
