import json
import re

from playwright.sync_api import expect

from paseo_ops.todos.model import Subtask, Todo
from paseo_ops.todos.store import TodoStore
from tests.support.fleets import add
from tests.support.launching import PRESET
from tests.support.receiver import Receiver
from tests.support.tab import Tab

PASSWORDS = {"PASEO_OPS_PASSWORD": "to act", "PASEO_OPS_VIEWER_PASSWORD": "to look"}


def test_a_sign_in_survives_a_reload_and_signing_out_ends_every_tab(run, sim, visit):
    server = run(sim, **PASSWORDS)
    tab = visit(server, "/memory")
    tab.sign_in("Ada", "to act")
    tab.page.reload()
    expect(tab.main.get_by_role("heading", level=1)).to_have_text("Memory")
    other = Tab(tab.page.context.new_page(), server.url)
    other.page.goto("/activity")
    expect(other.row("Sign in")).to_contain_text("Ada")
    tab.press("Sign out")
    for each in (tab, other):
        expect(each.page.get_by_label("Password")).to_be_visible()


def test_a_second_sign_in_takes_over_every_tab_and_back_after_signing_out_leads_to_the_form(run, sim, visit):
    server = run(sim, **PASSWORDS)
    first = visit(server, "/login")
    second = Tab(first.page.context.new_page(), server.url)
    second.page.goto("/login")
    first.sign_in("Ada", "to act")
    first.go("Todos")
    second.sign_in("Vic", "to look")
    expect(first.sidebar).to_contain_text("Vic · viewer")
    first.go("Crew")
    first.press("Sign out")
    for each in (first, second):
        expect(each.page.get_by_label("Password")).to_be_visible()
    first.page.go_back()
    first.sign_in("Ada", "to act")


def test_a_viewer_who_forges_a_trigger_is_refused_and_logged(run, sim, visit, data):
    agent = add(sim, script="@ask deploy --token hunter2")
    sim.do(agent.spawn, "claude", 1)
    TodoStore(data).add([todo := Todo(title="Untouched")])
    tab = visit(run(sim, **PASSWORDS))
    tab.sign_in("Vic", "to look")
    expect(tab.row("Lead")).to_contain_text("Has a tool request")
    expect(tab.main).not_to_contain_text(re.compile("hunter2|Answer|Nudge|Archive"))

    request_id = agent.record["pendingPermissions"][0]["id"]
    forgeries = (["answer", agent.id, request_id], ["leftovers", agent.id], ["complete", todo.id])
    for count, forged in enumerate(forgeries, 1):
        click = json.dumps({"command": forged[0], "ids": forged[1:]})
        tab.tile("Requests").evaluate("(tile, click) => { tile.dataset.click = click; tile.click() }", click)
        log = Tab(tab.page.context.new_page(), "")
        log.page.goto("/activity?q=refused+vic")
        expect(log.titles()).to_have_count(count)
        log.page.close()
    expect(tab.dialog).to_be_hidden()
    tab.go("Settings")
    expect(tab.page.get_by_role("button", name="Save").first).to_be_disabled()
    assert (agent.responses, TodoStore(data).items[todo.id].done) == ([], False)


def test_text_from_agents_and_people_stays_text_everywhere(run, sim, visit, data, settings, cleanup, tmp_path):
    listener = cleanup.enter_context(Receiver())
    url = f"http://127.0.0.1:{listener.server_port}"
    text = f"![x]({url}/a) <img src={url}/b> [y]({url}/c) {url}/d **z** -> :smile: $q$"
    workspace = sim.do(sim.world.add_workspace, "/srv/a", f"<a href='{url}'>w</a>{text}")

    def agent(title, script):
        made = sim.do(sim.world.add_agent, workspace, f"{title} {text}", megabytes=1, config={"model": text})
        sim.do(sim.world.message, made, script)
        return made

    actions = [{"id": "a", "label": f"Go {text}", "behavior": "allow"}]
    questions = [
        {"header": f"{multi}{text}", "question": text, "allowOther": True, "multiSelect": multi}
        | {"options": [{"label": text, "description": text}]}
        for multi in (True, False)
    ]
    tool = {"name": text, "title": text, "description": text, "input": {text: [text]}, "actions": actions}
    lead = agent("Tool", f"@request {json.dumps(tool)}")
    sim.do(sim.world.add_agent, workspace, "Makes it a crew, for the sidebar", lead, status="closed")
    agent("Question", f"@request {json.dumps({'kind': 'question', 'input': {'questions': questions}})}")
    agent("Failure", f"@say {text}\n@fail {text}")
    settings(presets=(PRESET.model_copy(update={"label": text[:100]}),))
    TodoStore(data).add([Todo(title=f"Todo {text}", notes=text, project=f"/{text}", subtasks=(Subtask(title=text),))])
    # Without the page's own policy, which would hide a fault behind its backstop.
    tab = visit(run(sim, **PASSWORDS), bypass_csp=True)
    tab.sign_in(f"![n]({url}/n)", "to act")

    def check(place, expected=text):
        expect(place).to_contain_text(expected)
        tab.settled()
        assert tab.page.locator(f"a[href*='{url}'], img[src*='{url}']").count() == 0

    tab.sidebar.get_by_text("Active crews").click()
    check(tab.sidebar)
    for title, label in (("Question", "Answer"), ("Failure", "Nudge"), ("Failure", "Archive"), ("Tool", "Answer")):
        tab.act(title, label)
        check(tab.dialog.get_by_role("button", name="Cancel"), "Cancel")
        check(tab.dialog)
        tab.cancel()
    tab.act("Tool", "Answer")
    tab.dialog.get_by_role("button", name="Go").click()
    check(tab.dialog.locator(".legend"), "Answered: Allow")
    tab.cancel()
    tab.go("Crew")
    tab.row("Failure").locator(".title").click()
    # A conversation is Markdown, so its addresses are links. Nothing is fetched from them.
    expect(tab.main.get_by_role("heading", level=1)).to_contain_text(f"Failure ![x]({url}/a) <img")
    expect(tab.main.locator(".is-reply").first).to_contain_text("<img")
    expect(tab.main.locator(".passage img")).to_have_count(0)
    tab.go("Memory")
    check(tab.main.locator(".st-key-now .ytick"), "<a href=")
    tab.main.locator(".st-key-now .bars .point").first.hover(force=True)
    check(tab.main.locator(".st-key-now .hovertext"), "<img")
    tab.go("Todos")
    tab.row("Todo").locator(".title").click()
    check(tab.row("Todo").locator(".block").first)
    tab.act("Todo", "Launch")
    tab.dialog.get_by_role("button", name="Launch").click()
    check(tab.dialog.get_by_role("alert"), "There is no directory /![x]")
    tab.cancel()
    tab.go("Activity")
    check(tab.row("Answer"))
    assert listener.fetched == []
