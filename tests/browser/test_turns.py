from playwright.sync_api import expect

from tests.support.fleets import add
from tests.support.launching import WORK
from tests.support.waiting import until


def test_after_a_restart_each_interrupted_agent_is_one_row_that_offers_the_way_on(sim, run, visit):
    busy = add(sim, "Rebuild the checkout", script=WORK, megabytes=1)
    asking = add(sim, "Ship the release", script="@ask make deploy", megabytes=1)
    add(sim, "Upgrade React", config={"provider": "claude"}, script="@fail 429 Please try again in 3 hours.")
    tab = visit(run(sim))
    expect(tab.row("Upgrade React")).to_contain_text("Limit reached; it resets in")
    expect(tab.row("Ship the release")).to_contain_text("Needs input")
    sim.restart()
    expect(tab.row("Rebuild the checkout")).to_contain_text("Cut off")
    expect(tab.row("Ship the release")).to_contain_text("Request dropped")
    expect(tab.row("Ship the release")).to_contain_text("make deploy")
    expect(tab.titles()).to_have_count(3)
    for agent, words in ((busy, "was cut off"), (asking, "ask again")):
        tab.act(agent.record["title"], "Nudge")
        tab.confirm("Send", "Message sent.")
        until(lambda agent=agent: not agent.turn_id)
        assert words in agent.rows[-2]["item"]["text"]
        expect(tab.row(agent.record["title"])).to_contain_text("Ready")
