"""`solverbench serve`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from solverbench.api import services
from solverbench.cli import options

if TYPE_CHECKING:
    from solverbench.hosting.servers import PrivateServers

PORT = click.IntRange(1, 65535)


@click.command()
@click.option(
    "--dir", "folder", type=options.FOLDER, required=True, help="For the database and cluster.toml."
)
@click.option(
    "--listen", help="An address that other machines can reach. Turns TLS on. [default: loopback only]"
)
@click.option("--advertise", help="The host that workers are told, where that differs.")
@click.option("--postgres-port", type=PORT, help="[default: a free one, then always the same]")
@click.option("--redis-port", type=PORT, help="[default: a free one, then always the same]")
@click.option("--web-port", type=PORT, help="[default: a free one, then always the same]")
@options.pool_option
def serve(
    folder: Path, listen: str | None, advertise: str | None, pool: dict[str, int], **ports: int | None
) -> None:
    """Start a private Postgres and Redis, the coordinator, the referee and the web page.

    Give DIR/cluster.toml to `worker` and `submit`. Started again on the same folder, it goes on where it was.
    """
    services.serve(folder, listen, advertise, _announce, pool, **ports)


def _announce(servers: "PrivateServers") -> None:
    token = ", with the web_token in that file as the password" if servers.tls else ""
    click.echo(f"Ready. Join with: solverbench worker --cluster {servers.cluster_file}", err=True)
    click.echo(f"Watch at {servers.cluster.web_url}{token}", err=True)
