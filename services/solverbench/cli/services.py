"""`solverbench coordinator`, `referee` and `web`."""

from pathlib import Path
from typing import Any

import click

from solverbench.api import services
from solverbench.cli import options

PEM = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@options.pool_option
@options.cluster_option
def coordinator(cluster_file: Path | None, pool: dict[str, int]) -> None:
    """Fill the queues and recover lost cells. It also makes and upgrades the database's tables."""
    services.coordinator(cluster_file, pool)


@click.command()
@options.cluster_option
def referee(cluster_file: Path | None) -> None:
    """Step the races, and confirm and report each campaign whose grid is complete."""
    services.referee(cluster_file)


@click.command()
@click.option(
    "--listen", default="127.0.0.1", show_default=True, help="Any but loopback needs TLS and the token."
)
@click.option("--port", type=click.IntRange(0, 65535), help="[default: that of web_url, or 8000]")
@click.option("--certificate", type=PEM, help="For TLS, in PEM form.")
@click.option("--key", type=PEM, help="The certificate's key.")
@click.option("--behind-proxy", is_flag=True, help="Leave TLS to a proxy or a container's port in front.")
@options.cluster_option
def web(cluster_file: Path | None, **settings: Any) -> None:
    """Serve the cluster's page, with Prometheus metrics at /metrics.

    On loopback the user who runs it needs no token. Everyone else gives web_token as the password.
    Steering needs a code from `solverbench sign-in` as well.
    """
    services.web(cluster_file, **settings)
