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


def test_tab_reaches_copy_and_a_refusal_gives_the_focus_back_to_the_field(run, sim, visit):
    add(sim), add(sim, "Asking", script="@ask make deploy")
    tab = visit(run(sim), "/crew")
    tab.act("Asking", "Answer")
    copy, allow = tab.dialog.get_by_role("button", name="Copy"), tab.dialog.get_by_role("button", name="Allow").first
    expect(copy).to_be_visible()
    allow.press("Shift+Tab")
    expect(copy).to_be_focused()
    tab.page.keyboard.press("Tab")
    expect(allow).to_be_focused()
    tab.cancel()

    tab.act("Lead", "Nudge")
    tab.dialog.get_by_role("textbox").fill(" ")
    tab.page.keyboard.press("Control+Enter")
    expect(tab.dialog).to_contain_text("Write a message first.")
    expect(tab.dialog.get_by_role("textbox")).to_be_focused()
