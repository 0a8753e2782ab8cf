from hypothesis import given
from hypothesis import strategies as st

from paseo_ops.crew.tree import preview_archive
from paseo_ops.daemon.agent import PARENT_LABEL, Agent
from paseo_ops.demo.world import World
from tests.support.fleets import agent, ago

TAB = "paseo.open-agent-tab.desktop"
MEMBER = st.tuples(
    st.integers(0, 3),
    st.sampled_from(["shop", "shop", "billing", None]),
    st.sampled_from([{}, {}, {TAB: "true"}, {TAB: "false"}]),
    st.sampled_from([None, None, None, "2026-03-01T12:00:00Z"]),
)


def preview(*agents):
    return preview_archive(agents[0], agents)


def test_the_rule_applies_at_every_level_and_spares_what_is_below_the_detached():
    found = preview(
        agent("lead"),
        agent("child", "lead"),
        agent("homeless", "child", None),
        agent("foreign", "child", "billing"),
        agent("below foreign", "foreign"),
        agent("in a tab", "lead", labels={TAB: "true"}),
        agent("archived", "lead", archived_at=ago(5)),
        agent("stranger"),
    )
    assert [each.id for each in found.archived] == ["lead", "child", "homeless"]
    assert [each.id for each in found.detached] == ["in a tab", "foreign"]


@given(st.lists(MEMBER, min_size=1, max_size=9))
def test_the_preview_is_what_the_simulator_then_does(members):
    world = World()
    homes = {name: world.add_workspace(f"/srv/{name}") for name in ("shop", "billing")}
    crew = [world.add_agent(homes.get(home), None, labels=tab, archivedAt=at) for _, home, tab, at in members]
    for each, (parent, *_) in zip(crew, members, strict=True):
        each.record["labels"][PARENT_LABEL] = crew[parent % len(crew)].id
    crew[0].record["archivedAt"] = None
    before = [Agent.model_validate(each.record) for each in crew]
    found = preview(*before)

    world.archive(crew[0])
    pairs = [(old, Agent.model_validate(world.agents[old.id].record)) for old in before]
    assert sorted(each.id for each in found.archived) == sorted(
        a.id for a, b in pairs if a.archived_at != b.archived_at
    )
    assert sorted(each.id for each in found.detached) == sorted(a.id for a, b in pairs if a.parent_id != b.parent_id)


def test_agreeing_to_a_preview_covers_a_member_that_stopped_but_not_one_that_started_or_joined():
    idle = preview(agent("lead"), agent("child", "lead"))
    working = preview(agent("lead"), agent("child", "lead", status="running"))
    joined = preview(agent("lead"), agent("child", "lead"), agent("new", "lead", "billing"))
    assert [working.covers(idle), idle.covers(working), idle.covers(joined)] == [True, False, False]


def test_a_member_that_a_crash_cut_off_is_newly_at_work_once_it_goes_on():
    cut_off, resumed = (preview(agent("lead", status="running", loaded=loaded)) for loaded in (False, True))
    assert not cut_off.covers(resumed)
