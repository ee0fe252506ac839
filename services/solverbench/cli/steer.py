"""`solverbench pause`, `resume`, `cancel`, `priority`, `retry`, `delete` and `drain`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from solverbench.api.steering import RETRIABLE
from solverbench.api.store import Store
from solverbench.cli import options
from solverbench_analysis.wording import byte_size


@click.command()
@options.campaign_name
@options.either_store
def pause(campaign: str | None, cluster_file: Path | None, store: Path | None) -> None:
    """Start no more cells of a campaign. Those that are running finish."""
    opened = options.open_store(cluster_file, store)
    found = opened.pause(campaign)
    click.echo(f"Paused {found.name}.", err=True)


@click.command()
@options.campaign_name
@options.either_store
def resume(campaign: str | None, cluster_file: Path | None, store: Path | None) -> None:
    """Go on with a paused, cancelled or failed campaign."""
    opened = options.open_store(cluster_file, store)
    found = opened.resume(campaign)
    click.echo(f"Resumed {found.name}.{_next_step(opened)}", err=True)


@click.command()
@options.campaign_name
@options.either_store
def cancel(campaign: str | None, cluster_file: Path | None, store: Path | None) -> None:
    """Stop a campaign and end its running cells. Finished runs are kept."""
    opened = options.open_store(cluster_file, store)
    found = opened.cancel(campaign)
    click.echo(f"Cancelled {found.name}.", err=True)


@click.command(context_settings={"ignore_unknown_options": True})  # so that -5 is a number
@click.argument("campaign")
@click.argument("number", type=click.IntRange(-1000, 1000))
@options.cluster_option
def priority(campaign: str, number: int, cluster_file: Path | None) -> None:
    """Change a campaign's priority. Higher goes first, and equals share the workers."""
    found = options.open_store(cluster_file, None, cluster_only=True).set_priority(campaign, number)
    click.echo(f"{found.name} has priority {found.priority}.", err=True)


@click.command()
@options.campaign_name
@click.option("--status", "statuses", type=click.Choice(RETRIABLE), multiple=True, help="[default: lost]")
@click.option("--disturbed", is_flag=True, help="The runs that other work on the machine held up.")
@options.either_store
def retry(
    campaign: str | None,
    statuses: tuple[str, ...],
    disturbed: bool,
    cluster_file: Path | None,
    store: Path | None,
) -> None:
    """Run test cells again. The earlier runs stay in runs.csv, marked as not used.

    Retrying by any status but lost chooses among a solver's own outcomes, and makes the campaign exploratory.
    """
    opened = options.open_store(cluster_file, store)
    found, count = opened.retry(campaign, status=statuses, disturbed=disturbed)
    next_step = (
        " It stays paused until `solverbench resume`." if found.state == "paused" else _next_step(opened)
    )
    click.echo(f"{count} cell(s) of {found.name} will run again.{next_step if count else ''}", err=True)


@click.command()
@click.argument("campaign")
@click.option("--yes", is_flag=True, help="Do not ask.")
@options.either_store
def delete(campaign: str, yes: bool, cluster_file: Path | None, store: Path | None) -> None:
    """Delete a campaign, with the runs and files that no other uses, and give their space back.

    A name stands for all of its submissions, and an id for one. Their ablations go too.
    """

    def ask(found: Sequence[Any]) -> bool:
        counts = Counter(one.name for one in found)
        what = ", ".join(f"{count} submission(s) of {name}" for name, count in counts.items())
        return click.confirm(f"Delete {what} and the runs?", abort=True, err=True)

    opened = options.open_store(cluster_file, store)
    before = opened.bytes_stored
    deleted = opened.delete(campaign, confirm=None if yes else ask)
    sizes = f"The store took {byte_size(before)}, and now takes {byte_size(opened.bytes_stored)}."
    click.echo(f"Deleted {deleted[0].name}. {sizes}", err=True)


@click.command()
@click.argument("worker")
@options.cluster_option
def drain(worker: str, cluster_file: Path | None) -> None:
    """Let a worker, named or by id, finish its running cells and leave."""
    for found in options.open_store(cluster_file, None, cluster_only=True).drain(worker):
        click.echo(f"Draining worker {found.id} ({found.name}).", err=True)


def _next_step(store: Store) -> str:
    return "" if store.is_attended else " Go on with `solverbench run`."
