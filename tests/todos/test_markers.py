import cProfile
import json
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from paseo_ops.todos.markers import MarkerReport, read
from tests.support.samples import FIXTURES

CASES = json.loads((FIXTURES / "marker-cases.json").read_text())
DONE = "TODO-STATUS: DONE"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_the_documented_cases_give_their_status(case):
    report = read(case["messages"])
    assert (report.status, report.reason) == (case["status"], case.get("reason", ""))


@pytest.mark.parametrize(
    "message",
    [
        f"**{DONE}**",
        f"_{DONE}_",
        f"**`{DONE}`**",
        "**TODO-STATUS**: DONE",
        "TODO-STATUS: **DONE**",
        "TODO-STATUS: `DONE`",
        "**TODO-STATUS:** **DONE**",
        "TODO-STATUS:DONE",
        f"- {DONE}",
        f"* **{DONE}**",
        f"3. {DONE}",
        f"Shipped.\r\n  {DONE}  \r\n",
        f"```\nmake test\n```\n{DONE}",
        f"> all green\n\n{DONE}",
        f"- tests pass\n{DONE}",
        f"{DONE}\n\nAnything else?",
        f"{DONE}\n{DONE}",
    ],
)
def test_emphasis_bullets_and_neighbours_do_not_hide_a_done(message):
    assert read([message]).status == "done"


@pytest.mark.parametrize(
    "message",
    [
        "todo-status: done",
        "TODO-STATUS: NOT DONE",
        f"{DONE}?",
        f"~~{DONE}~~",
        f'"{DONE}"',
        f"- [ ] {DONE}",
        f"~~~\n{DONE}\n~~~",
        f"```\n{DONE}",
        f"````md\n```\n{DONE}\n```\n````",
        f"1. It prints:\n   ```\n   {DONE}\n   ```",
        f"It prints:\n\n    {DONE}",
        f"It prints:\n    {DONE}",
        f"It prints:\n    **{DONE}**",
        f"It prints:\n\t`{DONE}`",
        f"> You said:\n{DONE}",
        f"- > {DONE}",
        f"<!--\n{DONE}\n-->",
        f"<pre>\n\n{DONE}\n</pre>",
        f"Not yet\u2028{DONE}",
        f"{DONE}\nTODO-STATUS: BLOCKED: no key",
        f"TODO-STATUS: BLOCKED - no key\n{DONE}",
        "TODO-STATUS: BLOCKED: <reason>",
    ],
)
def test_code_quotations_and_doubt_give_no_status(message):
    assert read([message]) == MarkerReport()


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("TODO-STATUS: BLOCKED", ""),
        ("**TODO-STATUS: BLOCKED: no key**", "no key"),
        ("**TODO-STATUS: BLOCKED:** no key", "no key"),
        ("TODO-STATUS: **BLOCKED**: no key", "no key"),
        ("`TODO-STATUS: BLOCKED: no key`", "no key"),
        ("TODO-STATUS: BLOCKED: set `API_KEY`", "set `API_KEY`"),
    ],
)
def test_a_block_keeps_its_reason_and_its_line(line, reason):
    assert read([f"Sorry.\n\n{line}"]) == MarkerReport("blocked", reason, line)


def test_subtask_lines_count_in_every_message_in_order():
    messages = ["TODO-SUBTASK: Schema\n- TODO-SUBTASK: Schema > Index", "TODO-SUBTASK-DONE: schema", "Bye."]
    assert read(messages) == MarkerReport(subtasks=(("Schema", False), ("Schema > Index", False), ("schema", True)))


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("**TODO-SUBTASK: Add tests**", "Add tests"),
        ("**TODO-SUBTASK:** Add tests", "Add tests"),
        ("TODO-SUBTASK: **Add tests**", "Add tests"),
        ("TODO-SUBTASK: Rename `a` to `b`", "Rename `a` to `b`"),
        ("TODO-SUBTASK: `a` becomes `b`", "`a` becomes `b`"),
        ("TODO-SUBTASK: Delete build/*", "Delete build/*"),
        ("TODO-SUBTASK: __init__.py", "__init__.py"),
        ("TODO-SUBTASK: __pycache__", "__pycache__"),
    ],
)
def test_a_title_loses_the_emphasis_around_it_and_keeps_its_own(line, title):
    assert read([line]).subtasks == ((title, False),)


@pytest.mark.parametrize("line", ["TODO-SUBTASK:", "TODO-SUBTASK: <parent> > <title>", "> TODO-SUBTASK-DONE: Schema"])
def test_an_empty_placeholder_or_quoted_subtask_line_is_ignored(line):
    assert read([line]) == MarkerReport()


@given(st.lists(st.sampled_from([DONE, "```", "> ", "- ", "text", "", "<div>", "    ", "TODO-SUBTASK: a"])))
def test_nothing_inside_a_fence_or_a_quotation_is_a_marker(lines):
    assert read(["\n".join(["~~~~", *lines, "~~~~"])]) == MarkerReport()
    assert read(["\n".join(f"> {line}" for line in lines)]) == MarkerReport()


TANGLES = [
    "> # a\n",
    "b\n",
    "> ",
    "- ",
    "1. ",
    "    ",
    "```\n",
    "<div>\n",
    "[a]: (\n",
    "*`_",
    "<a> > ",
    "\n",
    "TODO-SUBTASK: ",
]


def calls(function, *args):
    """A measure of work that a busy machine does not change."""
    with cProfile.Profile() as profile:
        function(*args)
    return sum(entry.callcount for entry in profile.getstats())


@settings(max_examples=25)
@example(["> # a\n", "b\n"])
@given(st.lists(st.sampled_from(TANGLES), min_size=1, max_size=5))
def test_reading_is_bounded_on_any_text(pattern):
    with patch("paseo_ops.turns.own_lines.MAX_STEPS", 2_000):
        assert calls(read, ["".join(pattern) * 1_000 + f"\n\n{DONE}"]) < 300_000


def test_a_long_ordinary_reply_is_read_and_one_too_tangled_to_read_reports_nothing():
    assert read(["## Step\n\n- Did *this*\n- And that\n\n> Quoted\n\n" * 1_000 + DONE]).status == "done"
    assert read(["> # a\nb\n" * 5_000 + f"\n{DONE}"]) == MarkerReport()
