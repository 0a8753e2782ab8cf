"""The fleet for Prometheus. A figure that is unknown is left out, never given as zero."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import get_args

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from paseo_ops.backend import Health
from paseo_ops.crew.state import State
from paseo_ops.fleet import deliveries
from paseo_ops.fleet.inbox import InboxKind, inbox
from paseo_ops.fleet.memory import memory_usage
from paseo_ops.fleet.progress import TODO_STATUSES, todo_counts
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.landing import PENDING, Landing


@dataclass
class FleetMetrics(Collector):
    fleet: Fleet
    health: Health

    def collect(self) -> Iterator[Metric]:
        fleet = self.fleet
        yield _single("daemon_up", "1 while the daemon is connected.", fleet.daemon.connected)
        workers = (([worker.name], worker.problem is None) for worker in self.health.workers)
        yield _family("worker_up", "0 while a background worker keeps failing.", ["worker"], workers)
        todos = todo_counts(fleet)
        yield _family("todos", "Todos by status.", ["status"], (([each], todos[each]) for each in TODO_STATUSES))
        if fleet.daemon.connected:
            yield from self._agents()
            yield from self._deliveries()
        if fleet.sample:
            yield _single("sample_timestamp_seconds", "When memory was last sampled.", fleet.sample.at.timestamp())
            yield _single("headroom_bytes", "Memory left before the first limit.", fleet.sample.host.headroom)
            yield from self._workspaces()

    def _agents(self) -> Iterator[Metric]:
        fleet = self.fleet
        states = Counter(fleet.states.values())
        yield _family("agents", "Agents by state.", ["state"], (([each.value], states[each]) for each in State))
        needs = inbox(fleet).needs
        yield _single("inbox_items", "What needs a person now.", len(needs))
        kinds = Counter(item.kind for item in needs)
        by_kind = (([kind], kinds[kind]) for kind in get_args(InboxKind) if kind != "result")
        yield _family("inbox_items_by_kind", "What needs a person now, by kind.", ["kind"], by_kind)
        waits = ((fleet.now - item.since).total_seconds() for item in needs if item.kind == "request")
        yield _single("longest_request_wait_seconds", "The oldest pending request's age.", max(waits, default=0))

    def _deliveries(self) -> Iterator[Metric]:
        fleet = self.fleet
        yield _single("to_review", "Deliveries that are not merged or discarded yet.", len(deliveries.to_review(fleet)))
        found = Counter((run.landing, deliveries.check_status(fleet, run)) for _, run in deliveries.deliveries(fleet))
        pairs = product((Landing.EMPTY, *PENDING, None), (*deliveries.CHECK_STATUSES, None))
        samples = (([landing or "unknown", check or "none"], found[landing, check]) for landing, check in pairs)
        yield _family("deliveries", "Unmerged branches whose agent reported DONE.", ["landing", "check"], samples)

    def _workspaces(self) -> Iterator[Metric]:
        held, labels = memory_usage(self.fleet), ["workspace_id", "workspace"]
        groups = [([group.workspace_id, group.label], group.figures) for group in held.groups]
        commit = ((names, figures.commit) for names, figures in groups if figures.commit is not None)
        yield _family("workspace_commit_bytes", "Commit memory of a workspace's agents.", labels, commit)
        resident = ((names, figures.resident) for names, figures in groups)
        yield _family("workspace_resident_bytes", "Resident memory of a workspace's agents.", labels, resident)
        if self.fleet.daemon.connected:
            yield _single("leftover_resident_bytes", "Held by closed or archived agents.", held.leftovers.resident)


def _single(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"paseo_ops_{name}", meaning, value=float(value))


def _family(name: str, meaning: str, labels: Sequence[str], samples: Iterable[tuple[list[str], float]]) -> Metric:
    family = GaugeMetricFamily(f"paseo_ops_{name}", meaning, labels=labels)
    for values, value in samples:
        family.add_metric(values, value)
    return family
