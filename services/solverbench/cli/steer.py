"""`solverbench pause`, `resume`, `cancel`, `retry`, `delete` and `drain`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from solverbench.cli import options
from solverbench.errors import InputError

if TYPE_CHECKING:
    from solverbench.store.database import Database

RETRIABLE = ("lost", "crash", "timeout", "memout", "no_result", "invalid", "ok")


@click.command()
@options.campaign_name
@options.either_store
def pause(campaign: str | None, cluster_file: Path | None, store: Path) -> None:
    """Start no more cells of a campaign. Those that are running finish."""
    from solverbench.lifecycle import steering
    from solverbench.monitor import lookup

    db = options.open_store(cluster_file, store)
    steering.pause(db, row := lookup.find(db, campaign))
    click.echo(f"Paused {row.name}.", err=True)


@click.command()
@options.campaign_name
@options.either_store
def resume(campaign: str | None, cluster_file: Path | None, store: Path) -> None:
    """Go on with a paused, cancelled or failed campaign."""
    from solverbench.lifecycle import steering
    from solverbench.monitor import lookup

    db = options.open_store(cluster_file, store)
    steering.resume(db, row := lookup.find(db, campaign))
    click.echo(f"Resumed {row.name}.{_next_step(db)}", err=True)


@click.command()
@options.campaign_name
@options.either_store
def cancel(campaign: str | None, cluster_file: Path | None, store: Path) -> None:
    """Stop a campaign and end its running cells. Finished runs are kept."""
    from solverbench.lifecycle import steering
    from solverbench.monitor import lookup

    db = options.open_store(cluster_file, store)
    steering.cancel(db, row := lookup.find(db, campaign))
    click.echo(f"Cancelled {row.name}.", err=True)


@click.command()
@options.campaign_name
@click.option("--status", "statuses", type=click.Choice(RETRIABLE), multiple=True, help="[default: lost]")
@click.option("--disturbed", is_flag=True, help="The runs that other work on the machine held up.")
@options.either_store
def retry(
    campaign: str | None, statuses: tuple[str, ...], disturbed: bool, cluster_file: Path | None, store: Path
) -> None:
    """Run test cells again. The earlier runs stay in runs.csv, marked as not used.

    Retrying by any status but lost chooses among a solver's own outcomes, and makes the campaign exploratory.
    """
    from solverbench.lifecycle import steering
    from solverbench.monitor import lookup

    db = options.open_store(cluster_file, store)
    row = lookup.find(db, campaign)
    count = steering.retry(db, row, statuses or (() if disturbed else ("lost",)), disturbed)
    next_step = " It stays paused until `solverbench resume`." if row.state == "paused" else _next_step(db)
    click.echo(f"{count} cell(s) of {row.name} will run again.{next_step if count else ''}", err=True)


@click.command()
@click.argument("campaign")
@click.option("--yes", is_flag=True, help="Do not ask.")
@options.either_store
def delete(campaign: str, yes: bool, cluster_file: Path | None, store: Path) -> None:
    """Delete a campaign, with the runs and files that no other uses.

    A name stands for all of its submissions, and an id for one.
    """
    from solverbench.monitor import lookup
    from solverbench.store import campaigns, deletion

    db = options.open_store(cluster_file, store)
    rows = campaigns.named(db, campaign) or [lookup.find(db, campaign)]
    if going := [row for row in rows if row.state == "active"]:
        raise InputError(f"campaign {going[0].id} ({going[0].name}) is active; cancel it first")
    if not yes:
        click.confirm(
            f"Delete {len(rows)} submission(s) of {rows[0].name} and the runs?", abort=True, err=True
        )
    for row in rows:
        deletion.delete(db, row.id)
    click.echo(f"Deleted {rows[0].name}.", err=True)


@click.command()
@click.argument("worker")
@options.cluster_option
def drain(worker: str, cluster_file: Path | None) -> None:
    """Let a worker, named or by id, finish its running cells and leave."""
    from solverbench.lifecycle import steering

    for row in steering.drain(options.open_cluster(options.load_cluster(cluster_file)), worker):
        click.echo(f"Draining worker {row.id} ({row.name}).", err=True)


def _next_step(db: "Database") -> str:
    from solverbench.store import workers

    return "" if db.is_postgres or workers.classes_online(db) else " Go on with `solverbench run`."
