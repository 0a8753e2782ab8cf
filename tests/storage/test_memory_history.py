from contextlib import closing

import pytest

from paseo_ops.memory.history import SPANS, History, Point
from paseo_ops.storage.database import Database

HOUR, DAY, WEEK = SPANS.values()
START = 1_800_000_000
YEAR = 365 * 86_400


@pytest.fixture
def history(database):
    return History(database)


def record(history, moments, commit=1, interval=10):
    for moment in moments:
        history.record(START + moment, interval, {"shop": (commit, 0)})


def commits(history, span, now):
    return [(point.at - START, point.figures["shop"][0]) for point in history.read(span, START + now)]


def gaps(history, span, now):
    return [point.at - START for point in history.read(span, START + now) if point.after_gap]


def test_samples_are_kept_across_a_restart(folder, history):
    history.record(START, 10, {"shop": (3, 2), "blog": (5, 4)})
    with closing(Database(folder)) as again:
        assert History(again).read(HOUR, START) == [Point(START, {"shop": (3, 2), "blog": (5, 4)}, False)]


def test_a_longer_span_keeps_each_steps_peak(history):
    for moment, commit in [(0, 1), (10, 9), (20, 2), (300, 3)]:
        record(history, [moment], commit)
    assert commits(history, HOUR, 300) == [(0, 1), (10, 9), (20, 2), (300, 3)]
    assert commits(history, DAY, 300) == [(10, 9), (300, 3)]
    assert commits(history, WEEK, 300) == [(10, 9)]


def test_the_rows_stop_growing_and_still_cover_each_span(history, database):
    database.query("PRAGMA synchronous = OFF")
    record(history, range(0, 400 * 1_800, 1_800))
    record(history, range(400 * 1_800, 400 * 1_800 + 3_601, 10))
    assert database.query("SELECT count(*) FROM memory") == [(361 + 289 + 337,)]
    assert [len(history.read(span, START + 402 * 1_800)) for span in (HOUR, WEEK)] == [361, 337]


def test_downtime_stays_a_gap_and_a_late_sample_is_none(history):
    record(history, [0, 10, 31, 41, 1_000, 1_010])
    assert gaps(history, HOUR, 1_010) == [1_000]
    assert gaps(history, DAY, 1_010) == [1_010]


def test_a_slow_interval_and_a_change_of_interval_are_not_gaps(history):
    record(history, [0, 120, 240], interval=120)
    record(history, [340, 350], interval=10)
    assert gaps(history, HOUR, 350) == []


@pytest.mark.parametrize("jump", [YEAR, -YEAR])
def test_a_clock_that_is_wrong_for_a_while_erases_nothing(history, jump):
    record(history, [0, 10, jump, jump + 10, 40])
    assert commits(history, HOUR, 40) == [(0, 1), (10, 1), (40, 1)]


def test_after_the_clock_is_set_back_the_chart_shows_what_is_measured_now(history):
    record(history, [0, 10, 20, 30, 40], commit=9)
    record(history, [12, 22], commit=1)
    assert commits(history, HOUR, 22) == [(0, 9), (12, 1), (22, 1)]
