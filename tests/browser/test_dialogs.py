from playwright.sync_api import expect

from tests.support.fleets import add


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
