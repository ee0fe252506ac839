"""`solverbench logs`."""

import shlex
from pathlib import Path
from typing import Any

import click

from solverbench.cli import options
from solverbench.cli.text import escape_controls
from solverbench.errors import InputError
from solverbench_analysis.study.statuses import STATUSES

FINISHED = [status.value for status in STATUSES if status != "cancelled"]


@click.command()
@options.campaign_name
@click.option(
    "--run", "run_id", type=click.IntRange(0, 2**62), help="The id in the `run` column of runs.csv."
)
@click.option("--algorithm", help="An algorithm or one of its variants.")
@click.option("--instance")
@click.option("--seed", type=click.IntRange(0, 2**62))
@click.option("--status", type=click.Choice(FINISHED))
@click.option(
    "--most", type=click.IntRange(min=1), default=1, show_default=True, help="How many runs to show."
)
@options.either_store
def logs(
    campaign: str | None,
    run_id: int | None,
    algorithm: str | None,
    instance: str | None,
    seed: int | None,
    status: str | None,
    most: int,
    cluster_file: Path | None,
    store: Path | None,
) -> None:
    """Show the command, outcome and output of the latest runs that match."""
    from solverbench.api.logs import for_reading

    choice: dict[str, Any] = {
        "run": run_id,
        "algorithm": algorithm,
        "instance": instance,
        "seed": seed,
        "status": status,
    }
    found = for_reading(campaign, most + 1, **options.location(cluster_file, store), **choice)
    if not found:
        raise InputError("no finished run matches; `solverbench status` shows what has run")
    for entry in found[:most]:
        log = entry.outcome
        click.echo(f"run {log.run or '-'}: {log.algorithm} on {log.instance}, seed {log.seed} ({log.phase})")
        click.echo(f"{log.status}: {log.detail}")
        if (execution := entry.execution) is None:
            continue
        objective = "" if log.objective is None else f"objective {log.objective:.15g}, "
        click.echo(
            f"{objective}{execution.wall_time:.3f} s wall, {execution.cpu_time:.3f} s CPU, "
            f"{execution.peak_memory / 1e6:.1f} MB"
        )
        click.echo(f"$ {execution.command[0] if execution.python else shlex.join(execution.command)}")
        for title, text in (("output", execution.stdout_text), ("error output", execution.stderr_text)):
            if text:
                click.echo(f"--- {title}\n{escape_controls(text).rstrip()}")
    if len(found) > most:
        click.echo("More runs match; narrow the choice or raise --most.", err=True)
