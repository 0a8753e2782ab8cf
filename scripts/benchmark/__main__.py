"""Prints each figure beside its target and its baseline from the same run, as a Markdown table."""

import shutil

import click
from playwright.sync_api import sync_playwright

from benchmark import archived, branches, load, pages, peers, reading, report, sampler, search, speed, streaming

PARTS = {
    part.__name__: part
    for part in (
        speed.speed,
        pages.opening,
        pages.viewers,
        load.load,
        load.tabs,
        load.crowd,
        streaming.streaming,
        load.churn,
        speed.scale,
        archived.archived,
        archived.real_daemon,
        sampler.sampler,
        reading.reading,
        peers.peers,
        report.report,
        search.search,
        branches.branches,
    )
}


def shown(value: float | None, unit: str) -> str:
    return "" if value is None else f"{value:.{ {'s': 3, '%': 1, 'ms': 1}.get(unit, 0) }f} {unit}".strip()


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(PARTS)))
def main(names: tuple[str, ...]) -> None:
    """Runs the named parts, or all of them, which takes about 45 minutes."""
    click.echo("| Figure | Measured | Baseline | At most | |\n|---|--:|--:|--:|---|")
    with sync_playwright() as playwright:
        no_gpu = ["--disable-gpu", "--disable-software-rasterizer"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=no_gpu)
        for name in names or PARTS:
            for figure in PARTS[name](browser):
                amounts = (shown(value, figure.unit) for value in (figure.value, figure.baseline, figure.limit))
                verdict = "" if figure.limit is None else "met" if figure.value <= figure.limit else "**missed**"
                click.echo(f"| {figure.name} | {' | '.join(amounts)} | {verdict} |")


if __name__ == "__main__":
    main()
