import random
from dataclasses import replace
from datetime import timedelta

from paseo_ops.views import reuse
from paseo_ops.views.crew import CrewQuery, crew_view
from tests.support.fleets import ASKING, NOW, agent, fleet, instance, sample, unread


def changed(before, *agents, **fields):
    daemon = replace(before.daemon, agents={**before.agents, **{each.id: each for each in agents}})
    return replace(before, daemon=daemon, cache=before.to_cache(), **fields)


def rows(snapshot):
    return {row.id: row for row in crew_view(snapshot, CrewQuery()).rows}


def test_only_the_rows_of_the_crew_that_changed_are_built_again():
    first = fleet(agent("lead"), agent("helper", "lead"), agent("other"))
    before, after = rows(first), rows(changed(first, agent("helper", "lead", title="Renamed")))
    assert after["helper"].title == "Renamed"
    assert {key for key in after if after[key] is before[key]} == {"other"}


def test_a_kept_row_always_equals_a_fresh_one():
    choose, names = random.Random(1).choice, "abcdef"
    looks = [{}, ASKING, unread(), {"status": "closed"}, {"status": "running"}, {"archived_at": NOW}]
    looks += [{"last_usage": {"totalCostUsd": cost}} for cost in (1, 2)]
    snapshot = fleet(*map(agent, names))
    for _ in range(300):
        name = choose(names)
        snapshot = choose(
            [
                *[changed(snapshot, agent(name, choose([None, None, *names]), **choose(looks)))] * 5,
                changed(snapshot, acknowledged={name: NOW}),
                changed(snapshot, sample=sample({name: instance(choose([1, 2]))})),
                changed(snapshot, now=snapshot.now + timedelta(minutes=5)),
            ]
        )
        kept = rows(snapshot)
        reuse._cache.cache_clear()
        assert kept == rows(replace(snapshot))
