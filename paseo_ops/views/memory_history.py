"""Memory's history as words: who peaked, and when."""

import html
from collections.abc import Sequence
from datetime import datetime, tzinfo

from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.fleet.status import agent_page
from paseo_ops.memory.history import Peak
from paseo_ops.views.markup.safe import Html
from paseo_ops.views.memory_view import marked_size
from paseo_ops.words import size

COLUMNS = ("Agent", "Peak", "Heaviest process", "When", "Workspace")


def peaks_table(fleet: Fleet, peaks: Sequence[Peak], period: str, zone: tzinfo) -> Html:
    """A list of rows would be twice as tall, and would take the keys that belong to the instances."""
    head = "".join(f'<th scope="col">{name}</th>' for name in COLUMNS)
    rows = "".join(f"<tr>{_cells(fleet, peak, zone)}</tr>" for peak in peaks)
    caption = f"<caption>Peaks in the last {html.escape(period)}</caption>"
    return Html(f'<table class="ops-peaks">{caption}<thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>')


def moment(at: float, zone: tzinfo) -> str:
    local = datetime.fromtimestamp(at, zone)
    return f"{local:%a} {local.day} {local:%b, %H:%M}"


def _cells(fleet: Fleet, peak: Peak, zone: tzinfo) -> str:
    name = html.escape(peak.name)
    if peak.agent_id in fleet.agents:
        name = f'<a href="{agent_page(peak.agent_id)}">{name}</a>'
    process = f"{peak.process} {size(peak.process_size)}"
    texts = (marked_size(peak.size, peak.estimated), process, moment(peak.at, zone), peak.workspace)
    return f'<th scope="row">{name}</th>' + "".join(f"<td>{html.escape(text)}</td>" for text in texts)
