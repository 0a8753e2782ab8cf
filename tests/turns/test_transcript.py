import pickle
import random

import pytest

from paseo_ops.daemon.timeline import ASSISTANT, TOOL, TimelineItem
from paseo_ops.todos import markers
from paseo_ops.turns.own_lines import without_start
from paseo_ops.turns.transcript import CLIPPED, MAX_KEPT, SHORTENED, Transcript


def say(transcript, text, message_id):
    transcript.add(TimelineItem(type=ASSISTANT, text=text, message_id=message_id))


def test_a_long_turn_takes_no_more_room_and_keeps_an_early_marker():
    transcript, sizes = Transcript(), []
    say(transcript, "TODO-SUBTASK: Early", "first")
    for number in range(2_000):
        say(transcript, f"{number:04} " * 100, str(number))
        transcript.add(TimelineItem(type=TOOL, text="x" * 1_000))
        if number % 1_000 == 999:
            sizes.append(len(pickle.dumps(transcript)))
    assert sizes[1] < sizes[0] + 100 < 30_000
    assert (transcript.messages()[0], transcript.messages()[-1][:4]) == ("TODO-SUBTASK: Early", "1999")


def test_an_endless_message_keeps_its_end_and_says_so():
    transcript = Transcript()
    for text in ["x" * 10_000] * 100 + ["The end."]:
        say(transcript, text, "only")
    [message] = transcript.messages()
    assert message.startswith(SHORTENED) and message.endswith("The end.") and len(message) <= MAX_KEPT


BLOCKED = "TODO-STATUS: BLOCKED: no key"
CODE = f"print('{'x' * 90}')\n" * 3_000


@pytest.mark.parametrize("chunk", [997, 10**6])
@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (f"```python\n{CODE}```\n\n{BLOCKED}", "blocked"),
        (f"Next:\n\n```\n{CODE[:9_900]}```\n\n" * 40 + BLOCKED, "blocked"),
        (f"````\n{CODE}```\n\n{BLOCKED}", None),
        (f"TODO-STATUS: DONE\n\n```\n{CODE}```\n\n{BLOCKED}", None),
        (f"~~~\n{CODE}~~~\nTODO-STATUS: DONE", "done"),
    ],
    ids=["one fence", "many fences", "open fence", "contradicted", "done"],
)
def test_a_long_reply_reports_what_a_short_one_would(reply, status, chunk):
    transcript, reply = Transcript(), f"TODO-SUBTASK: Early\n\n{reply}"
    for start in range(0, len(reply), chunk):
        say(transcript, reply[start : start + chunk], "only")
    [message] = transcript.messages()
    report = markers.read([message])
    assert message.startswith(SHORTENED) and (report.status, report.subtasks) == (status, (("Early", False),))


def test_wherever_a_message_is_cut_its_markers_are_the_same():
    lines = ["```", "````", "~~~", "", "", "text", "> a", "> ```", "- a", "1. a", "  ```", "    a", "<pre>", "</pre>"]
    for seed in range(500):
        rng = random.Random(seed)
        marked = (rng.choice(["", "", "- ", "  ", "> "]) + f"TODO-SUBTASK: {number}" for number in range(30))
        message = "\n".join(each if rng.random() < 0.3 else rng.choice(lines) for each in marked)
        assert markers.read([without_start(message, rng.randint(1, len(message)))]) == markers.read([message]), seed


def test_a_long_message_that_is_too_tangled_to_parse_is_marked_as_doubtful():
    transcript = Transcript()
    say(transcript, "> # a\nb\n" * 50_000, "only")
    assert transcript.messages()[0].startswith(CLIPPED)
