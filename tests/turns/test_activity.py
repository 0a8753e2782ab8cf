import json

import pytest

from paseo_ops.daemon.timeline import USER, TimelineItem
from paseo_ops.demo.records import new_id
from paseo_ops.demo.stories import call, edit, read, run
from paseo_ops.turns.activity import StepCounter
from tests.support.fleets import NOW


def steps_of(script):
    steps = StepCounter()
    for line in "\n".join(script).splitlines():
        if line.startswith("@item"):
            steps.add(TimelineItem.model_validate_json(line.removeprefix("@item")), NOW)
    return steps


def rounds(count, one_round):
    return [step for number in range(count) for step in one_round(number)]


def failing_tests(number=0):
    return run("pytest", f"1 failed in 0.{number}s", exit_code=1, seconds=1)


def claudes_failure():
    call_id = new_id()
    error = {"content": "Exit code 1", "tool_use_id": call_id}
    return f"@item {json.dumps({'type': 'tool_call', 'callId': call_id, 'status': 'failed', 'error': error})}"


@pytest.mark.parametrize(
    ("script", "counts"),
    [
        pytest.param(rounds(5, lambda n: [failing_tests(n)]), [5], id="one call whose timing varies"),
        pytest.param(rounds(4, lambda n: [failing_tests()]), [], id="a few tries"),
        pytest.param(rounds(5, lambda n: [claudes_failure()]), [5], id="an error that names its call"),
        pytest.param([read("x", ""), *rounds(6, lambda n: [read("a", ""), failing_tests()])], [6, 6], id="two calls"),
        pytest.param(rounds(5, lambda n: [edit("a", "1", "2"), edit("a", "2", "1")]), [5, 5], id="undoing itself"),
        pytest.param(rounds(20, lambda n: [edit("a", "", f"{n}s"), failing_tests()]), [], id="edits between tests"),
        pytest.param(rounds(50, lambda n: [read(f"{n}.py", "")]), [], id="many files"),
        pytest.param(rounds(20, lambda n: [run("tail log", f"line {n}")]), [], id="new results"),
        pytest.param([call("Bash", {}, call_id="same")] * 9, [], id="one call told again"),
        pytest.param([*rounds(9, lambda n: [failing_tests()]), read("a", "")], [], id="something new"),
        pytest.param([*rounds(9, lambda n: [failing_tests()]), f'@item {{"type": "{USER}"}}'], [], id="redirected"),
    ],
)
def test_a_loop_is_the_same_few_calls_with_the_same_results(script, counts):
    assert [each.count for each in steps_of(script).loop] == counts


def test_a_call_counts_once_and_its_output_is_not_kept():
    steps = steps_of([read("a", "secret"), failing_tests()])
    assert (steps.tool_calls, steps.last.status) == (2, "failed")
    assert steps.last.detail == {"type": "shell", "command": "pytest"}
