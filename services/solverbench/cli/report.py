"""`solverbench report`."""

from pathlib import Path

import click

import solverbench
from solverbench.cli import options, outputs


@click.command()
@click.argument("source", metavar="[CAMPAIGN|BUNDLE]", required=False)
@options.output_options
@options.provisional_option
@options.either_store
def report(
    source: str | None,
    out: Path | None,
    figures: bool,
    provisional: bool,
    cluster_file: Path | None,
    store: Path | None,
) -> None:
    """Write a campaign's report again, from the store or from a bundle."""
    outputs.collect_garbage_less_often()
    where = options.location(cluster_file, store)
    outputs.show(
        solverbench.report(source, out=out or True, figures=figures, provisional=provisional, **where)
    )
