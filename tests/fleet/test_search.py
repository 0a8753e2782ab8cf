import json
import shutil
from contextlib import closing
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paseo_ops import clock
from paseo_ops.errors import Refusal
from paseo_ops.fleet.search import todo_hits, turn_hits
from paseo_ops.storage.database import Database
from paseo_ops.todos.model import Subtask, Todo
from paseo_ops.turns.journal import Journal
from paseo_ops.turns.model import Turn, TurnOutcome
from tests.support.acting import do
from tests.support.commands import paseo_ops
from tests.support.fleets import add
from tests.support.samples import FIXTURES
from tests.support.turns import journal_of
from tests.support.waiting import until

FILLER = "Some other words. " * 30
FOUND = {
    "round_tax": "`round_tax()`",
    "src/billing/tax.py": "/srv/shop/src/billing/tax.py:12",
    "ROUNDING tax": "the tax, and its rounding",
    "refact": "refactored",
    "cafe": "Café",
    "résumé": "re\u0301sume\u0301",
    "НАЛОГ": "округление налога",
    "税金": "消費税金額を丸める",
    "ภาษี": "ปัดเศษภาษีแล้ว",
    "세금": "부가세금을",
    "कर": "यह कर है",
    "ضريبة": "تقريب ضريبة",
    "warning": "⚠️Warning",
    "NOT": "it is not so",
    'say "hi': 'we say "hi"',
    "text:NEAR(a": "text: near a tree",
    "--force -": "git push --force",
}


def turn(reply="", days_ago=0, agent_id="a", **fields):
    at = clock.now() - timedelta(days=days_ago)
    return Turn(agent_id, TurnOutcome.COMPLETED, at, at, last_message=reply, **{"messages": (reply,), **fields})


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with closing(Database(tmp_path_factory.mktemp("search"))) as database:
        journal = Journal(database)
        journal.add([turn(f"{FILLER}{text} {FILLER}", agent_id=typed) for typed, text in FOUND.items()])
        journal.add([turn("A tax, to round; the billing of src. 金税 किरण", agent_id="near miss")])
        yield journal


@pytest.mark.parametrize("typed", FOUND)
def test_what_is_typed_is_found_as_text_and_shown_in_its_passage(filled, typed):
    [hit] = turn_hits(filled, typed, 9)
    todos = [Todo(title=title, notes=notes) for title, notes in (("Hit", FOUND[typed]), ("Miss", "金税 किरण 사과"))]
    assert [each.title for each in todo_hits(todos, typed, 9)] == ["Hit"]
    assert (hit.found.agent_id, hit.part) == (typed, "reply")
    assert FOUND[typed].replace("e\u0301", "é") in hit.passage
    assert hit.passage[0] == hit.passage[-1] == "…"


@given(st.text(st.sampled_from('"*^:()-+{}, \0\\%_\udc80aOR') | st.characters(), max_size=12))
def test_no_text_is_query_syntax(filled, typed):
    assert turn_hits(filled, f"absent {typed}", 9) == []
    assert all(hit.passage for hit in turn_hits(filled, typed, 9))


def test_an_overlong_search_is_refused(filled):
    with pytest.raises(Refusal, match="at most 200 characters"):
        turn_hits(filled, "x" * 201, 9)


def test_every_kept_text_is_found_newest_first_until_its_turn_is_pruned(database):
    journal = Journal(database)
    earlier = turn("Done.", 100, messages=("Первый tax", "Done."))
    journal.add([turn(days_ago=2, prompt="Mend the tax"), earlier, turn(days_ago=1, error="No tax table")])
    hits = [(hit.part, hit.passage) for hit in turn_hits(journal, "tax", 9)]
    assert hits == [("error", "No tax table"), ("prompt", "Mend the tax"), ("reply", "Первый tax")]
    assert [hit.part for hit in turn_hits(journal, "tax", 1)] == ["error"]

    journal.prune(clock.now())
    with database.writing() as sql:
        sql.execute("CREATE VIRTUAL TABLE temp.words USING fts5vocab(main, turn_index, row)")
    assert database.query("SELECT term FROM words") == [("no",), ("table",), ("tax",)]


def test_todos_are_found_by_title_notes_and_subtasks_unless_deleted():
    todos = [
        Todo(title="Tax"),
        Todo(title="Invoices", notes="Mind the tax."),
        Todo(title="Refunds", subtasks=(Subtask(title="Return the TAX"),)),
        Todo(title="Old tax", deleted_at=clock.now()),
    ]
    assert {hit.passage for hit in todo_hits(todos, "tax", 9)} == {"Tax", "Mind the tax.", "Return the TAX"}
    assert todo_hits(todos, " ", 9) == []


def test_turns_of_an_earlier_release_are_found(tmp_path):
    with closing(Database(shutil.copytree(FIXTURES / "format-2", tmp_path / "old"))) as database:
        journal = Journal(database)
        said = [each for each in journal.of_agent("agent-2", 9) if each.last_message]
        assert said and all(each.id in [hit.id for hit in journal.search(each.last_message, 9)] for each in said)


def test_the_command_finds_a_real_turn_with_and_without_a_server_and_never_a_tools_input(services, sim):
    agent = add(sim, "Billing")
    until(lambda: agent.id in services.stored.journal.bookmarks)
    call = {"type": "tool_call", "callId": "1", "name": "Bash", "status": "completed", "error": None}
    call["detail"] = {"type": "shell", "command": "deploy --token hush"}
    sim.do(agent.message, "Mend round_tax", "message-1", f"@item {json.dumps(call)}\n@say Rounded.")
    until(lambda: journal_of(services, agent))
    do(services, services.actions.todos.add("Test round_tax"))

    hits = json.loads(paseo_ops("search", "round_tax", "--json").stdout)
    assert [hit["title"] for hit in hits] == ["Test round_tax", "Billing"]
    assert [len(services.stored.journal.search(text, 9)) for text in ("mend rounded", "hush")] == [1, 0]
    services.stop()
    newest = paseo_ops("search", "mend", "round_tax").stdout
    assert (newest.count("\n"), agent.id in newest, "Mend round_tax" in newest) == (1, True, True)
