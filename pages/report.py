"""Report: what a period delivered, and what it cost. The page is not live: Refresh computes it again."""

from datetime import date
from urllib.parse import urlencode

import streamlit as st

from paseo_ops import clock
from paseo_ops.errors import OpsError
from paseo_ops.report.build import build
from paseo_ops.report.model import YEARS, Period, Report, TodoLine
from paseo_ops.report.text import caveats, tables
from paseo_ops.ui import session
from paseo_ops.ui.components import board, chart, limit
from paseo_ops.ui.navigation import pressed_tiles
from paseo_ops.ui.text import aside, callout, download
from paseo_ops.views import report_charts
from paseo_ops.views.charts import Chart
from paseo_ops.views.report import effort_tiles, filtered, is_merged, result_tiles, table, todo_rows, usual_periods
from paseo_ops.web.downloads import REPORT_CSV, REPORT_MARKDOWN

services = session.services()


def chosen_period() -> Period:
    try:
        return Period.read(st.query_params.get("from"), st.query_params.get("to"), clock.now(), session.zone())
    except OpsError as error:
        callout(f"{error} The last seven days are shown.", "orange")
        return Period.read(None, None, clock.now(), session.zone())


def controls(period: Period) -> None:
    """The period's widgets. The URL holds the period, and their keys change with it so that they follow it."""
    usual, days = usual_periods(session.today()), (period.first, period.last)
    name_key, days_key = f"period:{period}", f"days:{period}"

    def choose(chosen: tuple[date, ...]) -> None:
        if len(chosen) == 2:
            st.query_params.update({"from": str(chosen[0]), "to": str(chosen[1])})

    with st.container(horizontal=True, vertical_alignment="center"):
        st.segmented_control(
            "Period",
            list(usual),
            default=next((name for name, span in usual.items() if span == days), None),
            key=name_key,
            on_change=lambda: choose(usual.get(st.session_state[name_key], ())),
            label_visibility="collapsed",
        )
        st.date_input(
            "Days",
            days,
            date(YEARS[0], 1, 1),
            date(YEARS[-1], 12, 31),
            key=days_key,
            on_change=lambda: choose(st.session_state[days_key]),
            format="YYYY-MM-DD",
            label_visibility="collapsed",
            width=230,
        )
        st.button("Refresh", icon=":material/refresh:", on_click=session.forget, args=("report",))


def breakdown(report: Report) -> None:
    board("effort", tiles=effort_tiles(report))
    if said := " ".join(caveats(report)):
        aside(said)
    plots = {
        "Cost by day": Chart(figure=report_charts.cost_by_day(report)),
        "Time by project": Chart(
            figure=report_charts.time_by_project(report),
            footnote="Solid is working, and hatched is waiting for a person.",
        ),
    }
    if drawn := {title: plot for title, plot in plots.items() if plot.figure and plot.figure["data"]}:
        for column, (title, plot) in zip(st.columns(len(drawn), gap="medium"), drawn.items(), strict=True):
            with column:
                st.subheader(title, anchor=False)
                chart(title, plot)
    for title, names, rows in tables(report):
        st.subheader(title, anchor=False)
        st.html(table(names, rows))


def todo_list(key: str, report: Report, lines: list[TodoLine], empty: str) -> None:
    rows, more = todo_rows(services.fleet(), report, lines, limit(key))
    board(key, rows, more=more, empty=empty)


def show(report: Report) -> None:
    pressed = pressed_tiles()
    board("results", tiles=result_tiles(services.fleet(), report, pressed))
    if pressed:
        return todo_list("todos", report, filtered(report, pressed), "No todo is in that state.")
    empty = "No delivery of this period has been merged."
    if not report.todos:
        empty = "There was no todo in this period. Add some in Todos."
    todo_list("todos", report, [*filter(is_merged, report.todos)], empty)
    breakdown(report)
    if others := [line for line in report.todos if not is_merged(line)]:
        st.subheader("Other todos", anchor=False)
        todo_list("others", report, others, "")
    return None


def report_of(period: Period) -> Report:
    """The period's report, cached in the session so that a filter or "Show more" does not compute it again."""

    def make() -> Report:
        return build(services.stored.database, services.fleet().todos.values(), period, clock.now())

    if session.kept("report", make).period != period:
        session.forget("report")
    return session.kept("report", make)


head = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
head.title("Report", anchor=False)
period = chosen_period()
with head:
    query = urlencode({"from": period.first, "to": period.last, "zone": st.context.timezone or ""})
    download("Markdown", f"{REPORT_MARKDOWN}?{query}")
    download("CSV", f"{REPORT_CSV}?{query}")
controls(period)
try:
    made = report_of(period)
except OpsError as error:
    callout(str(error), "red")
else:
    show(made)
