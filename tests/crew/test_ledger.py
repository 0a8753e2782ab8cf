"""Costs through the ledger are those that holding every archived agent would give."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from paseo_ops.crew import ledger
from paseo_ops.crew.ledger import Ledger, LedgerEntry, LedgerStore, Spend
from paseo_ops.fleet.cost import crew_spend, workspace_spend
from tests.support.fleets import agent, ago, fleet

ONE = st.tuples(st.integers(0, 12), st.sampled_from(["shop", "docs"]), st.sampled_from([None, 1, 16]), st.booleans())


@given(st.lists(ONE, max_size=12))
def test_every_crew_and_workspace_costs_what_it_did_with_all_agents_in_the_mirror(drawn):
    everyone = [
        agent(
            str(number),
            str(parent) if parent < number else None,
            workspace,
            archived_at=ago(1) if archived else None,
            last_usage={"totalCostUsd": cost},
        )
        for number, (parent, workspace, cost, archived) in enumerate(drawn)
    ]
    whole = fleet(*everyone)
    archived = [each for each in everyone if each.archived_at]
    entries = {
        each.id: LedgerEntry(each.parent_id, each.workspace_id, each.last_usage.total_cost_usd) for each in archived
    }
    kept = whole.lineage.with_ancestors(whole.states)
    slim = replace(fleet(*(each for each in everyone if each.id in kept)), ledger=Ledger(entries))
    for workspace in (None, "shop", "docs"):
        assert workspace_spend(slim, workspace) == workspace_spend(whole, workspace)
    for each in everyone:
        assert crew_spend(slim, each.id) == crew_spend(whole, each.id)


def test_a_cycle_of_parents_is_summed_once():
    ledger = Ledger({"a": LedgerEntry("b", "shop", 1), "b": LedgerEntry("a", "shop", 2)})
    assert ledger.under({"a"}) == ledger.of_crew("shop", set()) == Spend(2, 2, 3)


def test_the_store_keeps_the_newest_entries_of_each_daemon_apart(database, monkeypatch):
    monkeypatch.setattr(ledger, "KEPT", 3)
    store = LedgerStore(database, lambda: None)
    for server, agents in (("one", "ab"), ("other", "cd")):
        store.open(server)
        store.update(dict.fromkeys(agents, LedgerEntry(None, "shop", 1)), set())
    assert store.ledger.entries.keys() == {"c", "d"}
    store.open("one")
    assert store.ledger.entries == {"b": LedgerEntry(None, "shop", 1)}
