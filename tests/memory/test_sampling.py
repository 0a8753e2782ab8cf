"""The scanner and the sampler over a made-up process table and clock."""

import pytest

from paseo_ops.memory.model import Figures, Markers, Process
from paseo_ops.memory.sampler import Sampler
from paseo_ops.memory.scanner import Scanner
from paseo_ops.memory.system import Unmeasured
from tests.support.fleets import ROOMY
from tests.support.waiting import until


class Table:
    def __init__(self):
        self.rows, self.now, self.reads = [process(1)], 0.0, 0
        self.spent, self.read_costs, self.listing_costs, self.unmeasurable = 0.0, 0.0, 0.0, False
        self.scanner = Scanner(self, lambda: self.now, lambda: self.spent)

    def processes(self):
        self.spent += self.listing_costs
        return self.rows

    def figures(self, process):
        self.reads += 1
        self.spent += self.read_costs
        if self.unmeasurable:
            raise Unmeasured
        return Figures(process.footprint[0], process.footprint[0])

    def estimate(self, process):
        """Short by a steady amount, as when memory is promised and untouched."""
        return Figures(process.footprint[0] - 1, process.footprint[0])

    def age(self, process):
        return self.now

    def host(self, daemon_pid):
        return ROOMY

    def scan(self, now, *rows, interval=10):
        self.now, self.rows = now, rows
        return self.scanner.scan(None, interval).of_agent("lead")


def process(number, cpu=0.0, children=0.0, size=1, agent="lead"):
    # No real pid is this large, so none is taken for the dashboard's.
    return Process(30_000_000 + number, 1, 0, "node", Markers(agent), cpu, (size, size), children)


@pytest.fixture
def table():
    return Table()


def test_cpu_is_unknown_at_first_and_then_covers_the_last_minute(table):
    used = {0: 100, 30: 115, 60: 115, 90: 115}
    assert [table.scan(now, process(1, cpu)).cpu for now, cpu in used.items()] == [None, 50, 25, 0]


def test_a_scan_long_after_the_last_does_not_pass_off_an_average_as_the_last_minute(table):
    table.scan(0, process(1), interval=0)
    assert table.scan(600, process(1, 6), interval=0).cpu is None


def test_short_commands_between_two_scans_count_and_an_ended_child_counts_once(table):
    table.scan(0, process(1), process(2, cpu=50))
    assert table.scan(10, process(1, children=53)).cpu == 30


def test_an_orphan_that_exits_does_not_hide_the_others_use(table):
    table.scan(0, process(1), process(2, cpu=50))
    assert table.scan(10, process(1, cpu=4)).cpu == 40


def test_costly_figures_are_read_only_for_attributed_processes_that_moved(table):
    table.scan(0, process(1), process(2), process(3, agent=None))
    assert table.reads == 2
    assert table.scan(10, process(1), process(2, size=7), process(3, size=7, agent=None)).figures.commit == 8
    assert table.reads == 3


def test_nothing_is_kept_of_processes_that_are_long_gone(table):
    for number in range(200):
        table.scan(10 * number, process(number))
    assert [len(each) for each in (table.scanner._owners, table.scanner._meter._attempts, table.scanner._cpu)] == [
        1,
        1,
        7,
    ]


def test_an_interval_of_zero_scans_once_and_then_only_on_request_until_it_is_changed(table, cleanup):
    asked, setting = [], {"seconds": 0}
    sampler = Sampler(table.scanner, lambda: None, lambda: asked.append(1) or setting["seconds"], lambda: None)
    sampler.loop.start()
    cleanup.callback(sampler.loop.stop)
    until(lambda: sampler.loop.wake() or len(asked) > 5)
    assert table.scanner.scans == 1
    assert sampler.fresh() is sampler.latest and table.scanner.scans == 2
    setting["seconds"] = 0.02
    sampler.loop.wake()
    until(lambda: table.scanner.scans > 5)


def test_costly_processes_that_keep_moving_stay_within_the_budget_and_all_get_their_turn(table):
    table.read_costs, exact = 0.1, set()
    for scan in range(60):
        members = table.scan(10 * scan, *(process(number, size=100 + scan) for number in range(50))).members
        exact |= {member.key for member in members if not member.estimated}
    assert table.spent / 600 < 0.025
    assert (len(exact), sum(member.estimated for member in members) > 40) == (50, True)
    assert {member.figures.commit for member in members} == {159}


def test_a_process_that_cannot_be_measured_is_seldom_tried_again_and_still_followed(table):
    table.unmeasurable = True
    instances = [table.scan(10 * scan, process(1, size=100 + scan)) for scan in range(30)]
    assert table.reads <= 2
    assert (instances[-1].estimated, instances[-1].figures.commit) == (True, 128)


def test_a_host_that_is_slow_to_list_is_scanned_less_often(table):
    table.listing_costs = 0.5
    assert Sampler(table.scanner, lambda: None, lambda: 10, lambda: None)._step() > 20


@pytest.mark.parametrize(
    ("interval", "sizes", "growth"),
    [
        pytest.param(10, [100, 200], None, id="too soon to say"),
        pytest.param(10, [100, 200, 300], 10, id="steady"),
        pytest.param(10, [100, 100, 100, 900, 900], 0, id="one step up"),
        pytest.param(10, [100] * 9 + [100, 200, 300, 400, 500, 600, 700], 10, id="only the last minute counts"),
        pytest.param(100, [100, 100, 200, 300], 1, id="a slow interval"),
        pytest.param(1, [100, 200, 300], None, id="scans around an action"),
    ],
)
def test_growth_is_a_trend(table, interval, sizes, growth):
    found = [table.scan(interval * scan, process(1, size=size)) for scan, size in enumerate(sizes)]
    assert found[-1].growth == growth
