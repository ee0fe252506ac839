"""`solverbench coordinator`, `referee` and `web`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import click

from solverbench.cli import options
from solverbench.errors import InputError

if TYPE_CHECKING:
    from solverbench.settings.cluster_file import Cluster
    from solverbench.store.database import Database

log = logging.getLogger(__name__)
PEM = click.Path(exists=True, dir_okay=False, path_type=Path)


@contextmanager
def as_service(cluster: "Cluster", migrate: bool = False) -> Iterator["Database"]:
    """Logs to stderr, takes SIGTERM for Ctrl-C, and waits for the database."""
    options.interrupt_on_termination()
    from solverbench.store import upgrade
    from solverbench.store.database import Database
    from solverbench.store.waiting import await_database

    options.start_logging(cluster)
    with Database.of_cluster(cluster) as db:
        await_database(db, upgrade.migrate if migrate else upgrade.require_current)
        yield db


@click.command()
@options.cluster_option
def coordinator(cluster_file: Path | None) -> None:
    """Fill the queues and recover lost cells. It also makes and upgrades the database's tables."""
    run_coordinator(options.load_cluster(cluster_file))


@click.command()
@options.cluster_option
def referee(cluster_file: Path | None) -> None:
    """Step the races, and confirm and report each campaign whose grid is complete."""
    run_referee(options.load_cluster(cluster_file))


@click.command()
@click.option(
    "--listen", default="127.0.0.1", show_default=True, help="Any but loopback needs TLS and the token."
)
@click.option("--port", type=click.IntRange(0, 65535), help="[default: that of web_url, or 8000]")
@click.option("--certificate", type=PEM, help="For TLS, in PEM form.")
@click.option("--key", type=PEM, help="The certificate's key.")
@click.option("--behind-proxy", is_flag=True, help="Leave TLS to a proxy or a container's port in front.")
@options.cluster_option
def web(
    listen: str,
    port: int | None,
    certificate: Path | None,
    key: Path | None,
    behind_proxy: bool,
    cluster_file: Path | None,
) -> None:
    """Serve the read-only page, with Prometheus metrics at /metrics.

    On loopback the user who runs it needs no token. Everyone else gives web_token as the password.
    """
    from solverbench.monitor.web.access import is_loopback

    cluster, listen = options.load_cluster(cluster_file), listen.strip("[]")
    if bool(certificate) != bool(key):
        raise InputError("give both --certificate and --key")
    if not (is_loopback(listen) or certificate or behind_proxy):
        raise InputError(
            f"--listen {listen}: the token would cross the network unencrypted; "
            "give --certificate and --key, or --behind-proxy"
        )
    if (certificate or behind_proxy) and not cluster.web_token:
        raise InputError(
            f"{cluster_file}: web_token is missing, and the page needs one; add a long random text"
        )
    if port is None:
        port = urlsplit(cluster.web_url or "").port or 8000
    run_web(cluster, listen, port, certificate, key, behind_proxy)


def run_coordinator(cluster: "Cluster") -> None:
    with suppress(KeyboardInterrupt), as_service(cluster, migrate=True) as db:
        from solverbench.hosting import loops

        loops.run_coordinator(db, cluster)


def run_referee(cluster: "Cluster") -> None:
    with suppress(KeyboardInterrupt), as_service(cluster) as db:
        from solverbench.hosting import loops

        loops.run_referee(db, cluster)


def run_web(
    cluster: "Cluster",
    host: str,
    port: int,
    certificate: Path | None,
    key: Path | None,
    proxied: bool = False,
) -> None:
    def announce(bound: int) -> None:
        shown = f"[{host}]" if ":" in host else host
        log.info("the page listens at http%s://%s:%d", "s" * bool(certificate), shown, bound)

    with suppress(KeyboardInterrupt), as_service(cluster) as db:
        from solverbench.monitor.web.access import Access
        from solverbench.monitor.web.server import Address, serve_page

        access = Access(cluster.web_token, local=not (certificate or proxied))
        serve_page(db, Address(host, port, certificate, key), access, announce)
