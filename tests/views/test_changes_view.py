from paseo_ops.daemon.git import Commit, FileDiff, Hunk, Line, PullRequest, Status
from paseo_ops.fleet.review import Checkout, Committed, Review
from paseo_ops.views import agent_rows
from paseo_ops.views.changes_view import LARGE_FILE, OPEN_AT_FIRST, branch_row, file_cards
from paseo_ops.views.rows import Row, view_only
from tests.support.fleets import ASKING, NOW, REQUEST, agent, ago, commands, fleet

AGENT = agent("a")
STATUS = Status(is_git=True, root="/work", branch="todo/a", base="main")
CHECKOUT = Checkout(STATUS, (Commit(sha="a" * 40, is_on_base=False),))


def added(path, count):
    lines = (Line(type="add", content="x"),) * count
    return Committed(FileDiff(path=path, hunks=(Hunk(old_start=0, new_start=1, lines=lines),)))


def test_lines_are_numbered_on_the_side_that_has_them():
    kinds = ("header", "context", "remove", "add", "add", "context")
    hunk = Hunk(old_start=7, new_start=20, lines=tuple(Line(type=kind) for kind in kinds))
    [card] = file_cards(Review(AGENT, NOW, CHECKOUT, committed=(Committed(FileDiff(path="a", hunks=(hunk,))),)), set())
    numbers = [piece.partition('"')[0] for piece in card.html.split('data-number="')[1:]]
    assert numbers == ["", "", "7", "20", "8", "", "", "21", "", "22", "9", "23"]


def test_only_so_much_is_drawn_until_a_file_is_unfolded():
    fitting = OPEN_AT_FIRST // LARGE_FILE
    files = (added("large", LARGE_FILE + 1), *(added(str(number), LARGE_FILE) for number in range(fitting + 1)))
    review = Review(AGENT, NOW, CHECKOUT, committed=files)
    cards = file_cards(review, set())
    assert [bool(card.html) for card in cards] == [False, *[True] * fitting, False]
    assert file_cards(review, {cards[0].key})[0].html


def test_a_pull_request_is_linked_only_if_it_is_on_the_web():
    def links(url):
        review = Review(AGENT, NOW, CHECKOUT, pull_request=PullRequest(url=url, number=12, state="OPEN"))
        return [(each.label, each.href) for each in branch_row(fleet(AGENT), review).buttons if each.href]

    assert links("https://example.com/pull/12") == [("Pull request #12 (open)", "https://example.com/pull/12")]
    assert links("javascript:alert(1)") == []


def test_it_says_when_the_agent_has_worked_since_it_was_read():
    review, later = Review(AGENT, NOW, CHECKOUT), agent("a", last_user_message_at=ago(0))
    assert branch_row(fleet(AGENT), review).notes == ()
    assert "Refresh" in branch_row(fleet(later), review).notes[0].text


def test_a_request_is_answered_beside_the_changes():
    asking = agent("a", cwd="/work", **ASKING)
    row = branch_row(fleet(asking), Review(asking, NOW, CHECKOUT))
    assert commands(row)[0] == "answer" and "waits for your answer" in row.notes[0].text
    assert row.notes[1] == agent_rows.request_note(REQUEST)


def test_a_viewer_is_not_offered_the_changes():
    row = Row("a", "a", buttons=agent_rows.buttons(fleet(AGENT), AGENT))
    assert "review-changes" in commands(row) and "review-changes" not in commands(view_only(row))
