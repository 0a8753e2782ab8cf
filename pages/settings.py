"""Settings, which everyone on this server shares."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.fleet.unattended import unpriced
from paseo_ops.storage.settings import title_of
from paseo_ops.todos.prompts import BUILT_IN
from paseo_ops.ui import acting, forms, session
from paseo_ops.ui.components import live_board
from paseo_ops.ui.dialogs import settings as dialogs
from paseo_ops.ui.forms import settings_form
from paseo_ops.ui.text import aside, callout, verbatim
from paseo_ops.views.settings import digest, google_status, presets, projects, settings_notices

services, can_act = session.services(), session.actor().can_act
ZERO_IS_OFF = "0 switches it off."
NOTICES = {
    "request": "A request has waited",
    "failure": "An agent or a launch failed, an agent is silent, looping or stopped at a limit, or the queue is stuck",
    "todo": "A todo is blocked or delivered, or the queue has run empty",
    "memory": "Memory is low, or an agent takes too much",
}


def general(fleet: Fleet) -> None:
    with settings_form("general", fleet.settings) as form:
        form.toggle("show_active_crews", "Crews with a member working or waiting.")
        form.toggle("auto_open", "An open Crew page turns to each new workspace once.")
        form.text("paseo_web_url", "Left empty, Open in Paseo goes to the desktop app.")
        example = "https://example.atlassian.net/browse/"
        form.text("jira_url", "With it, Jira keys become links.", example)
        keys = "Only these count as Jira keys in a todo. Left empty, anything that looks like one does."
        typed = st.text_input(
            title_of("jira_projects"), help=keys, placeholder="SHOP, PAY", **form.widget("jira_projects", ", ".join)
        )
        form.fields["jira_projects"] = tuple(typed.replace(",", " ").upper().split())


def limits(fleet: Fleet) -> None:
    with settings_form("limits", fleet.settings) as form:
        queue, memory = st.columns(2, gap="medium")
        with queue:
            st.subheader("Queue", anchor=False)
            form.number("max_running", "The queue starts no more than this.")
            form.number("max_waiting", "At this many the queue waits for you.")
            form.number("todo_minutes", f"The turn is then stopped. Waits for a person do not count. {ZERO_IS_OFF}")
            form.number("todo_tool_calls", f"Past this the turn is stopped. {ZERO_IS_OFF}")
            budget = "Once today's turns have cost this, the queue holds until midnight."
            form.number("daily_budget_usd", f"{budget} {ZERO_IS_OFF} {unpriced(fleet)}")
            form.toggle("queue_paused", "Todos can be queued, but none starts.")
            st.subheader("Agents", anchor=False)
            silent = "An agent in a turn from which nothing is heard for this long is raised in the Inbox."
            form.number("silent_minutes", f"{silent} {ZERO_IS_OFF}")
        with memory:
            st.subheader("Memory", anchor=False)
            floor = "Under it the queue waits, a launch warns and the Inbox says so."
            form.number("memory_floor_mb", f"{floor} {ZERO_IS_OFF}")
            large = "An agent whose processes hold more is raised in the Inbox. Nothing is ended."
            form.number("agent_limit_mb", f"{large} {ZERO_IS_OFF}")
            fast = "An agent whose growth would reach the floor within this is raised too."
            form.number("growth_minutes", f"{fast} {ZERO_IS_OFF}")
            form.number("idle_hours", "Counted from its last message.")
            form.number("sample_seconds", "0 samples only at start and on Refresh.")


def project_list(fleet: Fleet) -> None:
    live_board("projects", projects)
    with settings_form("checks", fleet.settings) as form:
        form.number("max_checks", "Over all projects. Each also waits while memory is under the floor.")


def preset_list(fleet: Fleet) -> None:
    live_board("presets", presets)
    if can_act and st.button("Add a preset", icon=":material/add:"):
        dialogs.edit_preset(None)


def _or_built_in(name: str, custom: str) -> str:
    return custom or BUILT_IN[name]


def prompts(fleet: Fleet) -> None:
    st.write(
        "`{{title}}`, `{{notes}}` and `{{due}}` are filled in. With a Jira key, `{{jira}}` tells the agent to read the "
        "ticket, and `{{jiraReview}}` adds it to a sentence about checking the work. The subtasks and the marker "
        "protocol are always appended."
    )
    for name in BUILT_IN:
        with settings_form(name, fleet.settings) as form:
            text = st.text_area(title_of(name), height="content", **form.widget(name, partial(_or_built_in, name)))
            form.fields[name] = "" if text == BUILT_IN[name] else text
        if can_act and getattr(fleet.settings, name) and st.button(f"Restore the default {title_of(name).lower()}"):
            dialogs.restore_prompt(name)


def google_tasks(fleet: Fleet) -> None:
    state = "Sync is on:" if fleet.settings.google_enabled else "Sync is off. When on,"
    st.write(f"{state} title, notes, due date and completion go both ways. Of subtasks, only ticks go back.")
    live_board("google", google_status)
    if can_act:
        forms.set_up_google(fleet)


def google_interval(fleet: Fleet) -> None:
    with settings_form("google", fleet.settings) as form:
        form.number("google_minutes", "A change made here is also sent within seconds.")


def _is_among(kind: str, kinds: tuple[str, ...]) -> bool:
    return kind in kinds


def notifications(fleet: Fleet) -> None:
    notifier = services.notifier
    if not notifier.enabled:
        callout("Notifications are off. Put Apprise URLs in PASEO_OPS_NOTIFY and restart to switch them on.")
    elif can_act and st.button("Send a test notification", icon=":material/notifications:"):
        acting.at_once(notifier.test())
    if notifier.problem:
        callout(notifier.problem, "red")
    with settings_form("notifications", fleet.settings) as form:
        st.write("Notify when:")
        boxes = {kind: form.widget("notify_kinds", partial(_is_among, kind), kind) for kind in NOTICES}
        ticked = [kind for kind, text in NOTICES.items() if st.checkbox(text, **boxes[kind])]
        form.fields["notify_kinds"] = tuple(ticked)
        form.number("notify_after_minutes", "Time to see it yourself.")
        own = session.site().listening.urls()[0]
        form.text("dashboard_url", "Notifications link to it.", own)


def sharing(fleet: Fleet) -> None:
    site = session.site()
    reach = "Only this machine can connect" if site.listening.is_private else "Other machines can connect"
    sign_in = "Everyone must sign in." if site.access.required else "Its other users must sign in."
    callout(f"{reach}, at {' or '.join(site.listening.urls())}. {sign_in}", "blue")
    st.write("To share it on your LAN, start it like this. It prints the address and the password to hand out.")
    verbatim("paseo-ops --server.address 0.0.0.0")
    st.write(
        "An **operator** can approve commands that run as this machine's user, so share that password as you would a "
        "shell. Plain HTTP shows it to the network: use TLS on any network that you do not trust.\n\n"
        "- `PASEO_OPS_PASSWORD` sets the operator's password. Changing it signs operators out.\n"
        "- `PASEO_OPS_VIEWER_PASSWORD` lets in **viewers**, who can only look.\n"
        "- `PASEO_OPS_ALLOWED_HOSTS` lists the names that a reverse proxy serves it under.\n"
        "- `PASEO_OPS_METRICS_TOKEN` is the Bearer token for `/metrics`.\n\n"
        "Any of the first three, or a password on the daemon, switches sign-in on for this machine too."
    )


def other_hosts(fleet: Fleet) -> None:
    st.subheader("Add another host", anchor=False)
    st.write("Its needs then join this Inbox. On that host, share paseo-ops with a long random token for reading:")
    verbatim("PASEO_OPS_READ_TOKEN=TOKEN paseo-ops --server.address 0.0.0.0")
    st.write("Then restart this one with its address. Commas separate several.")
    verbatim("PASEO_OPS_PEERS=http://TOKEN@HOST:8501 paseo-ops")


st.title("Settings", anchor=False)
latest = services.fleet()
live_board("notices", settings_notices, digest(latest.settings))
if not can_act:
    aside("A viewer can look at these, but not change them.")
SECTIONS: dict[str, list[Callable[[Fleet], None]]] = {
    "General": [general],
    "Projects": [project_list],
    "Limits": [limits],
    "Presets": [preset_list],
    "Prompts": [prompts],
    "Google Tasks": [google_tasks, google_interval],
    "Notifications": [notifications],
    "Sharing": [sharing, other_hosts],
}
for tab, parts in zip(st.tabs(list(SECTIONS), key="section", bind="query-params"), SECTIONS.values(), strict=True):
    with tab:
        for part in parts:
            part(latest)
