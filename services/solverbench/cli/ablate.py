"""`solverbench ablate`."""

from pathlib import Path
from typing import Any

import click

import solverbench
from solverbench.api.services import interrupt_on_termination
from solverbench.cli import options
from solverbench.errors import SolverbenchError


def _values(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str] | None:
    values: dict[str, str] = {}
    for text in given:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise click.BadParameter(f'"{text}" is not NAME=VALUE')
        if name in values:
            raise click.BadParameter(f"{name} is given twice")
        values[name] = value
    return values or None


@click.command()
@options.campaign_name
@click.option("--algorithm", help="One of the tuned algorithms. [default: each]")
@click.option(
    "--start",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_values,
    help="Start from this value, in place of the parameter's default.",
)
@click.option("--budget", type=int, help="The most runs for each algorithm. [default: as its tuning took]")
@click.option("--out", type=options.FOLDER, help="The folder for its files. [default: NAME-ablation]")
@click.option(
    "--figures/--no-figures", default=True, help="Without figures, write only ablation.csv and ablation.json."
)
@options.slot_options
@options.needs_options
@click.option("--class", "hardware_class", help="On a cluster, the hardware class. [default: the campaign's]")
@click.option("--priority", type=int, default=0, help="On a cluster, higher goes first; equals share.")
@options.keep_options
@options.either_store
def ablate(
    campaign: str | None, out: Path | None, cluster_file: Path | None, store: Path | None, **settings: Any
) -> None:
    """Why does the winner win? Races the path to it from the default, one change at a time.

    It runs on tuning instances only, and leaves the campaign and its verdict as they are.
    After an interruption, the same command goes on.
    """
    interrupt_on_termination()
    from solverbench.cli.live import LiveProgress

    live, where = LiveProgress(), options.location(cluster_file, store)
    try:
        found = solverbench.ablate(campaign, out=out or True, progress=live, **where, **settings)
    except KeyboardInterrupt:
        if live.submission:
            cancel = f"solverbench cancel {live.submission.id}"
            raise SolverbenchError(f"no longer waiting; the ablation goes on until `{cancel}`") from None
        raise SolverbenchError("interrupted; finished runs are kept, and the same command goes on") from None
    click.echo(str(found))
    if found.report:
        click.echo(f"Wrote {found.report}", err=True)
