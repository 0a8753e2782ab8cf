from queue import SimpleQueue

from paseo_ops import loop
from paseo_ops.loop import Loop


def start(cleanup, step):
    running = Loop("worker", step)
    running.start()
    cleanup.callback(running.stop)
    return running


def test_wakes_during_a_step_are_not_lost_and_become_one_more_step(cleanup):
    begun, go_on = SimpleQueue(), SimpleQueue()
    running = start(cleanup, lambda: begun.put(None) or go_on.get(timeout=10))
    begun.get(timeout=10)
    for _ in range(3):
        running.wake()
    go_on.put(None)
    begun.get(timeout=10)
    go_on.put(None)
    running.stop()
    assert begun.empty()


def test_a_step_that_raises_is_tried_again_and_logged_once(cleanup, monkeypatch, caplog):
    monkeypatch.setattr(loop, "RETRY_SECONDS", 0)
    divisors, results = iter([0, 0, 0, 2]), SimpleQueue()
    start(cleanup, lambda: results.put(6 / next(divisors)))
    assert results.get(timeout=10) == 3
    assert caplog.messages == ["worker: division by zero"]


def test_only_steps_that_keep_failing_are_a_problem_and_only_until_one_succeeds(cleanup, monkeypatch):
    monkeypatch.setattr(loop, "RETRY_SECONDS", 0)
    divisors, problems = iter([0, 1, 0, 0, 0, 1, None]), SimpleQueue()
    running = Loop("worker", lambda: None if (divisor := next(divisors)) is None else 0 / divisor)
    running.on_problem = lambda: problems.put(running.problem)
    running.start()
    cleanup.callback(running.stop)
    assert [problems.get(timeout=10), problems.get(timeout=10)] == [loop.OWN_FAULT, None]
    running.stop()
    assert problems.empty()
