from dataclasses import replace

import pytest

from paseo_ops.daemon.workspace import Workspace
from paseo_ops.git.diff import Diff
from paseo_ops.views import agent_rows
from paseo_ops.views.changes import LARGE_FILE, MAX_OPEN_FILES, ShownBranch, branch_row, file_cards
from paseo_ops.views.rows import Row
from tests.support.fleets import ASKING, REQUEST, agent, commands, fleet
from tests.support.repositories import Clone

AGENT = agent("a")
SHOWN = ShownBranch("a", "a" * 40, "todo → main", (), (), None, True, None)


@pytest.fixture
def cards(tmp_path):
    clone = Clone(tmp_path)

    def of(files, unfolded=()):
        clone.work.commit("Change", files)
        return {
            it.path: it
            for it in file_cards(None, Diff.between(clone.repository, clone.start, "HEAD"), unfolded, Diff.patch)
        }

    of.work = clone.work
    return of


def test_lines_are_numbered_on_the_side_that_has_them_and_hidden_characters_are_spelled_out(cards):
    html = cards({"rates.py": "rate = 2\r\nadmin = '\u202e'\n"})["rates.py"].html
    assert [piece.partition('"')[0] for piece in html.split('data-number="')[1:]] == ["", "", "1", "", "", "1", "", "2"]
    assert "\\u202e" in html and "\\r" not in html


def test_each_kind_of_change_is_named(cards):
    cards.work.git("mv", "README.md", "NOTES.md")
    (cards.work.directory / "rates.py").chmod(0o755)
    (cards.work.directory / "link").symlink_to("NOTES.md")
    assert {path: card.facts for path, card in cards({"logo.png": "\0"}).items()} == {
        "NOTES.md": ("renamed from README.md",),
        "link": ("new symlink",),
        "logo.png": ("new file", "binary"),
        "rates.py": ("file → executable",),
    }


def test_large_files_and_many_files_are_read_only_when_unfolded(cards):
    found = cards({"large": "x\n" * (LARGE_FILE + 1), "small": "x\n"})
    assert (found["large"].html, bool(found["small"].html)) == (None, True)
    found = cards({str(number): "x\n" for number in range(MAX_OPEN_FILES)}, {found["large"].key})
    assert [path for path, card in found.items() if card.html] == ["large"]


def test_a_pull_request_is_linked_only_if_it_is_on_the_web():
    def links(url):
        workspace = Workspace.model_validate({"id": AGENT.workspace_id, "githubRuntime": {"pullRequest": {"url": url}}})
        now = fleet(AGENT)
        now = replace(now, daemon=replace(now.daemon, workspaces={workspace.id: workspace}))
        return [each.href for each in branch_row(now, SHOWN).buttons if each.href]

    assert links("https://example.com/pull/12") == ["https://example.com/pull/12"]
    assert links("javascript:alert(1)") == []


def test_it_says_when_the_agent_has_worked_since_it_was_read():
    assert branch_row(fleet(AGENT), SHOWN).notes == ()
    assert "since this was read" in branch_row(fleet(AGENT), replace(SHOWN, last_turn=7)).notes[0].text


def test_a_request_is_answered_beside_the_changes():
    row = branch_row(fleet(agent("a", **ASKING)), SHOWN)
    assert (commands(row)[0], row.notes) == ("answer", (agent_rows.request_note(REQUEST),))


def test_a_viewer_is_not_offered_the_changes():
    row = Row("a", "a", buttons=agent_rows.buttons(fleet(AGENT), AGENT))
    assert "review-changes" in commands(row) and "review-changes" not in commands(row.for_viewers)
