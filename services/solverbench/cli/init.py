"""`solverbench init`."""

from pathlib import Path

import click

from solverbench.cli import options


@click.command()
@click.argument("folder", type=options.FOLDER, default=".")
def init(folder: Path) -> None:
    """Write a small campaign that runs, to be changed into your own. No file is overwritten."""
    from solverbench.api.starter import write_starter

    file = write_starter(folder)
    click.echo(f"Wrote {file} with two algorithms and their instances. Next:", err=True)
    click.echo(f"  solverbench check {file}\n  solverbench run {file}", err=True)
