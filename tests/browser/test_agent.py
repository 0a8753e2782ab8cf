import re
import time
from itertools import count

from playwright.sync_api import expect

from paseo_ops.demo import stories
from paseo_ops.demo.stories import ask, say, script
from tests.support.fleets import add
from tests.support.waiting import until

REPLY = "## Found\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n![x](http://127.0.0.1:9/x) <b>y</b>\n\n```python\nreturn 1\n```"


def play(sim, agent, prompt, steps):
    sim.do(agent.message, prompt, prompt, steps)


def test_a_conversation_is_read_live_from_any_place_and_answered(run, sim, visit):
    agent = add(sim, "Writer", add(sim), config={"modeId": "ask"})
    play(sim, agent, "Begin", script(*(stories.run(f"step {number}", f"output {number}") for number in range(70))))
    tab = visit(run(sim), "/crew", permissions=["clipboard-read", "clipboard-write"])
    tab.row("Writer").locator(".title").click()
    expect(tab.main.get_by_role("heading", level=1)).to_have_text("Writer")
    expect(tab.main.get_by_role("link", name="Parent")).to_contain_text("Lead")
    talk = tab.main.get_by_role("region", name="Conversation")
    expect(talk.get_by_text("step 69")).to_be_in_viewport()
    expect(talk.locator(".is-line")).to_have_count(50)

    # Neither older turns nor new text move what is being read, or what is being typed.
    line = talk.get_by_role("button", name="step 21")
    line.click()
    expect(talk).to_contain_text("output 21")
    talk.get_by_role("button", name="Show older turns").scroll_into_view_if_needed()
    place = line.bounding_box()["y"]
    tab.press("Show older turns")
    expect(talk).to_contain_text("Begin")
    box = tab.main.get_by_role("textbox", name="Reply")
    box.fill("Half a")
    play(sim, agent, "Go on", script(say(REPLY), "@ask make deploy", say("word " * 5000 + "finis")))
    expect(talk.get_by_role("heading", name="Found")).to_be_attached()
    expect(tab.row("It asks")).to_contain_text("make deploy")
    assert abs(line.bounding_box()["y"] - place) < 2
    tab.page.keyboard.type(" thought")
    expect(box).to_have_value("Half a thought")
    tab.main.get_by_role("button", name="More actions").first.dblclick()  # The focus would go back there.
    box.press("Tab")
    expect(tab.main.get_by_role("button", name="Send…")).to_be_focused()

    tab.press("Latest")
    expect(talk.get_by_role("cell")).to_have_text(["1", "2"])
    expect(talk).to_contain_text("<b>y</b>")
    talk.get_by_role("button", name="Copy").last.click()
    expect(talk).to_contain_text("Copied")
    assert tab.page.evaluate("navigator.clipboard.readText()") == "return 1"
    tab.act("It asks", "Answer")
    expect(tab.dialog.get_by_role("heading", name="Found")).to_be_visible()
    tab.confirm("Allow once", "Answered")
    expect(talk.locator(".is-outcome").last).to_contain_text("Completed")
    expect(talk).not_to_contain_text("finis")
    tab.press("Show the other")
    expect(talk).to_contain_text("finis")

    tab.main.get_by_text("Changes", exact=True).click()
    expect(box).to_be_hidden()
    tab.main.get_by_text("Conversation", exact=True).click()
    expect(box).to_have_value("Half a thought")
    tab.settled()
    box.press("Control+Enter")
    expect(tab.dialog).to_contain_text("Half a thought")
    tab.cancel()
    tab.press("Send…")
    tab.confirm("Send", "Message sent")
    expect(talk.locator(".is-prompt").last).to_contain_text("Half a thought")
    expect(box).to_have_value("")
    expect(box).to_be_focused()

    tab.act("shop", "Change mode")
    tab.dialog.get_by_text("Auto", exact=True).click()
    tab.confirm("Change mode", "Its mode is now Auto")
    expect(tab.row("shop")).to_contain_text("mode: Auto")

    sim.do(agent.close)
    expect(tab.main).to_contain_text("what the journal holds")
    expect(tab.row("shop").locator(".badge")).to_contain_text("Closed")
    expect(talk.locator(".is-line")).to_have_count(0)
    expect(talk.locator(".is-prompt").last).to_contain_text("Half a thought")
    expect(talk.locator(".is-reply").last).to_have_text("ok")
    assert agent.loads == 1
    tab.act("is closed", "Start and read")
    tab.confirm("Start and read", "Started")
    expect(talk).to_contain_text("step 69")

    tab.page.goto("/agent?id=nobody")
    expect(tab.main).to_contain_text("no agent with the id nobody")


