from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from paseo_ops.memory.history import SPANS, Point
from paseo_ops.views import charts, memory_charts
from tests.support.fleets import MB, NOW, agent, fleet, instance


def bars(sizes, slots):
    agents = [agent(name, workspace=name) for name in sizes]
    figure = memory_charts.by_workspace(
        fleet(*agents, holding={name: instance(sizes[name]) for name in sizes}), False, slots
    )
    return figure["data"], figure["layout"]["yaxis"]["ticktext"]


def test_a_workspace_keeps_its_colour_when_its_rank_changes():
    slots = {"shop": 0, "docs": 1}
    before, after = (bars(sizes, slots)[0] for sizes in ({"shop": 9, "docs": 1}, {"shop": 1, "docs": 9}))
    assert [bar["marker"]["color"] for bar in before] == [bar["marker"]["color"] for bar in reversed(after)]


def test_past_the_largest_six_the_rest_are_other_and_no_colour_repeats():
    sizes = {f"w{number}": number for number in range(1, 10)}
    traces, labels = bars(sizes, {name: 8 * number for name, number in sizes.items()})
    assert (len(labels), labels[-1]) == (7, "other (3)")
    assert len({trace["marker"]["color"] for trace in traces}) == 7
    assert sum(traces[-1]["x"]) / traces[0]["x"][0] == (1 + 2 + 3) / 9


def test_a_gap_breaks_the_line_and_a_lone_sample_gets_a_dot():
    samples = [(-900, 1, False), (-600, 2, True), (-590, 3, False)]
    points = [Point(NOW.timestamp() + at, {"shop": (size * MB, 0)}, gap) for at, size, gap in samples]
    [line] = memory_charts.over_time(fleet(), points, SPANS["1 h"], False, {}, timezone(timedelta(hours=2)))["data"]
    assert line["y"] == [1, None, 2, 3]
    assert line["marker"]["size"] == [5, 0, 0, 0]
    assert line["x"][0] == f"{NOW + timedelta(hours=2, seconds=-900):%Y-%m-%d %H:%M:%S}"


def test_times_follow_the_readers_clock_across_a_change_to_summer_time():
    noons = [datetime(2026, 3, day, 12, tzinfo=UTC).timestamp() for day in (28, 29)]
    points = [Point(at, {"lead": (MB, MB)}, False) for at in noons]
    [line] = memory_charts.of_agent(fleet(), points, SPANS["1 h"], ZoneInfo("Europe/Berlin"))["data"]
    assert line["x"] == ["2026-03-28 13:00:00", "2026-03-29 14:00:00"]


def test_long_names_show_the_part_in_which_they_differ():
    start = "customer-portal-redesign-phase"
    names = [f"{start}-one", f"{start}-two", f"{start}-three-with-a-very-long-tail", "a" * 40, "short"]
    labels = bars({name: 9 - place for place, name in enumerate(names)}, {})[1]
    assert [word in label for word, label in zip(["One", "Two", "Three", "Aaa", "Short"], labels, strict=True)] == [
        True
    ] * 5
    assert max(map(len, labels)) == charts.LABEL


def test_an_agents_chart_has_a_line_for_each_figure_that_the_system_has():
    def lines(*figures):
        points = [Point(NOW.timestamp() + at, each, False) for at, each in enumerate(figures)]
        return {line["name"]: line["y"] for line in memory_charts.of_agent(fleet(), points, SPANS["1 h"], UTC)["data"]}

    assert lines({}, {"a": (3 * MB, 2 * MB)}) == {"Commit": [0, 3], "Resident": [0, 2]}
    assert (lines({"a": (MB, MB)}), lines({})) == ({"Resident": [1]}, {})
