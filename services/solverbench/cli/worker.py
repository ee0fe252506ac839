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
@click.option("--temporary-cache", is_flag=True, help="Keep the cache in TMPDIR, and remove it on leaving.")
@click.option("--exit-when-idle", metavar="TIME", help="Leave after this long without a cell, such as 5m.")
@click.option("--until", metavar="TIME", help="Leave by then: 4h, 18:30 or 2030-01-31T18:30.")
@click.option("--warning", metavar="TIME", help="In a Slurm job, the time given to sbatch --signal.")
@click.option(
    "--connections",
    type=click.IntRange(min=1),
    help="To Postgres, each shared by a process of slots. [default: one for 16 slots]",
)
@options.cluster_option
def worker(cluster_file: Path | None, **settings: Any) -> None:
    """Join a cluster and run its cells, until drained or stopped.

    Ctrl-C or SIGTERM hands the running cells back. With --until, and in a Slurm job, it claims
    no cell whose time limit reaches past its end.
    """
    services.worker(cluster_file, **settings)
