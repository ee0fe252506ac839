"""`solverbench worker`."""

from contextlib import suppress
from pathlib import Path

import click

from solverbench.cli import options
from solverbench.cli.services import as_service
from solverbench.errors import InputError


@click.command()
@options.slot_options
@click.option(
    "--threads", type=click.IntRange(min=1), default=1, show_default=True, help="Cores for each slot."
)
@click.option("--name", help="[default: the host's name]")
@click.option("--cache", type=options.FOLDER, help="For instances and programs. [default: under ~/.cache]")
@click.option("--cache-size", default="20GB", show_default=True, help="Past this, the least used files go.")
@options.cluster_option
def worker(
    slots: int | None,
    oversubscribe: bool,
    threads: int,
    name: str | None,
    cache: Path | None,
    cache_size: str,
    cluster_file: Path | None,
) -> None:
    """Join a cluster and run its cells, until drained or stopped.

    Ctrl-C or SIGTERM hands the running cells back.
    """
    from solverbench.campaign.file import quantities
    from solverbench.settings.folders import cache_folder
    from solverbench_worker.machine.cores import claim_cores

    try:
        cap = quantities.size(cache_size)
    except ValueError as error:
        raise InputError(f"--cache-size: {error}") from None
    cluster = options.load_cluster(cluster_file)
    # A folder of our own, since old entries are deleted from it.
    folder = cache / "solverbench-files" if cache else cache_folder() / "files"
    with (
        suppress(KeyboardInterrupt),
        claim_cores(slots, threads, oversubscribe) as claim,
        as_service(cluster) as db,
    ):
        from solverbench.dispatch.celery.node import run_node

        run_node(db, cluster, claim, threads, name, folder, cap)
