from datetime import timedelta

import pytest

from paseo_ops.fleet.memory import runaway_reason, runaways
from paseo_ops.memory.alarms import Alarms
from paseo_ops.memory.model import Host
from paseo_ops.storage.settings import Settings
from tests.support.fleets import MB, NOW, agent, ago, fleet, instance, sample


def said(size=100, a_minute=0, free=3_000, at=NOW, **limits):
    settings = Settings(**{"memory_floor_mb": 1_000, "agent_limit_mb": 500, "growth_minutes": 5, **limits})
    held = sample({"a": instance(size, growth=a_minute * MB / 60)}, at, Host(32_768 * MB, free * MB))
    snapshot = fleet(agent("a"), sample=held, settings=settings)
    return "".join(runaway_reason(snapshot, each) for each in runaways(snapshot).values())


@pytest.mark.parametrize(
    ("situation", "expected"),
    [
        ({"size": 500}, ""),
        ({"size": 501}, "holds 501 MiB, over the limit of 500 MiB"),
        ({"size": 501, "agent_limit_mb": 0}, ""),
        ({"size": 501, "at": ago(10)}, ""),
        ({"a_minute": 390}, ""),
        ({"a_minute": 600}, "grows by 600 MiB a minute, so memory will be low within 4 min"),
        ({"a_minute": 600, "growth_minutes": 0}, ""),
        ({"a_minute": 60, "free": 900}, "grows by 60 MiB a minute, while memory is low"),
        ({"a_minute": 10, "free": 900}, ""),
    ],
)
def test_an_agent_is_raised_for_its_size_or_for_growth_that_would_soon_reach_the_floor(situation, expected):
    assert said(**situation) == expected


@pytest.fixture
def alarms(database):
    return Alarms(database)


def raised_at(alarms, minute, causes, holding=("a",)):
    alarms.observe(NOW + timedelta(minutes=minute), causes, holding)
    return (alarm := alarms.items.get("a")) and (alarm.raised_at - NOW) // timedelta(minutes=1)


def test_hovering_about_a_limit_is_one_alarm_until_half_an_hour_is_clear(alarms):
    story = {0: {"a": True}, 10: {}, 25: {"a": True}, 50: {}, 56: {}, 57: {"a": True}}
    assert [raised_at(alarms, minute, causes) for minute, causes in story.items()] == [0, 0, 0, 0, None, 57]


def test_an_alarm_ends_with_the_agents_processes(alarms):
    raised_at(alarms, 0, {"a": True})
    assert (raised_at(alarms, 1, {}, holding=()), raised_at(alarms, 2, {"a": True})) == (None, 2)


def test_growth_that_was_marked_as_seen_is_raised_again_only_at_the_size_limit(alarms):
    def seen_after(too_large):
        alarms.acknowledge("a")
        raised_at(alarms, 1, {"a": too_large})
        return alarms.items["a"].acknowledged

    raised_at(alarms, 0, {"a": False})
    assert [seen_after(each) for each in (False, True, False, True)] == [True, False, True, True]
