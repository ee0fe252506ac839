"""`solverbench submit`."""

from pathlib import Path

import click

import solverbench
from solverbench.cli import options, outputs
from solverbench.errors import SolverbenchError


@click.command()
@options.campaign_file
@click.option("--wait", is_flag=True, help="Follow it to the end and write the report. --out implies this.")
@options.output_options
@click.option("--class", "hardware_class", help="The hardware class, when several are online.")
@click.option(
    "--priority", type=click.IntRange(-1000, 1000), default=0, help="Higher goes first; equals share."
)
@options.keep_options
@options.cluster_option
def submit(
    file: Path,
    wait: bool,
    out: Path | None,
    figures: bool,
    hardware_class: str | None,
    priority: int,
    keep_despite: tuple[str, ...],
    keep_unobserved: bool,
    cluster_file: Path | None,
) -> None:
    """Send a campaign, with its instances and programs, to a cluster.

    Cells that the cluster has already run are not run again.
    """
    from solverbench.api.databases import cluster_path
    from solverbench.cli.live import LiveProgress

    cluster, live = cluster_path(cluster_file), LiveProgress()
    if not (wait or out):
        submission = solverbench.submit(
            file,
            cluster=cluster,
            hardware_class=hardware_class,
            priority=priority,
            keep_despite=keep_despite,
            keep_unobserved=keep_unobserved,
        )
        live.submitted(submission)
        for rerun in submission.reruns:
            live.rerun(rerun)
        click.echo(submission.id)
        return
    try:
        results = solverbench.run(
            file,
            cluster=cluster,
            hardware_class=hardware_class,
            priority=priority,
            out=out or True,
            figures=figures,
            keep_despite=keep_despite,
            keep_unobserved=keep_unobserved,
            progress=live,
        )
    except KeyboardInterrupt:
        if live.submission is None:
            raise
        raise SolverbenchError("no longer waiting; the campaign goes on until `solverbench cancel`") from None
    outputs.show(results)
