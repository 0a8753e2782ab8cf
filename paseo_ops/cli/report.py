"""The `report` command, which prints a period's report as Markdown or CSV."""

import click

from paseo_ops import clock
from paseo_ops.cli.stored import stored_data
from paseo_ops.report.files import as_csv, as_markdown
from paseo_ops.report.period import Period
from paseo_ops.report.records import Records


@click.command()
@click.option(
    "--from", "first", metavar="DATE", help="The first day, as 2026-03-01. Six days before the last if unset."
)
@click.option("--to", "last", metavar="DATE", help="The last day. Today if unset.")
@click.option("--csv", is_flag=True, help="Print a row for each todo instead of Markdown.")
def report(first: str | None, last: str | None, csv: bool) -> None:
    """Print what a period delivered and cost. It works beside a running server."""
    period = Period.read(first, last, clock.now())
    from paseo_ops.actions.branches import with_current_branches
    from paseo_ops.report.build import build  # Not for `--help`, which imports every command.

    with stored_data() as (todos, settings, database):
        made = build(
            Records(database), with_current_branches(todos.items, settings.current).values(), period, clock.now()
        )
    click.echo(as_csv(made, settings.current.jira_projects) if csv else as_markdown(made), nl=False)
