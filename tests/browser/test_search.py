from playwright.sync_api import expect

from paseo_ops import clock
from paseo_ops.todos.model import Todo
from paseo_ops.todos.store import TodoStore
from paseo_ops.turns.journal import Journal
from paseo_ops.turns.model import Turn, TurnOutcome
from tests.support.fleets import add

REPLY = "I changed **round_tax** in `billing/tax.py`. <img src=x> It now rounds half to even."


def test_a_viewer_finds_past_work_and_opens_its_turn_without_waking_the_agent(run, sim, visit, data, database):
    agent, now = add(sim, "Billing"), clock.now()
    sim.do(agent.close)
    closed = Turn(
        agent.id, TurnOutcome.COMPLETED, now, now, prompt="Mend the cents", last_message=REPLY, agent_name="Billing"
    )
    deleted = Turn(
        "gone", TurnOutcome.FAILED, now, now, error="No tax table", agent_name="Importer", project="/srv/shop"
    )
    Journal(database).add([closed, deleted])
    TodoStore(data).add([Todo(title="Invoices", notes="Mind the tax.")])
    tab = visit(run(sim, PASEO_OPS_VIEWER_PASSWORD="to look"))
    tab.sign_in("Vic", "to look")
    tab.settled()
    keys, options = tab.page.keyboard, tab.page.get_by_role("option")

    def search(text):
        keys.press("Control+k")
        keys.type(text)

    search("tax")
    expect(tab.page.locator("[role=option] mark")).to_have_count(4)
    expect(options.filter(has_text="Invoices")).to_contain_text("Mind the tax.")
    expect(options.filter(has_text="Billing")).to_contain_text(f"{now.astimezone():%Y-%m-%d}")
    expect(options.filter(has_text="Billing")).to_contain_text("<img src=x>")
    options.filter(has_text="Importer").click()
    expect(tab.main).to_contain_text("No tax table")
    expect(tab.main).to_contain_text("It was deleted")
    tab.settled()

    search("billing/tax.py\n")
    expect(tab.main.get_by_role("heading", level=1)).to_have_text("Billing")
    expect(tab.main).to_contain_text("Mend the cents")
    expect(tab.main.locator("strong", has_text="round_tax")).to_be_visible()
    tab.press("Whole conversation")
    expect(tab.main).not_to_contain_text("Turn of")
    assert not agent.loaded

    tab.page.goto(f"/agent?id={agent.id}&turn=99999999999999999999")
    expect(tab.main).to_contain_text("The journal has no such turn.")
