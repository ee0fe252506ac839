"""`solverbench worker`."""

from pathlib import Path
from typing import Any

import click

from solverbench.api import services
from solverbench.cli import options


@click.command()
@options.slot_options
@options.has_option
@click.option(
    "--threads", type=click.IntRange(min=1), default=1, show_default=True, help="Cores for each slot."
)
@click.option("--name", help="[default: the host's name]")
@click.option("--cache", type=options.FOLDER, help="For instances and programs. [default: under ~/.cache]")
@click.option("--cache-size", default="20GB", show_default=True, help="Past this, the least used files go.")
@click.option(
    "--connections",
    type=click.IntRange(min=1),
    help="To Postgres, each shared by a process of slots. [default: one for 16 slots]",
)
@options.cluster_option
def worker(cluster_file: Path | None, **settings: Any) -> None:
    """Join a cluster and run its cells, until drained or stopped.

    Ctrl-C or SIGTERM hands the running cells back.
    """
    services.worker(cluster_file, **settings)
