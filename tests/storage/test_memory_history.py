from collections import Counter
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paseo_ops.memory.history import SPANS, MemoryHistory, Peak, Point
from paseo_ops.storage.database import Database

HOUR, DAY, WEEK = SPANS.values()
START = 1_800_000_000
YEAR = 365 * 86_400


@pytest.fixture
def history(database):
    return MemoryHistory(database)


def record(history, moments, commit=1, interval=10):
    for moment in moments:
        history.record(START + moment, interval, {"shop": (commit, 0)})


def commits(history, span, now):
    return [(point.at - START, point.figures["shop"][0]) for point in history.read(span, START + now)]


def gaps(history, span, now):
    return [point.at - START for point in history.read(span, START + now) if point.after_gap]


def test_samples_are_kept_across_a_restart(data, history):
    history.record(START, 10, {"shop": (3, 2), "blog": (5, 4)})
    with closing(Database(data)) as again:
        assert MemoryHistory(again).read(HOUR, START) == [Point(START, {"shop": (3, 2), "blog": (5, 4)}, False)]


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


def held(history, moment, **sizes):
    """Each agent has a workspace of its own name, and a process that is named after the moment."""
    at = START + moment
    agents = [Peak(key, key.title(), key, at, size, size // 2, f"p{moment}", size - 1) for key, size in sizes.items()]
    history.record(at, 10, {key: (size, size // 2) for key, size in sizes.items()}, agents)


def test_a_peak_is_kept_though_the_total_was_higher_at_another_moment_of_the_step(history):
    held(history, 0, shop=900, blog=10)
    held(history, 10, shop=10, blog=1_000)
    held(history, 20, shop=10)
    for span in (DAY, WEEK):
        assert [point.figures for point in history.read(span, START + 20)] == [
            {"shop": (900, 450), "blog": (1_000, 500)}
        ]
    for span in (HOUR, DAY, WEEK):
        assert history.peaks(span, START + 20) == [
            Peak("blog", "Blog", "blog", START + 10, 1_000, 500, "p10", 999),
            Peak("shop", "Shop", "shop", START, 900, 450, "p0", 899),
        ]


SAMPLE = st.tuples(st.integers(1, 400), st.dictionaries(st.sampled_from("abcdefgh"), st.integers(1, 99)))


@settings(max_examples=30)
@given(st.lists(SAMPLE, min_size=1, max_size=8))
def test_every_range_has_each_ones_true_peak(tmp_path_factory, samples):
    with closing(Database(tmp_path_factory.mktemp("history"))) as database:
        database.query("PRAGMA synchronous = OFF")
        history, moment, highest = MemoryHistory(database), 0, Counter()
        for pause, sizes in samples:
            held(history, moment := moment + pause, **sizes)
            highest |= Counter(sizes)
        for span in SPANS.values():
            now = START + moment
            assert [peak.size for peak in history.peaks(span, now)] == [size for _, size in highest.most_common(5)]
            for key, size in highest.items():
                for points in (history.read(span, now), history.of_agent(key, span, now)):
                    assert max(point.figures.get(key, (0, 0)) for point in points) == (size, size // 2)


def test_an_agents_own_history_has_its_gaps_and_goes_with_its_steps(history, database):
    database.query("PRAGMA synchronous = OFF")
    held(history, 0, shop=8)
    held(history, 10, blog=4)
    held(history, 500, shop=6)
    assert history.of_agent("shop", HOUR, START + 500) == [
        Point(START, {"shop": (8, 4)}, False),
        Point(START + 10, {}, False),
        Point(START + 500, {"shop": (6, 3)}, True),
    ]
    for moment in range(1_800, 400 * 1_800, 1_800):
        held(history, moment, shop=1)
    assert database.query("SELECT count(*) FROM agent_memory") == [(361 + 289 + 337,)]
