from paseo_ops.daemon.timeline import ASSISTANT, USER, TimelineItem
from paseo_ops.fleet.endings import by_turn, endings, matched
from paseo_ops.todos.cards import Card
from paseo_ops.turns.conversation import ConversationStep
from paseo_ops.turns.model import Turn, TurnOutcome
from tests.support.fleets import ago


def turn(minutes, last_message="", outcome=TurnOutcome.COMPLETED):
    return Turn("a", outcome, ago(minutes), ago(minutes - 1), last_message=last_message)


def card(minutes, reply=""):
    return Card(run_id="r", position=0, at=ago(minutes), outcome="blocked", reply=reply)


def steps(*replies, minutes=0, turn_id=None):
    items = [TimelineItem(type=USER, text="Go"), *(TimelineItem(type=ASSISTANT, text=text) for text in replies)]
    return [ConversationStep(0, 0, item, turn_id, ago(minutes)) for item in items]


def turns_of(conversation, *written):
    ends = endings(written[::-1], [])
    return [each and each.turn for each in matched(by_turn(conversation, ends), ends)]


def test_a_card_joins_its_turn_and_one_from_before_the_journal_stands_alone():
    new, plain, new_card, old_card = turn(5), turn(9), card(4), card(60, "Long ago")
    found = endings([new, plain], [new_card, old_card])
    assert [(each.turn, each.card) for each in found] == [(new, new_card), (plain, None), (None, old_card)]
    assert found[-1].last_message == "Long ago"


def test_turns_that_say_the_same_are_told_apart_by_their_times():
    first, third = turn(30, "ok"), turn(10, "ok", TurnOutcome.STOPPED)
    conversation = [step for minutes in (30, 20, 10) for step in steps("ok", minutes=minutes, turn_id=str(minutes))]
    assert turns_of(conversation, first, third) == [first, None, third]


def test_replayed_history_is_recognised_by_what_was_said():
    done, failed, stopped = (
        turn(30, "It is\ndone."),
        turn(20, "", TurnOutcome.FAILED),
        turn(10, "Half", TurnOutcome.STOPPED),
    )
    conversation = [*steps("Unrecorded"), *steps("Looking.It is done."), *steps(), *steps("Half")]
    assert turns_of(conversation, done, failed, stopped) == [None, done, failed, stopped]


def test_a_turn_that_was_cut_off_is_recognised_though_its_provider_wrote_on():
    done, cut_off = turn(30, "Done."), turn(10, "Looking.", TurnOutcome.CUT_OFF)
    assert turns_of([*steps("Done."), *steps("Looking.", "Gave up.")], done, cut_off) == [done, cut_off]
    assert turns_of(steps("Done."), done, cut_off) == [done]


def test_a_prompt_under_the_same_id_steers_its_turn_unless_that_had_ended():
    steered, after_a_reload = turn(30, "b"), turn(10, "c")
    conversation = [
        step
        for minutes, text in ((30, "a"), (29.5, "b"), (10, "c"))
        for step in steps(text, minutes=minutes, turn_id="1")
    ]
    assert turns_of(conversation, steered, after_a_reload) == [steered, after_a_reload]
