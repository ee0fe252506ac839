"""`solverbench import-irace`: a campaign that tunes what an irace scenario does."""

import shlex
from pathlib import Path

import click

from solverbench.cli.text import escape_controls
from solverbench.errors import InputError
from solverbench_analysis.errors import InputError as AnalysisInputError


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
    from solverbench.campaign.file.load import load_campaign
    from solverbench.campaign.irace.importer import campaign_folder, import_scenario

    out = out or campaign_folder(scenario)
    if out.is_dir() or not out.suffix:
        out /= "campaign.toml"
    imported = import_scenario(scenario, out)
    for path in imported.files:
        if path.exists() and not force:
            raise InputError(f"{path} exists; choose another --out, or replace it with --force")
    for path, text in imported.files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    for note in imported.notes:
        click.echo(escape_controls(note), err=True)
    click.echo(f"Wrote {out}")
    try:
        load_campaign(out)
    except (InputError, AnalysisInputError) as error:
        click.echo(escape_controls(f"Before it can run: {error}"), err=True)
    else:
        click.echo(f"Next: solverbench check {shlex.quote(str(out))}", err=True)
