"""A snapshot that takes over from the last is the one that would be made from nothing."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from paseo_ops.crew.remembered import Remembered
from paseo_ops.turns.model import Turn, TurnOutcome
from tests.support.fleets import NOW, agent, ago, fleet, unread

NAMES = st.sampled_from("abcde")
KINDS = [
    {},
    {"status": "closed", **unread()},
    {"status": "running", "loaded": False},
    {"archived_at": ago(1)},
    unread(),
]
VALUES = {
    "acknowledged": st.just(NOW),
    "remembered": st.just(Remembered(error="No credit")),
    "latest_turns": st.sampled_from([Turn("", outcome, ago(2), NOW) for outcome in TurnOutcome]),
    "agents": st.tuples(st.none() | NAMES, st.sampled_from(KINDS)),
}
STEP = st.one_of(*(st.tuples(st.just(part), NAMES, st.none() | values) for part, values in VALUES.items()))


def drawn(snapshot):
    return snapshot.states, list(snapshot.tree.walk(snapshot.states)), list(snapshot.lineage.walk(snapshot.agents))


@given(st.lists(STEP, min_size=15, max_size=40))
def test_any_series_of_changes_gives_the_same_states_and_trees(steps):
    snapshot = fleet(*(agent(name, status="closed", **unread()) for name in "abc"))
    for part, name, value in steps:
        held = {key: each for key, each in getattr(snapshot, part).items() if key != name}
        if value:
            held[name] = agent(name, value[0], **value[1]) if part == "agents" else value
        change = {"daemon": replace(snapshot.daemon, agents=held)} if part == "agents" else {part: held}
        snapshot = replace(snapshot, cache=snapshot.to_cache(), **change)
        assert snapshot.cache and drawn(snapshot) == drawn(replace(snapshot, cache=None))
