import time

from paseo_ops.daemon.client import Timing

QUICK = Timing(first_retry=0.02, last_retry=0.1)


def until(condition, timeout=20):
    """Waits for the condition to be true and returns its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value
