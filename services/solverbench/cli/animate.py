"""`solverbench animate` and `solverbench points`."""

from pathlib import Path

import click

from solverbench.cli import options, outputs
from solverbench.errors import InputError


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
@options.either_store
def animate(
    campaign: str | None,
    problem: str | None,
    algorithms: tuple[str, ...],
    seed: int | None,
    task: str | None,
    side_by_side: bool,
    frames: int | None,
    fps: float,
    out: Path | None,
    cluster_file: Path | None,
    store: Path,
) -> None:
    """Film runs on a function problem: by default the first problem, task and seed.

    Decision space is shown if the campaign has a [populations] table.
    """
    from solverbench.monitor import lookup
    from solverbench.results.bundle.archive import replacing
    from solverbench.results.problems import animation as films
    from solverbench.results.problems.points import RunFilter
    from solverbench.store import plans
    from solverbench_analysis.figures import animation

    if (kind := out.suffix.lower()[1:] if out else "gif") not in ("gif", "mp4"):
        raise InputError(f"--out: {out} is neither a .gif nor an .mp4 file")
    if kind == "mp4":
        animation.ffmpeg()
    db = options.open_store(cluster_file, store)
    row = lookup.find(db, campaign)
    film = films.film(db, row.id, plans.load(db, row.id), RunFilter(problem, algorithms, seed, task), frames)
    out = out or Path(f"{outputs.file_name(row.name)}.gif")
    with replacing(out) as partial:
        animation.write_film(film, partial, kind, fps, side_by_side)
    if not film.has_points:
        click.echo(
            "Decision space is left out; to store it, add a [populations] table to the campaign.", err=True
        )
    click.echo(f"Wrote {out}: {film.title}", err=True)


@click.command()
@_choice
@click.option("--populations", is_flag=True, help="Every stored population, with its points.")
@options.either_store
def points(
    campaign: str | None,
    problem: str | None,
    algorithms: tuple[str, ...],
    seed: int | None,
    task: str | None,
    populations: bool,
    cluster_file: Path | None,
    store: Path,
) -> None:
    """Print each test run's best point or front, as CSV."""
    from solverbench.monitor import lookup
    from solverbench.results.problems.points import RunFilter, tables
    from solverbench.store import plans
    from solverbench_analysis.report.formats.csv_files import to_csv

    db = options.open_store(cluster_file, store)
    row = lookup.find(db, campaign)
    found = tables(
        db, row.id, plans.load(db, row.id), RunFilter(problem, algorithms, seed, task), populations
    )
    for number, table in enumerate(found):
        text = to_csv(table)
        click.echo(text.partition("\n")[2] if number else text, nl=False)