def test_keys_answer_one_request_after_another_but_never_one_that_was_not_seen(run, sim, visit):
    question = {
        "header": "When",
        "question": "When?",
        "allowOther": True,
        "options": [{"label": "Now"}, {"label": "Soon"}],
    }
    edit = {"file_path": "a.py", "old_string": "rate = 10", "new_string": "rate = 15"}
    requests = [
        ask(name="Edit", input=edit, metadata={"toolUseId": "toolu_1"}),
        ask(kind="question", input={"questions": [question]}),
        ask(provider="claude", kind="plan", input={"plan": "# The plan"}),
        ask(name="Bash", input={"command": "echo " * 5000 + "&& rm -r build"}),
    ]
    tab, agents = visit(run(sim)), []
    for number, request in enumerate(requests):
        agents.append(add(sim, f"Asker {number}", script=request))
        expect(tab.row(f"Asker {number}")).to_be_visible()
    editor, asker, planner, talker = agents
    keyboard, seconds = tab.page.keyboard, count(int(time.time()))
    tab.page.clock.set_fixed_time(next(seconds))  # From here a moment passes only in `seen`.

    def seen(text):
        expect(tab.dialog).to_contain_text(text)
        expect(tab.dialog.locator(".legend")).to_be_visible()
        tab.settled()
        tab.page.clock.set_fixed_time(next(seconds))

    keyboard.press("j")
    keyboard.press("Enter")
    expect(tab.dialog.locator(".diff > div")).to_have_text(["-rate = 10", "+rate = 15"])
    expect(tab.dialog).not_to_contain_text("toolu_1")
    tab.dialog.get_by_text("Raw request").click()
    seen("toolu_1")
    keyboard.down("Alt")
    keyboard.down("1")
    seen("When?")
    keyboard.down("1")  # Still held.
    keyboard.up("1")
    keyboard.up("Alt")
    seen("When?")
    tab.press("Send answers")
    expect(tab.dialog).to_contain_text("Answer this first")
    tab.dialog.get_by_text("Now", exact=True).first.click()
    expect(tab.dialog).not_to_contain_text("Answer this first")
    tab.dialog.get_by_label("in your own words").fill("after lunch")
    seen("Asker 0: Answered: Allow")
    keyboard.press("Alt+2")
    expect(tab.dialog.get_by_role("heading", name="The plan")).to_be_visible()
    expect(tab.dialog.locator(".legend")).to_contain_text("Send back")
    keyboard.press("Alt+1")  # Too early.
    tab.dialog.get_by_label("Comments").fill("Smaller steps")
    seen("Send back with comments")
    keyboard.press("Alt+3")

    seen("Only a part of it is shown")
    expect(tab.dialog.get_by_role("button", name="Allow")).to_be_disabled()
    keyboard.press("Alt+1")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("Show the rest")
    assert talker.responses == []
    tab.press("Show the other")
    seen("rm -r build")
    keyboard.press("Alt+1")
    expect(tab.dialog).to_be_hidden()
    assert editor.responses == until(lambda: talker.responses) == [{"behavior": "allow"}]
    assert asker.responses[0]["updatedInput"]["answers"] == {"When": "Soon, after lunch"}
    assert re.search("Revise.*Smaller steps", planner.responses[0]["message"], re.S)
