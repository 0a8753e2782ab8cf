import os

import pytest

from paseo_ops.storage.activity import ActivityLog, LogEntry
from tests.support.acting import do


def entry(target, who="Ada", at=1.0):
    return LogEntry(at, who, "127.0.0.1", "Stop", "agent-1", target, "done", "Stopped.")


def targets(log, text="", limit=100):
    return [found.target for _, found in log.search(text, limit)]


@pytest.fixture
def log(database):
    return ActivityLog(database, lambda: None, kept=5)


def test_a_search_needs_every_word_in_any_field_and_letter_case(log):
    for each in (entry("Café menu"), entry("Café menu", who="Bob"), entry("Checkout", who="Bob")):
        log.add(each)
    assert log.search(" bob  CAFÉ ", 10) == [(2, entry("Café menu", who="Bob"))]
    assert targets(log, "stop", limit=2) == ["Checkout", "Café menu"]


@pytest.mark.parametrize("text", ["%", "_", "'", '"', "\\", ".*", "[a-z]", "(", "' OR 1=1 --"])
def test_search_text_stays_text(log, text):
    log.add(entry("Plain"))
    log.add(entry(f"With {text} in it"))
    assert targets(log, text) == [f"With {text} in it"]


def test_only_the_newest_are_kept_also_when_the_clock_goes_back(log, database):
    for number in range(8):
        log.add(entry(str(number), at=1_000.0 - number))
    assert targets(log) == ["7", "6", "5", "4", "3"]
    assert database.query("SELECT count(*) FROM activity") == [(5,)]


def test_a_long_field_is_cut(log):
    log.add(entry("x" * 10_000))
    assert targets(log) == ["x" * 500]


def test_a_name_that_is_not_valid_text_is_still_logged(log):
    log.add(entry(os.fsdecode(b"caf\xe9.py")))
    assert targets(log) == ["caf?.py"]


def test_the_log_is_kept_across_a_restart(serve, sim, services):
    do(services, services.actions.todos.add("Before"))
    services.stop()
    services = serve(sim)
    do(services, services.actions.todos.add("After"))
    assert targets(services.stored.activity) == ["After", "Before"]
