from hypothesis import given
from hypothesis import strategies as st

from paseo_ops.memory.attribution import attribute, outlived
from paseo_ops.memory.model import Markers, Process

INIT, DAEMON_PID, DASHBOARD_PID = 1, 20, 30


def process(pid, parent=INIT, agent=None, workspace=None, started=None):
    return Process(pid, pid if started is None else started, parent, "node", Markers(agent, workspace))


def scan(*table, before=None, daemon=DAEMON_PID):
    return attribute([process(INIT, 0), *table], daemon, DASHBOARD_PID, before.owners if before else {})


def owners(result):
    return {pid: owner.id or str(owner.kind) for (pid, _), owner in result.owners.items()}


def test_a_process_belongs_to_its_marker_else_to_its_nearest_marked_ancestor():
    result = scan(
        process(20),
        process(21, 20),
        process(40, 21, "lead"),
        process(41, 40),
        process(42, 41, "nested"),
        process(43, 42)._replace(markers=None),
        process(44, 40, workspace="shop"),
        process(50, 21, workspace="shop"),
        process(51, 50),
        process(60, INIT, "lead"),
        process(70),
    )
    assert owners(result) == {
        **dict.fromkeys((20, 21), "daemon"),
        **dict.fromkeys((40, 41, 44, 60), "lead"),
        **dict.fromkeys((42, 43), "nested"),
        **dict.fromkeys((50, 51), "shop"),
    }
    assert {pid for pid, _ in result.owners.keys() - result.under_daemon} == {60}


def test_an_unmarked_orphan_stays_with_its_agent_but_its_pid_does_not():
    first = scan(process(40, INIT, "lead"), process(41, 40))
    second = scan(process(41), process(42, 41), before=first)
    assert owners(second) == {41: "lead", 42: "lead"}
    assert owners(scan(process(41, started=99), before=second)) == {}


def test_an_orphan_that_the_daemon_adopts_stays_with_its_agent():
    first = scan(process(20), process(40, 20, "lead"), process(41, 40))
    assert owners(scan(process(20), process(41, 20), before=first)) == {20: "daemon", 41: "lead"}


def test_a_marker_gained_by_exec_wins_over_what_was_remembered():
    first = scan(process(20), process(40, 20), process(70))
    second = scan(process(20), process(40, 20, "lead"), process(70, INIT, "other"), before=first)
    assert owners(second) == {20: "daemon", 40: "lead", 70: "other"}


def test_a_daemon_and_a_dashboard_started_from_an_agent_are_not_that_agents():
    result = scan(
        process(10, INIT, "outer"),
        process(11, 10, "outer"),
        process(20, 10, "outer"),
        process(21, 20, "outer"),
        process(30, 10, "outer"),
        process(31, 30, "outer"),
        process(40, 21, "inner"),
        process(50, 21, "outer", "shop"),
    )
    assert owners(result) == {
        **dict.fromkeys((10, 11), "outer"),
        **dict.fromkeys((20, 21), "daemon"),
        **dict.fromkeys((30, 31), "dashboard"),
        40: "inner",
        50: "shop",
    }
    assert {pid for pid, _ in result.protected} == {INIT, 10, 20, 30}


def test_a_marker_inherited_through_the_daemon_does_not_count_once_its_process_is_orphaned():
    daemon = process(20, INIT, "outer")
    first = scan(daemon, process(21, 20, "outer"))
    assert owners(scan(daemon, process(21, INIT, "outer"), before=first)) == {20: "daemon", 21: "daemon"}


def test_a_scan_made_while_the_pid_file_was_empty_is_corrected_by_the_next():
    table = process(20, INIT, "outer"), process(21, 20, "outer")
    assert owners(scan(*table, before=scan(*table, daemon=None))) == {20: "daemon", 21: "daemon"}


def test_a_parent_younger_than_its_child_is_a_reused_pid():
    assert owners(scan(process(40, INIT, "lead", started=99), process(41, 40))) == {40: "lead"}


def test_a_chain_thousands_deep_is_attributed():
    chain = [process(100, INIT, "lead"), *(process(pid, pid - 1) for pid in range(101, 5_100))]
    assert owners(scan(*chain)) == dict.fromkeys(range(100, 5_100), "lead")


@given(st.lists(st.tuples(st.integers(99, 107), st.integers(5, 7), st.sampled_from([None, "a", "b"])), max_size=8))
def test_a_marked_process_is_its_markers_whatever_the_table_says_of_parents(rows):
    table = [process(pid, parent, agent, started=started) for pid, (parent, started, agent) in enumerate(rows, 100)]
    marked = {each.pid: each.markers.agent for each in table if each.markers.agent}
    assert marked.items() <= owners(scan(*table)).items()


def test_a_detached_tree_outlived_its_agent_if_it_is_older_than_the_runtime():
    earlier, its_young_child = process(35, INIT, "lead"), process(60, 35, "lead")
    runtime, detached_since = process(40, 20, "lead"), process(50, INIT, "lead")

    def found(*group, daemon=DAEMON_PID):
        return {pid for pid, _ in outlived(group, scan(process(20), *group, daemon=daemon))}

    assert found(earlier, its_young_child, runtime, detached_since) == {35, 60}
    assert found(earlier, detached_since) == {35, 50}
    assert found(earlier, runtime, daemon=None) == set()
