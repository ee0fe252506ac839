"""`solverbench import-irace`: a campaign that tunes what an irace scenario does."""

import shlex
from pathlib import Path

import click

from solverbench.cli.text import escape_controls


@click.command()
@click.argument("scenario", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="The file to write (campaign.toml, beside the scenario or in execDir).",
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def import_irace(scenario: Path, out: Path | None, force: bool) -> None:
    """Turn an irace scenario into a campaign.

    The campaign reads the same parameter file and calls the same target runner. Each setting that
    cannot be carried over is named, here and at the top of the file.
    """
    from solverbench.api.import_irace import import_irace

    imported = import_irace(scenario, out, force)
    for note in imported.notes:
        click.echo(escape_controls(note), err=True)
    click.echo(f"Wrote {imported.file}")
    if imported.obstacle:
        click.echo(escape_controls(f"Before it can run: {imported.obstacle}"), err=True)
    else:
        click.echo(f"Next: solverbench check {shlex.quote(str(imported.file))}", err=True)
