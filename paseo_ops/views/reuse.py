"""A cache of rows across snapshots, so that one agent's change does not build them all again."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any, TypeVar

from paseo_ops.fleet.snapshot import Fleet, derived

T = TypeVar("T")

CACHE_SECONDS = 10
"""The longest that a row is cached, since it can also depend on the time."""
BY_AGENT = ("latest_turns", "bookmarks", "activities", "remembered", "acknowledged")
NOT_SHARED = {"daemon", "agents", "now", "cache", "memo", "memo_locks", *BY_AGENT}


def reused(fleet: Fleet, key: Hashable, agent_ids: Iterable[str | None], build: Callable[[], T]) -> T:
    """The last result under this key, unless these agents' crews have changed, or anything that is not an agent.

    So `build` may read all of the Fleet but other crews' agents. The key must hold whatever else it reads.
    """
    facts = [_crew_facts(fleet, _root(fleet, agent_id)) for agent_id in agent_ids if agent_id]
    cache = _cache_for(fleet)
    if not (last := cache.get(key)) or last[0] != facts:
        last = (facts, build())
    cache[key] = facts, last[1]  # Store the present facts, which the next comparison can mostly match by identity.
    result: T = last[1]
    return result


def _root(fleet: Fleet, agent_id: str) -> str:
    parents = fleet.lineage.parent
    while agent_id in parents:
        agent_id = parents[agent_id]
    return agent_id


@derived
def _crew_facts(fleet: Fleet, root: str) -> list[object]:
    sources = (fleet.agents, fleet.states, *(getattr(fleet, name) for name in BY_AGENT))
    members = sorted(fleet.lineage.with_descendants([root]))
    return [source.get(member) for source in sources for member in members]


@dataclass(frozen=True)
class _Shared:
    """All of a Fleet but its agents. It takes in any field that Fleet gains, so no row goes stale by oversight."""

    period: int
    values: list[object] = field(hash=False)


@derived
def _cache_for(fleet: Fleet) -> dict[Hashable, tuple[object, Any]]:
    parts = (fleet, fleet.daemon)
    values = [getattr(part, each.name) for part in parts for each in fields(part) if each.name not in NOT_SHARED]
    return _cache(_Shared(int(fleet.now.timestamp()) // CACHE_SECONDS, values))


@lru_cache(maxsize=1)
def _cache(shared: _Shared) -> dict[Hashable, tuple[object, Any]]:
    return {}
