"""`solverbench submit`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from solverbench.cli import options, outputs
from solverbench.errors import SolverbenchError

if TYPE_CHECKING:
    from solverbench.store.database import Database


@click.command()
@options.campaign_file
@click.option("--wait", is_flag=True, help="Follow it to the end and write the report. --out implies this.")
@options.output_options
@click.option("--class", "hardware_class", help="The hardware class, when several are online.")
@click.option(
    "--priority", type=click.IntRange(-1000, 1000), default=0, help="Higher goes first; equals share."
)
@options.cluster_option
def submit(
    file: Path,
    wait: bool,
    out: Path | None,
    figures: bool,
    hardware_class: str | None,
    priority: int,
    cluster_file: Path | None,
) -> None:
    """Send a campaign, with its instances and programs, to a cluster.

    Cells that the cluster has already run are not run again.
    """
    from solverbench.api.preflight import check_functions
    from solverbench.campaign.file.load import load_campaign
    from solverbench.lifecycle import submission

    cluster = options.load_cluster(cluster_file)
    campaign = load_campaign(file)
    check_functions(campaign)
    out = outputs.out_folder(out, campaign.plan.name) if wait or out else None
    db = options.open_cluster(cluster)
    campaign = submission.knowing_logs(db, campaign)
    plan = submission.recognise(db, campaign.plan)
    chosen = submission.choose_class(db, plan, hardware_class)
    campaign_id = submission.submit(db, campaign, chosen, ship_instances=True, priority=priority)
    where = f"on {chosen}" if chosen else "for the first suitable worker that joins"
    click.echo(f"Submitted {plan.name} as campaign {campaign_id}, plan {plan.hash[:12]}, {where}.", err=True)
    if out is None:
        click.echo(campaign_id)
        return
    try:
        _wait(db, campaign_id)
    except KeyboardInterrupt:
        raise SolverbenchError("no longer waiting; the campaign goes on until `solverbench cancel`") from None
    outputs.finish(db, campaign_id, out, figures)


def _wait(db: "Database", campaign_id: int) -> None:
    from solverbench.cli.live import LiveProgress
    from solverbench.store import campaigns
    from solverbench.store.database import Outage

    with LiveProgress(db) as live:
        reachable = True
        while True:
            try:
                live(campaign_id)
                if campaigns.get(db, campaign_id).state not in ("active", "paused"):
                    break
                reachable = True
            except Outage as error:
                if reachable:
                    live.console.print(f"{error}; still waiting")
                reachable = False
            time.sleep(0.1 if reachable else 1)
    live.finish(campaign_id)
