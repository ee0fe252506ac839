"""`solverbench animate` and `solverbench points`."""

from pathlib import Path
from typing import Any

import click

from solverbench.cli import options


def _choice(command: options.F) -> options.F:
    for option in (
        click.option("--task", help="Of a multitask problem."),
        click.option("--seed", type=click.IntRange(0, 2**62)),
        click.option("--algorithm", "algorithms", multiple=True, help="May be repeated. [default: all]"),
        click.option("--problem", "--instance", "problem"),
    ):
        command = option(command)
    return options.campaign_name(command)


@click.command()
@_choice
@click.option(
    "--side-by-side", is_flag=True, help="Give each algorithm its own panels, in place of overlaying them."
)
@click.option("--frames", type=click.IntRange(2, 500), help="[default: as many as were stored, or 40]")
@click.option("--fps", type=click.FloatRange(0.5, 50), default=6, show_default=True, help="Frames a second.")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="A .gif or .mp4 file. [default: NAME.gif]"
)
@options.provisional_option
@options.either_store
def animate(campaign: str | None, cluster_file: Path | None, store: Path | None, **choice: Any) -> None:
    """Film runs on a function problem: by default the first problem, task and seed.

    Decision space is shown if the campaign has a [populations] table.
    """
    film = options.open_store(cluster_file, store).animate(campaign, **choice)
    if not film.has_points:
        click.echo(
            "Decision space is left out; to store it, add a [populations] table to the campaign.", err=True
        )
    click.echo(f"Wrote {film.path}: {film.title}", err=True)


@click.command()
@_choice
@click.option("--populations", is_flag=True, help="Every stored population, with its points.")
@options.provisional_option
@options.either_store
def points(campaign: str | None, cluster_file: Path | None, store: Path | None, **choice: Any) -> None:
    """Print each test run's best point or front, as CSV."""
    from solverbench_analysis.report.formats.csv_files import to_csv

    found = options.open_store(cluster_file, store).points(campaign, **choice)
    for number, table in enumerate(found):
        text = to_csv(table)
        click.echo(text.partition("\n")[2] if number else text, nl=False)
