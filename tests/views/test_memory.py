import csv
import re
from dataclasses import replace
from datetime import timedelta, timezone

from paseo_ops.fleet.memory import memory_usage
from paseo_ops.memory.history import Peak
from paseo_ops.memory.known import KnownAgent
from paseo_ops.memory.model import DAEMON, Host, Owner, OwnerKind
from paseo_ops.views.memory import memory_rows, memory_tiles, sample_line
from paseo_ops.views.memory_charts import peaks_table
from paseo_ops.web.downloads import memory_csv
from tests.support.fleets import MB, NOW, agent, ago, commands, fleet, instance, sample

OLD = {"last_user_message_at": ago(hours=13)}
AGENTS = (
    agent("small", **OLD),
    agent("busy", **OLD),
    agent("largest", workspace="billing"),
    agent("closed", workspace=None, status="closed"),
    agent("no process"),
)
HOLDING = {
    "small": instance(200),
    "busy": instance(300, cpu=50),
    "largest": instance(400),
    "closed": instance(50),
    "stranger": instance(900),
    DAEMON: instance(375),
    Owner(OwnerKind.TERMINAL, "shop"): instance(10),
}


def rows(snapshot):
    return {row.id: row for row in memory_rows(snapshot, 100)[0]}


def test_workspaces_and_their_agents_come_largest_first_and_the_rest_is_kept_apart():
    snapshot = fleet(*AGENTS, holding=HOLDING)
    assert [(row.title, row.figure) for row in rows(snapshot).values() if row.style == "heading"] == [
        ("Shop", "500 MiB"),
        ("Billing", "400 MiB"),
        ("No workspace", "50 MiB"),
        ("The daemon and its shared servers", "375 MiB"),
        ("Paseo's terminals", "10 MiB"),
        ("Markers that this daemon does not know", "900 MiB"),
    ]
    assert list(rows(snapshot))[:7] == [
        "workspace:shop",
        "busy",
        "small",
        "workspace:billing",
        "largest",
        "workspace:",
        "closed",
    ]
    assert (memory_usage(snapshot).figures.commit, memory_usage(snapshot).leftovers.commit) == (950 * MB, 50 * MB)
    first, more = memory_rows(snapshot, 5)
    assert (len(first), more) == (5, 8)


def test_a_row_offers_a_close_or_its_leftovers_and_an_unknown_marker_only_a_look():
    found = rows(fleet(*AGENTS, holding=HOLDING))
    assert [commands(found[key])[:1] for key in ("small", "busy", "closed", "agent:stranger", "daemon:")] == [
        ["close"],
        ["close"],
        ["leftovers"],
        ["identify"],
        [],
    ]
    assert [key for key, row in found.items() if row.style == "highlight"] == ["small"]
    assert [key for key, row in found.items() if "reclaim" in commands(row)] == ["workspace:shop"]
    assert found["busy"].notes[1].text.endswith("it used 50% CPU in the last minute")
    assert (found["small"].at_label, found["largest"].at_label) == ("last used", "recent activity")


def test_with_the_daemon_away_no_button_changes_anything():
    found = rows(fleet(*AGENTS, holding=HOLDING, connected=False))
    assert [button for row in found.values() for button in row.buttons if button.changes] == []


def test_an_old_sample_says_nothing_about_cpu():
    assert "CPU unknown" in rows(fleet(*AGENTS, sample=sample(HOLDING, ago(10))))["busy"].facts


def test_repeated_processes_are_folded_behind_the_heaviest():
    held = instance(("claude", 400), ("java", 90), *[("chrome", 10)] * 35)
    [note] = rows(fleet(agent("a"), holding={"a": held}))["a"].notes
    assert note.text == "claude 400 MiB · 35 × chrome 350 MiB · java 90 MiB"


