import pytest
from hypothesis import given
from hypothesis import strategies as st

from paseo_ops.crew.tree import AgentTree
from tests.support.fleets import agent, ago

# Parents are drawn from more ids than exist, so there are cycles, self-parents and missing parents.
TANGLES = st.lists(st.tuples(st.none() | st.integers(0, 11), st.sampled_from(["shop", "billing", None])), max_size=10)


def forest_of(*agents):
    return AgentTree({each.id: each for each in agents})


def tangled(tangle):
    return [agent(f"a{n}", None if parent is None else f"a{parent}", home) for n, (parent, home) in enumerate(tangle)]


def outline(tree):
    return [(place.id, place.depth) for place in tree.walk(set(tree.agents))]


@given(TANGLES)
def test_everyone_is_drawn_once_directly_under_their_own_parent(tangle):
    tree = forest_of(*tangled(tangle))
    assert sorted(name for name, _ in outline(tree)) == sorted(tree.agents)
    path = []
    for name, depth in outline(tree):
        path[depth:] = [name]
        assert depth == 0 or path[depth - 1] == tree.agents[name].parent_id


@given(TANGLES)
def test_a_link_is_cut_only_where_it_closes_a_cycle(tangle):
    tree = forest_of(*tangled(tangle))
    for root in tree.children(None):
        parent = tree.agents[root].parent_id
        assert parent not in tree.agents or parent in tree.with_descendants([root])


@given(TANGLES)
def test_the_order_of_arrival_changes_nothing(tangle):
    agents = tangled(tangle)
    assert outline(forest_of(*agents)) == outline(forest_of(*reversed(agents)))


@given(TANGLES)
def test_a_crew_is_whoever_is_in_the_workspace_or_below_someone_who_is(tangle):
    tree = forest_of(*tangled(tangle))
    homes = {name: [tree.agents[up].workspace_id for up in tree.with_ancestors([name])] for name in tree.agents}
    assert tree.crew("shop") == {name for name in tree.agents if "shop" in homes[name]}


def test_a_cycle_hangs_from_its_oldest_member():
    tree = forest_of(agent("a", "c"), agent("b", "a", created_at=ago(90)), agent("c", "b"), agent("self", "self"))
    assert outline(tree) == [("b", 0), ("c", 1), ("a", 2), ("self", 0)]


def test_a_parent_field_wins_over_the_label():
    tree = forest_of(agent("a"), agent("b"), agent("child", "a", parent_agent_id="b"))
    assert tree.parent == {"child": "b"}


@pytest.mark.parametrize("ring", [False, True])
def test_a_chain_thousands_deep_hides_nobody(ring):
    names = [f"a{n:04}" for n in range(5_000)]
    tree = forest_of(*map(agent, names, [names[-1] if ring else None, *names]))
    assert outline(tree) == [(name, depth) for depth, name in enumerate(names)]
    assert tree.with_ancestors(names[-1:]) == tree.with_descendants(names[:1]) == set(names)
