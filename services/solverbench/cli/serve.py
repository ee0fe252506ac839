"""`solverbench serve`."""

from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import click

from solverbench.cli import options
from solverbench.cli.services import run_coordinator, run_referee, run_web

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
def serve(folder: Path, listen: str | None, advertise: str | None, **ports: int | None) -> None:
    """Start a private Postgres and Redis, the coordinator, the referee and the web page.

    Give DIR/cluster.toml to `worker` and `submit`. Started again on the same folder, it goes on where it was.
    """
    from solverbench.hosting.servers import PrivateServers
    from solverbench.hosting.servers.head import Head

    options.start_logging()
    options.interrupt_on_termination()
    private = PrivateServers(folder, listen, advertise=advertise, cache=None, write_file=False, **ports)
    with suppress(KeyboardInterrupt), private as servers:
        options.start_logging(servers.cluster)
        tls = (servers.tls.certificate, servers.tls.key) if servers.tls else (None, None)
        mains = {
            "coordinator": partial(run_coordinator, servers.local),
            "referee": partial(run_referee, servers.local),
            "page": partial(run_web, servers.local, servers.web_host, servers.web_port, *tls),
        }
        with closing(Head(servers, mains)) as head:
            head.start()
            token = ", with the web_token in that file as the password" if servers.tls else ""
            click.echo(f"Ready. Join with: solverbench worker --cluster {servers.cluster_file}", err=True)
            click.echo(f"Watch at {servers.cluster.web_url}{token}", err=True)
            head.keep_going()
