"""Brings a sample forward when the stream hints that Claude has started or finished a background shell."""

from paseo_ops.daemon.timeline import Streamed
from paseo_ops.memory.sampler import Sampler


def watch_shells(sampler: Sampler, streamed: Streamed | None) -> None:
    if streamed is None:
        return
    if item := streamed.event.item:
        output = (item.detail or {}).get("output")
        hinted = isinstance(output, str) and output.startswith("Command ") and "background" in output[:200]
    else:
        # A turn starts or ends, and what the last sample showed may have been a command of that turn.
        instance = sampler.latest.of_agent(streamed.agent_id) if sampler.latest else None
        hinted = instance is not None and instance.runs_a_command
    if hinted:
        sampler.hurry()