def test_the_header_has_only_the_figures_that_the_host_has():
    snapshot = fleet(*AGENTS, holding=HOLDING)
    bare, full = Host(MB, MB), Host(MB, MB, commit=MB, commit_limit=MB, container_used=MB, container_limit=MB)
    assert memory_tiles(snapshot, bare)[0].hint == "4 instances in 3 workspaces"
    labels = [{tile.label for tile in memory_tiles(snapshot, host)} for host in (bare, full)]
    assert labels[1] - labels[0] == {"System commit memory", "Daemon's cgroup"}


def test_text_stays_text_in_the_table():
    titles = ["=1+1", " @SUM(A1)", "-2", 'Zoë, "quoted"\nand a second line']
    snapshot = fleet(*map(agent, titles), holding={title: instance(10) for title in titles})
    table = list(csv.DictReader(memory_csv(snapshot).decode("utf-8-sig").splitlines(keepends=True)))
    assert [row["title"] for row in table] == ["'=1+1", "' @SUM(A1)", "'-2", titles[3]]
    assert (table[0]["commit_bytes"], table[0]["resident_bytes"]) == (str(10 * MB), str(5 * MB))


def test_only_a_row_that_can_close_has_its_close_highlighted_and_a_header_opens_its_workspace():
    archived = agent("archived", status="closed", archived_at=ago(1))
    found = rows(fleet(*AGENTS, archived, holding={**HOLDING, "archived": instance(5)}))
    assert [(key, each.label) for key, row in found.items() for each in row.buttons if each.primary] == [
        ("small", "Close")
    ]
    assert [note.text for note in found["archived"].notes[1:]] == ["Leftovers: these outlived their agent"]
    assert (found["workspace:shop"].select.command, found["workspace:shop"].select.ids) == ("show-workspace", ("shop",))


def test_an_unlisted_agents_leftovers_can_be_ended_only_if_it_was_met_on_this_daemon():
    servers = {"ours": "srv", "theirs": "another"}
    known = {key: KnownAgent(key, f"Was {key}", "shop", server, NOW) for key, server in servers.items()}
    snapshot = fleet(holding={key: instance(5) for key in (*servers, "stranger")}, known_agents=known)
    assert [(row.title, commands(row)) for row in rows(snapshot).values() if row.style != "heading"] == [
        ("Was ours", ["departed-leftovers"]),
        ("Agent theirs", ["identify"]),
        ("Agent stranger", ["identify"]),
    ]
    assert (memory_rows(snapshot, 1)[1], memory_usage(snapshot).leftovers.commit) == (4, 5 * MB)


def test_an_estimate_is_marked_wherever_it_counts_and_uptime_is_the_present_runtimes():
    held = instance(30, 20)
    orphan, runtime = held.members
    members = (orphan._replace(age=9 * 3_600, outlived=True, estimated=True), runtime._replace(age=2 * 3_600))
    snapshot = fleet(agent("a"), holding={"a": replace(held, members=members)})
    figures = [*(row.figure for row in rows(snapshot).values()), memory_tiles(snapshot, Host(MB, MB))[0].value]
    assert figures == ["≈ 50 MiB"] * 3
    assert sample_line(snapshot, snapshot.sample).endswith("≈ marks an estimate: 1 process not measured exactly")
    assert "up 2 hours" in rows(snapshot)["a"].facts


def test_a_peak_links_only_to_an_agent_that_is_there_and_its_names_stay_text():
    peaks = [Peak(key, f"<b>{key}", "<i>", NOW.timestamp(), 9 * MB, MB, "<u>", 8 * MB) for key in ("small", "gone")]
    table = peaks_table(fleet(*AGENTS), peaks, "1 h", timezone(timedelta(hours=2)))
    assert re.findall(r'href="(.*?)"', table) == ["/agent?id=small"]
    cells = ("9 MiB", "&lt;u&gt; 8 MiB", "Sun 1 Mar, 14:00", "&lt;i&gt;")
    assert "&lt;b&gt;gone</th>" + "".join(f"<td>{cell}</td>" for cell in cells) in table
