from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

from paseo_ops.daemon.timeline import ASSISTANT, USER, TimelineEntry, TimelineItem
from paseo_ops.turns.bookmark import Bookmark
from paseo_ops.turns.builder import TurnBuilder
from paseo_ops.turns.history import TurnHistory
from tests.support.fleets import NOW, agent

REPLIES = st.lists(st.sampled_from(["ok", "Which?", "Done."]), max_size=8)
LATER = agent("a", updated_at=NOW + timedelta(days=1))


def at(second):
    return NOW + timedelta(seconds=second)


def entries(replies, turn_id=None, first=0):
    return [
        TimelineEntry(item=item, turn_id=turn_id, timestamp=at(2 * number + offset))
        for number, reply in enumerate(replies, first)
        for offset, item in enumerate([TimelineItem(type=USER), TimelineItem(type=ASSISTANT, text=reply)])
    ]


def having_read(replies):
    return Bookmark(
        until=at(2 * len(replies) - 0.5), fingerprints=TurnHistory(entries(replies), LATER, Bookmark(), ()).fingerprints
    )


def said(drafts):
    return [draft.transcript.messages()[-1] for draft in drafts]


@given(REPLIES, REPLIES)
def test_the_unread_turns_of_a_replay_are_those_after_the_read_ones_however_replies_repeat(read, new):
    assert said(TurnHistory(entries(read + new), LATER, having_read(read), ()).unread(bool(new))) == new


@given(REPLIES, REPLIES, st.integers(0, 8))
def test_with_turn_ids_they_are_found_however_little_of_the_past_is_on_the_page(read, new, cut):
    page = entries(read, "turn-1")[2 * cut :] + entries(new, "turn-1", len(read))
    assert said(TurnHistory(page, LATER, having_read(read), ()).unread(False)) == new


def test_a_turn_that_was_joined_is_filled_in_with_its_steers_and_not_with_an_older_turn_of_the_same_id():
    joined = TurnBuilder("turn-1", at(1.5), at(9))
    page = entries(["Missed.", "Before the steer.", "After it."], "turn-1")
    missed, filled = TurnHistory(page, LATER, having_read([]), [joined]).unread(True)
    assert (said([missed]), filled) == (["Missed."], joined)
    assert joined.transcript.messages() == ("Before the steer.", "After it.")
