"""The scanner and the sampler over a made-up process table and clock."""

import pytest

from paseo_ops.memory.model import Figures, Markers, Process
from paseo_ops.memory.sampler import Sampler
from paseo_ops.memory.scanner import Scanner
from tests.support.fleets import ROOMY
from tests.support.waiting import until


class Table:
    def __init__(self):
        self.rows, self.now, self.reads = [process(1)], 0.0, 0
        self.scanner = Scanner(self, lambda: self.now)

    def processes(self):
        return self.rows

    def figures(self, process):
        self.reads += 1
        return Figures(process.footprint[0])

    def host(self):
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
    assert [len(each) for each in (table.scanner._owners, table.scanner._reads, table.scanner._cpu)] == [1, 1, 7]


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
