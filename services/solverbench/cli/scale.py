"""`solverbench scale`."""

from pathlib import Path
from typing import Any

import click

from solverbench.api import scaling
from solverbench.cli import options


@click.command()
@click.option("--slurm", is_flag=True, help="Submit the workers to Slurm, with sbatch.")
@click.option("--max-jobs", type=click.IntRange(min=1), required=True, help="Pending and running together.")
@click.option("--cores", type=click.IntRange(min=1), default=1, show_default=True, help="For each job.")
@click.option(
    "--idle",
    metavar="TIME",
    default="2m",
    show_default=True,
    help="A job has ended this long after its last cell.",
)
@click.option("--setup", metavar="LINE", multiple=True, help="A line of bash to run before the worker.")
@options.has_option
@click.option(
    "--worker-options", metavar="TEXT", default="", help="Further options for `solverbench worker`."
)
@click.option("--name", help="To run several side by side, such as one for each partition.")
@click.option(
    "--dir", "folder", type=options.FOLDER, help="For the jobs' scripts and logs. [default: under ~/.cache]"
)
@options.cluster_option
@click.argument("sbatch_options", nargs=-1, metavar="[-- SBATCH OPTIONS]")
def scale(slurm: bool, cluster_file: Path | None, **settings: Any) -> None:
    """Submit workers as jobs while cells wait for them, and let them go when none do.

    \b
    solverbench scale --slurm --max-jobs 20 --cores 8 -- --partition=short --time=4:00:00

    Stopping it leaves its jobs, which end when they are idle. Started again, it finds them.
    """
    if not slurm:
        raise click.UsageError("say which batch system to use: --slurm")
    scaling.scale(cluster_file, **settings)
