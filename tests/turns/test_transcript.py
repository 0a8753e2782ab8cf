import pickle

from paseo_ops.daemon.timeline import ASSISTANT, TOOL, Item
from paseo_ops.turns.transcript import CLIPPED, MAX_KEPT, Transcript


def say(transcript, text, message_id):
    transcript.add(Item(type=ASSISTANT, text=text, message_id=message_id))


def test_a_long_turn_takes_no_more_room_and_keeps_an_early_marker():
    transcript, sizes = Transcript(), []
    say(transcript, "TODO-SUBTASK: Early", "first")
    for number in range(2_000):
        say(transcript, f"{number:04} " * 100, str(number))
        transcript.add(Item(type=TOOL, text="x" * 1_000))
        if number % 1_000 == 999:
            sizes.append(len(pickle.dumps(transcript)))
    assert sizes[1] < sizes[0] + 100 < 30_000
    assert (transcript.messages()[0], transcript.messages()[-1][:4]) == ("TODO-SUBTASK: Early", "1999")


def test_an_endless_message_keeps_its_end_and_says_so():
    transcript = Transcript()
    for text in ["x" * 10_000] * 100 + ["The end."]:
        say(transcript, text, "only")
    [message] = transcript.messages()
    assert message.startswith(CLIPPED) and message.endswith("The end.") and len(message) <= MAX_KEPT
